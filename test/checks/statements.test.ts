import { describe, expect, test } from 'vitest';
import { checkStatements, examine, type Quoted, type Statement, screen } from '../../src/checks/statements.ts';
import { estimateTokens } from '../../src/text/text.ts';
import { agreeing, scriptedJudge } from './support.ts';

const QUESTION = 'Which plan suits our 35 staff, Acme Cloud or Bolt?';
const ACCOUNTS = 'Annual report > Results\n(in thousands of US dollars, except per share data)\n| | 2025 | 2024 |';
const quoted = (quote: string, context = ''): Quoted => ({ quote, context });
const SOURCES: Record<string, Quoted> = {
  acme: quoted('Acme Cloud charges $20 per seat each month for its Team plan.'),
  bolt: quoted('The Bolt Team plan costs $12 per seat per month, billed annually.'),
  uptime: quoted('Acme Cloud guarantees 99.95% uptime and offers phone support around the clock.'),
  germany: quoted('In 2024, heat pump sales in Germany fell by 46% to 193,000 units.'),
  britain: quoted('Heat pump sales in the United Kingdom rose 56% in 2024, to 58,000 units.'),
  nimbus: quoted('Nimbus reported revenue of $2.4 billion in 2023, up from $1.6 billion the year before.'),
  revenue: quoted('| Total revenue | $3,418,700 | $3,120,500 |', ACCOUNTS),
  income: quoted('| Operating income | 402,300 | 377,000 |', ACCOUNTS),
  share: quoted('| Earnings per share | $4.12 | $3.80 |', ACCOUNTS),
  change: quoted('| Rail | (6.3)% |', 'Segments\n| Segment | Change |'),
  supply: quoted('The motor draws 12 amps, and its lamp 5 mW.'),
  memory: quoted('The default is 4MB.', 'Settings > work_mem\nSets the memory of a sort.\n… A hash may use 64MB.'),
  speed: quoted('Version 3.11 is 25% faster than 3.10.'),
  fares: quoted('| Fares | 3,700 |', 'The ferry\n(in thousands of US dollars)\n| Ferry | 2025 |'),
  tidal: quoted('Tidal power costs 200 euros.', 'Costs\nWave power costs 310 euros at 12 sites.'),
  zero: quoted('The share may be 0% or 5%.'),
  pool: quoted('The pool holds 100 connections, and 30 threads serve it.'),
};

function statement(text: string, cites = '', ...arithmetic: string[]): Statement {
  const calculations = arithmetic
    .map((sum) => sum.split(' = '))
    .map(([expression, result]) => ({ expression, result }));
  return { text, cited: cites ? cites.split(' ').map((name) => SOURCES[name]) : [], calculations };
}
type Row = [text: string, cites: string, ...arithmetic: string[]];

test('the judge is shown the arithmetic behind an uncited total, and told of one that is wrong', () => {
  const sums = ['4500 + 684 + 150 = 5334', '5334 - 4500 = 934', '12 * 12 = 144'];
  const { open } = examine(statement('It comes to £5,334, or £934 more.', '', ...sums), QUESTION);
  expect([open.arithmetic, open.hints]).toEqual([[sums[0]], ['5334 - 4500 is 834, not 934.']]);
});

test('a range of money shares its scale letter', () => {
  const cited = [quoted('We expect to spend $190 million to $210 million.')];
  const vetoOf = (text) => examine({ text, cited }, QUESTION).veto;
  expect(['It plans $190–210m.', 'It plans $150–210m.'].map(vetoOf)).toEqual([undefined, expect.any(String)]);
});

test("a fault names the statement's own calculation, not another with the same result", () => {
  const sums = ['7700 / 1150 * 100 = 669.6', '(193000 + 195368) / 58000 * 100 = 669.6'];
  const { veto } = examine(statement('That is 669.6%.', 'germany britain', ...sums), QUESTION);
  expect(veto).toContain('"195368"');
});

test('a calculation may compound a cited rate, and no other', () => {
  const cited = [quoted('The rent is £65 a month, and rises by 10% each year.')];
  const vetoOf = (factor, result) => {
    const calculations = [{ expression: `65 * 12 * (1 + 1.1 + ${factor})`, result }];
    return examine({ text: `Three years cost £${result}.`, cited, calculations }, QUESTION).veto;
  };
  expect([vetoOf(1.21, '2581.80'), vetoOf(1.27, '2628.60')]).toEqual([undefined, expect.stringContaining('"1.27"')]);
});

test('a calculation may build on one that is written after it', () => {
  const sums = ['(135000 - 58000) / 58000 * 100 = 132.8', '193000 - 58000 = 135000'];
  const { veto, open } = examine(statement('The gap is 132.8% above it.', 'germany britain', ...sums), QUESTION);
  expect([veto, open.arithmetic]).toEqual([undefined, [sums[0]]]);
});

