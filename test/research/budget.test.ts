import { expect, test } from 'vitest';
import { costsOneStep, isBudgetReached } from '../../src/domain/errors.ts';
import { citedIds } from '../../src/report/compose.ts';
import { Budget } from '../../src/research/budget.ts';
import { generateWeb } from '../support/doubles/generated-web.ts';
import { loop, runLoop } from './ports.ts';
import { page } from './support.ts';

const { pages: web, questions } = generateWeb({ pageCount: 60, words: 500 });
const [query = ''] = questions;

test.each([
  ['maxTokens', 12_000, 'totalTokens'],
  ['maxTokens', 30_000, 'totalTokens'],
  ['maxCost', 0.03, 'costUsd'],
  ['maxPages', 6, 'pagesFetched'],
])('%s %d is never exceeded, leaves enough to write, and a larger one continues', async (name, limit, field) => {
  const run = loop({ query, depth: 4, breadth: 4 }, { web });
  const { status, error, report, usage } = await run.attempt({ [name]: limit });
  expect([status, error.code, error.budget]).toEqual(['partial', 'budget-reached', name]);
  expect(usage[field]).toBeLessThanOrEqual(limit);
  expect(report).toContain(`The budget ${name} of ${limit} was reached`);
  expect(report).not.toContain('No text was written');
  expect(citedIds(report).length).toBeGreaterThan(0);
  expect([(await run.attempt()).status, run.callsTo('plan').length]).toEqual(['completed', 1]);
});

test('two thirds of what a whole run costs buys a smaller report', async () => {
  const whole = await runLoop({ query }, { web });
  const maxCost = (whole.usage.costUsd * 2) / 3;
  const { report, usage, warnings } = await runLoop({ query, maxCost }, { web });
  expect(usage.costUsd).toBeLessThanOrEqual(maxCost);
  expect(citedIds(report).length).toBeGreaterThan(3);
  expect(JSON.stringify([report, warnings])).not.toMatch(/No text was written|prose-cut/);
});

test.each([{ maxTokens: 1000 }, { maxPages: 1 }])('once %o is spent, no further search is paid for', async (budget) => {
  const run = loop({ query, depth: 3 }, { web });
  await run.attempt(budget);
  const paid = run.queries.length;
  await run.attempt(budget);
  expect(run.queries.length - paid).toBeLessThanOrEqual(0);
});

test('priced searches that start together stay within maxCost', async () => {
  const spent = [];
  const budget = new Budget({ maxCost: 0.1, maxPages: 100 }, () => spent);
  const search = async () => {
    await Promise.resolve();
    spent.push({ kind: 'search', provider: 'exa', item: 'searches', quantity: 1, usd: 0.02 });
  };
  const outcomes = await Promise.allSettled(Array.from({ length: 8 }, () => budget.search(0.02, search)));
  expect(spent).toHaveLength(3);
  expect(outcomes.filter(({ reason }) => isBudgetReached(reason))).toHaveLength(5);
});

test('no model is asked for searches that the budget could not pay for', async () => {
  const { callsTo } = await runLoop({ query, depth: 3, maxPages: 2 }, { web });
  expect(callsTo('assess').map(({ schema }) => schema.properties.searches)).toEqual([undefined]);
});

test('time that is up ends a call that never answers', async () => {
  const note = ({ signal }) =>
    new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      setTimeout(resolve, 8000).unref();
    });
  const { status, learnings } = await runLoop(
    { query, depth: 1, breadth: 1, maxSeconds: 1 },
    { web, answers: { note } },
  );
  expect([status, learnings]).toEqual(['partial', []]);
});

test('time that is up ends the research, and what was found is written up', async () => {
  const note = () => new Promise((resolve) => setTimeout(resolve, 2100));
  const { status, error, queries } = await runLoop({ query, depth: 3, maxSeconds: 3 }, { web, answers: { note } });
  expect([status, error.message.includes('maxSeconds'), queries.length]).toEqual(['partial', true, 3]);
});

test.each(['none', 'gemini'])(
  'named pages that the budget leaves out are named, and read under a larger one (%s)',
  async (backend) => {
    const pages = [1, 2, 3, 4].map((n) =>
      page(`https://ferry.example/${n}`, `The crossing on ferry route ${n} costs ${30 + n} crowns.`),
    );
    const run = loop(
      { query: 'What does a ferry crossing cost?', from: pages.map(({ url }) => url), backend },
      { web: pages },
    );
    const cut = await run.attempt({ maxPages: 2 });
    expect([cut.status, cut.error.message]).toEqual([
      'partial',
      expect.stringContaining('Not read: “https://ferry.example/3”, “https://ferry.example/4”'),
    ]);
    const whole = await run.attempt({ maxPages: 10 });
    expect([whole.status, whole.learnings.length, run.fetched.length]).toEqual(['completed', 4, 4]);
  },
);

test('images count, and a spent budget is no lost step', async () => {
  const model = new Budget({ maxTokens: 2000, maxPages: 1 }, () => []).meter(
    { price: () => 0, generate: async () => 'sent' } as never,
    'report',
  );
  const request = { role: 'fast', system: '', prompt: 'Read this.', maxOutputTokens: 400 };
  expect(await model.generate(request as never, {} as never)).toBe('sent');
  const error = await model.generate({ ...request, images: [{}, {}] } as never, {} as never).catch((thrown) => thrown);
  expect([isBudgetReached(error), costsOneStep(error)]).toEqual([true, false]);
});

test('calls in flight count at their worst, so that together they stay within the budget', async () => {
  const spends = [];
  const generate = async ({ maxOutputTokens }) => {
    await new Promise((resolve) => setTimeout(resolve, 5));
    spends.push({ kind: 'model', usd: 0, quantity: 1, outputTokens: maxOutputTokens });
  };
  const model = new Budget({ maxTokens: 2500, maxPages: 1 }, () => spends).meter(
    { price: () => 0, generate } as never,
    'report',
  );
  const request = { role: 'fast', system: '', prompt: '', maxOutputTokens: 1000 };
  await Promise.allSettled([1, 2, 3, 4].map(() => model.generate(request as never, {} as never)));
  expect(spends.map(({ outputTokens }) => outputTokens)).toEqual([1000, 1000]);
});
