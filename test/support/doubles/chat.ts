// OpenRouter under /openrouter, and an OpenAI-compatible server under /openai.
import { z } from 'zod';
import { tokensIn, vectorOf } from './model.ts';
import { hasBearerKey, plainRefusal, type Route, searchAndSpeak, speak } from './protocol.ts';
import { snippetOf } from './web.ts';

/** What the OpenRouter double charges, in US dollars. */
export const ROUTER_PRICES = { token: 0.000_004, search: 0.007 };

const effort = z.enum(['low', 'medium', 'high']);
const part = z.union([
  z.strictObject({ type: z.literal('text'), text: z.string() }),
  z.strictObject({
    type: z.literal('image_url'),
    image_url: z.strictObject({ url: z.string().startsWith('data:image/') }),
  }),
]);
const jsonSchema = z.strictObject({
  name: z.string(),
  strict: z.boolean(),
  schema: z.looseObject({ type: z.literal('object') }),
});
const common = {
  model: z.string().min(1),
  messages: z
    .array(z.strictObject({ role: z.enum(['system', 'user']), content: z.union([z.string().min(1), z.array(part)]) }))
    .min(1),
  max_tokens: z.int().min(1).optional(),
  response_format: z
    .union([
      z.strictObject({ type: z.literal('json_schema'), json_schema: jsonSchema }),
      z.strictObject({ type: z.literal('json_object') }),
    ])
    .optional(),
};
const searchParameters = z
  .strictObject({
    engine: z.enum(['auto', 'native', 'exa', 'parallel', 'perplexity', 'firecrawl']),
    max_results: z.int().min(1).max(25),
    max_uses: z.int().min(1),
    allowed_domains: z.array(z.string()),
    excluded_domains: z.array(z.string()),
  })
  .partial()
  .refine((parameters) => !(parameters.allowed_domains && parameters.excluded_domains));
const schemas = {
  openai: z.strictObject({
    ...common,
    max_completion_tokens: z.int().optional(),
    reasoning_effort: effort.or(z.literal('none')).optional(),
    chat_template_kwargs: z.strictObject({ enable_thinking: z.boolean() }).optional(),
  }),
  openrouter: z.strictObject({
    ...common,
    reasoning: z.strictObject({ effort }).optional(),
    provider: z.strictObject({ require_parameters: z.boolean() }).optional(),
    tools: z
      .array(z.strictObject({ type: z.literal('openrouter:web_search'), parameters: searchParameters }))
      .optional(),
  }),
};
const embeddingsSchema = z.strictObject({
  model: z.string(),
  input: z.array(z.string().min(1)).min(1),
  encoding_format: z.literal('float'),
});

const textOf = (messages: any[], role: string): string =>
  messages
    .filter((message) => message.role === role)
    .map(({ content }) => (typeof content === 'string' ? content : content[0].text))
    .join('\n');

const complete: Route['serve'] = (call, web, speech) => {
  const { tools, max_tokens, max_completion_tokens = max_tokens } = call.body;
  // Perplexity's models search without being given a tool.
  const search = tools?.[0].parameters ?? (call.model?.startsWith('perplexity/') ? {} : undefined);
  const hosts = { allow: search?.allowed_domains, deny: search?.excluded_domains, limit: search?.max_results ?? 3 };
  const { text, isCut, pages } = search
    ? searchAndSpeak(call, web, speech, hosts, max_completion_tokens)
    : { ...speak(call, speech, max_completion_tokens), pages: undefined };
  const annotations = pages?.map((page) => ({
    type: 'url_citation',
    url_citation: { url: page.url, title: page.title, content: snippetOf(page) },
  }));
  const completion = call.outputTokens + call.reasoningTokens;
  const usage = {
    prompt_tokens: call.inputTokens,
    prompt_tokens_details: { cached_tokens: speech.cachedTokens ?? 0 },
    completion_tokens: completion,
    completion_tokens_details: { reasoning_tokens: call.reasoningTokens },
    ...(call.provider === 'openrouter' && {
      cost: (call.inputTokens + completion) * ROUTER_PRICES.token + (search ? ROUTER_PRICES.search : 0),
      server_tool_use_details: search && { web_search_requests: 1 },
    }),
  };
  const message = { role: 'assistant', content: text || null, reasoning: speech.thinking, annotations };
  const finish = speech.blockReason ? 'content_filter' : (speech.finishReason ?? (isCut ? 'length' : 'stop'));
  return { body: { id: 'chat-1', model: call.model, choices: [{ index: 0, message, finish_reason: finish }], usage } };
};

export const chatRoutes: Route[] = (['openai', 'openrouter'] as const).flatMap((provider): Route[] => {
  const shared = { provider, isAuthorised: hasBearerKey, refuse: plainRefusal };
  return [
    {
      ...shared,
      service: 'model',
      pattern: new RegExp(`^POST /${provider}/v1/chat/completions$`),
      read({ body }) {
        schemas[provider].parse(body);
        const [system, input] = [textOf(body.messages, 'system'), textOf(body.messages, 'user')];
        const spelledOut = `${system}\n${input}`.match(/schema: (\{.*\})$/m)?.[1];
        return {
          model: body.model,
          system,
          input,
          schema: body.response_format?.json_schema?.schema ?? (spelledOut && JSON.parse(spelledOut)),
        };
      },
      serve: complete,
    },
    {
      ...shared,
      service: 'embed',
      pattern: new RegExp(`^POST /${provider}/v1/embeddings$`),
      read: ({ body }) => ({ model: body.model, input: embeddingsSchema.parse(body).input.join('\n') }),
      serve({ body, input }) {
        const data = body.input.map((text: string, index: number) => ({ index, embedding: vectorOf(text, 384) }));
        // Only the indexes promise an order.
        return { body: { data: data.reverse(), usage: { prompt_tokens: tokensIn(input) } } };
      },
    },
  ];
});