test("the judge is shown a figure's own arithmetic, not a neighbour's that rounds to it", () => {
  const sums = ['193000 / 58000 = 3.3', '(193000 - 193000 / 10) / 58000 = 3.0'];
  const { open } = examine(statement('Without a tenth, the ratio is 3.0×.', 'germany britain', ...sums), QUESTION);
  expect(open.arithmetic).toEqual([sums[1]]);
  const equals = ['193000 / 58000 = 3.3', '(193000 - 1000) / 58000 = 3.3'];
  const ratio = statement('The ratio is 3.3×.', 'germany britain', ...equals);
  expect(examine(ratio, QUESTION).open.arithmetic).toEqual(equals);
});

describe('code alone', () => {
  test.each<Row>([
    ['Bolt is 40% cheaper than Acme Cloud, a gap of $8 a seat.', 'acme bolt'],
    ['Acme Cloud costs $240 a year, about 1.7 times as much.', 'acme bolt'],
    ['For 35 staff Bolt comes to $420 a month.', 'bolt'],
    ['A team of 25 would pay $500.', 'acme'],
    ['For ten seats, the gap comes to $960 a year.', 'acme bolt', '(20 - 12) * 12 * 10 = 960'],
    ['The gap is $3,360 a year.', 'acme bolt', '(20 - 12) * 35 = 280', '280 * 12 = 3360'],
    ['That allows about 4.4 hours of downtime a year.', 'uptime', '(100 - 99.95) / 100 * 8760 = 4.38'],
    ['Together the two countries sold 251,000 units.', 'germany britain'],
    ['Nimbus added $800 million, or 50%, on 2022.', 'nimbus'],
    ['Der Absatz fiel 2024 um 46 % auf 193.000 Geräte.', 'germany'],
    ['2024年德国热泵销量下降46%，至19.3万台。', 'germany'],
    ['Revenue was $3.42 billion, up 9.6%.', 'revenue'],
    ['Revenue was $3,418.7 million.', 'revenue'],
    ['Revenue was $3,418,700 (in thousands).', 'revenue'],
    ['Der Umsatz lag bei 3.418,7 Mio. USD.', 'revenue'],
    ['The operating margin was 11.8%.', 'revenue income'],
    ['The margin fell 0.3 percentage points.', 'revenue income', '377.0/3120.5*100 - 402.3/3418.7*100 = 0.3'],
    ['Earnings were $4.12 a share.', 'share'],
    ['Rail changed by -6.3%.', 'change'],
    ['There are 3 options, and two of them suit PostgreSQL 15.', 'memory'],
    ['A hash may take 64 MB, sixteen times the default.', 'memory'],
    ['3.11 runs 1.25 times as fast as 3.10.', 'speed'],
    ['Bolt does not charge $12 a seat.', 'bolt'],
  ])('leaves "%s" to the judge', (...row) => {
    expect(screen(statement(...row), QUESTION)).toMatchObject({ passed: true, support: 'matched' });
  });

  test.each<[...Row]>([
    ['The pool became 473 percent faster.', 'pool'],
    ['The pool became 473 percent faster.', 'zero'],
    ['The pool became 100 percent faster.', 'memory'],
    ['Acme Cloud charges €20 a seat.', 'acme'],
    ['Bolt costs $20.', 'bolt'],
    ['Nimbus had revenue of $2.4 million.', 'nimbus'],
    ['Nimbus was founded in 1987.', 'nimbus'],
    ['Revenue was $3,418,700.', 'revenue'],
    ['Fares were $3,700 in 2025.', 'fares'],
    ['Tidal power costs 29 euros.', 'tidal'],
    ['Revenue was $3.4 million.', 'revenue'],
    ['The motor takes 12 volts.', 'supply'],
    ['The lamp takes 5 MW.', 'supply'],
    ['Doanh thu của Nimbus đạt 2,4 triệu USD vào năm 2023.', 'nimbus'],
    ['Nimbus added $900 million.', 'nimbus', '2.4 - 1.6 = 0.9'],
    ['Acme Cloud costs $1,660.', 'acme', '20 * 83 = 1660'],
    ['Acme Cloud costs $1,660.', 'acme', '1660 = 1660'],
    ['See https://elsewhere.example/plans for more.', 'acme'],
    ['See www.elsewhere.example for more.', ''],
  ])('vetoes "%s"', (...row) => {
    expect(screen(statement(...row), QUESTION).passed).toBe(false);
  });

  test('a cell takes its scale from its header', () => {
    const cell = (header: string) => ({
      ...statement('$3,418.7', 'revenue'),
      paragraph: `| ${header} |\n| $3,418.7 |`,
    });
    expect([screen(cell('Revenue ($m)'), '').passed, screen(cell('Revenue'), '').passed]).toEqual([true, false]);
  });

  test('a figure that is worked out, and only that, gets a hint', () => {
    expect(screen(statement('Bolt is 40% cheaper, at $12.', 'acme bolt'), '')).toMatchObject({
      hints: [expect.stringContaining('give "40%" as')],
    });
    expect(screen(statement('Bolt never bills more than $12.', 'bolt'), '')).toMatchObject({ hints: [] });
  });

  test("an uncited statement's figures are never vetoed", () => {
    expect(screen(statement('Assume 473 seats at $19.'), '')).toEqual({
      passed: true,
      support: 'reasoning',
      hints: [],
    });
  });

  test.each([
    ['She called it "a turning point".', 'She called it “a **turning point**”.', 'verbatim'],
    ['Ferries run hourly.', 'The bridge is closed. Ferries run hourly. Buses do not.', 'verbatim'],
    ['Ferries run hourly.', 'Ferries run hourly?', 'matched'],
    ['Ferries run hourly.', 'It is a myth that ferries run hourly.', 'matched'],
    ['Ferries run hourly', 'Ferries run hourly in summer.', 'matched'],
    ['Use row[1] here.', 'Use row[2] here.', 'matched'],
  ])('"%s" over "%s" is %s', (text, quote, support) => {
    expect(screen({ text, cited: [quoted(quote)] }, '')).toMatchObject({ support });
  });
});

