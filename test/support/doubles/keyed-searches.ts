// Brave, Tavily and Exa, each under a path of its name. They send the pages' text along.
import { z } from 'zod';
import { API_KEY, hasBearerKey, plainRefusal, type Route, STATUS, type Trouble } from './protocol.ts';
import { snippetOf } from './web.ts';

export const EXA_USD = 0.007;

const hosts = z.array(z.string().regex(/^[a-z0-9.-]+$/));
const braveSchema = z.strictObject({
  q: z
    .string()
    .min(1)
    .max(400)
    .refine((query) => query.split(' ').length <= 50),
  maximum_number_of_urls: z.int().min(1).max(50),
  maximum_number_of_tokens: z.int().min(1024).max(32_768),
  goggles: z
    .string()
    .regex(/^(\$discard(\n\$site=[a-z0-9.-]+)+|(\$discard,site=[a-z0-9.-]+\n?)+)$/)
    .optional(),
  freshness: z
    .string()
    .regex(/^(p[dwmy]|\d{4}-\d\d-\d\dto\d{4}-\d\d-\d\d)$/)
    .optional(),
});
const tavilySchema = z
  .strictObject({
    query: z.string().min(2).max(400),
    search_depth: z.enum(['basic', 'advanced', 'fast', 'ultra-fast']),
    max_results: z.int().min(0).max(20),
    include_raw_content: z.enum(['markdown', 'text']),
    include_usage: z.boolean(),
    include_domains: hosts,
    exclude_domains: hosts,
    start_date: z.iso.date().optional(),
    end_date: z.iso.date().optional(),
  })
  .refine((body) => !body.end_date || body.start_date !== body.end_date, 'start_date and end_date cannot be the same');
const exaSchema = z.strictObject({
  query: z.string().min(1),
  numResults: z.int().min(1).max(100),
  contents: z.strictObject({ text: z.literal(true) }),
  includeDomains: hosts.min(1).optional(),
  excludeDomains: hosts.min(1).optional(),
  startPublishedDate: z.iso.datetime().optional(),
  endPublishedDate: z.iso.datetime().optional(),
});

const BRAVE_ERRORS: Partial<Record<Trouble, [number, string]>> = {
  'bad-key': [422, 'SUBSCRIPTION_TOKEN_INVALID'],
  'bad-request': [422, 'VALIDATION'],
  'rate-limit': [429, 'RATE_LIMITED'],
  'no-credit': [429, 'QUOTA_LIMITED'],
};

export const keyedSearchRoutes: Route[] = [
  {
    provider: 'brave',
    service: 'search',
    pattern: /^POST \/brave\/res\/v1\/llm\/context$/,
    isAuthorised: (headers) => headers['x-subscription-token'] === API_KEY,
    refuse(trouble, { reason }) {
      const [status, code] = BRAVE_ERRORS[trouble] ?? [STATUS[trouble], 'INTERNAL'];
      return { status, body: { type: 'ErrorResponse', error: { status, code, detail: reason } } };
    },
    read: ({ body }) => ({ input: braveSchema.parse(body).q }),
    serve({ body }, web) {
      const [allow, deny] = [/(?<=\$site=).+/g, /(?<=,site=).+/g].map((rule) => body.goggles?.match(rule) ?? []);
      const pages = web.search({ text: body.q, limit: body.maximum_number_of_urls, allow, deny });
      const generic = pages.map((page) => ({ url: page.url, title: page.title, snippets: [snippetOf(page)] }));
      const ages = pages.map(({ url, publishedAt }) => [
        url,
        { age: publishedAt ? ['A weekday', publishedAt, '9 days ago'] : null },
      ]);
      return { body: { grounding: { generic, map: [] }, sources: Object.fromEntries(ages) } };
    },
  },
  {
    provider: 'tavily',
    service: 'search',
    pattern: /^POST \/tavily\/search$/,
    isAuthorised: hasBearerKey,
    refuse: (trouble, details) => ({
      ...plainRefusal(trouble, details),
      status: trouble === 'no-credit' ? 432 : STATUS[trouble],
      body: { detail: { error: details.reason } },
    }),
    read: ({ body }) => ({ input: tavilySchema.parse(body).query }),
    serve({ body }, web) {
      const results = web
        .search({ text: body.query, limit: body.max_results, allow: body.include_domains, deny: body.exclude_domains })
        .map((page) => ({
          url: page.url,
          title: page.title,
          content: snippetOf(page),
          raw_content: page.status ? null : page.markdown,
        }));
      return { body: { query: body.query, images: [], results, usage: { credits: 1 } } };
    },
  },
  {
    provider: 'exa',
    service: 'search',
    pattern: /^POST \/exa\/search$/,
    isAuthorised: (headers) => headers['x-api-key'] === API_KEY,
    refuse: (trouble, { reason }) => ({ status: STATUS[trouble], body: { requestId: '1', error: reason } }),
    read: ({ body }) => ({ input: exaSchema.parse(body).query }),
    serve({ body }, web) {
      const results = web
        .search({ text: body.query, limit: body.numResults, allow: body.includeDomains, deny: body.excludeDomains })
        .map(({ url, title, markdown, publishedAt }) => ({
          id: url,
          url,
          title,
          text: markdown,
          publishedDate: publishedAt && `${publishedAt}T00:00:00.000Z`,
        }));
      return { body: { requestId: '1', results, costDollars: { total: EXA_USD } } };
    },
  },
];
