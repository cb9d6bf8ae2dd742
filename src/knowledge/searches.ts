// The cache of web searches.
import { and, eq, gte } from 'drizzle-orm';
import { searches } from '../../drizzle/pages.ts';
import type { SearchHit, SearchQuery } from '../domain/providers.ts';
import { searchIdentity } from '../text/search-identity.ts';
import { cleanText } from '../text/text.ts';
import { type Queries, sha256 } from './sql.ts';

function keyOf(provider: string, { text, mode, filters }: SearchQuery): string {
  const { allow, deny, recency, after, before } = filters;
  return sha256(
    JSON.stringify([provider, searchIdentity(text), mode, allow.toSorted(), deny.toSorted(), recency, after, before]),
  );
}

export async function findSearch(
  db: Queries,
  provider: string,
  query: SearchQuery,
  since: Date,
): Promise<SearchHit[] | undefined> {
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
    hits: hits.map(({ url, title, snippet, publishedAt }) => ({
      url: cleanText(url),
      title: cleanText(title),
      snippet: cleanText(snippet),
      publishedAt,
    })),
    searchedAt: new Date(),
  };
  await db
    .insert(searches)
    .values({ key: keyOf(provider, query), provider, ...search })
    .onConflictDoUpdate({ target: searches.key, set: search });
}
