// One holder for each key, across processes. Locks are rows that expire, since a pooler gives no session to hold one in.
import { randomUUID } from 'node:crypto';
import { sql } from 'drizzle-orm';
import { locks } from '../../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../../database/connect.ts';
import { reasonOf } from '../../database/failures.ts';
import type { Execution } from '../../domain/execution.ts';
import { hashOf } from '../../domain/hash.ts';
import type { Logger } from '../../domain/providers.ts';

/** The longest that a dead holder delays the others. */
const EXPIRY_SECONDS = 5;
const RENEW_MS = 1500;
const POLL_MS = 100;
/** A lock that a crash loses had no holder left, so its commit need not wait for the disk. */
const NO_FSYNC = sql`set_config('synchronous_commit', 'off', true) IS NOT NULL`;

interface Waiter {
  resolve(): void;
  reject(reason: unknown): void;
}

export function createLocks({ urgent: db }: Database, log: Logger): Pick<Execution, 'exclusively'> {
  const holder = randomUUID();
  const waiting = new Map<Waiter, string>();
  const held = new Set<string>();
  /** The keys whose rows may name this process. */
  const taken = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  let syncing = false;
  let changed = false;

  // Both statements lock rows in the order of their keys, so two processes cannot deadlock.
  async function drop(keys: string[]): Promise<void> {
    await db.execute(sql`
      DELETE FROM ${locks} WHERE ${NO_FSYNC} AND key IN (
        SELECT key FROM ${locks} WHERE (holder = ${holder} AND key = ANY(${sql.param(keys)}::text[])) OR until < now()
        ORDER BY key FOR UPDATE)`);
  }

  async function takeOrRenew(keys: string[]): Promise<string[]> {
    const { rows } = await db.execute<{ key: string }>(sql`
      INSERT INTO ${locks} (key, holder, until)
      SELECT key, ${holder}, now() + make_interval(secs => ${EXPIRY_SECONDS})
      FROM unnest(${sql.param(keys)}::text[]) AS key WHERE ${NO_FSYNC} ORDER BY key
      ON CONFLICT (key) DO UPDATE SET holder = excluded.holder, until = excluded.until
      WHERE locks.holder = excluded.holder OR locks.until < now()
      RETURNING key`);
    return rows.map(({ key }) => key);
  }

  /** Brings the table in line with all that this process holds and wants, in at most two statements. */
  async function sync(): Promise<void> {
    const wanted = new Set([...held, ...waiting.values()]);
    const finished = [...taken].filter((key) => !wanted.has(key));
    for (const key of finished) taken.delete(key);
    if (finished.length > 0) await retryOnDisconnect(() => drop(finished));
    if (wanted.size === 0) return;
    const ours = new Set(await retryOnDisconnect(() => takeOrRenew([...wanted])));
    for (const key of ours) taken.add(key);
    for (const [waiter, key] of waiting) {
      if (!ours.has(key) || held.has(key)) continue;
      held.add(key);
      waiting.delete(waiter);
      waiter.resolve();
    }
  }

  async function syncAndGoOn(): Promise<void> {
    syncing = true;
    changed = false;
    await sync().catch((error: unknown) => {
      log.warn({ reason: reasonOf(error) }, 'Locks could not be stored');
      for (const waiter of waiting.keys()) waiter.reject(error);
      waiting.clear();
    });
    syncing = false;
    if (changed) syncSoon();
    else if (waiting.size + taken.size + held.size > 0) {
      const waitsForOthers = [...waiting.values()].some((key) => !held.has(key));
      timer = setTimeout(syncAndGoOn, waitsForOthers ? POLL_MS : RENEW_MS);
    }
  }

  function syncSoon(): void {
    changed = true;
    clearTimeout(timer);
    if (!syncing) timer = setTimeout(syncAndGoOn);
  }

  function acquire(key: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const waiter = {} as Waiter;
    const giveUp = (): void => {
      if (waiting.delete(waiter)) waiter.reject(signal.reason);
    };
    signal.addEventListener('abort', giveUp);
    waiting.set(waiter, key);
    syncSoon();
    return new Promise<void>((resolve, reject) => Object.assign(waiter, { resolve, reject })).finally(() =>
      signal.removeEventListener('abort', giveUp),
    );
  }

  return {
    async exclusively(name, signal, work) {
      // A URL may be long, or hold a token.
      const key = hashOf(name);
      await acquire(key, signal);
      try {
        return await work();
      } finally {
        held.delete(key);
        syncSoon();
      }
    },
  };
}
