import { messageOf, type Notice, usageError } from '../domain/errors.ts';
import { type Question, questionSchema } from '../domain/evaluation.ts';
import { parseOptions } from '../domain/parse-options.ts';

interface Row {
  unit: 'line' | 'item';
  number: number;
  json: string;
}

function rowsOf(text: string, file: string): Row[] {
  if (!/^\s*\[/.test(text))
    return text.split('\n').flatMap((json, at) => (json.trim() ? { unit: 'line', number: at + 1, json } : []));
  try {
    return (JSON.parse(text) as unknown[]).map((item, at) => ({
      unit: 'item',
      number: at + 1,
      json: JSON.stringify(item),
    }));
  } catch (error) {
    throw usageError(
      `${file} starts as a JSON array, but is not one: ${messageOf(error)}. Fix it, or write one object a line.`,
    );
  }
}

/** Reads JSON Lines, or one array. A bad row is a warning that names it; a file with no good row is a usage error. */
export function readQuestions(text: string, file: string): { questions: Question[]; warnings: Notice[] } {
  const questions = new Map<string, Question>();
  const warnings: Notice[] = [];
  for (const { unit, number, json } of rowsOf(text, file)) {
    try {
      const { id = `${unit}-${number}`, ...row } = parseOptions(questionSchema, JSON.parse(json));
      const earlier = questions.get(row.prompt);
      if (earlier) throw new Error(`It repeats the prompt of ${earlier.id}.`);
      questions.set(row.prompt, { id, ...row });
    } catch (error) {
      const cause = error instanceof SyntaxError ? `It is not JSON: ${error.message}.` : messageOf(error);
      const place = `${unit === 'line' ? 'Line' : 'Item'} ${number}`;
      warnings.push({ code: 'bad-row', message: `${place} of ${file} was skipped. ${cause}` });
    }
  }
  if (questions.size > 0) return { questions: [...questions.values()], warnings };
  const example = 'Write one object a line: {"id": "q1", "prompt": "…", "answer": "…"}';
  throw usageError([`${file} has no question.`, warnings[0]?.message, example].filter(Boolean).join(' '));
}
