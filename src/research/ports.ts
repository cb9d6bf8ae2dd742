import { setMaxListeners } from 'node:events';
import { createJudge, type Judge } from '../checks/judge.ts';
import { costsOneStep, isBudgetReached, type ResearchError } from '../domain/errors.ts';
import type { Execution } from '../domain/execution.ts';
import { hashOf } from '../domain/hash.ts';
import type { CallContext, LanguageModel } from '../domain/providers.ts';
import type { Analyst } from './analysts/analyst.ts';
import type { Budget, Stage } from './budget.ts';
import type { Earlier } from './earlier.ts';
import type { RunPages } from './pages.ts';
import type { Passages } from './passages.ts';

/** What one attempt at a run works with. None of it is replaced while the attempt lasts. */
export interface Ports extends Readonly<Execution> {
  readonly analyst: Analyst;
  /** Null with no model. */
  readonly judges: Record<Stage, Judge | null>;
  readonly budget: Budget;
  readonly pages: RunPages;
  readonly passages: Passages;
  /** The pages of `from`, its URLs included. */
  readonly documentIds: number[];
  /** Only a follow-up has it. */
  readonly earlier?: Earlier;
}

/** What searching needs, whoever does the thinking. */
export type SearchPorts = Omit<Ports, 'analyst' | 'judges'>;

/** The model and the context, each held to one stage's share of the budget. */
export interface Staged {
  model: LanguageModel;
  context: CallContext;
}

/** The same context, which also ends when the stage's time is up, and holds embeddings to the stage's share. */
export function during({ context, budget }: Pick<Ports, 'context' | 'budget'>, stage: Stage): CallContext {
  const signal = AbortSignal.any([context.signal, budget.deadline(stage)]);
  // Every call in flight listens to it.
  setMaxListeners(0, signal);
  return { ...context, signal, afford: (price, start) => budget.embed(stage, price, start) };
}

export const judgesOf = (stages: Record<Stage, Staged> | null): Ports['judges'] => ({
  research: stages && createJudge(stages.research.model, stages.research.context),
  report: stages && createJudge(stages.report.model, stages.report.context),
});

export const stepKey = (name: string, basis: unknown): string => `${name}:${hashOf(basis).slice(0, 16)}`;

/** A step is kept for what it was made from, so that a run continued with more evidence makes it anew. */
export const remembered = <Value>(
  { journal }: Pick<Ports, 'journal'>,
  name: string,
  basis: unknown,
  compute: () => Promise<Value>,
): Promise<Value> => journal.step(stepKey(name, basis), compute);

/**
 * For the `catch` of a step that the run can end without, because it failed or no budget is left for it. The handler
 * must make the loss known. Whatever ends the run is thrown on.
 */
export const unlessLost =
  <Value>({ context }: Pick<Ports, 'context'>, handle: (error: ResearchError) => Value) =>
  (error: unknown): Value => {
    if (context.signal.aborted || !(costsOneStep(error) || isBudgetReached(error))) throw error;
    return handle(error);
  };

/** Every part is stored before an error that ends the run is thrown. */
export async function together<Parts extends Promise<unknown>[]>(
  ...parts: Parts
): Promise<{ [At in keyof Parts]: Awaited<Parts[At]> }> {
  await Promise.allSettled(parts);
  return Promise.all(parts);
}
