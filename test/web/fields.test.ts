import { expect, test } from 'vitest';
import { parseRequest } from '../../src/domain/parse-request.ts';
import { budgetThatStopped, ceilingNotice, needsLargerBudget } from '../../src/runs/budgets.ts';
import { resolveRequest } from '../../src/runs/resolve.ts';
import { inFormWords } from '../../src/web/pages/fields.ts';

const error = { code: 'budget-reached', message: 'The budget maxCost of 0.5 was reached.' } as const;
const budget = { maxCost: 0.5 };

function refusalOf(from: string[]): string {
  const submission = {
    task: { kind: 'research' },
    options: parseRequest({ query: 'Why?', from }),
    caller: { remote: true },
  };
  try {
    resolveRequest(submission as never, {} as never);
  } catch (refusal) {
    return refusal.message;
  }
}

test("a run's budget is its error's field, and only a released run's is read from the message", () => {
  expect([{ ...error, budget: 'maxPages' as const }, error].map(budgetThatStopped)).toEqual(['maxPages', 'maxCost']);
});

test.each([
  [needsLargerBudget({ error, request: budget }, budget).message, 'Resume it with a larger “Budget in US dollars”.'],
  [ceilingNotice(error, budget, budget).message, '“Budget in US dollars” is at the ceiling that the operator set.'],
  [refusalOf(['notes.md']), /^“Pages to read” can hold only .* Choose the file under “Documents”\.$/],
])('a page words “%s” as its form does', (message, worded) => {
  expect(inFormWords(message)).toMatch(worded);
  expect(inFormWords(message)).not.toMatch(/max[A-Z]|--|_/);
});
