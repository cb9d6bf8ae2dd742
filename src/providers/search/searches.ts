// What the search providers have in common.
import { allowsDate, allowsUrl, covers, earliestDay, isUrl, type SourceFilters } from '../../domain/filters.ts';
import type { CallContext, SearchHit, SearchProvider, SearchQuery } from '../../domain/providers.ts';
import type { Spend } from '../../domain/usage.ts';
import { termsOf } from '../../text/terms.ts';
import { cleanText, oneLine } from '../../text/text.ts';

/** A result as a service gives it. */
export interface RawHit {
  url: string;
  title?: string | null;
  snippet?: string | null;
  date?: string | null;
}

const SNIPPET_LENGTH = 1000;

/** ISO 8601, or null for anything but a date with its year. A date with no zone is read as UTC. */
export function isoDate(text: string | null | undefined): string | null {
  if (!text || !/\b(19|20)\d\d\b/.test(text)) return null;
  const hasZone = /(Z|GMT|UTC|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/.test(text);
  const time = Date.parse(hasZone ? text : `${text}${/T\d\d:/.test(text) ? 'Z' : ' UTC'}`);
  return Number.isNaN(time) ? null : new Date(time).toISOString();
}

/** The results that are web addresses, each once. */
export function hitsOf(results: RawHit[]): SearchHit[] {
  const hits = new Map<string, SearchHit>();
  for (const { url, title, snippet, date } of results) {
    if (!isUrl(url) || !URL.canParse(url) || hits.has(url)) continue;
    hits.set(url, {
      url: cleanText(url),
      title: oneLine(cleanText(title ?? '')) || url,
      snippet: oneLine(cleanText((snippet ?? '').slice(0, SNIPPET_LENGTH))),
      publishedAt: isoDate(date),
    });
  }
  return [...hits.values()];
}

/** Services ignore filters without saying so, so each one's results are filtered here as well. */
export function searchProvider(
  name: string,
  find: (query: SearchQuery, context: CallContext) => Promise<RawHit[]>,
): SearchProvider {
  return {
    name,
    async search(query, context) {
      const { filters, limit } = query;
      const now = new Date();
      return hitsOf(await find(query, context))
        .filter((hit) => allowsUrl(filters, hit.url) && allowsDate(filters, hit.publishedAt, now))
        .slice(0, limit);
    },
  };
}

export const freeSearch = (provider: string): Spend => ({
  kind: 'search',
  provider,
  item: 'searches',
  quantity: 1,
  usd: 0,
});

const hostOf = (entry: string): string => (isUrl(entry) ? new URL(entry).hostname : entry);

/**
 * The filters as bare hosts, with at most one list filled. A denied URL does not deny its host, so it is left out.
 * For a service with no mode of its own for filings, `sec` narrows the search to the SEC's site.
 */
export function hostFilters(
  { allow, deny }: SourceFilters,
  mode?: SearchQuery['mode'],
): Record<'allow' | 'deny', string[]> {
  if (allow.length > 0) return { allow: [...new Set(allow.map(hostOf))], deny: [] };
  return mode === 'sec' ? { allow: ['sec.gov'], deny: [] } : { allow: [], deny: deny.filter((entry) => !isUrl(entry)) };
}

/** Whether a search of this one site could give anything that the filters allow. */
export function reachesSite(filters: SourceFilters, siteUrl: string): boolean {
  const { allow, deny } = hostFilters(filters);
  const isSite = (host: string): boolean => covers(host, siteUrl);
  return !deny.some(isSite) && (allow.length === 0 || allow.some(isSite));
}

/** The first and last day that the filters allow, as YYYY-MM-DD, or nothing when they set no date. */
export function dayRange(filters: SourceFilters): { from: string; to: string } | undefined {
  const now = new Date();
  const from = earliestDay(filters, now);
  if (!from && !filters.before) return undefined;
  return { from: from ?? '1970-01-01', to: filters.before ?? now.toISOString().slice(0, 10) };
}

/** YYYY-MM-DD as MM/DD/YYYY. */
export const usDate = (day: string): string => `${day.slice(5, 7)}/${day.slice(8, 10)}/${day.slice(0, 4)}`;

/** The words that carry a query, without stop words or anything that a search syntax would take for an operator. */
export function keywordsOf(text: string): string[] {
  const words = text.toLowerCase().match(/[\p{L}\p{N}\p{M}]+(?:[-.][\p{L}\p{N}\p{M}]+)*/gu) ?? [];
  return [...new Set(words)].filter((word) => termsOf(word).length > 0).slice(0, 12);
}
