// Finds the sentences, rows and code of a page that bear most on a claim: by its wording, and by its subject.
import type { Page, Span } from '../domain/pages.ts';
import { blockIndexAt, blocksOf } from '../text/blocks.ts';
import { placeOf } from '../text/context.ts';
import { inverseFrequency, saturation } from '../text/rank.ts';
import { type Sentence, splitPassages, splitSentences } from '../text/sentences.ts';
import { termsOf } from '../text/terms.ts';
import { oneLine, plainText } from '../text/text.ts';
import { CARDINALS } from './figures/numbers.ts';

export type Searched = Pick<Page, 'title' | 'text' | 'format'>;

export interface Candidate extends Sentence {
  shown: string;
  /** How well it fits the query, from 0 to about 1.5. */
  score: number;
  /** For each term of the query, the share of its weight that this sentence and its surroundings earn. */
  shares: Map<string, number>;
}

export interface Ranking {
  /** Best first. */
  candidates: Candidate[];
  /** Of the query's terms. They add up to 1. */
  weights: Map<string, number>;
}

interface Unit extends Sentence {
  shown: string;
  terms: Set<string>;
  /** Each two terms that follow each other. */
  pairs: Set<string>;
  /** The nearest heading or defined term, and a row's header. */
  subject: Set<string>;
  paragraph: Set<string>;
  headings: Set<string>;
}

const PASSAGES_READ = 10;
/** What a term earns where it is not in the sentence itself. */
const SHARES = { subject: 0.9, paragraph: 0.45, headings: 0.5 };
/** A false claim's figure is the one thing that its deciding sentence lacks, so figures lead the search little. */
const FIGURE_WEIGHT = 0.4;
/** A name from a program, such as work_mem, is the surest sign of the subject. */
const IDENTIFIER_WEIGHT = 2;
const WORD_ORDER_WEIGHT = 0.25;
const BACKGROUND_WEIGHT = 0.25;

/** "4MB", "4 MB" and "four MB" have the same terms. */
export const searchTerms = (text: string): string[] =>
  termsOf(text.replace(/(?<=\b\d{1,9})(?=[a-z]{1,3}\b)/gi, ' ')).map((term) => String(CARDINALS.get(term) ?? term));

const pairsOf = (terms: string[]): string[] => terms.slice(1).map((term, at) => `${terms[at]} ${term}`);

/** Indexes a page once, for any number of queries. `background` is what stands before the claim, and counts less. */
export function pageSearch(page: Searched): (query: string, background?: string) => Ranking {
  const { text, format } = page;
  const blocks = blocksOf(text, format);
  const passages = splitPassages(text, format);
  const postings = new Map<string, Map<number, number>>();
  const lengths = passages.map(({ start, end }, at) => {
    const header = blocks[blockIndexAt(blocks, start)]?.lead;
    const lead = header && header.end < start ? text.slice(header.start, Math.min(header.end, header.start + 400)) : '';
    const terms = searchTerms(`${placeOf(page, start).at(-1) ?? ''} ${lead} ${text.slice(start, end)}`);
    for (const term of terms) {
      const holders = postings.get(term) ?? new Map<number, number>();
      postings.set(term, holders.set(at, (holders.get(at) ?? 0) + 1));
    }
    return terms.length;
  });
  const meanLength = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
  const unitsByPassage = new Map<Span, Unit[]>();

  function unitsOf(passage: Span): Unit[] {
    const paragraphs = new Map<number, Set<string>>();
    return splitSentences(text, format, passage).map((sentence) => {
      const shown = (sentence.kind === 'code' ? oneLine : plainText)(text.slice(sentence.start, sentence.end));
      const terms = searchTerms(shown);
      const index = blockIndexAt(blocks, sentence.start);
      const paragraph = paragraphs.get(index) ?? new Set();
      paragraphs.set(index, paragraph);
      for (const term of terms) paragraph.add(term);
      const place = placeOf(page, sentence.start);
      const header = sentence.kind === 'row' ? blocks[index]?.lead : undefined;
      const subject = `${place.at(-1) ?? ''} ${header ? text.slice(header.start, Math.min(header.end, header.start + 400)) : ''}`;
      return {
        ...sentence,
        shown,
        terms: new Set(terms),
        pairs: new Set(pairsOf(terms)),
        subject: new Set(searchTerms(subject)),
        paragraph,
        headings: new Set(searchTerms(place.join(' '))),
      };
    });
  }

  function weightsOf(terms: string[], background: string[]): Map<string, number> {
    const weigh = (term: string): number =>
      (0.5 + inverseFrequency(postings.get(term)?.size ?? 0, passages.length)) *
      (/^\d/.test(term) ? FIGURE_WEIGHT : term.includes('_') ? IDENTIFIER_WEIGHT : 1);
    const held = (term: string): boolean => postings.has(term);
    const raw = new Map([
      ...background.filter(held).map((term) => [term, BACKGROUND_WEIGHT * weigh(term)] as const),
      ...terms.filter(held).map((term) => [term, weigh(term)] as const),
    ]);
    const total = [...raw.values()].reduce((sum, weight) => sum + weight, 0);
    return new Map([...raw].map(([term, weight]) => [term, weight / total]));
  }

  function bestPassages(weights: Map<string, number>): Span[] {
    const scores = new Float64Array(passages.length);
    for (const [term, weight] of weights) {
      for (const [at, times] of postings.get(term) ?? []) {
        scores[at] = (scores[at] ?? 0) + weight * saturation(times, (lengths[at] ?? 0) / meanLength);
      }
    }
    const least = scores.toSorted().at(-PASSAGES_READ) ?? 0;
    const ranked = passages.flatMap((passage, at) => {
      const score = scores[at] ?? 0;
      return score > 0 && score >= least ? { passage, score } : [];
    });
    return ranked
      .sort((a, b) => b.score - a.score)
      .slice(0, PASSAGES_READ)
      .map(({ passage }) => passage);
  }

  function shareOf(unit: Unit, term: string): number {
    if (unit.terms.has(term)) return 1;
    if (unit.subject.has(term)) return SHARES.subject;
    if (unit.headings.has(term)) return SHARES.headings;
    return unit.paragraph.has(term) ? SHARES.paragraph : 0;
  }

  return (query, background = '') => {
    const terms = searchTerms(query);
    const weights = weightsOf(terms, searchTerms(background));
    const pairs = [...new Set(pairsOf(terms))];
    const units = bestPassages(weights).flatMap((passage) => {
      const found = unitsByPassage.get(passage) ?? unitsOf(passage);
      unitsByPassage.set(passage, found);
      return found;
    });
    const candidates = units.flatMap((unit): Candidate[] => {
      const { start, end, kind, shown } = unit;
      const shares = new Map([...weights.keys()].map((term) => [term, shareOf(unit, term)]));
      const held = [...weights].reduce((sum, [term, weight]) => sum + weight * (shares.get(term) ?? 0), 0);
      const inOrder = pairs.filter((pair) => unit.pairs.has(pair)).length / Math.max(pairs.length, 1);
      // A heading or a label states nothing, and of two sentences that hold as much, the shorter is closer.
      const isLabel =
        kind === 'heading' || (kind === 'prose' && [...unit.terms].length < 9 && !/[.!?:。]\W{0,3}$/.test(shown));
      const score = ((held + WORD_ORDER_WEIGHT * inOrder) * (isLabel ? 0.6 : 1)) / (1 + unit.terms.size / 400);
      return held > 0 ? [{ start, end, kind, shown, score, shares }] : [];
    });
    return { candidates: candidates.sort((a, b) => b.score - a.score), weights };
  };
}
