import type { Code } from './codes.ts';

/**
 * What an error means for the work in hand.
 * - `usage`: bad input or settings. Nothing was spent. Exit 2.
 * - `fatal`: every later call would fail too (a bad key, no credit, a retired model). The run fails at once.
 * - `quota`: a limit that lifts in hours. The run pauses and can be resumed.
 * - `transient`: trying again may help.
 * - `failed`: this one call, page or file is lost, and the rest can go on.
 * - `budget`: the caller's budget has no room for this step. What is done stands, and a larger budget continues.
 */
export type ErrorKind = 'usage' | 'fatal' | 'quota' | 'transient' | 'failed' | 'budget';

export const BUDGETS = ['maxCost', 'maxTokens', 'maxSeconds', 'maxPages'] as const;

export type BudgetName = (typeof BUDGETS)[number];

/** A warning or an error as results carry it. The message names the cause and, where there is one, the fix. */
export interface Notice {
  code: Code;
  message: string;
  /** Of an error with `budget-reached`: the option to raise. */
  budget?: BudgetName;
}

/** A result that comes with the warnings of the work behind it. */
export type Warned<Result> = Promise<Awaited<Result> & { warnings: Notice[] }>;

/** An error that is shown to users as it is, with no stack trace. */
export class ResearchError extends Error implements Notice {
  override readonly name: string = 'ResearchError';
  readonly kind: ErrorKind;
  readonly code: Code;
  readonly budget?: BudgetName;

  constructor(kind: ErrorKind, code: Code, message: string, options?: ErrorOptions & Pick<Notice, 'budget'>) {
    super(message, options);
    this.kind = kind;
    this.code = code;
    this.budget = options?.budget;
  }
}

export const usageError = (message: string, code: Code = 'bad-usage'): ResearchError =>
  new ResearchError('usage', code, message);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const noticeOf = (error: unknown): Notice => ({
  code: error instanceof ResearchError ? error.code : 'internal-error',
  message: messageOf(error),
  ...(error instanceof ResearchError && error.budget && { budget: error.budget }),
});

/** True when only one step is lost. Anything else (an abort, a bad key, a bug, a lost database) ends the run. */
export const costsOneStep = (error: unknown): error is ResearchError =>
  error instanceof ResearchError && (error.kind === 'failed' || error.kind === 'transient');

export const budgetReached = (message: string, budget?: BudgetName): ResearchError =>
  new ResearchError('budget', 'budget-reached', message, { budget });

export const isBudgetReached = (error: unknown): error is ResearchError =>
  error instanceof ResearchError && error.kind === 'budget';
