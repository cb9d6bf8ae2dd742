import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkClaim } from '../../src/checks/claims.ts';
import { contextOf } from '../../src/text/context.ts';
import { splitSentences } from '../../src/text/sentences.ts';

const SEEDED = { seed: 20_240, numRuns: 150 };
const supportOf = (claim: string, quote: string, context = '') => checkClaim(claim, { quote, context }).support;

const NAMES = ['Norvik', 'Halden Motors', 'Tessaly', 'OpenGrid', 'Brightwater'];
const DIRECTIONS = [
  ['rose', 'fell'],
  ['increased', 'decreased'],
  ['grew', 'shrank'],
  ['climbed', 'dropped'],
];
const facts = fc.record({
  name: fc.nat(NAMES.length - 1),
  measure: fc.constantFrom('revenue', 'operating profit', 'spending on research'),
  verbs: fc.constantFrom(...DIRECTIONS),
  down: fc.boolean(),
  denied: fc.constant<boolean>(false),
  share: fc.integer({ min: 2, max: 95 }),
  shareUnit: fc.constant<string>('%'),
  currency: fc.constantFrom<string>('$', '€'),
  amount: fc.integer({ min: 101, max: 899 }),
  scale: fc.constantFrom('million', 'billion'),
  year: fc.integer({ min: 1995, max: 2030 }),
});
type Told = typeof facts extends fc.Arbitrary<infer Value> ? Value : never;

function parts({ name, verbs, down, denied, share, shareUnit, currency, amount, scale }: Told) {
  const verb = `${denied ? 'never ' : ''}${verbs[Number(down)]}`;
  return { who: NAMES[name], change: `${verb} by ${share}${shareUnit}`, level: `${currency}${amount} ${scale}` };
}
const WORDINGS = [
  (fact: Told, { who, change, level } = parts(fact)) =>
    `In ${fact.year}, ${who}'s ${fact.measure} ${change} to ${level}.`,
  (fact: Told, { who, change, level } = parts(fact)) =>
    `The ${fact.measure} of ${who} ${change} to ${level} in ${fact.year}.`,
  (fact: Told, { who, change, level } = parts(fact)) =>
    `At ${who}, ${fact.measure} ${change} during ${fact.year}, to ${level}.`,
];
const wordings = fc.constantFrom(...WORDINGS);

describe('a generated fact', () => {
  test('is kept in any of its wordings', () => {
    fc.assert(
      fc.property(facts, wordings, wordings, (fact, claim, quote) => supportOf(claim(fact), quote(fact)) !== null),
      SEEDED,
    );
  });

  test.each<[string, (fact: Told) => Partial<Told>]>([
    ['share', ({ share }) => ({ share: share + 1 })],
    ['amount', ({ amount }) => ({ amount: amount + 1 })],
    ['order of magnitude', ({ amount }) => ({ amount: amount * 10 })],
    ['scale', ({ scale }) => ({ scale: scale === 'million' ? 'billion' : 'million' })],
    ['currency', () => ({ currency: '£' })],
    ['unit', () => ({ shareUnit: ' percentage points' })],
    ['year', ({ year }) => ({ year: year + 1 })],
    ['name', ({ name }) => ({ name: (name + 1) % NAMES.length })],
    ['direction', ({ down }) => ({ down: !down })],
    ['polarity', () => ({ denied: true })],
  ])('is rejected with another %s, on either side', (_, mutate) => {
    fc.assert(
      fc.property(facts, wordings, wordings, (fact, claim, quote) => {
        const mutant = { ...fact, ...mutate(fact) };
        expect([claim(mutant), supportOf(claim(mutant), quote(fact))]).toEqual([claim(mutant), null]);
        expect([claim(fact), supportOf(claim(fact), quote(mutant))]).toEqual([claim(fact), null]);
      }),
      SEEDED,
    );
  });
});

