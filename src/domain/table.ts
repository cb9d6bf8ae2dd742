// A table of rows by columns: what is asked of it, and what a result shows.
import { usageError } from './errors.ts';
import { asWritten, type Spell, shown } from './parse-options.ts';

export const MOST_ROWS = 50;
export const MOST_COLUMNS = 12;
export const LONGEST_NAME = 200;
export const LONGEST_SCHEMA = 20_000;
export const TABLE_FORMATS = ['csv', 'xlsx'] as const;

export type TableFormat = (typeof TABLE_FORMATS)[number];

export const isTableFormat = (format: string): format is TableFormat => TABLE_FORMATS.some((name) => name === format);

/** Where a sub-question stands in its run's table. No two rows have one name. */
export interface CellPlace {
  row: string;
  column: string;
  /** The address of the document that the row stands for, and is filled from alone. */
  document?: string;
}

export interface Cell {
  /** Null unless a source gives one. In a conflict, the sides' values joined by ` / `. */
  value: string | null;
  /** `not-researched`: a budget or a failure stopped the work on it, and continuing the run takes that up. */
  status: 'found' | 'not-found' | 'conflict' | 'not-researched';
  learningIds: number[];
  /** Of a conflict: what each source says. */
  sides?: { value: string; learningIds: number[] }[];
}

export interface Table {
  columns: string[];
  rows: { name: string; cells: Cell[] }[];
}

interface TableOptions {
  rows?: string[];
  columns?: string[];
  plan?: string[];
  formats: string[];
}

/** Each on one line, without the blank ones. Undefined if none is left, as if the option were unset. */
function normalNames(given: string[] | undefined, option: string): string[] | undefined {
  const names = (given ?? []).map((name) => name.replace(/\s+/g, ' ').trim()).filter(Boolean);
  const repeat = names.find((name, at) => names.indexOf(name) < at);
  if (repeat) throw usageError(`${option} has ${shown(repeat)} twice. Remove one, or tell them apart.`);
  return names.length > 0 ? names : undefined;
}

export function refusePlanOfTable({ columns, plan }: Omit<TableOptions, 'formats'>, spell: Spell = asWritten): void {
  if (!columns || !plan?.length) return;
  throw usageError(
    `A table's sub-questions are its cells, so ${spell('plan')} cannot replace them. Change its rows or columns.`,
  );
}

export function normalTableOptions(given: TableOptions, spell: Spell): Pick<TableOptions, 'rows' | 'columns'> {
  const rows = normalNames(given.rows, spell('rows'));
  const columns = normalNames(given.columns, spell('columns'));
  refusePlanOfTable({ columns, plan: given.plan }, spell);
  if (columns) return { rows, columns };
  if (rows) throw usageError(`${spell('rows')} needs ${spell('columns')}: say what to find out about each row.`);
  const format = given.formats.find(isTableFormat);
  if (format) throw usageError(`${spell('formats')} ${format} saves a table, so it needs ${spell('columns')}.`);
  return { rows, columns };
}

/** With no rows given, each document is one. */
export function refuseTooManyDocuments({ rows, columns }: Omit<TableOptions, 'formats'>, documents: number): void {
  if (!columns || rows || documents <= MOST_ROWS) return;
  throw usageError(
    `A table has at most ${MOST_ROWS} rows, and with no rows given each of the ${documents} documents would be one. Give fewer documents, or name the rows.`,
  );
}
