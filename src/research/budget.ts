import { budgetReached, type ResearchError, usageError } from '../domain/errors.ts';
import type { EmbeddingPrice, LanguageModel, ModelRequest, ModelRole } from '../domain/providers.ts';
import type { ResolvedRequest } from '../domain/request.ts';
import { type Spend, sum, summariseUsage } from '../domain/usage.ts';
import { estimateTokens } from '../text/text.ts';

/** Research may use this share of each budget. The rest is kept back for the report. */
const RESEARCH_SHARE = 0.65;
/** The writer's model costs more than the reader's, so of a small sum the price of this is kept back, within reason. */
const REPORT_TOKENS = { input: 12_000, output: 6000 };
const LEAST_RESEARCH_SHARE = 0.45;
/** The last of the time goes to composing and storing the result. */
const WRITING_SHARE_OF_TIME = 0.93;
/** Token counts are estimated before a call, and tokenisers differ. */
export const ESTIMATE_MARGIN = 1.3;
/** A call is made with less room to reply than it asked for, but not with less than this. */
const LEAST_OUTPUT_TOKENS = 600;
/** A search is paid for only if there is room to read at least this much of what it finds. */
const LEAST_NOTE_TOKENS = { input: 800, output: LEAST_OUTPUT_TOKENS };
export const TOKENS_PER_IMAGE = 1500;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export type Stage = 'research' | 'report';
type Limits = Pick<ResolvedRequest, 'maxCost' | 'maxTokens' | 'maxSeconds' | 'maxPages'>;
type Amount = { tokens: number; usd: number };

/** Hard limits. A call starts only if its worst case fits beside those of the calls in flight. */
export class Budget {
  readonly #limits: Limits;
  readonly #spent: () => Spend[];
  readonly #researchShareOfCost: number;
  readonly #leastNote: Amount;
  readonly #inFlight = new Map<Promise<unknown>, Amount>();
  readonly #deadlines = { research: new AbortController(), report: new AbortController() };
  readonly #timers: NodeJS.Timeout[] = [];
  #pages: number;
  #researchEnded: ResearchError | undefined;

  constructor(limits: Limits, spent: () => Spend[], writer?: LanguageModel | null) {
    this.#limits = limits;
    this.#spent = spent;
    const reportUsd = writer?.price('main', REPORT_TOKENS.input, REPORT_TOKENS.output) ?? 0;
    const shareLeft = 1 - reportUsd / (limits.maxCost ?? Number.POSITIVE_INFINITY);
    this.#researchShareOfCost = Math.max(LEAST_RESEARCH_SHARE, Math.min(RESEARCH_SHARE, shareLeft));
    const { input, output } = LEAST_NOTE_TOKENS;
    this.#leastNote = { tokens: writer ? input + output : 0, usd: writer?.price('fast', input, output) ?? 0 };
    this.#pages = summariseUsage(spent()).pagesFetched;
    if (limits.maxSeconds === undefined) return;
    for (const stage of ['research', 'report'] as const) {
      const ms = limits.maxSeconds * 1000 * (stage === 'research' ? RESEARCH_SHARE : WRITING_SHARE_OF_TIME);
      const abort = (): void => this.#deadlines[stage].abort(this.#reached('maxSeconds'));
      this.#timers.push(setTimeout(abort, Math.min(ms, LONGEST_TIMER_MS)));
    }
  }

  /** Fires, with a `budget-reached` error, when the stage's time is up. */
  deadline(stage: Stage): AbortSignal {
    return this.#deadlines[stage].signal;
  }

