import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { type App, createApp } from '../../src/app.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { parseRequest } from '../../src/domain/parse-request.ts';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { describeInterval, intervalOf } from '../../src/domain/watch.ts';
import { WATCH_TOOL } from '../../src/mcp/watch-tool.ts';
import { createWebhooks } from '../../src/providers/net/webhook.ts';
import { watchLines } from '../../src/report/watch-text.ts';
import { emptyTables } from '../knowledge/support.ts';
import { freshDatabase } from '../support/database.ts';
import { FERRY, fareOf, startSite } from './site.ts';

const { database, env, home, close } = await freshDatabase();
const site = await startSite();
const [ada, bob] = ['user:ada', 'user:bob'].map((owner) => ({ owner, remote: true }));
const hook = `${site.url}/hook?token=swordfish`;
const PERIOD_MS = 1000;

const open = (settings = {}) => {
  const own = { TRANCO_URL: 'off', DEEP_RESEARCH_ENV_FILES: 'off', DEEP_RESEARCH_ALLOWED_HOSTS: site.host };
  return createApp(loadSettings({ environment: { ...env, ...own, ...settings } }), { face: 'cli' });
};
const app = await open();
const others: App[] = [];
const query = async (statement: string, values?: unknown[]) => (await database.pool.query(statement, values)).rows;
const until = (check: () => unknown) => vi.waitFor(check, { timeout: 40_000, interval: 100 });
const listed = async (caller = LOCAL_CALLER) => (await app.runs.watches(caller))[0];
const checks = () => query('select * from deep_research.watch_checks where status is not null order by created_at');
const afterChecks = async (more: number) => {
  const { length } = await checks();
  await until(async () => expect((await checks()).length).toBeGreaterThanOrEqual(length + more));
};

async function startWorker(settings = {}) {
  const worker = await open(settings);
  others.push(worker);
  await worker.runs.work('shared');
}
const stopWorkers = () => Promise.all(others.splice(0).map((worker) => worker.close()));

async function researched(caller = LOCAL_CALLER, more = {}) {
  const options = parseRequest({ query: FERRY, from: [`${site.url}/fares`], ...more });
  const { runId } = await app.runs.submit({ task: { kind: 'research' }, options, caller, placement: 'foreground' });
  return app.runs.wait(runId, caller);
}

/** No face takes less than a minute, so the row is given its short period. */
async function watched(more = {}) {
  const { runId } = await researched(LOCAL_CALLER, more);
  const watch = await app.runs.watch(runId, { every: '1m', webhook: hook }, LOCAL_CALLER);
  await query('update deep_research.watches set every_ms = $1', [PERIOD_MS]);
  return watch;
}

beforeEach(async () => {
  Object.assign(site, { fare: 36, pageStatus: 200, hookStatuses: [] }).posts.length = 0;
  await emptyTables(database);
});
afterEach(stopWorkers);
afterAll(async () => {
  await app.close();
  site.close();
  await close();
});

describe('a watch', () => {
  test('checks once a period under two workers, and tells of each change once', async () => {
    const watch = await watched({ maxPages: 7 });
    expect(watch.warnings).toMatchObject([{ code: 'no-worker' }]);
    await Promise.all([startWorker(), startWorker()]);
    const started = Date.now();
    await afterChecks(2);
    expect(site.posts).toEqual([]);
    for (const fare of [76, 80]) {
      site.fare = fare;
      await until(() => expect(site.posts.at(-1)?.body.changes.changed).toMatchObject([{ quote: fareOf(fare) }]));
      await afterChecks(1);
    }
    await stopWorkers();

    expect(site.posts.map(({ body }) => [body.watchId, body.request.maxPages])).toEqual(
      Array(2).fill([watch.watchId, 7]),
    );
    expect(site.posts[1].body.report).toContain(`It used to say: “${fareOf(76)}”`);
    const runs = await query(`select id, task from deep_research.runs order by created_at`);
    expect(runs.length - 1).toBeLessThanOrEqual((Date.now() - started) / PERIOD_MS + 2);
    expect(runs.slice(1).map(({ task }) => task.runId)).toEqual(runs.slice(0, -1).map(({ id }) => id));
    expect(await listed()).toMatchObject({
      lastChange: { runId: site.posts[1].body.runId, quotes: [{ kind: 'changed', quote: fareOf(80) }] },
      delivery: { state: 'delivered', attempts: 1 },
    });
  });

  test('tells when a source could not be checked, and still compares with the last complete run', async () => {
    const { runId } = await watched();
    site.pageStatus = 403;
    await startWorker();
    await until(() => expect(site.posts[0]?.body).toMatchObject({ status: 'partial', error: { code: 'not-checked' } }));
    Object.assign(site, { pageStatus: 200, fare: 76 });
    const completed = () => site.posts.find(({ body }) => body.status === 'completed')?.body;
    await until(() => expect(completed()).toMatchObject({ parentRunId: runId, changes: { changed: [{}] } }));
  });

  test('tells when its refresh cannot start', async () => {
    await watched();
    await query(`update deep_research.runs set request = request || '{"search": ["brave"]}'`);
    await startWorker();
    const error = { code: 'missing-setting' };
    await until(() => expect(site.posts[0]?.body).toMatchObject({ runId: null, status: 'failed', error }));
    expect((await listed()).lastCheck.problem).toMatchObject(error);
  });

  test('shows a failed webhook, and tries it again after a restart', async () => {
    await watched();
    Object.assign(site, { fare: 76, hookStatuses: [307] });
    await startWorker();
    await until(async () => expect((await listed()).delivery).toMatchObject({ state: 'pending', attempts: 1 }));
    await stopWorkers();
    const shown = watchLines(await listed()).join('\n');
    expect(shown).toContain(`The webhook failed 1 time: ${site.host} answered HTTP 307. It will be tried again.`);
    expect(shown).not.toContain('swordfish');
    await startWorker();
    await until(async () =>
      expect((await listed()).delivery).toEqual({ state: 'delivered', attempts: 2, error: null }),
    );
    const [{ key }] = site.posts;
    expect(site.posts).toMatchObject(Array(2).fill({ key, path: '/hook?token=swordfish' }));
  });

  test('gives a notice up after its last try', async () => {
    const { watchId } = await watched();
    await query('update deep_research.watches set every_ms = 86400000');
    await query(
      `insert into deep_research.watch_checks (id, watch_id, status, delivery, attempts) values ($1, $1, 'failed', 'pending', 5)`,
      [watchId],
    );
    site.hookStatuses = [500];
    await startWorker();
    await until(async () => expect((await listed()).delivery).toMatchObject({ state: 'failed', attempts: 6 }));
  });

  test('goes on from a backup, and loses its schedule when it is stopped', async () => {
    const { watchId } = await watched();
    const file = join(home, 'all.backup');
    await app.backup(file);
    await emptyTables(database);
    await app.restore(file);
    site.fare = 76;
    await startWorker();
    await until(() => expect(site.posts).toMatchObject([{ body: { watchId } }]));
    await stopWorkers();

    const schedules = async () =>
      (await query('select * from deep_research_queue.scheduler')).map((row) => row.scheduler_id);
    expect(await schedules()).toEqual([watchId]);
    await app.runs.unwatch(watchId.slice(0, 8), LOCAL_CALLER);
    const next = await app.runs.watch(site.posts[0].body.runId, { every: '1d' }, LOCAL_CALLER);
    await startWorker();
    expect(await schedules()).toEqual([next.watchId]);
  });

  test('is changed by watching again, and forgotten with its run', async () => {
    const { watchId, runId } = await watched();
    expect(await app.runs.watch(runId, { every: '48h' }, LOCAL_CALLER)).toMatchObject({
      watchId,
      every: '2d',
      webhook: null,
    });
    await app.runs.forget(runId, LOCAL_CALLER);
    expect(await app.runs.watches(LOCAL_CALLER)).toEqual([]);
  });
});

