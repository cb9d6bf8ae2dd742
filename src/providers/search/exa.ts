import { z } from 'zod';
import { urlOf } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import { keyedService, type Provider } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { dayRange, hostFilters, searchProvider } from './searches.ts';

const text = z.string().nullish();
const replySchema = z.object({
  results: z.array(z.object({ url: z.string(), title: text, text, publishedDate: text })),
  costDollars: z.object({ total: z.number() }).nullish(),
});

export function exa(settings: ProviderSettings, network: Network): Provider<'search'> {
  const service = keyedService('Exa', settings.exa, 'https://api.exa.ai', 'https://dashboard.exa.ai');
  const lane: Lane = { ...service, lane: 'search', concurrency: 8, deadlineMs: 60_000 };
  const request = { url: urlOf(service.baseUrl, '/search'), headers: { 'x-api-key': service.apiKey } };

  const search = searchProvider('exa', async ({ text, limit, mode, filters }, context) => {
    const { allow, deny } = hostFilters(filters, mode);
    const range = dayRange(filters);
    const body = {
      query: text,
      numResults: Math.min(limit, 100),
      contents: { text: true },
      includeDomains: allow.length > 0 ? allow : undefined,
      excludeDomains: deny.length > 0 ? deny : undefined,
      startPublishedDate: range && `${range.from}T00:00:00.000Z`,
      endPublishedDate: range && `${range.to}T23:59:59.999Z`,
    };
    const { results, costDollars } = await network.json(lane, context, { ...request, body }, replySchema);
    context.spend({ kind: 'search', provider: 'exa', item: 'searches', quantity: 1, usd: costDollars?.total ?? null });
    return results.map(({ url, title, text, publishedDate }) => ({
      url,
      title,
      snippet: text,
      date: publishedDate,
      page: { text },
    }));
  });
  return { search };
}
