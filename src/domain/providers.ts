// What adapters for outside services implement. Each paces and retries its own calls, reports all that it
// spends, and throws a ResearchError, or the signal's reason once it is aborted.
import { type Notice, ResearchError } from './errors.ts';
import type { SourceFilters } from './filters.ts';
import type { Image, Page } from './pages.ts';
import type { Paper } from './papers.ts';
import type { Effort, RequestOptions } from './request.ts';
import type { Spend } from './usage.ts';

export interface Logger {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** A call is being held back. It is shown as "Waiting for ON until UNTIL: REASON". */
export interface Wait {
  /** The service, with its model where it has one, or a site's host. */
  on: string;
  /** ISO 8601. The wait is over then, unless another is announced. */
  until: string;
  /** A clause, such as "its rate limit was reached". */
  reason: string;
}

/** On whose behalf a call is made. */
export interface CallContext {
  signal: AbortSignal;
  log: Logger;
  spend(entry: Spend): void;
  warn(warning: Notice): void;
  /** Hears of each wait of a second or more. Calls that wait together each announce it. */
  waiting?(wait: Wait): void;
  /** Starts an embedding. Throws instead if its price does not fit the budget. */
  afford?<Result>(price: EmbeddingPrice, start: () => Promise<Result>): Promise<Result>;
}

export interface EmbeddingPrice {
  model: string;
  /** An estimate. Null when the model has no known price. */
  usd: number | null;
}

/** Whether the run was cancelled or ran out of time, as opposed to being handed to another worker or paused. */
export const endsRunForGood = ({ reason }: AbortSignal): boolean =>
  reason instanceof ResearchError && (reason.code === 'cancelled' || reason.code === 'budget-reached');

/** `main` plans and writes; `fast` extracts, judges and transcribes. */
export type ModelRole = 'main' | 'fast';

export interface ModelRequest {
  role: ModelRole;
  system: string;
  prompt: string;
  /** JSON Schema of the reply. The caller still parses and validates the text. */
  schema?: Record<string, unknown>;
  images?: Image[];
  effort: Effort;
  showThinking?: boolean;
  /** Reasoning included. */
  maxOutputTokens: number;
}

export interface ModelReply {
  /** Without any reasoning. Empty when the reply was blocked. */
  text: string;
  thinking: string | null;
  finishReason: string;
  /** False when the model stopped for any reason but the end of its answer. */
  complete: boolean;
}

export interface LanguageModel {
  /** The model that each role asks for first. */
  readonly names: Record<ModelRole, string>;
  /** Prompt and reply together must fit in this. */
  readonly contextTokens: number;
  /** Throws `context-exceeded` (kind `failed`) when the server says that the prompt is too long. */
  generate(request: ModelRequest, context: CallContext): Promise<ModelReply>;
  /** US dollars for a call of this size, or null when the model has no known price. */
  price(role: ModelRole, inputTokens: number, outputTokens: number): number | null;
}

export interface Embedder {
  /** Names the vector space: provider, model and size. Vectors under different names are never compared. */
  readonly name: string;
  embed(texts: string[], purpose: 'query' | 'document', context: CallContext): Promise<number[][]>;
}

export interface SearchQuery {
  text: string;
  limit: number;
  mode: RequestOptions['mode'];
  filters: SourceFilters;
}

export interface SearchHit {
  url: string;
  title: string;
  snippet: string;
  publishedAt: string | null;
  /** The page, when the search sent its text along. It is not kept in the cache of searches. */
  page?: Page;
  /** A catalogue's record, whose abstract is the `snippet`. Unless `abstractOnly`, `url` is an open full text. */
  paper?: Paper;
}

export interface SearchProvider {
  readonly name: string;
  /** What a search costs at a custom provider, which is in no table of prices. */
  readonly customUsd?: number;
  search(query: SearchQuery, context: CallContext): Promise<SearchHit[]>;
}

export interface PageReader {
  /**
   * Throws for an error page, a bot check or a page with no text. `fresh` bypasses the provider's own cache.
   * `hit` is the search hit that gave the URL: what came with it is used instead of being fetched.
   */
  read(url: string, options: { fresh: boolean; hit?: SearchHit }, context: CallContext): Promise<Page>;
}

export interface HostedRequest extends Pick<ModelRequest, 'system' | 'prompt' | 'effort' | 'showThinking'> {
  images: Image[];
  mode: RequestOptions['mode'];
  filters: SourceFilters;
  /** Reasoning included. Without it, the provider's own limit applies. */
  maxOutputTokens?: number;
  /** Stores the id of a job that runs at the provider, so that a later attempt collects it instead of paying again. */
  remember(key: string, start: () => Promise<string>): Promise<string>;
}

export interface HostedAnswer extends ModelReply {
  model: string;
  citations: SearchHit[];
  /** Google's search suggestions, as HTML. */
  searchSuggestions?: string;
  /** The kinds of filter that the provider's search obeys. */
  enforced: readonly ('allowed hosts' | 'denied hosts' | 'dates')[];
}

/** A provider that searches and answers by itself. */
export interface HostedAnswerer {
  readonly name: string;
  /** US dollars for a call of this size, search fees apart, or null when the price is not known beforehand. */
  price(inputTokens: number, outputTokens: number): number | null;
  answer(request: HostedRequest, context: CallContext): Promise<HostedAnswer>;
  /** Stops a remembered job, if it still runs. */
  cancel?(jobId: string, context: CallContext): Promise<void>;
}

/** A host's place in the Tranco list: its rank, `unlisted`, or `unknown` while no list is loaded. */
export type PopularityOf = (url: string) => number | 'unlisted' | 'unknown';

/** Lets workers on one database tell each other how long a provider asked them to wait. */
export interface SharedWaits {
  /** Milliseconds until this key may be called again, or 0. */
  remaining(key: string): Promise<number>;
  extend(key: string, waitMs: number): Promise<void>;
}
