import { describe, expect, test } from 'vitest';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { citedIds } from '../../src/report/compose.ts';
import { generateWeb, stepOf } from '../support/doubles/index.ts';
import { startResearch } from './product.ts';
import { codesOf, idOf, page } from './support.ts';

const { pages, questions } = generateWeb({ pageCount: 80, words: 700 });
const [query = ''] = questions;
const { app, database, doubles, research, callsTo, setWeb } = await startResearch(pages);
const inputsOf = (calls) => calls.map(({ input }) => input);

test('depth 3, breadth 3 is 3 + 6 + 6 searches, each page is fetched once, and every quote is in its stored page', async () => {
  doubles.script((call) => (stepOf(call) === 'plan' ? { thinking: 'First the cost, then the safety.' } : undefined));
  const result = await research({ query, depth: 3, showThinking: true });
  expect(result).toMatchObject({ status: 'completed', error: null, thinking: 'First the cost, then the safety.' });
  expect(result.relatedQuestions).toHaveLength(3);

  const { plan, nodes } = await app.runs.progress(result.runId, LOCAL_CALLER);
  expect([callsTo('search').length, plan.round]).toEqual([15, 3]);
  expect(new Set(nodes.flatMap(({ questionId }) => questionId ?? []))).toEqual(
    new Set(result.plan.questions.map(({ id }) => id)),
  );
  for (const calls of [callsTo('search'), callsTo('scrape')]) expect(new Set(inputsOf(calls)).size).toBe(calls.length);

  expect(result.learnings.length).toBeGreaterThan(30);
  for (const { quote, start, end, sourceId } of result.learnings) {
    const { text } = await app.library.page(result.sources[sourceId - 1].pageId, LOCAL_CALLER);
    expect(text.slice(start, end)).toBe(quote);
  }
  for (const id of citedIds(result.report))
    expect(result.report).toContain(`\n[^${id}]: “${result.learnings[id - 1].quote}”`);
  const { rows } = await database.pool.query('select quote from deep_research.research_data');
  expect(rows.map(({ quote }) => quote)).toEqual(expect.arrayContaining(result.learnings.map(({ quote }) => quote)));

  const billed = (field) => doubles.served('model').reduce((total, call) => total + call[field], 0);
  expect(billed('reasoningTokens')).toBeGreaterThan(0);
  expect(result.usage).toMatchObject({
    modelCalls: doubles.served('model').length,
    inputTokens: billed('inputTokens'),
    reasoningTokens: billed('reasoningTokens'),
    totalTokens: billed('inputTokens') + billed('outputTokens') + billed('reasoningTokens'),
  });
});

test("each option reaches the prompts that need it, and the caller's learnings are never evidence", async () => {
  const known = 'The caller believes in 77 lighthouses.';
  const options = { goal: 'A grant bid', systemPrompt: 'Be terse.', language: 'German', existingLearnings: [known] };
  const result = await research({ query, ...options });
  const today = new Date().toISOString().slice(0, 4);
  for (const step of ['plan', 'note', 'assess', 'write'] as const) {
    expect(callsTo(step).length).toBeGreaterThan(0);
    for (const { input } of callsTo(step)) {
      for (const text of [query, 'A grant bid', `Today is ${today}`]) expect(input).toContain(text);
      expect(input.includes(known)).toBe(step === 'plan');
    }
  }
  for (const { input } of callsTo('write')) {
    expect(input).toMatch(/Be terse\.[\s\S]*"German"/);
    expect(input).not.toContain('https://');
  }
  expect(JSON.stringify([result.report, result.learnings])).not.toContain('lighthouses');
});

test('a quick answer is one pass with no sections', async () => {
  const { report, relatedQuestions } = await research({ query }, { kind: 'ask' });
  expect(callsTo('search')).toHaveLength(2);
  expect(report.match(/^## .*/gm).filter((heading) => !/Open questions|Disagreements/.test(heading))).toEqual([
    '## Sources',
  ]);
  expect(citedIds(report).length).toBeGreaterThan(0);
  expect(relatedQuestions.length).toBeGreaterThan(0);
});

