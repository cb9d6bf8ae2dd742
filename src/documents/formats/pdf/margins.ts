// Running headers, page numbers and line numbers would otherwise land in the middle of sentences.
import { startsInLowerCase, statesUnit } from './figures.ts';
import { firstOf, heightOf, type Line, lastOf, linesWith, type Run, type Sheet, shareOf } from './geometry.ts';
import { textOf } from './lines.ts';

const MAX_RUNNING_LINES = 3;
const RECURRENCES = 3;
const PAGE_NUMBER = /^[-–—\s]*(?:page )?(?:[A-Z]-)?\d{1,4}(?: ?(?:of|\/) ?\d+)?[-–—\s]*$/i;

/** What a line has in common with its like on other pages: its text, in which one number may rise with the page. */
function keysOf(line: Line, page: number): string[] {
  // The runs of a right-to-left page come in the other order.
  const text = line.runs
    .map((run) => run.text)
    .sort()
    .join(' ');
  if (text.length > 150 || statesUnit(text)) return [];
  const numbered = [...text.matchAll(/\d+/g)].map(
    ({ 0: number, index }) => `${text.slice(0, index)}\0${Number(number) - page}\0${text.slice(index + number.length)}`,
  );
  if (PAGE_NUMBER.test(text)) return numbered;
  const keys = line.runs.length > 3 ? numbered : [text, ...numbered];
  return keys.map((key) => `${Math.round(line.y / 4)} ${key}`);
}

export function dropRunningLines(pages: Sheet[][]): void {
  const sheets = pages.flatMap((own, page) => own.map((sheet) => ({ sheet, page, alone: own.length === 1 })));
  const edges = sheets.map(({ sheet: { lines }, page }) => {
    return [lines.slice(0, MAX_RUNNING_LINES + 1), lines.slice(-MAX_RUNNING_LINES - 1).reverse()].map((edge) =>
      edge.map((line) => ({ line, keys: keysOf(line, page) })),
    );
  });
  const counts = new Map<string, number>();
  for (const page of edges) {
    for (const key of new Set(page.flat().flatMap(({ keys }) => keys))) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  for (const [index, { sheet, alone }] of sheets.entries()) {
    const { bounds } = sheet;
    const running = (edges[index] ?? []).flatMap((edge) => {
      let count = 0;
      for (const [i, { line, keys }] of edge.entries()) {
        const isNumber = PAGE_NUMBER.test(textOf(line));
        const inMargin = Math.min(line.top - bounds.top, bounds.bottom - line.bottom) < heightOf(bounds) * 0.11;
        const recurs = keys.some((key) => (counts.get(key) ?? 0) >= (isNumber ? 2 : RECURRENCES));
        if (!recurs || !(inMargin || isNumber)) break;
        const next = edge[i + 1]?.line;
        if (next && Math.abs(next.y - line.y) > line.size * 1.9) count = i + 1;
      }
      return edge.slice(0, count).map(({ line }) => line);
    });
    if (!alone || new Set(running).size < sheet.lines.length)
      sheet.lines = sheet.lines.filter((line) => !running.includes(line));
  }
}

/** Unlike the numbers of a list or a table, those of lines count on through the middle of sentences. */
export function withoutLineNumbers(lines: Line[]): Line[] {
  for (const side of [firstOf<Run>, lastOf<Run>]) {
    const numbered = lines.filter(({ runs }) => /^\d{1,5}$/.test(side(runs).text));
    const numbers = numbered.map(({ runs }) => side(runs));
    if (numbers.length < 3) continue;
    const steps = numbers.slice(1).map(({ text }, i) => Number(text) - Number(numbers[i]?.text));
    if (![1, 5].some((step) => shareOf(steps, (it) => it === step) > 0.8)) continue;
    const { left, right } = firstOf(numbers);
    const margin = new Set(numbers.filter((number) => number.left < right + 2 && number.right > left - 2));
    const rest = linesWith(lines, (run) => !margin.has(run));
    const beside = linesWith(numbered, (run) => !margin.has(run));
    const clear = shareOf(rest, (line) => line.left > right || line.right < left) > 0.85;
    const isProse = shareOf(beside, ({ runs }) => runs.length === 1) > 0.6;
    const wraps = shareOf(beside, (line) => startsInLowerCase(textOf(line)) && textOf(line).length > 30) > 0.25;
    // Court papers number every line of the page, empty or not.
    const countsBlanks = margin.size >= 20 && beside.length < numbered.length - 1;
    if (margin.size >= 3 && clear && ((isProse && wraps) || countsBlanks)) return rest;
  }
  return lines;
}
