// Every change in a run's status. Each is one guarded statement that announces itself, and is safe to repeat.
import { and, desc, eq, inArray, or, type SQL, sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import { runDocuments, runs, spends } from '../../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../../database/connect.ts';
import type { Notice } from '../../domain/errors.ts';
import type { Wait } from '../../domain/providers.ts';
import type { ResolvedRequest } from '../../domain/request.ts';
import { emptyOutcome, type Outcome, type RunStatus, UNDER_WAY, WAITING } from '../../domain/result.ts';
import type { Spend } from '../../domain/usage.ts';
import { type RunState, STATE, visibleTo } from './reads.ts';

const CHANNEL = 'deep_research_runs';
/** Newer runs of one request hide the older ones, so only this many are looked at. */
const CANDIDATES = 50;

/** A job's right to start a run. */
export interface Ticket {
  id: string;
  ticket: number;
}

/** One attempt's right to write to a run. */
export interface Lease {
  id: string;
  lease: number;
}

export interface Pickup extends Lease {
  owner: string;
  crashes: number;
}

export interface RunEvent extends Lease {
  status: RunStatus;
}

export type NewRun = Pick<
  typeof runs.$inferSelect,
  'id' | 'task' | 'request' | 'fingerprint' | 'owner' | 'private' | 'images' | 'knowledgeVersion' | 'warnings'
> & { documentIds: number[] };

export type Candidate = RunState & Pick<NewRun, 'request' | 'knowledgeVersion' | 'warnings'> & { error: Notice | null };

type Writer = Pick<NodePgDatabase, 'update'>;

/** Changes the run if the condition still holds, and tells every process. */
export async function changeRun(
  writer: Writer,
  id: string,
  condition: SQL | undefined,
  change: PgUpdateSetSource<typeof runs>,
): Promise<(Ticket & Pickup) | undefined> {
  const [changed] = await writer
    .update(runs)
    .set({ updatedAt: sql`now()`, ...change })
    .where(and(eq(runs.id, id), condition))
    .returning({
      id: runs.id,
      ticket: runs.ticket,
      lease: runs.lease,
      owner: runs.owner,
      crashes: runs.crashes,
      announced: sql`pg_notify(${CHANNEL}, json_build_object('id', id, 'lease', lease, 'status', status)::text)`,
    });
  return changed;
}

/** No worker picks up a guided run: its caller's calls write to it while it rests. */
const isOpenToWrites = or(
  eq(runs.status, 'running'),
  and(sql`runs.task ->> 'kind' = 'guided'`, inArray(runs.status, ['needs-report', 'completed'])),
);
export const holds = ({ lease }: Lease): SQL | undefined => and(eq(runs.lease, lease), isOpenToWrites);
const isActive = inArray(runs.status, UNDER_WAY);
const nextLease = sql`${runs.lease} + 1`;
const CANDIDATE = {
  ...STATE,
  request: runs.request,
  knowledgeVersion: runs.knowledgeVersion,
  warnings: runs.warnings,
  error: sql<Notice | null>`runs.outcome -> 'error'`,
};
const HAS_REPORT = sql`runs.outcome ->> 'report' <> ''`;

/** An attempt that ends with no report leaves the one that the run had before. */
function keepingReport(outcome: Outcome): SQL | Outcome {
  if (outcome.report) return outcome;
  const ending = JSON.stringify({ status: outcome.status, error: outcome.error });
  return sql`CASE WHEN ${HAS_REPORT} THEN runs.outcome || ${ending}::jsonb ELSE ${JSON.stringify(outcome)}::jsonb END`;
}

const stopped = (status: RunStatus, reason: Notice): PgUpdateSetSource<typeof runs> => ({
  status,
  phase: null,
  outcome: keepingReport(emptyOutcome(status, reason)),
  lease: nextLease,
});

export interface RunStates {
  /**
   * Shows `choose` the runs with this fingerprint that the owner may see, newest first, and creates the run if it picks none. Submissions
   * of one request take turns here, so they end up with one run.
   */
  findOrCreate(
    run: NewRun,
    queue: string,
    choose: (found: Candidate[]) => Candidate | undefined,
  ): Promise<Candidate | undefined>;
  /** Puts the run on a queue and takes it from whoever held it, unless somebody else has just done so. A private run stays so. */
  requeue(from: Ticket, queue: string, next?: Pick<NewRun, 'request' | 'private'>): Promise<Ticket | undefined>;
  /** Undefined for a job that is out of date. */
  pickUp(job: Ticket, workerId: string): Promise<Pickup | undefined>;
  finish(lease: Lease, outcome: Outcome, knowledgeVersion?: string): Promise<void>;
  /** False when the run is no longer this attempt's to hand back. */
  handBack(lease: Lease): Promise<boolean>;
  /** These two end a run from outside. Its worker can write no more. */
  pause(run: Ticket, reason: Notice): Promise<void>;
  cancel(id: string, reason: Notice): Promise<void>;
  /** Changes the options of a run that is joined or reused. */
  setRequest(run: Ticket, request: ResolvedRequest): Promise<void>;
  setNotes(lease: Lease, notes: { warnings: Notice[]; waits: Wait[] }): Promise<void>;
  /** Needs no lease: what was paid for counts, whoever holds the run by now. */
  addSpends(runId: string, entries: { id: string; entry: Spend }[]): Promise<void>;
  /** Resolves, once listening, to a function that stops it. Events can be missed while the database restarts. */
  onEvent(listener: (event: RunEvent) => void): Promise<() => void>;
}

export function createRunStates({ db, urgent, listen }: Database): RunStates {
  const change = (
    id: string,
    condition: SQL | undefined,
    to: PgUpdateSetSource<typeof runs>,
  ): ReturnType<typeof changeRun> => retryOnDisconnect(() => changeRun(urgent, id, condition, to));

  return {
    findOrCreate: ({ documentIds, ...run }, queue, choose) =>
      retryOnDisconnect(() =>
        db.transaction(async (tx) => {
          await tx.execute(sql`SELECT pg_advisory_xact_lock(hashtextextended(${run.fingerprint}, 0))`);
          const found = await tx
            .select(CANDIDATE)
            .from(runs)
            .where(and(eq(runs.fingerprint, run.fingerprint), visibleTo(run.owner)))
            .orderBy(desc(runs.createdAt))
            .limit(CANDIDATES);
          if (found.some(({ id }) => id === run.id)) return undefined;
          const chosen = choose(found);
          if (chosen) return chosen;
          const status = run.task.kind === 'guided' ? 'needs-report' : 'queued';
          await tx.insert(runs).values({ ...run, query: run.request.query, queue, status, vetted: true });
          if (documentIds.length === 0) return undefined;
          // One array, since a statement takes at most 65,535 parameters.
          const pageIds = sql.param([...new Set(documentIds)]);
          await tx.execute(
            sql`INSERT INTO ${runDocuments} (run_id, page_id) SELECT ${run.id}, unnest(${pageIds}::int[])`,
          );
          return undefined;
        }),
      ),
    requeue({ id, ticket }, queue, next) {
      const landedAlready = and(eq(runs.ticket, ticket + 1), eq(runs.queue, queue), eq(runs.status, 'queued'));
      return change(id, or(eq(runs.ticket, ticket), landedAlready), {
        status: 'queued',
        phase: null,
        outcome: sql`CASE WHEN ${HAS_REPORT} THEN runs.outcome END`,
        waits: [],
        crashes: 0,
        queue,
        request: next?.request,
        private: next?.private || undefined,
        ticket: ticket + 1,
        lease: nextLease,
      });
    },
    pickUp: ({ id, ticket }, workerId) =>
      change(id, and(eq(runs.ticket, ticket), isActive), {
        status: 'running',
        phase: sql`coalesce(${runs.phase}, 'planning')`,
        workerId,
        lease: nextLease,
        crashes: sql`${runs.crashes} + (${runs.status} = 'running' AND ${runs.workerId} <> ${workerId})::int`,
      }),
    async finish(lease, outcome, knowledgeVersion) {
      await change(lease.id, holds(lease), {
        status: outcome.status,
        phase: null,
        outcome: keepingReport(outcome),
        knowledgeVersion,
      });
    },
    async handBack(lease) {
      return Boolean(await change(lease.id, holds(lease), { status: 'queued' }));
    },
    async pause({ id, ticket }, reason) {
      await change(id, and(eq(runs.ticket, ticket), isActive), stopped('paused', reason));
    },
    async cancel(id, reason) {
      await change(id, inArray(runs.status, [...UNDER_WAY, 'paused', ...WAITING]), stopped('cancelled', reason));
    },
    async setRequest({ id, ticket }, request) {
      await change(id, eq(runs.ticket, ticket), { request, updatedAt: runs.updatedAt });
    },
    async setNotes(lease, notes) {
      await change(lease.id, holds(lease), notes);
    },
    async addSpends(runId, entries) {
      if (entries.length === 0) return;
      const rows = entries.map((entry) => ({ ...entry, runId }));
      await retryOnDisconnect(() => db.insert(spends).values(rows).onConflictDoNothing());
    },
    onEvent: (listener) => listen(CHANNEL, (payload) => listener(JSON.parse(payload))),
  };
}
