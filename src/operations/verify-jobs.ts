// The steps of an audit whose cost depends on the report or a page. They take and return plain data, so that a shared
// server can run them in another process.
import { type Support, supportFinder } from '../checks/find-support.ts';
import { read } from '../checks/wording.ts';
import type { Page } from '../domain/pages.ts';
import { claimsIn } from '../report/citations.ts';

function searchPage(page: Page, claims: { text: string; quoted?: string }[]): (Support | undefined)[] {
  const find = supportFinder(page);
  return claims.map(({ text, quoted }) => find(read(text), quoted));
}

export const VERIFY_JOBS = { claimsIn, searchPage };