describe("a model's bad reply", () => {
  const good = JSON.stringify({ findings: [{ sentenceIds: [1], claim: 'x' }] });
  test.each([
    ['in a fence', 1, { text: `Here it is:\n\`\`\`json\n${good}\n\`\`\`` }],
    ['after its thoughts', 1, { text: `<think>The first one.</think>${good}` }],
    [
      'with one item for a list, and an id as it was shown',
      1,
      { json: { findings: { sentenceIds: '[1]', claim: 'x' } } },
    ],
    ['cut short', 2, { text: good.slice(0, 30), finishReason: 'MAX_TOKENS' }],
    ['of another shape', 2, { json: { notes: [] } }],
    ['that was filtered', 2, { text: '', finishReason: 'RECITATION' }],
    ['that was blocked', 2, { blockReason: 'SAFETY' }],
  ])('%s is recovered in %i call(s)', async (_name, calls, speech) => {
    doubles.script((call) => (stepOf(call) === 'note' && callsTo('note').length === 0 ? speech : undefined));
    const { status, learnings } = await research({ query, depth: 1, breadth: 1 });
    expect([status, callsTo('note').length]).toEqual(['completed', calls]);
    expect(learnings.length).toBeGreaterThan(0);
  });

  test('that never mends costs its branch alone, which asking again retries alone', async () => {
    const leads = ['cost funding', 'safety tunnels'].map((text) => ({ query: text, goal: '' }));
    doubles.script((call) => {
      if (stepOf(call) === 'plan') return { json: { subQuestions: [], searches: leads } };
      if (call.input.includes('<search>\nsafety tunnels')) return { text: 'Sorry.' };
    });
    const first = await research({ query, depth: 1, breadth: 2 });
    expect(first).toMatchObject({ status: 'partial', error: { code: 'bad-model-reply' } });
    expect(first.report).toMatch(/^> This report is partial\. Not fully researched: “safety tunnels”/m);
    expect(callsTo('note')).toHaveLength(1 + 5);

    doubles.reset();
    const second = await research({ query, depth: 1, breadth: 2 });
    expect(second).toMatchObject({ status: 'completed', runId: first.runId });
    expect(second.learnings.length).toBeGreaterThan(first.learnings.length);
    expect((['plan', 'search', 'note'] as const).map((step) => callsTo(step).length)).toEqual([0, 0, 1]);
  });
});

describe('with nothing to quote', () => {
  test('empty searches give no report, but the queries and the likely cause, and are not cached', async () => {
    setWeb([]);
    const { status, report, error } = await research({ query, depth: 1 });
    expect([status, report]).toEqual(['no-evidence', '']);
    for (const text of [...inputsOf(callsTo('search')), 'Every search came back empty'])
      expect(error.message).toContain(text);
    setWeb(pages);
    expect((await research({ query, depth: 1 })).status).toBe('completed');
  });

  test('filters that remove every hit are named as the cause', async () => {
    const { status, error } = await research({ query, before: '2001-01-01' });
    expect(status).toBe('no-evidence');
    expect(error.message).toMatch(/filters/);
  });
});

test('a dead page is only a warning, and is never quoted', async () => {
  setWeb(pages.map((page, at) => (at % 4 === 0 ? { ...page, status: 403 } : page)));
  const result = await research({ query });
  expect(result.status).toBe('completed');
  expect(codesOf(result)).toContain('page-unreadable');
  for (const { url } of result.sources) expect(doubles.web.get(url).status).toBeUndefined();
});

describe('a budget', () => {
  test('of time ends a call that never answers, and more time continues the run', async () => {
    doubles.script((call) => (call.service === 'search' ? 'hang' : undefined));
    const first = await research({ query, depth: 1, maxSeconds: 1 });
    expect(first).toMatchObject({ status: 'partial', error: { code: 'budget-reached' } });
    doubles.reset();
    expect(await research({ query, depth: 1 })).toMatchObject({ status: 'completed', runId: first.runId });
  });
});

test('effort sets how much a search reads, and length how much is written', async () => {
  const sizes = [];
  for (const options of [{ effort: 'low', length: 'brief' }, {}]) {
    doubles.reset();
    await research({ query, depth: 1, maxAgeDays: 0, ...options });
    sizes.push({
      read: callsTo('note')[0].inputTokens,
      words: /(\d+) words or fewer/.exec(callsTo('write')[0].input)[1],
    });
  }
  expect(sizes[0].read).toBeLessThan(sizes[1].read);
  expect(sizes.map(({ words }) => words)).toEqual(['400', '1500']);
});

describe('a page', () => {
  const COST = 'Building the Skerry Sound array cost 310 million euros.';
  const quoteCost = () => {
    doubles.script((call) =>
      stepOf(call) === 'note' ? { json: { findings: [{ claim: COST, sentenceIds: [idOf(call, COST)] }] } } : undefined,
    );
    return research({ breadth: 1 }, { kind: 'ask' });
  };

  test('of 2 MB gives up a fact near its end', async () => {
    const filler = Array.from(
      { length: 21_000 },
      (_, at) => `Visitor ${at} walked along the beach, looked at some birds, and went home again before it grew dark.`,
    );
    setWeb([page('https://energy.example/array', [...filler, COST].join('\n\n'), { title: 'Diary' })]);
    expect((await quoteCost()).learnings).toMatchObject([{ quote: COST }]);
  });

  test('with NUL, a lone surrogate, emoji and a 3 kB address is stored, with right offsets', async () => {
    const url = `https://energy.example/${Array.from({ length: 900 }, (_, at) => at).join('')}`;
    setWeb([page(url, `Waves \u0000 \ud800 \\u0000 🌊🌊 are here.\n\n${COST}`)]);
    const { learnings, sources } = await quoteCost();
    const { text } = await app.library.page(sources[0].pageId, LOCAL_CALLER);
    expect([sources[0].url, text.slice(learnings[0].start, learnings[0].end)]).toEqual([url, COST]);
    expect(text).toContain('\\u0000 🌊🌊');
  });
});
