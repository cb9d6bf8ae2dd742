import { z } from 'zod';
import { hasBearerKey, type Route, STATUS } from './protocol.ts';
import { snippetOf, type WebPage } from './web.ts';

const hosts = z
  .array(z.string().regex(/^[a-z0-9.-]+$/))
  .min(1)
  .optional();
const day = String.raw`\d\d?/\d\d?/\d{4}`;
const common = { origin: z.string().optional(), timeout: z.int().min(1000).max(300_000).optional() };

const searchSchema = z
  .strictObject({
    ...common,
    query: z.string().min(1).max(500),
    limit: z.int().min(1).max(100).optional(),
    tbs: z
      .string()
      .regex(new RegExp(`^(qdr:[hdwmy]|cdr:1,cd_min:${day},cd_max:${day})$`))
      .optional(),
    categories: z.array(z.enum(['research', 'pdf', 'developer', 'gov'])).optional(),
    includeDomains: hosts,
    excludeDomains: hosts,
  })
  .refine(
    (body) => !(body.includeDomains && body.excludeDomains),
    'includeDomains and excludeDomains exclude each other',
  );

const pdfParser = z.strictObject({
  type: z.literal('pdf'),
  maxPages: z.int().min(1).optional(),
  pageMarkers: z.boolean().optional(),
});
const scrapeSchema = z.strictObject({
  ...common,
  url: z.url({ protocol: /^https?$/ }),
  formats: z.array(z.literal('markdown')).optional(),
  onlyMainContent: z.boolean().optional(),
  maxAge: z.int().min(0).optional(),
  parsers: z.array(pdfParser).optional(),
});

const shared: Pick<Route, 'provider' | 'isAuthorised' | 'refuse'> = {
  provider: 'firecrawl',
  // With no header at all, the keyless allowance applies.
  isAuthorised: (headers) => headers.authorization === undefined || hasBearerKey(headers),
  refuse(trouble, { waitSeconds, reason }) {
    const errors: Partial<Record<typeof trouble, string>> = {
      'rate-limit': `Rate limit exceeded. Remaining (req/min): 0. Upgrade your plan or please retry after ${waitSeconds}s`,
      crowded: 'Concurrency limit reached',
      'daily-quota': 'Keyless daily limit reached',
      'bad-key': 'Unauthorized: Invalid token',
      'no-credit': 'Insufficient credits to perform this request.',
    };
    return { status: STATUS[trouble], body: { success: false, error: errors[trouble] ?? reason } };
  },
};

export const firecrawlRoutes: Route[] = [
  {
    ...shared,
    service: 'search',
    pattern: /^POST \/v2\/search$/,
    read: ({ body }) => ({ input: searchSchema.parse(body).query }),
    serve({ body }, web) {
      const found = web.search({
        text: body.query,
        limit: body.limit,
        allow: body.includeDomains,
        deny: body.excludeDomains,
      });
      const results = found.map((page, at) => ({
        url: page.url,
        title: page.title,
        description: snippetOf(page),
        position: at + 1,
      }));
      const group = body.categories?.includes('research') ? 'research' : 'web';
      const data = results.length > 0 ? { [group]: results } : {};
      return { body: { success: true, data, creditsUsed: 2 * Math.ceil(results.length / 10) } };
    },
  },
  {
    ...shared,
    service: 'scrape',
    pattern: /^POST \/v2\/scrape$/,
    read: ({ body }) => ({ input: scrapeSchema.parse(body).url }),
    serve({ body }, web) {
      const page: WebPage = web.get(body.url) ?? {
        url: body.url,
        title: 'Oops',
        markdown: 'We looked everywhere.',
        status: 404,
      };
      const { maxPages = Number.POSITIVE_INFINITY, pageMarkers } = body.parsers?.[0] ?? {};
      const numPages = page.pdfPages && Math.min(page.pdfPages, maxPages);
      const joint = (number: number) => (pageMarkers ? `\n\n---\n\n<!-- page ${number} -->\n\n` : '\n\n');
      const markdown = Array.from(
        { length: numPages ?? 1 },
        (_, at) => (at > 0 ? joint(at + 1) : '') + page.markdown,
      ).join('');
      const metadata = {
        title: page.title,
        sourceURL: body.url,
        url: page.url,
        statusCode: page.status ?? 200,
        contentType: numPages ? 'application/pdf' : 'text/html',
        publishedTime: page.publishedAt,
        creditsUsed: numPages ?? 1,
        numPages,
        totalPages: page.pdfPages,
        citation_doi: page.paper?.doi,
        citation_author: page.paper?.authors,
      };
      return { body: { success: true, data: { markdown, metadata } } };
    },
  },
];
