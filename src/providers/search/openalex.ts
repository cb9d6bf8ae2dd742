import { z } from 'zod';
import { ResearchError } from '../../domain/errors.ts';
import { type Paper, paperOf } from '../../domain/papers.ts';
import { SEARCH_PRICES } from '../../domain/provider-names.ts';
import type { CallContext } from '../../domain/providers.ts';
import { quotaSpent, Setback } from '../net/failures.ts';
import { urlOf, userAgent } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import type { Provider } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { markupText } from './markup.ts';
import { dayRange, keywordsOf, type RawHit, searchProvider } from './searches.ts';

const USD_PER_SEARCH = SEARCH_PRICES.openalex.usd;

const text = z.string().nullish();
const locationSchema = z
  .object({ landing_page_url: text, pdf_url: text, source: z.object({ display_name: text }).nullish() })
  .nullish();
const workSchema = z.object({
  id: z.string(),
  doi: text,
  display_name: text,
  publication_date: text,
  is_retracted: z.boolean().nullish(),
  authorships: z.array(z.object({ author: z.object({ display_name: text }).nullish() })).nullish(),
  primary_location: locationSchema,
  best_oa_location: locationSchema,
  /** Each word of the abstract, with its places. */
  abstract_inverted_index: z.record(z.string(), z.array(z.number())).nullish(),
});
const FIELDS = Object.keys(workSchema.shape).join(',');
const listSchema = z.object({ results: z.array(workSchema) });
type Work = z.output<typeof workSchema>;

const abstractOf = ({ abstract_inverted_index: index }: Work): string =>
  Object.entries(index ?? {})
    .flatMap(([word, places]) => places.map((place) => ({ word, place })))
    .sort((a, b) => a.place - b.place)
    .map(({ word }) => word)
    .join(' ');

const openUrlOf = ({ best_oa_location: open }: Work): string | null | undefined =>
  open?.pdf_url ?? open?.landing_page_url;

const recordOf = (work: Work): Paper =>
  paperOf({
    title: work.display_name,
    authors: work.authorships?.map(({ author }) => author?.display_name),
    doi: work.doi,
    venue: work.primary_location?.source?.display_name,
    retracted: work.is_retracted,
    abstractOnly: !openUrlOf(work),
  });

const hitOf = async (work: Work): Promise<RawHit> => ({
  url: openUrlOf(work) ?? work.primary_location?.landing_page_url ?? work.doi ?? work.id,
  title: await markupText(work.display_name ?? ''),
  snippet: await markupText(abstractOf(work)),
  date: work.publication_date,
  paper: recordOf(work),
});

export function openalex(settings: ProviderSettings, network: Network): Provider<'search' | 'record'> {
  const { apiKey, baseUrl = 'https://api.openalex.org' } = settings.openalex ?? {};
  const lane: Lane = {
    name: 'OpenAlex',
    lane: 'search',
    baseUrl,
    urlSetting: 'OPENALEX_BASE_URL',
    apiKey,
    keySetting: 'OPENALEX_API_KEY',
    concurrency: 8,
    explain({ status, body, message }) {
      if (status === 403 && /rate limit/i.test(body)) return new Setback('rate-limit', `OpenAlex answered ${message}`);
      if (status !== 429 || !/budget|daily/i.test(body)) return undefined;
      const fix = apiKey
        ? 'add credit to OPENALEX_API_KEY'
        : 'set OPENALEX_API_KEY: a free key allows ten times as much';
      return quotaSpent(`OpenAlex's daily allowance is spent. Resume after midnight UTC, or ${fix}.`);
    },
  };
  const request = (path: string, query = {}): { url: string; headers: Record<string, string> } => ({
    url: urlOf(baseUrl, path, { ...query, select: FIELDS, api_key: apiKey }),
    headers: { 'user-agent': userAgent(settings.contact) },
  });

  const search = searchProvider('openalex', async ({ text, limit, mode, filters }, context) => {
    const words = keywordsOf(text);
    if (words.length === 0 || mode === 'sec') return [];
    const range = dayRange(filters);
    const filter = range && `from_publication_date:${range.from},to_publication_date:${range.to}`;
    let searches = 0;
    async function find(terms: string): Promise<Work[]> {
      const query = { search: terms, filter, per_page: Math.min(limit, 100) };
      const { results } = await network.json(lane, context, request('/works', query), listSchema);
      const usd = apiKey ? USD_PER_SEARCH : 0;
      context.spend({ kind: searches++ ? 'fee' : 'search', provider: 'openalex', item: 'searches', quantity: 1, usd });
      return results;
    }
    // Every word must match, which a long query often cannot do.
    const works = await find(words.join(' '));
    return Promise.all((works.length === 0 && words.length > 2 ? await find(words.join(' OR ')) : works).map(hitOf));
  });

  /** Looking one work up is free, also once the day's searches are spent. */
  async function record(doi: string, context: CallContext): Promise<Paper | undefined> {
    const path = `/works/doi:${encodeURIComponent(doi).replaceAll('%2F', '/')}`;
    try {
      const brief = { ...lane, lane: 'record', tries: 3, patienceMs: 5000 };
      return recordOf(await network.json(brief, context, request(path), workSchema));
    } catch (error) {
      if (error instanceof ResearchError && error.code === 'bad-endpoint') return undefined;
      throw error;
    }
  }

  return { search, record };
}
