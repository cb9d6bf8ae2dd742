import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { sum } from '../../src/domain/usage.ts';
import { useRuns } from './support.ts';

const { doubles, start, hold, user, paidTwice } = await useRuns();
const [ada, bo] = ['user:ada', 'user:bo'].map((owner) => ({ owner, remote: true }));
const WIDE = { depth: 2, maxAgeDays: 0 };

const GIF = Buffer.from('R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=', 'base64');
const gifs = (count: number, series: string) =>
  Array.from({ length: count }, (_, at) => ({
    name: `${at}.gif`,
    bytes: Buffer.concat([GIF, Buffer.from(series + at)]),
  }));
const tokensServed = () => sum(doubles.served('model').map((call) => call.inputTokens + call.outputTokens));

test("a teammate who repeats a partial run's question gets a run, a budget and a bill of their own", async () => {
  const app = await start();
  const capped = await app.ask({ ...WIDE, maxPages: 2 }, { caller: ada });
  const theirs = await app.ask(WIDE, { caller: bo });
  expect([capped.status, theirs.status, theirs.runId === capped.runId]).toEqual(['partial', 'completed', false]);
  expect(await app.runs.get(capped.runId, ada)).toEqual(capped);
});

test("cancelling my run leaves a teammate's run of the same question going", async () => {
  const app = await start();
  const search = hold();
  const [mine, theirs] = [await app.submit({}, { caller: ada }), await app.submit({}, { caller: bo })];
  await search.reached;
  await app.runs.cancel(mine.runId, ada);
  search.release();
  expect((await app.wait(theirs.runId, bo)).status).toBe('completed');
});

test('a run that reached a budget spends nothing more until it is given a larger one', async () => {
  const app = await start();
  const { runId, report } = await app.ask({ ...WIDE, maxPages: 2 });
  const calls = doubles.calls.length;
  const asksForMore = { runId, notices: [{ message: expect.stringMatching(/not continued.*larger maxPages/) }] };
  expect(await app.runs.resume(runId, LOCAL_CALLER, 'foreground')).toMatchObject(asksForMore);
  expect(await app.submit({ ...WIDE, maxPages: 2 })).toMatchObject(asksForMore);
  expect([(await app.wait(runId)).report, doubles.calls.length]).toEqual([report, calls]);

  await app.runs.resume(runId, LOCAL_CALLER, 'foreground', { maxPages: 50 });
  expect(await app.wait(runId)).toMatchObject({ status: 'completed', request: { maxPages: 50 } });
  expect(paidTwice('search', 'scrape')).toEqual([]);
});

test("resuming cannot pass the operator's ceiling, and says so", async () => {
  const app = await start({ DEEP_RESEARCH_MAX_PAGES: '2' });
  const { runId } = await app.ask(WIDE);
  const { notices } = await app.runs.resume(runId, LOCAL_CALLER, 'foreground', { maxPages: 50 });
  expect(notices).toMatchObject([{ message: expect.stringContaining('DEEP_RESEARCH_MAX_PAGES') }]);
  expect(await app.wait(runId)).toMatchObject({ status: 'partial', usage: { pagesFetched: 2 } });
});

test('a partial run that is continued and then cancelled keeps its report', async () => {
  const app = await start();
  const { runId, report, learnings } = await app.ask({ ...WIDE, maxPages: 2 });
  const any = hold(() => true);
  await app.runs.resume(runId, LOCAL_CALLER, 'foreground', { maxPages: 50 });
  await any.reached;
  expect(await app.get(runId)).toMatchObject({ status: 'running', report: '' });
  expect(await app.cancel(runId)).toMatchObject({
    status: 'cancelled',
    report,
    learnings,
    error: { code: 'cancelled' },
  });
  any.release();
  const resumed = await app.resume(runId);
  expect([resumed.status, resumed.report === report]).toEqual(['completed', false]);
});

test("a request's images are read within its budget", async () => {
  const app = await start();
  const attachments = gifs(100, 'sent').map(({ name, bytes }) => ({ name, base64: bytes.toString('base64') }));
  await expect(app.submit({ attachments, maxTokens: 6000 })).rejects.toThrow('maxTokens');
  expect(tokensServed()).toBeGreaterThan(0);
  expect(tokensServed()).toBeLessThanOrEqual(6000);
});