test('no text makes the checker throw, and any text is its own quote', () => {
  const pieces = [
    '1',
    '2,000',
    '.',
    '%',
    '$',
    '-',
    ' ',
    'not',
    'May',
    '|',
    '(',
    '"',
    '亿',
    '百分之',
    '[1]',
    'than',
    '🦦',
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 20 });
  fc.assert(
    fc.property(text, text, (claim, quote) => {
      checkClaim(claim, { quote, context: claim });
      return !claim.trim() || supportOf(claim, claim) === 'verbatim';
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

test.each([
  ['The city has 20 million residents.', 'The city has 2 million residents.'],
  ['The margin was 12% last quarter.', 'The margin was −12% last quarter.'],
  ['The margin was -12% last quarter.', 'The margin was 12% last quarter.'],
  ['The drug was approved in Japan.', 'The drug was not approved in Japan.'],
  ['The drug was not approved in Japan.', 'The drug was approved in Japan.'],
  ['The drug is safe for children.', 'The drug is unsafe for children.'],
  ['The cache holds 64 GB.', 'The cache holds 64 MB.'],
  ['The plant opened on 5 March 2020.', 'The plant opened on 3 May 2020.'],
  ['The engine is 40% faster.', 'The engine is up to 40% faster.'],
  ['More than 500 people attended.', 'Fewer than 500 people attended.'],
  ['Norvik is cheaper than Tessaly.', 'Tessaly is cheaper than Norvik.'],
  ['Norvik costs $20.', 'Norvik costs $12, and Tessaly costs $20.'],
  ['The additive causes cancer.', 'The additive may cause cancer.'],
  ['The fee is refunded.', 'The fee is refunded if the flight is cancelled.'],
  ['It is the largest port in Europe.', 'It is the second largest port in Europe.'],
  ['Uber bought the startup.', 'Lyft bought the startup.'],
  ['Lyft bought the startup.', 'Uber bought the startup.'],
  ['Italy sold 546,000 units.', '| France | 546,000 |'],
  ['Python 3.12 removed distutils.', 'Python 3.10 removed distutils.'],
  ['Otters sleep holding hands.', 'The committee met twice to discuss the budget.'],
  ['销量上升了12%。', '销量下降了12%。'],
  ['营收为三十亿美元。', '营收为24亿美元。'],
])('rejects "%s" over "%s"', (claim, quote) => {
  expect(supportOf(claim, quote)).toBeNull();
});

test.each([
  ['The trial enrolled 1200 patients.', 'The trial enrolled 1,200 patients.'],
  ['Prices rose 12%.', 'Prices rose 12 percent.'],
  ['The survey covered twelve countries.', 'The survey covered 12 countries.'],
  ['The deal is worth $2.5bn.', 'The deal is worth 2,500 million dollars.'],
  ['The city has about 2 million residents.', 'The city has 2,040,000 residents.'],
  ['Exports fell by 12%.', 'The change in exports was −12%.'],
  ['The plant opened on March 5, 2020.', 'The plant opened on 2020-03-05.'],
  ['The request times out after 2 minutes.', 'The request times out after 120 seconds.'],
  ['Researchers found lead in the water.', 'Okafor found lead in the water.'],
  ['Half of the voters agreed.', '50% of the voters agreed.'],
  ['Sales grew in the first quarter.', 'Sales increased in Q1.'],
  ["The drug wasn't approved.", 'The drug was not approved by the agency.'],
  ['The WHO declared an emergency.', 'The World Health Organization declared an emergency.'],
  ['Tessaly is more expensive than Norvik.', 'Norvik is cheaper than Tessaly.'],
  ['销量下降了百分之四十六。', '销量去年下降了46%。'],
])('keeps "%s" over "%s"', (claim, quote) => {
  expect(supportOf(claim, quote)).toBe('matched');
});

test("only the quote's own words, with nothing that qualifies them cut, are verbatim", () => {
  expect(supportOf('She called it "a turning point".', 'She called it “a turning point”.')).toBe('verbatim');
  expect(supportOf('The bridge is closed.', 'The bridge is closed. Ferries run hourly.')).toBe('verbatim');
  expect(supportOf('the bridge is closed', 'Critics allege that the bridge is closed.')).toBe('matched');
  expect(supportOf('the bridge is closed', 'It is false that the bridge is closed.')).toBeNull();
});

describe('a quote that needs its context', () => {
  const text =
    '# Plans\n\nNorvik Pro is for teams. It costs $20 a month.\n\n| Plan | Seats | Price |\n|---|---|---|\n| Basic | 5 | $8 |\n| Plus | 50 | $30 |';
  const over = (start: string, claim: string) => {
    const span = splitSentences(text, 'markdown').find((sentence) => text.startsWith(start, sentence.start));
    if (!span) throw new Error(`No sentence starts with ${start}`);
    return supportOf(
      claim,
      text.slice(span.start, span.end),
      contextOf({ title: 'Pricing', text, format: 'markdown' }, span),
    );
  };

  test('"It" takes its subject from the sentence before', () => {
    expect(over('It costs', 'Norvik Pro costs $20 a month.')).toBe('matched');
    expect(over('It costs', 'Tessaly costs $20 a month.')).toBeNull();
  });

  test('a row takes its header, and no other row', () => {
    expect(over('| Plus', 'The Plus plan has 50 seats at a price of $30.')).toBe('matched');
    expect(over('| Plus', 'The Plus plan has a price of $8.')).toBeNull();
    expect(over('| Plus', 'The Basic plan has a price of $30.')).toBeNull();
  });
});
