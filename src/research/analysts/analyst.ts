import type { Calculation } from '../../checks/figures/arithmetic.ts';
import type { Span, StoredPage } from '../../domain/pages.ts';
import type { Deliverable, Plan, SubQuestion } from '../../domain/plan.ts';
import type { Report, Statement } from '../../domain/report.ts';
import type { PlannedSearch, StoredSearch } from '../../domain/run.ts';
import type { Labels } from '../../report/labels.ts';
import type { Citable, QuotedFinding } from '../findings.ts';
import type { Excerpt, ReadingLimits } from '../passages.ts';
import type { Draft } from '../write/draft.ts';
import type { Clerk } from './clerk.ts';

/** Where searches that an analyst proposes can go. */
export type Reach = 'web' | 'local';

export type Question = Pick<SubQuestion, 'id' | 'text' | 'cell'>;

/** A search worth making. */
export interface Lead {
  query: string;
  questionId?: number;
}

export interface PlanRequest {
  searchCount: number;
  reach: Reach | undefined;
  /** The claims of the findings that the run starts with. */
  known: string[];
  /** Given only when no query will go to the web. */
  documentTitles: string[];
  /** The user's own sub-questions, for which only the searches are still to be planned. */
  questions?: string[];
  /** Of a follow-up. It is withheld where it is private and the queries go to the web. */
  earlierReport?: string;
  /** Whether the planner may find that what is known is enough. */
  maySuffice?: boolean;
}

export interface ProposedPlan {
  questions: string[];
  deliverables: Deliverable[];
  language?: string;
  /** Best first. A lead's `questionId` counts `questions` from 1. */
  leads: Lead[];
  /** What is known is enough, so nothing need be searched or read. */
  suffices?: boolean;
}

export interface NoteRequest {
  search: PlannedSearch;
  questions: Question[];
  /** Whether these notes may go on to shape web queries. If so, nothing in the request is private. */
  isPublic: boolean;
  /** The best page first, and each page's passages in its own order. */
  excerpts: Excerpt[];
}

/** A quote, and a claim if the analyst put it in other words. */
export interface Note extends Span {
  page: StoredPage;
  claim?: string;
}

export interface Notes {
  notes: Note[];
  /** Claims that named no sentence that was shown. */
  groundless: number;
  /** By page id, from 0 to 1. */
  relevance: Map<number, number>;
}

/** All that one assessment may see. With `reach: 'web'`, the loop puts nothing private in it. */
export interface AssessRequest {
  questions: Question[];
  findings: QuotedFinding[];
  searches: StoredSearch[];
  documents: StoredPage[];
  /** No sub-question may be added. */
  isFixed?: boolean;
  searchCount: number;
  reach: Reach | undefined;
}

export interface Assessment {
  rulings: Pick<SubQuestion, 'id' | 'status' | 'findingIds' | 'missing'>[];
  /** They take the ids after the last one. */
  newQuestions: string[];
  /** Best first. */
  leads: Lead[];
}

/** What a writer is given. It cites `citables[id - 1]`. */
export interface Commission {
  plan: Plan;
  /** Whether the plan's statuses take in every finding. */
  isAssessed: boolean;
  queries: string[];
  /** Of a follow-up: the report that it goes on from. */
  earlierReport?: string;
  citables: Citable[];
}

export interface Manuscript extends Draft {
  /** The writer's own text, for the reviser. */
  markdown: string;
  cut: boolean;
}

export interface Flagged {
  statement: Statement;
  reason: string;
}

/** Statements that stand together in a draft: a sentence, a paragraph or a table's row. */
export interface DraftPart {
  heading: string;
  statements: Statement[];
}

/** A point that is made under two headings or more. */
export interface Repeat {
  point: string;
  /** The one where it is best at home comes first. */
  mentions: DraftPart[];
}

export interface Shortfalls {
  faults: Flagged[];
  repeats: Repeat[];
  /** The sound paragraphs and list items that hold the repeats' mentions, and so may be rewritten. */
  paragraphs: DraftPart[];
  missing: string[];
}

export interface Revision {
  /** For each fault, in order. None removes the statement. */
  replacements: Statement[][];
  /** For each paragraph, in order. Undefined leaves it as it is. */
  rewrites: (Statement[] | undefined)[];
  addition?: Report;
  calculations: Calculation[];
}

/** The thinking in a run. It only proposes: the loop searches, reads, checks, stores and counts. */
export interface Analyst {
  readonly reading: ReadingLimits;
  /** Fills tables and schemas. Without one, a cell's value is its quote. */
  readonly clerk?: Clerk;
  plan(request: PlanRequest): Promise<ProposedPlan>;
  note(request: NoteRequest): Promise<Notes>;
  assess(request: AssessRequest): Promise<Assessment>;
  /** A manuscript is checked. A report made of nothing but `quotes` blocks has no words of its own to check. */
  write(commission: Commission): Promise<Manuscript | { digest: Report }>;
  findRepeats?(manuscript: Manuscript): Promise<Repeat[]>;
  revise?(commission: Commission, manuscript: Manuscript, shortfalls: Shortfalls): Promise<Revision>;
  translate?(language: string): Promise<Labels>;
  /** Its view of the pages once it has seen them all, by page id. This replaces that of the notes. */
  finalRelevance?(): Map<number, number>;
}
