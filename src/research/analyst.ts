import type { Span, StoredPage } from '../domain/pages.ts';
import type { Learning, Source } from '../domain/result.ts';
import type { Finding, PlannedSearch, StoredFinding } from '../domain/run.ts';
import type { Sentence } from '../text/sentences.ts';

/** A search worth making, and what it should settle. */
export interface Lead {
  query: string;
  goal: string;
}

export interface RankedPassage extends Span {
  page: StoredPage;
  /** From 0 to 1, against the best passage of the node. */
  score: number;
}

/** A passage as a node reads it, without the sentences that the run has quoted already. */
export interface Excerpt extends RankedPassage {
  sentences: Sentence[];
}

export interface ExtractionInput {
  node: PlannedSearch;
  /** From the first level down to the node's parent. */
  ancestors: { node: PlannedSearch; findings: Finding[] }[];
  /** The best page first, and each page's passages in its own order. */
  excerpts: Excerpt[];
  followUpCount: number;
  /** The run has no other level, so this node must find all that it can. */
  isOnlyLevel: boolean;
}

export interface Extraction {
  /** Checked against their quotes. */
  findings: Finding[];
  repaired: number;
  /** Best first. There may be spares, for queries that the run has made already. */
  followUps: Lead[];
  /** By page id, from 0 to 1. */
  relevance: Map<number, number>;
}

export interface Evidence {
  learnings: Learning[];
  sources: Source[];
  /** The learnings whose quotes are source code. */
  codeIds: Set<number>;
}

export interface SectionPlan {
  heading: string;
  learningIds: number[];
  /** A search that would strengthen the section, should it be thin. */
  query?: string;
}

export interface Outline {
  title: string;
  /** The learnings that answer the question most directly. */
  summaryIds: number[];
  sections: SectionPlan[];
  /** The report's language is not that of all its quotes. */
  translated: boolean;
  openQuestions: string[];
  relatedQuestions: string[];
}

/** Checked Markdown whose only markup of ours is `[^id]`. */
export interface Prose {
  markdown: string;
  rewritten: number;
  dropped: number;
  /** The writer stopped early, and the text ends at its last whole sentence. */
  cut: boolean;
  /** Why the judge could not be asked, if it could not. */
  unjudged?: string;
}

export type Revision = Pick<StoredFinding, 'id' | 'claim' | 'support'>;

/** The thinking in a run. The loop does the searching, reading, storing and counting. */
export interface Analyst {
  /** How much of the ranked passages a node reads. */
  readonly readingTokens: number;
  /** How much of a document it can read in order, with no query to rank by. 0 if it cannot read that way. */
  readonly wholeReadingTokens: number;
  /** The model's reasoning so far, if the request asked for it. */
  readonly thinking: string[];
  /** Tells readers what kind of report this is, when it is not a written one. */
  readonly caveat?: string;
  clarify(): Promise<string[]>;
  plan(input: { count: number; known: string[]; searchesWeb: boolean }): Promise<Lead[]>;
  extract(input: ExtractionInput): Promise<Extraction>;
  /** Its view of the pages once it has seen them all, by page id. This replaces the nodes' own. */
  finalRelevance?(): Map<number, number>;
  /** A second opinion on paraphrases. */
  judge(paraphrases: (StoredFinding & { quote: string })[]): Promise<Revision[]>;
  outline(evidence: Evidence): Promise<Outline>;
  /** Blanks the title, headings and open questions that bring a fact of their own. */
  vet?(outline: Outline, evidence: Evidence): Promise<Outline>;
  /** Writes one section from its learnings, or, without a section, the summary. */
  write(input: Evidence & { outline: Outline; section?: SectionPlan }): Promise<Prose>;
}
