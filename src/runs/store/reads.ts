// Everything that is read about runs. Clients poll these, so each is one statement.
import { and, between, desc, eq, inArray, or, type SQL, sql } from 'drizzle-orm';
import { findings, nodes, runDocuments, runSources, runs, spends, steps, workers } from '../../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../../database/connect.ts';
import { LIVE_WORKER } from '../../database/heartbeats.ts';
import type { Image } from '../../domain/pages.ts';
import { UNDER_WAY } from '../../domain/result.ts';
import type { Run, RunRecord } from '../../domain/run.ts';
import type { RunFilter, RunProgress } from '../../domain/service.ts';
import { storable } from '../../domain/storable.ts';
import type { Spend } from '../../domain/usage.ts';

/** Where a run stands, without its bulk. */
export const STATE = {
  id: runs.id,
  owner: runs.owner,
  private: runs.private,
  status: runs.status,
  phase: runs.phase,
  queue: runs.queue,
  ticket: runs.ticket,
  lease: runs.lease,
  workerId: runs.workerId,
  createdAt: runs.createdAt,
  updatedAt: runs.updatedAt,
  errorCode: sql<string | null>`CASE WHEN runs.status = 'paused' THEN runs.outcome #>> '{error,code}' END`,
  /** Some live process listens on its queue. */
  attended: sql<boolean>`EXISTS (SELECT FROM ${workers} WHERE workers.queue = runs.queue AND ${LIVE_WORKER})`,
};
export type RunState = Pick<typeof runs.$inferSelect, Exclude<keyof typeof STATE, 'errorCode' | 'attended'>> & {
  errorCode: string | null;
  attended: boolean;
};

const listOf = <Item>(item: SQL, rest: SQL): SQL<Item[]> => sql`(SELECT coalesce(json_agg(${item}), '[]') ${rest})`;

const SPENDS = listOf<Spend>(sql`entry`, sql`FROM ${spends} WHERE run_id = runs.id`);
const DOCUMENT_IDS = listOf<number>(sql`page_id ORDER BY page_id`, sql`FROM ${runDocuments} WHERE run_id = runs.id`);
const NODE = sql`jsonb_build_object('path', path, 'query', query, 'goal', goal, 'reach', reach, 'status', status,
  'error', error, 'repaired', repaired) || jsonb_strip_nulls(jsonb_build_object('questionId', question_id))`;

const RECORD = {
  plan: runs.plan,
  nodes: listOf<RunRecord['nodes'][number]>(
    sql`${NODE} || jsonb_strip_nulls(jsonb_build_object('passages', passages)) ORDER BY id`,
    sql`FROM ${nodes} WHERE run_id = runs.id`,
  ),
  findings: listOf<RunRecord['findings'][number]>(
    sql`json_build_object('id', id, 'runId', run_id, 'nodePath', node_path, 'pageId', page_id, 'start', start_offset,
      'end', end_offset, 'claim', claim, 'context', context, 'support', support, 'reused', reused) ORDER BY id`,
    sql`FROM ${findings} WHERE run_id = runs.id`,
  ),
  sources: listOf<RunRecord['sources'][number]>(
    sql`json_build_object('pageId', page_id, 'relevance', relevance, 'baseScore', base_score) ORDER BY id`,
    sql`FROM ${runSources} WHERE run_id = runs.id`,
  ),
};

const WHOLE = {
  ...STATE,
  task: runs.task,
  request: runs.request,
  outcome: runs.outcome,
  warnings: runs.warnings,
  documentIds: DOCUMENT_IDS,
  spends: SPENDS,
  /** Changes when its findings, their support or its sources do. */
  evidenceVersion: sql<string>`(SELECT count(*) || ' ' || count(*) FILTER (WHERE support = 'matched')
    FROM ${findings} WHERE run_id = runs.id) || ' ' || (SELECT count(*) FROM ${runSources} WHERE run_id = runs.id)`,
};
export type StoredRun = RunState &
  Pick<typeof runs.$inferSelect, 'task' | 'request' | 'outcome' | 'warnings'> & {
    documentIds: number[];
    spends: Spend[];
    evidenceVersion: string;
  };

export const runOf = ({ id, task, request, owner, createdAt, documentIds }: StoredRun): Run => ({
  id,
  task,
  request,
  owner,
  createdAt: createdAt.toISOString(),
  documentIds,
});

export const visibleTo = (owner: string): SQL | undefined => or(eq(runs.private, false), eq(runs.owner, owner));

/** Null unless the text is the start of a UUID. A range, unlike LIKE, uses the primary key. */
function idStartsWith(start: string): SQL | null {
  const digits = start.trim().toLowerCase().replaceAll('-', '');
  if (!/^[\da-f]{1,32}$/.test(digits)) return null;
  return between(runs.id, digits.padEnd(32, '0'), digits.padEnd(32, 'f'));
}

