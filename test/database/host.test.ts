import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { createPostgresBackend, Queue, runMigrations, Worker } from 'bullmq';
import { describe, expect, type TestContext, test, vi } from 'vitest';
import { openDatabase, retryOnDisconnect } from '../../src/database/connect.ts';
import { prepareLayout } from '../../src/database/embedded/layout.ts';
import { hostPid, killHost, newHome, removeHome, silentLog } from '../support/database.ts';

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

function scratchHome({ onTestFinished }: TestContext, name = 'home') {
  const parent = newHome();
  const home = join(parent, name);
  onTestFinished(() => {
    killHost(home);
    removeHome(parent);
  });
  return home;
}

async function open(context: TestContext, home: string, idleSeconds = 30) {
  const database = await openDatabase({ home, idleSeconds, log: silentLog });
  context.onTestFinished(database.close);
  const rows = (text: string, values?: unknown[]) =>
    retryOnDisconnect(async () => (await database.pool.query(text, values)).rows);
  return { ...database, rows };
}

/** Starts a host as a client would, but under the test's control. `limits` are shell commands. */
async function startHost(home: string, { flags = [] as string[], limits = '' }) {
  const command = [process.execPath, 'dist/embedded-host.js', `--home=${home}`, ...flags];
  const host = spawn('sh', ['-c', `${limits}\nexec "$@"`, 'sh', ...command], { stdio: 'ignore' });
  const exited = once(host, 'exit');
  await eventually(() => expect(hostPid(home)).toBe(host.pid));
  return { exited };
}

