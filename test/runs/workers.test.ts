import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { createHeartbeats, createSharedWaits } from '../../src/database/heartbeats.ts';
import { emptyOutcome } from '../../src/domain/result.ts';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { createJournal } from '../../src/runs/store/journal.ts';
import { createRunStates } from '../../src/runs/store/states.ts';
import { RELATED_QUESTION } from '../support/doubles/index.ts';
import { eventually, isSearch, searchesAfter, useRuns } from './support.ts';

const { doubles, database, start, hold, rows, paidTwice, storedFindings } = await useRuns();
const states = createRunStates(database);
const SHARED = { placement: 'shared' } as const;
const DEEP = { depth: 2, breadth: 1, maxAgeDays: 0 };

/** What a worker does first with a job. One that then does nothing more has died. */
const pickUp = async (id: string) => (await states.pickUp({ id, ticket: 0 }, randomUUID()))!;
const journalOf = (lease: Awaited<ReturnType<typeof pickUp>>) => createJournal(database, lease, (value) => value);

test('a detached run says when no worker listens, and waits for one however long', async () => {
  const [client, worker, elsewhere] = await Promise.all([start(), start(), start({ DEEP_RESEARCH_QUEUE: 'other' })]);
  await elsewhere.runs.work('shared');
  const { runId, notices } = await client.submit({}, SHARED);
  expect(notices).toEqual([{ code: 'no-worker', message: expect.stringContaining('deep-research worker') }]);
  await rows("update deep_research.runs set updated_at = now() - interval '2 days'");
  expect(await client.get(runId)).toMatchObject({ status: 'queued', warnings: notices });

  await worker.runs.work('shared');
  expect(await client.wait(runId)).toMatchObject({ status: 'completed', warnings: [] });
  expect((await client.submit({ query: RELATED_QUESTION }, SHARED)).notices).toEqual([]);
});

test('a run whose submitter died before making its job is executed all the same', async () => {
  const app = await start();
  const { runId } = await app.submit({}, SHARED);
  await rows('delete from deep_research_queue.job');
  await app.runs.work('shared');
  expect((await app.wait(runId)).status).toBe('completed');
});

test('a worker takes no more runs than its concurrency', async () => {
  const app = await start();
  const search = hold();
  const ids = [(await app.submit({}, SHARED)).runId, (await app.submit({ query: RELATED_QUESTION }, SHARED)).runId];
  await app.runs.work('shared', { concurrency: 1 });
  await search.reached;
  expect((await app.get(ids[1]!)).status).toBe('queued');
  search.release();
  for (const id of ids) expect((await app.wait(id)).status).toBe('completed');
});

test('a worker that stops hands its run to another, which repeats nothing that was stored', async () => {
  const [first, second] = await Promise.all([start(), start()]);
  await first.runs.work('shared');
  const search = hold(searchesAfter(1));
  const { runId } = await second.submit(DEEP, SHARED);
  await search.reached;
  const found = await storedFindings(runId);
  await first.close();
  await eventually(async () =>
    expect(await rows('select status from deep_research.runs')).toEqual([{ status: 'queued' }]),
  );
  doubles.script();
  await second.runs.work('shared');
  expect((await second.wait(runId)).status).toBe('completed');
  expect(await storedFindings(runId)).toEqual(expect.arrayContaining(found));
  expect(paidTwice('search', 'model')).toEqual([]);
});

test.each([
  ['session', 59, 'completed'],
  ['session', 61, 'paused'],
  ['shared', 61, 'paused'],
] as const)('a %s run that was interrupted %i minutes before a restart is %s', async (placement, minutes, status) => {
  const [before, after] = await Promise.all([start(), start()]);
  await before.runs.work(placement);
  const search = hold();
  const { runId } = await before.submit({}, { placement });
  await search.reached;
  await before.close();
  await eventually(async () => expect(await rows('select from deep_research.workers')).toEqual([]));
  await rows('update deep_research.runs set updated_at = now() - make_interval(mins => $1)', [minutes]);
  doubles.reset();

  await after.runs.work(placement);
  const result = await after.wait(runId);
  expect(result.status).toBe(status);
  if (status === 'completed') return;
  expect([result.error?.code, doubles.calls]).toEqual(['abandoned', []]);
  expect((await after.resume(runId)).status).toBe('completed');
});

