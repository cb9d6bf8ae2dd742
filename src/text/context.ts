import type { Page, Span, TextFormat } from '../domain/pages.ts';
import { blockIndexAt, blocksOf } from './blocks.ts';
import { LONGEST_SENTENCE, splitSentences, trimmed } from './sentences.ts';
import { plainText } from './text.ts';

const LONGEST_CONTEXT_PART = 400;

const shown = (text: string, { start, end }: Span): string =>
  plainText(text.slice(start, Math.min(end, start + LONGEST_SENTENCE)));

/** The headings above this offset, outermost first. */
export function headingPathAt(text: string, format: TextFormat, offset: number): string[] {
  const blocks = blocksOf(text, format);
  const block = blocks[blockIndexAt(blocks, offset)] ?? blocks.at(-1);
  const path: string[] = [];
  for (let heading = block?.kind === 'heading' ? block : block?.heading; heading; heading = heading.heading) {
    path.unshift(shown(text, heading).replace(/ [#¶]+$/, ''));
  }
  return path;
}

function shortened(part: string): string {
  if (part.length <= LONGEST_CONTEXT_PART) return part;
  return `${part.slice(0, LONGEST_CONTEXT_PART).replace(/ \S{0,40}$|[\ud800-\udbff]$/, '')}…`;
}

/**
 * What a reader needs to understand a quote. The first line is `Title > Heading > Subheading`. The second, if any, is
 * a row's table header, the line that introduces a list, or the sentence before.
 */
export function contextOf({ title, text, format }: Pick<Page, 'title' | 'text' | 'format'>, span: Span): string {
  const blocks = blocksOf(text, format);
  const index = blockIndexAt(blocks, span.start);
  const block = blocks[index];
  const lastSentence = (end: number): Span | undefined => splitSentences(text, format, { start: end - 1, end }).at(-1);
  let before: Span | undefined;
  if (block && span.start > block.start) {
    before = lastSentence(trimmed(text, block.start, span.start).end);
  } else if (block?.kind === 'row') {
    before = block.lead;
  } else if (block && block.kind !== 'heading') {
    const lead = block.kind === 'item' ? block.lead : blocks[index - 1];
    if (lead?.kind === 'prose' || lead?.kind === 'item') before = lastSentence(lead.end);
  }
  const place = [...new Set([title, ...headingPathAt(text, format, span.start)])].filter(Boolean).map(shortened);
  return `${place.join(' > ')}\n${before ? shortened(shown(text, before)) : ''}`.trimEnd();
}
