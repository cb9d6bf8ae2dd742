import type { Engine } from './engine.ts';

const CHECKPOINT_BYTES = 64 * 2 ** 20;
/** A growing table is always due, and clients wait for each vacuum. So a rest follows, many times as long as it took. */
const REST = { times: 50, mostMs: 30_000 };

const WAL_SINCE_CHECKPOINT = `
  select (pg_current_wal_insert_lsn() - redo_lsn)::float8 as bytes, pg_stat_force_next_flush()
  from pg_control_checkpoint()`;

/** As autovacuum chooses: a table is due when a fifth of it has changed. The most overdue comes first. */
const MOST_OVERDUE_TABLE = `
  select format('%s.%I', relnamespace::regnamespace, relname) as name
  from pg_class,
       lateral (select greatest(pg_stat_get_dead_tuples(oid), pg_stat_get_mod_since_analyze(oid))
                       / (500 + 0.2 * greatest(reltuples, 0)) as overdue) changes
  where relkind = 'r' and oid >= 16384 and overdue > 1
  order by overdue desc
  limit 1`;

/**
 * Gives one short step of the work that a server's background processes do, since PGlite has none.
 * It resolves to true when there may be more.
 */
export function upkeepOf(engine: Engine): () => Promise<boolean> {
  let restsUntil = 0;
  return async () => {
    const [wal] = await engine.query<{ bytes: number }>(WAL_SINCE_CHECKPOINT);
    if (wal && wal.bytes >= CHECKPOINT_BYTES) {
      await engine.query('CHECKPOINT');
      return true;
    }
    const began = performance.now();
    if (began < restsUntil) return true;
    const [table] = await engine.query<{ name: string }>(MOST_OVERDUE_TABLE);
    if (!table) return false;
    await engine.query(`VACUUM (ANALYZE) ${table.name}`);
    restsUntil = began + Math.min((performance.now() - began) * REST.times, REST.mostMs);
    return true;
  };
}
