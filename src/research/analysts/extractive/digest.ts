// The evidence digest: the best passages first, each whole and under its heading.
import { TIER_WEIGHTS } from '../../../checks/source-score.ts';
import type { Report } from '../../../domain/report.ts';
import type { RequestOptions } from '../../../domain/request.ts';
import { literal } from '../../../report/inline.ts';
import { withoutNumbering } from '../../../report/quotes.ts';
import { uncited } from '../../../report/structure.ts';
import { blockIndexAt, blocksOf } from '../../../text/blocks.ts';
import { readContext } from '../../../text/context.ts';
import { splitSentences } from '../../../text/sentences.ts';
import { termsOf } from '../../../text/terms.ts';
import { plainText } from '../../../text/text.ts';
import type { Citable } from '../../findings.ts';
import type { Question } from './question.ts';
import { bearingOf, RELEVANCE_SAY } from './quotes.ts';

/**
 * How many characters it quotes, the share of the best passage's worth under which one is off the subject, and how many
 * of the most relevant pages are heard anyway: the last hop of a chain may share no word with the question.
 */
const SIZES = {
  answer: { room: 4500, leastShare: 0.35, pagesHeard: 0 },
  brief: { room: 3000, leastShare: 0.35, pagesHeard: 2 },
  standard: { room: 9000, leastShare: 0.3, pagesHeard: 3 },
  long: { room: 48_000, leastShare: 0.15, pagesHeard: 4 },
};
/** A passage is a paragraph with what it introduces, or several short ones up to this length. */
const SHORT_PARAGRAPHS = 300;
/** What stands this near a passage, under the same heading or term, has this much say in its worth. */
const SURROUNDINGS = { reach: 1500, say: 0.4 };
/** Code that nothing introduces is more often an example than an answer. */
const CODE_CREDIT = 0.6;
/** A passage on one part of the question, such as one of two things compared, counts for this much. */
const PART_CREDIT = 0.6;
/** A passage with no term of the question that those above it lack counts for this much. */
const REPEAT_CREDIT = 0.8;
/** Each passage chosen from under one heading or term makes the next count for this much, so that others are heard. */
const SAME_PLACE_FADE = 0.9;
/** Small, so that a tier settles close calls and never puts a mention before the answer. */
const TIER_SAY = 0.1;
/** What reStructuredText adds to a cross-reference and does not show: its role, and its target's path. */
const REFERENCE_MARKUP = /:[\w:]{1,30}:(?=`)(?:`~[\w.]+\.(?=\w))?|<[\w.-]+>(?=`)/g;
/** Words, figures, and the signs that change what a figure says. */
const WORDING = /[\p{L}\p{M}\p{N}]+(?:[.,]\p{N}+)*|[<>=≤≥%+\p{Sc}]|(?<![\p{N}-])[-−](?=\p{N})/gu;

type Quote = Citable & { id: number };

interface Passage {
  place: string[];
  quotes: [Quote, ...Quote[]];
}

type Weighed = Passage & { text: string; wording: string; terms: Set<string>; worth: number };

/** A short item says little without its list. */
function isItem({ page, start, end }: Quote): boolean {
  const blocks = blocksOf(page.text, page.format);
  return blocks[blockIndexAt(blocks, start)]?.kind === 'item' && end - start < SHORT_PARAGRAPHS / 2;
}

/** Joins the quotes that follow each other in one place. They come source by source, in reading order. */
function passagesOf(quotes: Quote[]): Passage[] {
  const passages: Passage[] = [];
  for (const quote of quotes) {
    const { place } = readContext(quote.context);
    const open = passages.at(-1);
    const last = open?.quotes.at(-1);
    if (open && last?.source === quote.source && open.place.join() === place.join()) {
      if (quote.end <= last.end) continue;
      const isNext = !/\p{L}{12}|\p{L} /u.test(quote.page.text.slice(last.end, quote.start));
      const fits = quote.end - open.quotes[0].start <= SHORT_PARAGRAPHS || last.quote.endsWith(':') || isItem(quote);
      if ((isNext && fits) || (quote.form === 'rows' && quote.context === last.context)) {
        open.quotes.push(quote);
        continue;
      }
    }
    passages.push({ place, quotes: [quote] });
  }
  return passages;
}

const textOf = ({ quotes }: Passage): string => quotes.map(({ quote }) => quote).join('\n');

/** Alike for a page and its source, which manuals often ship side by side. Spaced, to be compared with `includes`. */
const wordingOf = (text: string): string =>
  ` ${(plainText(text.replace(REFERENCE_MARKUP, ' ')).match(WORDING) ?? [text]).join(' ')} `;

const inOnePlace = (a: Passage, b: Passage): boolean =>
  a.quotes[0].source === b.quotes[0].source && a.place.join() === b.place.join();

/** The most of the question that one sentence covers, with its headings. */
function densestSentence({ place, quotes }: Passage, question: Question): number {
  const above = new Set(termsOf(place.join('\n')));
  const shares = quotes.flatMap(({ page, start, end }) =>
    splitSentences(page.text, page.format, { start, end }).map((sentence) => {
      const terms = new Set(termsOf(page.text.slice(sentence.start, sentence.end)));
      return question.share((term) => terms.has(term) || above.has(term));
    }),
  );
  return Math.max(0, ...shares);
}

function weigh(passages: Passage[], question: Question): Weighed[] {
  const weightOf = ({ terms }: Question): number => question.weightOf(terms);
  const parts = question
    .parts()
    .map((part) => ({ part, credit: PART_CREDIT * Math.sqrt(weightOf(part) / (weightOf(question) || 1)) }));
  return passages.map((passage) => {
    const {
      place,
      quotes: [{ source, form, context, start }],
    } = passage;
    const text = textOf(passage);
    const near = passages.filter(
      (other) => inOnePlace(other, passage) && Math.abs(other.quotes[0].start - start) < SURROUNDINGS.reach,
    );
    const header = form === 'rows' ? readContext(context).lines : [];
    const own = bearingOf([...header, text].join('\n'), place);
    const around = bearingOf([...header, ...near.map(textOf)].join('\n'), place);
    const bearingOn = (asked: Question): number =>
      own(asked) ** (1 - SURROUNDINGS.say) *
      around(asked) ** SURROUNDINGS.say *
      Math.sqrt(densestSentence(passage, asked));
    const bearing = Math.max(bearingOn(question), ...parts.map(({ part, credit }) => credit * bearingOn(part)));
    const trust = 1 - TIER_SAY + TIER_SAY * TIER_WEIGHTS[source.tier];
    const worth = bearing * source.relevance ** RELEVANCE_SAY * trust * (form === 'code' ? CODE_CREDIT : 1);
    return { ...passage, text, wording: wordingOf(text), terms: new Set(termsOf(text)), worth };
  });
}

/** Best first, where the best is what adds most to those before it. */
function choose(passages: Weighed[], question: Question, size: (typeof SIZES)['answer']): Weighed[] {
  const least = size.leastShare * Math.max(...passages.map(({ worth }) => worth));
  const sourceOf = ({ quotes }: Passage): number => quotes[0].source.id;
  const chosen: Weighed[] = [];
  const said = new Set<string>();
  const fades = new Map<Weighed, number>();
  const offer = (passage: Weighed): number => {
    const { terms, worth } = passage;
    const fresh =
      question.share((term) => terms.has(term) && !said.has(term)) / (question.share((term) => terms.has(term)) || 1);
    return worth * (fades.get(passage) ?? 1) * (REPEAT_CREDIT + (1 - REPEAT_CREDIT) * fresh);
  };
  let room = size.room;
  for (const left = new Set(passages); left.size > 0; ) {
    const best = [...left].reduce((a, b) => (offer(b) > offer(a) ? b : a));
    left.delete(best);
    const { length } = plainText(best.text);
    const speaksForPage = sourceOf(best) <= size.pagesHeard && !chosen.some((one) => sourceOf(one) === sourceOf(best));
    const isWanted = chosen.length === 0 || speaksForPage || (best.worth >= least && length <= room);
    const isCopy = chosen.some(
      ({ wording, place }) =>
        wording.includes(best.wording) && (best.quotes[0].form !== 'rows' || place.join() === best.place.join()),
    );
    if (!isWanted || isCopy) continue;
    chosen.push(best);
    room -= length;
    for (const term of best.terms) said.add(term);
    for (const other of left) if (inOnePlace(other, best)) fades.set(other, (fades.get(other) ?? 1) * SAME_PLACE_FADE);
  }
  return chosen;
}

/** Sources keep the order of their best passages. */
function inReadingOrder(passages: Passage[]): number[] {
  const quotes = passages.flatMap((passage) => passage.quotes);
  const rankOf = ({ source }: Quote): number => quotes.findIndex((other) => other.source === source);
  return quotes.toSorted((a, b) => rankOf(a) - rankOf(b) || a.id - b.id).map(({ id }) => id);
}

export function digestOf(
  citables: Citable[],
  question: Question,
  size: RequestOptions['length'] | 'answer',
): Omit<Report, 'title'> {
  const passages = passagesOf(citables.map((citable, at) => ({ ...citable, id: at + 1 })));
  const chosen = choose(weigh(passages, question), question, SIZES[size]);
  const sections = new Map<string, Passage[]>();
  for (const passage of chosen) {
    const place = passage.place.map(withoutNumbering);
    const heading = [...new Set([place[0], place.at(-1)])].join(': ');
    sections.set(heading, [...(sections.get(heading) ?? []), passage]);
  }
  const topics = new Set(chosen.map(({ place }) => withoutNumbering(place.at(-1) ?? '')));
  return {
    summary: [],
    sections: [...sections].map(([heading, own]) => ({
      heading: uncited(literal(heading)),
      blocks: [
        {
          kind: 'quotes',
          ids: inReadingOrder(own),
          withTopics: false,
        },
      ],
    })),
    relatedQuestions: [...topics]
      .slice(0, 3)
      .map((topic) => uncited(literal(`What else do the sources say about “${topic}”?`))),
  };
}
