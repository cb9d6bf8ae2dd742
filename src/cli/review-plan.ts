// Lets the person at the terminal edit a plan before anything is searched.
import { LONGEST_SUB_QUESTION, MOST_SUB_QUESTIONS } from '../domain/plan.ts';
import type { ResearchResult } from '../domain/result.ts';
import { describeEstimate } from '../report/status-text.ts';
import { confirmed } from './prompts.ts';
import { interruption } from './session.ts';
import { printable } from './terminal.ts';

function faultIn(line = ''): string | undefined {
  const { length } = line.trim();
  return length === 1 || length > LONGEST_SUB_QUESTION ? `Write 2 to ${LONGEST_SUB_QUESTION} characters.` : undefined;
}

/** The sub-questions as approved, or undefined if the run is to go on waiting. */
export async function reviewPlan(
  { plan, estimate, request }: ResearchResult,
  signal: AbortSignal,
): Promise<string[] | undefined> {
  const { isCancel, select, text } = await import('@clack/prompts');
  const common = { output: process.stderr, signal };
  const lines = (plan?.questions ?? []).map((question) => printable(question.text));
  const price = estimate ? describeEstimate(estimate) : '';
  // A table's plan follows from its rows and columns, so it cannot be edited.
  if (request.columns) return (await confirmed(`${price} Fill the table?`, signal)) ? lines : undefined;
  for (;;) {
    const choice = await select<number | 'start' | 'later'>({
      ...common,
      message: `The plan. Choose a sub-question to change it.\n${price}`,
      options: [
        ...(lines.length > 0 ? [{ value: 'start' as const, label: 'Start the research' }] : []),
        ...lines.map((line, at) => ({ value: at, label: `${at + 1}. ${line}` })),
        ...(lines.length < MOST_SUB_QUESTIONS ? [{ value: lines.length, label: 'Add a sub-question' }] : []),
        { value: 'later', label: 'Decide later' },
      ],
    });
    if (isCancel(choice) || choice === 'later') return undefined;
    if (choice === 'start') return lines;
    const edited = await text({
      ...common,
      message: `Sub-question ${choice + 1}. Leave it empty to drop it.`,
      initialValue: lines[choice],
      defaultValue: '',
      validate: faultIn,
    });
    if (isCancel(edited)) throw interruption();
    lines.splice(choice, 1, ...[edited.trim()].filter(Boolean));
  }
}
