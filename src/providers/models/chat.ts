// The chat completions protocol, as OpenRouter and every OpenAI-compatible server speak it.
import type OpenAI from 'openai';
import { z } from 'zod';
import { ResearchError } from '../../domain/errors.ts';
import { lazy } from '../../domain/lazy.ts';
import type { CallContext, Embedder, HostedRequest, ModelReply, ModelRequest } from '../../domain/providers.ts';
import { estimateTokens } from '../../text/text.ts';
import { type NamedModel, quotaSpent, Refusal, type Service } from '../net/failures.ts';
import type { Lane, Network } from '../net/network.ts';
import type { RawHit } from '../search/searches.ts';
import { type ChatDialect, chatBody, FULL_DIALECT, plainerDialect } from './chat-dialect.ts';
import { embedder, embeddingPolicy, splitThinking } from './models.ts';
import type { PriceList, Tokens } from './prices.ts';

export const loadChatSdk = lazy(() => import('openai'));

export interface ChatServer {
  provider: string;
  service: Service;
  concurrency: number;
  prices: PriceList;
  deadlineMs(maxOutputTokens?: number): number;
  /** How the first request to a model is worded, where that differs from the full protocol. */
  dialect(model: string): Partial<ChatDialect>;
}

export interface ChatReply {
  reply: ModelReply;
  model: string;
  tokens: Tokens;
  /** All that the server says the call cost, search fees included. */
  reportedUsd: number | undefined;
  citations: RawHit[];
  searches: number | undefined;
}

export interface ChatClient {
  /** `extra` joins the request's body. The caller reports what was spent. */
  chat(
    model: NamedModel,
    request: ModelRequest | HostedRequest,
    context: CallContext,
    extra?: object,
  ): Promise<ChatReply>;
  embedder(model: string): Embedder;
}

const count = z.number().nullish();
const text = z.string().nullish();
const errorSchema = z.object({ code: z.unknown().optional() });
const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  cost: count,
  prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
  /** DeepSeek's name for the cached tokens. */
  prompt_cache_hit_tokens: count,
  completion_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
  server_tool_use_details: z.object({ web_search_requests: count }).nullish(),
});
/** Mistral and some gateways send a list of parts, whose reasoning may be a list again. */
const partsSchema = z.array(z.object({ type: text, text, thinking: z.union([text, z.array(z.object({ text }))]) }));
const contentSchema = z.union([
  text.transform((whole) => [{ type: 'text', text: whole, thinking: null }]),
  partsSchema,
]);
const choiceSchema = z.object({
  finish_reason: text,
  message: z.object({
    content: contentSchema,
    reasoning: text,
    reasoning_content: text,
    annotations: z
      .array(z.object({ url_citation: z.object({ url: z.string(), title: text, content: text }).optional() }))
      .nullish(),
  }),
});
const completionSchema = z.object({
  model: text,
  choices: z.tuple([choiceSchema], z.unknown()),
  usage: usageSchema.nullish(),
});
const embeddingsSchema = z.object({
  data: z.array(z.object({ index: z.number().default(0), embedding: z.array(z.number()).min(1) })),
  usage: usageSchema.nullish(),
});
const failureSchema = z.union([
  z.object({ error: errorSchema.loose() }),
  z
    .object({
      choices: z.tuple([z.object({ finish_reason: z.literal('error'), error: errorSchema.loose().default({}) })]),
    })
    .transform(({ choices }) => choices[0]),
]);

/** Once the model has started, a failure arrives inside HTTP 200. */
function throwIfFailed(reply: unknown): void {
  const { data } = failureSchema.safeParse(reply);
  if (data) throw new Refusal(Number(data.error.code) || 502, JSON.stringify(data));
}

/** The server refused a part of the request that it can do without. */
class Unsupported extends ResearchError {
  readonly plainer: ChatDialect;

  constructor(refusal: Refusal, plainer: ChatDialect) {
    super('failed', 'request-refused', refusal.message);
    this.plainer = plainer;
  }
}

function explain(service: Service, { status, body, message }: Refusal): Error | undefined {
  if (status === 429 && /per[- ]day/i.test(body)) {
    return quotaSpent(
      `${service.name}'s daily quota for ${service.model?.name} is spent (${message}). Resume tomorrow.`,
    );
  }
  if (status === 403 && /moderation|flagged/i.test(body)) {
    return new ResearchError('failed', 'request-refused', `${service.name} answered ${message}`);
  }
  return undefined;
}

