import { drizzle, type NodePgDatabase } from 'drizzle-orm/node-postgres';
import pg from 'pg';
import type { Logger } from '../domain/providers.ts';
import { embeddedConnection, explainEmbeddedFailure } from './embedded/client.ts';
import { codeOf, retryOnDisconnect } from './failures.ts';
import { healthCheckOf } from './health.ts';
import { createListener } from './listener.ts';
import { prepareSchema } from './migrate.ts';
import { assertNotPooled, createDatabase, explainServerFailure, serverConnection } from './server.ts';

export { retryOnDisconnect } from './failures.ts';
export { withMigrationLock } from './migrate.ts';

export interface DatabaseOptions {
  /** A PostgreSQL server. Without it, the embedded host in `home` is used. */
  url?: string;
  home: string;
  /** How long an embedded host that this process starts outlives its last client. */
  idleSeconds: number;
  log: Logger;
}

export interface Database {
  db: NodePgDatabase;
  /** For single short statements that must not wait behind a busy process's pages, such as a heartbeat. */
  urgent: NodePgDatabase;
  pool: pg.Pool;
  /** For a library that opens its own connections. Each of them starts the embedded host if it is not running. */
  connection: pg.PoolConfig;
  embedded: boolean;
  /** pgvector 0.8 or newer is installed and on the search path. */
  hasPgvector: boolean;
  /** Resolves, once listening, to a function that stops it. What is sent while the database is down is not replayed. */
  listen(channel: string, onPayload: (payload: string) => void): Promise<() => void>;
  checkHealth(): Promise<void>;
  close(): Promise<void>;
}

const NO_SUCH_DATABASE = '3D000';
const URGENT_CONNECTIONS = 2;

/** Connects, and brings the tables up to date. Any number of processes may do so at once. */
export async function openDatabase({ url, home, idleSeconds, log }: DatabaseOptions): Promise<Database> {
  const connection = url ? serverConnection(url) : embeddedConnection(home, idleSeconds);
  const pool = createPool(connection, log);
  const db = drizzle(pool);

  const prepare = (): ReturnType<typeof prepareSchema> => prepareSchema(db, log);
  const prepareServer: typeof prepare = async () => {
    await assertNotPooled(pool, connection).catch(async (error) => {
      if (codeOf(error) !== NO_SUCH_DATABASE) throw error;
      await createDatabase(connection);
    });
    return prepare();
  };
  const { hasPgvector } = await (url ? prepareServer() : retryOnDisconnect(prepare)).catch(async (error) => {
    await pool.end();
    throw url ? explainServerFailure(error, connection) : explainEmbeddedFailure(error, home);
  });

  const listener = createListener(connection, log);
  const urgentPool = createPool({ ...connection, max: URGENT_CONNECTIONS }, log);
  let closing: Promise<void> | undefined;
  return {
    db,
    urgent: drizzle(urgentPool),
    pool,
    connection,
    embedded: !url,
    hasPgvector,
    listen: listener.listen,
    checkHealth: healthCheckOf(pool),
    close: () =>
      (closing ??= listener.close().then(async () => void (await Promise.all([pool.end(), urgentPool.end()])))),
  };
}

/** A lost connection fails its own query and nothing else: not the process, and not the pool. */
function createPool(connection: pg.PoolConfig, log: Logger): pg.Pool {
  // The time limit is for connecting. A pool would also apply it to a statement that only waits its turn.
  class Client extends pg.Client {
    constructor() {
      super(connection);
    }
  }
  const pool = new pg.Pool({ max: connection.max, Client });
  const lent = new WeakSet<pg.PoolClient>();
  pool.on('error', (error) => log.debug({ reason: error.message }, 'An idle database connection was lost'));
  pool.on('acquire', (client) => lent.add(client));
  pool.on('release', (_error, client) => lent.delete(client));
  pool.on('connect', (client) =>
    client.on('error', (error) => {
      if (!lent.has(client)) return;
      // Drizzle never gives back a connection whose BEGIN failed, so ten of those would use up the pool.
      client.release(error);
      client.release = () => {};
    }),
  );
  return pool;
}
