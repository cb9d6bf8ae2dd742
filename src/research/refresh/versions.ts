// Gets each earlier source as it is now, or the reason why that cannot be known.
import { type Notice, noticeOf } from '../../domain/errors.ts';
import { isUrl } from '../../domain/filters.ts';
import { lazy } from '../../domain/lazy.ts';
import type { StoredPage } from '../../domain/pages.ts';
import type { SearchHit } from '../../domain/providers.ts';
import { hitsOf } from '../investigate.ts';
import { type Ports, unlessLost } from '../ports.ts';
import type { Earlier } from './earlier.ts';

export interface Version {
  old: StoredPage;
  /** Null if it is gone. One that could not be checked stands as it was. */
  page: StoredPage | null;
  unchecked?: Notice;
}

const notChecked = (old: StoredPage, reason: string): Version => ({
  old,
  page: old,
  unchecked: { code: 'not-checked', message: `${old.url} ${reason}.` },
});

export const isWhole = ({ partial, paper }: StoredPage): boolean => !partial && !paper?.abstractOnly;

/** `unreadIds` are the files that the run's submitter could not read again. */
export async function readAgain(ports: Ports, earlier: Earlier, unreadIds: number[]): Promise<Version[]> {
  const { run, pages, knowledge, directReader, hitReader, webSearch } = ports;
  const [had, has] = [new Set(earlier.run.documentIds), new Set(run.documentIds)];
  const replacements = await pages.get(run.documentIds.filter((id) => !had.has(id)));
  const hits = lazy(async (): Promise<SearchHit[]> => {
    const queries = earlier.searches.filter(({ reach }) => reach === 'web');
    return webSearch ? (await Promise.all(queries.map(({ query }) => hitsOf(ports, webSearch, query)))).flat() : [];
  });

  async function documentNow(old: StoredPage): Promise<Version> {
    if (unreadIds.includes(old.id)) return notChecked(old, 'could not be read from disk');
    if (has.has(old.id)) return { old, page: old };
    if (had.has(old.id)) return { old, page: replacements.find(({ url }) => url === old.url) ?? null };
    return { old, page: await knowledge.latestVersion(old) };
  }

  async function pageNow(old: StoredPage): Promise<Version> {
    const { url, title, publishedAt } = old;
    // An abstract came with its search hit, and the paper's own page words it otherwise.
    const cameWithHit = old.paper?.abstractOnly && old.format === 'text';
    const hit = cameWithHit ? (await hits()).find((one) => one.url === url) : { url, title, snippet: '', publishedAt };
    if (!hit) return notChecked(old, 'was known only from a search that no longer lists it');
    const page = await pages.read(url, run.request.from.includes(url) ? directReader : hitReader, hit);
    return isWhole(old) && !isWhole(page) ? notChecked(old, 'could be read only in part') : { old, page };
  }

  return Promise.all(
    earlier.pages.map((old) =>
      (isUrl(old.url) ? pageNow(old) : documentNow(old)).catch(
        unlessLost(ports, (error) =>
          error.code === 'page-gone' ? { old, page: null } : { old, page: old, unchecked: noticeOf(error) },
        ),
      ),
    ),
  );
}
