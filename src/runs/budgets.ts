// A request's budgets, and the operator's ceilings over them.
import { BUDGETS, type BudgetName, type Notice } from '../domain/errors.ts';
import type { Budgets } from '../domain/service.ts';

export function underCeilings<Request extends Budgets>(request: Request, ceilings: Budgets): Request {
  const capped: Budgets = {};
  for (const budget of BUDGETS) {
    const ceiling = ceilings[budget];
    if (ceiling !== undefined) capped[budget] = Math.min(ceiling, request[budget] ?? ceiling);
  }
  return { ...request, ...capped };
}

/** Release 0.1.0 stored the budget's name only in these words. */
const namedByRelease = ({ message }: Notice): BudgetName | undefined =>
  BUDGETS.find((budget) => message.includes(`The budget ${budget} of `));

export const budgetThatStopped = (error: Notice | null): BudgetName | undefined =>
  error?.code === 'budget-reached' ? (error.budget ?? namedByRelease(error)) : undefined;

/** A spent budget's own message says to raise it, which a caller cannot do past a ceiling. */
export function ceilingNotice(error: Notice | null, request: Budgets, ceilings: Budgets): Notice | undefined {
  const budget = budgetThatStopped(error);
  const ceiling = budget && ceilings[budget];
  if (!budget || ceiling === undefined || (request[budget] ?? ceiling) < ceiling) return undefined;
  const setting = `DEEP_RESEARCH_MAX_${budget.slice('max'.length).toUpperCase()}`;
  return { code: 'budget-reached', message: `${budget} is at the ceiling that the operator set in ${setting}.` };
}

/** Why a run that reached a budget would only pay to reach it again under `next`. Time is counted anew in each attempt. */
export function needsLargerBudget(run: { error: Notice | null; request: Budgets }, next: Budgets): Notice | undefined {
  const budget = budgetThatStopped(run.error);
  const reached = budget && run.request[budget];
  if (!budget || !reached || budget === 'maxSeconds' || (next[budget] ?? Number.POSITIVE_INFINITY) > reached)
    return undefined;
  const flag = budget.replace('max', '--max-').toLowerCase();
  return {
    code: 'budget-reached',
    message: `The run was not continued, and nothing was spent: it has used up its ${budget} of ${reached}. Resume it with a larger ${budget} (${flag}).`,
  };
}
