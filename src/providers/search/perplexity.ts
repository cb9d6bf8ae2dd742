import type { Perplexity } from '@perplexity-ai/perplexity_ai';
import { z } from 'zod';
import { messageOf, ResearchError } from '../../domain/errors.ts';
import type { SourceFilters } from '../../domain/filters.ts';
import { lazy } from '../../domain/lazy.ts';
import { SEARCH_PRICES } from '../../domain/provider-names.ts';
import {
  type CallContext,
  endsRunForGood,
  type HostedAnswer,
  type HostedRequest,
  type SearchQuery,
} from '../../domain/providers.ts';
import { dataUrl, modelDeadlineMs, splitThinking } from '../models/models.ts';
import { modelSpend, searchSpends } from '../models/prices.ts';
import type { Lane, Network } from '../net/network.ts';
import { sleep } from '../net/pacer.ts';
import { keyedService, type Provider } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { dayRange, hitsOf, hostFilters, searchProvider, usDate } from './searches.ts';

/** The Agent API's names for a quick answer, reasoning and deep research. */
const PRESETS = { low: 'fast', medium: 'medium', high: 'high' };
const USD_PER_SEARCH = SEARCH_PRICES.perplexity.usd;
const POLL_MS = { first: 250, longest: 10_000 };
const LONGEST_JOB_MS = 7_200_000;

const load = lazy(() => import('@perplexity-ai/perplexity_ai'));

const text = z.string().nullish();
const resultsSchema = z.array(z.object({ url: z.string(), title: text, snippet: text, date: text }));
const searchSchema = z.object({ results: resultsSchema });
const outputSchema = z.object({
  type: z.string(),
  content: z.array(z.object({ text })).nullish().catch(null),
  results: resultsSchema.nullish().catch(null),
  contents: resultsSchema.nullish().catch(null),
});
const jobSchema = z.object({
  id: z.string(),
  status: z.string(),
  model: text,
  error: z.object({ message: z.string() }).nullish(),
  output: z.array(outputSchema).nullish(),
  usage: z
    .object({
      input_tokens: z.number(),
      input_tokens_details: z.object({ cache_read_input_tokens: z.number().optional() }).nullish(),
      output_tokens: z.number(),
      cost: z.object({ total_cost: z.number(), tool_calls_cost: z.number().nullish() }).nullish(),
    })
    .nullish(),
});
type Job = z.output<typeof jobSchema>;

const isRunning = ({ status }: Job): boolean => status === 'queued' || status === 'in_progress';
const isLost = ({ status }: Job): boolean => status === 'failed' || status === 'cancelled';

function searchFilters(filters: SourceFilters, mode?: SearchQuery['mode']): object {
  const { allow, deny } = hostFilters(filters, mode);
  const domains = [...allow, ...deny.map((host) => `-${host}`)].slice(0, 20);
  // A recency cannot be sent together with dates.
  const range = filters.after || filters.before ? dayRange(filters) : undefined;
  return {
    search_domain_filter: domains.length > 0 ? domains : undefined,
    ...(range
      ? { search_after_date_filter: usDate(range.from), search_before_date_filter: usDate(range.to) }
      : { search_recency_filter: filters.recency }),
  };
}

function answerOf(
  { status, model, error, output, usage }: Job,
  request: HostedRequest,
  context: CallContext,
): HostedAnswer {
  const items = output ?? [];
  const served = model ?? 'perplexity';
  if (usage) {
    const fees = usage.cost?.tool_calls_cost ?? 0;
    const cached = usage.input_tokens_details?.cache_read_input_tokens;
    const tokens = { cached, input: usage.input_tokens, output: usage.output_tokens };
    context.spend(modelSpend('perplexity', served, tokens, usage.cost ? usage.cost.total_cost - fees : null));
    const searches = items.filter(({ type }) => type === 'search_results').length;
    for (const spend of searchSpends('perplexity', searches || Number(fees > 0), fees || null)) context.spend(spend);
  }
  if (status !== 'completed' && status !== 'incomplete') {
    const reason = error?.message ?? 'no reason given';
    throw new ResearchError('failed', 'provider-error', `Perplexity's job ended as ${status} (${reason}). Try again.`);
  }
  const parts = items.filter(({ type }) => type === 'message').flatMap(({ content }) => content ?? []);
  const { text, thinking } = splitThinking(parts.map((part) => part.text ?? '').join(''));
  return {
    text,
    thinking: (request.showThinking && thinking) || null,
    finishReason: status,
    complete: status === 'completed' && text.trim() !== '',
    model: served,
    citations: hitsOf(items.flatMap(({ results, contents }) => results ?? contents ?? [])),
    enforced: ['allowed hosts', 'denied hosts', 'dates'],
  };
}

