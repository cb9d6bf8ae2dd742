// Finds the tables among the rows of a sheet or a CSV file, with the titles above them and the notes below.
import { oneLine } from '../../../text/text.ts';
import { MAX_CELLS, unreadable } from '../../limits.ts';
import { escapeInline, escapeLineStart, pipeTable } from '../../markup.ts';

export interface Row {
  /** Its row in the sheet, or its line in the file. */
  number: number;
  /** At least one is not empty. A merged cell is in each of its places. */
  cells: string[];
  /** An empty row comes before it. */
  afterGap: boolean;
}

export interface Table {
  header: Row[];
  body: Row[];
}

/** A table, or a row that is a line of text. */
export type Part = Table | Row;

const MAX_HEADER_ROWS = 3;
/** How many rows are looked at to tell a table's width, and which of its columns hold figures. */
const SAMPLE_ROWS = 20;
const SHORTEST_NOTE = 40;
const FIGURE = /^[^\p{L}\d]{0,4}(?:[A-Z]{3} )?\d[\d\s.,'’/:-]*(?:E[+-]\d+| ?\p{L}{1,3})?[^\p{L}\d]{0,3}$/u;
const PERIOD = /^(?:(?:19|20)\d\d(?:[-/]\d\d(?:-\d\d)?)?[A-Z]?|\d\d?[./-]\d\d?[./-]\d{2,4})$/;
const UNIT = /^(?=.*[\p{L}\p{Sc}%°]).{1,15}$/u;
const NO_UNIT = /^[-–—]?$/;

const isFigure = (cell = ''): boolean => cell.length < 40 && FIGURE.test(cell);
const isAmount = (cell = ''): boolean => isFigure(cell) && !PERIOD.test(cell);
const isWord = (cell = ''): boolean =>
  /\p{L}/u.test(cell) && !isFigure(cell) && !/^#|^(n\/?a|tb[cd]|nil|none)$/i.test(cell);
const valuesOf = ({ cells }: Row): string[] =>
  cells.filter((cell, i) => cell && (cell !== cells[i - 1] || isFigure(cell)));
const firstColumn = ({ cells }: Row): number => cells.findIndex(Boolean);
const lastColumn = ({ cells }: Row): number => cells.findLastIndex(Boolean);

const isMostly = (rows: Row[], column: number, test: (cell?: string) => boolean): boolean =>
  rows.filter(({ cells }) => test(cells[column])).length > rows.filter(({ cells }) => cells[column]).length / 2;

/** Whether it has a name where most of the rows have a figure, or a year where they have an amount. */
const namesFigures = ({ cells }: Row, rows: Row[]): boolean =>
  cells.some((cell, i) =>
    isWord(cell) ? isMostly(rows, i, isFigure) : PERIOD.test(cell) && isMostly(rows, i, isAmount),
  );

/** A row that fills much less than those below it, and does not stand over their columns. */
function isTitle(row: Row, below: Row[]): boolean {
  const [next] = below as [Row];
  const width = Math.max(...below.map((it) => valuesOf(it).length));
  const count = valuesOf(row).length;
  const isIndented = !next.afterGap && firstColumn(row) > Math.min(...below.map(firstColumn));
  if (count === 1) return width > 1 && !(isIndented && width === 2 && namesFigures(row, below));
  const isSpread = !next.afterGap && lastColumn(row) + 1 - firstColumn(row) > count;
  return !isIndented && !isSpread && count <= Math.ceil(width / 2) && count < width && !namesFigures(row, [next]);
}

/** Whether a row under a header gives the units of its columns, or the names within its groups of columns. */
function continuesHeader(above: Row, row: Row, below: Row[]): boolean {
  const { cells, afterGap } = row;
  if (afterGap || cells.some(isAmount)) return false;
  const isUnit = (cell: string, i: number): boolean => UNIT.test(cell) && isMostly(below, i, isAmount);
  if (cells.some(isUnit) && cells.every((cell, i) => NO_UNIT.test(cell) || isUnit(cell, i))) return true;
  const split = cells.filter((cell, i) => cell && (!above.cells[i] || above.cells[i] === above.cells[i - 1]));
  return (
    valuesOf(row).length > 1 && (split.length >= cells.length / 2 || (split.length > 0 && namesFigures(row, below)))
  );
}

function countHeaderRows(rows: Row[]): number {
  const [first, ...rest] = rows as [Row, ...Row[]];
  const hasCorner = rest.some((row) => firstColumn(row) < firstColumn(first));
  if (first.cells.some(isAmount) && !hasCorner && !namesFigures(first, rest)) return 0;
  const most = Math.min(MAX_HEADER_ROWS, rest.length);
  let count = 1;
  while (count < most && continuesHeader(rows[count - 1] as Row, rows[count] as Row, rows.slice(count + 1))) count++;
  return count;
}

/** After an empty row the table goes on, unless a header follows. */
function startsTable(row: Row, below: Row[], { header, body }: Table, hasTitle: boolean): boolean {
  if (valuesOf(row).length < 2 || row.cells.some(isAmount) || below[0]?.afterGap !== false) return false;
  const above = [...header, ...body.slice(-SAMPLE_ROWS)];
  const isWider = above.every((it) => lastColumn(it) < lastColumn(row));
  const isNarrower = hasTitle && [row, ...below].every((it) => lastColumn(it) < lastColumn(above[0] as Row));
  return isWider || isNarrower || namesFigures(row, below) || namesFigures(row, body.slice(-SAMPLE_ROWS));
}

/** The lone cells at a table's end that an empty row or their length sets apart. */
function takeNotes({ body }: Table): Row[] {
  const lone = body.findLastIndex((row) => valuesOf(row).length > 1) + 1;
  const start = body.findIndex(
    (row, i) => i >= lone && (row.afterGap || valuesOf(row).join('').length >= SHORTEST_NOTE),
  );
  return lone > 0 && start >= 0 ? body.splice(start) : [];
}

export function findTables(rows: Row[], name: string): Part[] {
  // One wide row makes every row of its table as wide.
  const width = rows.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  if (width * rows.length > MAX_CELLS.table) {
    throw unreadable(
      name,
      'too-large',
      `spans over ${MAX_CELLS.table / 1e6} million cells. Split it into smaller files.`,
    );
  }
  const parts: Part[][] = [];
  const from = (index: number): Row[] => rows.slice(index, index + SAMPLE_ROWS);
  let table: Table | undefined;
  let titlesEnd = 0;
  for (let at = 0; at < rows.length; ) {
    const row = rows[at] as Row;
    if (!table || (row.afterGap && at >= titlesEnd)) {
      titlesEnd = at;
      while (titlesEnd < rows.length - 1 && isTitle(rows[titlesEnd] as Row, from(titlesEnd + 1))) titlesEnd++;
      if (!table || startsTable(rows[titlesEnd] as Row, from(titlesEnd + 1), table, titlesEnd > at)) {
        const header = rows.slice(titlesEnd, titlesEnd + countHeaderRows(from(titlesEnd)));
        const notes = table ? takeNotes(table) : [];
        table = { header, body: [] };
        parts.push(notes, rows.slice(at, titlesEnd), [table]);
        at = titlesEnd + header.length;
        continue;
      }
    }
    table.body.push(row);
    at++;
  }
  return [...parts.flat(), ...(table ? takeNotes(table) : [])].flatMap((part) =>
    'body' in part && part.body.length === 0 ? part.header : part,
  );
}

export const columnName = (index: number): string =>
  (index >= 26 ? columnName(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));

export const cellName = (row: number, column: number): string => `${columnName(column)}${row}`;

export const textLine = (text: string): string => escapeLineStart(escapeInline(oneLine(text)));

/** A table's first column, headed `numberedAs`, holds each row's number. Without a header, columns go by their letters. */
export function partMarkdown(part: Part, numberedAs: string): string {
  if ('cells' in part) return textLine(valuesOf(part).join(' '));
  const { header, body } = part;
  const used = new Set<number>();
  for (const { cells } of [...header, ...body]) {
    for (let i = 0; i < cells.length; i++) if (cells[i]) used.add(i);
  }
  const columns = [...used].sort((a, b) => a - b);
  const shown = ({ cells }: Row): string[] => columns.map((i) => escapeInline(oneLine(cells[i] ?? '')));
  const headings = header.length > 0 ? header.map(shown) : [columns.map(columnName)];
  // Where cells are not merged, a heading over several columns is typed in the first of them.
  for (const [level, cells] of headings.entries()) {
    if (cells.some((cell, i) => cell && cell === cells[i - 1])) continue;
    for (let i = 1; i < cells.length; i++) if (headings[level + 1]?.[i]) cells[i] ||= cells[i - 1] ?? '';
  }
  return pipeTable(
    [...headings.map((cells) => [numberedAs, ...cells]), ...body.map((row) => [String(row.number), ...shown(row)])],
    headings.length,
  );
}
