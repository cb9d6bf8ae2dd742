// What the search providers have in common.
import { allowsDate, allowsUrl, covers, earliestDay, isUrl, type SourceFilters } from '../../domain/filters.ts';
import type { Paper } from '../../domain/papers.ts';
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
  /** The page's text, where the service sends it. `partial` when it is only a part. */
  page?: { text?: string | null; partial?: boolean };
  paper?: Paper;
}

/** A paper's snippet is its abstract, which may be all that is ever read of it. */
const SNIPPET_LENGTH = { page: 1000, paper: 10_000 };
export const MAX_PAGE_LENGTH = 4_000_000;
/** Where `--mode academic` looks on a search of the whole web. */
const SCHOLARLY_HOSTS = (
  'arxiv.org nih.gov nature.com science.org sciencedirect.com springer.com wiley.com ieee.org acm.org plos.org ' +
  'oup.com biorxiv.org medrxiv.org ssrn.com nber.org'
).split(' ');

/** ISO 8601, or null for anything but a date with its year. A date with no zone is read as UTC. */
export function isoDate(text: string | null | undefined): string | null {
  if (!text || !/\b(19|20)\d\d\b/.test(text)) return null;
  const hasZone = /(Z|GMT|UTC|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/.test(text);
  const time = Date.parse(hasZone ? text : `${text}${/T\d\d:/.test(text) ? 'Z' : ' UTC'}`);
  return Number.isNaN(time) ? null : new Date(time).toISOString();
}

function hitOf({ url, title, snippet, date, page, paper }: RawHit): SearchHit {
  const hit = {
    url: cleanText(url),
    title: oneLine(cleanText(title ?? '')) || url,
    publishedAt: isoDate(date),
  };
  const text = cleanText(page?.text?.slice(0, MAX_PAGE_LENGTH) ?? '');
  const partial = Boolean(page?.partial) || (page?.text?.length ?? 0) > MAX_PAGE_LENGTH;
  return {
    ...hit,
    snippet: oneLine(cleanText((snippet ?? '').slice(0, SNIPPET_LENGTH[paper ? 'paper' : 'page']))),
    ...(text.trim() && { page: { ...hit, text, format: 'markdown', partial } }),
    ...(paper && { paper }),
  };
}

/** The results that are web addresses, each once. A paper with no abstract and no open text has nothing to read. */
export function hitsOf(results: RawHit[]): SearchHit[] {
  const hits = new Map<string, SearchHit>();
  for (const result of results) {
    const { url, paper, snippet } = result;
    if (!isUrl(url) || !URL.canParse(url) || hits.has(url) || (paper?.abstractOnly && !snippet)) continue;
    hits.set(url, hitOf(result));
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
 * A mode narrows the search to the SEC's site, or to scholarly ones.
 */
export function hostFilters(
  { allow, deny }: SourceFilters,
  mode?: SearchQuery['mode'],
): Record<'allow' | 'deny', string[]> {
  if (allow.length > 0) return { allow: [...new Set(allow.map(hostOf))], deny: [] };
  if (mode === 'sec') return { allow: ['sec.gov'], deny: [] };
  const denied = deny.filter((entry) => !isUrl(entry));
  if (mode !== 'academic') return { allow: [], deny: denied };
  return {
    allow: SCHOLARLY_HOSTS.filter((host) => !denied.some((entry) => covers(entry, `https://${host}`))),
    deny: [],
  };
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
  const words = text.match(/[\p{L}\p{N}\p{M}]+(?:[-.][\p{L}\p{N}\p{M}]+)*/gu) ?? [];
  // In capitals a stop word is a name, such as WHO, unless it is an operator.
  const carriers = words.filter((word) => termsOf(word).length > 0 && !/^(AND|OR|NOT|ANDNOT)$/.test(word));
  return [...new Set(carriers.map((word) => word.toLowerCase()))].slice(0, 12);
}
