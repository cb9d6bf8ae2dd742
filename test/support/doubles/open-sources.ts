// The searches that need no key: SearXNG, Wikipedia and SEC EDGAR, each under a path of its name.
import { z } from 'zod';
import { escaped, plainRefusal, type Route } from './protocol.ts';
import { snippetOf, wordsOf } from './web.ts';

const shared = { service: 'search', isAuthorised: () => true, refuse: plainRefusal } as const;
const whole = z.string().regex(/^[1-9]\d*$/);

const searxngSchema = z.strictObject({
  q: z.string().min(1),
  format: z.literal('json'),
  categories: z.enum(['general', 'science']).optional(),
  time_range: z.enum(['day', 'week', 'month', 'year']).optional(),
});
const wikipediaSchema = z.strictObject({
  action: z.literal('query'),
  list: z.literal('search'),
  srsearch: z.string().min(1).max(300),
  srlimit: whole,
  format: z.literal('json'),
  formatversion: z.literal('2'),
});
const secSchema = z.strictObject({
  q: z.string().min(1),
  forms: z.string().min(1),
  dateRange: z.literal('custom').optional(),
  startdt: z.iso.date().optional(),
  enddt: z.iso.date().optional(),
});

export const openSourceRoutes: Route[] = [
  {
    ...shared,
    provider: 'searxng',
    pattern: /^GET \/searxng\/search$/,
    read: ({ body }) => ({ input: searxngSchema.parse(body).q }),
    serve({ input }, web) {
      // Like many of its engines, it ignores `site:`.
      const pages = web.search({ text: input.replace(/-?site:\S+/g, '') });
      const results = pages.map((page) => ({
        url: page.url,
        title: page.title,
        content: snippetOf(page),
        publishedDate: page.publishedAt ? `${page.publishedAt}T00:00:00` : null,
      }));
      return { body: { query: input, results, answers: [], suggestions: [], unresponsive_engines: [] } };
    },
  },
  {
    ...shared,
    provider: 'wikipedia',
    pattern: /^GET \/wikipedia\/w\/api\.php$/,
    read: ({ body }) => ({ input: wikipediaSchema.parse(body).srsearch }),
    serve({ input, body }, web) {
      const needed = input.includes(' OR ') ? [] : wordsOf(input);
      const search = web
        .search({ text: input, limit: Number(body.srlimit) })
        .filter((page) => needed.every((word) => wordsOf(page.markdown).includes(word)))
        .map((page, pageid) => ({
          pageid,
          title: page.title,
          snippet: escaped(snippetOf(page)).replace(/\w+/, '<span class="searchmatch">$&</span>'),
          timestamp: '2026-12-01T08:00:00Z',
        }));
      return { body: { batchcomplete: true, query: { search } } };
    },
  },
  {
    ...shared,
    provider: 'sec',
    pattern: /^GET \/sec\/LATEST\/search-index$/,
    isAuthorised: (headers) => /\S@\S/.test(headers['user-agent'] ?? ''),
    refuse(trouble, details) {
      const titles = {
        'bad-key': 'Your Request Originates from an Undeclared Automated Tool',
        'rate-limit': 'Request Rate Threshold Exceeded',
      };
      if (trouble !== 'bad-key' && trouble !== 'rate-limit') return plainRefusal(trouble, details);
      return { status: 403, body: `<html><h1>${titles[trouble]}</h1></html>` };
    },
    read: ({ body }) => ({ input: secSchema.parse(body).q }),
    serve({ input }, web) {
      const hits = web.search({ text: input }).map((page, at) => ({
        _id: `0000012345-26-00000${at}:report.htm`,
        _source: {
          ciks: ['0000012345'],
          display_names: ['Halvard Marine (HLVD)  (CIK 0000012345)'],
          form: '10-K',
          file_description: page.title,
          file_date: page.publishedAt ?? '2026-01-05',
        },
      }));
      return { body: { hits: { total: { value: hits.length }, hits } } };
    },
  },
];
