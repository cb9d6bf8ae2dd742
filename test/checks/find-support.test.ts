import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { shownExcerpts } from '../../src/checks/excerpts.ts';
import { supportFinder } from '../../src/checks/find-support.ts';

const SEEDED = { seed: 20_240, numRuns: 60 };
const find = (claim: string, text: string) =>
  supportFinder({ title: 'Notes', text, format: 'markdown' })({ text: claim, quoted: [] });
/** Code's verdict if it lets the claim pass, and otherwise null. */
const supportOf = (claim: string, text: string) => /supported|likely/.exec(find(claim, text).verdict)?.[0] ?? null;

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

test('no text makes the search throw', () => {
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
      return find(claim, quote).reason !== '';
    }),
    { ...SEEDED, numRuns: 500 },
  );
});

test.each([
  ['The city has 20 million residents.', 'The city has 2 million residents.'],
  ['The margin was 12% last quarter.', 'The margin was −12% last quarter.'],
  ['The margin was -12% last quarter.', 'The margin was 12% last quarter.'],
  ['The drug was approved in Japan.', 'The drug was not approved in Japan.'],
  ['The drug was not approved in Japan.', 'The drug was approved in Japan.'],
  ['The drug is safe for children.', 'The drug is unsafe for children.'],
  ['Rail revenue grew by 6.3%.', 'The change in rail revenue was (6.3)%.'],
  ['The lamp draws 5 MW.', 'The lamp draws 5 mW.'],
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
  ['Rail revenue fell by 6.3%.', 'The change in rail revenue was (6.3)%.'],
  ['The plant opened on March 5, 2020.', 'The plant opened on 2020-03-05.'],
  ['The request times out after 2 minutes.', 'The request times out after 120 seconds.'],
  ['Half of the voters agreed.', '50% of the voters agreed.'],
  ['Sales grew in the first quarter.', 'Sales increased in Q1.'],
  ["The drug wasn't approved.", 'The drug was not approved by the agency.'],
  ['The WHO declared an emergency.', 'The World Health Organization declared an emergency.'],
  ['Tessaly is more expensive than Norvik.', 'Norvik is cheaper than Tessaly.'],
  ['销量下降了百分之四十六。', '销量去年下降了46%。'],
])('keeps "%s" over "%s"', (claim, quote) => {
  expect(supportOf(claim, quote)).toBe('likely');
});

test("only the page's whole sentences are supported", () => {
  expect(supportOf('She called it "a turning point".', 'She called it “a turning point”.')).toBe('supported');
  expect(supportOf('The bridge is closed', 'The bridge is closed. Ferries run hourly.')).toBe('supported');
  expect(supportOf('The bridge is closed.', 'It is a misconception that the bridge is closed.')).toBeNull();
  expect(supportOf('The bridge is closed.', 'These are myths:\n\n- The bridge is closed.')).not.toBe('supported');
  expect(supportOf('The bridge is closed.', '# Myths\n\n## The bridge is closed\n\nIt is open.')).not.toBe('supported');
});

test('a comparison is contradicted when reversed, and kept when reworded', () => {
  const source = 'Tern 4.2 is on average 30% faster than Tern 4.1.';
  expect(find('Tern 4.2 runs about 30% faster than 4.1 on average.', source).verdict).toBe('likely');
  expect(find('Tern 4.1 is on average 30% faster than Tern 4.2.', source).verdict).toBe('contradicted');
});

describe('on a long page', () => {
  const filler = 'The server keeps a log of what it does, and rotates it at night.\n\n'.repeat(30);
  const page = `# Settings\n\n${filler}## Memory\n\n\`sort_mem\` (integer)\n\nSets the memory of one sort. Sorts spill to disk beyond it. The default is 4MB.

\`index_sort_mem\` (integer)\n\nSets the memory of an index build. The default is 64MB.\n\n## Plans\n\n${filler}Norvik Pro is for teams. It costs $20 a month.

Snapshot Mode is the default isolation level. Strict is slower.

| Plan | Seats | Price |\n|---|---|---|\n| Basic | 5 | $8 |\n| Plus | 50 | $30 |`;
  const quoteFor = (claim: string) => shownExcerpts(find(claim, page).excerpts);

  test("a setting's own entry decides, not the sentence with the claim's figure", () => {
    expect(supportOf('sort_mem defaults to 4 MB.', page)).toBe('likely');
    expect(supportOf('sort_mem defaults to 64MB.', page)).toBeNull();
    expect(quoteFor('sort_mem defaults to 64MB.')).toMatch(/^\[Memory > sort_mem \(integer\)\]\n.*The default is 4MB/);
  });

  test('"It" takes its subject from the sentence before, but a named subject is not replaced', () => {
    expect(supportOf('Norvik Pro costs $20 a month.', page)).toBe('likely');
    expect(supportOf('The price of Tessaly is $20 a month.', page)).toBeNull();
    expect(supportOf('Strict is the default isolation level.', page)).toBeNull();
  });

  test('a row is shown with its header, and bears no claim about another row', () => {
    expect(supportOf('The Plus plan has 50 seats at a price of $30.', page)).toBe('likely');
    expect(supportOf('The Basic plan has a price of $30.', page)).toBeNull();
    expect(quoteFor('The Basic plan has a price of $30.')).toContain('| Plan | Seats | Price |\n| Basic | 5 | $8 |');
  });
});
