import type { Json } from './data-shape.ts';
import type { Notice } from './errors.ts';
import type { Location } from './pages.ts';
import type { Paper } from './papers.ts';
import type { QuestionStatus } from './plan.ts';
import type { ResolvedRequest } from './request.ts';
import type { Table } from './table.ts';
import type { Usage } from './usage.ts';

export type RunStatus =
  | 'queued'
  | 'running'
  | 'needs-answers'
  | 'needs-approval'
  | 'needs-report'
  | 'paused'
  | 'completed'
  | 'partial'
  | 'no-evidence'
  | 'failed'
  | 'cancelled';

/** A run in one of these goes on by itself. */
export const UNDER_WAY = ['queued', 'running'] as const;

export const isUnderWay = (status: RunStatus): boolean => UNDER_WAY.some((underWay) => underWay === status);

/** A run in one of these holds no worker and spends nothing, until its owner sends what it needs. */
export const WAITING = ['needs-answers', 'needs-approval', 'needs-report'] as const;

export const isWaiting = (status: RunStatus): boolean => WAITING.some((waiting) => waiting === status);

export type Support = 'verbatim' | 'matched' | 'judged';
export type Confidence = 'high' | 'medium' | 'low';
export type Tier = 'authoritative' | 'reputable' | 'neutral' | 'questionable';

export interface Learning {
  id: number;
  claim: string;
  quote: string;
  context: string;
  sourceId: number;
  location: Location | null;
  corroboratedBy: number[];
  support: Support;
  confidence: Confidence;
  reused: boolean;
  /** Where the quote is: UTF-16 offsets into the text of its source's stored page. */
  start: number;
  end: number;
}

export interface Source extends Paper {
  id: number;
  url: string;
  title: string;
  publishedAt: string | null;
  fetchedAt: string;
  relevance: number;
  score: number;
  tier: Tier;
  /** The stored page. Null for a hosted answer's citations, which were not read. */
  pageId: number | null;
  /** Only the start of a very long document was read. */
  partial: boolean;
  /** The text, or that of some of its pages, is a model's transcription of an image. */
  transcribed: boolean;
}

export interface ResultPlan {
  questions: { id: number; text: string; status: QuestionStatus; learningIds: number[] }[];
  deliverables: string[];
}

/** The most that a run should take. `costUsd` is null when a price is unknown, and leaves out what credits cost. */
export interface Estimate {
  searches: number;
  pages: number;
  tokens: number;
  costUsd: number | null;
  credits: number;
}

/** What executing a run produces. */
export interface Outcome {
  status: RunStatus;
  report: string;
  /** Null for a run that has not planned. */
  plan: ResultPlan | null;
  /** With `needs-approval`. */
  estimate?: Estimate;
  learnings: Learning[];
  sources: Source[];
  visitedUrls: string[];
  questions: string[];
  relatedQuestions: string[];
  finishReason: string | null;
  thinking: string | null;
  error: Notice | null;
  changes?: { added: Learning[]; changed: Learning[]; removed: Learning[] };
  /** With `columns`. */
  table?: Table;
  /** With `schema`. What no source gives is null or left out. */
  data?: Json;
  /** The ids of the learnings behind each value of `data`, by its JSON Pointer. */
  basis?: Record<string, number[]>;
  /** Google's search suggestions, as HTML. They go with a grounded answer, unmodified. */
  searchSuggestions?: string;
}

export const emptyOutcome = (status: RunStatus, error: Notice | null = null): Outcome => ({
  status,
  report: '',
  plan: null,
  learnings: [],
  sources: [],
  visitedUrls: [],
  questions: [],
  relatedQuestions: [],
  finishReason: null,
  thinking: null,
  error,
});

export interface ResearchResult extends Outcome {
  runId: string;
  /** The run that this one refreshes or follows up. */
  parentRunId: string | null;
  query: string;
  createdAt: string;
  request: ResolvedRequest;
  models: string[];
  files: string[];
  warnings: Notice[];
  usage: Usage;
}
