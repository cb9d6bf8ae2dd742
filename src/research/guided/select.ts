// Which passages one reply holds.
import { createHash } from 'node:crypto';
import type { PageSpan, Span } from '../../domain/pages.ts';
import { sum } from '../../domain/usage.ts';
import { isNavigation, navigationIn } from '../../text/navigation.ts';
import { splitSentences } from '../../text/sentences.ts';
import { plainText } from '../../text/text.ts';
import { wordsAt } from '../findings.ts';
import { type Passage, type RankedPassage, textOf } from '../passages.ts';
import { joined, stretchesOf, widened } from '../whole-passages.ts';
import { sizeInReply } from './handouts.ts';

/** What a reply of 25,000 characters leaves for its passages. */
export const PASSAGE_ROOM = 21_000;
/** A passage that scores less than this share of its search's best is not shown, however much room is left. */
export const FLOOR = 0.2;
/** After this many passages that did not fit, the reply counts as full. */
const MOST_MISFITS = 6;
/** A passage is a copy when this share of it has been shown from somewhere else. */
const COPY_SHARE = 0.9;

/**
 * A fingerprint of each sentence's words. Two of the user's documents may have one clause in common, and the caller
 * must hear it from each, so in `documentIds` the title counts too.
 */
export function wordingsOf(passage: Passage, documentIds: number[]): (Span & { wording: string })[] {
  const { page } = passage;
  const title = documentIds.includes(page.id) ? page.title : '';
  return splitSentences(page.text, page.format, passage)
    .filter(({ kind }) => kind !== 'heading')
    .map((span) => ({
      ...span,
      wording: createHash('sha256')
        .update(`${title}\n${wordsAt(page, span)}`)
        .digest('base64')
        .slice(0, 10),
    }));
}

/** All that is left of a passage on some page, such as "Table of Contents". */
const isStrayLabel = (part: Passage, whole: Passage): boolean =>
  part.end - part.start < (whole.end - whole.start) / 2 && /^[A-Za-z ]{1,40}$/.test(plainText(textOf(part)));

/** The best of each ranking in turn, then the second best of each, and so on. */
function* inTurn(rankings: RankedPassage[][]): Generator<RankedPassage> {
  const lists = rankings.map((ranking) => {
    const sorted = ranking.toSorted((a, b) => b.score - a.score);
    return sorted.filter(({ score }) => score >= FLOOR * (sorted[0]?.score ?? 0));
  });
  for (let rank = 0; lists.some(({ length }) => rank < length); rank++) {
    for (const list of lists) yield* list.slice(rank, rank + 1);
  }
}

/** Whole paragraphs and tables, best first, without navigation and without what has been shown in any copy. */
export function selectPassages(
  rankings: RankedPassage[][],
  earlier: { passages: PageSpan[]; wordings: string[] }[],
  documentIds: number[],
): Passage[] {
  const shown = earlier.flatMap(({ passages }) => passages);
  const said = new Set(earlier.flatMap(({ wordings }) => wordings));
  const lengthOf = (spans: Span[]): number => sum(spans.map(({ start, end }) => end - start));
  const chosen: Passage[] = [];
  let [room, misfits] = [PASSAGE_ROOM, 0];

  for (const match of inTurn(rankings)) {
    const { page } = match;
    if (isNavigation(page, match)) continue;
    const whole = widened(match);
    const unwanted = [...shown.filter(({ pageId }) => pageId === page.id), ...navigationIn(page, whole)];
    const isNew = (at: number): boolean => !unwanted.some(({ start, end }) => start <= at && at < end);
    const parts = stretchesOf(whole, isNew).filter((part) => !isStrayLabel(part, whole));
    const sentences = parts.flatMap((part) => wordingsOf(part, documentIds));
    if (lengthOf(sentences.filter(({ wording }) => said.has(wording))) >= COPY_SHARE * lengthOf(sentences)) continue;

    const size = sum(parts.map(sizeInReply));
    if (size > room && ++misfits === MOST_MISFITS) break;
    if (size > room) continue;
    room -= size;
    chosen.push(...parts);
    shown.push(...parts.map(({ start, end }) => ({ pageId: page.id, start, end })));
    for (const { wording } of sentences) said.add(wording);
  }
  return joined(chosen);
}