const PARENT = sql<string | null>`coalesce(runs.task ->> 'runId', runs.request ->> 'followUp')`;
const MOST_WORDS = 20;

/** A pattern for the word in any case. ILIKE folds only ASCII under the C locale. */
const inAnyCase = (word: string): string =>
  word.replace(/./gsu, (one) => {
    if (/\p{L}/u.test(one)) return `(?:${one.toLowerCase()}|${one.toUpperCase()})`;
    return /[!-/:-@[-`{-~]/.test(one) ? `\\${one}` : one;
  });

function matching({ words = '', mine, runId, parentRunId }: RunFilter, owner: string): SQL | undefined {
  const wanted = (
    storable(words)
      .normalize('NFC')
      .match(/\S{1,100}/gu) ?? []
  ).slice(0, MOST_WORDS);
  // No child is older than its parent, which spares reading every run's request.
  const since = sql`(SELECT created_at FROM ${runs} AS parent WHERE parent.id = ${parentRunId})`;
  return and(
    ...wanted.map((word) => sql`runs.query ~ ${inAnyCase(word)}`),
    mine ? eq(runs.owner, owner) : undefined,
    runId ? eq(runs.id, runId) : undefined,
    parentRunId ? sql`runs.created_at >= ${since} AND ${PARENT} = ${parentRunId}` : undefined,
  );
}

/** Each look-up gives up to two of the runs that `owner` may see and whose id starts with `id`. */
export interface RunReads {
  state(id: string, owner: string): Promise<RunState[]>;
  whole(id: string, owner: string): Promise<StoredRun[]>;
  progress(
    id: string,
    owner: string,
  ): Promise<(RunState & Pick<RunProgress, 'plan' | 'nodes' | 'waits'> & { spends: Spend[] })[]>;
  /** Newest first. */
  list(
    owner: string,
    limit: number,
    filter?: RunFilter,
  ): Promise<(RunState & Pick<StoredRun, 'task' | 'spends'> & { query: string; parentRunId: string | null })[]>;
  /** The queued and running runs of a queue. */
  active(queue: string): Promise<RunState[]>;
  record(runId: string): Promise<RunRecord>;
  images(runId: string): Promise<Image[]>;
  /** The jobs that a hosted answer started at its provider. They are its only steps. */
  hostedJobs(runId: string): Promise<string[]>;
}

export function createRunReads({ db }: Database): RunReads {
  async function lookUp<Row>(
    from: () => { where(condition: SQL | undefined): { limit(count: number): PromiseLike<Row[]> } },
    id: string,
    owner: string,
  ): Promise<Row[]> {
    const starts = idStartsWith(id);
    return starts
      ? retryOnDisconnect(() =>
          from()
            .where(and(starts, visibleTo(owner)))
            .limit(2),
        )
      : [];
  }
  const claims = listOf<string>(
    sql`claim ORDER BY id`,
    sql`FROM ${findings} WHERE run_id = runs.id AND node_path = nodes.path`,
  );
  const tree = listOf<RunProgress['nodes'][number]>(
    sql`${NODE} || jsonb_build_object('claims', ${claims}) ORDER BY id`,
    sql`FROM ${nodes} WHERE run_id = runs.id`,
  );

  return {
    state: (id, owner) => lookUp(() => db.select(STATE).from(runs), id, owner),
    whole: (id, owner) => lookUp(() => db.select(WHOLE).from(runs), id, owner),
    progress: (id, owner) =>
      lookUp(
        () => db.select({ ...STATE, plan: runs.plan, waits: runs.waits, nodes: tree, spends: SPENDS }).from(runs),
        id,
        owner,
      ),
    list: (owner, limit, filter = {}) =>
      retryOnDisconnect(() =>
        db
          .select({ ...STATE, query: runs.query, task: runs.task, parentRunId: PARENT, spends: SPENDS })
          .from(runs)
          .where(and(visibleTo(owner), matching(filter, owner)))
          .orderBy(desc(runs.createdAt))
          .limit(limit),
      ),
    active: (queue) =>
      retryOnDisconnect(() =>
        db
          .select(STATE)
          .from(runs)
          .where(and(eq(runs.queue, queue), inArray(runs.status, UNDER_WAY)))
          .orderBy(runs.createdAt),
      ),
    async record(runId) {
      const [record] = await retryOnDisconnect(() => db.select(RECORD).from(runs).where(eq(runs.id, runId)));
      return record ?? { plan: null, nodes: [], findings: [], sources: [] };
    },
    async images(runId) {
      const [row] = await retryOnDisconnect(() =>
        db.select({ images: runs.images }).from(runs).where(eq(runs.id, runId)),
      );
      return row?.images ?? [];
    },
    async hostedJobs(runId) {
      const rows = await retryOnDisconnect(() =>
        db.select({ id: sql<string>`steps.value ->> 'value'` }).from(steps).where(eq(steps.runId, runId)),
      );
      return rows.map(({ id }) => id);
    },
  };
}