  /** Starts a search of this price. Throws if it does not fit, or nothing would be left to read its pages with. */
  async search<T>(usd: number, start: () => Promise<T>): Promise<T> {
    const amount = { tokens: 0, usd };
    const isCrowded = (): boolean => this.#exceeded('research', [amount, ...this.#inFlight.values()]) === 'maxCost';
    while (usd > 0 && this.#inFlight.size > 0 && isCrowded()) await this.#nextToEnd();
    this.deadline('research').throwIfAborted();
    if (this.#researchEnded) throw this.#researchEnded;
    const exceeded = this.#exceeded('research', [amount, this.#leastNote]);
    if (exceeded) throw this.#reached(exceeded);
    if (this.#pages >= this.#limits.maxPages) throw this.#reached('maxPages');
    return usd > 0 ? this.#hold(amount, start()) : start();
  }

  /** Starts an embedding, or throws before it returns. It waits for no room, since words can answer without it. */
  embed<T>(stage: Stage, { model, usd }: EmbeddingPrice, start: () => Promise<T>): Promise<T> {
    const { maxCost } = this.#limits;
    if (maxCost === undefined || usd === 0) return start();
    if (usd === null) {
      const message = `A limit on cost cannot be kept, because the embedding model "${model}" has no known price. Give its price in DEEP_RESEARCH_PRICES.`;
      throw usageError(message, 'unpriced-model');
    }
    const amount = { tokens: 0, usd: usd * ESTIMATE_MARGIN };
    const exceeded = this.#exceeded(stage, [amount, ...this.#inFlight.values()]);
    if (!exceeded) return this.#hold(amount, start());
    throw budgetReached(
      `The budget ${exceeded} of ${this.#limits[exceeded]} has no room for more embedding. What was embedded is kept.`,
      exceeded,
    );
  }

  takePage(): void {
    if (this.#pages >= this.#limits.maxPages) throw this.#reached('maxPages');
    this.#pages++;
  }

  /** The same model, with every call held to the stage's share. */
  meter(model: LanguageModel, stage: Stage): LanguageModel {
    if (this.#limits.maxTokens === undefined && this.#limits.maxCost === undefined) return model;
    return {
      ...model,
      generate: async (request, context) => {
        for (;;) {
          const fit = this.#fit(model, stage, request);
          if ('amount' in fit) {
            const { maxOutputTokens } = fit;
            // Reasoning would use up a cramped reply before the answer starts.
            const effort = maxOutputTokens < request.maxOutputTokens / 2 ? 'low' : request.effort;
            return this.#hold(fit.amount, model.generate({ ...request, maxOutputTokens, effort }, context));
          }
          if (this.#inFlight.size === 0) {
            if (stage === 'research') this.#researchEnded = fit;
            throw fit;
          }
          await this.#nextToEnd();
        }
      },
    };
  }

  /** How much of these calls the whole budget still has room for, from 0 to 1. */
  shareLeftFor(model: LanguageModel, calls: { role: ModelRole; input: number; output: number }[]): number {
    const { maxTokens = Number.POSITIVE_INFINITY, maxCost = Number.POSITIVE_INFINITY } = this.#limits;
    const spent = this.#spentAmount();
    const tokens = sum(calls.map(({ input, output }) => input * ESTIMATE_MARGIN + output));
    const usd = sum(calls.map(({ role, input, output }) => model.price(role, input * ESTIMATE_MARGIN, output) ?? 0));
    return Math.max(0, Math.min(1, (maxTokens - spent.tokens) / tokens, usd > 0 ? (maxCost - spent.usd) / usd : 1));
  }

  close(): void {
    this.#timers.forEach(clearTimeout);
  }

  #hold<T>(amount: Amount, call: Promise<T>): Promise<T> {
    this.#inFlight.set(call, amount);
    return call.finally(() => this.#inFlight.delete(call));
  }

  #nextToEnd(): Promise<unknown> {
    return Promise.race([...this.#inFlight.keys()].map((call) => Promise.allSettled([call])));
  }

  #fit(
    model: LanguageModel,
    stage: Stage,
    request: ModelRequest,
  ): { maxOutputTokens: number; amount: Amount } | ResearchError {
    const sent = `${request.system}${request.prompt}${JSON.stringify(request.schema ?? '')}`;
    const inputTokens =
      Math.ceil(estimateTokens(sent) * ESTIMATE_MARGIN) + (request.images?.length ?? 0) * TOKENS_PER_IMAGE;
    // While other calls hold part of the budget, waiting for them is better than a cramped reply.
    const least = this.#inFlight.size > 0 ? request.maxOutputTokens : LEAST_OUTPUT_TOKENS;
    for (let output = request.maxOutputTokens; ; output = Math.floor(output * 0.8)) {
      const amount = { tokens: inputTokens + output, usd: model.price(request.role, inputTokens, output) ?? 0 };
      const exceeded = this.#exceeded(stage, [amount, ...this.#inFlight.values()]);
      if (!exceeded) return { maxOutputTokens: output, amount };
      if (output * 0.8 < least) return this.#reached(exceeded);
    }
  }

  #spentAmount(): Amount {
    const spends = this.#spent();
    return { tokens: summariseUsage(spends).totalTokens, usd: sum(spends.map(({ usd }) => usd ?? 0)) };
  }

  #exceeded(stage: Stage, wanted: Amount[]): keyof Limits | undefined {
    const { maxTokens = Number.POSITIVE_INFINITY, maxCost = Number.POSITIVE_INFINITY } = this.#limits;
    const [share, costShare] = stage === 'research' ? [RESEARCH_SHARE, this.#researchShareOfCost] : [1, 1];
    const amounts = [this.#spentAmount(), ...wanted];
    if (sum(amounts.map(({ tokens }) => tokens)) > maxTokens * share) return 'maxTokens';
    return sum(amounts.map(({ usd }) => usd)) > maxCost * costShare ? 'maxCost' : undefined;
  }

  #reached(limit: keyof Limits): ResearchError {
    const message = `The budget ${limit} of ${this.#limits[limit]} was reached. Ask again with a higher one to continue.`;
    return budgetReached(message, limit);
  }
}
