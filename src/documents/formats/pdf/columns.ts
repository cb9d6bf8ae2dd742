// Cuts a page into the parts that are read one after another, each from top to bottom.
import { startsInLowerCase } from './figures.ts';
import {
  type Box,
  boundsOf,
  firstOf,
  groupsOf,
  type Line,
  lastOf,
  linesWith,
  median,
  middleOf,
  type Run,
  shareOf,
  widthOf,
} from './geometry.ts';
import { UNSPACED_SCRIPT } from './scripts.ts';

const MAX_DEPTH = 8;

const isWordy = (run: Run): boolean =>
  widthOf(run) > run.size * 8 && (/ .+ .+ /.test(run.text) || UNSPACED_SCRIPT.test(run.text));

/** How many lines of a column are filled to its edge by a sentence that goes on below. */
function wrappedLines(runs: Run[]): number {
  const width = median(runs.filter(isWordy).map(widthOf));
  return runs.filter((run, i) => {
    const below = runs[i + 1];
    if (!below || !isWordy(run) || widthOf(run) < width * 0.8 || below.y - run.y > run.size * 2.5) return false;
    return startsInLowerCase(below.text) || !/[\p{Lu}\p{Ll}]/u.test(below.text.replace(/^\P{L}*$/u, 'a'));
  }).length;
}

/** A gutter has running text on both sides, or on one side and something that does not line up with it on the other. */
function isGutter(lines: Line[], x: number): boolean {
  const left = linesWith(lines, (run) => run.right <= x);
  const right = linesWith(lines, (run) => run.left >= x);
  if (left.length < 2 || right.length < 2) return false;
  const [before, after] = [left.map(({ runs }) => lastOf(runs)), right.map(({ runs }) => firstOf(runs))];
  const [a, b] = [wrappedLines(before), wrappedLines(after)];
  const widths = [before, after].map((runs) => median(runs.filter(isWordy).map(widthOf)));
  const even = Math.min(...widths) > Math.max(...widths) * 0.7;
  if (even && (Math.min(a, b) >= 5 || (a >= before.length * 0.3 && b >= after.length * 0.3 && a + b >= 3))) return true;
  const [prose, wrapped, other] = a > b ? [left, a, right] : [right, b, left];
  const linedUp = shareOf(other, ({ y }) => prose.some((line) => Math.abs(line.y - y) < 0.5));
  const wide = widthOf(boundsOf(other)) > widthOf(boundsOf(prose)) * 0.4;
  return wrapped >= 5 && wrapped >= prose.length * 0.4 && linedUp < 0.4 && wide;
}

/** The longest stretch of lines that a gutter divides. */
function findGutter(lines: Line[], across: Box[]): { x: number; stretch: Line[] } | undefined {
  const bounds = boundsOf(lines);
  const wordy = lines.flatMap(({ runs }) => runs.filter(isWordy));
  const edges = [...wordy.map(({ left }) => left - 2), ...wordy.map(({ right }) => right + 2)]
    .filter((x) => x > bounds.left + 60 && x < bounds.right - 60)
    .sort((a, b) => a - b);
  const places = groupsOf(edges, (x, group) => x - firstOf(group) > 3).filter((group) => group.length >= 2);
  let best: { x: number; stretch: Line[] } | undefined;
  for (const x of places.map((group) => median(group))) {
    const crosses = ({ left, right }: Box): boolean => left < x && right > x;
    const rules = across.filter(crosses).map(middleOf);
    const stretches = groupsOf(lines, (line, group) => {
      const above = lastOf(group);
      return line.runs.some(crosses) || above.runs.some(crosses) || rules.some((y) => y > above.y && y < line.y);
    });
    for (const stretch of stretches) {
      if (stretch.length > (best?.stretch.length ?? 2) && isGutter(stretch, x)) best = { x, stretch };
    }
  }
  return best;
}

export function inReadingOrder(lines: Line[], across: Box[], depth = 0): Line[][] {
  const gutter = depth < MAX_DEPTH ? findGutter(lines, across) : undefined;
  if (!gutter) return lines.length > 0 ? [lines] : [];
  const { x, stretch } = gutter;
  const from = lines.indexOf(firstOf(stretch));
  return [
    lines.slice(0, from),
    linesWith(stretch, (run) => run.right <= x),
    linesWith(stretch, (run) => run.right > x),
    lines.slice(from + stretch.length),
  ].flatMap((part) => inReadingOrder(part, across, depth + 1));
}