test('a server with other keys leaves the run alone, and a foreground queue ends with its process', async () => {
  const [mine, theirs] = await Promise.all([start(), start({ FIRECRAWL_KEY: 'fc-another-account' })]);
  await theirs.runs.work('session');
  expect((await mine.ask({}, { placement: 'session' })).status).toBe('completed');
  expect(theirs.logs).toEqual([]);

  await mine.ask({ query: RELATED_QUESTION });
  const [{ queue }] = await rows("select queue from deep_research.runs where queue like 'foreground/%'");
  const traces = () => rows('select from deep_research_queue.meta where queue = $1', [queue]);
  expect(await traces()).not.toEqual([]);
  await mine.close();
  await eventually(async () => expect(await traces()).toEqual([]));
});

test('a worker whose every ordinary connection is busy still beats, and picks up a run', async () => {
  const { runId } = await (await start()).submit({}, SHARED);
  const busy = await Promise.all(Array.from({ length: database.pool.options.max }, () => database.pool.connect()));
  onTestFinished(() => {
    for (const client of busy) client.release();
  });
  const [heartbeats, workerId] = [createHeartbeats(database), randomUUID()];
  await heartbeats.beat(workerId, 'busy');
  expect(await heartbeats.live('busy')).toEqual([workerId]);
  expect(await pickUp(runId)).toMatchObject({ lease: 1 });
});

test('an attempt that lost its lease can write nothing', async () => {
  const app = await start();
  const { runId } = await app.submit({}, SHARED);
  const [old, current] = [await pickUp(runId), await pickUp(runId)];
  const node = { path: '1', query: 'tides', goal: 'Tides', reach: 'web' } as const;
  await journalOf(current).addSearches([node]);
  const snapshot = () =>
    rows(`select runs, (select json_agg(nodes) from deep_research.nodes), (select count(*) from deep_research.steps)
          from deep_research.runs`);
  const before = await snapshot();

  const journal = journalOf(old);
  const writes = [
    () => journal.addSearches([{ ...node, path: '2' }]),
    () => journal.finishSearch({ path: '1', status: 'done' }),
    () => journal.reviseFindings([{ id: 1, claim: 'Changed', support: 'judged' }]),
    () => journal.step('outline', async () => 'late'),
    () => journal.setPhase('writing'),
  ];
  for (const write of writes) await expect(write()).rejects.toMatchObject({ code: 'lease-lost' });
  await states.setNotes(old, { warnings: [{ code: 'late', message: 'Late' }], waits: [] });
  await states.finish(old, emptyOutcome('completed'));
  expect(await states.handBack(old)).toBe(false);
  expect(await snapshot()).toEqual(before);
});

test('a run that keeps killing its workers fails with the reason, unless it got further in between', async () => {
  const app = await start();
  const poison = (await app.submit({}, SHARED)).runId;
  const unlucky = (await app.submit({ query: RELATED_QUESTION }, SHARED)).runId;
  for (let death = 1; death <= 10; death++) {
    await pickUp(poison);
    const lease = await pickUp(unlucky);
    if (death === 9) await journalOf(lease).step('questions', async () => []);
  }
  await app.runs.work('shared');
  expect(await app.wait(poison)).toMatchObject({
    status: 'failed',
    error: { code: 'worker-crashes', message: expect.stringMatching(/10 workers.*memory.*resume/) },
    usage: { modelCalls: 0 },
  });
  expect((await app.wait(unlucky)).status).toBe('completed');
  expect((await app.resume(poison)).status).toBe('completed');
});

test('a run that has been through several deaths waits its turn as queued, where the next is not held against it', async () => {
  const [first, second] = await Promise.all([start(), start()]);
  const { runId } = await first.submit({}, SHARED);
  for (let death = 1; death <= 9; death++) await pickUp(runId);
  const changes: string[] = [];
  onTestFinished(await states.onEvent(({ status }) => changes.push(status)));
  await second.runs.work('shared');
  expect((await first.wait(runId)).status).toBe('completed');
  expect(changes.join(' ')).toContain('running queued running');
});

