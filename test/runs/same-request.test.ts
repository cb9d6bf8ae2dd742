import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseRequest } from '../../src/domain/parse-request.ts';
import { requestSchema } from '../../src/domain/request.ts';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { fingerprintOf } from '../../src/runs/same-request.ts';
import { useRuns } from './support.ts';

const { doubles, start, hold, rows, user, paidTwice } = await useRuns();
const SHARED = { placement: 'shared' } as const;

test('three processes that send one request at once get one run, and pay once', async () => {
  const apps = await Promise.all([start(), start(), start()]);
  const search = hold();
  const submitted = await Promise.all(apps.map((app) => app.submit()));
  search.release();
  const results = await Promise.all(apps.map((app, at) => app.wait(submitted[at]!.runId)));
  expect(results).toMatchObject(Array(3).fill({ runId: submitted[0]!.runId, status: 'completed' }));
  expect(paidTwice('search', 'scrape', 'model')).toEqual([]);
});

test('a completed run is reused at no cost while it is fresh', async () => {
  const app = await start();
  const { runId } = await app.ask();
  doubles.reset();
  expect(await app.submit({ maxCost: 5, formats: ['html'] })).toMatchObject({
    runId,
    notices: [{ code: 'run-reused' }],
  });
  expect(await app.wait(runId)).toMatchObject({ status: 'completed', request: { formats: ['html'] } });
  expect(doubles.calls).toEqual([]);

  await rows("update deep_research.runs set created_at = now() - interval '8 days'");
  expect((await app.submit({ maxAgeDays: 9 })).runId).toBe(runId);
  for (const maxAgeDays of [7, 0]) expect((await app.submit({ maxAgeDays }, SHARED)).runId).not.toBe(runId);
});

test('what decides the result makes another run, and order, budgets and output do not', async () => {
  const app = await start();
  const idOf = async (changes: object) =>
    (await app.submit({ domains: ['a.example', 'b.example'], ...changes }, SHARED)).runId;
  const runId = await idOf({});
  for (const same of [
    { domains: ['b.example', 'a.example'] },
    { maxPages: 3 },
    { save: false },
    { backend: 'gemini' },
  ]) {
    expect(await idOf(same)).toBe(runId);
  }
  const others = [{ depth: 2 }, { language: 'French' }, { backend: 'none' }, { model: 'other' }, { answers: ['Ours'] }];
  const ids = [runId];
  for (const other of others) ids.push(await idOf(other));
  expect(new Set(ids).size).toBe(ids.length);
});

test("a document's content counts, and so does its owner", async () => {
  const app = await start();
  const file = join(user().cwd, 'notes.txt');
  const idWith = async (text: string, caller = LOCAL_CALLER) => {
    writeFileSync(file, text);
    return (await app.submit({ from: [file] }, { ...SHARED, caller })).runId;
  };
  const runId = await idWith('The array has 24 turbines.');
  expect(await idWith('The array has 24 turbines.')).toBe(runId);
  expect(await idWith('The array has 25 turbines.')).not.toBe(runId);
  expect(await idWith('The array has 24 turbines.', { owner: 'user:ada', remote: false })).not.toBe(runId);
});

test('a run on the knowledge base is reused until the stored pages change', async () => {
  const app = await start();
  const add = async (text: string) => {
    const file = join(user().cwd, 'otters.txt');
    writeFileSync(file, text);
    await app.add({ sources: [file], embed: false, caller: LOCAL_CALLER });
  };
  const request = { query: 'What do Quillbay otters eat?', search: ['knowledge'], backend: 'none' };
  await add('The otters of Quillbay eat 14 urchins a day.');
  const { runId, status } = await app.ask(request);
  expect([status, (await app.submit(request)).runId]).toEqual(['completed', runId]);
  await add('In winter the otters of Quillbay eat crabs as well.');
  expect((await app.ask(request)).report).toContain('crabs');
});

test('a partial run is continued with the new budget, and pays only for what it lacks', async () => {
  const app = await start();
  const request = { depth: 2, maxAgeDays: 0 };
  const first = await app.ask({ ...request, maxPages: 2 });
  expect(first).toMatchObject({ status: 'partial', error: { code: 'budget-reached' }, usage: { pagesFetched: 2 } });
  const second = await app.ask(request);
  expect(second).toMatchObject({ runId: first.runId, status: 'completed', error: null });
  expect(second.usage.pagesFetched).toBe(doubles.served('scrape').length);
  expect(paidTwice('search', 'scrape')).toEqual([]);
});

test('a process that joined a run takes it over when its first process stops', async () => {
  const [first, second] = await Promise.all([start(), start()]);
  const search = hold();
  const { runId } = await first.submit({ breadth: 1 });
  await search.reached;
  const joined = second.wait((await second.submit({ breadth: 1 })).runId);
  doubles.script();
  await first.close();
  expect(await joined).toMatchObject({ runId, status: 'completed' });
  expect(paidTwice('search', 'scrape', 'model')).toEqual([]);
});

test("a fingerprint is release 0.1.0's, also once an option is added", () => {
  const request = { ...parseRequest({ query: 'Tides?', goal: 'A swim' }), backend: 'none', search: ['wikipedia'] };
  const released = 'b9960e0292652ebef29e88dc13cc547f8146101507235f4ae36218c1b5f7b55c';
  const later = requestSchema.extend({ added: z.boolean().default(false), list: z.array(z.string()).default([]) });
  const withLater = (changes: object) => fingerprintOf({ ...request, ...changes }, [], later);
  expect([fingerprintOf(request, []), withLater({ added: false, list: [] })]).toEqual([released, released]);
  expect(withLater({ added: true, list: [] })).not.toBe(released);
});

test("a run with notes that release 0.1.0 shared becomes its owner's alone, and is still reused", async () => {
  const [ada, bo] = ['user:ada', 'user:bo'].map((owner) => ({ owner, remote: true }));
  const before = await start();
  const [noted, plain] = [
    await before.ask({ goal: 'A merger' }, { caller: ada }),
    await before.ask({}, { caller: ada }),
  ];
  await rows('update deep_research.runs set private = false, vetted = false');
  const app = await start();
  expect((await app.runs.list(bo, 10)).map(({ runId }) => runId)).toEqual([plain.runId]);
  expect((await app.submit({ goal: 'A merger' }, { caller: ada })).runId).toBe(noted.runId);
});

test('a file that cannot be read is named, even when the rest of the request is reused', async () => {
  const app = await start();
  const good = { name: 'array.txt', base64: btoa('The Skerry array has 24 turbines.') };
  const { runId } = await app.ask({ query: 'How many turbines has the array?', attachments: [good] });
  const attachments = [good, { name: 'broken.pdf', base64: btoa('%PDF-1.7 and no more') }];
  expect(await app.submit({ query: 'How many turbines has the array?', attachments })).toMatchObject({
    runId,
    notices: [{ message: expect.stringContaining('broken.pdf') }, { code: 'run-reused' }],
  });
});
