// Finds tables: those in a grid of rules, and those that only line up.
import { SLACK } from './drawing.ts';
import { CAPTION, isAmount, isFigure, startsInLowerCase, statesUnit } from './figures.ts';
import {
  type Box,
  boundsOf,
  centreOf,
  firstOf,
  groupsOf,
  heightOf,
  holds,
  type Line,
  lastOf,
  linesWith,
  median,
  middleOf,
  type Rules,
  type Run,
  shareOf,
  widthOf,
} from './geometry.ts';
import { type Table, tableOf } from './table.ts';
import { type Column, cellsIn, columnsOf, reachOf } from './table-columns.ts';

const LIST_MARKER =
  /^(?:[^\p{L}\d\s]{1,3}|o|[([]?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5})[.)\]]|\d{1,2}(?:\.\d{1,2})+\.?|Item \d+\w?\.?)$/iu;
const CODE = /^(?:#|\/\/)|[={};]|\w\(/;
const MAX_COLUMNS = 60;
const MAX_LABEL_LINES = 6;

const meet = (a: Box, b: Box): boolean =>
  a.left < b.right + SLACK && b.left < a.right + SLACK && a.top < b.bottom + SLACK && b.top < a.bottom + SLACK;

/** Sets of rules that touch one another. */
function gridsOf({ across, down }: Rules): Rules[] {
  let grids: Rules[] = [];
  for (const rule of down) {
    const crossing = across.filter((other) => meet(rule, other));
    const joined = grids.filter((grid) => crossing.some((other) => grid.across.includes(other)));
    grids = grids.filter((grid) => !joined.includes(grid));
    grids.push({
      across: [...new Set([...crossing, ...joined.flatMap((grid) => grid.across)])],
      down: [rule, ...joined.flatMap((grid) => grid.down)],
    });
  }
  return grids.filter((grid) => grid.across.length >= 2);
}

/** Charts and diagrams have text that lines up too, but it leaves most cells empty. */
function isPlausible({ header, rows, columns }: Table): boolean {
  const all = [...header.slice(-1), ...rows];
  const filled = all.map((row) => row.filter((cell) => cell.length > 0).length);
  const several = filled.filter((count) => count > 1);
  const isScatter = !/\p{L}/u.test(all.flat(2).join('')) && median(filled) < columns.length * 0.7;
  return !isScatter && several.length >= 2 && rows.length > 0 && median(several) >= columns.length * 0.4;
}

function tableIn(grid: Rules, lines: Line[], rules: Rules): { table: Table; box: Box } | undefined {
  const frame = boundsOf([...grid.across, ...grid.down]);
  const inner = grid.down.filter((rule) => rule.left > frame.left + 5 && rule.right < frame.right - 5);
  if (inner.length === 0) return undefined;
  // A frame may also hold the caption and the notes, where no rule divides it.
  const divided = boundsOf(inner);
  const framed = linesWith(lines, (run) => holds(frame, run));
  const isRow = (line: Line): boolean =>
    line.runs.length > 1 || (middleOf(line) > divided.top && middleOf(line) < divided.bottom);
  const own = framed.slice(framed.findIndex(isRow), framed.findLastIndex(isRow) + 1);
  if (own.length < 2) return undefined;
  const xs = [frame.left, frame.right, ...inner.map(centreOf)].sort((a, b) => a - b);
  const edges = groupsOf(xs, (x, group) => x - lastOf(group) > 4).map(median);
  const ruled = edges.slice(1).map((right, i): Column => ({ left: edges[i] as number, right }));
  if (ruled.length > MAX_COLUMNS) return undefined;
  const crowded = own.filter(({ runs }) =>
    runs.some((run, i) => {
      const before = runs[i - 1];
      return before && isFigure(run.text) && reachOf(before, ruled)[0] === reachOf(run, ruled)[0];
    }),
  );
  const columns = crowded.length >= Math.max(2, own.length * 0.3) ? columnsOf(own) : ruled;
  const table = tableOf(own, columns, rules, columns === ruled);
  const { top, bottom } = boundsOf(own);
  const hasRows = grid.across.length > 2 || own.some(({ runs }) => runs.some(({ text }) => isAmount(text)));
  // The bars and the grid of a chart make many boxes that hold nothing.
  const levels = groupsOf(
    grid.across.map(middleOf).sort((a, b) => a - b),
    (y, group) => y - lastOf(group) > 4,
  ).length;
  const chart =
    levels > own.length * 1.5 + 2 || table.columns.length < ruled.length / 3 || bottom - top < heightOf(frame) * 0.3;
  return hasRows && !chart && isPlausible(table) ? { table, box: { ...frame, top, bottom } } : undefined;
}

/** The tables in grids, and the lines that they leave. */
export function ruledTables(lines: Line[], rules: Rules): { tables: { table: Table; box: Box }[]; rest: Line[] } {
  const tables: { table: Table; box: Box }[] = [];
  let rest = lines;
  for (const grid of gridsOf(rules).sort((a, b) => widthOf(boundsOf(a.across)) - widthOf(boundsOf(b.across)))) {
    const found = tableIn(grid, rest, rules);
    if (!found) continue;
    tables.push(found);
    rest = linesWith(rest, (run) => !holds(found.box, run));
  }
  return { tables, rest };
}

const hasCells = ({ runs }: Line): boolean =>
  runs.length > 2 || (runs.length === 2 && (!LIST_MARKER.test(firstOf(runs).text) || isFigure(lastOf(runs).text)));

const hasAmounts = ({ runs }: Line): boolean => runs.slice(1).some(({ text }) => isAmount(text));

/** Where the second column starts: a label ends before it, and a sentence does not. */
function labelEdge(rows: Line[]): number {
  const { left } = boundsOf(rows);
  return median(
    rows.map(
      ({ runs }) =>
        (firstOf(runs).left > left + widthOf(boundsOf(rows)) * 0.3 ? firstOf(runs) : (runs[1] ?? firstOf(runs))).left,
    ),
  );
}

/** Whether the next line with cells belongs to the table that has these `rows`, past the lines `between`. */
function goesOn(rows: Line[], between: Line[], next: Line): boolean {
  const above = lastOf(rows);
  const chain = [above, ...between, next];
  const steps = chain.slice(1).map((line, i) => (line.y - (chain[i] as Line).y) / Math.max(line.size, above.size));
  if (Math.max(...steps) > 4) return false;
  const recent = rows.slice(-8);
  const edge = Math.max(labelEdge(recent), hasAmounts(next) ? labelEdge([firstOf(rows), next]) : 0);
  const { left, right } = boundsOf([...recent, next]);
  const inLabels = between.filter((line) => line.left < left + (edge - left) * 0.5);
  const isSentence = (line: Line): boolean =>
    !firstOf(line.runs).parts?.some((part) => isAmount(part.text) && part.left > edge - line.size * 3) &&
    line.right > edge + line.size &&
    (widthOf(line) > (right - left) * 0.7 || /[.:]$/.test(lastOf(line.runs).text));
  if (inLabels.length > MAX_LABEL_LINES || inLabels.some(isSentence)) return false;
  const isCentred = (line: Line): boolean => Math.abs(centreOf(line) - (left + right) / 2) < (right - left) * 0.15;
  if (between.length > 1 && between.every(isCentred) && !rows.some(hasAmounts) && !hasAmounts(next)) return false;
  if (between.some(({ runs }) => CAPTION.test(firstOf(runs).text) || /^sources?:/i.test(firstOf(runs).text)))
    return false;
  const startsHeader = !hasAmounts(next) && rows.some(hasAmounts) && shareOf(recent, hasAmounts) > 0.6;
  return !(
    startsHeader &&
    Math.max(...steps) > 1.9 &&
    (next.left > edge - next.size * 4 || next.runs.slice(1).every(({ text }) => /\b(?:19|20)\d\d\b/.test(text)))
  );
}

/** Takes in the headings above the first line with cells, and the ends of cells below the last. */
function extentOf(lines: Line[], from: number, to: number, floor: number, columns: Column[]): [number, number] {
  const bounds = boundsOf(lines.slice(from, to));
  const near = (a: Line, b: Line, sizes: number): boolean => b.y - a.y < Math.min(a.size, b.size) * sizes;
  const isRow = ({ runs }: Line): boolean => cellsIn(firstOf(runs), columns).length > Math.max(1, columns.length / 2);
  let [start, end] = [from, to];
  for (; start > floor; start--) {
    const line = lines[start - 1] as Line;
    const below = lines[start] as Line;
    const isTitle = Math.abs(centreOf(line) - centreOf(bounds)) < line.size * 2 && columns.length > 2;
    const overValues = line.left > firstOf(columns).right && line.right < bounds.right + line.size * 3 && !isTitle;
    const unitAlone = statesUnit(firstOf(line.runs).text) && line.left < firstOf(columns).right;
    if (!near(line, below, 0.85) && !(((overValues && !unitAlone) || isRow(line)) && near(line, below, 2.2))) break;
  }
  for (; end < lines.length; end++) {
    const line = lines[end] as Line;
    const above = lines[end - 1] as Line;
    if (isRow(line) && near(above, line, 2.2)) continue;
    const [first, last] = reachOf(line, columns);
    const isRest = first > 0 || startsInLowerCase(firstOf(line.runs).text) || near(above, line, 0.85);
    if (hasCells(line) || first !== last || !isRest || !near(above, line, 1.5)) break;
  }
  return [start, end];
}

function linesUp(rows: Line[], columns: Column[], table: Table): boolean {
  if (columns.length < 2 || columns.length > MAX_COLUMNS || !isPlausible(table)) return false;
  const runs = rows.flatMap((row) => row.runs);
  const inOneColumn = shareOf(runs, (run) => new Set(reachOf(run, columns)).size === 1);
  const isList = columns.length === 2 && shareOf(rows, (row) => /^\d{1,3}$/.test(firstOf(row.runs).text)) > 0.8;
  const isSentence = rows.length === 2 && startsInLowerCase(firstOf(runs).text);
  const isCode = runs.every(({ mono }) => mono) && shareOf(runs, ({ text }) => CODE.test(text)) > 0.3;
  if ((isList || isSentence || isCode) && !rows.some(hasAmounts)) return false;
  return inOneColumn > 0.7 && (rows.length >= 3 || columns.length >= 3 || rows.some(hasAmounts));
}

/** A title on the left and a name on the right are no row of the wider table below them. */
function withoutTitle(rows: Line[]): Line[] {
  const { runs } = firstOf(rows);
  const isPhrase = ({ text }: Run): boolean => /^\D+ \D+ \D+ \D+$/.test(text.slice(0, 100)) && !statesUnit(text);
  return runs.length === 2 && runs.every(isPhrase) && (rows[1]?.runs.length ?? 0) > 2 ? rows.slice(1) : rows;
}

/** A column of a page as its tables and the stretches of lines between them. */
export function alignedTables(lines: Line[], rules: Rules): (Table | Line[])[] {
  const indexes = new Map(lines.map((line, i) => [line, i]));
  const indexOf = (line: Line): number => indexes.get(line) as number;
  const candidates = groupsOf(
    lines.filter(hasCells),
    (line, rows) => !goesOn(rows, lines.slice(indexOf(lastOf(rows)) + 1, indexOf(line)), line),
  );
  const parts: (Table | Line[])[] = [];
  let done = 0;
  for (const rows of candidates.map(withoutTitle).filter(({ length }) => length > 1)) {
    const columns = columnsOf(rows);
    const [start, end] = extentOf(lines, indexOf(firstOf(rows)), indexOf(lastOf(rows)) + 1, done, columns);
    const table = tableOf(lines.slice(start, end), columns, rules);
    if (!linesUp(rows, columns, table)) continue;
    parts.push(lines.slice(done, start), table);
    done = end;
  }
  return [...parts, lines.slice(done)];
}
