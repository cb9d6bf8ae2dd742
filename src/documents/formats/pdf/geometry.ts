// What lies on a page. Lengths are in points, and y grows downwards.

export interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** Text on one baseline, `y`: a word or a part of one at first, later all the words up to a wide gap. */
export interface Run extends Box {
  text: string;
  y: number;
  size: number;
  bold: boolean;
  mono: boolean;
  /** Its parts, if it has gaps that could be spaces or could part two cells. */
  parts?: Run[];
}

export interface Word extends Run {
  /** The file puts a space before it. */
  spaced: boolean;
  /** Quarter turns, anticlockwise. Its box is given as seen by a reader who has turned the page to suit. */
  turns: number;
}

/** The runs that share a baseline, from left to right. */
export interface Line extends Box {
  runs: Run[];
  y: number;
  size: number;
}

export interface Rules {
  across: Box[];
  down: Box[];
}

/** All of a page's text that runs in one direction. */
export interface Sheet {
  lines: Line[];
  rules: Rules;
  bounds: Box;
}

export const widthOf = ({ left, right }: Pick<Box, 'left' | 'right'>): number => right - left;
export const heightOf = ({ top, bottom }: Box): number => bottom - top;
export const centreOf = ({ left, right }: Pick<Box, 'left' | 'right'>): number => (left + right) / 2;
export const middleOf = ({ top, bottom }: Box): number => (top + bottom) / 2;

/** How far two boxes overlap from left to right. It is negative when there is a gap between them. */
export const overlapOf = (a: Pick<Box, 'left' | 'right'>, b: Pick<Box, 'left' | 'right'>): number =>
  Math.min(a.right, b.right) - Math.max(a.left, b.left);

export const holds = (box: Box, inner: Box): boolean =>
  centreOf(inner) >= box.left &&
  centreOf(inner) <= box.right &&
  middleOf(inner) >= box.top &&
  middleOf(inner) <= box.bottom;

export function boundsOf(boxes: Box[]): Box {
  const bounds = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
  for (const box of boxes) grow(bounds, box);
  return bounds;
}

export function grow(box: Box, { left, right, top, bottom }: Box): void {
  box.left = Math.min(box.left, left);
  box.right = Math.max(box.right, right);
  box.top = Math.min(box.top, top);
  box.bottom = Math.max(box.bottom, bottom);
}

/** The box after the page has been given so many quarter turns clockwise. */
export function turned(box: Box, turns: number): Box {
  const { left, right, top, bottom } = box;
  return turns === 0 ? box : turned({ left: -bottom, right: -top, top: left, bottom: right }, turns - 1);
}

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

export const shareOf = <T>(items: T[], test: (item: T, index: number) => boolean): number =>
  items.filter(test).length / Math.max(items.length, 1);

/** Cuts a list before each item that `starts` a new group. */
export function groupsOf<T>(items: T[], starts: (item: T, group: T[], index: number) => boolean): T[][] {
  const groups: T[][] = [];
  for (let index = 0; index < items.length; index++) {
    const item = items[index] as T;
    const group = groups[groups.length - 1];
    if (!group || starts(item, group, index)) groups.push([item]);
    else group.push(item);
  }
  return groups;
}

export const lastOf = <T>(items: T[]): T => items[items.length - 1] as T;
export const firstOf = <T>(items: T[]): T => items[0] as T;

export function lineOf(runs: Run[]): Line {
  const { y, size } = runs.reduce((longest, run) => (run.text.length > longest.text.length ? run : longest));
  const { left, right, top, bottom } = boundsOf(runs);
  return { left, right, top, bottom, runs, y, size };
}

/** The lines with only some of their runs. */
export const linesWith = (lines: Line[], keep: (run: Run) => boolean): Line[] =>
  lines.flatMap((line) => {
    const runs = line.runs.filter(keep);
    return runs.length === line.runs.length ? [line] : runs.length > 0 ? [lineOf(runs)] : [];
  });
