// A program's own model and search, behind the same pacing, retries and accounts as every other provider.
import { z } from 'zod';
import type { CustomModel, CustomSearch } from '../domain/custom.ts';
import { messageOf, ResearchError, usageError } from '../domain/errors.ts';
import { type CustomName, customName } from '../domain/provider-names.ts';
import type { CallContext, LanguageModel, SearchProvider } from '../domain/providers.ts';
import { TOKENS_PER_IMAGE } from '../research/budget.ts';
import { estimateTokens } from '../text/text.ts';
import { languageModel, modelDeadlineMs, splitThinking } from './models/models.ts';
import { modelSpend, priceList } from './models/prices.ts';
import { explainFailure, Refusal, Setback } from './net/failures.ts';
import type { Lane, Network } from './net/network.ts';
import { dayRange, freeSearch, hostFilters, searchProvider } from './search/searches.ts';
import type { ProviderSettings } from './settings.ts';

const CONTEXT_TOKENS = 32_000;
const CONCURRENCY = 8;
/** What a program throws may as well be a bug as an outage, and its own client has often tried again already. */
const TRIES = 3;

const tokens = z.number().int().min(0);
const replySchema = z.preprocess(
  (reply) => (typeof reply === 'string' ? { text: reply } : reply),
  z.object({
    text: z.string(),
    usage: z.object({ inputTokens: tokens, outputTokens: tokens }).optional(),
    complete: z.boolean().default(true),
  }),
);
const text = z.string().nullish();
const hitsSchema = z.array(
  z.object({ url: z.url({ protocol: /^https?$/ }), title: text, snippet: text, publishedAt: text, text }),
);
/** As the errors of most SDKs have it. */
const refusalSchema = z.object({ status: z.number().int().min(400).max(599) });

const laneOf = (kind: 'model' | 'search', { name, concurrency = CONCURRENCY }: CustomModel | CustomSearch): Lane => ({
  name: customName(name),
  lane: kind,
  baseUrl: '',
  urlSetting: `the ${kind} that was given to openResearcher`,
  concurrency,
  tries: TRIES,
});

function failureOf(lane: Lane, error: unknown): Error {
  if (error instanceof ResearchError) return error;
  const status = refusalSchema.safeParse(error).data?.status;
  if (status) return explainFailure(lane, new Refusal(status, messageOf(error)));
  return new Setback('server', `${lane.name} failed (${messageOf(error)}). Check ${lane.urlSetting}.`);
}

function call<Reply>(
  network: Network,
  lane: Lane,
  context: CallContext,
  send: (signal: AbortSignal) => Promise<unknown>,
  schema: z.ZodType<Reply>,
): Promise<Reply> {
  return network.call(lane, context, async (_fetch, signal) => {
    let reply: unknown;
    try {
      reply = await send(signal);
    } catch (error) {
      throw failureOf(lane, error);
    }
    const parsed = schema.safeParse(reply);
    if (parsed.success) return parsed.data;
    throw explainFailure(lane, parsed.error);
  });
}

function modelOf(own: CustomModel, settings: ProviderSettings, network: Network): LanguageModel {
  const { name, price, contextTokens = CONTEXT_TOKENS } = own;
  const lane = laneOf('model', own);
  const model = { name, setting: lane.urlSetting };
  const prices = priceList({ prices: { ...settings.prices, ...(price && { [name]: price }) } }, null);
  return languageModel({
    roles: { main: model, fast: model },
    prices,
    contextTokens: () => contextTokens,
    async generate(_model, { showThinking, ...request }, context) {
      const { system, prompt, images = [], maxOutputTokens } = request;
      const { usage, complete, ...reply } = await call(
        network,
        { ...lane, model, deadlineMs: modelDeadlineMs(maxOutputTokens) },
        context,
        (signal) => own.generate({ ...request, signal }),
        replySchema,
      );
      const used = {
        input: usage?.inputTokens ?? estimateTokens(system + prompt) + images.length * TOKENS_PER_IMAGE,
        output: usage?.outputTokens ?? estimateTokens(reply.text),
      };
      context.spend(modelSpend(lane.name, name, used, prices.usd(name, used)));
      const { text, thinking } = splitThinking(reply.text);
      return {
        text,
        thinking: (showThinking && thinking) || null,
        finishReason: complete ? 'stop' : 'length',
        complete: complete && text.trim() !== '',
      };
    },
  });
}

function searchOf(own: CustomSearch, network: Network): SearchProvider {
  const lane = laneOf('search', own);
  const usd = own.price ?? 0;
  const provider = searchProvider(lane.name, async ({ text: query, limit, mode, filters }, context) => {
    const asked = { query, limit, hosts: hostFilters(filters, mode), dates: dayRange(filters) };
    const hits = await call(network, lane, context, (signal) => own.search({ ...asked, signal }), hitsSchema);
    context.spend({ ...freeSearch(lane.name), usd });
    return hits.map(({ publishedAt, text, ...hit }) => ({ ...hit, date: publishedAt, page: { text } }));
  });
  return { ...provider, customUsd: usd };
}

function named<Own extends { name: string }>(kind: 'model' | 'search', wanted: CustomName, own: Own | undefined): Own {
  if (own && customName(own.name) === wanted) return own;
  throw usageError(
    `The ${kind} ${wanted} is a program's own, and this process does not have it. Use a program that gives it to openResearcher, or ask anew with another ${kind}.`,
    'missing-setting',
  );
}

/** Each method throws a `usage` error unless this process was given a provider of that very name. */
export function customProviders(
  settings: ProviderSettings,
  network: Network,
): { model(backend: CustomName, override?: string): LanguageModel; search(name: CustomName): SearchProvider } {
  return {
    model(backend, override) {
      const own = named('model', backend, settings.custom?.model);
      if (!override || override === own.name) return modelOf(own, settings, network);
      throw usageError(`${backend} has no model "${override}". Leave model out, or name the backend that has it.`);
    },
    search: (name) => searchOf(named('search', name, settings.custom?.search), network),
  };
}
