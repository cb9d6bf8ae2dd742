// The index cuts a page by length. A reader needs whole paragraphs and whole tables.
import { type Block, blockIndexAt, blocksOf } from '../text/blocks.ts';
import { splitSentences } from '../text/sentences.ts';
import type { Passage } from './passages.ts';

const LONGEST_PARAGRAPH = 2400;
const LONGEST_TABLE = 5000;
/** Of the list or the code that a passage's last words introduce. */
const LONGEST_INTRODUCED = 1200;

/** The paragraph or the table that a block belongs to, unless that is too long to show. */
function wholeOf(block: Block): { start: number; end: number } | undefined {
  const head = block.kind === 'row' ? (block.lead ?? block) : block;
  const [start, end] = [head.lineStart, head.tableEnd ?? head.end];
  return end - start <= (block.kind === 'row' ? LONGEST_TABLE : LONGEST_PARAGRAPH) ? { start, end } : undefined;
}

/** Widens a passage to the paragraphs and tables that it cuts through, and to what it ends by introducing. */
export function widened({ page, start, end }: Passage): Passage {
  const blocks = blocksOf(page.text, page.format);
  const lastAt = blockIndexAt(blocks, end - 1);
  const [first, last] = [blocks[blockIndexAt(blocks, start)], blocks[lastAt]];
  const from = Math.min(start, (first && wholeOf(first)?.start) ?? start);
  let to = Math.max(end, (last && wholeOf(last)?.end) ?? end);
  if (last && page.text[to - 1] === ':') {
    for (let at = lastAt + 1; ; at++) {
      const next = blocks[at];
      const isIntroduced = next && next.kind !== 'heading' && (at === lastAt + 1 || next.lead === last);
      if (!isIntroduced || next.end - last.end > LONGEST_INTRODUCED) break;
      to = wholeOf(next)?.end ?? next.end;
    }
  }
  return { page, start: from, end: to };
}

/**
 * The stretches of a passage whose sentences pass the test. None lies on two pages of a PDF, since a passage has one
 * location, and each has something besides headings.
 */
export function stretchesOf(passage: Passage, keeps: (start: number) => boolean = () => true): Passage[] {
  const { page } = passage;
  const stretches: (Passage & { hasBody: boolean })[] = [];
  let open: (typeof stretches)[number] | undefined;
  for (const { start, end, kind } of splitSentences(page.text, page.format, passage)) {
    if (open && (!keeps(start) || page.text.slice(open.end, start).includes('\f'))) open = undefined;
    if (!keeps(start)) continue;
    open ??= stretches[stretches.push({ page, start, end, hasBody: false }) - 1];
    if (open) Object.assign(open, { end, hasBody: open.hasBody || kind !== 'heading' });
  }
  return stretches.flatMap(({ hasBody, ...stretch }) => (hasBody ? stretch : []));
}

/** Joins the passages that follow each other on one page. A joined passage stands where the first of its parts did. */
export function joined(passages: Passage[]): Passage[] {
  const places = new Map<Passage, number>();
  let open: Passage | undefined;
  const inPageOrder = [...passages.entries()].sort(([, a], [, b]) => a.page.id - b.page.id || a.start - b.start);
  for (const [place, passage] of inPageOrder) {
    const gap = open?.page.id === passage.page.id && passage.page.text.slice(open.end, passage.start);
    // Only markers stand between neighbours. A heading starts a passage, so that its context names it.
    if (open && gap !== false && /^[^\p{L}#\f]{0,200}$/u.test(gap) && open.end - open.start < LONGEST_TABLE) {
      open.end = Math.max(open.end, passage.end);
      places.set(open, Math.min(place, places.get(open) ?? place));
    } else {
      open = { ...passage };
      places.set(open, place);
    }
  }
  return [...places].sort((a, b) => a[1] - b[1]).map(([passage]) => passage);
}