test("a watch is its owner's alone, and the operator can stop it without reading it", async () => {
  const { runId } = await researched(ada, { goal: 'A secret bid' });
  const { watchId } = await app.runs.watch(runId, { every: '1d', webhook: hook }, ada);
  await expect(app.runs.watch(runId, { every: '1d' }, bob)).rejects.toMatchObject({ code: 'run-not-found' });
  await expect(app.runs.unwatch(watchId, bob)).rejects.toMatchObject({ code: 'watch-not-found' });
  expect(await app.runs.watches(bob)).toEqual([]);
  expect(await listed(ada)).toMatchObject({ query: FERRY, webhook: `${site.url}/hook?token=[redacted]` });
  expect(await listed()).toMatchObject({ watchId, query: null, webhook: null });
  await app.runs.unwatch(watchId, LOCAL_CALLER);
  expect(await app.runs.watches(ada)).toEqual([]);
});

test('watch-research starts, lists and stops', async () => {
  const { runId } = await researched();
  const host = { app: async () => app, caller: LOCAL_CALLER, signal: new AbortController().signal };
  const call = async (args): Promise<any> => (await WATCH_TOOL.run(args, host as never)).structuredContent;
  expect(await call({ runId, every: '30s' })).toMatchObject({
    error: { message: expect.stringMatching(/^every must/) },
  });
  const { watchId } = await call({ runId, every: '6h' });
  expect(await call({})).toMatchObject({ watches: [{ watchId, every: '6h' }] });
  await call({ stop: watchId });
  expect(await call({})).toMatchObject({ watches: [] });
});

describe('bad input', () => {
  test.each(['', '0m', '30s', '0.5m', '5', '-1d', '1M', '1y', '60w', 'daily', '1d 2h'])(
    'the interval "%s"',
    (every) => {
      expect(() => intervalOf(every)).toThrow(/^every must be/);
    },
  );

  test('intervals as people type them are read', () => {
    const read = ['1m', '90 min', '1.5h', '24H', '2 weeks'].map((every) => describeInterval(intervalOf(every)));
    expect(read).toEqual(['1m', '90m', '90m', '1d', '2w']);
  });

  test('a bad webhook is refused by name, and nothing is stored', async () => {
    const { runId } = await researched();
    for (const webhook of ['hook', `ftp://${site.host}/`, `http://ada:pw@${site.host}/`]) {
      await expect(app.runs.watch(runId, { every: '1d', webhook }, LOCAL_CALLER)).rejects.toThrow(/^webhook /);
    }
    const guarded = await open({ DEEP_RESEARCH_ALLOWED_HOSTS: '' });
    others.push(guarded);
    const refusal = { kind: 'usage', code: 'private-address', message: expect.stringMatching(/^webhook /) };
    await expect(guarded.runs.watch(runId, { every: '1d', webhook: hook }, LOCAL_CALLER)).rejects.toMatchObject(
      refusal,
    );
    expect(await app.runs.watches(LOCAL_CALLER)).toEqual([]);
  });

  test('a private address is guarded again at each post', async () => {
    const post = createWebhooks({ allowedHosts: [] }).post(
      new URL(hook),
      { id: '1', body: {} },
      new AbortController().signal,
    );
    await expect(post).rejects.toMatchObject({ code: 'private-address' });
    expect(site.posts).toEqual([]);
  });
});
