import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { inspect } from 'node:util';
import { sql } from 'drizzle-orm';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openDatabase, retryOnDisconnect } from '../../src/database/connect.ts';
import { administer, dropDatabase, newDatabaseUrl, newHome, removeHome, silentLog } from '../support/database.ts';
import { requires } from '../support/requires.ts';

const PASSWORD = 'hunter2-secret';
const server = requires('postgres')!;
const pgvectorServer = requires('pgvector')!;

const nameIn = (url: string) => new URL(url).pathname.slice(1);

async function open(url: string) {
  const database = await openDatabase({ url, home: 'unused', idleSeconds: 0, log: silentLog });
  onTestFinished(database.close);
  return database;
}

async function refusal(url: string) {
  const error = await open(url).then(
    () => expect.unreachable(),
    (reason) => reason,
  );
  expect(error.message).toContain('DATABASE_URL');
  expect(inspect(error, { depth: null, showHidden: true })).not.toContain('hunter2');
  return error;
}

function missingDatabase(on = server) {
  const url = newDatabaseUrl(on);
  onTestFinished(() => dropDatabase(on, url));
  return url;
}

/** The URL of a missing database, as a role with no privileges and the same name sees it. */
async function asPlainRole(on: string) {
  const url = new URL(newDatabaseUrl(on));
  const name = nameIn(url.href);
  await administer(on, `CREATE ROLE ${name} LOGIN PASSWORD '${PASSWORD}'`);
  onTestFinished(() => dropDatabase(on, url.href).then(() => administer(on, `DROP ROLE ${name}`)));
  return { name, url: Object.assign(url, { username: name, password: PASSWORD }).href };
}

describe('a DATABASE_URL that cannot work', () => {
  test.each([
    `mysql://me:${PASSWORD}@localhost/research`,
    `host=localhost password=${PASSWORD}`,
    `postgresql://localhost:12/${PASSWORD}@localhost/research`,
    `postgresql://me:#${PASSWORD}@localhost/research`,
    `postgresql://me:${PASSWORD}@localhost:port/research`,
  ])('%s is refused with the right form', async (url) => {
    expect(await refusal(url)).toMatchObject({ kind: 'usage', message: expect.stringContaining('must look like') });
  });

  test('a missing certificate is named', async () => {
    const error = await refusal(`postgresql://me:${PASSWORD}@localhost/research?sslrootcert=no-such.pem`);
    expect(error.message).toContain('no-such.pem');
  });

  test('a private authority is refused with the options that would accept it', async () => {
    const folder = newHome();
    onTestFinished(() => removeHome(folder));
    const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
    const subject = ['-subj', '/CN=localhost', '-keyout', key, '-out', cert];
    execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject], { stdio: 'ignore' });
    const secure = { isServer: true, key: readFileSync(key), cert: readFileSync(cert) };
    let handshakes = 0;
    // It agrees to TLS as PostgreSQL does, and hangs up on whoever gets through.
    const tls = createServer((socket) =>
      socket.once('data', () => {
        socket.write('S');
        new TLSSocket(socket, secure).on('error', () => {}).once('data', () => ++handshakes && socket.destroy());
      }),
    ).listen(0, '127.0.0.1');
    onTestFinished(() => void tls.close());
    await once(tls, 'listening');
    const url = `postgresql://me:${PASSWORD}@localhost:${(tls.address() as AddressInfo).port}/research`;

    expect((await refusal(`${url}?sslmode=require`)).message).toMatch(/sslrootcert=FILE.*sslmode=no-verify/);
    expect(handshakes).toBe(0);
    await refusal(`${url}?sslmode=require&sslrootcert=${encodeURIComponent(cert)}`);
    await refusal(`${url}?sslmode=no-verify`);
    expect(handshakes).toBe(2);
  });

  test('a server that is down, or never answers, is named by its address', async () => {
    const silent = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    const address = `127.0.0.1:${(silent.address() as AddressInfo).port}`;
    const url = `postgresql://me:${PASSWORD}@${address}/research?connect_timeout=1`;
    expect((await refusal(url)).message).toContain(`(${address}): it did not answer`);
    await once(silent.close(), 'close');
    expect((await refusal(url)).message).toContain('ECONNREFUSED');
  });
});

