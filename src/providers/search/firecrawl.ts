import type { FirecrawlClient } from '@mendable/firecrawl-js';
import { z } from 'zod';
import { ResearchError } from '../../domain/errors.ts';
import type { SourceFilters } from '../../domain/filters.ts';
import { lazy } from '../../domain/lazy.ts';
import type { Page } from '../../domain/pages.ts';
import { paperInMetadata } from '../../domain/papers.ts';
import type { CallContext } from '../../domain/providers.ts';
import type { Spend } from '../../domain/usage.ts';
import { cleanText, oneLine } from '../../text/text.ts';
import { quotaSpent, Refusal, type Service, Setback } from '../net/failures.ts';
import { type Fetch, urlOf } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import type { Provider } from '../provider.ts';
import { assertReadable } from '../readers/error-pages.ts';
import type { ProviderSettings } from '../settings.ts';
import { dayRange, hostFilters, isoDate, MAX_PAGE_LENGTH, searchProvider, usDate } from './searches.ts';

/** Each page of a PDF costs a credit. */
const MAX_PDF_PAGES = 30;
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
        citation_publication_date: metaTag,
        statusCode: count,
        creditsUsed: count,
        numPages: count,
        totalPages: count,
      })
      .partial()
      .loose()
      .default({}),
  }),
});

type Scraped = z.output<typeof scrapeSchema>['data'];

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

const isCut = ({ metadata: { numPages, totalPages } }: Scraped, maxPages: number): boolean =>
  totalPages ? totalPages > maxPages : (numPages ?? 0) >= maxPages;

const creditsOf = ({ metadata: { creditsUsed, numPages } }: Scraped, maxPages: number): number =>
  creditsUsed ?? Math.min(numPages || 1, maxPages);

function pageOf(url: string, scraped: Scraped): Page {
  const { metadata } = scraped;
  const markdown = scraped.markdown ?? '';
  const text = cleanText(markdown.slice(0, MAX_PAGE_LENGTH));
  const paged = metadata.numPages ? withPageBreaks(text) : text;
  const page = { url, title: oneLine(cleanText(metadata.title ?? '')) || url, text: paged };
  assertReadable(page, metadata.statusCode ?? undefined);
  const paper = paperInMetadata((name) =>
    Object.entries(metadata)
      .flatMap(([tag, value]) => (name.test(tag) ? value : []))
      .filter((value) => typeof value === 'string'),
  );
  return {
    ...page,
    format: paged === text ? 'markdown' : 'pdf',
    publishedAt: isoDate(
      metadata.publishedTime ?? metadata['article:published_time'] ?? metadata.citation_publication_date,
    ),
    partial: isCut(scraped, MAX_PDF_PAGES) || markdown.length > MAX_PAGE_LENGTH,
    ...(paper && { paper }),
  };
}

function timeFilter(filters: SourceFilters): string | undefined {
  if (filters.recency && !filters.after && !filters.before) return `qdr:${filters.recency[0]}`;
  const range = dayRange(filters);
  return range && `cdr:1,cd_min:${usDate(range.from)},cd_max:${usDate(range.to)}`;
}

export function firecrawl(settings: ProviderSettings, network: Network): Provider<'search' | 'scraper'> {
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
  const spendCredits = (context: CallContext, kind: Spend['kind'], quantity: number): void =>
    context.spend({ kind, provider: 'firecrawl', item: 'credits', quantity, usd: apiKey ? null : 0 });

  const search = searchProvider('firecrawl', async ({ text, limit, mode, filters }, context) => {
    const { allow, deny } = hostFilters(filters, mode);
    const reply = await post({ lane: 'search', explain: explainLimit }, searchSchema, context, (client) =>
      client.search(text.slice(0, MAX_QUERY_LENGTH), {
        limit: Math.min(limit, 100),
        timeout: TIMEOUT_MS,
        tbs: timeFilter(filters),
        // Its `research` category answers with records of another shape, so a mode is a list of hosts.
        includeDomains: allow.length > 0 ? allow : undefined,
        excludeDomains: deny.length > 0 ? deny : undefined,
      }),
    );
    const results = reply.data.web ?? [];
    spendCredits(context, 'search', reply.creditsUsed ?? 2 * Math.ceil(results.length / 10));
    return results.map(({ url, title, description }) => ({ url, title, snippet: description }));
  });

  async function scrape(
    url: string,
    { fresh, maxPages }: { fresh: boolean; maxPages: number },
    context: CallContext,
  ): Promise<Scraped> {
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
        parsers: [{ type: 'pdf', maxPages, pageMarkers: isCloud || undefined }],
        autoResume: false,
      }),
    );
    return data;
  }

  return {
    load,
    search,
    scraper: {
      async read(url, { fresh }, context) {
        const scraped = await scrape(url, { fresh, maxPages: MAX_PDF_PAGES }, context);
        spendCredits(context, 'page', creditsOf(scraped, MAX_PDF_PAGES));
        return pageOf(url, scraped);
      },
      async readUnlessPdf(url, { fresh }, context) {
        const scraped = await scrape(url, { fresh, maxPages: 1 }, context);
        const isPdf = isCut(scraped, 1);
        spendCredits(context, isPdf ? 'fee' : 'page', creditsOf(scraped, 1));
        return isPdf ? undefined : pageOf(url, scraped);
      },
    },
  };
}