export function perplexity(settings: ProviderSettings, network: Network): Provider<'search' | 'hosted'> {
  const service = keyedService(
    'Perplexity',
    settings.perplexity,
    'https://api.perplexity.ai',
    'https://www.perplexity.ai/settings/api',
  );
  const { apiKey, baseUrl } = service;

  async function call<Reply>(
    lane: Partial<Lane> & { lane: string },
    schema: z.ZodType<Reply>,
    context: CallContext,
    send: (client: Perplexity) => Promise<unknown>,
  ): Promise<Reply> {
    const { Perplexity } = await load();
    return network.call({ ...service, concurrency: 16, ...lane }, context, async (fetch) =>
      schema.parse(await send(new Perplexity({ apiKey, baseURL: baseUrl, fetch, maxRetries: 0, logLevel: 'off' }))),
    );
  }

  function submit(
    model: string | undefined,
    request: HostedRequest,
    context: CallContext,
    background: boolean,
  ): Promise<Job> {
    const { system, prompt, images, effort, filters, mode, maxOutputTokens } = request;
    const pictures = images.map((image) => ({ type: 'input_image' as const, image_url: dataUrl(image) }));
    const lane = { lane: 'agent', deadlineMs: modelDeadlineMs(maxOutputTokens) };
    return call(lane, jobSchema, context, (client) =>
      client.responses.create({
        preset: PRESETS[effort],
        model,
        instructions: system || undefined,
        input: [{ type: 'message', role: 'user', content: [{ type: 'input_text', text: prompt }, ...pictures] }],
        tools: [{ type: 'web_search', filters: searchFilters(filters, mode) }],
        max_output_tokens: maxOutputTokens,
        background,
      }),
    );
  }

  /** A job that Perplexity no longer has counts as failed. */
  const retrieve = (id: string, context: CallContext): Promise<Job> =>
    call({ lane: 'jobs' }, jobSchema, context, (client) => client.responses.retrieve(id)).catch((error: unknown) => {
      if (!(error instanceof ResearchError) || error.code !== 'bad-endpoint') throw error;
      return { id, status: 'failed', error: { message: 'Perplexity no longer has it' } };
    });

  /** The context's own signal may have fired, so this has its own. */
  async function cancel(id: string, context: CallContext): Promise<void> {
    const detached = { ...context, signal: AbortSignal.timeout(10_000) };
    await call({ lane: 'jobs' }, z.unknown(), detached, (client) => client.responses.cancel(id)).catch((error) => {
      const message = `Perplexity's job ${id} could not be cancelled, and may still be billed: ${messageOf(error)}`;
      context.warn({ code: 'provider-error', message });
    });
  }

  async function collect(id: string, context: CallContext): Promise<{ job: Job; hadEnded: boolean }> {
    const end = Date.now() + LONGEST_JOB_MS;
    try {
      for (let polls = 0; Date.now() < end; polls++) {
        const job = await retrieve(id, context);
        if (!isRunning(job)) return { job, hadEnded: polls === 0 };
        await sleep(Math.min(POLL_MS.longest, POLL_MS.first * 1.5 ** polls), context.signal);
      }
    } catch (error) {
      // After any other interruption the job goes on, for the next attempt to collect.
      if (endsRunForGood(context.signal)) await cancel(id, context);
      throw error;
    }
    await cancel(id, context);
    throw new ResearchError('failed', 'provider-timeout', "Perplexity's job ran for two hours, and was cancelled.");
  }

  /** An earlier attempt's job is collected, unless it has failed: then the next one is started. */
  async function research(model: string | undefined, request: HostedRequest, context: CallContext): Promise<Job> {
    for (let number = 1; ; number++) {
      let isNew = false;
      const id = await request.remember(`perplexity-job-${number}`, async () => {
        isNew = true;
        return (await submit(model, request, context, true)).id;
      });
      const { job, hadEnded } = await collect(id, context);
      if (isNew || !hadEnded || !isLost(job)) return job;
    }
  }

  return {
    load,

    search: searchProvider('perplexity', async ({ text, limit, mode, filters }, context) => {
      const { results } = await call({ lane: 'search' }, searchSchema, context, (client) =>
        client.search.create({
          query: text,
          max_results: Math.min(limit, 20),
          max_tokens_per_page: 256,
          // The SDK's types list `search_mode`, which this endpoint refuses.
          ...searchFilters(filters, mode),
        }),
      );
      for (const spend of searchSpends('perplexity', 1, USD_PER_SEARCH)) context.spend(spend);
      return results;
    }),

    hosted: (model) => ({
      name: 'Perplexity',
      // A preset chooses its own model and number of steps.
      price: () => null,
      async answer(request, context) {
        const job =
          request.effort === 'high' ? research(model, request, context) : submit(model, request, context, false);
        return answerOf(await job, request, context);
      },
      async cancel(id, context) {
        if (isRunning(await retrieve(id, context))) await cancel(id, context);
      },
    }),
  };
}
