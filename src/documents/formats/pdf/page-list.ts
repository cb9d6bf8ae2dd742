import { firstOf, groupsOf, lastOf } from './geometry.ts';

/** "page 2", or "pages 2, 5–9". */
export function pageList(numbers: number[]): string {
  const ranges = groupsOf(
    numbers.toSorted((a, b) => a - b),
    (number, range) => number > lastOf(range) + 1,
  ).map((range) => (range.length > 1 ? `${firstOf(range)}–${lastOf(range)}` : firstOf(range)));
  return `${numbers.length > 1 ? 'pages' : 'page'} ${ranges.join(', ')}`;
}
