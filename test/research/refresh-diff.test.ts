import { expect, test } from 'vitest';
import { fateOf } from '../../src/research/refresh/changes.ts';

const stored = (text: string, more = {}) => ({ title: 'Title', format: 'markdown', text, hash: text, ...more });

function fate(quote: string, before: string, after: string, more = {}) {
  const span = { start: before.indexOf(quote), end: before.indexOf(quote) + quote.length };
  const found = fateOf({ old: stored(before), page: stored(after, more) } as never, span);
  return found ? (found.moved ? 'moved' : 'stands') : 'gone';
}

const ROW = '| Revenue | 1,912 |';
const table = (unit: string) => `In ${unit} of dollars\n\n| Item | 2025 |\n|---|---|\n${ROW}`;
const SMALL = 'The default is 4MB.';
const LARGE = 'The default is 64MB.';

test('a row has changed when its table has another unit', () => {
  expect(fate(ROW, table('thousands'), table('millions'))).toBe('moved');
  expect(fate(ROW, table('thousands'), `${table('thousands')}\n| Costs | 800 |`)).toBe('stands');
});

test('a sentence has changed when it defines another term, but not when a byline has', () => {
  const settings = (first, second) => `work_mem\n\n${first}\n\ntemp_buffers\n\n${second}`;
  expect(fate(SMALL, settings(SMALL, LARGE), settings(LARGE, SMALL))).toBe('moved');
  expect(fate(SMALL, `Updated on Monday\n\n${SMALL}`, `Updated on Friday\n\n${SMALL}`)).toBe('stands');
});

test('a heading that only repeats the title is no move', () => {
  expect(fate(SMALL, SMALL, `# Title\n\n${SMALL}`)).toBe('stands');
});

test('a quote has changed when its paper is retracted', () => {
  expect(fate(SMALL, SMALL, SMALL, { paper: { retracted: true } })).toBe('moved');
});
