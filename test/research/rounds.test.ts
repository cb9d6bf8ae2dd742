import { describe, expect, test } from 'vitest';
import { ResearchError } from '../../src/domain/errors.ts';
import { citedIds } from '../../src/report/compose.ts';
import { generateWeb } from '../support/doubles/generated-web.ts';
import { loop, ruling, runLoop } from './ports.ts';
import { bodyOf, codesOf, idOf, page } from './support.ts';

const { pages: web, questions } = generateWeb({ pageCount: 60, words: 500 });
const [query = ''] = questions;
const planning =
  (searches, subQuestions = ['What does it cost?', 'Is it safe?']) =>
  () => ({ subQuestions, searches });

describe('the rounds', () => {
  test('stop at their ceiling of 3 + 6 + 6, with each page fetched once, and list what is not answered', async () => {
    const { queries, fetched, callsTo, plan, report, status } = await runLoop({ query, depth: 3 }, { web });
    expect([status, queries.length, new Set(queries).size]).toEqual(['completed', 15, 15]);
    expect(new Set(fetched).size).toBe(fetched.length);
    expect([callsTo('assess').length, callsTo('write').length]).toEqual([3, 1]);
    expect(callsTo('assess').at(-1).schema.properties.searches).toBeUndefined();
    for (const { text } of plan.questions)
      expect(report.split('## Open questions')[1]).toContain(`- ${text} Partly answered. Searched for: “`);
  });

  test('stop as soon as all is answered, whatever searches are offered', async () => {
    const run = await runLoop({ query, depth: 5 }, { web, answers: { assess: ruling('answered', ['more tunnels']) } });
    expect([run.queries.length, run.callsTo('assess').length]).toEqual([3, 1]);
    expect(run.plan.questions.map(({ status, learningIds }) => [status, learningIds.length])).toEqual(
      Array(3).fill(['answered', 1]),
    );
    expect(run.report).not.toContain('Open questions');
  });

  test('show the assessor every finding and search, and put a new search under the one that prompted it', async () => {
    const first = [
      { questionId: 1, query: 'cost funding' },
      { questionId: 2, query: 'safety tunnels' },
    ];
    const next = [
      { questionId: 'Q2', query: 'Tunnels SAFETY' },
      { questionId: 2, query: 'safety records' },
      { questionId: 3, query: 'permits' },
    ];
    const answers = {
      plan: planning(first),
      assess: ruling('partial', next, { newQuestions: ['Who gave the permits?'] }),
    };
    const { record, callsTo, plan } = await runLoop({ query }, { web, answers });
    expect(record.nodes.map(({ path, query: text, questionId }) => [path, text, questionId])).toEqual([
      ['1', 'cost funding', 1],
      ['2', 'safety tunnels', 2],
      ['2.1', 'safety records', 2],
      ['3', 'permits', 3],
    ]);
    expect(plan.questions.map(({ text }) => text)).toEqual([
      'What does it cost?',
      'Is it safe?',
      'Who gave the permits?',
    ]);
    const { input } = callsTo('assess').at(-1);
    expect(input.match(/^\[F\d+\]/gm)).toHaveLength(record.findings.length);
    for (const search of record.nodes) expect(input).toContain(`- ${search.query} (`);
  });

  test('take searches that differ in a word of time or direction for different ones', async () => {
    const searches = ['cost before 2020', 'cost after 2020', 'tunnels to bridges', 'bridges to tunnels'];
    expect(
      (await runLoop({ query, depth: 1, breadth: 4 }, { web, answers: { plan: planning(searches) } })).queries,
    ).toEqual(searches);
  });

  test('go on from a tree that was stored without a plan', async () => {
    const run = loop({ query, depth: 3 }, { web });
    const node = { goal: '', reach: 'web', error: null, repaired: 0 };
    run.record.nodes.push(
      { ...node, path: '1', query: 'cost', status: 'done' },
      { ...node, path: '1.1', query: 'safety', status: 'pending' },
    );
    const { status, plan } = await run.attempt();
    expect([status, run.callsTo('plan'), run.queries[0], run.queries.length]).toEqual(['completed', [], 'safety', 7]);
    expect(plan.questions).toMatchObject([{ text: query }]);
  });

  test('pay for nothing again when a finished run is executed again', async () => {
    const run = loop({ query }, { web });
    const first = await run.attempt();
    const second = await run.attempt();
    expect([second.usage, second.report]).toEqual([first.usage, first.report]);
  });

  test('of the extractive analyst are the same rounds, with a plan and no model', async () => {
    const { plan, record, calls, report } = await runLoop({ query, depth: 2, backend: 'none' }, { web });
    expect([calls, record.plan.round, plan.questions[0].status]).toEqual([[], 2, 'partial']);
    expect(report).not.toContain('Open questions');
  });
});

