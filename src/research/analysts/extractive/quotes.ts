// Which sentences are worth quoting, with no model to ask.
import type { Span } from '../../../domain/pages.ts';
import { headingPathAt } from '../../../text/context.ts';
import type { Sentence } from '../../../text/sentences.ts';
import { termsOf } from '../../../text/terms.ts';
import { plainText } from '../../../text/text.ts';
import type { Excerpt, Passage } from '../../passages.ts';
import { phraseOf, type Question } from './question.ts';

/** A term in the title or a heading counts for this much of one in the sentence. */
const HEADING_CREDIT = 0.6;
/** Two of the question's words side by side, as it has them, add this share. */
const PAIR_BONUS = 0.15;
/** What a sentence adds by opening with something that the question names, as a definition does. */
const SUBJECT_BONUS = 0.5;
/** The search's own query counts for this much beside the question. */
const QUERY_CREDIT = 0.7;
const LONGEST_QUOTE = 520;
/** A quote worth less than this share of a search's best is noise. */
const LEAST_SHARE_OF_BEST = 0.4;
const LEANS_ON_PREVIOUS =
  /^(?:This|That|These|Those|It|Its|They|Their|He|She|His|Her|Such|However|But|Thus|Therefore|Otherwise|Hence|So|Instead|Also|The (?:latter|former|same))\b/;
/** "One can do this by…" and "In most cases, this is…" say little without the sentence before. */
const POINTS_BACK = /^\(|^[^,;:]{0,40}(?:, )?\b(?:this|these|such(?! as))\b/;
const ENUMERATION = /(?:, (?:and |or )?[\w-]+){3}\b(?=[,.]| and | or )/;
const ONLY_POINTS_ELSEWHERE =
  /^\(?(?:See|For (?:more|further|details)|For [^.,]{1,60}, see)\b|\b(?:documented|shown|listed) in (?:Table|Section|Chapter|Figure) \d/;

export const standsAlone = (markdown: string): boolean =>
  [LEANS_ON_PREVIOUS, POINTS_BACK, ONLY_POINTS_ELSEWHERE].every((pattern) => !pattern.test(plainText(markdown)));

/** A whole sentence says more than a label, a string of names, a line of a table of contents or an index. */
function formOf(text: string): number {
  const isSentence = /[.!?。！？:]["”)]?$/.test(text);
  if (ONLY_POINTS_ELSEWHERE.test(text) || /\?$/.test(text)) return 0.3;
  return (
    Math.min(1, text.length / (isSentence ? 40 : 80)) *
    (isSentence ? 1 : 0.55) *
    (ENUMERATION.test(text) ? 0.55 : 1) *
    Math.min(1, (600 / text.length) ** 0.5)
  );
}

/** How well a text, under these headings, bears on a question. 0 when neither has a term of it. */
export function bearingOf(markdown: string, headings: string[]): (question: Question) => number {
  const { terms, spaced } = phraseOf(markdown);
  const [said, above] = [new Set(terms), new Set(headings.flatMap(termsOf))];
  const topic = new Set(termsOf(headings.at(-1) ?? ''));
  const form = formOf(plainText(markdown));
  return (question) => {
    const own = question.share((term) => said.has(term));
    const inherited = question.share((term) => !said.has(term) && above.has(term));
    const pairs = question.pairs.filter((pair) => spaced.includes(pair)).length;
    const subject = question.names.some((name) => spaced.startsWith(name.spaced)) ? SUBJECT_BONUS : 0;
    // A section about the question is worth more than one that mentions it in passing.
    const aboutness = 1 + question.share((term) => topic.has(term));
    return (own + HEADING_CREDIT * inherited) * (1 + PAIR_BONUS * Math.min(2, pairs) + subject) * aboutness * form;
  };
}

/** Widens a sentence to those of its paragraph that it leans on or that carry it on, and to what it introduces. */
function widen({ page, sentences }: Excerpt, at: number, bearings: number[]): [number, number] {
  const span = (index: number): Sentence => sentences[index] as Sentence;
  const textOf = (index: number): string => plainText(page.text.slice(span(index).start, span(index).end));
  const gapAfter = (index: number): string => page.text.slice(span(index).end, span(index + 1).start);
  const sameParagraph = (index: number): boolean =>
    /^[ \t]*\n?[ \t]*$/.test(gapAfter(index)) && span(index + 1).kind !== 'row';
  let [first, last] = [at, at];
  if (span(at).kind === 'code') return [at, at];
  if (first > 0 && sameParagraph(first - 1) && !standsAlone(textOf(first))) first--;
  while (last + 1 < sentences.length && span(last + 1).end - span(first).start <= LONGEST_QUOTE) {
    const carriesOn =
      LEANS_ON_PREVIOUS.test(textOf(last + 1)) || (bearings[last + 1] ?? 0) >= (bearings[at] ?? 0) * 0.6;
    const isIntroduced =
      textOf(last).endsWith(':') && span(last + 1).kind !== 'heading' && !/\p{L}{12}|\p{L} /u.test(gapAfter(last));
    if (!isIntroduced && !(sameParagraph(last) && carriesOn)) break;
    last++;
  }
  return [first, last];
}

/** A quote that runs into a block of code takes the block's end too. */
function withClosingFence(text: string, start: number, end: number): Span {
  const isOpen = (text.slice(start, end).match(/^\s*```/gm)?.length ?? 0) % 2 === 1;
  const fence = isOpen ? /^\s*```+/.exec(text.slice(end, end + 40))?.[0] : '';
  return { start, end: end + (fence?.length ?? 0) };
}

/** The best quotes of the excerpts, for the question and for the search's own query. */
export function bestQuotes(
  excerpts: Excerpt[],
  { question, query }: { question: Question; query: Question },
  relevance: Map<number, number>,
  count: number,
): Passage[] {
  const candidates = excerpts.flatMap((excerpt) => {
    const { page, sentences, score } = excerpt;
    const bearings = sentences.map((sentence) => {
      if (sentence.kind === 'heading') return 0;
      const headings = [page.title, ...headingPathAt(page.text, page.format, sentence.start)];
      const bearingOn = bearingOf(page.text.slice(sentence.start, sentence.end), headings);
      return bearingOn(question) + bearingOn(query) * QUERY_CREDIT;
    });
    const standing = Math.sqrt(relevance.get(page.id) ?? 0) * (0.5 + score / 2);
    return bearings.map((bearing, at) => ({ excerpt, at, bearings, worth: bearing * standing }));
  });
  candidates.sort((a, b) => b.worth - a.worth);

  const quotes: Passage[] = [];
  for (const { excerpt, at, bearings, worth } of candidates) {
    if (quotes.length === count || worth <= (candidates[0]?.worth ?? 0) * LEAST_SHARE_OF_BEST) break;
    const { page, sentences } = excerpt;
    const spanOf = ([first, last]: [number, number]): Span =>
      withClosingFence(page.text, sentences[first]?.start ?? 0, sentences[last]?.end ?? 0);
    const isFree = (wanted: Span): boolean =>
      !quotes.some((quote) => quote.page === page && quote.start < wanted.end && wanted.start < quote.end);
    const span = [spanOf(widen(excerpt, at, bearings)), spanOf([at, at])].find(isFree);
    if (span) quotes.push({ page, ...span });
  }
  return quotes;
}
