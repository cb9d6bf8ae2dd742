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

const isFigure = (cell = ''): boolean => cell.length < 40 && FIGURE.test(cell);
const isAmount = (cell = ''): boolean => isFigure(cell) && !PERIOD.test(cell);
const isWord = (cell = ''): boolean =>
  /\p{L}/u.test(cell) && !isFigure(cell) && !/^#|^(n\/?a|tb[cd]|nil|none)$/i.test(cell);
const valuesOf = ({ cells }: Row): string[] =>
  cells.filter((cell, i) => cell && (cell !== cells[i - 1] || isFigure(cell)));
const firstColumn = ({ cells }: Row): number => cells.findIndex(Boolean);
const lastColumn = ({ cells }: Row): number => cells.findLastIndex(Boolean);

/** Whether it has a name where most of the rows have a figure, or a year where they have an amount. */
function namesFigures({ cells }: Row, rows: Row[]): boolean {
  const mostly = (column: number, test: (cell?: string) => boolean): boolean =>
    rows.filter((row) => test(row.cells[column])).length > rows.filter((row) => row.cells[column]).length / 2;
  return cells.some((cell, i) => (isWord(cell) ? mostly(i, isFigure) : PERIOD.test(cell) && mostly(i, isAmount)));
}

/** A row that fills much less than those below it, and does not stand over their columns. */
function isTitle(row: Row, below: Row[]): boolean {
  const width = Math.max(0, ...below.map((it) => valuesOf(it).length));
  const count = valuesOf(row).length;
  const [next] = below;
  const isIndented = next && !next.afterGap && firstColumn(row) > Math.min(...below.map(firstColumn));
  if (count === 1) return width > 1 && !(isIndented && width === 2 && namesFigures(row, below));
  return (
    next !== undefined &&
    !isIndented &&
    lastColumn(row) + 1 - firstColumn(row) < width &&
    count <= width / 2 + 0.5 &&
    !namesFigures(row, below.slice(0, 1))
  );
}

function countHeaderRows(rows: Row[]): number {
  const [first, ...rest] = rows as [Row, ...Row[]];
  const hasCorner = rest.some((row) => firstColumn(row) < firstColumn(first));
  if (first.cells.some(isAmount) && !hasCorner && !namesFigures(first, rest)) return 0;
  let count = 1;
  for (; count < Math.min(MAX_HEADER_ROWS, rows.length - 1); count++) {
    const [above, row] = [rows[count - 1] as Row, rows[count] as Row];
    const isSplit = row.cells.some((cell, i) => cell && (!above.cells[i] || above.cells[i] === above.cells[i - 1]));
    if (
      row.afterGap ||
      !isSplit ||
      valuesOf(row).length < 2 ||
      row.cells.some(isAmount) ||
      !namesFigures(row, rows.slice(count + 1))
    )
      break;
  }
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
  // A heading over several columns is saved in the first of them.
  for (const cells of headings.slice(0, -1)) {
    for (let i = 2; i < cells.length; i++) cells[i] ||= cells[i - 1] ?? '';
  }
  return pipeTable(
    [...headings.map((cells) => [numberedAs, ...cells]), ...body.map((row) => [String(row.number), ...shown(row)])],
    headings.length,
  );
}