export function chatClient(server: ChatServer, network: Network): ChatClient {
  const { provider, service, prices } = server;
  /** What each model's server has been found to accept. */
  const dialects = new Map<string, ChatDialect>();

  async function call<Reply>(
    lane: Partial<Lane> & { model: NamedModel },
    schema: z.ZodType<Reply>,
    context: CallContext,
    send: (client: OpenAI) => Promise<unknown>,
  ): Promise<Reply> {
    const { OpenAI } = await loadChatSdk();
    const full = { ...service, lane: lane.model.name, concurrency: server.concurrency, ...lane };
    const explainAll = (refusal: Refusal): Error | undefined => explain(full, refusal) ?? lane.explain?.(refusal);
    return network.call({ ...full, explain: explainAll }, context, async (fetch) => {
      // The SDK insists on a key, which local servers ignore. Its own time limit is put beyond ours.
      const access = { baseURL: service.baseUrl, apiKey: service.apiKey ?? 'none', organization: null, project: null };
      const reply = await send(new OpenAI({ ...access, fetch, maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: 'off' }));
      throwIfFailed(reply);
      return schema.parse(reply);
    });
  }

  const chat: ChatClient['chat'] = async (model, request, context, extra) => {
    const dialect = dialects.get(model.name) ?? { ...FULL_DIALECT, ...server.dialect(model.name) };
    const body = { model: model.name, ...chatBody(request, dialect), ...extra };
    const explainRequest = (refusal: Refusal): Error | undefined => {
      if (![400, 404, 422, 500, 501].includes(refusal.status)) return undefined;
      if (request.images?.length && /image|vision|multimodal/i.test(refusal.body)) {
        const fix = `Name a model that can in ${model.setting}.`;
        return new ResearchError(
          'failed',
          'request-refused',
          `${model.name} cannot see images (${refusal.message}). ${fix}`,
        );
      }
      const plainer = plainerDialect(dialect, request, refusal.body);
      return plainer && new Unsupported(refusal, plainer);
    };
    const lane = { model, deadlineMs: server.deadlineMs(request.maxOutputTokens), explain: explainRequest };
    try {
      const completion = await call(lane, completionSchema, context, (client) =>
        client.chat.completions.create(body as OpenAI.ChatCompletionCreateParamsNonStreaming),
      );
      return readCompletion(completion, model, request);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      context.log.info({ model: model.name, reason: error.message, ...error.plainer }, 'Asking in a plainer way');
      // Calls that were refused together must not undo what a quicker one has learnt since.
      if ((dialects.get(model.name) ?? dialect) === dialect) dialects.set(model.name, error.plainer);
      return chat(model, request, context, extra);
    }
  };

  return {
    chat,
    embedder: (name) =>
      embedder({
        provider,
        model: name,
        batchSize: 64,
        prices,
        async embed(input, purpose, context) {
          const lane = {
            model: { name, setting: 'EMBEDDING_MODEL' },
            deadlineMs: 120_000,
            ...embeddingPolicy(purpose),
          };
          // Left to itself the SDK asks for base64, and garbles the numbers of a server that sends floats.
          const { data, usage } = await call(lane, embeddingsSchema, context, (client) =>
            client.embeddings.create({ model: name, input, encoding_format: 'float' }),
          );
          const vectors = data.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding);
          return { vectors, tokens: usage?.prompt_tokens ?? undefined, usd: usage?.cost ?? undefined };
        },
      }),
  };
}

function readCompletion(
  { model, choices: [choice], usage }: z.output<typeof completionSchema>,
  asked: NamedModel,
  request: ModelRequest | HostedRequest,
): ChatReply {
  const { content: parts, reasoning, reasoning_content, annotations } = choice.message;
  const joined = (list: { text?: string | null }[]): string => list.map((part) => part.text ?? '').join('');
  const content = joined(parts.filter(({ type }) => (type ?? 'text').endsWith('text')));
  const thoughts = joined(parts.flatMap(({ thinking }) => (Array.isArray(thinking) ? thinking : { text: thinking })));
  const { text, thinking } = splitThinking(content);
  const finishReason = choice.finish_reason ?? 'stop';
  const reasoningTokens = usage?.completion_tokens_details?.reasoning_tokens ?? 0;
  return {
    reply: {
      text,
      thinking: (request.showThinking && (reasoning || reasoning_content || thoughts || thinking)) || null,
      finishReason,
      complete: ['stop', 'eos'].includes(finishReason) && text.trim() !== '',
    },
    model: model || asked.name,
    // A server that counts nothing must still use up a token budget.
    tokens: {
      input: usage?.prompt_tokens ?? estimateTokens(request.system + request.prompt),
      cached: usage?.prompt_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens ?? 0,
      cacheWrites: usage?.prompt_tokens_details?.cache_write_tokens ?? 0,
      output: Math.max(0, (usage?.completion_tokens ?? estimateTokens(content)) - reasoningTokens),
      reasoning: reasoningTokens,
    },
    reportedUsd: usage?.cost ?? undefined,
    citations: (annotations ?? []).flatMap(({ url_citation: cited }) =>
      cited ? { ...cited, snippet: cited.content } : [],
    ),
    searches: usage?.server_tool_use_details?.web_search_requests ?? undefined,
  };
}
