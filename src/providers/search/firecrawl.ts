import type { FirecrawlClient } from '@mendable/firecrawl-js';
import { z } from 'zod';
import { ResearchError } from '../../domain/errors.ts';
import type { SourceFilters } from '../../domain/filters.ts';
import { lazy } from '../../domain/lazy.ts';
import type { CallContext, PageReader } from '../../domain/providers.ts';
import { cleanText, oneLine } from '../../text/text.ts';
import { quotaSpent, Refusal, type Service, Setback } from '../net/failures.ts';
import { type Fetch, urlOf } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import type { Provider } from '../provider.ts';
import { assertReadable } from '../readers/error-pages.ts';
import type { ProviderSettings } from '../settings.ts';
import { dayRange, hostFilters, isoDate, searchProvider, usDate } from './searches.ts';

/** Each page of a PDF costs a credit. */
const MAX_PDF_PAGES = 30;
const MAX_PAGE_LENGTH = 4_000_000;
const MAX_QUERY_LENGTH = 500;
const TIMEOUT_MS = 45_000;

const load = lazy(() => import('@mendable/firecrawl-js'));

const searchSchema = z.object({
  creditsUsed: z.number().nullish(),
  data: z.object({
    web: z
      .array(z.object({ url: z.string(), title: z.string().nullish(), description: z.string().nullish() }))
      .nullish(),
  }),
});

/** A page that repeats a meta tag gives a list. */
const metaTag = z.preprocess((value) => [value].flat()[0], z.string().optional().catch(undefined));
const count = z.number().nullish();
const scrapeSchema = z.object({
  data: z.object({
    markdown: z.string().nullish(),
    metadata: z
      .object({
        title: metaTag,
        publishedTime: metaTag,
        'article:published_time': metaTag,
        statusCode: count,
        creditsUsed: count,
        numPages: count,
        totalPages: count,
      })
      .partial()
      .default({}),
  }),
});

interface SdkRequest {
  url: string;
  method: string;
  headers: { toJSON(): Record<string, string> };
  data: string;
}

/**
 * Makes the SDK's request through `fetch`, and returns the whole reply. By itself the SDK cannot be aborted, drops
 * Retry-After and the credits used, and turns a reply of an unknown shape into an empty result. It has no option
 * for a transport, so this sets the adapter of its private axios instance.
 */
async function exchange(
  client: FirecrawlClient,
  { fetch, baseUrl }: { fetch: Fetch; baseUrl: string },
  request: (client: FirecrawlClient) => Promise<unknown>,
): Promise<unknown> {
  let reply: unknown;
  const { defaults } = (client as unknown as { http: { instance: { defaults: { adapter: unknown } } } }).http.instance;
  defaults.adapter = async ({ url, method, headers, data }: SdkRequest) => {
    const response = await fetch(urlOf(baseUrl, url), { method, headers: headers.toJSON(), body: data });
    const body = await response.text();
    reply = JSON.parse(body);
    if ((reply as { success?: unknown }).success === false) throw new Refusal(response.status, body);
    return { status: response.status, data: reply };
  };
  await request(client);
  return reply;
}

/** Turns Firecrawl's page markers into the form feeds that end each page of `pdf` text. */
function withPageBreaks(markdown: string): string {
  let page = 1;
  return markdown.replace(/\n\n---\n\n<!-- page (\d{1,4}) -->\n\n/g, (_, next) => {
    const breaks = '\f'.repeat(Math.max(0, Number(next) - page));
    page += breaks.length;
    return `\n${breaks}`;
  });
}

function timeFilter(filters: SourceFilters): string | undefined {
  if (filters.recency && !filters.after && !filters.before) return `qdr:${filters.recency[0]}`;
  const range = dayRange(filters);
  return range && `cdr:1,cd_min:${usDate(range.from)},cd_max:${usDate(range.to)}`;
}

