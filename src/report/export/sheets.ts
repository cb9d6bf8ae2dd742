// A run's table for a spreadsheet: the values, and beside them their quotes and links. Every cell is text.
import { stringify } from 'csv-stringify/sync';
import writeExcelFile from 'write-excel-file/node';
import type { Learning, Outcome, Source } from '../../domain/result.ts';
import type { Cell, Table, TableFormat } from '../../domain/table.ts';
import { describeLocation, quoteAddress } from '../links.ts';

type Tabled = Pick<Outcome, 'learnings' | 'sources'> & { table: Table };

/** The most that a cell of Excel holds. */
const LONGEST_CELL = 32_767;
const ROW_HEADER = 'Name';
const EVIDENCE_COLUMNS = { Row: 24, Column: 24, Status: 14, Value: 32, Quote: 70, Source: 32, Link: 50 };
const VALUE_WIDTH = 32;

interface Backing {
  value: string;
  quote: string;
  source: string;
  link: string;
}

/** Each quote behind a cell, with the value that it gives. */
function backingOf({ value, learningIds, sides }: Cell, { learnings, sources }: Tabled): Backing[] {
  return (sides ?? [{ value: value ?? '', learningIds }]).flatMap((side) =>
    side.learningIds.map((id) => {
      const learning = learnings.find((one) => one.id === id) as Learning;
      const { title, url } = sources.find((one) => one.id === learning.sourceId) as Source;
      const source = `${title}${describeLocation(learning.location)}`;
      return { value: side.value, quote: learning.quote, source, link: quoteAddress(url, learning) ?? '' };
    }),
  );
}

/** A line for each row. After all the values come, for each column, its status, quotes, sources and links. */
function csvOf(result: Tabled): Uint8Array {
  const { columns, rows } = result.table;
  const parts = ['status', 'quote', 'source', 'link'] as const;
  const header = [ROW_HEADER, ...columns, ...columns.flatMap((column) => parts.map((part) => `${column}: ${part}`))];
  const lines = rows.map(({ name, cells }) => [
    name,
    ...cells.map(({ value }) => value ?? ''),
    ...cells.flatMap((cell) => {
      const backing = backingOf(cell, result);
      return parts.map((part) => (part === 'status' ? cell.status : backing.map((one) => one[part]).join('\n')));
    }),
  ]);
  // Excel needs the mark to read UTF-8. All is quoted, so that no locale's separator can start a formula inside a cell.
  const options = { bom: true, escape_formulas: true, quoted: true, record_delimiter: 'windows' } as const;
  return Buffer.from(stringify([header, ...lines], options));
}

const shownIn = ({ value, status }: Cell): string =>
  value === null ? `(${status.replace('-', ' ')})` : `${status === 'conflict' ? 'Conflict: ' : ''}${value}`;

function sheetOf(sheet: string, lines: string[][], widths: number[]) {
  const style = { type: String, format: '@', wrap: true, alignVertical: 'top' } as const;
  const data = lines.map((line, at) =>
    line.map((value) => ({
      ...style,
      value: value.slice(0, LONGEST_CELL),
      ...(at === 0 && { fontWeight: 'bold' as const }),
    })),
  );
  return { sheet, data, columns: widths.map((width) => ({ width })), stickyRowsCount: 1 };
}

/** The table on one sheet, and a line for each quote on another. */
function workbookOf(result: Tabled): Promise<Uint8Array> {
  const { columns, rows } = result.table;
  const header = [ROW_HEADER, ...columns];
  const values = rows.map(({ name, cells }) => [name, ...cells.map(shownIn)]);
  const evidence = rows.flatMap(({ name, cells }) =>
    cells.flatMap((cell, at) => {
      const place = [name, columns[at] as string, cell.status];
      const lines = backingOf(cell, result).map(({ value, quote, source, link }) => [
        ...place,
        value,
        quote,
        source,
        link,
      ]);
      return lines.length > 0 ? lines : [place];
    }),
  );
  return writeExcelFile([
    sheetOf('Table', [header, ...values], new Array(header.length).fill(VALUE_WIDTH)),
    sheetOf('Evidence', [Object.keys(EVIDENCE_COLUMNS), ...evidence], Object.values(EVIDENCE_COLUMNS)),
  ]).toBuffer();
}

export const exportTable = async (result: Tabled, format: TableFormat): Promise<Uint8Array> =>
  format === 'csv' ? csvOf(result) : workbookOf(result);
