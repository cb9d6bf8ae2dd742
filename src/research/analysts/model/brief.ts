import { fieldLines, shapeOf } from '../../../domain/data-shape.ts';
import type { Run } from '../../../domain/run.ts';
import { bulleted, joined, tagged } from '../../../text/prompt.ts';
import { estimateTokens } from '../../../text/text.ts';
import type { Question } from '../analyst.ts';

/** What every prompt opens with: today's date and the user's own words. */
export function briefOf(
  { request, task }: Run,
  clarifyingQuestions: string[],
  now: Date,
  earlierQuestions: string[] = [],
): string {
  const clarifications = (request.answers ?? []).flatMap((answer, at) =>
    answer.trim() ? `${clarifyingQuestions[at] ?? ''} ${answer}` : [],
  );
  const notes = task.kind === 'synthesize' ? task.notes.join('\n') : '';
  const fields = request.schema ? fieldLines(shapeOf(JSON.parse(request.schema))) : [];
  return joined(
    `Today is ${now.toISOString().slice(0, 10)}.`,
    earlierQuestions.length > 0 &&
      `The user asked this before, oldest first, and was answered. It is background: the task now is the question below, which follows on from it.\n${tagged('asked', bulleted(earlierQuestions))}`,
    tagged('question', request.query),
    tagged('purpose', request.goal),
    tagged('clarifications', bulleted(clarifications)),
    fields.length > 0 && `The user wants a value for each of these fields:\n${tagged('fields', bulleted(fields))}`,
    notes && `The user's notes say what to look for and to cover. They are not evidence.\n${tagged('notes', notes)}`,
  );
}

/** The report that a follow-up goes on from, or as much of its start as `tokens` hold. */
export function showEarlier(report: string | undefined, tokens: number): string {
  return tagged(
    'earlier',
    report?.slice(0, Math.floor((report.length * tokens) / Math.max(1, estimateTokens(report)))),
  );
}

export const languageRule = ({ request }: Run): string =>
  request.language
    ? `Write in this language: ${JSON.stringify(request.language)}.`
    : 'Write in the language of the question.';

export const showQuestions = (questions: Question[]): string =>
  tagged('plan', questions.map(({ id, text }) => `[Q${id}] ${text}`).join('\n'));
