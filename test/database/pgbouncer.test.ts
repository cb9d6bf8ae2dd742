import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openDatabase } from '../../src/database/connect.ts';
import { freshDatabase, silentLog } from '../support/database.ts';
import { freePort } from '../support/ports.ts';
import { requires } from '../support/requires.ts';

const pgbouncer = requires('pgbouncer')!;
const server = requires('postgres')!;

/** The URL of a migrated database behind a real PgBouncer with these settings. */
async function behindPooler(settings: string): Promise<string> {
  const { env, close } = await freshDatabase(server);
  const url = new URL(env.DATABASE_URL!);
  const folder = mkdtempSync(join(tmpdir(), 'pgbouncer-'));
  const port = await freePort();
  chmodSync(folder, 0o755);
  const login = `user=${url.username} ${url.password && `password=${decodeURIComponent(url.password)}`}`;
  writeFileSync(
    join(folder, 'pgbouncer.ini'),
    `[databases]\n* = host=${url.hostname} port=${url.port || 5432} ${login}\n` +
      `[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = any\n${settings}\n`,
  );
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? ['--user=nobody'] : [];
  const pooler = spawn(pgbouncer, [...user, join(folder, 'pgbouncer.ini')], { stdio: 'ignore' });
  onTestFinished(async () => {
    pooler.kill('SIGKILL');
    rmSync(folder, { recursive: true });
    await close();
  });
  await vi.waitFor(async () => {
    const probe = connect(port, '127.0.0.1');
    await once(probe, 'connect');
    probe.destroy();
  }, 30_000);
  return Object.assign(url, { host: `127.0.0.1:${port}` }).href;
}

describe.skipIf(!pgbouncer || !server)('PgBouncer', () => {
  const IGNORING = 'ignore_startup_parameters = idle_in_transaction_session_timeout,options';

  test.each([
    ['as it comes', ''],
    ['ignoring what it does not know', IGNORING],
    ['pooling by transaction', `${IGNORING}\npool_mode = transaction`],
  ])('%s is refused by name, before anything is queued', async (_, settings) => {
    const opening = openDatabase({ url: await behindPooler(settings), home: 'unused', idleSeconds: 0, log: silentLog });
    await expect(opening).rejects.toMatchObject({
      kind: 'usage',
      message: expect.stringMatching(/pooler such as PgBouncer.*direct/),
    });
  });
});
