import { z } from 'zod';
import { ResearchError } from '../../domain/errors.ts';
import { Setback } from '../net/failures.ts';
import { urlOf, userAgent } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import { type Provider, required } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { freeSearch, hostFilters, searchProvider } from './searches.ts';

const text = z.string().nullish();
const replySchema = z.object({
  results: z.array(z.object({ url: text, title: text, content: text, publishedDate: text })),
  unresponsive_engines: z.array(z.array(z.unknown())).default([]),
});

export function searxng(settings: ProviderSettings, network: Network): Provider<'search'> {
  const address = new URL(
    required(settings.searxng?.baseUrl, 'SearXNG', 'SEARXNG_URL', 'the address of your instance'),
  );
  const login =
    address.username && Buffer.from(decodeURIComponent(`${address.username}:${address.password}`)).toString('base64');
  const headers = { 'user-agent': userAgent(settings.contact), ...(login && { authorization: `Basic ${login}` }) };
  const lane: Lane = {
    name: 'SearXNG',
    lane: 'search',
    baseUrl: `${address.origin}${address.pathname.replace(/\/search\/?$/, '')}`,
    urlSetting: 'SEARXNG_URL',
    // The engines behind it block an address that searches in bursts.
    concurrency: 4,
    tries: 8,
    explain({ status }) {
      const fix = 'Add json to search.formats in the settings.yml of the instance at SEARXNG_URL.';
      return status === 403
        ? new ResearchError('fatal', 'bad-setting', `SearXNG refused to answer in JSON. ${fix}`)
        : undefined;
    },
  };

  const search = searchProvider('searxng', async ({ text, mode, filters }, context) => {
    const { allow, deny } = hostFilters(filters, mode === 'sec' ? mode : undefined);
    const sites = [allow.map((host) => `site:${host}`).join(' OR '), ...deny.map((host) => `-site:${host}`)];
    const url = urlOf(lane.baseUrl, '/search', {
      // A word that starts with ! : or < would pick an engine, a language or a time-out.
      q: [text.replace(/(?<=^|\s)[!:<]+/g, ''), ...sites].join(' ').replace(/ +/g, ' ').trim(),
      format: 'json',
      categories: mode === 'academic' ? 'science' : undefined,
      time_range: filters.recency === 'hour' ? 'day' : filters.recency,
    });
    const { results } = await network.call(lane, context, async (fetch) => {
      const reply = replySchema.parse(await (await fetch(url, { headers })).json());
      const failed = reply.unresponsive_engines.map((engine) => engine.join(': ')).join(', ');
      // An empty list from engines that failed is not a result, and must not be stored as one.
      if (reply.results.length > 0 || !failed) return reply;
      throw new Setback('timeout', `SearXNG found nothing, and some of its engines failed (${failed}).`);
    });
    context.spend(freeSearch('searxng'));
    return results.map(({ url, title, content, publishedDate }) => ({
      url: url ?? '',
      title,
      snippet: content,
      date: publishedDate,
    }));
  });
  return { search };
}
