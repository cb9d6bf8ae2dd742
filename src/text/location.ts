import type { Location, Page, Span } from '../domain/pages.ts';

/** The page of a PDF, or the line of a source or text file. */
export function locationOf({ text, format }: Pick<Page, 'text' | 'format'>, { start }: Span): Location | null {
  const countTo = (separator: string): number => {
    let count = 1;
    for (let at = text.indexOf(separator); at >= 0 && at < start; at = text.indexOf(separator, at + 1)) count++;
    return count;
  };
  if (format === 'pdf') return { page: countTo('\f') };
  return format === 'code' || format === 'text' ? { line: countTo('\n') } : null;
}
