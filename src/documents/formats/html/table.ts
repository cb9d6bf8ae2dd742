// A table of data as Markdown. A cell that spans rows or columns is repeated in each, so that a row can be quoted alone.
import type { Element } from 'domhandler';
import { pipeTable } from '../../markup.ts';
import { lineOf, type Writing } from './inline.ts';
import { childrenNamed, elementsIn, isDataTable, textOf } from './tree.ts';

type Grid = (Element | undefined)[][];

/** These keep the output's size in line with the input's. */
const MAX_SPAN = { columns: 50, rows: 1000 };
const MAX_COLUMNS = 100;
const LONGEST_REPEATED = 300;
const MAX_HEADER_ROWS = 4;
/** A longer cell holds an article, not a value. */
const LONGEST_CELL = 1500;

const spanOf = (value: string | undefined, most: number): number => Math.min(Math.max(Number(value) || 1, 1), most);

/** The cell at each place. Empty if too wide. */
function gridOf(rows: Element[]): Grid {
  const grid: Grid = rows.map(() => []);
  for (const [top, row] of rows.entries()) {
    let column = 0;
    for (const cell of childrenNamed(row, /^t[dh]$/)) {
      while (grid[top]?.[column]) column++;
      if (column > MAX_COLUMNS) return [];
      const columns = spanOf(cell.attribs.colspan, MAX_SPAN.columns);
      for (const cells of grid.slice(top, top + spanOf(cell.attribs.rowspan, MAX_SPAN.rows))) {
        for (let step = 0; step < columns; step++) cells[column + step] = cell;
      }
    }
  }
  return grid;
}

/** Rows of `<th>`, or a first row whose cells span the headings below them. */
function countHeaderRows(grid: Grid): number {
  const isMarked = (cell: Element | undefined): boolean =>
    !cell || cell.name === 'th' || (cell.parent?.parent as Element | null)?.name === 'thead' || !textOf(cell).trim();
  const continues = (cells: Grid[number], index: number): boolean => {
    const above = grid[index - 1] ?? [];
    const splits = above.some((cell, at) => cell === above[at + 1] && cells[at] !== cells[at + 1]);
    const hangs = cells[0] === above[0] || !(cells[0] && textOf(cells[0]).trim());
    return new Set(cells).size > 1 && (cells.every(isMarked) || (splits && hangs));
  };
  const count = grid.findIndex((cells, index) => index > 0 && !continues(cells, index));
  return count < 1 || count > MAX_HEADER_ROWS ? 1 : count;
}

/** Its title lines and the table, or null for a table that only lays out a page. */
export function dataTable(element: Element, writing: Writing): string[] | null {
  const isData = element.attribs.role === 'table';
  if (!isData && elementsIn(element).some(({ name }) => /^(table|h[1-3])$/.test(name))) return null;
  const groups = [/^thead$/, /^tbody$/, /^tfoot$/].map((name) => childrenNamed(element, name));
  const rows = groups
    .toSpliced(1, 0, [element])
    .flat()
    .flatMap((group) => childrenNamed(group, /^tr$/));
  const notes: string[] = [];
  const texts = new Map<Element | undefined, string>([[undefined, '']]);
  const full = gridOf(rows);
  for (const cell of full.flat()) if (cell && !texts.has(cell)) texts.set(cell, lineOf(cell, { ...writing, notes }));
  const shown = (cell: Element | undefined): string => texts.get(cell) ?? '';

  const filled = full.filter((cells) => cells.some(shown));
  const width = filled.reduce((most, cells) => Math.max(most, cells.length), 0);
  const holdsArticle = [...texts.values()].some((text) => text.length > LONGEST_CELL);
  if (filled.length < 2 || (!isData && !isDataTable(element) && (width < 2 || holdsArticle))) return null;

  const isBanner = (cells: Grid[number]): boolean => width > 1 && cells[0] === cells[width - 1];
  const titleRows = Math.max(
    0,
    filled.slice(0, -1).findIndex((cells) => !isBanner(cells)),
  );
  const grid = filled.slice(titleRows);
  const headerRows = countHeaderRows(grid);
  const headings = grid[headerRows - 1] ?? [];
  const lines = grid.map((cells, row) =>
    Array.from(cells, (cell, at) => {
      const isSideways = at > 0 && cell === cells[at - 1];
      if (!isSideways && cell !== grid[row - 1]?.[at]) return shown(cell);
      // A row's label is not its value, and two columns under one heading are one column.
      const addsNothing = isSideways && row >= headerRows && (cell === cells[0] || headings[at] === headings[at - 1]);
      return addsNothing || shown(cell).length > LONGEST_REPEATED ? '' : shown(cell);
    }),
  );
  writing.notes.push(...notes);
  return [...filled.slice(0, titleRows).map(([cell]) => shown(cell)), pipeTable(lines, headerRows)];
}
