import { expect, test } from 'vitest';
import { QUESTION } from '../support/doubles/index.ts';
import { startServices } from '../support/services.ts';
import { holdCalls, OwnModel, opener, ownSearch, SMALL } from './support.ts';

const { user, doubles } = await startServices();
const { PATH, HOME, NODE_OPTIONS, ...settings } = user().env;
const open = opener(settings);
const request = { ...SMALL, query: QUESTION };

test('an own model and search do all the work, and are accounted for', async () => {
  const [model, search] = [new OwnModel('Counted'), ownSearch('counted', 0.01)];
  const result = await (await open({ model, search })).research(request);
  expect(result).toMatchObject({
    status: 'completed',
    models: ['Counted'],
    request: { backend: 'custom:counted', search: ['custom:counted'] },
    usage: { modelCalls: model.calls.length, inputTokens: 1000 * model.calls.length, searches: search.queries.length },
  });
  expect(result.usage.costUsd).toBeCloseTo(model.calls.length * 0.0012 + search.queries.length * 0.01, 8);
  expect(result.report).toContain('[^1]');
  expect(doubles.calls).toEqual([]);
});

test('a run is reused only under the same names, and a search under its own', async () => {
  const run = async (model: string, searchName: string) => {
    const search = ownSearch(searchName);
    const { runId } = await (await open({ model: new OwnModel(model), search })).research(request);
    return { runId, searched: search.queries.length > 0 };
  };
  const first = await run('one', 'one');
  expect(await run('one', 'one')).toEqual({ runId: first.runId, searched: false });
  expect((await run('two', 'one')).runId).not.toBe(first.runId);
  expect(await run('one', 'two')).toEqual({ runId: expect.not.stringContaining(first.runId), searched: true });
});

test('a signal cancels the run and its calls, and only a process with the same model continues it', async () => {
  const [model, search] = [new OwnModel('held'), ownSearch('held')];
  const held = holdCalls(model);
  const stop = new AbortController();
  const running = (await open({ model, search })).research(request, { signal: stop.signal });
  const { signal } = await held;
  stop.abort();
  const { runId, status } = await running;
  expect(status).toBe('cancelled');
  await expect.poll(() => signal.aborted, { timeout: 20_000 }).toBe(true);

  const lacking = { code: 'missing-setting', message: expect.stringContaining('custom:held') };
  for (const custom of [{ model: new OwnModel('other'), search }, { model: new OwnModel('held') }]) {
    const other = await open(custom);
    await expect(other.resume(runId)).rejects.toMatchObject(lacking);
    await expect(other.refresh(runId)).rejects.toMatchObject(lacking);
  }
  expect(await user().json('resume', runId)).toMatchObject({ code: 2, result: { error: lacking } });
  const same = await open({ model: new OwnModel('held'), search });
  expect((await same.get(runId)).status).toBe('cancelled');
  expect((await same.resume(runId)).status).toBe('completed');
});

test('budgets hold for both', async () => {
  const unpriced = Object.assign(new OwnModel('gpt-4o'), { price: undefined });
  const refused = (await open({ model: unpriced })).research({ ...request, maxCost: 1 });
  await expect(refused).rejects.toMatchObject({ code: 'unpriced-model' });

  const [model, search] = [new OwnModel('frugal'), ownSearch('dear', 5)];
  const researcher = await open({ model, search });
  for (const names of [undefined, ['custom:dear', 'wikipedia'] as const]) {
    const { error } = await researcher.research({ ...request, maxCost: 1, search: names && [...names] });
    expect(error?.code).toBe('budget-reached');
  }
  expect(search.queries).toEqual([]);
  model.calls.length = 0;
  expect((await researcher.research({ ...request, query: 'Who pays?', maxTokens: 10 })).error?.code).toBe(
    'budget-reached',
  );
  expect(model.calls).toEqual([]);
});

test("their failures are handled as any provider's", async () => {
  const model = new OwnModel('flaky');
  const researcher = await open({ model, search: ownSearch('flaky') });
  model.before = async () => (model.calls.length === 1 ? Promise.reject(new Error('reset')) : undefined);
  expect((await researcher.research(request)).status).toBe('completed');

  model.before = () => Promise.reject(Object.assign(new Error('Who are you?'), { status: 401 }));
  expect(await researcher.ask({ query: 'Who pays?' })).toMatchObject({ status: 'failed', error: { code: 'bad-key' } });

  const search = { name: 'odd', search: async () => [{ url: 'doc-7' }] };
  const { error, warnings } = await (await open({ search, settings: { BACKEND: 'none' } })).ask({ query: QUESTION });
  expect(JSON.stringify([error, warnings])).toContain('custom:odd sent a reply of an unknown shape');
});

test("filters hold for an own search, which also serves a caller's own report", async () => {
  const search = ownSearch('guided');
  const researcher = await open({ search });
  const all = await researcher.findEvidence({ query: QUESTION });
  const { hostname } = new URL(all.passages[0]!.url);
  const some = await researcher.findEvidence({ query: QUESTION, domains: [`-${hostname}`], search: ['custom:guided'] });
  expect(some.passages.length).toBeGreaterThan(0);
  expect(some.passages.filter(({ url }) => url.includes(hostname))).toEqual([]);

  await researcher.findEvidence({ runId: all.runId, searches: ['seals'] });
  expect(search.queries.at(-1)?.query).toBe('seals');
});

test('what is no model or search is refused', async () => {
  await expect(open({ model: { name: 'mine' } as any })).rejects.toThrow('model.generate: it must be a function.');
  await expect(open({ search: (() => []) as any })).rejects.toThrow('search must be an object, not a function.');
  const researcher = await open({ model: new OwnModel('mine') });
  await expect(researcher.ask({ query: QUESTION, model: 'yours' })).rejects.toThrow('custom:mine has no model "yours"');
});
