import type { Page, Span, TextFormat } from '../domain/pages.ts';
import { type Block, blockIndexAt, blocksOf, holdBlocks, isLarge } from './blocks.ts';
import { segment } from './segmenter.ts';
import { atOnce, inSlices, type Steps } from './slices.ts';
import { LINK_TARGET } from './text.ts';

export type Sentence = Span & { kind: Block['kind'] };

const SHORT_PASSAGE = 600;
const LONG_PASSAGE = 1200;
/** Text that runs on for longer than this without a sentence's end is cut between words. */
export const LONGEST_SENTENCE = 2400;
const POSSIBLE_END = /[.!?…।؟]["'”’)\]*_]{0,4}(?:\[[^\s[\]]{1,12}\]){0,9}\s+(?!\p{Ll}{1,30}\b)|[。！？]+[」』”）]?/gu;

/** Abbreviations that a capital or a figure follows within a sentence, as in "1,25 Mio. Euro". */
const ABBREVIATION =
  /(?<![\p{L}.])(?:Mio|Mrd|Tsd|Mill|mln|mld|млн|млрд|тыс|bzw|ca|Nr|vgl|ggf|inkl|zzgl|sog|Abs|z\. ?B|d\. ?h|u\. ?a)\./gu;
/** Stops that follow a closed quotation, as in `"Go on." ... Then`, make sentencex panic. */
const STOPS_AFTER_QUOTATION = /(?<=[.!?。！？]["'”’»«」』] {0,8})[.!?。！？][.!?。！？ ]*/g;
/** A whole sentence in brackets, which the segmenter would join to the next. */
const BRACKETED_SENTENCE = /(\(\p{Lu}[^()]{10,600}\p{Ll}{4})([.!?])\)(?= \p{Lu})/gu;

const blank = (hidden: string): string => 'X'.repeat(hidden.length);

/** The same length of text, without what misleads the segmenter: line breaks, addresses, code and emphasis. */
const masked = (text: string): string =>
  text
    .replace(/\s/g, ' ')
    .replace(LINK_TARGET, blank)
    .replace(/`[^`]{1,200}`|[\ud800-\udfff]+/g, blank)
    .replace(ABBREVIATION, blank)
    .replace(BRACKETED_SENTENCE, '$1)$2')
    .replace(STOPS_AFTER_QUOTATION, (stops) => ' '.repeat(stops.length))
    .replace(/([.!?])([*_]{1,3}|(?:\[\^?\w{1,8}\]){1,9})(?= |$)/g, (_, stop, closer) => `${blank(closer)}${stop}`);

export function trimmed(text: string, start: number, end: number): Span {
  const slice = text.slice(start, end);
  const from = end - slice.trimStart().length;
  return { start: from, end: Math.max(from, start + slice.trimEnd().length) };
}

/** Where the sentences of a short stretch of prose end. The last is the end of the text. */
export function sentenceEnds(text: string): number[] {
  if (!/[.!?…।؟。！？]./s.test(text)) return [text.length];
  const prose = masked(text);
  const ends: number[] = [];
  let at = 0;
  for (const sentence of segment(prose)) {
    const found = prose.indexOf(sentence, at);
    if (found < 0) continue;
    at = found + sentence.length;
    // "Yahoo! is" and "approx. five" go on, and so does "3.x" or "example.Com".
    const goesOn =
      /^ *(?:\p{Ll}+\b|[,;)])/u.test(prose.slice(at, at + 40)) || /[!-~]{2}/.test(prose.slice(at - 1, at + 1));
    if (!goesOn && at < text.length) ends.push(at);
  }
  return [...ends, text.length];
}

/** The first good place to cut a long block after `start`. Only the text around each candidate is segmented. */
function nextCut(text: string, start: number, block: Block): number {
  const window = text.slice(start, Math.min(block.end, start + LONGEST_SENTENCE));
  const candidates = block.kind === 'code' ? [] : [...window.matchAll(POSSIBLE_END)];
  const ends = candidates.map((match) => match.index + match[0].length).filter((end) => end < window.length);
  const early = ends.filter((end) => end <= LONG_PASSAGE).reverse();
  for (const end of [...early.slice(0, 8), ...ends.slice(early.length, early.length + 8)]) {
    const from = Math.max(0, end - 40);
    const confirmed = sentenceEnds(window.slice(from, end + 30)).slice(0, -1);
    if (confirmed.some((at) => from + at <= end && !window.slice(from + at, end).trim())) return start + end;
  }
  if (start + window.length === block.end) return block.end;
  const gap = Math.max(window.lastIndexOf('\n', LONG_PASSAGE), 0) || window.lastIndexOf(' ', LONG_PASSAGE);
  if (gap >= SHORT_PASSAGE) return start + gap + 1;
  return start + LONG_PASSAGE + (/[\udc00-\udfff]/.test(window.charAt(LONG_PASSAGE)) ? 1 : 0);
}

const piecesOfBlock = new WeakMap<Block, Span[]>();

const longestPiece = ({ kind }: Block): number => (kind === 'code' || kind === 'row' ? LONGEST_SENTENCE : LONG_PASSAGE);
const isOnePiece = (block: Block): boolean => block.end - block.start <= longestPiece(block);

function* cut(text: string, block: Block): Steps<Span[]> {
  const pieces: Span[] = [];
  for (let start = block.start; start < block.end; ) {
    const end = block.end - start <= longestPiece(block) ? block.end : nextCut(text, start, block);
    const piece = trimmed(text, start, end);
    if (piece.end > piece.start) pieces.push(piece);
    start = end;
    yield;
  }
  piecesOfBlock.set(block, pieces);
  return pieces;
}

/** A block, in pieces about as long as a passage. Passages and sentences share these cuts. */
const piecesOf = (text: string, block: Block): Span[] =>
  isOnePiece(block) ? [block] : (piecesOfBlock.get(block) ?? atOnce(cut(text, block)));

function* cutAll(text: string, blocks: Block[]): Steps<void> {
  for (const block of blocks) if (!isOnePiece(block) && !piecesOfBlock.has(block)) yield* cut(text, block);
}

/** Does the slow part of splitting a large page, in slices. It is remembered for as long as this page is held. */
export async function readAhead(page: Pick<Page, 'text' | 'format'>): Promise<void> {
  if (isLarge(page)) await inSlices(cutAll(page.text, await holdBlocks(page)));
}

/** Spans of about 600 to 1,200 characters that end with a block or a sentence. Each heading starts a new one. */
export function splitPassages(text: string, format: TextFormat): Span[] {
  const passages: Span[] = [];
  let onlyHeadings = false;
  for (const block of blocksOf(text, format)) {
    for (const { start, end } of piecesOf(text, block)) {
      const last = passages.at(-1);
      const isHeading = block.kind === 'heading';
      const room = last && last.end - last.start < SHORT_PASSAGE;
      const fits = last && end - last.start <= LONG_PASSAGE * (room ? 1.25 : 0.85);
      if (last && (onlyHeadings ? room : fits && !isHeading)) {
        last.end = end;
        onlyHeadings &&= isHeading;
      } else {
        passages.push({ start: start === block.start ? block.lineStart : start, end });
        onlyHeadings = isHeading;
      }
    }
  }
  return passages;
}

/**
 * The sentences that overlap `within`, whole and in order. A heading, a table row and a block of code are one each.
 * Markers (`#`, `-`, fences) lie outside the spans.
 */
export function splitSentences(
  text: string,
  format: TextFormat,
  within: Span = { start: 0, end: text.length },
): Sentence[] {
  const blocks = blocksOf(text, format);
  const overlaps = ({ start, end }: Span): boolean => start < end && start < within.end && end > within.start;
  const sentences: Sentence[] = [];
  for (let index = blockIndexAt(blocks, within.start); ; index++) {
    const block = blocks[index];
    if (!block || block.start >= within.end) return sentences;
    const { kind } = block;
    for (const piece of piecesOf(text, block).filter(overlaps)) {
      const body = text.slice(piece.start, piece.end);
      let start = piece.start;
      for (const end of kind === 'prose' || kind === 'item' ? sentenceEnds(body) : [body.length]) {
        const span = trimmed(text, start, piece.start + end);
        if (overlaps(span)) sentences.push({ ...span, kind });
        start = piece.start + end;
      }
    }
  }
}
