// Writes a document's blocks as text: one paragraph to a line, `#` headings and pipe tables.
import type { Block } from './blocks.ts';
import { CAPTION, statesUnit } from './figures.ts';
import { firstOf } from './geometry.ts';
import { joinLines, type Paragraph, vocabularyOf } from './paragraphs.ts';
import { withVowelsInPlace } from './scripts.ts';
import type { Row, Table } from './table.ts';

const LONGEST_HEADING = 160;
const LARGER = 1.12;

const paragraphsIn = (blocks: Block[]): Paragraph[] => blocks.filter((block) => block.kind === 'paragraph');

type Style = Pick<Paragraph, 'size' | 'bold' | 'mono'>;

/** The style in which most of the text is set. Tables count for little, as their type is often smaller. */
function bodyStyleOf(blocks: Block[]): Style {
  const lengths = new Map<string, number>();
  let body: Style = { size: 0, bold: false, mono: false };
  let most = 0;
  for (const block of blocks) {
    const style = block.kind === 'table' ? { size: block.size, bold: false, mono: false } : block;
    const key = `${Math.round(style.size)} ${style.bold} ${style.mono}`;
    const length =
      (lengths.get(key) ?? 0) + (block.kind === 'table' ? block.rows.length * 20 : block.lines.join('').length);
    lengths.set(key, length);
    if (length > most) [body, most] = [style, length];
  }
  return body;
}

/** Larger type outranks bold type, and capitals outrank small letters. Zero is for what is no heading. */
function prominenceOf({ lines, size, bold, mono }: Paragraph, body: Style): number {
  const text = lines.join(' ');
  const larger = size >= body.size * LARGER;
  if (!larger && !(bold && !body.bold && size > body.size * 0.93)) return 0;
  if (lines.length > 3 || text.length > LONGEST_HEADING || (mono && !body.mono) || !/\p{L}{2}/u.test(text)) return 0;
  if (/^[\p{Ll}(•#]/u.test(text) || /[,;]$/.test(text) || CAPTION.test(text) || statesUnit(text)) return 0;
  if (/[.。]$/.test(text) && text.split(' ').length > (bold ? 12 : 5)) return 0;
  return Math.round(larger ? size : body.size) * 4 + (bold ? 2 : 0) + (/\p{Ll}/u.test(text) ? 0 : 1);
}

function tableText({ units, header, rows, columns }: Table, vocabulary: Set<string>): string {
  const cellText = (lines: string[]): string =>
    lines.length > 0 ? ` ${joinLines(lines, vocabulary).replaceAll('|', '\\|')} ` : ' ';
  const rowText = (row: Row): string => `|${row.map(cellText).join('|')}|`;
  const head = header.length > 0 ? header : [columns.map(() => [])];
  return [...units, [...head, columns.map(() => ['---']), ...rows].map(rowText).join('\n')].join('\n\n');
}

/** What the page says is never taken for markup: a comment in code is no heading. */
const escaped = (text: string): string =>
  text.replace(/^(?=#{1,6}\s)/, '\\').replace(/^\||\|$| \|(?= .* \| )/g, (pipe) => pipe.replace('|', '\\|'));

/** Each page's text, and the headline of the first, if it has one. */
export function writePages(pages: Block[][]): { texts: string[]; headline?: string } {
  const paragraphs = paragraphsIn(pages.flat());
  const vocabulary = vocabularyOf(paragraphs.flatMap(({ lines }) => lines));
  const body = bodyStyleOf(pages.flat());
  const prominence = new Map(paragraphs.map((paragraph) => [paragraph, prominenceOf(paragraph, body)]));
  const ranks = [...new Set(prominence.values())].sort((a, b) => b - a).filter(Boolean);
  // The many sizes of a cover page must not use up the six levels.
  const levelOf = (rank: number): number => Math.max(1, ranks.indexOf(rank) + 1 - Math.max(0, ranks.length - 6));

  function textOf(block: Block): string {
    if (block.kind === 'table') return tableText(block, vocabulary);
    if (block.mono && !body.mono) return block.lines.map(escaped).join('\n');
    const text = joinLines(block.lines, vocabulary);
    const rank = prominence.get(block);
    return rank ? `${'#'.repeat(levelOf(rank))} ${text}` : escaped(text);
  }

  const headings = paragraphsIn(pages[0] ?? []).filter((paragraph) => prominence.get(paragraph));
  const largest = headings.filter(({ size }) => headings.every((other) => size > other.size * 0.95));
  const isHeadline = largest.length > 0 && largest.length <= 3;
  const adjacent = largest.filter(
    (heading, i) => pages[0]?.indexOf(heading) === i + (pages[0]?.indexOf(firstOf(largest)) ?? 0),
  );
  return {
    texts: pages.map((blocks) => withVowelsInPlace(blocks.map(textOf).join('\n\n'))),
    headline: isHeadline
      ? joinLines(
          adjacent.flatMap(({ lines }) => lines),
          vocabulary,
        )
      : undefined,
  };
}