describe('a model that returns', () => {
  test.each([
    ['an empty plan', { plan: () => ({ subQuestions: [], searches: [] }) }],
    [
      'a trailing comma, and queries as plain strings',
      { plan: () => '{"subQuestions":["Cost, ]?",],"searches":["cost funding",],}' },
    ],
    [
      'unknown ids',
      {
        assess: () => ({
          rulings: [{ questionId: 77, status: 'answered', findingIds: [9999, 'x'] }],
          searches: [{ questionId: 77, query: 'permits' }],
        }),
      },
    ],
    ['no next search', { assess: ruling('open') }],
    [
      'no headings',
      {
        write: ({ input }) =>
          input
            .match(/^\[F1\] ([^‹\n]*)/m)[1]
            .trim()
            .replace(/\.$/, ' [F1].'),
      },
    ],
  ])('%s gets a report', async (_name, answers) => {
    const { status, report, plan } = await runLoop({ query }, { web, answers });
    expect([status, plan.questions.length > 0, citedIds(report).length > 0]).toEqual(['completed', true, true]);
  });

  test('no usable assessment ends the research as partial, and a second attempt goes on from there', async () => {
    const answers = { assess: () => 'Sorry.' };
    const run = loop({ query }, { web, answers });
    expect(await run.attempt()).toMatchObject({
      status: 'partial',
      error: { message: expect.stringContaining('stopped early') },
    });
    answers.assess = () => undefined;
    expect([(await run.attempt()).status, run.queries.length]).toEqual(['completed', 9]);
  });

  test('no report costs the prose, never the findings', async () => {
    const { status, report, learnings } = await runLoop({ query, depth: 1 }, { web, answers: { write: () => '' } });
    expect(status).toBe('partial');
    expect(report).toContain('No text was written, so the findings stand as they are');
    expect(citedIds(report)).toHaveLength(learnings.length);
  });

  test('an error that ends the run lets the other searches store what they have', async () => {
    const note = ({ input }) => {
      if (input.includes('<search>\nsafety')) throw new ResearchError('fatal', 'bad-key', 'No key.');
    };
    const run = loop({ query }, { web, answers: { plan: planning(['cost funding', 'safety tunnels']), note } });
    await expect(run.attempt()).rejects.toThrow('No key.');
    expect([run.record.nodes.map(({ status }) => status), run.callsTo('assess')]).toEqual([['done', 'pending'], []]);
  });
});

