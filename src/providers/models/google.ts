// Gemini models as the Gemini API and Vertex AI both serve them. gemini.ts and vertex.ts say how each is reached.
import type {
  GenerateContentConfig,
  GoogleGenAI,
  GoogleGenAIOptions,
  GoogleSearch,
  ThinkingLevel,
} from '@google/genai';
import { z } from 'zod';
import { messageOf, ResearchError } from '../../domain/errors.ts';
import type { SourceFilters } from '../../domain/filters.ts';
import { lazy } from '../../domain/lazy.ts';
import type { CallContext, HostedAnswer, HostedRequest, ModelRequest } from '../../domain/providers.ts';
import { sum } from '../../domain/usage.ts';
import { badKey, type NamedModel, noCredit, quotaSpent, type Refusal, type Service } from '../net/failures.ts';
import type { Fetch } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import type { Provider } from '../provider.ts';
import { hitsOf } from '../search/searches.ts';
import type { ProviderSettings } from '../settings.ts';
import { embedder, embeddingPolicy, languageModel, modelDeadlineMs, portableSchema, rolesOf } from './models.ts';
import { modelSpend, priceList, searchSpends } from './prices.ts';

export interface GooglePlatform {
  id: 'gemini' | 'vertex';
  service: Service;
  clientOptions(): Promise<GoogleGenAIOptions>;
  /** How many texts one embedding request may hold. */
  embeddingBatch: number;
  /** Google Search with those of the filters that this platform takes. */
  googleSearch(filters: SourceFilters): GoogleSearch;
  enforces: HostedAnswer['enforced'];
}

const CONTEXT_TOKENS = 1_000_000;
const EMBEDDING_DIMENSIONS = 768;
const USD_PER_SEARCH = 0.014;

const load = lazy(() => import('@google/genai'));

const tokens = z.number().default(0);
const candidateSchema = z.object({
  content: z
    .object({ parts: z.array(z.object({ text: z.string().default(''), thought: z.boolean().optional() })).optional() })
    .optional(),
  finishReason: z.string().optional(),
  groundingMetadata: z
    .object({
      webSearchQueries: z.array(z.string()),
      searchEntryPoint: z.object({ renderedContent: z.string().optional() }),
      groundingChunks: z.array(
        z.object({ web: z.object({ uri: z.string(), title: z.string() }).partial().optional() }),
      ),
    })
    .partial()
    .optional(),
});
const replySchema = z
  .object({
    candidates: z.array(candidateSchema).optional(),
    promptFeedback: z.object({ blockReason: z.string().optional() }).optional(),
    modelVersion: z.string().optional(),
    usageMetadata: z
      .object({
        promptTokenCount: tokens,
        toolUsePromptTokenCount: tokens,
        cachedContentTokenCount: tokens,
        candidatesTokenCount: tokens,
        thoughtsTokenCount: tokens,
      })
      .prefault({}),
  })
  .refine((reply) => reply.candidates ?? reply.promptFeedback, 'no candidates');
const embeddingsSchema = z.object({
  embeddings: z.array(
    z.object({ values: z.array(z.number()).min(1), statistics: z.object({ tokenCount: tokens }).optional() }),
  ),
});

/** The SDK prints remarks on credentials in the environment, though it uses the ones that it is given. */
function unheard<Value>(make: () => Value): Value {
  const { warn, debug } = console;
  Object.assign(console, { warn() {}, debug() {} });
  try {
    return make();
  } finally {
    Object.assign(console, { warn, debug });
  }
}

function explain(service: Service, { status, body, message }: Refusal): Error | undefined {
  if (/API_KEY_INVALID|API key (not valid|expired)|"FAILED_PRECONDITION"/.test(body) && status === 400) {
    return badKey(service, message);
  }
  if (status === 429 && /"quotaValue":\s*"0"|limit: 0\b/.test(body)) {
    return quotaSpent(
      `${service.name} gives this project no quota for ${service.model?.name}. Turn on billing for it.`,
    );
  }
  // The delay that comes with a daily quota says nothing about when it lifts.
  if (status === 429 && /PerDay/.test(body)) {
    const fix = 'Resume after midnight Pacific Time, or turn on billing for the project.';
    return quotaSpent(`${service.name}'s daily quota for ${service.model?.name} is spent. ${fix}`);
  }
  return undefined;
}

