import { messageOf, type Notice, usageError } from '../domain/errors.ts';
import { type Question, questionSchema } from '../domain/evaluation.ts';
import { parseOptions } from '../domain/parse-options.ts';

/** Reads JSON Lines. A bad row is a warning that names its line; a file with no good row is a usage error. */
export function readQuestions(text: string, file: string): { questions: Question[]; warnings: Notice[] } {
  const questions = new Map<string, Question>();
  const warnings: Notice[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    if (!line.trim()) continue;
    try {
      const { id = `line-${index + 1}`, ...row } = parseOptions(questionSchema, JSON.parse(line));
      const earlier = questions.get(row.prompt);
      if (earlier) throw new Error(`It repeats the prompt of ${earlier.id}.`);
      questions.set(row.prompt, { id, ...row });
    } catch (error) {
      const cause = error instanceof SyntaxError ? 'It is not JSON.' : messageOf(error);
      warnings.push({ code: 'bad-row', message: `Line ${index + 1} of ${file} was skipped. ${cause}` });
    }
  }
  if (questions.size > 0) return { questions: [...questions.values()], warnings };
  const example = 'Write one object a line: {"id": "q1", "prompt": "…", "answer": "…"}';
  throw usageError([`${file} has no question.`, warnings[0]?.message, example].filter(Boolean).join(' '));
}