describe.skipIf(!server)('a server', () => {
  test('eight racers create one database and migrate it once, inside our own schema', async () => {
    const url = missingDatabase();
    const [first] = await Promise.all(Array.from({ length: 8 }, () => open(url)));
    const { rows } = await first!.pool.query(`
      select (select count(*) = count(distinct hash) from deep_research.migrations) as once,
             array(select distinct schemaname::text from pg_stat_user_tables) as schemas`);
    expect(rows).toEqual([{ once: true, schemas: ['deep_research'] }]);
  });

  test('an up-to-date database is opened without a write', async () => {
    const url = missingDatabase();
    await open(url);
    const { pool } = await open(`${url}?options=-c%20default_transaction_read_only%3Don`);
    await expect(pool.query('create table written ()')).rejects.toThrow('read-only');
  });

  test('a client that freezes in a transaction loses its locks, after a time that the URL can change', async () => {
    const url = missingDatabase();
    const { pool } = await open(url);
    expect((await pool.query('show idle_in_transaction_session_timeout')).rows.flatMap(Object.values)).toEqual(['10s']);
    const frozen = await (await open(`${url}?idle_in_transaction_session_timeout=1000`)).pool.connect();
    const dropped = once(frozen, 'error');
    await frozen.query('begin; lock deep_research.runs');
    expect((await pool.query('select from deep_research.runs')).rows).toEqual([]);
    expect(await dropped).toMatchObject([{ code: '25P03' }]);
  });

  test('a statement may wait its turn for longer than connect_timeout', async () => {
    const { pool } = await open(`${missingDatabase()}?connect_timeout=3`);
    const busy = await Promise.all(Array.from({ length: pool.options.max }, () => pool.connect()));
    const waiting = pool.query('select 1 as one');
    await busy[0]!.query('select pg_sleep(3.2)');
    for (const client of busy) client.release();
    expect((await waiting).rows).toEqual([{ one: 1 }]);
  });

  test('a database from a newer version is refused', async () => {
    const url = missingDatabase();
    await (await open(url)).pool.query('update deep_research.migrations set created_at = created_at + 1');
    expect(await refusal(url)).toMatchObject({ code: 'database-too-new' });
  });

  test('a database that cannot hold every character is refused', async () => {
    const url = missingDatabase();
    await administer(server, `CREATE DATABASE ${nameIn(url)} ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0`);
    expect((await refusal(url)).message).toContain('LATIN1');
  });

  test('each missing privilege comes with the statement that fixes it', async () => {
    const { name, url } = await asPlainRole(server);
    expect((await refusal(url.replace(`//${name}`, '//nobody'))).message).toContain('Check the user name');
    expect((await refusal(url)).message).toContain(`CREATE DATABASE "${name}"`);
    await administer(server, `CREATE DATABASE ${name} ENCODING 'UTF8' TEMPLATE template0`);
    await administer(server, /GRANT.*;/.exec((await refusal(url)).message)![0]);
    expect((await open(url)).embedded).toBe(false);
  });

  test('lost connections crash nothing and use up nothing, and listening resumes', async () => {
    const url = missingDatabase();
    const { db, pool, listen } = await open(url);
    const heard = vi.fn();
    await listen('news', heard);
    const cutAll = () =>
      administer(
        server,
        `select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${nameIn(url)}'`,
      );

    await expect(db.transaction((tx) => cutAll().then(() => tx.execute(sql`select 1`)))).rejects.toThrow();
    pool.once('acquire', (client) => (client as any).connection.stream.destroy());
    await expect(db.transaction(async () => {})).rejects.toThrow('begin');
    await vi.waitFor(() => expect(pool.totalCount).toBe(pool.idleCount), 30_000);

    await vi.waitFor(async () => {
      await retryOnDisconnect(() => pool.query("notify news, 'back'"));
      expect(heard).toHaveBeenCalledWith('back');
    }, 20_000);
  });
});

describe.skipIf(!pgvectorServer)('a server with pgvector', () => {
  test('the extension is created, also when processes race', async () => {
    const url = missingDatabase(pgvectorServer);
    const racers = await Promise.all([open(url), open(url), open(url)]);
    expect(racers.map((database) => database.hasPgvector)).toEqual([true, true, true]);
  });

  test('a role that may not create it goes on without', async () => {
    const { name, url } = await asPlainRole(pgvectorServer);
    await administer(pgvectorServer, `CREATE DATABASE ${name} OWNER ${name} ENCODING 'UTF8' TEMPLATE template0`);
    expect((await open(url)).hasPgvector).toBe(false);
  });
});