describe('checkStatements', () => {
  const lifted = { text: 'Ferries run hourly.', cited: [quoted('It is a misconception that ferries run hourly.')] };
  const reworded = statement('A Bolt seat is $12 a month.', 'bolt');

  test('with no judge, nothing is above matched and a lifted clause fails', async () => {
    const rulings = await checkStatements([reworded, lifted, statement('Try both.')], { question: '', judge: null });
    expect(rulings).toMatchObject([{ support: 'matched' }, { passed: false }, { support: 'reasoning' }]);
  });

  test('the judge sees only what is open, and its reason names the part that fails', async () => {
    const { judge, requests } = scriptedJudge((line, field) => {
      if (field === 'reasons') return 's2: E2 calls this a misconception';
      return /Ferries|regret/.test(line) ? 'not-stated' : 'supported';
    });
    const statements = [
      statement(SOURCES.acme.quote, 'acme'),
      reworded,
      statement('Bolt is 473% faster.', 'bolt'),
      lifted,
      statement('Most teams regret this.'),
      statement('Try both.'),
    ];
    expect(
      await checkStatements(statements, { question: QUESTION, judge, background: ['Bolt is new.'] }),
    ).toMatchObject([
      { support: 'verbatim' },
      { support: 'judged' },
      { passed: false },
      { passed: false, reason: 'the source calls this a misconception' },
      { passed: false, reason: 'It states a fact that no cited source gives.' },
      { support: 'reasoning' },
    ]);
    const [uncited, cited] = requests.map(({ prompt }) => prompt);
    expect(uncited).toContain('Bolt is new.');
    expect(cited).toMatch(/hint: It is only part of a sentence/);
    expect(cited).not.toMatch(/473|charges|Bolt is new/);
  });

  test('evidence, a shared context and a paragraph are each shown once', async () => {
    const { judge, requests } = agreeing();
    const texts = ['Revenue came to $3.42 billion in 2025.', 'The operating margin was 11.8% in that year.'];
    const paragraph = `It grew. ${texts.join(' ')}`;
    const statements = [
      statement(texts[0], 'revenue'),
      statement(texts[1], 'revenue income', '402.3/3418.7*100 = 11.8'),
    ];
    await checkStatements(
      statements.map((one) => ({ ...one, paragraph })),
      { question: '', judge },
    );
    for (const part of ['Annual report', 'in thousands', '3,418,700', 'It grew.', '402.3/3418.7', ...texts]) {
      expect([part, requests[0].prompt.split(part).length - 1]).toEqual([part, 1]);
    }
  });

  test('batches fit a small context, and every statement gets its ruling', async () => {
    const { judge, requests } = agreeing(4096);
    const filler = (at: number) => `Ferry ${'abcdefghij'[at % 10].repeat(1 + at)} ${'sails on and on '.repeat(40)}`;
    const statements = Array.from({ length: 60 }, (_, at) => ({
      text: 'It sails far.',
      cited: at % 2 ? [quoted(filler(at))] : [],
    }));
    const background = statements.map((_, at) => filler(at));
    const rulings = await checkStatements(statements, { question: '', judge, background });
    expect(rulings.map((ruling) => ruling.passed && ruling.support)).toEqual(
      statements.map((_, at) => (at % 2 ? 'judged' : 'reasoning')),
    );
    expect(Math.max(...requests.map(({ prompt }) => estimateTokens(prompt)))).toBeLessThan(2200);
  });

  test("the judge's errors propagate, and it is not asked when nothing is open", async () => {
    const { judge } = scriptedJudge(() => {
      throw new Error('spent');
    });
    await expect(checkStatements([reworded], { question: '', judge })).rejects.toThrow('spent');
    expect(await checkStatements([statement(SOURCES.acme.quote, 'acme')], { question: '', judge })).toHaveLength(1);
  });
});
