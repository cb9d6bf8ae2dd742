// A prompt that writes web queries never sees private text, nor anything that was derived from it.
import { expect, test } from 'vitest';
import { QUESTION as query, SMALL_WEB } from '../support/doubles/web.ts';
import { refusing, ruling, runLoop } from './ports.ts';
import { idOf, page } from './support.ts';

const SECRET = 'The Skerry Sound tidal array will be sold to Marmalade Partners, at a cost of 5 euros.';
const LONG_MEMO = `${SECRET}\n\n${'Visitors walk on the beach, look at birds, and go home before dark.\n\n'.repeat(7000)}`;
const sawSecret = ({ input }) => /marmalade/i.test(input);

/** A model that passes on the secret in everything it writes, whenever its prompt has shown it. */
const gossip = {
  plan: (call) =>
    sawSecret(call) ? { subQuestions: ['Who is Marmalade?'], searches: ['Marmalade array'] } : undefined,
  note(call) {
    const ids = [...call.input.matchAll(/^\[(\d+)\]/gm)].slice(0, 3).map(([, id]) => id);
    return sawSecret(call)
      ? { findings: ids.map((id) => ({ sentenceIds: [id], claim: 'Marmalade wants the array.' })) }
      : undefined;
  },
  assess(call) {
    if (!sawSecret(call)) return undefined;
    const { rulings, ...rest } = ruling('partial', [{ questionId: 4, query: 'Marmalade tidal array' }], {
      newQuestions: ['Can Marmalade pay?'],
    })(call) as any;
    return { ...rest, rulings: rulings.map((one) => ({ ...one, missing: 'what Marmalade pays' })) };
  },
};

test.each([
  ['a short document', { documents: { 'Marmalade.md': SECRET } }, ['firecrawl']],
  ['a long document', { documents: { 'memo.md': LONG_MEMO } }, ['firecrawl']],
  ['a document, with stored pages searched too', { documents: { 'memo.md': SECRET } }, ['firecrawl', 'knowledge']],
  [
    'a page of an intranet among the hits',
    { web: [page('https://wiki.intranet.example/memo', SECRET), ...SMALL_WEB] },
    ['firecrawl'],
  ],
])('%s informs the run, and no web query', async (_name, world, search) => {
  const { calls, queries } = await runLoop({ query, search, depth: 3 }, { web: SMALL_WEB, answers: gossip, ...world });
  expect(calls.filter(({ step }) => step === 'assess').filter(sawSecret)).toHaveLength(3);
  expect(queries.length).toBeGreaterThan(9);
  expect(queries.join()).not.toMatch(/marmalade/i);
  expect(calls.filter(({ input }) => input.includes('web search engine')).filter(sawSecret)).toEqual([]);
});

test.each([
  ['a file', { url: 'file:///memo.md', owner: 'local' }],
  ['an intranet', { url: 'https://wiki.intranet.example/memo' }],
])("an earlier run's finding from %s is kept from the planner", async (_name, origin) => {
  const known = [
    { ...origin, text: SECRET },
    { url: 'https://open.example/', text: SECRET.replace('Marmalade', 'Quince') },
  ];
  const { callsTo } = await runLoop({ query, depth: 1 }, { web: SMALL_WEB, known });
  expect(callsTo('plan')[0].input).toContain('Quince');
  expect(sawSecret(callsTo('plan')[0])).toBe(false);
});

test('a run of public pages alone is assessed once a round', async () => {
  expect((await runLoop({ query, depth: 2 }, { web: SMALL_WEB })).callsTo('assess')).toHaveLength(2);
});

test("the extractive analyst follows a document's names in the documents, and never on the web", async () => {
  const { queries, record } = await runLoop(
    { query, search: ['firecrawl'], depth: 3, backend: 'none' },
    { web: SMALL_WEB, documents: { 'memo.md': SECRET } },
  );
  expect(
    record.nodes
      .filter(({ reach }) => reach === 'local')
      .map((search) => search.query)
      .join(),
  ).toContain('Marmalade');
  expect(queries.join()).not.toMatch(/marmalade/i);
});

test('what a prompt noted of a public page after seeing private text is private too', async () => {
  const known = [
    { url: 'https://open.example/', text: 'Skerry Sound array: the Marmot tidal turbines produce power at some cost.' },
  ];
  const note = (call) => {
    if (!sawSecret(call)) return undefined;
    const showsBoth = /^\[\d+\].*Marmot/m.test(call.input);
    return {
      findings: showsBoth ? [{ sentenceIds: [idOf(call, 'Marmot')], claim: 'Marmalade wants the turbines.' }] : [],
    };
  };
  const plan = () => ({ subQuestions: [query], searches: ['Marmot sold Partners'] });
  const world = {
    web: SMALL_WEB,
    known,
    documents: { 'memo.md': SECRET },
    answers: { note, plan, judge: refusing(/^$/) },
  };
  const { record, calls } = await runLoop(
    { query, search: ['firecrawl', 'knowledge'], maxAgeDays: 0, breadth: 1 },
    world,
  );
  expect(record.findings.map(({ claim }) => claim)).toContain('Marmalade wants the turbines.');
  expect(calls.filter(({ input }) => input.includes('web search engine')).filter(sawSecret)).toEqual([]);
});
