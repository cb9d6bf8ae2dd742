import { z } from 'zod';
import { hasBearerKey, plainRefusal, type Route, searchAndSpeak } from './protocol.ts';
import { snippetOf, type WebPage } from './web.ts';

export const AGENT_COST = {
  currency: 'USD',
  input_cost: 0.01,
  output_cost: 0.02,
  tool_calls_cost: 0.005,
  total_cost: 0.035,
};

const date = z
  .string()
  .regex(/^\d\d\/\d\d\/\d{4}$/)
  .optional();
const filterFields = {
  search_domain_filter: z
    .array(z.string())
    .max(20)
    .refine((hosts) => new Set(hosts.map((host) => host.startsWith('-'))).size === 1, 'a mixed or empty list')
    .optional(),
  search_recency_filter: z.enum(['hour', 'day', 'week', 'month', 'year']).optional(),
  search_after_date_filter: date,
  search_before_date_filter: date,
};
const hasOneKindOfDate = (filters: any): boolean =>
  !(filters.search_recency_filter && (filters.search_after_date_filter || filters.search_before_date_filter));
const searchSchema = z
  .strictObject({
    ...filterFields,
    query: z.string().min(1),
    max_results: z.int().min(1).max(20).optional(),
    max_tokens_per_page: z.int().optional(),
  })
  .refine(hasOneKindOfDate);
const part = z.union([
  z.strictObject({ type: z.literal('input_text'), text: z.string() }),
  z.strictObject({ type: z.literal('input_image'), image_url: z.string().startsWith('data:image/') }),
]);
const agentSchema = z.strictObject({
  preset: z.enum(['fast', 'low', 'medium', 'high', 'xhigh']),
  model: z.string().optional(),
  instructions: z.string().optional(),
  input: z.array(z.strictObject({ type: z.literal('message'), role: z.literal('user'), content: z.array(part) })),
  tools: z.array(
    z.strictObject({ type: z.literal('web_search'), filters: z.strictObject(filterFields).refine(hasOneKindOfDate) }),
  ),
  max_output_tokens: z.int().min(1).optional(),
  background: z.boolean(),
  stream: z.literal(false).optional(),
});

const hostsOf = (hosts: string[] = []) => ({
  allow: hosts.filter((host) => !host.startsWith('-')),
  deny: hosts.filter((host) => host.startsWith('-')).map((host) => host.slice(1)),
});
const resultOf = (page: WebPage) => ({
  url: page.url,
  title: page.title,
  snippet: snippetOf(page),
  date: page.publishedAt ?? null,
});

/** A background job is in progress at its first poll, and complete from the second. */
export function perplexityRoutes(): Route[] {
  const shared = { provider: 'perplexity', isAuthorised: hasBearerKey, refuse: plainRefusal };
  const jobs = new Map<string, { result: object; polls: number; isCancelled?: boolean }>();
  return [
    {
      ...shared,
      service: 'search',
      pattern: /^POST \/perplexity\/search$/,
      read: ({ body }) => ({ input: searchSchema.parse(body).query }),
      serve({ body }, web) {
        const pages = web.search({ text: body.query, limit: body.max_results, ...hostsOf(body.search_domain_filter) });
        return { body: { id: 'search-1', results: pages.map(resultOf) } };
      },
    },
    {
      ...shared,
      service: 'model',
      pattern: /^POST \/perplexity\/v1\/(responses|agent)$/,
      read({ body }) {
        agentSchema.parse(body);
        return {
          model: body.model ?? `preset/${body.preset}`,
          system: body.instructions,
          input: body.input[0].content[0].text,
        };
      },
      serve(call, web, speech) {
        const { tools, background, max_output_tokens } = call.body;
        const { text, isCut, pages } = searchAndSpeak(
          call,
          web,
          speech,
          hostsOf(tools[0].filters.search_domain_filter),
          max_output_tokens,
        );
        const id = `job-${jobs.size + 1}`;
        const result = {
          id,
          object: 'response',
          model: call.model,
          status: speech.finishReason ?? (isCut ? 'incomplete' : 'completed'),
          output: [
            { type: 'search_results', queries: ['a search'], results: pages.map(resultOf) },
            { type: 'message', content: [{ type: 'output_text', text, annotations: [] }] },
          ],
          usage: { input_tokens: call.inputTokens, output_tokens: call.outputTokens, cost: AGENT_COST },
        };
        jobs.set(id, { result, polls: 0 });
        return { body: background ? { id, status: 'queued', output: [] } : result };
      },
    },
    {
      ...shared,
      service: 'other',
      pattern: /^(GET \/perplexity\/v1\/responses\/[\w-]+|POST \/perplexity\/v1\/responses\/[\w-]+\/cancel)$/,
      read: ({ path }) => ({ input: path.split('/')[4] }),
      serve({ input: id, path }) {
        const job = jobs.get(id);
        if (!job) return { status: 404, body: { error: { message: 'No such response' } } };
        if (path.endsWith('/cancel')) {
          job.isCancelled = true;
          return { body: { response_id: id, status: 'cancelling' } };
        }
        if (job.isCancelled) return { body: { id, status: 'cancelled', output: [] } };
        return { body: ++job.polls < 2 ? { id, status: 'in_progress', output: [] } : job.result };
      },
    },
    {
      ...shared,
      service: 'model',
      pattern: /^POST \/perplexity(\/async)?\/chat\/completions$/,
      read: () => ({}),
      serve: () => ({ status: 403, body: { error: { message: 'Sonar is now the Agent API' } } }),
    },
  ];
}
