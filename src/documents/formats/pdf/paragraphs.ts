// A PDF holds lines, not paragraphs. This puts sentences together again, so that they can be found and quoted.
import { startsInLowerCase, statesUnit } from './figures.ts';
import { firstOf, groupsOf, type Line, lastOf, type Run, widthOf } from './geometry.ts';
import { textOf } from './lines.ts';
import { UNSPACED_SCRIPT } from './scripts.ts';

export interface Paragraph {
  kind: 'paragraph';
  lines: string[];
  size: number;
  bold: boolean;
  mono: boolean;
  /** The runs of a paragraph of one line, which may be the last row of a table on the page before. */
  runs?: Run[];
}

const LIST_ITEM = /^([•◦▪‣●■*–☐☒☑#-]|\d{1,2}[.)]|\([a-z\d]\)|\[\d+\])\s/;
/** Lines above and below that show where a column ends. */
const NEIGHBOURS = 3;
const TITLE_SIZE = 14;
/** They keep their hyphen, whatever follows. */
const PREFIX = /^(?:non|self|well|half|quasi|semi|anti|cross|third|long|short|high|full|year)$/;
const SUFFIX = /^(?:ing|ed|er|ers|est|ly|ness|ment|ments|en|ened|ening|sense|ish|less|cipat\w+|nar\w*|que\w*)$/;

const isBold = ({ runs }: Line): boolean => runs.every(({ bold }) => bold);

/** The commonest distance between lines, in type sizes. */
function leadingOf(lines: Line[]): number {
  const steps = lines.slice(1).map((line, i) => (line.y - (lines[i] as Line).y) / line.size);
  const downward = steps.filter((step) => step > 0.8).sort((a, b) => a - b);
  return downward.length < 4 ? 1.3 : Math.min(downward[Math.floor(downward.length / 4)] as number, 2.4);
}

/** A line was wrapped if the next one's first word would not have fitted on it. */
function continues(above: Line, line: Line, columnRight: number, leading: number): boolean {
  const [before, text] = [textOf(above), textOf(line)];
  if (Math.abs(above.size - line.size) > above.size * 0.1 || LIST_ITEM.test(text)) return false;
  const midSentence =
    (/[\p{L},-]$/u.test(before) && startsInLowerCase(text)) ||
    (before.length > 60 && /\p{Ll},$| (?:the|of|an?)$/u.test(before));
  const unspaced = UNSPACED_SCRIPT.test(text.charAt(0));
  const needed = (((unspaced ? 1 : text.search(/\s|$/)) + 3) * widthOf(line)) / text.length;
  const full = above.right + needed > columnRight && widthOf(above) > above.size * (unspaced ? 8 : 12);
  const step = (line.y - above.y) / line.size;
  if (step > (full && (midSentence || unspaced) ? Math.max(leading * 1.25, 2.1) : leading * 1.25)) return false;
  if (isBold(above) !== isBold(line) && !(full && midSentence)) return false;
  if (before.startsWith('# ') || (text.startsWith('(') && statesUnit(text) && !/[\p{Ll},]$/u.test(before)))
    return false;
  // The widest of some short bold lines fills no column.
  if (isBold(above) && !midSentence && above.size < TITLE_SIZE && widthOf(above) < above.size * 32) return false;
  return (
    midSentence ||
    (full && lastOf(above.runs).text.length > before.length / 2 && lastOf(line.runs).text.length > text.length / 2)
  );
}

export function paragraphsOf(lines: Line[]): Paragraph[] {
  const leading = leadingOf(lines);
  return groupsOf(lines, (line, paragraph, i) => {
    const above = lastOf(paragraph);
    const column = lines
      .slice(Math.max(0, i - 1 - NEIGHBOURS), i + NEIGHBOURS)
      .filter(({ left }) => left < above.right);
    return !continues(above, line, Math.max(...column.map(({ right }) => right)), leading);
  }).map((paragraph) => ({
    kind: 'paragraph',
    lines: paragraph.map(textOf),
    runs: paragraph.length === 1 ? firstOf(paragraph).runs : undefined,
    size: firstOf(paragraph).size,
    bold: paragraph.every(isBold),
    mono: paragraph.every(({ runs }) => runs.every(({ mono }) => mono)),
  }));
}

/** The words of a document, less the first and last of each line, which may be halves of words. */
export function vocabularyOf(lines: string[]): Set<string> {
  const vocabulary = new Set<string>();
  for (const line of lines) {
    for (const word of line
      .toLowerCase()
      .match(/[\p{L}-]+/gu)
      ?.slice(1, -1) ?? [])
      vocabulary.add(word);
  }
  return vocabulary;
}

/** A hyphen at a line's end is kept if the document spells the word with it elsewhere, or both halves are words. */
function joint(above: string, below: string, vocabulary: Set<string>): { cut: number; glue: string } {
  if (above.endsWith('\u00ad')) return { cut: 1, glue: '' };
  const head = /([\p{L}\d-]+)[-‐]$/u.exec(above.slice(-40))?.[1]?.toLowerCase();
  if (!head) return { cut: 0, glue: UNSPACED_SCRIPT.test(above.slice(-1)) ? '' : ' ' };
  const tail = /^\p{Ll}+/u.exec(below)?.[0];
  if (!tail || /[\d-]/.test(head) || vocabulary.has(`${head}-${tail}`)) return { cut: 0, glue: '' };
  if (vocabulary.has(head + tail)) return { cut: 1, glue: '' };
  if (/^(?:and|or|und|oder)$/.test(tail)) return { cut: 0, glue: ' ' };
  const compound = PREFIX.test(head)
    ? !SUFFIX.test(tail)
    : head.length > 3 && vocabulary.has(head) && vocabulary.has(tail);
  return { cut: compound ? 0 : 1, glue: '' };
}

export const joinLines = (lines: string[], vocabulary: Set<string>): string =>
  lines
    .map((line, i) => {
      const below = lines[i + 1];
      if (below === undefined) return line;
      const { cut, glue } = joint(line, below, vocabulary);
      return line.slice(0, line.length - cut) + glue;
    })
    .join('');
