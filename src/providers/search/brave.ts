// Brave's LLM Context endpoint. It costs what its web search does, and sends passages of each page along.

import { z } from 'zod';
import { SEARCH_PRICES } from '../../domain/provider-names.ts';
import { badKey, noCredit } from '../net/failures.ts';
import { urlOf } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import { keyedService, type Provider } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { dayRange, hostFilters, searchProvider } from './searches.ts';

const USD_PER_SEARCH = SEARCH_PRICES.brave.usd;
const MAX_QUERY = { words: 50, length: 400 };
const MAX_TOKENS = 32_768;

const replySchema = z.object({
  grounding: z.object({
    generic: z
      .array(z.object({ url: z.string(), title: z.string().nullish(), snippets: z.array(z.string()) }))
      .default([]),
  }),
  /** `age` is one date in several spellings. */
  sources: z.record(z.string(), z.object({ age: z.array(z.string()).nullish() })).default({}),
});

/** A Goggle is Brave's own language for ranking. A bare `$discard` drops whatever no other rule names. */
function goggleOf({ allow, deny }: ReturnType<typeof hostFilters>): string | undefined {
  const rules =
    allow.length > 0
      ? ['$discard', ...allow.map((host) => `$site=${host}`)]
      : deny.map((host) => `$discard,site=${host}`);
  return rules.join('\n') || undefined;
}

export function brave(settings: ProviderSettings, network: Network): Provider<'search'> {
  const service = keyedService(
    'Brave',
    settings.brave,
    'https://api.search.brave.com',
    'https://api-dashboard.search.brave.com',
  );
  const lane: Lane = {
    ...service,
    lane: 'search',
    concurrency: 8,
    explain({ body, message }) {
      if (body.includes('SUBSCRIPTION_TOKEN_INVALID')) return badKey(service, message);
      if (body.includes('OPTION_NOT_IN_PLAN')) return badKey(service, `the key is not of the Search plan: ${message}`);
      return body.includes('QUOTA_LIMITED') ? noCredit(service, message) : undefined;
    },
  };
  const request = {
    url: urlOf(service.baseUrl, '/res/v1/llm/context'),
    headers: { 'x-subscription-token': service.apiKey },
  };

  const search = searchProvider('brave', async ({ text, limit, mode, filters }, context) => {
    const range = dayRange(filters);
    const body = {
      q: text.trim().split(/\s+/, MAX_QUERY.words).join(' ').slice(0, MAX_QUERY.length),
      maximum_number_of_urls: Math.min(limit, 50),
      maximum_number_of_tokens: MAX_TOKENS,
      goggles: goggleOf(hostFilters(filters, mode)),
      freshness: range && `${range.from}to${range.to}`,
    };
    const { grounding, sources } = await network.json(lane, context, { ...request, body }, replySchema);
    context.spend({ kind: 'search', provider: 'brave', item: 'searches', quantity: 1, usd: USD_PER_SEARCH });
    return grounding.generic.map(({ url, title, snippets }) => ({
      url,
      title,
      snippet: snippets[0],
      date: sources[url]?.age?.find((date) => /^\d{4}-/.test(date)),
      page: { text: snippets.join('\n\n'), partial: true },
    }));
  });
  return { search };
}
