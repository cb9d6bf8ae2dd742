/// <reference lib="esnext.disposable" preserve="true" />
// The library's public face. Every method rejects with a ResearchError for bad input, before anything is spent.
import type { z } from 'zod';
import type { GivenSettings } from '../config/variables.ts';
import type { Audit } from '../domain/audit.ts';
import type { CustomProviders } from '../domain/custom.ts';
import type { Diagnosis } from '../domain/diagnosis.ts';
import type { Warned } from '../domain/errors.ts';
import type { Evaluation } from '../domain/evaluation.ts';
import type { Found, findSchema, Reviewed, readSchema, SourcePage, submitSchema } from '../domain/guided.ts';
import type { ForgetPreview } from '../domain/knowledge.ts';
import type { ReadPage, StoredPage } from '../domain/pages.ts';
import type { ResearchResult } from '../domain/result.ts';
import type { Match, OnCount, RunProgress, RunSummary } from '../domain/service.ts';
import type { Watch, watchSchema } from '../domain/watch.ts';
import type { RequestOf } from './requests.ts';

export interface Control {
  /** Ends the call, which rejects with the code `cancelled`. */
  signal?: AbortSignal;
}

export interface CountControl extends Control {
  onProgress?: OnCount;
}

export type ResearchProgress = RunProgress & { runId: string };

export interface RunControl {
  /** Cancels the run. The call resolves with the run as it was cancelled, or rejects if none had started. */
  signal?: AbortSignal;
  /** Hears each change of the run's status, plan, searches, usage or waits. */
  onProgress?: (progress: ResearchProgress) => void;
  /** Hears how many of the request's documents are stored, before the run starts. */
  onStoring?: OnCount;
}

/** A run that fails or stops early is a result with that `status` and an `error`. An id may be any unambiguous start of one. */
export interface RunOperations {
  /** Plans, searches, reads, and writes a checked report. */
  research(request: RequestOf<'research'>, control?: RunControl): Promise<ResearchResult>;
  /** A short cited answer in one pass. */
  ask(request: RequestOf<'ask'>, control?: RunControl): Promise<ResearchResult>;
  /** A new report from earlier runs or notes, with no searching. Without a `query`, it answers the runs' own. */
  synthesize(request: RequestOf<'synthesize'>, control?: RunControl): Promise<ResearchResult>;
  /** Continues a run that stopped, or gives it the answers or the approval that it waits for. */
  resume(runId: string, changes?: RequestOf<'resume'>, control?: RunControl): Promise<ResearchResult>;
  /** A new run that reads and searches again, and reports what changed. */
  refresh(runId: string, options?: RequestOf<'refresh'>, control?: RunControl): Promise<ResearchResult>;
  /** The run as it stands. Its report is saved only if `formats` or `outputDir` is given. */
  get(runId: string, saving?: RequestOf<'get'>): Promise<ResearchResult>;
  /** The run once it has ended. Here the signal ends only the wait. */
  wait(runId: string, saving?: RequestOf<'get'>, control?: Omit<RunControl, 'onStoring'>): Promise<ResearchResult>;
  /** Newest first. */
  list(options?: RequestOf<'list'>): Promise<RunSummary[]>;
  /** What the run found is kept, and it can be resumed. */
  cancel(runId: string): Promise<ResearchResult>;

  /** Passages to cite in a report of your own. It needs no model. */
  findEvidence(request: z.input<typeof findSchema>, control?: Control): Promise<Found>;
  /** More of one source of such a run. */
  readSource(request: z.input<typeof readSchema>, control?: Control): Promise<SourcePage>;
  /** Checks your report against the passages that it cites, and stores it unless it has `faults`. */
  submitReport(request: z.input<typeof submitSchema>, control?: Control): Promise<Reviewed>;

  /** Refreshes a run on a schedule, in any process that works on the shared queue. */
  watch(runId: string, options?: z.input<typeof watchSchema>): Promise<Watch>;
  watches(): Promise<Watch[]>;
  unwatch(watchId: string): Promise<{ watchId: string }>;
  /** Executes the shared queue's runs and watches until `close()`. Resolves once it is listening. */
  work(options?: RequestOf<'work'>): Promise<void>;
}

/** By table. */
type RowCounts = Record<string, number>;

export interface KnowledgeOperations {
  /** Stores files, folders and URLs in the knowledge base. */
  add(request: RequestOf<'add'>, control?: CountControl): Warned<{ added: number; unchanged: number; failed: number }>;
  /** Documents as a run would see them. Nothing is stored. */
  read(request: RequestOf<'read'>, control?: Control): Warned<{ pages: ReadPage[] }>;
  /** Searches the stored findings and passages. */
  recall(request: RequestOf<'recall'>): Warned<{ matches: Match[] }>;
  /** The stored page of a source or a match. A quote's `start` and `end` are offsets into its text. */
  page(pageId: number): Promise<StoredPage>;
  /** Deletes for good, with every run that quotes what goes. `confirm` sees it all first, and may refuse. */
  forget(
    selection: RequestOf<'forget'>,
    control?: { confirm?: (preview: ForgetPreview) => boolean | Promise<boolean> },
  ): Promise<ForgetPreview & { deleted: boolean }>;
  backup(request: RequestOf<'backup'>): Promise<{ file: string; bytes: number; rows: RowCounts }>;
  /** Only into an empty database. */
  restore(request: RequestOf<'restore'>): Promise<{ file: string; createdAt: string; rows: RowCounts }>;
  /** Tries the database, the model and the searches, with one tiny call each. */
  doctor(): Promise<Diagnosis>;
}

export interface ReportOperations {
  /** Checks `markdown`, or a `file`, against what it cites. Cited files are opened only under `folder`: by default the file's. */
  verify(request: RequestOf<'verify'>, control?: CountControl): Promise<Audit>;
  /** Writes a run's report, a Markdown `file` or any `markdown` to `output`, whose extension picks the format. */
  export(request: RequestOf<'export'>): Warned<{ files: string[] }>;
  /** Researches each question and grades its report, within `budget`. When the signal fires, it resolves with the rows so far. */
  evaluate(request: RequestOf<'evaluate'>, control?: CountControl): Promise<Evaluation>;
}

export interface Operations extends RunOperations, KnowledgeOperations, ReportOperations {}

export interface Researcher extends Operations, AsyncDisposable {
  /** Ends the calls in flight, pauses their runs, and lets go of everything, so that the process can end. */
  close(): Promise<void>;
}

export interface ResearcherOptions extends CustomProviders {
  /** Named and checked as in the environment, which they outrank. */
  settings?: GivenSettings;
}
