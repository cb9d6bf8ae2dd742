// Measures the product on a file of questions with the user's own keys: answers, citations and cost.
import { costsOneStep, isBudgetReached, type Notice, noticeOf, ResearchError } from '../domain/errors.ts';
import type { Evaluation, Grade, Question } from '../domain/evaluation.ts';
import { type CallContext, endsRunForGood, type Logger } from '../domain/providers.ts';
import type { RequestOptions } from '../domain/request.ts';
import type { ResearchResult } from '../domain/result.ts';
import { LOCAL_CALLER, type OnCount, type Runs } from '../domain/service.ts';
import { sum } from '../domain/usage.ts';
import { type Grader, grade, UNGRADED } from './evaluation-grade.ts';

export interface EvaluationRequest {
  questions: Question[];
  /** For every question, whose prompt replaces `query`. */
  options: RequestOptions;
  /** US dollars for all the runs and their grading, those of earlier attempts included. */
  budget: number;
  signal: AbortSignal;
  onCount?: OnCount;
}

/** Of what is left. The rest is kept back for grading. */
const RESEARCH_SHARE = 0.8;
const MOST_FAILURES_IN_A_ROW = 3;

const budgetSpent = (): ResearchError =>
  new ResearchError(
    'quota',
    'budget-reached',
    'The budget is spent. Repeat the command with a larger one to continue.',
  );

/** Questions run one at a time, each within what the others left, so the budget holds. */
export async function evaluate(
  { questions, options, budget, signal, onCount }: EvaluationRequest,
  { runs, log, ...grader }: Grader & { runs: Runs; log: Logger },
): Promise<Evaluation> {
  const rows: Evaluation['rows'] = [];
  const warnings: Notice[] = [];
  let spent = 0;
  const pay = (usd: number | null): void => {
    spent += usd ?? 0;
  };
  const context: CallContext = { signal, log, spend: ({ usd }) => pay(usd), warn: (warning) => warnings.push(warning) };

  async function research({ prompt }: Question): Promise<ResearchResult> {
    const share = Number(((budget - spent) * RESEARCH_SHARE).toFixed(6));
    if (share <= 0) throw budgetSpent();
    const maxCost = Math.min(share, options.maxCost ?? share);
    const { runId } = await runs.submit({
      task: { kind: 'research' },
      options: { ...options, query: prompt, maxCost, save: false },
      caller: LOCAL_CALLER,
      placement: 'foreground',
    });
    const waited = await runs.wait(runId, LOCAL_CALLER, { signal });
    // A process that stops hands its run back. One that lives on must cancel the run, or it keeps paying for it.
    const result = endsRunForGood(signal) ? await runs.cancel(runId, LOCAL_CALLER) : waited;
    const { status, error, warnings, usage } = result;
    pay(usage.costUsd);
    signal.throwIfAborted();
    // A run that the total budget cut short says nothing about the product, so it is not graded.
    const outOfMoney = [error, ...warnings].some((notice) => notice?.message.includes('budget maxCost'));
    if (maxCost === share && status !== 'completed' && outOfMoney) throw budgetSpent();
    if (status === 'paused' && error) throw new ResearchError('quota', error.code, error.message);
    return result;
  }

  async function gradeOf(question: Question, { status, error, report }: ResearchResult): Promise<Grade> {
    const ungraded = (cause: string): Grade => {
      warnings.push({ code: 'not-graded', message: `${question.id} was not graded. ${cause}` });
      return UNGRADED;
    };
    if (status === 'failed' || status === 'cancelled') return ungraded(error?.message ?? `Its run was ${status}.`);
    return grade(question, report, grader, { maxCost: budget - spent, context, pay }).catch((failure: unknown) => {
      if (isBudgetReached(failure)) throw budgetSpent();
      if (!costsOneStep(failure) || signal.aborted) throw failure;
      return ungraded(failure.message);
    });
  }

  let stopped: Notice | null = null;
  try {
    for (const question of questions) {
      onCount?.(rows.length, questions.length);
      const before = spent;
      const result = await research(question);
      const graded = await gradeOf(question, result);
      rows.push({ id: question.id, runId: result.runId, status: result.status, ...graded, costUsd: spent - before });
      if (rows.length - rows.findLastIndex(({ status }) => status !== 'failed') > MOST_FAILURES_IN_A_ROW) {
        const message = `${MOST_FAILURES_IN_A_ROW} runs in a row failed. Fix the cause, and repeat the command.`;
        throw new ResearchError('fatal', 'runs-failing', message);
      }
    }
  } catch (error) {
    if (!(error instanceof ResearchError) || (error.kind === 'usage' && rows.length === 0)) throw error;
    stopped = noticeOf(error);
  }

  const verdicts = rows.flatMap(({ answer }) => answer?.verdict ?? []);
  const citations = rows.map((row) => row.citations);
  return {
    questions: questions.length,
    rows,
    accuracy: {
      good: verdicts.filter((verdict) => verdict === 'correct').length,
      of: verdicts.length,
      method: 'model-judged',
    },
    citationSupport: { good: sum(citations.map(({ good }) => good)), of: sum(citations.map(({ of }) => of)) },
    judge: grader.model?.names.main ?? null,
    costUsd: spent,
    stopped,
    warnings,
  };
}
