// Chooses what of a page to show for a claim. The reader and the judge see the same.
import type { Span } from '../domain/pages.ts';
import { blockIndexAt, blocksOf } from '../text/blocks.ts';
import { AFTER, contextOf, readContext } from '../text/context.ts';
import { splitSentences } from '../text/sentences.ts';
import { plainText } from '../text/text.ts';
import type { Figure } from './figures/find.ts';
import { isRounding, readingsOf } from './figures/rounding.ts';
import type { Candidate, Ranking, Searched } from './page-search.ts';
import type { Quoted } from './statements.ts';

/** In characters. Only a figure of the claim, or a quote that the report gives, may take more room. */
const ROOM = 1500;
const MOST_ROOM = 4000;
/** A page this short is shown whole. */
const SHORT_PAGE = 500;
/** A sentence that scores this much of the best one may as well be the deciding one. */
const RIVAL = 0.7;
/** Or it brings this share of the claim that the others lack. */
const LEAST_GAIN = 0.12;
const SHORT_ROW = 120;
const CANDIDATES_TRIED = 12;

export function quotedAt(page: Searched, span: Span): Quoted {
  const raw = page.text.slice(span.start, span.end);
  const isCode = splitSentences(page.text, page.format, span).every(({ kind }) => kind === 'code');
  const lines = raw.split(/\n\s*\n|\n(?=.*\|)/).filter((line) => !/^[-|:\s]*$/.test(line));
  return { quote: isCode ? raw : lines.map(plainText).join('\n'), context: contextOf(page, span) };
}

/** Excerpts as a person reads them: each under its nearest headings, and among its neighbours. */
export function shownExcerpts(excerpts: Quoted[]): string {
  let heading = '';
  const parts = excerpts.map(({ quote, context }) => {
    const { place, lines } = readContext(context);
    const after = lines.at(-1)?.startsWith(AFTER) ? lines.pop()?.slice(AFTER.length) : undefined;
    const above = place.slice(1).slice(-2).join(' > ');
    const body = [...lines, quote, after]
      .filter(Boolean)
      .join(quote.includes('|') || quote.includes('\n') ? '\n' : ' ');
    const shown = above && above !== heading ? `[${above}]\n${body}` : body;
    heading = above;
    return shown;
  });
  return parts.join('\n…\n');
}

/** A row is easier to read, and to mistake, beside the rows next to it. */
function widened({ text, format }: Searched, candidate: Candidate): Span {
  const { start, end, kind } = candidate;
  if (kind !== 'row') return { start, end };
  const blocks = blocksOf(text, format);
  const index = blockIndexAt(blocks, start);
  const [above, below] = [blocks[index - 1], blocks[index + 1]].map((row) =>
    row?.kind === 'row' && row.lead && row.lead === blocks[index]?.lead && row.end - row.start <= SHORT_ROW
      ? row
      : undefined,
  );
  return { start: above?.start ?? start, end: below?.end ?? end };
}

/** Spans so close that their contexts would overlap become one. The first keeps its place. */
function withSpan({ text, format }: Searched, spans: Span[], added: Span): Span[] {
  const isNear = (other: Span): boolean => {
    const gap = { start: Math.min(other.end, added.end), end: Math.max(other.start, added.start) };
    if (gap.end - gap.start > 600) return false;
    const between = gap.end > gap.start ? text.slice(gap.start, gap.end) : '';
    if (/^#/m.test(between)) return false;
    return !between.trim() || splitSentences(text, format, gap).length <= (between.includes('\n\n') ? 1 : 2);
  };
  const near = [...spans.filter(isNear), added];
  const joined = { start: Math.min(...near.map(({ start }) => start)), end: Math.max(...near.map(({ end }) => end)) };
  return [...new Set([...spans, added].map((span) => (near.includes(span) ? joined : span)))];
}

/** Whether the text has the figure's digits, at any scale. */
function holds(text: string, figure: Figure): boolean {
  const numbers = (text.match(/\d[\d,]*(?:\.\d+)?/g) ?? []).map((digits) => Number(digits.replaceAll(',', '')));
  const scales = figure.scale > 1 ? [1, 1e3, 1e6, 1e9, 1e-3, figure.scale] : [1];
  return readingsOf(figure).some((value) =>
    numbers.some((number) => scales.some((scale) => isRounding(value, number / scale, figure))),
  );
}

/** The best sentence, `named` ones, those with the claim's figures, and then rivals and complements while there is room. */
export function chooseExcerpts(
  page: Searched,
  { candidates, weights }: Ranking,
  figures: Figure[],
  named: Candidate[],
): Quoted[] {
  if (blocksOf(page.text, page.format).length === 0) return [];
  const [best] = candidates;
  if (page.text.length <= (best ? SHORT_PAGE : ROOM)) return [quotedAt(page, { start: 0, end: page.text.length })];
  if (!best) return [];
  let spans: Span[] = [];
  let excerpts: Quoted[] = [];
  const chosen: Candidate[] = [];
  const quoted = new Map<Span, Quoted>();
  function add(candidate: Candidate, room: number): void {
    if (chosen.length > 0 && shownExcerpts(excerpts).length + candidate.shown.length > room) return;
    const wider = withSpan(page, spans, widened(page, candidate));
    for (const span of wider) if (!quoted.has(span)) quoted.set(span, quotedAt(page, span));
    const shown = wider.map((span) => quoted.get(span) as Quoted);
    if (chosen.length > 0 && shownExcerpts(shown).length > room) return;
    [spans, excerpts] = [wider, shown];
    chosen.push(candidate);
  }
  const gainOf = ({ shareOf }: Candidate): number =>
    [...weights].reduce((sum, [term, weight]) => {
      const held = Math.max(...chosen.map((other) => other.shareOf(term)));
      return sum + weight * Math.max(0, shareOf(term) - held);
    }, 0);

  for (const candidate of [...named, best]) add(candidate, MOST_ROOM);
  for (const figure of figures) {
    if (holds(shownExcerpts(excerpts), figure)) continue;
    const holder = candidates.find(({ shown, score }) => score >= best.score / 4 && holds(shown, figure));
    // One odd figure is what a false claim has; a claim with many needs its room.
    if (holder) add(holder, figures.length > 2 ? MOST_ROOM : ROOM);
  }
  const worthOf = (candidate: Candidate): number =>
    candidate.score / best.score / RIVAL + gainOf(candidate) / LEAST_GAIN / 2;
  let waiting = candidates.slice(1, 3 * CANDIDATES_TRIED);
  for (let tried = 0; tried < CANDIDATES_TRIED; tried++) {
    const [next, ...rest] = waiting
      .map((candidate) => ({ candidate, worth: worthOf(candidate) }))
      .sort((a, b) => b.worth - a.worth);
    if (!next || next.worth < 1) break;
    add(next.candidate, ROOM);
    waiting = rest.map(({ candidate }) => candidate);
  }
  return excerpts;
}
