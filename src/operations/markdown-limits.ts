import { usageError } from '../domain/errors.ts';

const MOST_LEVELS = 100;
const MOST_BRACKETS = 5000;
const TOO_DEEP = new RegExp(`^(?: {0,4}(?:>|[-+*] |\\d{1,9}[.)] )){${MOST_LEVELS + 1}}`);

/** Refuses at once the shapes that no report has, and that the Markdown parser takes minutes or all its stack for. */
export function refuseAwkwardMarkdown(markdown: string): void {
  for (const [index, line] of markdown.split('\n').entries()) {
    const fault = TOO_DEEP.test(line)
      ? `nests quotations or lists more than ${MOST_LEVELS} deep`
      : line.length > MOST_BRACKETS &&
        line.split('[', MOST_BRACKETS + 2).length > MOST_BRACKETS + 1 &&
        `has more than ${MOST_BRACKETS.toLocaleString('en')} opening brackets`;
    if (fault) throw usageError(`Line ${index + 1} of the Markdown ${fault}. Simplify it, or split it.`, 'too-large');
  }
}
