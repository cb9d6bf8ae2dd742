// The cache of web searches.
import { and, eq, gte, lt, sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { type SearchSettings, searches } from '../../drizzle/pages.ts';
import { runs } from '../../drizzle/runs.ts';
import { filtersOf } from '../domain/filters.ts';
import { lazy } from '../domain/lazy.ts';
import type { SearchHit, SearchQuery } from '../domain/providers.ts';
import { searchIdentity } from '../text/search-identity.ts';
import { cleanText } from '../text/text.ts';
import { TERMS_VERSION } from './index/version.ts';
import { releasedSettings } from './released-search-key.ts';
import { among, type Queries, rowsOf, sha256, writing } from './sql.ts';

const REKEYED_AT_ONCE = 200;

function keyOf(provider: string, { text, mode, filters }: SearchSettings & { text: string }): string {
  const { allow, deny, recency, after, before } = filters;
  const settings = [mode, allow.toSorted(), deny.toSorted(), recency, after, before];
  return sha256(JSON.stringify([TERMS_VERSION, provider, searchIdentity(text), ...settings]));
}

/** Each mode without filters, and whatever a stored run asked for. */
async function likelySettings(db: Queries): Promise<SearchSettings[]> {
  const requests = await rowsOf<Parameters<typeof filtersOf>[0] & Pick<SearchQuery, 'mode'>>(
    db,
    sql`
      select distinct mode, domains, recency, after, before
      from ${runs}, jsonb_to_record(request) as asked (mode text, domains text[], recency text, after text, before text)`,
  );
  const unfiltered = (['web', 'academic', 'sec'] as const).map((mode) => ({ mode, domains: [] }));
  return [...unfiltered, ...requests].map((request) => ({ mode: request.mode, filters: filtersOf(request) }));
}

const outdatedSearches = (db: Queries, limit: number): Promise<(typeof searches.$inferSelect)[]> =>
  db.select().from(searches).where(lt(searches.termsVersion, TERMS_VERSION)).limit(limit);

/** Of searches that come to share a key, the newest stays. One whose settings are unknown keeps its dead key. */
async function rekeySome(tx: Queries, likely: SearchSettings[]): Promise<void> {
  const rows = await outdatedSearches(tx, REKEYED_AT_ONCE);
  if (rows.length === 0) return;
  const rekeyed = rows
    .sort((a, b) => a.searchedAt.getTime() - b.searchedAt.getTime())
    .map((row) => {
      const settings = row.settings ?? releasedSettings(row, likely);
      const key = settings ? keyOf(row.provider, { text: row.query, ...settings }) : row.key;
      return [key, { ...row, key, settings, termsVersion: TERMS_VERSION }] as const;
    });
  await tx.delete(searches).where(
    among(
      searches.key,
      rows.map(({ key }) => key),
    ),
  );
  await tx
    .insert(searches)
    .values([...new Map(rekeyed).values()])
    .onConflictDoUpdate({
      target: searches.key,
      set: {
        query: sql`excluded.query`,
        hitLimit: sql`excluded.hit_limit`,
        hits: sql`excluded.hits`,
        searchedAt: sql`excluded.searched_at`,
      },
      setWhere: sql`excluded.searched_at > ${searches.searchedAt}`,
    });
}

/** Safe to stop, and to run in several processes at once. */
async function rekeySearches(db: NodePgDatabase): Promise<void> {
  const likely = lazy(() => likelySettings(db));
  while ((await outdatedSearches(db, 1)).length > 0) {
    const settings = await likely();
    await writing(db, (tx) => rekeySome(tx, settings));
  }
}

export async function findSearch(
  db: NodePgDatabase,
  provider: string,
  query: SearchQuery,
  since: Date,
): Promise<SearchHit[] | undefined> {
  await rekeySearches(db);
  const [found] = await db
    .select({ hits: searches.hits })
    .from(searches)
    .where(
      and(
        eq(searches.key, keyOf(provider, query)),
        gte(searches.searchedAt, since),
        gte(searches.hitLimit, query.limit),
      ),
    );
  return found?.hits.slice(0, query.limit);
}

export async function saveSearch(db: Queries, provider: string, query: SearchQuery, hits: SearchHit[]): Promise<void> {
  // An empty reply is as often a provider's bad moment as the truth.
  if (hits.length === 0) return;
  const search = {
    query: cleanText(query.text),
    hitLimit: query.limit,
    // A page that came with a hit is stored once, as a page, if it is read.
    hits: hits.map(({ url, title, snippet, publishedAt, paper }) => ({
      url: cleanText(url),
      title: cleanText(title),
      snippet: cleanText(snippet),
      publishedAt,
      paper,
    })),
    searchedAt: new Date(),
  };
  const settings = { mode: query.mode, filters: query.filters };
  await db
    .insert(searches)
    .values({ key: keyOf(provider, query), provider, settings, termsVersion: TERMS_VERSION, ...search })
    .onConflictDoUpdate({ target: searches.key, set: search });
}