test("add, read and verify stay under the operator's ceilings", async () => {
  const app = await start({ DEEP_RESEARCH_MAX_TOKENS: '100' });
  const { cwd } = user();
  const [{ name, bytes }] = gifs(1, 'local');
  writeFileSync(join(cwd, name), bytes);
  const sources = [join(cwd, name)];
  await expect(app.add({ sources, embed: false, caller: LOCAL_CALLER })).rejects.toThrow('DEEP_RESEARCH_MAX_TOKENS');
  await expect(app.read(sources)).rejects.toThrow('DEEP_RESEARCH_MAX_TOKENS');

  writeFileSync(join(cwd, 'tides.md'), 'Spring tides occur when the Sun and the Moon are in line with the Earth.');
  const markdown = 'With the Sun and the Moon in line with the Earth, spring tides occur ([tides](tides.md)).';
  const { warnings } = await app.verify({ markdown, folder: cwd }, LOCAL_CALLER);
  expect(warnings).toMatchObject([
    { code: 'not-judged', message: expect.stringContaining('DEEP_RESEARCH_MAX_TOKENS') },
  ]);
  expect(doubles.served('model')).toEqual([]);
});

test("embedding stops short of the operator's ceiling, and a search then goes by words", async () => {
  const path = join(user().cwd, 'otters.md');
  writeFileSync(path, 'Sea otters eat urchins, and so keep the kelp forests standing.');
  const request = { sources: [path], embed: true, caller: LOCAL_CALLER };
  const capped = await start({ DEEP_RESEARCH_MAX_COST: '0.000001' });
  await expect(capped.add(request)).rejects.toThrow('DEEP_RESEARCH_MAX_COST');
  expect(doubles.served('embed')).toEqual([]);

  await (await start()).add(request);
  const { matches, warnings } = await capped.library.recall(
    'What do the otters of the kelp forests eat, besides urchins?',
    1,
    LOCAL_CALLER,
  );
  expect(matches).toMatchObject([{ text: expect.stringContaining('Sea otters') }]);
  expect(warnings).toMatchObject([{ message: expect.stringContaining('DEEP_RESEARCH_MAX_COST') }]);
  expect(doubles.served('embed')).toHaveLength(1);
});

const OTTERS = { query: 'What do the otters eat?', search: ['knowledge'] };

async function embedOtters(settings: Record<string, string>) {
  const path = join(user().cwd, 'otters.md');
  writeFileSync(path, `Sea otters eat urchins, says ${JSON.stringify(settings)}.`);
  await (await start(settings)).add({ sources: [path], embed: true, caller: LOCAL_CALLER });
  doubles.reset();
  return path;
}

test.each([
  ['costs more than its budget', 'dear-vectors=1000000/0', 'maxCost of 1 has no room'],
  ['has no known price', '', '"dear-vectors" has no known price'],
])('a run with a limit on cost goes by words when an embedding %s', async (_name, prices, reason) => {
  const settings = { EMBEDDING_MODEL: 'dear-vectors', DEEP_RESEARCH_PRICES: prices };
  await embedOtters(settings);
  const app = await start(settings);
  const { status, warnings, usage } = await app.ask({ ...OTTERS, maxCost: 1 });
  expect([status, doubles.served('embed')]).toEqual(['completed', []]);
  expect(usage.costUsd).toBeLessThan(1);
  expect(warnings).toContainEqual({ code: 'embedding-failed', message: expect.stringContaining(reason) });

  await app.ask({ ...OTTERS, query: 'Who eats the urchins?' });
  expect(doubles.served('embed')).not.toEqual([]);
});

test('a run embeds its queries where its budget has room', async () => {
  await embedOtters({});
  const { usage } = await (await start()).ask({ ...OTTERS, maxCost: 1 });
  expect(usage.costBreakdown).toContainEqual(expect.objectContaining({ item: 'gemini-embedding-001' }));
});

test("a model with no known price embeds nothing under the operator's ceiling", async () => {
  const sources = [await embedOtters({})];
  const app = await start({ EMBEDDING_MODEL: 'unlisted-vectors', DEEP_RESEARCH_MAX_COST: '5' });
  await expect(app.add({ sources, embed: true, caller: LOCAL_CALLER })).rejects.toMatchObject({
    code: 'unpriced-model',
  });
  expect(doubles.served('embed')).toEqual([]);
});
