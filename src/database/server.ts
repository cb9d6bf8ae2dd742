import pg from 'pg';
import { parseIntoClientConfig } from 'pg-connection-string';
import { ResearchError, usageError } from '../domain/errors.ts';
import { codeOf, diskFull, isDiskFull, reasonOf, unavailable } from './failures.ts';

const CONNECT_TIMEOUT_SECONDS = 10;
/** A worker that freezes or loses its network in a transaction would otherwise hold its locks against all the others. */
const IDLE_IN_TRANSACTION_MS = 10_000;
/** Someone else created the database first. Which of the two comes back depends on how close the race was. */
const ALREADY_CREATED = ['42P04', '23505'];

const POOLER_FIX =
  'It seems to be a pooler such as PgBouncer, which does not pass on the start-up settings and notifications that ' +
  "the queue needs. Give the server's direct address, which is often port 5432.";

const badSetting = (message: string): ResearchError => usageError(message, 'bad-setting');

/** `pg` verifies the certificate in these modes too, unlike libpq, and prints a long warning about it. */
const withExplicitSslMode = (url: string): string =>
  /[?&]uselibpqcompat=true/.test(url)
    ? url
    : url.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)\b/, 'verify-full');

/** The URL is taken apart here because `pg` lets a `connectionString` override the options that BullMQ adds. */
export function serverConnection(url: string): pg.PoolConfig {
  const malformed = badSetting(
    'DATABASE_URL must look like postgresql://user:password@host:5432/database, with any of / ? # @ % in the ' +
      'password percent-encoded. Unset it to use the embedded database.',
  );
  // An unencoded / ? or # ends the address early, and the rest of the password would be shown as a host or database.
  if (!/^postgres(ql)?:\/\//i.test(url) || /^\w+:\/\/[^/?#@]*:[^/?#@]*[/?#][^=]*@/.test(url)) throw malformed;
  try {
    const settings: pg.PoolConfig & { connect_timeout?: string } = parseIntoClientConfig(withExplicitSslMode(url));
    const connectionTimeoutMillis = 1000 * (Number(settings.connect_timeout) || CONNECT_TIMEOUT_SECONDS);
    return {
      application_name: 'deep-research',
      keepAlive: true,
      connectionTimeoutMillis,
      idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_MS,
      ...settings,
    };
  } catch (error) {
    const unreadable = (error as NodeJS.ErrnoException).path;
    throw unreadable
      ? badSetting(`DATABASE_URL names a certificate file that cannot be read: ${unreadable}`)
      : malformed;
  }
}

/**
 * A pooler that is told to ignore start-up settings lets everything work but the queue, whose tables are found
 * through one. It gives itself away by the process id that it makes up, so a direct connection costs no probe.
 */
export async function assertNotPooled(pool: pg.Pool, connection: pg.PoolConfig): Promise<void> {
  const client: pg.PoolClient & { processID?: number } = await pool.connect();
  const { rows } = await client.query('select pg_backend_pid() as pid').finally(() => client.release());
  if (rows[0].pid === client.processID) return;

  const probe = new pg.Client({ ...connection, options: `${connection.options ?? ''} -c search_path=probe` });
  // The same error also rejects the query in flight.
  probe.on('error', () => {});
  await probe.connect();
  const shown = await probe.query('show search_path').finally(() => probe.end());
  if (shown.rows[0].search_path !== 'probe') throw badSetting(`Cannot use the server in DATABASE_URL. ${POOLER_FIX}`);
}

export async function createDatabase(connection: pg.PoolConfig): Promise<void> {
  const { database = '' } = new pg.Client(connection);
  const client = new pg.Client({ ...connection, database: 'postgres' });
  const statement = `CREATE DATABASE ${pg.escapeIdentifier(database)} ENCODING 'UTF8' TEMPLATE template0`;
  // The same error also rejects the query in flight.
  client.on('error', () => {});
  try {
    await client.connect();
    await client.query(statement);
  } catch (error) {
    if (ALREADY_CREATED.includes(codeOf(error))) return;
    throw badSetting(
      `The database "${database}" in DATABASE_URL does not exist, and creating it failed (${reasonOf(error)}). ` +
        `Have an administrator run: ${statement} OWNER ${pg.escapeIdentifier(client.user ?? '')};`,
    );
  } finally {
    await client.end();
  }
}

/** Messages are built from the address alone, and carry no cause, so the password cannot reach a log. */
export function explainServerFailure(error: unknown, connection: pg.PoolConfig): ResearchError {
  if (error instanceof ResearchError) return error;
  const { host, port, user = '', database = '' } = new pg.Client(connection);
  const server = `the PostgreSQL server in DATABASE_URL (${host}:${port})`;
  const [code, reason] = [codeOf(error), reasonOf(error)];

  if (isDiskFull(error)) return diskFull(error);
  if (/unsupported startup parameter/i.test(reason))
    return badSetting(`Cannot use ${server}: ${reason}. ${POOLER_FIX}`);
  if (code.startsWith('28') || reason.startsWith('SASL')) {
    return badSetting(`Signing in to ${server} failed (${reason}). Check the user name, password and sslmode.`);
  }
  if (code === '42501') {
    return badSetting(
      `The user lacks a privilege on ${server} (${reason}). Have an administrator run: ` +
        `GRANT CONNECT, CREATE ON DATABASE ${pg.escapeIdentifier(database)} TO ${pg.escapeIdentifier(user)};`,
    );
  }
  if (/SSL|certificate/i.test(reason)) {
    const fix = /certificate/i.test(reason)
      ? "Here sslmode=require checks the certificate too. Add sslrootcert=FILE with your authority's certificate, or " +
        'use sslmode=no-verify to encrypt without checking who answers.'
      : 'Check sslmode.';
    return badSetting(`No secure connection to ${server} could be made (${reason}). ${fix}`);
  }
  const cause = /^Connection terminated|timeout/.test(reason) ? 'it did not answer' : reason;
  return unavailable(
    `Cannot use ${server}: ${cause}. Check that it is running at that address, or unset DATABASE_URL to use the ` +
      'embedded database.',
  );
}
