import type Anthropic from '@anthropic-ai/sdk';
import { z } from 'zod';
import { ResearchError } from '../../domain/errors.ts';
import { lazy, lazySync } from '../../domain/lazy.ts';
import type { CallContext, ModelReply, ModelRequest } from '../../domain/providers.ts';
import { type NamedModel, noCredit, type Refusal, type Service } from '../net/failures.ts';
import type { Network } from '../net/network.ts';
import { keyedService, type Provider } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { languageModel, modelDeadlineMs, portableSchema, rolesOf } from './models.ts';
import { modelSpend, priceList } from './prices.ts';

const UNKNOWN_CONTEXT_TOKENS = 200_000;
const MAX_OUTPUT_TOKENS = 64_000;

const load = lazy(async () => {
  const [{ Anthropic }, { jsonSchemaOutputFormat }] = await Promise.all([
    import('@anthropic-ai/sdk'),
    import('@anthropic-ai/sdk/helpers/json-schema'),
  ]);
  return { Anthropic, jsonSchemaOutputFormat };
});

const count = z.number().nullish();
const replySchema = z.object({
  model: z.string(),
  stop_reason: z.string().nullish(),
  content: z.array(z.object({ text: z.string().default(''), thinking: z.string().default('') })),
  usage: z.object({
    input_tokens: z.number(),
    output_tokens: z.number(),
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
    output_tokens_details: z.object({ thinking_tokens: count }).nullish(),
  }),
});

/** Older models refuse an effort, and any model may refuse a schema as too complex. */
type Extra = 'effort' | 'schema';
const COMPLAINTS: Record<Extra, RegExp> = { effort: /effort|thinking/i, schema: /schema|grammar|output.{0,8}format/i };

class Unsupported extends ResearchError {
  readonly extra: Extra;

  constructor(refusal: Refusal, extra: Extra) {
    super('failed', 'request-refused', refusal.message);
    this.extra = extra;
  }
}

function explain(service: Service, refusal: Refusal, sent: Extra[]): Error | undefined {
  const { status, message } = refusal;
  if (status !== 400) return undefined;
  if (/credit balance|usage limits/i.test(message)) return noCredit(service, message);
  const extra = sent.find((name) => COMPLAINTS[name].test(message));
  return extra && new Unsupported(refusal, extra);
}

async function bodyOf(
  model: string,
  request: ModelRequest,
  extras: Extra[],
): Promise<Anthropic.MessageCreateParamsNonStreaming> {
  const { system, prompt, images = [], effort, showThinking, maxOutputTokens } = request;
  const schema = request.schema && { ...portableSchema(request.schema), type: 'object' as const };
  const { jsonSchemaOutputFormat } = await load();
  const format =
    schema && extras.includes('schema')
      ? { type: 'json_schema' as const, schema: jsonSchemaOutputFormat(schema).schema }
      : undefined;
  const text =
    schema && !format ? `${prompt}\n\nReply with JSON only, to this schema: ${JSON.stringify(schema)}` : prompt;
  const pictures = images.map(({ mediaType, base64 }) => ({
    type: 'image' as const,
    source: { type: 'base64' as const, media_type: mediaType, data: base64 },
  }));
  const thinks = extras.includes('effort');
  return {
    model,
    max_tokens: Math.min(maxOutputTokens, MAX_OUTPUT_TOKENS),
    // Only what is marked is cached. A mark on a text that is too short to cache costs nothing.
    system: system ? [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }] : undefined,
    messages: [{ role: 'user', content: [...pictures, { type: 'text', text }] }],
    thinking: thinks ? { type: 'adaptive', display: showThinking ? 'summarized' : 'omitted' } : undefined,
    output_config: thinks || format ? { effort: thinks ? effort : undefined, format } : undefined,
  };
}

export function anthropic(settings: ProviderSettings, network: Network): Provider<'model' | 'embedder'> {
  const service = keyedService(
    'Anthropic',
    settings.anthropic,
    'https://api.anthropic.com',
    'https://platform.claude.com',
  );
  const { model = 'claude-sonnet-5-5', fastModel = 'claude-haiku-5-5' } = settings.anthropic ?? {};
  const prices = priceList(settings, { providerId: 'anthropic' });
  const takeNoEffort = new Set<string>();

  async function send(
    named: NamedModel,
    request: ModelRequest,
    context: CallContext,
    extras: Extra[],
  ): Promise<z.output<typeof replySchema>> {
    const [{ Anthropic }, body] = await Promise.all([load(), bodyOf(named.name, request, extras)]);
    const lane = {
      ...service,
      model: named,
      lane: named.name,
      concurrency: 32,
      deadlineMs: modelDeadlineMs(body.max_tokens),
      explain: (refusal: Refusal) => explain(service, refusal, extras),
    };
    try {
      return await network.call(lane, context, async (fetch) => {
        // The SDK adds the version itself. Its own time limit is put beyond ours.
        const access = { baseURL: service.baseUrl.replace(/\/v1$/, ''), apiKey: service.apiKey, authToken: null };
        const client = new Anthropic({ ...access, fetch, maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: 'off' });
        return replySchema.parse(await client.messages.create(body));
      });
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      context.log.info({ model: named.name, reason: error.message }, 'Asking in a plainer way');
      if (error.extra === 'effort') takeNoEffort.add(named.name);
      return send(
        named,
        request,
        context,
        extras.filter((extra) => extra !== error.extra),
      );
    }
  }

  async function generate(named: NamedModel, request: ModelRequest, context: CallContext): Promise<ModelReply> {
    const extras: Extra[] = [
      ...(takeNoEffort.has(named.name) ? [] : ['effort' as const]),
      ...(request.schema ? ['schema' as const] : []),
    ];
    const { model: served, content, stop_reason: finishReason, usage } = await send(named, request, context, extras);
    const [cached, cacheWrites] = [usage.cache_read_input_tokens ?? 0, usage.cache_creation_input_tokens ?? 0];
    const reasoning = usage.output_tokens_details?.thinking_tokens ?? 0;
    // Unlike others, Anthropic leaves what touched its cache out of the input's count.
    const input = usage.input_tokens + cached + cacheWrites;
    const tokens = { input, cached, cacheWrites, output: usage.output_tokens - reasoning, reasoning };
    context.spend(modelSpend('anthropic', served, tokens, prices.usd(named.name, tokens)));
    const text = content.map((block) => block.text).join('');
    return {
      text,
      thinking: (request.showThinking && content.map((block) => block.thinking).join('')) || null,
      finishReason: finishReason ?? 'unknown',
      complete: finishReason === 'end_turn' && text.trim() !== '',
    };
  }

  return {
    load,
    model(override) {
      const roles = rolesOf('ANTHROPIC', { model, fastModel }, override);
      const sizeOf = ({ name }: NamedModel): number => prices.contextTokens(name) ?? UNKNOWN_CONTEXT_TOKENS;
      const contextTokens = lazySync(() => Math.min(sizeOf(roles.main), sizeOf(roles.fast)));
      return languageModel({ roles, prices, contextTokens, generate });
    },
    embedder: () => null,
  };
}