describe('reading', () => {
  const ANSWER = 'The ferry fare to Holm is 14 crowns.';
  const filler = (name) =>
    page(`https://${name}.example/`, `The ferry called ${name} was painted last year.`, { title: 'Ferry' });
  const slowWeb = [
    { ...page('https://slow.example/', ANSWER, { title: 'Ferry' }), delayMs: 900 },
    ...['aa', 'bb', 'cc', 'dd'].map(filler),
  ];
  const asked = { query: 'What is the ferry fare to Holm?', breadth: 1 };

  test.each([
    ['on the last round', { depth: 1 }],
    ['on a round that turns out to be the last', { depth: 3 }],
  ])('takes in the slowest page %s', async (_name, options) => {
    const answers = { plan: planning(['ferry fare'], [asked.query]), assess: ruling('open') };
    const { learnings, visitedUrls } = await runLoop({ ...asked, ...options }, { web: slowWeb, answers });
    expect(learnings.map(({ quote }) => quote)).toContain(ANSWER);
    expect(visitedUrls).toHaveLength(5);
  });

  test('assesses a round without its slowest search, and again with it before giving up', async () => {
    const pages = [
      { ...slowWeb[0], title: 'Fares', markdown: 'The fare to Holm is 14 crowns.', delayMs: 2500 },
      ...slowWeb.slice(1),
    ];
    const answers = { plan: planning(['painted', 'last year', 'fare Holm'], [asked.query]), assess: ruling('open') };
    const { callsTo } = await runLoop({ ...asked, breadth: 3 }, { web: pages, answers });
    expect(callsTo('assess').map(({ input }) => [input.includes('under way'), input.includes('14 crowns')])).toEqual([
      [true, false],
      [false, true],
    ]);
  });

  const paragraphs = (count, words) =>
    Array.from({ length: count }, (_, at) => `## Part ${at}\n\n${`${words} `.repeat(12)}`).join('\n\n');
  const shownFor = async (pages) => {
    const run = await runLoop(
      { ...asked, depth: 1 },
      { web: pages, answers: { plan: planning(['ferry fare Holm'], [asked.query]) } },
    );
    return run.callsTo('note')[0].input;
  };

  test('stops at a floor of relevance, and leaves out a table of contents', async () => {
    const contents = Array.from({ length: 9 }, (_, at) => `4.${at}. Ferry fare to Holm, chapter ${at}`).join('\n\n');
    const shown = await shownFor([
      page(
        'https://a.example/',
        `${contents}\n\n${paragraphs(30, 'Gulls nest on the cliffs in spring.')}\n\n## Fares\n\n${ANSWER}`,
        { title: 'Islands' },
      ),
    ]);
    expect(shown).toContain(ANSWER);
    expect(shown).not.toMatch(/chapter|Gulls/);
  });

  test('takes a short top page whole', async () => {
    expect(
      await shownFor([
        page('https://a.example/', `## Fares\n\n${ANSWER}\n\n## Children\n\nThey travel for half.`, {
          title: 'Islands',
        }),
      ]),
    ).toContain('They travel for half.');
  });

  test('ranks the pages that the run holds, beside its own hits', async () => {
    const pages = [
      page(
        'https://a.example/',
        `## Fares\n\n${ANSWER}\n\n${paragraphs(30, 'Gulls nest on the cliffs in spring.')}\n\n## Ice\n\nIce stops the boats.`,
        { title: 'Islands' },
      ),
    ];
    const assess = (call) => {
      // The second search has no hit of its own.
      pages.length = 0;
      return ruling('partial', ['ice boats'])(call);
    };
    const { callsTo } = await runLoop(
      { ...asked, depth: 2 },
      { web: pages, answers: { plan: planning(['ferry fare']), assess } },
    );
    expect(callsTo('note').map(({ input }) => input.includes('Ice stops'))).toEqual([false, true]);
  });

  test('counts the pages that a date filter leaves out', async () => {
    const dated = slowWeb.slice(1).map((one, at) => ({ ...one, publishedAt: at < 3 ? '2019-01-01' : '2025-06-01' }));
    const { warnings } = await runLoop({ ...asked, after: '2025-01-01' }, { web: dated });
    expect(warnings).toContainEqual({ code: 'pages-filtered', message: expect.stringContaining('left out 3 pages') });
  });

  test('survives a page that trips the sentence splitter', async () => {
    const text = `He wrote, "We shall go on." ... Then he left.\n\n${ANSWER}`;
    expect(bodyOf((await runLoop({ ...asked, backend: 'none' }, { documents: { 'a.md': text } })).report)).toContain(
      ANSWER,
    );
  });
});

