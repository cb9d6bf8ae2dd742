// What is worth quoting, with no model to ask. The sentence that echoes a question is seldom the one that answers it,
// so paragraphs are quoted whole, with their neighbours under the same heading or term.
import { sum } from '../../../domain/usage.ts';
import { blockIndexAt, blocksOf } from '../../../text/blocks.ts';
import { contextOf, placeOf, withoutLinkSign } from '../../../text/context.ts';
import { navigationIn } from '../../../text/navigation.ts';
import { saturation } from '../../../text/rank.ts';
import { type Sentence, splitSentences } from '../../../text/sentences.ts';
import { termsOf } from '../../../text/terms.ts';
import { plainText } from '../../../text/text.ts';
import { type Excerpt, type Passage, textOf } from '../../passages.ts';
import { widened } from '../../whole-passages.ts';
import { phraseOf, type Question } from './question.ts';

/** The length, in terms, at which a text is neither favoured nor held back. */
const USUAL_TERMS = 70;
/** A short text is scored as if it had this many, so that a line with one rare word does not beat a paragraph. */
const LEAST_TERMS = 45;
/** A term of the title or a heading counts as if the text had it this many times. */
const HEADING_TIMES = 2;
/** An exponent. Small, since a page's relevance tells which page answers, and not which of its passages. */
export const RELEVANCE_SAY = 0.1;
/** Each two of the question's words that stand side by side, as it has them, add this share. */
const PAIR_BONUS = 0.04;
/** What a text adds when its own heading or term is made of the question's words. */
const TOPIC_BONUS = 0.3;
/** The search's own query counts for this much beside the question. */
const QUERY_CREDIT = 0.7;
/** An entry worth less than this share of a search's best is noise. */
const LEAST_SHARE_OF_BEST = 0.3;
/** Of a longer table, only the rows that match best are quoted. */
const MOST_ROWS = 6;

/** Paragraphs, rows and blocks of code that follow each other under one heading or term. */
interface Entry {
  place: string[];
  parts: (Passage & Pick<Sentence, 'kind'>)[];
}

/** How well a text, in this place, bears on a question: BM25, raised by covering much of it. 0 when neither has a term of it. */
export function bearingOf(markdown: string, place: string[]): (question: Question) => number {
  const { terms, spaced } = phraseOf(plainText(markdown));
  const times = new Map(termsOf(place.join('\n')).map((term) => [term, HEADING_TIMES]));
  for (const term of terms) times.set(term, (times.get(term) ?? 0) + 1);
  const topic = termsOf(place.at(-1) ?? '');
  const length = Math.max(LEAST_TERMS, terms.length) / USUAL_TERMS;
  return (question) => {
    const matched = sum(
      question.terms.map((term) => question.weightOf([term]) * saturation(times.get(term) ?? 0, length)),
    );
    const pairs = question.pairs.filter((pair) => spaced.includes(pair)).length;
    const asked = topic.filter((term) => question.terms.includes(term)).length / (topic.length || 1);
    const aboutness = Math.sqrt(asked * question.share((term) => topic.includes(term)));
    const bonus = (1 + PAIR_BONUS * Math.min(3, pairs)) * (1 + TOPIC_BONUS * aboutness);
    return (
      (matched / (question.weightOf(question.terms) || 1)) *
      bonus *
      Math.sqrt(question.share((term) => times.has(term)))
    );
  };
}

function entriesOf(excerpt: Excerpt): Entry[] {
  const { page } = excerpt;
  const whole = widened(excerpt);
  const blocks = blocksOf(page.text, page.format);
  const navigation = navigationIn(page, whole);
  const entries: Entry[] = [];
  let lastBlock = -1;
  for (const { start, end, kind } of splitSentences(page.text, page.format, whole)) {
    if (kind === 'heading' || navigation.some((list) => list.start <= start && start < list.end)) continue;
    const at = blockIndexAt(blocks, start);
    const part = entries.at(-1)?.parts.at(-1);
    if (part && at === lastBlock) {
      part.end = end;
      continue;
    }
    lastBlock = at;
    const block = blocks[at];
    const head = kind === 'row' ? (block?.lead ?? block) : undefined;
    // Each row is shown under its table's header.
    if (head?.tableEnd && at - blockIndexAt(blocks, head.start) < (head.headerRows ?? 1)) continue;
    const place = placeOf(page, start);
    if (place.join() !== entries.at(-1)?.place.join()) entries.push({ place, parts: [] });
    entries.at(-1)?.parts.push({ page, start, end, kind });
  }
  return entries;
}

/** The term that the entry defines, or a lone word such as "Note:". */
function isLabel({ place }: Entry, part: Passage): boolean {
  const words = withoutLinkSign(plainText(textOf(part)));
  return words === place.at(-1) || /^[A-Za-z]+:$/.test(words);
}

/** A table's caption is left out, as its header is: each row brings them with it. */
function partsToQuote(entry: Entry, question: Question): Passage[] {
  const rows = entry.parts.filter(({ kind }) => kind === 'row');
  const bearings = new Map(rows.map((row) => [row, bearingOf(textOf(row), [])(question)]));
  const best = Math.max(0, ...bearings.values());
  const wanted = rows
    .filter((row) => (bearings.get(row) ?? 0) >= best * LEAST_SHARE_OF_BEST)
    .sort((a, b) => (bearings.get(b) ?? 0) - (bearings.get(a) ?? 0))
    .slice(0, MOST_ROWS);
  const isCaption = (part: Passage): boolean =>
    wanted.some((row) => contextOf(row.page, row).includes(plainText(textOf(part))));
  return entry.parts
    .filter((part) => (part.kind === 'row' ? wanted.includes(part) : !isLabel(entry, part) && !isCaption(part)))
    .map(({ page, start, end }) => ({ page, start, end }));
}

/** The paragraphs of the `count` best entries, for the question and for the search's own query. */
export function bestQuotes(
  excerpts: Excerpt[],
  { question, query }: { question: Question; query: Question },
  relevance: Map<number, number>,
  count: number,
): Passage[] {
  const candidates = excerpts.flatMap((excerpt) =>
    entriesOf(excerpt).map((entry) => {
      const bearingOn = bearingOf(entry.parts.map(textOf).join('\n'), entry.place);
      const standing = (relevance.get(excerpt.page.id) ?? 0) ** RELEVANCE_SAY;
      return { entry, worth: (bearingOn(question) + bearingOn(query) * QUERY_CREDIT) * standing };
    }),
  );
  candidates.sort((a, b) => b.worth - a.worth);
  return candidates
    .filter(({ worth }) => worth > (candidates[0]?.worth ?? 0) * LEAST_SHARE_OF_BEST)
    .slice(0, count)
    .flatMap(({ entry }) => partsToQuote(entry, question));
}
