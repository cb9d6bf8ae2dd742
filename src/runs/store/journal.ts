import { and, eq, inArray, sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import { findings, nodes, runSources, type runs, steps } from '../../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../../database/connect.ts';
import { batches } from '../../domain/batches.ts';
import { ResearchError } from '../../domain/errors.ts';
import type { PlannedSearch, RunJournal, SearchResult } from '../../domain/run.ts';
import type { Scrub } from '../../domain/storable.ts';
import { createRunReads } from './reads.ts';
import { changeRun, holds, type Lease } from './states.ts';

type Transaction = Parameters<Parameters<NodePgDatabase['transaction']>[0]>[0];

/** Keeps a statement under PostgreSQL's 65,535 parameters. */
const ROWS_PER_INSERT = 2000;
/** A run that stores something new is not the one that kills its workers. */
const ADVANCED = { crashes: 0 };

export const leaseLost = (): ResearchError =>
  new ResearchError('fatal', 'lease-lost', 'The run was stopped, or another worker has taken it over.');

/** Undefined if the run has not stored that step. */
async function readStep<Value>({ db }: Database, runId: string, key: string): Promise<{ value: Value } | undefined> {
  const [stored] = await retryOnDisconnect(() =>
    db
      .select({ box: steps.value })
      .from(steps)
      .where(and(eq(steps.runId, runId), eq(steps.key, key))),
  );
  return stored?.box as { value: Value } | undefined;
}

export function createJournal(database: Database, lease: Lease, scrub: Scrub): RunJournal {
  const { db } = database;
  const runId = lease.id;

  /** The run's row stays locked until the commit, so a takeover comes wholly before this write or wholly after. */
  function commit(
    change: PgUpdateSetSource<typeof runs>,
    write?: (tx: Transaction) => Promise<unknown>,
  ): Promise<void> {
    return retryOnDisconnect(() =>
      db.transaction(async (tx) => {
        if (!(await changeRun(tx, runId, holds(lease), change))) throw leaseLost();
        await write?.(tx);
      }),
    );
  }

  async function insertSearches(tx: Transaction, planned: PlannedSearch[]): Promise<void> {
    const rows = planned.map(({ path, query, goal, reach, passages, questionId }) => ({
      runId,
      path,
      query,
      goal,
      reach,
      passages,
      questionId,
    }));
    for (const batch of batches(rows, ROWS_PER_INSERT)) await tx.insert(nodes).values(batch).onConflictDoNothing();
  }

  async function storeSearch(tx: Transaction, result: SearchResult): Promise<void> {
    const { path, status, error = null, repaired = 0 } = result;
    await tx
      .update(nodes)
      .set({ status, error, repaired })
      .where(and(eq(nodes.runId, runId), eq(nodes.path, path)));

    const found = (result.findings ?? []).map(({ pageId, start, end, claim, context, support, reused }) => ({
      runId,
      nodePath: path,
      pageId,
      start,
      end,
      claim,
      context,
      support,
      reused,
    }));
    for (const batch of batches(found, ROWS_PER_INSERT)) await tx.insert(findings).values(batch).onConflictDoNothing();

    // An upsert may touch a row only once, so each page goes in with its best relevance.
    const sources = new Map<number, typeof runSources.$inferInsert>();
    for (const { pageId, relevance, baseScore } of result.sources ?? []) {
      if (relevance > (sources.get(pageId)?.relevance ?? -1))
        sources.set(pageId, { runId, pageId, relevance, baseScore });
    }
    for (const batch of batches(sources.values(), ROWS_PER_INSERT)) {
      await tx
        .insert(runSources)
        .values(batch)
        .onConflictDoUpdate({
          target: [runSources.runId, runSources.pageId],
          set: { relevance: sql`greatest(${runSources.relevance}, excluded.relevance)` },
        });
    }
  }

  return {
    load: () => createRunReads(database).record(runId),
    addSearches: (planned) => commit({}, (tx) => insertSearches(tx, scrub(planned))),
    savePlan: (plan, planned) => commit({ ...ADVANCED, plan: scrub(plan) }, (tx) => insertSearches(tx, scrub(planned))),
    finishSearch: (result) => commit(result.status === 'done' ? ADVANCED : {}, (tx) => storeSearch(tx, scrub(result))),
    dropPages: (pageIds) =>
      commit({}, async (tx) => {
        for (const table of [findings, runSources]) {
          await tx.delete(table).where(and(eq(table.runId, runId), inArray(table.pageId, pageIds)));
        }
      }),
    async reviseFindings(revisions) {
      if (revisions.length === 0) return;
      await commit({}, (tx) =>
        tx.execute(sql`
          UPDATE ${findings} SET claim = revised.claim, support = revised.support
          FROM jsonb_to_recordset(${JSON.stringify(scrub(revisions))}::jsonb) AS revised(id int, claim text, support text)
          WHERE findings.id = revised.id AND findings.run_id = ${runId}`),
      );
    },
    async step<Value>(key: string, compute: () => Promise<Value>): Promise<Value> {
      const stored = await readStep<Value>(database, runId, key);
      if (stored) return stored.value;
      // In a box, since Drizzle stores a bare null as no value, and parses a bare string a second time.
      const box = scrub({ value: await compute() });
      await commit(ADVANCED, (tx) => tx.insert(steps).values({ runId, key, value: box }).onConflictDoNothing());
      return box.value;
    },
    stepOfRun: async <Value>(id: string, key: string) => (await readStep<Value>(database, id, key))?.value,
    setPhase: (phase) => commit({ phase }),
  };
}
