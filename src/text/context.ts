// What a quote needs around it to be understood.
import type { Page, Span, TextFormat } from '../domain/pages.ts';
import { type Block, blockIndexAt, blocksOf } from './blocks.ts';
import { LONGEST_SENTENCE, splitSentences, trimmed } from './sentences.ts';
import { oneLine, plainText } from './text.ts';

type Text = Pick<Page, 'text' | 'format'>;

/** Opens the line of a context that holds the sentence after the quote. */
export const AFTER = '… ';
const PLACE_SEPARATOR = ' > ';

const LONGEST_PART = 400;
const LONGEST_TERM = 100;
const LONGEST_CAPTION = 200;
/** How many blocks a definition, or a table's caption or notes, may run to. */
const REACH = { term: 14, caption: 4, notes: 5, footnotes: 30 };
const ENDS_SENTENCE = /[.!?:;,。！？：]["'”’)\]*]{0,3}(?:\[\^?\w{1,20}\]){0,9}$/;
/** As in "It was fixed. (Ticket 12)", which ends no sentence and is no label either. */
const REMARK_AFTER_SENTENCE = /\p{Ll}{2}[.!?] \([^()]*\)$/u;
const NOTE = /^(?:[([]?(?:\d{1,2}|[a-z])[)\]]|\[\^[^\]]+\]:|[*†‡§¹²³⁴-⁹]|(?:Notes?|Sources?)\b)/;

const shown = (text: string, { start, end }: Span): string =>
  plainText(text.slice(start, Math.min(end, start + LONGEST_SENTENCE)));

