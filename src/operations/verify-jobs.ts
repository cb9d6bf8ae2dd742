// The steps of an audit whose cost depends on the report or a page. They take and return plain data, so that a shared
// server can run them in another process.
import { type Sought, type Support, supportFinder } from '../checks/find-support.ts';
import { type Examination, examine, type Statement } from '../checks/statements.ts';
import type { Page } from '../domain/pages.ts';
import { claimsIn } from '../report/citations.ts';
import { termsOf } from '../text/terms.ts';

/** For each claim, what the copy that fits it best has on it. */
function searchPage(copies: Page[], claims: Sought[]): Support[] {
  // A sentence seldom names its own publisher, product or year, and its page's address and date often do.
  const finders = copies.map(({ url, title, text, format, publishedAt }) => {
    const origin = [URL.parse(url)?.hostname, publishedAt?.slice(0, 10)].filter(Boolean).join(', ');
    return supportFinder({ title: origin ? `${title} (${origin})` : title, text, format });
  });
  return claims.map((claim) =>
    finders.map((find) => find(claim)).reduce((best, next) => (next.fit > best.fit ? next : best)),
  );
}

const examineAll = (statements: Statement[]): Examination[] => statements.map((statement) => examine(statement, ''));

/** For each claim, which of its sources' texts has a word of it that the others lack. */
function contributions(claims: { text: string; sources: string[] }[]): boolean[][] {
  return claims.map(({ text, sources }) => {
    const held = sources.map((source) => new Set(termsOf(source)));
    const rare = termsOf(text).filter((term) => held.filter((terms) => terms.has(term)).length === 1);
    return held.map((terms) => rare.length === 0 || rare.some((term) => terms.has(term)));
  });
}

export const VERIFY_JOBS = { claimsIn, searchPage, examineAll, contributions };
