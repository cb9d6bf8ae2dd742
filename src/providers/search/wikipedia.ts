import { z } from 'zod';
import type { CallContext } from '../../domain/providers.ts';
import { plainText } from '../../text/text.ts';
import { Refusal } from '../net/failures.ts';
import { urlOf, userAgent } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import type { Provider } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { freeSearch, keywordsOf, type RawHit, reachesSite, searchProvider } from './searches.ts';

const replySchema = z.union([
  z.object({ query: z.object({ search: z.array(z.object({ title: z.string(), snippet: z.string().default('') })) }) }),
  z.object({ error: z.object({ code: z.string(), info: z.string().default('') }) }),
]);

/** Errors come inside HTTP 200. This is the status that each would have had. */
const statusOf = (code: string): number =>
  code === 'ratelimited' ? 429 : /busy|backend|maxlag|internal/.test(code) ? 503 : 400;

export function wikipedia(settings: ProviderSettings, network: Network): Provider<'search'> {
  const { baseUrl = 'https://en.wikipedia.org' } = settings.wikipedia ?? {};
  const lane: Lane = { name: 'Wikipedia', lane: 'search', baseUrl, urlSetting: 'WIKIPEDIA_BASE_URL', concurrency: 3 };
  const headers = { 'user-agent': userAgent(settings.contact) };

  async function find(words: string, limit: number, context: CallContext): Promise<RawHit[]> {
    const query = {
      action: 'query',
      list: 'search',
      srsearch: words,
      srlimit: limit,
      format: 'json',
      formatversion: 2,
    };
    const articles = await network.call(lane, context, async (fetch) => {
      const reply = replySchema.parse(await (await fetch(urlOf(baseUrl, '/w/api.php', query), { headers })).json());
      if ('error' in reply) throw new Refusal(statusOf(reply.error.code), reply.error.info);
      return reply.query.search;
    });
    // An article's timestamp is its last edit, not a date of publication.
    return articles.map(({ title, snippet }) => ({
      url: urlOf(baseUrl, `/wiki/${encodeURI(title.replaceAll(' ', '_')).replaceAll('?', '%3F')}`),
      title,
      snippet: plainText(snippet.replace(/<[^<>]*>/g, '').replaceAll('&#039;', "'")),
    }));
  }

  const search = searchProvider('wikipedia', async ({ text, limit, mode, filters }, context) => {
    const words = keywordsOf(text);
    if (words.length === 0 || mode === 'sec' || !reachesSite(filters, baseUrl)) return [];
    // Every word must match, which a long query often cannot do.
    let hits = await find(words.join(' '), limit, context);
    if (hits.length === 0 && words.length > 2) hits = await find(words.join(' OR '), limit, context);
    context.spend(freeSearch('wikipedia'));
    return hits;
  });
  return { search };
}
