// A caller cites sentence by sentence. Its reader gets one footnote for sentences that follow each other.
import type { StoredPage } from '../../domain/pages.ts';
import type { Report } from '../../domain/report.ts';
import type { Finding } from '../../domain/run.ts';
import { replaceStatements } from '../../report/structure.ts';
import { formOf } from '../../text/context.ts';
import { LONGEST_QUOTE, placeKey, verbatimFinding } from '../findings.ts';

export type Cited = Finding & { page: StoredPage; quote: string };

export const citedAt = (page: StoredPage, { start, end }: { start: number; end: number }): Cited => ({
  ...verbatimFinding(page, { start, end }),
  page,
  quote: page.text.slice(start, end),
});

const continues = (first: Cited, next: Cited): boolean =>
  first.pageId === next.pageId &&
  first.end <= next.start &&
  next.end - first.start <= LONGEST_QUOTE &&
  /^[ \t]*\n?[ \t]*$/.test(first.page.text.slice(first.end, next.start)) &&
  [first, next].every((one) => formOf(one.page, one) === 'prose');

/** The report with each run of sentences cited as one quote, and those quotes beside the given ones. */
export function withRangesJoined(
  report: Report,
  given: Map<number, Cited>,
): { report: Report; quotes: Map<number, Cited> } {
  const quotes = new Map(given);
  const ids = new Map([...given].map(([id, cited]) => [placeKey(cited), id]));
  let lastId = Math.max(0, ...given.keys());
  const idOf = (cited: Cited): number => {
    const id = ids.get(placeKey(cited)) ?? ++lastId;
    ids.set(placeKey(cited), id);
    quotes.set(id, cited);
    return id;
  };
  const joined = replaceStatements(report, (statement) => {
    const runs: Cited[] = [];
    for (const cited of statement.ids.flatMap((id) => given.get(id) ?? [])) {
      const last = runs.at(-1);
      if (last && continues(last, cited)) runs.splice(-1, 1, citedAt(last.page, { start: last.start, end: cited.end }));
      else runs.push(cited);
    }
    return [{ ...statement, ids: runs.map(idOf) }];
  });
  return { report: joined, quotes };
}
