import type { Page, Span } from '../domain/pages.ts';
import { blockIndexAt, blocksOf } from './blocks.ts';

const LEAST_ENTRIES = 5;
const ENTRY_SHARE = 0.8;
const LONGEST_ENTRY = 300;
const NUMBERED_TITLE = /^(?:[A-Z]|\d{1,3})(?:\.\d{1,3})+\.\s+\S.{0,100}(?<![.!;:])$/;
const ONLY_LINKS = /^(?:[^[\]]{0,40}\[[^\]]{1,150}\]\([^)]*\)[\s,;|·]*)+$/;
const LEADER_TO_PAGE = /(?:\. ?){4,}\s*\d{1,4}$/;

const isEntry = (line: string): boolean =>
  line.length <= LONGEST_ENTRY && [NUMBERED_TITLE, ONLY_LINKS, LEADER_TO_PAGE].some((form) => form.test(line));

/** The lists of contents or links in a passage that says something besides. */
export function navigationIn({ text, format }: Pick<Page, 'text' | 'format'>, { start, end }: Span): Span[] {
  const blocks = blocksOf(text, format);
  const runs: (Span & { entries: number })[] = [];
  let open: (typeof runs)[number] | undefined;
  for (const block of blocks.slice(blockIndexAt(blocks, start), blockIndexAt(blocks, end - 1) + 1)) {
    const lines = block.kind === 'code' ? [''] : text.slice(block.start, block.end).split('\n');
    if (!lines.every((line) => isEntry(line.trim()))) open = undefined;
    else if (open) Object.assign(open, { end: block.end, entries: open.entries + lines.length });
    else open = runs[runs.push({ start: block.start, end: block.end, entries: lines.length }) - 1];
  }
  return runs.filter(({ entries }) => entries >= LEAST_ENTRIES);
}

const known = new WeakMap<object, Map<number, boolean>>();

/** Whether a passage is a table of contents, an index or a menu: it has every keyword, and says nothing. */
export function isNavigation(page: Pick<Page, 'text' | 'format'>, { start, end }: Span): boolean {
  const rulings = known.get(page) ?? new Map<number, boolean>();
  known.set(page, rulings);
  let ruling = rulings.get(start);
  if (ruling !== undefined) return ruling;
  const blocks = blocksOf(page.text, page.format);
  const lines = blocks
    .slice(blockIndexAt(blocks, start), blockIndexAt(blocks, end - 1) + 1)
    .filter(({ kind }) => kind !== 'heading')
    .flatMap((block) => page.text.slice(Math.max(start, block.start), Math.min(end, block.end)).split('\n'));
  const entries = lines.filter((line) => isEntry(line.trim()));
  const isMostlyEntries = entries.join('').length >= ENTRY_SHARE * lines.join('').length;
  ruling = page.format !== 'code' && entries.length >= LEAST_ENTRIES && isMostlyEntries;
  rulings.set(start, ruling);
  return ruling;
}