test('cancelling from another process ends the calls in flight, and keeps the findings for a resume', async () => {
  const [worker, client] = await Promise.all([start(), start()]);
  await worker.runs.work('shared');
  const search = hold(searchesAfter(1));
  const { runId } = await client.submit(DEEP, SHARED);
  await search.reached;
  const waiting = client.wait(runId);
  const { status, learnings } = await client.cancel(runId.slice(0, 8));
  expect([status, (await waiting).status]).toEqual(['cancelled', 'cancelled']);
  expect(learnings).not.toEqual([]);
  await worker.logged('Run stopped');
  await eventually(() => expect(doubles.calls.filter(({ end }) => !end)).toEqual([]));

  doubles.script();
  const resumed = await client.resume(runId);
  expect(resumed.learnings.map(({ quote }) => quote)).toEqual(
    expect.arrayContaining(learnings.map(({ quote }) => quote)),
  );
  expect([resumed.status, (await client.cancel(runId)).status]).toEqual(['completed', 'completed']);
});

test('a run that is cancelled in the queue never starts, and the same request is then a new run', async () => {
  const app = await start();
  const { runId } = await app.submit({}, SHARED);
  await app.cancel(runId);
  await app.runs.work('shared', { concurrency: 1 });
  expect((await app.ask({}, SHARED)).runId).not.toBe(runId);
  expect(await app.get(runId)).toMatchObject({ status: 'cancelled', usage: { modelCalls: 0 } });
});

test('a wait that one worker is told reaches another through the database', async () => {
  const [told, other] = await Promise.all([start(), start()]);
  doubles.configure({ retryAfterSeconds: 300 });
  doubles.script((call) => (isSearch(call) ? 'rate-limit' : undefined));
  await told.submit({ breadth: 1 });
  const [{ key }] = await eventually(async () => {
    const waits = await rows('select key from deep_research.provider_waits');
    expect(waits).toHaveLength(1);
    return waits;
  });
  const waits = createSharedWaits(database);
  await waits.extend(key, 1);
  expect(await waits.remaining(key)).toBeGreaterThan(150_000);

  // Shortened, so that the other worker can be seen to sit it out, to less than a pacer waits for a slow database.
  doubles.script();
  const end = Date.now() + 2500;
  await rows('update deep_research.provider_waits set until = $1', [new Date(end)]);
  expect((await other.ask({ query: RELATED_QUESTION })).status).toBe('completed');
  expect(doubles.served('search').filter((call) => call.start < end - 100)).toEqual([]);
});

test("a provider's wait is in the run's progress, and is gone once it has passed", async () => {
  const app = await start();
  doubles.configure({ retryAfterSeconds: 300 });
  doubles.script((call) => (isSearch(call) ? 'rate-limit' : undefined));
  const { runId } = await app.submit({ breadth: 1, maxAgeDays: 0 });
  const waits = async () => (await app.runs.progress(runId, LOCAL_CALLER)).waits;
  await eventually(async () => expect(await waits()).toMatchObject([{ on: expect.stringContaining('Firecrawl') }]));
  expect(Date.parse((await waits())[0].until)).toBeGreaterThan(Date.now() + 100_000);
  await rows(`update deep_research.runs set waits = jsonb_set(waits, '{0,until}', to_jsonb(now()))`);
  expect(await waits()).toEqual([]);
});

test('an id that is unknown, or the start of two, is refused', async () => {
  const app = await start();
  for (const query of ['One tide', 'Two tides']) await app.submit({ query }, SHARED);
  await rows("update deep_research.runs set id = ('abc' || substr(id::text, 4))::uuid");
  await expect(app.get('ABC')).rejects.toMatchObject({ kind: 'usage', code: 'ambiguous-run' });
  for (const id of ['abd', '', '%', 'a\0']) {
    await expect(app.runs.wait(id, LOCAL_CALLER)).rejects.toMatchObject({ kind: 'usage', code: 'run-not-found' });
  }
});
