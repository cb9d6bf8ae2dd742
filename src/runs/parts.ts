import type { Database } from '../database/connect.ts';
import type { Heartbeats } from '../database/heartbeats.ts';
import type { Execution } from '../domain/execution.ts';
import type { Backend } from '../domain/provider-names.ts';
import type { Logger, PageReader, PopularityOf } from '../domain/providers.ts';
import type { ResolvedRequest } from '../domain/request.ts';
import type { Budgets, Caller } from '../domain/service.ts';
import type { Scrub } from '../domain/storable.ts';
import type { Webhooks } from '../domain/watch.ts';
import type { KnowledgeStore } from '../knowledge/knowledge-base.ts';
import type { Providers } from '../providers/registry.ts';
import type { Draft } from '../research/write/draft.ts';
import type { RunReads } from './store/reads.ts';
import type { RunStates } from './store/states.ts';

/** The operator's defaults and limits. */
export interface Policy {
  backend: Backend;
  search: ResolvedRequest['search'];
  ceilings: Budgets;
  /** Empty allows any. */
  allowedModels: string[];
  isIntranet(url: string): boolean;
  qualityThreshold: number;
  /** The names of the queues that outlive a process. */
  queues: { shared: string; session: string };
}

/** What the app hands to this folder. */
export interface RunsOptions {
  policy: Policy;
  providers: Providers;
  database(): Promise<Database>;
  /** It embeds with that back end, so a run's text goes to no provider but its own. */
  knowledgeFor(backend: Backend): Promise<KnowledgeStore>;
  /** Our own, as opposed to Firecrawl's. */
  reader: PageReader;
  popularity(): Promise<{ popularityOf: PopularityOf }>;
  webhooks(): Promise<Webhooks>;
  log: Logger;
  logFor(runId: string): Logger;
  scrub: Scrub;
  /** Takes a caller's cited Markdown apart, where that stalls no other caller. */
  parseDraft(caller: Caller, markdown: string, letter: string): Promise<Draft>;
}

/** The same, once the database is open. */
export interface Parts extends Omit<RunsOptions, 'database'> {
  database: Database;
  /** With no embeddings. */
  knowledge: KnowledgeStore;
  reads: RunReads;
  states: RunStates;
  heartbeats: Heartbeats;
  exclusively: Execution['exclusively'];
}
