import type { Location, Page, Span } from '../domain/pages.ts';

const NUMBERED_ROW = /^\| (\d+) \|/;

function countBefore(text: string, separator: string, to: number): number {
  let count = 0;
  for (let at = text.indexOf(separator); at >= 0 && at < to; at = text.indexOf(separator, at + 1)) count++;
  return count;
}

const lineStartAt = (text: string, offset: number): number => (offset > 0 ? text.lastIndexOf('\n', offset - 1) + 1 : 0);

function numberOfRow(text: string, lineStart: number): number | undefined {
  const digits = NUMBERED_ROW.exec(text.slice(lineStart, lineStart + 20))?.[1];
  return digits ? Number(digits) : undefined;
}

function placeInWorkbook(text: string, offset: number): Location {
  const heading = text.lastIndexOf('\f', offset) + 1;
  const sheet = text.slice(heading + '# '.length, text.indexOf('\n', heading)).replace(/\\([!-/:-@[-`{-~])/g, '$1');
  const row = numberOfRow(text, lineStartAt(text, offset));
  return row === undefined ? { sheet } : { sheet, row };
}

/** A row states its line. Other text is as far below the last row as it was in the file. */
function lineInCsv(text: string, offset: number): number {
  let [start, below] = [lineStartAt(text, offset), 0];
  for (; start > 0 && numberOfRow(text, start) === undefined; below++) start = lineStartAt(text, start - 1);
  return (numberOfRow(text, start) ?? 1) + below;
}

/** Null for a format whose text has no places that its reader could look up. */
export function locationOf({ text, format }: Pick<Page, 'text' | 'format'>, { start }: Span): Location | null {
  if (format === 'pdf') return { page: 1 + countBefore(text, '\f', start) };
  if (format === 'slides') return { slide: 1 + countBefore(text, '\f', start) };
  if (format === 'sheets') return placeInWorkbook(text, start);
  if (format === 'csv') return { line: lineInCsv(text, start) };
  return format === 'code' || format === 'text' ? { line: 1 + countBefore(text, '\n', start) } : null;
}
