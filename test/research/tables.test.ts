import { describe, expect, it } from 'vitest';
import { parseRequest } from '../../src/domain/parse-request.ts';
import { rowsAsWords } from '../../src/report/quotes.ts';
import { differInFigures, names } from '../../src/research/table/matching.ts';
import { loop, refusing, runLoop } from './ports.ts';
import { codesOf, idOf } from './support.ts';
import { fillingRows, HOSTS, notingAll, statusesOf, wording } from './tables.ts';

const TABLE = { query: 'Compare the hosts.', rows: ['Aldmoor', 'Birchley'], columns: ['monthly price', 'backups'] };
const ANSWERS = { note: notingAll, word: wording, 'fill-row': fillingRows };
const documents = Object.fromEntries(HOSTS.map(({ title, markdown }) => [title, markdown]));
const valuesOf = ({ table }) => table.rows.map(({ cells }) => cells.map(({ value }) => value));
const quotesOf = ({ learnings }, ids) => ids.map((id) => learnings.find((one) => one.id === id).quote);
const RIVAL = {
  url: 'https://rival.example/',
  title: 'Review',
  markdown: 'The monthly price of Aldmoor is 16 crowns.',
};

describe('a table', () => {
  it('searches for each cell, backs each value by its quote, and fetches no page twice', async () => {
    const run = await runLoop(TABLE, { web: HOSTS, answers: ANSWERS });
    expect(run.status).toBe('completed');
    expect(valuesOf(run)).toEqual([
      ['14 crowns', '30 days'],
      ['22 crowns', null],
    ]);
    expect(statusesOf(run)).toBe('found found found not-found');
    expect(quotesOf(run, run.table.rows[0].cells[1].learningIds)).toEqual(['Aldmoor keeps backups for 30 days.']);
    expect(run.queries).toEqual([
      ...['Aldmoor monthly price', 'Aldmoor backups', 'Birchley monthly price', 'Birchley backups'],
      'Birchley snapshots',
    ]);
    expect(run.fetched.toSorted()).toEqual(HOSTS.map(({ url }) => url));
    expect(run.plan.questions.map(({ status }) => status).join(' ')).toBe('answered answered answered open');
    expect(run.report).toContain('| **Birchley** | 22 crowns[^3] | *not found* |');
    expect(run.report).toContain('- Birchley: backups Searched for: “Birchley backups”, “Birchley snapshots”');
    expect(run.callsTo('fill-row')).toHaveLength(2);
  });

  it('gives one sentence to every cell that it answers', async () => {
    const markdown = 'The monthly price of Aldmoor is 14 crowns, but the monthly price of Birchley is 22 crowns.';
    const run = await runLoop(
      { ...TABLE, columns: ['monthly price'] },
      { web: [{ ...RIVAL, markdown }], answers: ANSWERS },
    );
    expect(valuesOf(run)).toEqual([['14 crowns'], ['22 crowns']]);
  });

  it.each(['gemini', 'none'])('shows both sides where sources differ (%s)', async (backend) => {
    const run = await runLoop({ ...TABLE, backend }, { web: [...HOSTS, RIVAL], answers: ANSWERS });
    const [cell] = run.table.rows[0].cells;
    expect(statusesOf(run)).toBe('conflict found found not-found');
    expect(cell.sides.map(({ learningIds }) => quotesOf(run, learningIds)[0].match(/\d+/)[0]).sort()).toEqual([
      '14',
      '16',
    ]);
    expect(run.report).toMatch(/## Disagreements\n\n.*\n.*\n\|(?=.*14 crowns)(?=.*16 crowns).*\n\n/);
  });

  it.each([
    ['a figure that its quote lacks', '19 crowns', true],
    ['words that the judge refuses', 'cheapest of all', true],
    ['no quote', '14 crowns', false],
  ])('leaves out a value with %s, after asking once more', async (_, value, cites) => {
    const answer = (call) => ({ cells: { c1: { value, findingIds: cites ? [idOf(call, '14 crowns')] : [] } } });
    const answers = { ...ANSWERS, 'fill-row': answer, judge: refusing(/cheapest/) };
    const run = await runLoop({ ...TABLE, rows: ['Aldmoor'], depth: 1 }, { web: HOSTS, answers });
    expect(statusesOf(run)).toBe('not-found not-found');
    expect(codesOf(run)).toContain('values-dropped');
    expect(run.callsTo('fill-row').map(({ input }) => input.includes('<faults>'))).toEqual([false, true]);
    expect(run.report).not.toContain(`| ${value}`);
  });

  it('marks what a budget left as not researched, and continues with that alone', async () => {
    const web = Array.from({ length: 20 }, (_, at) => {
      const title = `Host${'abcdefghijklmnopqrst'[at]}`;
      return { url: `https://${title}.example/`.toLowerCase(), title, markdown: `${title} costs ${at + 10} crowns.` };
    });
    const answers = { ...ANSWERS, word: () => ({ columns: { c1: { keywords: 'tariff' } } }) };
    const run = loop({ ...TABLE, rows: web.map(({ title }) => title), columns: ['monthly price'] }, { web, answers });
    const cut = await run.attempt({ maxPages: 5 });
    expect([cut.status, cut.error.code]).toEqual(['partial', 'budget-reached']);
    expect(statusesOf(cut)).toBe(`${'found '.repeat(5)}${'not-researched '.repeat(15)}`.trim());
    expect(cut.report).toContain('*not researched*');
    expect(cut.report).not.toContain('## Open questions');

    const whole = await run.attempt();
    expect([whole.status, statusesOf(whole)]).toEqual(['completed', 'found '.repeat(20).trim()]);
    expect(run.fetched).toHaveLength(20);
    const forFirstRow = run.calls.filter(({ input }) => input.includes('<search>\nHosta'));
    expect(forFirstRow.map(({ step }) => step)).toEqual(['note', 'fill-row']);
  });

  it.each([1000, 4000, 9000])(
    'keeps a budget of %i tokens, and never calls an unread cell not found',
    async (maxTokens) => {
      const run = loop({ ...TABLE, columns: ['monthly price'] }, { web: HOSTS, answers: ANSWERS });
      const cut = await run.attempt({ maxTokens });
      expect(cut.usage.totalTokens).toBeLessThanOrEqual(maxTokens);
      expect(statusesOf(cut)).not.toContain('not-found');
      expect(cut.status).toBe(statusesOf(cut).includes('not-researched') ? 'partial' : 'completed');
      expect(statusesOf(await run.attempt())).toBe('found found');
    },
  );

  it('keeps the names of rows and columns as text in the report', async () => {
    const options = { ...TABLE, rows: ['Aldmoor', '<b>[x](https://e.example)'], columns: ['backups', 'a | b'] };
    const { report } = await runLoop({ ...options, backend: 'none' }, { documents });
    expect(report).toContain('|  | backups | a \\| b |');
    expect(report).toContain('| **\\<b>\\[x\\](');
  });
});

describe('its rows', () => {
  const { rows: _, ...noRows } = TABLE;

  it.each(['gemini', 'none'])(
    'are the documents, each filled from itself and never searched on the web (%s)',
    async (backend) => {
      const run = await runLoop(
        { ...noRows, backend, search: ['firecrawl'] },
        { documents, web: [RIVAL], answers: ANSWERS },
      );
      expect(run.table.rows.map(({ name }) => name)).toEqual(['Aldmoor', 'Birchley']);
      expect(statusesOf(run)).toBe('found found found not-found');
      expect(run.queries).toEqual([]);
      expect(run.callsTo('note')).toHaveLength(backend === 'none' ? 0 : 2);
    },
  );

  it('are searched cell by cell in a long document', async () => {
    const long = `${'The weather was mild, and nothing else is recorded.\n\n'.repeat(900)}${HOSTS[0].markdown}`;
    const run = await runLoop(noRows, { documents: { Aldmoor: long }, answers: ANSWERS });
    expect(valuesOf(run)).toEqual([['14 crowns', '30 days']]);
    expect(run.usage.totalTokens).toBeLessThan(long.length / 4);
  });

  it('are found by the run, but for a name that no quote holds', async () => {
    const answers = { ...ANSWERS, 'name-rows': () => ({ rows: ['Aldmoor', 'Invented', 'Birchley', 'aldmoor'] }) };
    const run = await runLoop(noRows, { web: HOSTS, answers });
    expect(run.table.rows.map(({ name }) => name)).toEqual(['Aldmoor', 'Birchley']);
    expect(statusesOf(run)).toBe('found found found not-found');
    expect(run.queries).toContain('Birchley snapshots');
  });

  it('never reach the web when they were found in private text', async () => {
    const known = [
      { url: 'file:///plans.md', text: 'Of our hosts, Marmalade has a monthly price of 9 crowns.', owner: 'local' },
    ];
    const naming = ({ input }) => ({ rows: ['Marmalade', 'Aldmoor'].filter((name) => input.includes(name)) });
    const answers = { ...ANSWERS, 'name-rows': naming };
    const run = await runLoop({ ...noRows, search: ['firecrawl', 'knowledge'] }, { web: HOSTS, known, answers });
    expect(run.table.rows.map(({ name, cells }) => [name, cells[0].value])).toEqual([
      ['Marmalade', '9 crowns'],
      ['Aldmoor', '14 crowns'],
    ]);
    expect(run.queries).toContain('Aldmoor backups');
    expect([...run.queries, ...run.callsTo('word').map(({ input }) => input)].join()).not.toContain('Marmalade');
  });

  it('say so when none is found', async () => {
    const run = await runLoop(noRows, { web: HOSTS, answers: { ...ANSWERS, 'name-rows': () => ({ rows: [] }) } });
    expect(run.table.rows).toEqual([]);
    expect(run.report).toContain('No rows were found');
  });
});

describe('with no model', () => {
  const cellsFrom = async (text: string, rows = TABLE.rows) =>
    valuesOf(await runLoop({ ...TABLE, rows, backend: 'none' }, { documents: { 'notes.md': text } }));

  it("a cell's value is its quote", async () => {
    expect(await cellsFrom(HOSTS.map(({ markdown }) => markdown).join('\n\n'))).toEqual([
      ['The monthly price of Aldmoor is 14 crowns.', 'Aldmoor keeps backups for 30 days.'],
      ['The monthly price of Birchley is 22 crowns.', null],
    ]);
  });

  it('a quote belongs to the row that it names, or else to its heading', async () => {
    const text = `## Aldmoor\n\nBackups are kept for 30 days. It sends a monthly newsletter.\n\nThe monthly price of Aldmoor Pro is 40 crowns.`;
    expect(await cellsFrom(text, ['Aldmoor', 'Aldmoor Pro'])).toEqual([
      [null, 'Backups are kept for 30 days.'],
      ['The monthly price of Aldmoor Pro is 40 crowns.', null],
    ]);
  });

  it("a source's table gives its row", async () => {
    const text = '| Host | Monthly price |\n|---|---|\n| Aldmoor | 14 |\n| Birchley | 22 |';
    expect((await cellsFrom(text)).map(([price]) => price)).toEqual(['Aldmoor: 14', 'Birchley: 22']);
  });

  it.each([
    ['terms.md', '| Term | Detail |\n|---|---|\n| **Rent** | $900 \\| *net* |', 'Rent: $900 | net'],
    [
      'years.md',
      '| | 2024 | 2025 | 2026 |\n|---|---|---|---|\n| Rent | $900 | | $950 |',
      'Rent: $900 (2024); $950 (2026)',
    ],
  ])('a row of %s is shown as words', async (name, text, value) => {
    const request = { query: 'What is the rent?', columns: ['rent'], backend: 'none' };
    const run = await runLoop(request, { documents: { [name]: text } });
    expect(valuesOf(run)).toEqual([[value]]);
    expect(run.report).toContain(`| ${value.replace('|', '\\|')}[^1] |`);
  });

  it("a spreadsheet's row is shown without its number, and a source's own column of lines is kept", () => {
    const row = { quote: '| 2 | Rent | 900 |', context: 'Terms\n| Line | Term | Amount |' };
    expect(rowsAsWords({ ...row, location: { line: 2 } })).toBe('Rent: 900');
    expect(rowsAsWords({ ...row, location: { page: 1 } })).toBe('2: Rent (Term); 900 (Amount)');
  });

  it('rows that differ are shown as words under Disagreements too', async () => {
    const priced = (price: number) => `| Host | Monthly price |\n|---|---|\n| Aldmoor | $${price} |`;
    const documents = { 'a.md': priced(14), 'b.md': priced(16) };
    const { report } = await runLoop({ ...TABLE, backend: 'none' }, { documents });
    expect(report.split('## Disagreements')[1]).toMatch(/\| Aldmoor: \$14\[\^\d\].*\| Aldmoor: \$16\[\^\d\]/);
  });

  it.each([
    ['C++ is fast', 'C', false],
    ['Plan B costs less', 'Plan A', false],
    ['Python 3.12 is out', 'Python 3.1', false],
    ['in ZÜRICH today', 'Zürich', true],
    ['東京の人口', '東京', true],
  ])('%s names %s: %s', (text, name, expected) => expect(names(text, name)).toBe(expected));

  it.each([
    ['It costs $14 a month.', 'In 2024 it cost $16.', true],
    ['It holds 2 million rows.', 'It holds 2,000,000 rows.', false],
    ['It costs 14 crowns.', 'It has 3 offices.', false],
  ])('%s and %s differ: %s', (a, b, expected) => expect(differInFigures(a, b)).toBe(expected));
});

it.each([
  [{ rows: ['A'] }, 'rows needs columns'],
  [{ columns: ['a'], plan: ['Why?'] }, 'plan cannot replace them'],
  [{ columns: ['a', ' a '] }, 'columns has "a" twice'],
  [{ columns: ['a'], rows: Array.from({ length: 51 }, (_, at) => `${at}`) }, 'rows must have at most 50 items'],
  [{ columns: Array.from({ length: 13 }, (_, at) => `${at}`) }, 'columns must have at most 12 items'],
])('refuses %j', (options, message) => {
  expect(() => parseRequest({ query: 'Compare.', ...options })).toThrow(message);
});

it('waits for approval with its cells as the plan, and an estimate that covers its searches', async () => {
  const run = loop(TABLE, { web: HOSTS, answers: ANSWERS });
  const { status, plan, estimate } = await run.attempt({ reviewPlan: true });
  expect([status, plan.questions[0].text, run.queries]).toEqual(['needs-approval', 'Aldmoor: monthly price', []]);
  expect(statusesOf(await run.attempt())).toBe('found found found not-found');
  expect(estimate.searches).toBeGreaterThanOrEqual(run.queries.length);
});