/** Ends a heading that can be linked to. The # of "C#" is a letter. */
const LINK_SIGN = / [#¶]+$|¶+$/;

/** A term's label may end in a sign that links to it. */
export const withoutLinkSign = (label: string): string => label.replace(/ ?[#¶]+$/, '');

function shortened(part: string): string {
  if (part.length <= LONGEST_PART) return part;
  return `${part.slice(0, LONGEST_PART).replace(/ \S{0,40}$|[\ud800-\udbff]$/, '')}…`;
}

/** The headings above this offset, outermost first. */
export function headingPathAt(text: string, format: TextFormat, offset: number): string[] {
  const blocks = blocksOf(text, format);
  const block = blocks[blockIndexAt(blocks, offset)] ?? blocks.at(-1);
  const path: string[] = [];
  for (let heading = block?.kind === 'heading' ? block : block?.heading; heading; heading = heading.heading) {
    path.unshift(shown(text, heading).replace(LINK_SIGN, ''));
  }
  return path;
}

const isProse = (block: Block | undefined): block is Block => block?.kind === 'prose' || block?.kind === 'item';

/** The term that the block at `index` helps to define: a label on a line of its own, with sentences under it. */
function termAbove({ text, format }: Text, blocks: Block[], index: number): string | undefined {
  // Elsewhere a short line is as often a page's footer, or the end of a wrapped sentence.
  if (format !== 'markdown' || blocks[index]?.kind === 'row') return undefined;
  for (let at = index; at >= Math.max(0, index - REACH.term); at--) {
    const block = blocks[at] as Block;
    if (block.kind === 'heading' || block.kind === 'row') return undefined;
    if (block.kind !== 'prose' || block.end - block.start > 3 * LONGEST_TERM) continue;
    const label = withoutLinkSign(shown(text, block));
    const isSentenceGoingOn = blocks[at - 1]?.kind === 'code' && /^\p{Ll}+(?: \p{Ll}+)*$/u.test(label);
    if (label.length > LONGEST_TERM || ENDS_SENTENCE.test(label) || isSentenceGoingOn) continue;
    if (REMARK_AFTER_SENTENCE.test(label)) continue;
    if (!/^[\p{L}_-].*\p{L}/u.test(label) || blocks[at + 1]?.kind === 'code') continue;
    // A label with nothing under it defines nothing, and does not belong to the term before it either.
    return isProse(blocks[at + 1]) ? label : undefined;
  }
  return undefined;
}

/** Title, headings and the term being defined, outermost first. */
export function placeOf(page: Text & Pick<Page, 'title'>, offset: number): string[] {
  const blocks = blocksOf(page.text, page.format);
  const term = termAbove(page, blocks, blockIndexAt(blocks, offset));
  const place = [page.title, ...headingPathAt(page.text, page.format, offset), term ?? ''];
  return [...new Set(place.map(oneLine))].filter(Boolean).map(shortened);
}

const sentenceEndingAt = ({ text, format }: Text, end: number): Span | undefined =>
  splitSentences(text, format, { start: end - 1, end }).at(-1);

const sentenceStartingAt = ({ text, format }: Text, start: number): Span | undefined =>
  splitSentences(text, format, { start, end: start + 1 })[0];

/** The short lines above a table, where its title and unit stand, or the sentence that leads into it. */
function captionOf(page: Text, blocks: Block[], first: number): Span[] {
  const caption: Span[] = [];
  for (let at = first - 1; at >= first - REACH.caption; at--) {
    const block = blocks[at];
    if (!isProse(block)) break;
    const isShort = block.end - block.start <= LONGEST_CAPTION;
    caption.unshift((!isShort && sentenceEndingAt(page, block.end)) || block);
    if (!isShort) break;
  }
  return caption;
}

/** What stands above the quoted rows (caption, unit, header rows), and the table's notes. */
function aroundRows(page: Text, blocks: Block[], index: number, span: Span): string[] {
  const { text } = page;
  const head = blocks[index]?.lead ?? (blocks[index] as Block);
  const first = blockIndexAt(blocks, head.start);
  const header = blocks.slice(first, first + (head.headerRows ?? 1)).filter(({ end }) => end <= span.start);
  const after = blockIndexAt(blocks, head.tableEnd ?? head.end);
  const notes: Span[] = [];
  for (const block of blocks.slice(after, after + REACH.notes)) {
    if (!isProse(block) || !NOTE.test(shown(text, block))) break;
    notes.push(block);
  }
  return [
    ...captionOf(page, blocks, first).map((part) => shortened(shown(text, part))),
    ...header.map(({ start, end }) => oneLine(text.slice(start, Math.min(end, start + LONGEST_SENTENCE)))),
    ...notes.map((part) => shortened(shown(text, part))),
  ];
}

/** A sentence near a quote, with the line that stands for it in the quote's context, and may be only its start. */
export type Neighbour = Span & { line: string; isWhole: boolean };

/** The lead-in of a list or of code, the sentence before, the quote's footnotes, and the sentence after. */
export function neighboursOf(page: Text, span: Span): Neighbour[] {
  const { text } = page;
  const blocks = blocksOf(text, page.format);
  const index = blockIndexAt(blocks, span.start);
  const block = blocks[index];
  if (!block || block.kind === 'heading' || block.kind === 'row') return [];
  const opensBlock = block.kind === 'code' || span.start <= block.start;
  // What stands before a term belongs to the term before.
  const opensTerm = termAbove(page, blocks, index) === withoutLinkSign(shown(text, block));
  const lead = block.kind === 'item' ? block.lead : opensBlock && !opensTerm ? blocks[index - 1] : undefined;
  const before = [
    isProse(lead) ? sentenceEndingAt(page, lead.end) : undefined,
    opensBlock ? undefined : sentenceEndingAt(page, trimmed(text, block.start, span.start).end),
  ];
  const lastIndex = blockIndexAt(blocks, span.end - 1);
  const [last, next] = [blocks[lastIndex], blocks[lastIndex + 1]];
  const rest = isProse(last) && span.end < last.end ? trimmed(text, span.end, last.end) : undefined;
  const following = rest ?? (text[span.end - 1] === ':' && isProse(next) ? next : undefined);
  const after = following && sentenceStartingAt(page, following.start);
  const marks = text.slice(span.start, span.end).match(/\[\^[^\]\s]{1,20}\](?!:)/g) ?? [];
  const footnotes = blocks
    .slice(lastIndex + 1, marks.length > 0 ? lastIndex + REACH.footnotes : 0)
    .filter(({ start }) => marks.some((mark) => text.startsWith(`${mark}:`, start)));
  function neighbour(part: Span | undefined, opening = ''): Neighbour[] {
    if (!part) return [];
    const words = shown(text, part);
    const isWhole = words.length <= LONGEST_PART && part.end - part.start <= LONGEST_SENTENCE;
    return [{ start: part.start, end: part.end, line: `${opening}${shortened(words)}`, isWhole }];
  }
  return [...[...before, ...footnotes].flatMap((part) => neighbour(part)), ...neighbour(after, AFTER)];
}

/**
 * The first line is `Title > Heading > Term`. For table rows, the caption, the header rows and the notes follow. For
 * anything else, the lead-in, the sentence before and footnotes do, and then the sentence after, behind `AFTER`.
 */
export function contextOf(page: Pick<Page, 'title' | 'text' | 'format'>, span: Span): string {
  const blocks = blocksOf(page.text, page.format);
  const index = blockIndexAt(blocks, span.start);
  const place = placeOf(page, span.start);
  const around =
    blocks[index]?.kind === 'row'
      ? aroundRows(page, blocks, index, span)
      : neighboursOf(page, span).map(({ line }) => line);
  return [place.join(PLACE_SEPARATOR), ...around.filter((line) => line && !place.includes(line))].join('\n');
}

/** A stored context, taken apart again. */
export function readContext(context: string): { place: string[]; lines: string[] } {
  const [place = '', ...lines] = context.split('\n');
  return { place: place.split(PLACE_SEPARATOR), lines };
}

export type QuoteForm = 'prose' | 'rows' | 'code';

/** How a quote must be set to read as it does in its page. */
export function formOf({ text, format }: Text, { start, end }: Span): QuoteForm {
  const blocks = blocksOf(text, format);
  const quoted = blocks.slice(blockIndexAt(blocks, start), blockIndexAt(blocks, end - 1) + 1);
  const isAll = (kind: Block['kind']): boolean => quoted.length > 0 && quoted.every((block) => block.kind === kind);
  return isAll('code') ? 'code' : isAll('row') ? 'rows' : 'prose';
}
