import { parseHTML } from 'linkedom';
import { expect, it } from 'vitest';
import type { StoredPage } from '../../src/domain/pages.ts';
import type { Learning } from '../../src/domain/result.ts';
import { sourceLink } from '../../src/report/links.ts';
import { sourcePage } from '../../src/web/pages/source.ts';
import { read } from './support.ts';

it.each([
  ['a.xlsx', { row: 7, sheet: "Ann's *fees*" }, "#'Ann''s%20*fees*'!A7), sheet Ann's \\*fees\\*, row 7"],
  ['a.ods', { sheet: 'Fees', row: 7 }, "#'Fees'.A7), sheet Fees, row 7"],
  ['a.csv', { line: 7 }, '#row=7), line 7'],
  ['a.pptx', { slide: 3 }, '#3), slide 3'],
  ['a.odp', { slide: 3 }, '#Slide%203), slide 3'],
  ['a.html', null, '#:~:text=It%20is%20free.)'],
])('links to a quote in %s', (name, location, end) => {
  const learning = { location, quote: 'It is free.[^1]' } as Learning;
  expect(sourceLink({ url: `file:///${name}`, title: 'A' }, learning)).toBe(`[A](file:///${name}${end}`);
});

it('shows a row far down a table under its title and header, and as text', async () => {
  const rows = Array.from({ length: 2000 }, (_, i) => `Quay ${i},<b>|${i}</b>,${i}`);
  const page = {
    ...(await read('a.csv', `Fees in euros\nQuay,Mark,Fee\n${rows.join('\n')}`)),
    fetchedAt: '2026-01-01',
  };
  const start = page.text.indexOf('| 1003 |');
  const quote = { start, end: page.text.indexOf('\n', start) };
  const { document } = parseHTML(String(await sourcePage({}, page as unknown as StoredPage, quote)));
  const texts = (selector: string) => [...document.querySelectorAll(selector)].map(({ textContent }) => textContent);
  expect(texts('.stored > p')).toEqual(['Fees in euros']);
  expect(texts('thead th')).toEqual(['Line', 'Quay', 'Mark', 'Fee']);
  expect(texts('td mark')).toEqual(['1003', 'Quay 1000', '<b>|1000</b>', '1000']);
  expect(texts('tbody tr')[0]).toBe('⋮');
  expect(texts('tbody tr').length).toBeLessThan(1000);
});
