// The rows of watches and of their checks. Every write is safe to repeat.
import { and, desc, eq, getTableColumns, isNull, notInArray, or, type SQL, sql } from 'drizzle-orm';
import { runs, workers } from '../../../drizzle/runs.ts';
import { watchChecks, watches } from '../../../drizzle/watches.ts';
import { type Database, retryOnDisconnect } from '../../database/connect.ts';
import { LIVE_WORKER } from '../../database/heartbeats.ts';
import type { Caller } from '../../domain/privacy.ts';
import { UNDER_WAY } from '../../domain/result.ts';
import type { Delivery, Watch, WatchCheck } from '../../domain/watch.ts';

export type WatchRow = typeof watches.$inferSelect;
export type CheckRow = typeof watchChecks.$inferSelect;
export type Scheduled = WatchRow & { nextCheckAt: Date };
export type Listed = Scheduled &
  Pick<Watch, 'lastCheck' | 'lastChange' | 'delivery'> & { query: string; private: boolean; attended: boolean };
export interface OpenCheck {
  check: CheckRow;
  watch: WatchRow;
}

export interface WatchStore {
  /** Adds the watch, or changes the one that its owner has of this run or of a run before it. Returns its id. */
  save(watch: Omit<WatchRow, 'id' | 'firstRunId' | 'createdAt'>): Promise<string>;
  list(caller: Caller): Promise<Listed[]>;
  remove(id: string): Promise<void>;
  scheduled(queue: string): Promise<Scheduled[]>;
  /** Undefined if it is gone, or its last refresh is not over. */
  idle(id: string): Promise<WatchRow | undefined>;
  addCheck(check: typeof watchChecks.$inferInsert): Promise<void>;
  /** The checks whose run has ended and that do not say so yet. */
  ended(queue: string): Promise<OpenCheck[]>;
  /** Stores how a check ended. A complete run becomes the one that the next is compared with. */
  settle(check: CheckRow, ending: Pick<CheckRow, 'status' | 'problem' | 'changes' | 'delivery'>): Promise<void>;
  undelivered(queue: string): Promise<OpenCheck[]>;
  noteTry(check: CheckRow, outcome: Pick<CheckRow, 'delivery' | 'deliveryError' | 'deliverAt'>): Promise<void>;
}

const QUOTES_LISTED = 3;
const QUOTE_CHARACTERS = 300;

const latest = <Value>(value: SQL, condition: SQL): SQL<Value | null> => sql`(
  SELECT ${value} FROM ${watchChecks} c LEFT JOIN ${runs} r ON r.id = c.run_id
  WHERE c.watch_id = watches.id AND ${condition} ORDER BY c.created_at DESC LIMIT 1)`;
const CHECK = sql`jsonb_build_object('at', c.created_at, 'runId', c.run_id, 'status', coalesce(c.status, r.status),
  'problem', c.problem, 'changes', coalesce(c.changes, '{"added": 0, "changed": 0, "removed": 0}'))`;
const QUOTES = sql`jsonb_build_object('quotes', (SELECT coalesce(jsonb_agg(q), '[]') FROM (
  SELECT kind, left(learning ->> 'quote', ${QUOTE_CHARACTERS}) AS quote
  FROM unnest(ARRAY['changed', 'removed', 'added']) AS kind, jsonb_array_elements(r.outcome -> 'changes' -> kind) AS learning
  LIMIT ${QUOTES_LISTED}) q))`;