/** A plan without Google Search answers as a rate limit does, but names no limit and no delay. */
function explainGrounding(service: Service, { status, body, message, waitMs }: Refusal): Error | undefined {
  if (status !== 429 || waitMs || !/exceeded your current quota/i.test(body) || body.includes('QuotaFailure'))
    return undefined;
  return noCredit(service, `the project has no quota for Google Search: ${message}`);
}

export function google(
  platform: GooglePlatform,
  settings: ProviderSettings,
  network: Network,
): Provider<'model' | 'embedder' | 'hosted'> {
  const { id: provider } = platform;
  const { model = 'gemini-3.8-flash', fastModel = 'gemini-3.5-flash-lite', baseUrl } = settings[provider] ?? {};
  const rolesFor = (override?: string): ReturnType<typeof rolesOf> =>
    rolesOf(provider.toUpperCase(), { model, fastModel }, override);
  const prices = priceList(settings, { providerId: 'google' });
  const client = lazy(async () => {
    const { GoogleGenAI } = await load();
    const options = { ...(await platform.clientOptions()), httpOptions: { baseUrl } };
    return unheard(() => new GoogleGenAI(options));
  });

  async function call<Reply>(
    lane: Partial<Lane> & { model: NamedModel },
    context: CallContext,
    send: (models: GoogleGenAI['models'], httpOptions: { fetch: Fetch }) => Promise<Reply>,
  ): Promise<Reply> {
    const { models } = await client();
    const service = { ...platform.service, lane: lane.model.name, concurrency: 64, ...lane };
    const explainAll = (refusal: Refusal): Error | undefined => explain(service, refusal) ?? lane.explain?.(refusal);
    return network.call({ ...service, explain: explainAll }, context, (fetch) => send(models, { fetch }));
  }

  async function generate(
    named: NamedModel,
    request: ModelRequest | HostedRequest,
    context: CallContext,
    config: GenerateContentConfig,
  ): Promise<HostedAnswer> {
    const { system, prompt, images = [], effort, showThinking, maxOutputTokens } = request;
    const pictures = images.map(({ mediaType, base64 }) => ({ inlineData: { mimeType: mediaType, data: base64 } }));
    const explainSearch = config.tools && ((refusal: Refusal) => explainGrounding(platform.service, refusal));
    const lane = { model: named, deadlineMs: modelDeadlineMs(maxOutputTokens), explain: explainSearch };
    const reply = await call(lane, context, async (models, httpOptions) => {
      const response = await models.generateContent({
        model: named.name,
        contents: [{ role: 'user', parts: [...pictures, { text: prompt }] }],
        config: {
          ...config,
          httpOptions,
          systemInstruction: system || undefined,
          maxOutputTokens,
          thinkingConfig: {
            thinkingLevel: effort.toUpperCase() as ThinkingLevel,
            includeThoughts: showThinking || undefined,
          },
          // Otherwise the SDK sends further billed requests that nobody counts.
          automaticContinuation: false,
        },
      });
      return replySchema.parse(response);
    });

    const { usageMetadata: usage, modelVersion: served = named.name } = reply;
    const used = {
      input: usage.promptTokenCount + usage.toolUsePromptTokenCount,
      cached: usage.cachedContentTokenCount,
      output: usage.candidatesTokenCount,
      reasoning: usage.thoughtsTokenCount,
    };
    // An alias moves, so the model that served is priced, unless the user priced the name that was asked for.
    const usd = (settings.prices?.[named.name] ? null : prices.usd(served, used)) ?? prices.usd(named.name, used);
    context.spend(modelSpend(provider, served, used, usd));

    const [{ content, finishReason, groundingMetadata: grounding } = {}] = reply.candidates ?? [];
    const searches = grounding?.webSearchQueries?.length ?? 0;
    for (const spend of searchSpends(provider, searches, searches * USD_PER_SEARCH)) context.spend(spend);
    const textOf = (thought: boolean): string =>
      (content?.parts ?? []).flatMap((part) => (Boolean(part.thought) === thought ? part.text : [])).join('');
    const text = textOf(false);
    return {
      text,
      thinking: (showThinking && textOf(true)) || null,
      finishReason: finishReason ?? reply.promptFeedback?.blockReason ?? 'OTHER',
      complete: finishReason === 'STOP' && text.trim() !== '',
      model: served,
      citations: hitsOf(
        (grounding?.groundingChunks ?? []).map(({ web }) => ({ url: web?.uri ?? '', title: web?.title })),
      ),
      searchSuggestions: grounding?.searchEntryPoint?.renderedContent,
      enforced: platform.enforces,
    };
  }

  /** Counting tokens is free, so it shows that a model is retired before a search is paid for on its behalf. */
  async function assertServed(named: NamedModel, context: CallContext): Promise<void> {
    const lane = { model: named, lane: 'count', tries: 1, patienceMs: -1, deadlineMs: 3000 };
    try {
      await call(lane, context, (models, httpOptions) =>
        models.countTokens({ model: named.name, contents: '.', config: { httpOptions } }),
      );
    } catch (error) {
      // A gateway that only lacks this call also says 404, but does not name the model.
      const isRetired = error instanceof ResearchError && error.code === 'model-not-found';
      if (isRetired && /\(HTTP 404:.*\bmodel.*\b(not found|no longer)/i.test(error.message)) throw error;
      context.log.debug({ model: named.name, reason: messageOf(error) }, 'Could not check a model ahead of its use');
    }
  }

  const checked = new Set<string>();
  return {
    load: client,

    model(override) {
      const roles = rolesFor(override);
      return languageModel({
        roles,
        prices,
        contextTokens: () => CONTEXT_TOKENS,
        async generate(named, request, context) {
          const { schema } = request;
          const json = schema && { responseMimeType: 'application/json', responseJsonSchema: portableSchema(schema) };
          const isFirst = named.name !== roles.fast.name && !checked.has(roles.fast.name);
          const [reply, check] = await Promise.allSettled([
            generate(named, request, context, json ?? {}),
            isFirst && assertServed(roles.fast, context),
          ]);
          if (reply.status === 'rejected') throw reply.reason;
          if (check.status === 'rejected') throw check.reason;
          checked.add(roles.fast.name);
          const { text, thinking, finishReason, complete } = reply.value;
          return { text, thinking, finishReason, complete };
        },
      });
    },

    embedder: (name = 'gemini-embedding-001') =>
      embedder({
        provider,
        model: name,
        dimensions: EMBEDDING_DIMENSIONS,
        batchSize: platform.embeddingBatch,
        prices,
        async embed(texts, purpose, context) {
          const lane = { model: { name, setting: 'EMBEDDING_MODEL' }, concurrency: 8, ...embeddingPolicy(purpose) };
          const { embeddings } = await call(lane, context, async (models, httpOptions) => {
            const taskType = purpose === 'query' ? 'RETRIEVAL_QUERY' : 'RETRIEVAL_DOCUMENT';
            // Bare strings would be joined into one item for some models.
            const contents = texts.map((text) => ({ role: 'user', parts: [{ text }] }));
            const config = { httpOptions, taskType, outputDimensionality: EMBEDDING_DIMENSIONS };
            return embeddingsSchema.parse(await models.embedContent({ model: name, contents, config }));
          });
          const counted = sum(embeddings.map(({ statistics }) => statistics?.tokenCount ?? 0));
          return { vectors: embeddings.map(({ values }) => values), tokens: counted || undefined };
        },
      }),

    hosted(override) {
      const { main } = rolesFor(override);
      return {
        name: platform.service.name,
        price: (input, output) => prices.usd(main.name, { input, output }),
        answer: (request, context) =>
          generate(main, request, context, { tools: [{ googleSearch: platform.googleSearch(request.filters) }] }),
      };
    },
  };
}
