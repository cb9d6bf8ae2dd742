// The cache of web searches.
import { and, eq, gte } from 'drizzle-orm';
import { searches } from '../../drizzle/pages.ts';
import type { SearchHit, SearchQuery } from '../domain/providers.ts';
import { STOP_WORDS, termsOf } from '../text/terms.ts';
import { cleanText, fold, wordSet } from '../text/text.ts';
import { type Queries, sha256 } from './sql.ts';

/** Each of these belongs to the word after it: "tea not coffee" is not "coffee not tea". */
const BINDING = wordSet(`
  no not nor neither never cannot without except before after above below over under until against than more most
  off out up down only`);
const ASKING = wordSet('who when where why');
const TOKEN = /\S*"[^"]*"|\S+/g;
/** A phrase, an exclusion, `site:…`, a number, or a name with a sign in it, such as `.net`. */
const LITERAL = /["\d:<>=+#*$€£%@/~]|^[-.]\p{L}/u;

/** Equal for queries that differ only in case, word order, inflection, punctuation and stop words. */
function essenceOf(query: string): string[] {
  const written = query.match(TOKEN) ?? [];
  const tokens = written.map(fold);
  // The operands of a boolean operator depend on their places.
  if (/\b(OR|AND|NOT)\b|\|/.test(query)) return ['boolean', ...tokens];
  const parts = new Set<string>();
  const numbers: string[] = [];
  let bound = '';
  for (const [place, token] of tokens.entries()) {
    const word = token.replace(/^[([']+|[)\]',.;:?!]+$/g, '').replace(/^\w+n't$/, 'not');
    if (BINDING.has(word)) {
      bound += `${word} `;
      continue;
    }
    if (/\d/.test(word)) numbers.push(word);
    // In capitals, a stop word is a name: "vitamin A", "IT jobs".
    const literal =
      LITERAL.test(word) || ASKING.has(word) || (STOP_WORDS.has(word) && !/[a-z]/.test(written[place] ?? ''));
    for (const term of literal ? [word] : termsOf(word)) {
      parts.add(bound + term);
      bound = '';
    }
  }
  // Numbers keep their order: "upgrade 15 to 16" is not "upgrade 16 to 15".
  return parts.size === 0 ? tokens : [...[...parts].sort(), bound, ...numbers];
}

function keyOf(provider: string, { text, mode, filters }: SearchQuery): string {
  const { allow, deny, recency, after, before } = filters;
  return sha256(
    JSON.stringify([provider, essenceOf(text), mode, allow.toSorted(), deny.toSorted(), recency, after, before]),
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
