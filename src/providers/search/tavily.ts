import { z } from 'zod';
import { noCredit } from '../net/failures.ts';
import { urlOf } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import { keyedService, type Provider } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { dayRange, hostFilters, searchProvider } from './searches.ts';

const MAX_QUERY_LENGTH = 400;
/** Its own statuses: the plan's credits are spent, or the limit on paying beyond them is reached. */
const OUT_OF_CREDITS = [432, 433];

const text = z.string().nullish();
const replySchema = z.object({
  results: z.array(z.object({ url: z.string(), title: text, content: text, raw_content: text, published_date: text })),
  usage: z.object({ credits: z.number() }).nullish(),
});

export function tavily(settings: ProviderSettings, network: Network): Provider<'search'> {
  const service = keyedService('Tavily', settings.tavily, 'https://api.tavily.com', 'https://app.tavily.com');
  const lane: Lane = {
    ...service,
    lane: 'search',
    concurrency: 16,
    deadlineMs: 60_000,
    explain: ({ status, message }) => (OUT_OF_CREDITS.includes(status) ? noCredit(service, message) : undefined),
  };
  const request = { url: urlOf(service.baseUrl, '/search'), headers: { authorization: `Bearer ${service.apiKey}` } };

  const search = searchProvider('tavily', async ({ text, limit, mode, filters }, context) => {
    const { allow, deny } = hostFilters(filters, mode);
    const range = dayRange(filters);
    const body = {
      query: text.slice(0, MAX_QUERY_LENGTH),
      search_depth: 'basic',
      max_results: Math.min(limit, 20),
      include_raw_content: 'markdown',
      include_usage: true,
      include_domains: allow,
      exclude_domains: deny,
      // It refuses a range whose ends are the same day.
      start_date: range?.from,
      end_date: filters.before === range?.from ? undefined : filters.before,
    };
    const { results, usage } = await network.json(lane, context, { ...request, body }, replySchema);
    context.spend({ kind: 'search', provider: 'tavily', item: 'credits', quantity: usage?.credits || 1, usd: null });
    return results.map(({ url, title, content, raw_content, published_date }) => ({
      url,
      title,
      snippet: content,
      date: published_date,
      page: { text: raw_content },
    }));
  });
  return { search };
}
