// What processes on one database tell each other: that they are alive, and how long a provider asked them to wait.
import { hostname } from 'node:os';
import { and, eq, gt, lt, sql } from 'drizzle-orm';
import { providerWaits, workers } from '../../drizzle/runs.ts';
import type { SharedWaits } from '../domain/providers.ts';
import { type Database, retryOnDisconnect } from './connect.ts';

export const HEARTBEAT_MS = 2000;
/** Measured on the database's clock, so that the machines' clocks need not agree. */
export const LIVE_WORKER = sql`workers.seen_at > now() - interval '10 seconds'`;
const WAITS_READ_MS = 500;

export interface Heartbeats {
  beat(workerId: string, queue: string): Promise<void>;
  leave(workerId: string): Promise<void>;
  /** The ids of a queue's workers, without those whose process on this machine is known to have ended. */
  live(queue: string): Promise<string[]>;
  /** Drops the workers that have been silent for a day, and returns their queues. */
  prune(): Promise<string[]>;
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

export function createHeartbeats({ urgent: db }: Database): Heartbeats {
  return {
    async beat(id, queue) {
      await retryOnDisconnect(() =>
        db
          .insert(workers)
          .values({ id, queue, host: hostname(), pid: process.pid })
          .onConflictDoUpdate({ target: workers.id, set: { seenAt: sql`now()` } }),
      );
    },
    async leave(id) {
      await retryOnDisconnect(() => db.delete(workers).where(eq(workers.id, id)));
    },
    async live(queue) {
      const rows = await retryOnDisconnect(() =>
        db
          .select()
          .from(workers)
          .where(and(eq(workers.queue, queue), LIVE_WORKER)),
      );
      return rows.filter(({ host, pid }) => !(host === hostname() && hasEnded(pid))).map(({ id }) => id);
    },
    async prune() {
      const silent = lt(workers.seenAt, sql`now() - interval '1 day'`);
      const rows = await retryOnDisconnect(() => db.delete(workers).where(silent).returning({ queue: workers.queue }));
      return rows.map(({ queue }) => queue);
    },
  };
}

/** `remaining` comes before every provider call, so all keys are read at once, at most twice a second. */
export function createSharedWaits({ urgent: db }: Database): SharedWaits {
  let latest: { readAt: number; ends: Promise<Map<string, number>> } | undefined;

  async function readEnds(): Promise<Map<string, number>> {
    const ms = sql`extract(epoch FROM ${providerWaits.until} - now()) * 1000`.mapWith(Number);
    const rows = await retryOnDisconnect(() =>
      db.select({ key: providerWaits.key, ms }).from(providerWaits).where(gt(providerWaits.until, sql`now()`)),
    );
    return new Map(rows.map(({ key, ms }) => [key, Date.now() + ms]));
  }

  return {
    async remaining(key) {
      if (!latest || Date.now() - latest.readAt > WAITS_READ_MS) latest = { readAt: Date.now(), ends: readEnds() };
      return Math.max(0, Math.ceil(((await latest.ends).get(key) ?? 0) - Date.now()));
    },
    async extend(key, waitMs) {
      await retryOnDisconnect(() =>
        db
          .insert(providerWaits)
          .values({ key, until: sql`now() + make_interval(secs => ${waitMs / 1000})` })
          .onConflictDoUpdate({
            target: providerWaits.key,
            set: { until: sql`greatest(${providerWaits.until}, excluded.until)` },
          }),
      );
      latest = undefined;
    },
  };
}
