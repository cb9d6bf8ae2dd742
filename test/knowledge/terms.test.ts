import { describe, expect, test } from 'vitest';
import { searchIdentity } from '../../src/text/search-identity.ts';
import { termsOf } from '../../src/text/terms.ts';

describe('the same search', () => {
  test.each([
    ['the cost of solar panels', 'Solar panel costs?'],
    ['heat pump efficiency winter', 'winter efficiency heat pump'],
    ['postgres 16 vacuum site:a.example', 'site:a.example vacuum in Postgres 16'],
    ["drugs that aren't approved", 'not approved drugs'],
    ['how to descale a kettle', 'kettle descaling'],
    ['Oracle to MySQL', 'oracle → mysql'],
    ['UK inflation after 2020', 'inflation in the UK after 2020'],
  ])('%s is %s', (one, other) => expect(searchIdentity(one)).toBe(searchIdentity(other)));

  test.each([
    ['inflation after 2020', 'inflation before 2020'],
    ['inflation since 2020', 'inflation during 2020'],
    ['Oracle to MySQL', 'MySQL to Oracle'],
    ['Oracle-to-MySQL', 'MySQL-to-Oracle'],
    ['Oracle->MySQL', 'MySQL->Oracle'],
    ['from managed Oracle to managed MySQL', 'from managed MySQL to managed Oracle'],
    ['flights from Oslo', 'flights to Oslo'],
    ['effect of sleep on stress', 'effect of stress on sleep'],
    ['Rust faster than Go', 'Go faster than Rust'],
    ['von Oracle zu MySQL', 'von MySQL zu Oracle'],
    ['de Oracle a MySQL', 'de MySQL a Oracle'],
    ['переход с Oracle на MySQL', 'переход с MySQL на Oracle'],
    ['WHO guidelines', 'guidelines'],
    ['WHO funds vaccines', 'who funds vaccines'],
    ['IT jobs', 'jobs'],
    ['approved drugs', 'not approved drugs'],
    ['tea not coffee', 'coffee not tea'],
    ['bread with yeast', 'bread without yeast'],
    ['python 3.11', 'python 3.12'],
    ['upgrade 15 16', 'upgrade 16 15'],
    ['jaguar car', 'jaguar -car'],
    ['heat pump', '"heat pump"'],
    ['cats dogs', 'cats OR dogs'],
    ['site a.example otters', 'site:a.example otters'],
    ['C++ threads', 'C# threads'],
    ['vitamin A dose', 'vitamin dose'],
    ['who founded Rome', 'when was Rome founded'],
    ['the the', 'to be'],
  ])('%s is not %s', (one, other) => expect(searchIdentity(one)).not.toBe(searchIdentity(other)));
});

test.each([
  ["The WHO's advice on IT", ['WHO', 'advic', 'IT']],
  ['Who said it?', ['said']],
  ['a HAVING clause', ['HAVING', 'claus']],
  ['WHO REPORT ON THE FLU', ['WHO', 'report', 'flu']],
  ['THE WORK IS GIVEN AS IS', ['work', 'given']],
  ["IT_BUDGET, and it CAN'T", ['it_budget', 'budget']],
])('a stop word in capitals is a term, unless all is in capitals: %s', (text, terms) => {
  expect(termsOf(text)).toEqual(terms);
});