describe.concurrent('the embedded host', () => {
  test('eight processes that start at once share one host', async (context) => {
    const home = scratchHome(context);
    const race = () => promisify(execFile)(process.execPath, ['--import=tsx', 'test/database/racer.ts', home]);
    const racers = await Promise.all(Array.from({ length: 8 }, race));
    expect(new Set(racers.map(({ stdout }) => Number(stdout)))).toEqual(new Set([hostPid(home)]));
    expect(await (await open(context, home)).rows('select from racers')).toHaveLength(8);
  });

  test.runIf(process.platform === 'linux')(
    'its lock file is open for reading too, as Windows needs to lock it',
    async (context) => {
      const home = scratchHome(context);
      await open(context, home);
      const proc = `/proc/${hostPid(home)}`;
      const lock = readdirSync(`${proc}/fd`).find((fd) => readlinkSync(`${proc}/fd/${fd}`).endsWith('host.lock'));
      const flags = /flags:\s*(\d+)/.exec(readFileSync(`${proc}/fdinfo/${lock}`, 'utf8'))![1]!;
      expect(Number.parseInt(flags, 8) & constants.O_RDWR).toBe(constants.O_RDWR);
    },
  );

  test('no acknowledged row is lost to kills in mid-write, each of which leaves a stale socket', async (context) => {
    const home = scratchHome(context);
    const { rows } = await open(context, home);
    await rows('create table written (id int primary key, filler text)');
    const acknowledged: number[] = [];
    let [next, writing] = [0, true];
    const write = async () => {
      while (writing) {
        const id = next++;
        await rows("insert into written values ($1, repeat('x', 1000)) on conflict do nothing", [id]);
        acknowledged.push(id);
      }
    };
    const writers = Promise.all([write(), write(), write()]);
    for (let kill = 0; kill < 3; kill++) {
      const enough = acknowledged.length + 50;
      await eventually(() => expect(acknowledged.length).toBeGreaterThan(enough));
      killHost(home);
    }
    writing = false;
    await writers;
    expect(new Set((await rows('select id from written')).map(({ id }) => id))).toEqual(new Set(acknowledged));
  });

  test('a frozen host keeps its lock, and one that loses its socket or its lock file leaves', async (context) => {
    const home = scratchHome(context);
    const { exited } = await startHost(home, {});
    const { rows } = await open(context, home);
    const [first, layout] = [hostPid(home), prepareLayout(home)];

    killHost(home, 'SIGSTOP');
    await promisify(execFile)(process.execPath, ['dist/embedded-host.js', `--home=${home}`]);
    expect(hostPid(home)).toBe(first);
    killHost(home, 'SIGCONT');

    rmSync(layout.socket);
    expect(await exited).toEqual([0, null]);
    expect(await rows('select from deep_research.runs')).toEqual([]);

    rmSync(layout.lock);
    await eventually(() => expect(readFileSync(layout.log, 'utf8')).toContain('lock file was deleted'));
  });

  test('a long, non-ASCII home works after a killed first start, and its host leaves when idle', async (context) => {
    const home = scratchHome(context, `Nguyễn's 研究 #1 100% ${'long '.repeat(20)}home`);
    const layout = prepareLayout(home);
    context.onTestFinished(() => rmSync(dirname(layout.socket), { recursive: true }));
    mkdirSync(`${layout.data}.new`);
    writeFileSync(join(`${layout.data}.new`, 'PG_VERSION'), 'half written');

    const database = await open(context, home, 0);
    expect(Buffer.byteLength(layout.socket)).toBeLessThanOrEqual(100);
    expect(statSync(layout.socket).isSocket()).toBe(true);
    expect(statSync(dirname(layout.socket)).mode & 0o777).toBe(0o700);
    await database.close();
    await eventually(() => expect([layout.pid, layout.socket].filter(existsSync)).toEqual([]));
  });

  test('a home that cannot be used is refused with the cause and the setting', async (context) => {
    const [file, exposed, damaged] = [scratchHome(context), scratchHome(context), scratchHome(context)];
    writeFileSync(file, '');
    chmodSync(dirname(prepareLayout(exposed).socket), 0o755);
    mkdirSync(prepareLayout(damaged).data);
    writeFileSync(join(prepareLayout(damaged).data, 'PG_VERSION'), '9');

    await expect(open(context, file)).rejects.toThrow(/not a directory.*DEEP_RESEARCH_HOME/);
    await expect(open(context, exposed)).rejects.toThrow(/open to other users.*DEEP_RESEARCH_HOME/);
    await expect(open(context, damaged)).rejects.toThrow(/cannot be used.*DEEP_RESEARCH_HOME/);
    await expect(open(context, file)).rejects.toThrow(/^The embedded database(?!.*The embedded database)/);
  });

  test('a statement that never ends takes the host down, and the next one works', async (context) => {
    const home = scratchHome(context);
    const { exited } = await startHost(home, { flags: ['--silence-seconds=4'] });
    const { pool, rows } = await open(context, home);
    await expect(pool.query('do $$ begin loop end loop; end $$')).rejects.toThrow('Connection terminated');
    expect(await exited).toEqual([null, 'SIGKILL']);
    expect(await rows('select 1 as one')).toEqual([{ one: 1 }]);
  });

  test('a full disk is named, on a first start and later, and loses no acknowledged row', async (context) => {
    const home = scratchHome(context);
    const filesUpTo = (megabytes: number) => ({ limits: `ulimit -f ${megabytes * 2048}` });
    const first = await startHost(home, filesUpTo(1));
    await expect(open(context, home)).rejects.toMatchObject({ code: 'disk-full' });
    await first.exited;

    const second = await startHost(home, filesUpTo(17));
    const { rows } = await open(context, home);
    await rows('create table bulk (filler text); alter table bulk alter filler set storage external');
    let acknowledged = 0;
    const fill = async () => {
      for (; acknowledged < 100; acknowledged++) await rows("insert into bulk values (repeat('x', 1 << 20))");
    };
    await expect(fill()).rejects.toMatchObject({ code: 'disk-full' });
    killHost(home);
    await second.exited;
    expect(await rows('select from bulk where length(filler) = 1 << 20')).toHaveLength(acknowledged);
  });

  test("BullMQ's own connections restart a dead host, and go on", async (context) => {
    const home = scratchHome(context);
    const database = await open(context, home);
    const client = await database.pool.connect();
    await runMigrations(client, 'queue').finally(() => client.release());
    const connection = { ...database.connection, schema: 'queue' };
    const done: string[] = [];
    const queue = new Queue('jobs', { connection }, createPostgresBackend).on('error', () => {});
    const worker = new Worker(
      'jobs',
      async (job) => done.push(job.name),
      { connection, runRetryDelay: 500 },
      createPostgresBackend,
    ).on('error', () => {});
    context.onTestFinished(() => worker.close().then(() => queue.close()));
    await queue.add('before', {});
    await once(worker, 'completed');

    const killed = hostPid(home);
    killHost(home);
    await eventually(() => expect(hostPid(home)).not.toBe(killed));
    await retryOnDisconnect(() => queue.add('after', {}, { jobId: 'after' }));
    await eventually(() => expect(done).toEqual(['before', 'after']));
  });
});
