// A page as its paragraphs and tables, in the order of reading.
import { inReadingOrder } from './columns.ts';
import { CAPTION, isFigure, startsInLowerCase, statesUnit } from './figures.ts';
import { alignedTables, ruledTables } from './find-tables.ts';
import { firstOf, groupsOf, type Line, lastOf, lineOf, overlapOf, type Run, type Sheet } from './geometry.ts';
import { withoutLineNumbers } from './margins.ts';
import { type Paragraph, paragraphsOf } from './paragraphs.ts';
import type { Table } from './table.ts';
import { reachOf } from './table-columns.ts';

export type Block = Paragraph | Table;

/** A sentence that runs from the foot of one column to the head of the next is one paragraph. */
function joinColumns(columns: Block[][]): Block[] {
  const blocks: Block[] = [];
  for (const [first, ...rest] of columns) {
    const last = blocks.at(-1);
    const bothProse = last?.kind === 'paragraph' && first?.kind === 'paragraph';
    if (bothProse && /[\p{L},-]$/u.test(lastOf(last.lines)) && startsInLowerCase(firstOf(first.lines))) {
      last.lines.push(...first.lines);
    } else if (first) blocks.push(first);
    blocks.push(...rest);
  }
  return blocks;
}

export function blocksOn({ lines, rules }: Sheet): Block[] {
  const { tables, rest } = ruledTables(withoutLineNumbers(lines), rules);
  // While the columns are found, a run without text keeps each table's place.
  const places = new Map<Run, Table>(
    tables.map(({ table, box }) => [{ ...box, text: '', y: box.top, size: 1, bold: false, mono: false }, table]),
  );
  const all = [...rest, ...[...places.keys()].map((run) => lineOf([run]))].sort((a, b) => a.y - b.y);
  const tableAt = ({ runs }: Line): Table | undefined => places.get(firstOf(runs));
  return joinColumns(
    inReadingOrder(all, rules.across).map((column) =>
      groupsOf(column, (line, group) => Boolean(tableAt(line) ?? tableAt(lastOf(group))))
        .flatMap((group) => tableAt(firstOf(group)) ?? alignedTables(group, rules))
        .flatMap((part): Block[] => (Array.isArray(part) ? paragraphsOf(part) : [part])),
    ),
  );
}

const isShort = (block: Block): boolean => block.kind === 'paragraph' && block.lines.length === 1;

/** A header of its own is the same as the one before, or stands over figures. Else it is only the first row. */
function goesOnFrom(before: Table, table: Table): boolean {
  const { columns } = before;
  if (columns.length !== table.columns.length || before.header.length === 0) return false;
  if (!table.columns.every((column, i) => overlapOf(column, columns[i] ?? column) > -12)) return false;
  return table.header.length === 0 || (!table.headed && JSON.stringify(table.header) !== JSON.stringify(before.header));
}

/** One row is too little to be found as a table, but it may fit the columns of the one before. */
function lastRowOf(before: Table, { runs = [] }: Paragraph): Table | undefined {
  const places = runs.map((run) => reachOf(run, before.columns));
  const fits = places.every(([first, last], i) => first === last && first > (places[i - 1]?.[0] ?? -1));
  if (!fits || runs.length < Math.max(2, before.columns.length - 1)) return undefined;
  if (runs.length === 2 && !isFigure(lastOf(runs).text)) return undefined;
  const row = before.columns.map((_, c) => runs.filter((_run, i) => places[i]?.[0] === c).map(({ text }) => text));
  return { ...before, header: [], rows: [row] };
}

/** Gives a table that goes on after a page break its header, caption and unit again. */
export function repeatHeaders(pages: Block[][]): void {
  for (const [i, blocks] of pages.entries()) {
    const previous = pages[i - 1] ?? [];
    const from = previous.findLastIndex((block) => !isShort(block));
    const before = previous[from];
    if (before?.kind !== 'table' || previous.length - from > 3) continue;
    const [first] = blocks;
    if (first?.kind === 'paragraph' && before === previous.at(-1)) blocks[0] = lastRowOf(before, first) ?? first;
    const at = blocks.findIndex((block) => !isShort(block));
    const table = blocks[at];
    if (table?.kind !== 'table' || at > 2) continue;
    const leads = blocks.slice(0, at) as Paragraph[];
    const repeated = table.header.length > 0 && JSON.stringify(table.header) === JSON.stringify(before.header);
    if (leads.some(({ lines }) => CAPTION.test(firstOf(lines)) || statesUnit(firstOf(lines)))) continue;
    if (repeated ? at > 0 : !goesOnFrom(before, table) || (at > 0 && table.header.length > 0)) continue;
    if (!repeated) table.rows.unshift(...table.header);
    table.header = before.header;
    table.units = before.units;
    const captions = previous
      .slice(Math.max(0, from - 2), from)
      .filter((it) => it.kind === 'paragraph' && (CAPTION.test(firstOf(it.lines)) || statesUnit(it.lines.join(' '))));
    blocks.splice(at, 0, ...captions);
  }
}
