// A PDF holds lines, not paragraphs. This puts sentences together again, so that they can be found and quoted.
import { oneLine } from '../../text/text.ts';

/** In points. `y` is the baseline, measured upwards, and `size` that of the largest type on the line. */
export interface Line {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
}

const LIST_ITEM = /^([•◦▪‣●■*–-]|\d{1,2}[.)]|\([a-z\d]\)|\[\d+\])\s/;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}，。、]/u;
/** Lines above and below that show where a column ends. */
const NEIGHBOURS = 3;

/** Page numbers, and headers and footers that recur, would otherwise land in the middle of sentences. */
function withoutRunningLines(pages: Line[][]): Line[][] {
  const keyOf = ({ text, y }: Line): string => `${Math.round(y / 4)} ${text.replace(/\d+/g, '#').trim()}`;
  const margins = pages.map((lines) => {
    const sorted = lines.toSorted((a, b) => a.y - b.y);
    const standsApart = ([line, next]: Line[]): Line[] =>
      line && next && Math.abs(line.y - next.y) > line.size * 2 && line.text.length < 100 ? [line] : [];
    return lines.length > 2 ? [...standsApart(sorted), ...standsApart(sorted.reverse())] : [];
  });
  const counts = new Map<string, number>();
  for (const key of margins.flat().map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  const running = new Set(margins.flat().filter((line) => (counts.get(keyOf(line)) ?? 0) >= 3));
  return pages.map((lines) => lines.filter((line) => !running.has(line)));
}

/** The commonest distance between lines, in type sizes. */
function leadingOf(lines: Line[]): number {
  const steps = lines.slice(1).map((line, i) => ((lines[i] as Line).y - line.y) / line.size);
  const downward = steps.filter((step) => step > 0.8).sort((a, b) => a - b);
  return downward.length < 4 ? 1.3 : Math.min(downward[Math.floor(downward.length / 4)] as number, 2.4);
}

/** A line was wrapped if the next one's first word would not have fitted on it. */
function continues(above: Line, line: Line, columnRight: number, leading: number): boolean {
  if (Math.abs(above.size - line.size) > above.size * 0.1 || LIST_ITEM.test(line.text)) return false;
  const midSentence = /[\p{L},-]$/u.test(above.text) && /^\p{Ll}/u.test(line.text);
  const step = (above.y - line.y) / line.size;
  if (step < 0) return midSentence;
  if (step > leading * 1.25) return false;
  const firstWord = UNSPACED_SCRIPT.test(line.text.charAt(0)) ? 1 : line.text.search(/\s|$/);
  const needed = ((firstWord + 3) * (line.right - line.left)) / line.text.length;
  const full = above.right + needed > columnRight && above.right - above.left > above.size * 12;
  return midSentence || (full && !isTableRow(above.text));
}

const isTableRow = (text: string): boolean => {
  const cells = text.split(' ');
  return cells.filter((cell) => /^[^\p{L}]*\d[^\p{L}]*$/u.test(cell)).length > cells.length / 2;
};

/** A hyphen at a line's end is kept if the document spells the word with it elsewhere, or both halves are words. */
function joint(above: string, below: string, vocabulary: Set<string>): { cut: number; glue: string } {
  if (above.endsWith('\u00ad')) return { cut: 1, glue: '' };
  const head = /([\p{L}\d-]+)[-‐]$/u.exec(above.slice(-40))?.[1]?.toLowerCase();
  if (!head) return { cut: 0, glue: UNSPACED_SCRIPT.test(above.slice(-1)) ? '' : ' ' };
  const tail = /^\p{Ll}+/u.exec(below)?.[0];
  if (!tail || /[\d-]/.test(head) || vocabulary.has(`${head}-${tail}`)) return { cut: 0, glue: '' };
  const compound = !vocabulary.has(head + tail) && head.length > 3 && vocabulary.has(head) && vocabulary.has(tail);
  return { cut: compound ? 0 : 1, glue: '' };
}

function reflowPage(lines: Line[], vocabulary: Set<string>): string {
  const leading = leadingOf(lines);
  const pieces = lines.map((line, i) => {
    const below = lines[i + 1];
    if (!below) return line.text;
    const column = lines.slice(Math.max(0, i - NEIGHBOURS), i + NEIGHBOURS + 1).filter(({ left }) => left < line.right);
    if (!continues(line, below, Math.max(...column.map(({ right }) => right)), leading)) return `${line.text}\n\n`;
    const { cut, glue } = joint(line.text, below.text, vocabulary);
    return line.text.slice(0, line.text.length - cut) + glue;
  });
  return pieces.join('');
}

/** Each page's text, with one paragraph to a line. */
export function reflow(rawPages: Line[][]): string[] {
  const tidy = (line: Line): Line => ({ ...line, text: oneLine(line.text) });
  const pages = withoutRunningLines(rawPages.map((lines) => lines.map(tidy)));
  // A line's first and last words may be halves of words.
  const innerWords = ({ text }: Line): string[] =>
    text
      .toLowerCase()
      .match(/[\p{L}-]+/gu)
      ?.slice(1, -1) ?? [];
  const vocabulary = new Set(pages.flat().flatMap(innerWords));
  return pages.map((lines) => reflowPage(lines, vocabulary));
}
