import { z } from 'zod';
import { lazy } from '../../domain/lazy.ts';
import { doiOfUrl, paperOf } from '../../domain/papers.ts';
import { Refusal } from '../net/failures.ts';
import { urlOf, userAgent } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import type { Provider } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { dayRange, freeSearch, keywordsOf, type RawHit, reachesSite, searchProvider } from './searches.ts';

const load = lazy(async () => {
  const { XMLParser } = await import('fast-xml-parser');
  const isArray = (name: string): boolean => ['entry', 'author', 'link'].includes(name);
  return new XMLParser({
    isArray,
    parseTagValue: false,
    ignoreAttributes: (_name, path) => !String(path).endsWith('.link'),
  });
});

const entrySchema = z.object({
  id: z.string(),
  title: z.string(),
  summary: z.string(),
  published: z.string().optional(),
  author: z.array(z.object({ name: z.string() })).default([]),
  link: z.array(z.object({ '@_title': z.string().optional(), '@_href': z.string() })).default([]),
  /** Of the journal's version, once there is one. */
  'arxiv:doi': z.string().optional(),
  'arxiv:comment': z.string().optional(),
});
const feedSchema = z.object({ feed: z.object({ entry: z.array(entrySchema).default([]) }) });

/** arXiv has no field for it: authors say so in the comment of the last version. */
const WITHDRAWN = /^\W*withdrawn\b|\b(been|is|was) withdrawn\b/i;

function hitOf(entry: z.output<typeof entrySchema>): RawHit {
  const { id, title, summary, published, author, link } = entry;
  const pdf = link.find((each) => each['@_title'] === 'pdf')?.['@_href'];
  return {
    url: (pdf ?? id).replace(/^http:(?=\/\/arxiv\.org\/)/, 'https:'),
    title,
    snippet: summary,
    date: published,
    paper: paperOf({
      authors: author.map(({ name }) => name),
      doi: entry['arxiv:doi'] ?? doiOfUrl(id),
      venue: 'arXiv',
      retracted: WITHDRAWN.test(entry['arxiv:comment'] ?? ''),
      abstractOnly: !pdf,
    }),
  };
}

export function arxiv(settings: ProviderSettings, network: Network): Provider<'search'> {
  const { baseUrl = 'https://export.arxiv.org' } = settings.arxiv ?? {};
  const lane: Lane = {
    name: 'arXiv',
    lane: 'search',
    baseUrl,
    urlSetting: 'ARXIV_BASE_URL',
    // Its terms of use: one connection, and one request every three seconds.
    concurrency: 1,
    intervalMs: 3000,
  };
  const headers = { 'user-agent': userAgent(settings.contact) };

  const search = searchProvider('arxiv', async ({ text, limit, mode, filters }, context) => {
    const words = keywordsOf(text);
    if (words.length === 0 || mode === 'sec' || !reachesSite(filters, 'https://arxiv.org')) return [];
    // An abstract seldom has every word of a query. Those that have the most come first.
    const anyWord = `(${words.map((word) => `all:"${word}"`).join(' OR ')})`;
    const range = dayRange(filters);
    const dates = range ? ` AND submittedDate:[${range.from}0000 TO ${range.to}2359]`.replaceAll('-', '') : '';
    const url = urlOf(baseUrl, '/api/query', {
      search_query: anyWord + dates,
      max_results: limit,
      sortBy: 'relevance',
    });
    const parser = await load();
    const entries = await network.call(lane, context, async (fetch) => {
      const { entry } = feedSchema.parse(parser.parse(await (await fetch(url, { headers })).text())).feed;
      // An error is a feed with one entry.
      if (entry[0]?.id.includes('/api/errors')) throw new Refusal(400, entry[0].summary);
      return entry;
    });
    context.spend(freeSearch('arxiv'));
    return entries.map(hitOf);
  });
  return { load, search };
}
