export const MOST_SUB_QUESTIONS = 20;
export const LONGEST_SUB_QUESTION = 400;

import type { CellPlace } from './table.ts';

export type QuestionStatus = 'open' | 'partial' | 'answered';

/** One thing that a complete answer must settle. */
export interface SubQuestion {
  /** From 1. It never changes within a run. */
  id: number;
  text: string;
  status: QuestionStatus;
  /** The stored findings that bear on it. */
  findingIds: number[];
  /** What its answer still lacks, in the assessor's words. */
  missing?: string;
  /** The judge refused what was written about it, so its searches are not printed with it. */
  hidesQueries?: boolean;
  /** It was written by someone who had read private text, so no prompt that writes web queries may show it. */
  private?: boolean;
  cell?: CellPlace;
}

/** Something that the user asked to be given, such as a recommendation. Code can tell whether a table or code is there. */
export interface Deliverable {
  description: string;
  form: 'prose' | 'table' | 'code';
}

/** What a run is after, as last assessed. */
export interface Plan {
  questions: SubQuestion[];
  deliverables: Deliverable[];
  /** The report's, as a BCP 47 tag. */
  language?: string;
  /** How many rounds have been started: 0 while it waits for approval, and all of them if none is needed. */
  round: number;
  /** Its user wrote or approved it, so no assessment adds to it. */
  isFixed?: boolean;
  /** It follows up a report that private text went into, and so its own report is private text too. */
  followsPrivateText?: boolean;
  /** That report suggested this run's question. */
  isQuestionPrivate?: boolean;
}
