// What the faces (CLI, MCP, web) call. Bad input throws a `usage` ResearchError before anything is spent.

import { z } from 'zod';
import type { Notice } from './errors.ts';
import type { Guided } from './guided.ts';
import type { StoredPage } from './pages.ts';
import type { Plan } from './plan.ts';
import type { Access, Caller } from './privacy.ts';
import type { Wait } from './providers.ts';
import { type Format, type RequestOptions, requestSchema, type Task } from './request.ts';
import type { ResearchResult, RunStatus } from './result.ts';
import type { Phase, StoredSearch } from './run.ts';
import type { TableFormat } from './table.ts';
import type { Usage } from './usage.ts';
import type { Watches } from './watch.ts';

export type { Caller };

export const LOCAL_CALLER: Caller = { owner: 'local', remote: false };

const { shape } = requestSchema;

/** The budgets, with no defaults, for a run that has its own already. */
export const budgetsSchema = z.strictObject({
  maxCost: shape.maxCost,
  maxTokens: shape.maxTokens,
  maxSeconds: shape.maxSeconds,
  maxPages: shape.maxPages
    .unwrap()
    .optional()
    .describe(shape.maxPages.description ?? ''),
});

export type Budgets = z.output<typeof budgetsSchema>;

/** What the faces take when a run is resumed. */
export const continuationSchema = budgetsSchema.extend({
  plan: shape.plan.unwrap().min(1).optional().describe('Sub-questions in place of those that wait for approval'),
});

/** What an owner may give a run as it goes on. What is left out stays as it was. */
export type Continuation = Budgets & Pick<RequestOptions, 'answers' | 'plan'>;

/** A result as one caller may see it: a teammate's has no budgets, tokens or cost. */
export type RunResult = ResearchResult & Access;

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
  /** Stops the storing of its documents, and with that the submission. */
  signal?: AbortSignal;
  /** The UUID that a new run takes. Ignored when a run is joined, continued or reused. */
  proposedId?: string;
}

export interface Submitted {
  runId: string;
  /** For this caller only, such as the age of a reused run, or that no worker is listening. */
  notices: Notice[];
}

export interface RunProgress extends Access {
  status: RunStatus;
  phase: Phase | null;
  plan: Plan | null;
  nodes: (StoredSearch & { claims: string[] })[];
  usage: Usage;
  /** Whom the run is waiting for now, and until when. */
  waits: Wait[];
}

/** Each part that is given narrows a list of runs. Ids are whole. */
export interface RunFilter {
  /** The question has every one of these, in any case. */
  words?: string;
  mine?: boolean;
  runId?: string;
  parentRunId?: string;
}

export interface RunSummary extends Access {
  runId: string;
  parentRunId: string | null;
  query: string;
  kind: Task['kind'];
  status: RunStatus;
  createdAt: string;
  owner: string;
  /** Null when it is unknown, or a teammate's. */
  costUsd: number | null;
}

export interface WaitOptions {
  /** Ends the wait, not the run. */
  signal?: AbortSignal;
  onProgress?: (progress: RunProgress) => void;
}

/** A `runId` may be any unambiguous start of one. A run that the caller may not see is `run-not-found`. */
export interface Runs extends Watches {
  guided: Guided;
  /** Starts a run, or joins or continues the caller's own for the same request, or reuses a completed one. */
  submit(submission: Submission): Promise<Submitted>;
  /** Submits a `refresh` task with the old run's options. */
  refresh(runId: string, caller: Caller, placement: Placement, proposedId?: string): Promise<Submitted>;
  /** The result once the run is neither queued nor running, or as it stands when the signal fires. */
  wait(runId: string, caller: Caller, options?: WaitOptions): Promise<RunResult>;
  get(runId: string, caller: Caller): Promise<RunResult>;
  progress(runId: string, caller: Caller): Promise<RunProgress>;
  list(caller: Caller, limit: number, filter?: RunFilter): Promise<RunSummary[]>;
  /** Only for the run's owner. A run that waits goes on with `answers` or `plan`, or else as it stands. */
  resume(runId: string, caller: Caller, placement: Placement, changes?: Continuation): Promise<Submitted>;
  cancel(runId: string, caller: Caller): Promise<RunResult>;
  /** Only for the run's owner. Deletes it, their refreshes of it, and the documents that it alone read. */
  forget(runId: string, caller: Caller): Promise<{ runIds: string[]; pages: number }>;
  /** Executes this placement's runs until the app closes, first taking up those that were interrupted. On the shared queue, watches too. */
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
export type DocumentFormat = Exclude<Format, 'json' | TableFormat | 'bib' | 'ris'>;
