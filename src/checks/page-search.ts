// Finds the sentences, rows and code of a page that bear most on a claim: by its wording, and by its subject.
import type { Page, Span } from '../domain/pages.ts';
import { type Block, blockIndexAt, blocksOf } from '../text/blocks.ts';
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
  /** The share of a term's weight that this sentence and its surroundings earn. */
  shareOf(term: string): number;
}

export interface Ranking {
  /** Best first. */
  candidates: Candidate[];
  /** Of the query's terms. They add up to 1. */
  weights: Map<string, number>;
}

interface Surroundings {
  /** The nearest heading or defined term, and a row's header. */
  subject: Set<string>;
  headings: Set<string>;
  paragraph: Set<string>;
}

interface Unit extends Sentence {
  shown: string;
  /** A heading or a label states nothing. */
  isLabel: boolean;
  terms: Set<string>;
  /** Its terms in order, each between spaces. */
  sequence: string;
  around: Surroundings;
}

const PASSAGES_READ = 10;
/** A passage that scores less than this share of the best one is not read. */
const LEAST_PASSAGE = 0.35;
const LONGEST_LABEL = 9;
const LONGEST_LEAD = 400;
const LABEL_WEIGHT = 0.6;
const ENDS_SENTENCE = /[.!?:。]\W{0,3}$/;
/** What a term earns where it is not in the sentence itself. */
const SHARES = { subject: 0.9, paragraph: 0.45, headings: 0.5 };
/** A false claim's figure is the one thing that its deciding sentence lacks, so figures lead the search little. */
const FIGURE_WEIGHT = 0.4;
/** A name from a program, such as work_mem, is the surest sign of the subject. */
const IDENTIFIER_WEIGHT = 2;
const WORD_ORDER_WEIGHT = 0.25;
const BACKGROUND_WEIGHT = 0.25;

/** "4MB", "4 MB" and "four MB" have the same terms. */
const searchTerms = (text: string): string[] =>
  termsOf(text.replace(/\b\d{1,9}(?=[a-z]{1,3}\b)/gi, '$& ')).map((term) => String(CARDINALS.get(term) ?? term));

const pairsOf = (terms: string[]): string[] => terms.slice(1).map((term, at) => ` ${terms[at]} ${term} `);

function shareOf({ terms, around }: Unit, term: string): number {
  if (terms.has(term)) return 1;
  if (around.subject.has(term)) return SHARES.subject;
  if (around.headings.has(term)) return SHARES.headings;
  return around.paragraph.has(term) ? SHARES.paragraph : 0;
}

/** Indexes a page once, for any number of queries. `background` is what stands before the claim, and counts less. */
export function pageSearch(page: Searched): (query: string, background?: string) => Ranking {
  const { text, format } = page;
  const blocks = blocksOf(text, format);
  const passages = splitPassages(text, format);
  const wordsOf = (lead?: Block): string =>
    lead ? text.slice(lead.start, Math.min(lead.end, lead.start + LONGEST_LEAD)) : '';
  const postings = new Map<string, Map<number, number>>();
  const lengths = passages.map(({ start, end }, at) => {
    const lead = wordsOf(blocks[blockIndexAt(blocks, start)]?.lead);
    const terms = searchTerms(`${placeOf(page, start).at(-1) ?? ''} ${lead} ${text.slice(start, end)}`);
    for (const term of terms) {
      const holders = postings.get(term) ?? new Map<number, number>();
      postings.set(term, holders.set(at, (holders.get(at) ?? 0) + 1));
    }
    return terms.length;
  });
  const meanLength = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
  const unitsByPassage = new Map<Span, Unit[]>();

  /** Many sentences stand under the same headings. */
  const termSets = new Map<string, Set<string>>();
  function termSetOf(words: string): Set<string> {
    const terms = termSets.get(words) ?? new Set(searchTerms(words));
    termSets.set(words, terms);
    return terms;
  }

  function surroundingsOf(index: number): Surroundings {
    const block = blocks[index] as Block;
    const place = placeOf(page, block.start);
    const subject = `${place.at(-1) ?? ''} ${block.kind === 'row' ? wordsOf(block.lead) : ''}`;
    return { subject: termSetOf(subject), headings: termSetOf(place.join(' ')), paragraph: new Set() };
  }

  function unitsOf(passage: Span): Unit[] {
    const byBlock = new Map<number, Surroundings>();
    return splitSentences(text, format, passage).map(({ start, end, kind }) => {
      const shown = (kind === 'code' ? oneLine : plainText)(text.slice(start, end));
      const terms = searchTerms(shown);
      const index = blockIndexAt(blocks, start);
      const around = byBlock.get(index) ?? surroundingsOf(index);
      byBlock.set(index, around);
      for (const term of terms) around.paragraph.add(term);
      const isLabel =
        kind === 'heading' || (kind === 'prose' && new Set(terms).size < LONGEST_LABEL && !ENDS_SENTENCE.test(shown));
      return { start, end, kind, shown, isLabel, terms: new Set(terms), sequence: ` ${terms.join(' ')} `, around };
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
    const sorted = scores.toSorted();
    const least = Math.max(sorted.at(-PASSAGES_READ) ?? 0, LEAST_PASSAGE * (sorted.at(-1) ?? 0));
    const ranked = passages.flatMap((passage, at) => {
      const score = scores[at] ?? 0;
      return score > 0 && score >= least ? { passage, score } : [];
    });
    return ranked
      .sort((a, b) => b.score - a.score)
      .slice(0, PASSAGES_READ)
      .map(({ passage }) => passage);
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
      let held = 0;
      for (const [term, weight] of weights) held += weight * shareOf(unit, term);
      if (held === 0) return [];
      const inOrder = pairs.filter((pair) => unit.sequence.includes(pair)).length / Math.max(pairs.length, 1);
      // Of two sentences that hold as much, the shorter is closer.
      const score =
        ((held + WORD_ORDER_WEIGHT * inOrder) * (unit.isLabel ? LABEL_WEIGHT : 1)) / (1 + unit.terms.size / 400);
      return [{ start, end, kind, shown, score, shareOf: (term) => shareOf(unit, term) }];
    });
    return { candidates: candidates.sort((a, b) => b.score - a.score), weights };
  };
}
