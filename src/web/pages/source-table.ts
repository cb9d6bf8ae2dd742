// A stored page's tables. Markdown allows one header row, and a table of thousands of rows is shown only in part.
import { html } from 'hono/html';
import type { Page, Span } from '../../domain/pages.ts';
import { type Block, blockIndexAt, blocksOf } from '../../text/blocks.ts';
import { plainText } from '../../text/text.ts';
import type { Html } from './layout.ts';

/** The rows of one table that lie in an excerpt. */
export interface ShownTable extends Span {
  header: Block[];
  rows: Block[];
  /** Rows between the header and these are left out. */
  skipsRows: boolean;
}

const CELL = /(?<=\|)(?:\\.|[^|\\])*(?=\|)/g;

export function tablesIn({ text, format }: Pick<Page, 'text' | 'format'>, excerpt: Span): ShownTable[] {
  const blocks = format === 'text' ? [] : blocksOf(text, format);
  const tables = new Map<Block, ShownTable>();
  for (const row of blocks.slice(blockIndexAt(blocks, excerpt.start), blockIndexAt(blocks, excerpt.end))) {
    const head = row.lead ?? row;
    if (
      row.kind !== 'row' ||
      !head.headerRows ||
      !head.tableEnd ||
      !/^\s*\|.*\|$/.test(text.slice(head.start, head.end))
    )
      continue;
    const first = blockIndexAt(blocks, head.start);
    const header = blocks.slice(first, first + head.headerRows);
    const skipsRows = row.start > (blocks[first + head.headerRows]?.start ?? 0);
    const table = tables.get(head) ?? { start: head.start, end: head.tableEnd, header, rows: [], skipsRows };
    if (!header.includes(row)) table.rows.push(row);
    tables.set(head, table);
  }
  return [...tables.values()];
}

/** `mark` wraps the quoted part of a cell. */
export function tableHtml(
  text: string,
  { header, rows, skipsRows }: ShownTable,
  quote: Span,
  mark: (text: string) => Html,
): Html {
  const cellsOf = ({ start, end }: Block): Html[] =>
    [...`${text.slice(start, end)}${text[end - 1] === '|' ? '' : '|'}`.matchAll(CELL)].map(({ 0: cell, index }) => {
      const [from, to] = [quote.start, quote.end].map((offset) => Math.max(0, offset - start - index));
      const [before, quoted, after] = [cell.slice(0, from), cell.slice(from, to), cell.slice(to)].map(plainText);
      return quoted ? html`${before && `${before} `}${mark(quoted)}${after && ` ${after}`}` : html`${plainText(cell)}`;
    });
  const headings = header.map(cellsOf);
  return html`<div class="table" tabindex="0"><table>
    <thead>${headings.map((cells) => html`<tr>${cells.map((cell) => html`<th>${cell}</th>`)}</tr>`)}</thead>
    <tbody>
      ${skipsRows && html`<tr><td colspan="${headings[0]?.length}">⋮</td></tr>`}
      ${rows.map((row) => html`<tr>${cellsOf(row).map((cell) => html`<td>${cell}</td>`)}</tr>`)}
    </tbody>
  </table></div>`;
}
