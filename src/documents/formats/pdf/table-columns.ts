// Finds the columns of a table from how its runs line up.
import { boundsOf, centreOf, firstOf, groupsOf, type Line, overlapOf, type Run, widthOf } from './geometry.ts';

export interface Column {
  left: number;
  right: number;
}

type Stack = Column & { lines: Set<Line> };

const shareALine = (a: Stack, b: Stack): boolean => [...a.lines].some((line) => b.lines.has(line));

function absorb(stack: Stack, other: Stack): void {
  stack.left = Math.min(stack.left, other.left);
  stack.right = Math.max(stack.right, other.right);
  for (const line of other.lines) stack.lines.add(line);
}

/** Narrow runs are placed first, so that a run which spans columns finds them there and does not make them one. */
export function columnsOf(lines: Line[]): Column[] {
  const placed = lines
    .filter(({ runs }) => runs.length > 1)
    .flatMap((line) => line.runs.map(({ left, right }): Stack => ({ left, right, lines: new Set([line]) })))
    .sort((a, b) => widthOf(a) - widthOf(b));
  let stacks: Stack[] = [];
  for (const run of placed) {
    const touched = stacks.filter((stack) => overlapOf(stack, run) > 0);
    const [first, ...others] = touched;
    if (!first) stacks.push(run);
    else if (!touched.some((a, i) => shareALine(run, a) || touched.slice(i + 1).some((b) => shareALine(a, b)))) {
      for (const other of [...others, run]) absorb(first, other);
      stacks = stacks.filter((stack) => !others.includes(stack));
    }
  }
  stacks.sort((a, b) => a.left - b.left);
  // A heading that is centred over figures set to the right need not touch them.
  for (;;) {
    const [closest] = stacks
      .slice(1)
      .map((right, i) => ({ left: stacks[i] as Stack, right }))
      .filter(({ left, right }) => !shareALine(left, right))
      .sort((a, b) => overlapOf(b.left, b.right) - overlapOf(a.left, a.right));
    if (!closest) return stacks.map(({ left, right }) => ({ left, right }));
    absorb(closest.left, closest.right);
    stacks = stacks.filter((stack) => stack !== closest.right);
  }
}

/** The first and last column that a run reaches into, or the nearest one. */
export function reachOf(run: Run | Column, columns: Column[]): [number, number] {
  const reaches = (column: Column): boolean =>
    overlapOf(column, run) > Math.min(widthOf(column) * 0.3, widthOf(run) * 0.25);
  const first = columns.findIndex(reaches);
  if (first >= 0) return [first, columns.findLastIndex(reaches)];
  const distances = columns.map((column) => Math.abs(centreOf(column) - centreOf(run)) - widthOf(column) / 2);
  const nearest = distances.indexOf(Math.min(...distances));
  return [nearest, nearest];
}

/** The parts of a run, if each lies in a column of its own. Else the run. */
export function cellsIn(run: Run, columns: Column[]): Run[] {
  const { parts = [] } = run;
  const reaches = parts.map((part) => reachOf(part, columns));
  const cells = groupsOf(parts, (_part, _cell, i) => reaches[i]?.[0] !== reaches[i - 1]?.[0]);
  if (cells.length < 2 || reaches.some(([first, last]) => first !== last)) return [run];
  return cells.map((cell) => ({ ...firstOf(cell), ...boundsOf(cell), text: cell.map(({ text }) => text).join(' ') }));
}