export function firecrawl(settings: ProviderSettings, network: Network): Provider<'search' | 'reader'> {
  const { apiKey, baseUrl = 'https://api.firecrawl.dev', concurrency = 32 } = settings.firecrawl ?? {};
  const isCloud = !settings.firecrawl?.baseUrl || Boolean(apiKey?.startsWith('fc-'));
  const service: Service = {
    name: 'Firecrawl',
    baseUrl,
    urlSetting: 'FIRECRAWL_BASE_URL',
    apiKey,
    keySetting: 'FIRECRAWL_KEY',
  };

  function explainLimit({ status, body, message }: Refusal): Error | undefined {
    if (status !== 429 || apiKey || !/daily|per day|keyless/i.test(body)) return undefined;
    return quotaSpent(
      `Firecrawl's daily allowance without a key is spent (${message}). Set FIRECRAWL_KEY, then resume.`,
    );
  }

  async function post<Reply>(
    lane: Pick<Lane, 'lane' | 'explain'>,
    schema: z.ZodType<Reply>,
    context: CallContext,
    request: (client: FirecrawlClient) => Promise<unknown>,
  ): Promise<Reply> {
    const { FirecrawlClient } = await load();
    return network.call({ ...service, ...lane, concurrency, deadlineMs: TIMEOUT_MS + 5000 }, context, async (fetch) => {
      const client = new FirecrawlClient({ apiKey: apiKey ?? '', apiUrl: baseUrl, maxRetries: 1 });
      return schema.parse(await exchange(client, { fetch, baseUrl }, request));
    });
  }

  /** What a credit costs depends on the plan. With no key, nothing is billed. */
  const spendCredits = (context: CallContext, kind: 'search' | 'page', quantity: number): void =>
    context.spend({ kind, provider: 'firecrawl', item: 'credits', quantity, usd: apiKey ? null : 0 });

  const search = searchProvider('firecrawl', async ({ text, limit, mode, filters }, context) => {
    const { allow, deny } = hostFilters(filters, mode);
    const reply = await post({ lane: 'search', explain: explainLimit }, searchSchema, context, (client) =>
      client.search(text.slice(0, MAX_QUERY_LENGTH), {
        limit: Math.min(limit, 100),
        timeout: TIMEOUT_MS,
        tbs: timeFilter(filters),
        categories: mode === 'academic' && allow.length === 0 ? ['research'] : undefined,
        includeDomains: allow.length > 0 ? allow : undefined,
        excludeDomains: deny.length > 0 ? deny : undefined,
      }),
    );
    const results = reply.data.web ?? [];
    spendCredits(context, 'search', reply.creditsUsed ?? 2 * Math.ceil(results.length / 10));
    return results.map(({ url, title, description }) => ({ url, title, snippet: description }));
  });

  const read: PageReader['read'] = async (url, { fresh }, context) => {
    const explain = (refusal: Refusal): Error | undefined => {
      const { status, body, message, waitMs } = refusal;
      // Waiting for a free browser counts against the time limit, so a time-out may only mean a crowd.
      if (status === 408) return new Setback('timeout', `Firecrawl ran out of time on ${url}.`, waitMs);
      // 403 is a site that Firecrawl declines, and a 500 with a code is a site that is down.
      const isThisPage = [200, 400, 403].includes(status) || /"code":\s*"SCRAPE_/.test(body);
      if (!isThisPage) return explainLimit(refusal);
      return new ResearchError('failed', 'page-unreadable', `Could not read ${url}: Firecrawl answered ${message}`);
    };
    const { data } = await post({ lane: 'scrape', explain }, scrapeSchema, context, (client) =>
      client.scrape(url, {
        formats: ['markdown'],
        timeout: TIMEOUT_MS,
        maxAge: fresh ? 0 : undefined,
        // Page markers need a PDF engine that only the cloud has.
        parsers: [{ type: 'pdf', maxPages: MAX_PDF_PAGES, pageMarkers: isCloud || undefined }],
        autoResume: false,
      }),
    );
    const { title, statusCode, creditsUsed, numPages, totalPages, ...dates } = data.metadata;
    spendCredits(context, 'page', creditsUsed ?? Math.min(numPages || 1, MAX_PDF_PAGES));

    const markdown = data.markdown ?? '';
    const text = cleanText(markdown.slice(0, MAX_PAGE_LENGTH));
    const paged = numPages ? withPageBreaks(text) : text;
    const wasCapped = totalPages ? totalPages > MAX_PDF_PAGES : (numPages ?? 0) >= MAX_PDF_PAGES;
    const page = { url, title: oneLine(cleanText(title ?? '')) || url, text: paged };
    assertReadable(page, statusCode ?? undefined);
    return {
      ...page,
      format: paged === text ? 'markdown' : 'pdf',
      publishedAt: isoDate(dates.publishedTime ?? dates['article:published_time']),
      partial: wasCapped || markdown.length > MAX_PAGE_LENGTH,
    };
  };

  return { load, search, reader: { read } };
}
