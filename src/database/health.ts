import type pg from 'pg';

const RECENT_MS = 1500;

/**
 * Gives a check that rejects when the database does not answer. One that has just finished this process's work is not
 * asked: the question would wait behind more of that work, and a busy server would be restarted as a dead one.
 */
export function healthCheckOf(pool: pg.Pool): () => Promise<void> {
  let trustedUntil = 0;
  pool.on('release', (error) => (trustedUntil = error ? 0 : performance.now() + RECENT_MS));
  pool.on('error', () => (trustedUntil = 0));
  return async () => {
    if (pool.ending || performance.now() >= trustedUntil) await pool.query('SELECT 1');
  };
}