describe('a note', () => {
  const noted = (text, ...notes: [string, ...string[]][]) => {
    const note = (call) => ({
      findings: notes.map(([claim, ...words]) => ({
        claim,
        sentenceIds: words.map((some) => (some ? idOf(call, some) : 400)),
      })),
    });
    return runLoop(
      { query: 'What does the ferry cost?', depth: 1, breadth: 1 },
      { web: [page('https://a.example/', text, { title: 'The ferry' })], answers: { note } },
    );
  };
  const quotesOf = ({ learnings }) => learnings.toSorted((a, b) => a.start - b.start).map(({ quote }) => quote);

  test('runs from the first named sentence to the last', async () => {
    const text = 'The ferry costs 14 crowns. It leaves at noon. Dogs go free. Bicycles cost 3 crowns.';
    expect(
      quotesOf(await noted(text, ['The ferry costs 14 crowns, and bicycles 3.', 'costs 14', 'Dogs', 'Bicycles'])),
    ).toEqual([text]);
  });

  test('becomes several where one quote would be too long, and none is cut', async () => {
    const run = await noted(
      `The ferry costs 14 crowns. ${'The ferry is a fine old boat. '.repeat(40)}Bicycles cost 3 crowns.`,
      ['Fares are 14 and 3 crowns.', 'costs 14', 'Bicycles'],
    );
    expect([quotesOf(run), codesOf(run)]).toEqual([['The ferry costs 14 crowns.', 'Bicycles cost 3 crowns.'], []]);
  });

  test("on a row is judged with its table's unit, and holds only at that scale", async () => {
    const table =
      '(in thousands of US dollars)\n\n| Ferry | 2025 |\n|---|---|\n| Cost | 1,912,400 |\n| Fares | 3,700 |';
    const run = await noted(
      table,
      ['The ferry cost $1.91 billion in 2025.', 'in thousands', 'Cost'],
      ['Fares were $3,700 in 2025.', 'Fares'],
    );
    expect(run.learnings.map(({ claim, support }) => [claim, support])).toEqual([
      ['The ferry cost $1.91 billion in 2025.', 'judged'],
      ['| Fares | 3,700 |', 'verbatim'],
    ]);
    expect(run.callsTo('write')[0].input).toContain(
      '‹(in thousands of US dollars)›\n‹| Ferry | 2025 |›\n[F1] | Cost | 1,912,400 |\n[F2] | Fares',
    );
    expect(run.report).toContain(
      '    (in thousands of US dollars)\n\n    | Ferry | 2025 |\n    |---|---|\n    | Cost | 1,912,400 |',
    );
  });

  test('at low effort is a range of sentences, with no claim to wait for or to judge', async () => {
    const web = [page('https://a.example/', 'Gulls nest here. The ferry costs 14 crowns. Dogs go free. It rains.')];
    const note = () => ({ findings: [{ firstId: 2, lastId: 3 }] });
    const { learnings } = await runLoop(
      { query: 'What does the ferry cost?', effort: 'low', depth: 1 },
      { web, answers: { note, plan: planning(['ferry']) } },
    );
    const quote = 'The ferry costs 14 crowns. Dogs go free.';
    expect(learnings).toMatchObject([{ quote, claim: quote, support: 'verbatim' }]);
  });

  test('that names no sentence that was shown is counted', async () => {
    const run = await noted(
      'The ferry costs 14 crowns.',
      ['The ferry sank.', ''],
      ['The ferry costs 14 crowns.', 'costs'],
    );
    expect([quotesOf(run), codesOf(run)]).toEqual([['The ferry costs 14 crowns.'], ['claims-repaired']]);
  });
});