const SCHEDULED = {
  ...getTableColumns(watches),
  nextCheckAt: sql`coalesce((SELECT max(c.created_at) FROM ${watchChecks} c WHERE c.watch_id = watches.id),
    watches.created_at) + watches.every_ms * interval '1 millisecond'`.mapWith(watches.createdAt),
};
const LISTED = {
  ...SCHEDULED,
  query: runs.query,
  private: runs.private,
  attended: sql<boolean>`EXISTS (SELECT FROM ${workers} WHERE workers.queue = watches.queue AND ${LIVE_WORKER})`,
  lastCheck: latest<WatchCheck>(CHECK, sql`true`),
  lastChange: latest<Watch['lastChange']>(sql`${CHECK} || ${QUOTES}`, sql`c.changes @? '$.* ? (@ > 0)'`),
  delivery: latest<Delivery>(
    sql`jsonb_build_object('state', c.delivery, 'attempts', c.attempts, 'error', c.delivery_error)`,
    sql`c.delivery IS NOT NULL`,
  ),
};

export function createWatchStore({ db }: Database): WatchStore {
  const hasCheck = (condition: SQL): SQL =>
    sql`EXISTS (SELECT FROM ${watchChecks} c WHERE c.watch_id = watches.id AND ${condition})`;
  const checks = (queue: string, condition: SQL | undefined): Promise<OpenCheck[]> =>
    retryOnDisconnect(() =>
      db
        .select({ check: watchChecks, watch: watches })
        .from(watchChecks)
        .innerJoin(watches, eq(watches.id, watchChecks.watchId))
        .leftJoin(runs, eq(runs.id, watchChecks.runId))
        .where(and(eq(watches.queue, queue), condition)),
    );

  return {
    save: ({ runId, owner, ...settings }) =>
      retryOnDisconnect(async () => {
        const [held] = await db
          .select({ firstRunId: watches.firstRunId })
          .from(watches)
          .where(and(eq(watches.owner, owner), or(eq(watches.firstRunId, runId), hasCheck(sql`c.run_id = ${runId}`))));
        const [saved] = await db
          .insert(watches)
          .values({ ...settings, runId, owner, firstRunId: held?.firstRunId ?? runId })
          .onConflictDoUpdate({ target: [watches.owner, watches.firstRunId], set: settings })
          .returning({ id: watches.id });
        return (saved as { id: string }).id;
      }),
    list: ({ owner, remote }) =>
      retryOnDisconnect(() =>
        db
          .select(LISTED)
          .from(watches)
          .innerJoin(runs, eq(runs.id, watches.runId))
          .where(remote ? eq(watches.owner, owner) : undefined)
          .orderBy(desc(watches.createdAt)),
      ),
    async remove(id) {
      await retryOnDisconnect(() => db.delete(watches).where(eq(watches.id, id)));
    },
    scheduled: (queue) => retryOnDisconnect(() => db.select(SCHEDULED).from(watches).where(eq(watches.queue, queue))),
    async idle(id) {
      const isIdle = and(eq(watches.id, id), sql`NOT ${hasCheck(sql`c.status IS NULL`)}`);
      return (await retryOnDisconnect(() => db.select().from(watches).where(isIdle)))[0];
    },
    async addCheck(check) {
      await retryOnDisconnect(() => db.insert(watchChecks).values(check).onConflictDoNothing());
    },
    ended: (queue) => checks(queue, and(isNull(watchChecks.status), notInArray(runs.status, [...UNDER_WAY]))),
    settle: ({ id, watchId, runId }, ending) =>
      retryOnDisconnect(() =>
        db.transaction(async (tx) => {
          const isOpen = and(eq(watchChecks.id, id), isNull(watchChecks.status));
          const [settled] = await tx.update(watchChecks).set(ending).where(isOpen).returning({ id: watchChecks.id });
          if (!settled || !runId || ending.status !== 'completed') return;
          await tx.update(watches).set({ runId }).where(eq(watches.id, watchId));
        }),
      ),
    undelivered: (queue) => checks(queue, eq(watchChecks.delivery, 'pending')),
    async noteTry({ id, attempts }, outcome) {
      await retryOnDisconnect(() =>
        db
          .update(watchChecks)
          .set({ ...outcome, attempts: attempts + 1 })
          .where(and(eq(watchChecks.id, id), eq(watchChecks.attempts, attempts))),
      );
    },
  };
}
