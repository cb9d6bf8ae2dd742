// A page's structure, from one pass over its lines. A full Markdown parser takes seconds on a large page.
import type { Page, Span, TextFormat } from '../domain/pages.ts';
import { atOnce, inSlices, type Steps } from './slices.ts';

/** The span leaves out the marker of a heading, item or quotation, and the fences of code. */
export interface Block extends Span {
  kind: 'prose' | 'item' | 'row' | 'code' | 'heading';
  /** Where the block starts, marker included. */
  lineStart: number;
  /** A heading's level. */
  level?: number;
  /** The heading that it stands under. */
  heading?: Block;
  /** A table's first row, or the block before a list. */
  lead?: Block;
  /** Of a table's first row: how many rows stand above the rule, and where the last row ends. */
  headerRows?: number;
  tableEnd?: number;
}

const LINES_A_STEP = 1000;
const LONGEST_CODE = 2000;
const MOST_HEADER_ROWS = 4;
const FENCE = /^\s{0,12}(`{3,}(?!.*`)|~{3,})/;
const HEADING = /^ {0,3}(#{1,6})[ \t]+/;
const UNDERLINE = /^(?:={3,}|-{3,})$/;
const RULE = /^[-=*_|:+\s]{3,}$/;
const ROW = /^\s*\||\|$| \| .* \| /;
const MARKER = /^[\s>]*(?:([-*+•▪◦]|\d{1,3}[.)])[ \t]+)?/;
const ENDS_CLAUSE = /[.!?:;。！？]["'”’)*]{0,3}$/;

function* linesOf(text: string): Generator<Span & { line: string }> {
  const lineEnd = /[\n\f]/g;
  for (let start = 0; start < text.length; ) {
    const stop = lineEnd.exec(text)?.index ?? text.length;
    const line = text.slice(start, stop).trimEnd();
    yield { line, start, end: start + line.length };
    // A form feed ends the block too, so that no quote lies on two pages of a PDF.
    if (text[stop] === '\f') yield { line: '', start: stop, end: stop };
    start = stop + 1;
  }
}

/** Whether a line break is the author's rather than the margin's: it follows a title, a label or a line of a list. */
function breaksOnPurpose(previous: string, line: string, widest: number): boolean {
  if (!/^\s*[\p{Lu}\d*[]/u.test(line) || /(?:,|\b(?:the|an?|of|in|on|by|to|and|or|for|with|is|not))$/.test(previous)) {
    return false;
  }
  const nextWord = /^\s*\S{0,80}/.exec(line)?.[0] ?? '';
  return previous.length + nextWord.length < 0.6 * Math.min(100, Math.max(widest, line.length, 50));
}

function* parseBlocks(text: string, format: TextFormat): Steps<Block[]> {
  const blocks: Block[] = [];
  let heading: Block | undefined;
  let open: Block | undefined;
  let fence: string | undefined;
  let previous = '';
  let widest = 0;

  const add = (kind: Block['kind'], { start, end }: Span, marker = 0, lead?: Block): Block => {
    const block = { kind, lineStart: start, start: start + marker, end, heading, lead };
    blocks.push(block);
    widest = 0;
    return block;
  };
  const makeHeading = (block: Block, level: number): void => {
    while (heading && (heading.level ?? 0) >= level) heading = heading.heading;
    heading = Object.assign(block, { kind: 'heading', level, heading });
  };
  const addCode = (span: Span): Block =>
    open && span.end - open.start <= LONGEST_CODE ? Object.assign(open, { end: span.end }) : add('code', span);

  /** Returns the block that the next line may continue. */
  function read(line: string, span: Span): Block | undefined {
    if (format === 'code') return line ? addCode(span) : undefined;
    const fenceHere = FENCE.exec(line)?.[1];
    if (fence) {
      if (!fenceHere?.startsWith(fence)) return line ? addCode(span) : open;
      fence = undefined;
      return undefined;
    }
    if (fenceHere && format !== 'pdf' && (format !== 'text' || fenceHere[0] === '`')) fence = fenceHere;
    if (!line || fenceHere) return undefined;
    if (open?.kind === 'prose' && UNDERLINE.test(line) && span.start - open.lineStart <= previous.length + 3) {
      makeHeading(open, line[0] === '=' ? 1 : 2);
      return undefined;
    }
    if (RULE.test(line) && open?.kind !== 'row') return undefined;
    if (RULE.test(line) && open) {
      const head = open.lead ?? open;
      const above = blocks.slice(-MOST_HEADER_ROWS);
      if (line.includes('-') && above.includes(head)) head.headerRows ??= above.length - above.indexOf(head);
      return open;
    }
    const [hashes, level] = HEADING.exec(line) ?? [];
    if (hashes && level) {
      makeHeading(add('heading', span, hashes.length), level.length);
      return undefined;
    }
    if (line.includes('|') && (open?.kind === 'row' || ROW.test(line.slice(0, 1000)) || line.endsWith('|'))) {
      const head = open?.kind === 'row' ? (open.lead ?? open) : undefined;
      if (head) head.tableEnd = span.end;
      return add('row', span, 0, head);
    }
    const [marker = '', bullet] = MARKER.exec(line) ?? [];
    if (marker.length === line.length) return undefined;
    // A wrapped line can start with "12." or a dash without starting a list.
    const wrapped = open?.kind === 'prose' && /^(?!1\D)\d/.test(bullet ?? '') && !ENDS_CLAUSE.test(previous.slice(-4));
    if (bullet && !wrapped) {
      const last = blocks.at(-1);
      return add('item', span, marker.length, last?.kind === 'item' ? last.lead : last);
    }
    if (open && open.kind !== 'row' && (previous.length > 100 || !breaksOnPurpose(previous, line, widest))) {
      return Object.assign(open, { end: span.end });
    }
    return add('prose', span, marker.length);
  }

  let lines = 0;
  for (const span of linesOf(text)) {
    if (++lines % LINES_A_STEP === 0) yield;
    open = read(span.line, span);
    previous = span.line;
    widest = Math.max(widest, previous.length);
  }
  return blocks;
}

type Text = Pick<Page, 'text' | 'format'>;
type Parsed = Text & { blocks: Block[] };

const REMEMBERED_PAGES = 16;
const LARGE_PAGE = 1_000_000;
const recent: Parsed[] = [];
/** A few large pages would fill the memory, so each is remembered only as long as a page that was read ahead is. */
let large: WeakRef<Parsed>[] = [];
const keptFor = new WeakMap<Text, Parsed>();

export const isLarge = ({ text }: Pick<Text, 'text'>): boolean => text.length > LARGE_PAGE;

function remembered(text: string, format: TextFormat): Parsed | undefined {
  const pages = isLarge({ text }) ? large.map((page) => page.deref()) : recent;
  const held = pages.find((page) => page?.format === format && page.text === text);
  // Keeping the caller's own string makes its next comparison instant. An equal copy would be read to its end.
  if (held) held.text = text;
  return held;
}

function remember(parsed: Parsed): Parsed {
  if (isLarge(parsed)) large = [new WeakRef(parsed), ...large.filter((page) => page.deref())];
  else if (recent.unshift(parsed) > REMEMBERED_PAGES) recent.pop();
  return parsed;
}

/** The last few pages are remembered, since callers ask about one span of a page after another. */
export const blocksOf = (text: string, format: TextFormat): Block[] =>
  (remembered(text, format) ?? remember({ text, format, blocks: atOnce(parseBlocks(text, format)) })).blocks;

/** Parses a large page in slices, so that `blocksOf` answers at once for as long as this page is held. */
export async function holdBlocks(page: Text): Promise<Block[]> {
  const { text, format } = page;
  const parsed =
    remembered(text, format) ?? remember({ text, format, blocks: await inSlices(parseBlocks(text, format)) });
  keptFor.set(page, parsed);
  return parsed.blocks;
}

/** The index of the first block that ends after this offset. */
export function blockIndexAt(blocks: Block[], offset: number): number {
  let [low, high] = [0, blocks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((blocks[middle]?.end ?? 0) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}
