import type { KnowledgeBase } from './knowledge.ts';
import type { CallContext, LanguageModel, PageReader, PopularityOf, SearchProvider } from './providers.ts';
import type { Outcome } from './result.ts';
import type { Run, RunJournal, RunRecord } from './run.ts';
import type { Spend } from './usage.ts';

/** All that executing one run is handed. It knows nothing of queues, settings or SQL. */
export interface Execution {
  run: Run;
  journal: RunJournal;
  knowledge: KnowledgeBase;
  /** Null for the back end `none`. */
  model: LanguageModel | null;
  /** The request's web providers, fused into one. Null when it searches no web provider. */
  webSearch: SearchProvider | null;
  /** For search hits: Firecrawl when it is in use, else the same as `directReader`. */
  hitReader: PageReader;
  /** Our own reader, for the URLs in `from`. */
  directReader: PageReader;
  popularityOf: PopularityOf;
  /** Whether the operator lists the URL's host as a private one. */
  isIntranet(url: string): boolean;
  qualityThreshold: number;
  /** Its `spend` and `warn` are stored with the run. */
  context: CallContext;
  /** All that the run has spent up to now, earlier attempts included. */
  spent(): Spend[];
  /**
   * Runs `work` while nobody else does so under this key, on any worker. Look up, fetch and store inside it, and runs
   * that want one thing at once pay for it once. The signal ends the wait. Never nest two calls with one key.
   */
  exclusively<Value>(key: string, signal: AbortSignal, work: () => Promise<Value>): Promise<Value>;
  /** Another run that this run's owner may see, for `synthesize` and `refresh`. */
  loadRun(runId: string): Promise<{ run: Run; record: RunRecord; outcome: Outcome | null }>;
}
