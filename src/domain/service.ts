// What the faces (CLI, MCP, web) call. Bad input throws a `usage` ResearchError before anything is spent.
import type { Notice } from './errors.ts';
import type { StoredPage } from './pages.ts';
import type { Plan } from './plan.ts';
import type { Format, RequestOptions, Task } from './request.ts';
import type { ResearchResult, RunStatus } from './result.ts';
import type { Phase, StoredSearch } from './run.ts';
import type { Usage } from './usage.ts';

export interface Caller {
  /** `local` on this machine, or `user:SUBJECT` behind authentication. */
  owner: string;
  /** A remote caller can name no file of the server's, to read or to write. */
  remote: boolean;
}

export const LOCAL_CALLER: Caller = { owner: 'local', remote: false };

/** Reports how far a long job is, such as storing a folder. */
export type OnCount = (done: number, total: number) => void;

/**
 * Who executes a run. `foreground`: this process, on a queue of the run's own. `session`: the stdio servers
 * with these provider settings. `shared`: whoever listens on DEEP_RESEARCH_QUEUE.
 */
export type Placement = 'foreground' | 'session' | 'shared';

export interface Submission {
  task: Task;
  options: RequestOptions;
  caller: Caller;
  placement: Placement;
  onStoring?: OnCount;
  /** The UUID that a new run takes. Ignored when a run is joined, continued or reused. */
  proposedId?: string;
}

export interface Submitted {
  runId: string;
  /** For this caller only, such as the age of a reused run, or that no worker is listening. */
  notices: Notice[];
}

export interface RunProgress {
  status: RunStatus;
  phase: Phase | null;
  plan: Plan | null;
  nodes: (StoredSearch & { claims: string[] })[];
  usage: Usage;
}

export interface RunSummary {
  runId: string;
  query: string;
  kind: Task['kind'];
  status: RunStatus;
  createdAt: string;
  owner: string;
  costUsd: number | null;
}

export interface WaitOptions {
  /** Ends the wait, not the run. */
  signal?: AbortSignal;
  onProgress?: (progress: RunProgress) => void;
}

/** A `runId` may be any unambiguous start of one. A run that the caller may not see is `run-not-found`. */
export interface Runs {
  /** Starts a run, or joins, continues or reuses the one for the same request. */
  submit(submission: Submission): Promise<Submitted>;
  /** Submits a `refresh` task with the old run's options. */
  refresh(runId: string, caller: Caller, placement: Placement, proposedId?: string): Promise<Submitted>;
  /** The result once the run is neither queued nor running, or as it stands when the signal fires. */
  wait(runId: string, caller: Caller, options?: WaitOptions): Promise<ResearchResult>;
  get(runId: string, caller: Caller): Promise<ResearchResult>;
  progress(runId: string, caller: Caller): Promise<RunProgress>;
  list(caller: Caller, limit: number): Promise<RunSummary[]>;
  /** A run that needs answers goes on with `answers`, or without any. */
  resume(runId: string, caller: Caller, placement: Placement, answers?: string[]): Promise<Submitted>;
  cancel(runId: string, caller: Caller): Promise<ResearchResult>;
  /** Executes this placement's runs until the app closes, first taking up those that were interrupted. */
  work(placement: Exclude<Placement, 'foreground'>, options?: { concurrency?: number }): Promise<void>;
}

export interface Match {
  kind: 'finding' | 'passage';
  text: string;
  url: string;
  title: string;
  fetchedAt: string;
  pageId: number;
  start: number;
  end: number;
}

export interface Library {
  recall(query: string, limit: number, caller: Caller): Promise<{ matches: Match[]; warnings: Notice[] }>;
  /** Throws `page-not-found` for a page that the caller may not see. */
  page(pageId: number, caller: Caller): Promise<StoredPage>;
}

/** The formats that any Markdown can be exported to. */
export type DocumentFormat = Exclude<Format, 'json'>;
