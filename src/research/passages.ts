import type { KnowledgeBase } from '../domain/knowledge.ts';
import type { PageSpan, Span, StoredPage } from '../domain/pages.ts';
import { isLarge } from '../text/blocks.ts';
import { headingPathAt } from '../text/context.ts';
import { isNavigation } from '../text/navigation.ts';
import { bm25 } from '../text/rank.ts';
import { type Sentence, splitPassages, splitSentences } from '../text/sentences.ts';
import { slicer } from '../text/slices.ts';
import { termsOf } from '../text/terms.ts';
import { estimateTokens } from '../text/text.ts';

export interface Passage extends Span {
  page: StoredPage;
}

export interface RankedPassage extends Passage {
  /** From 0 to 1, against the best passage of the search. */
  score: number;
}

/** A passage as a search reads it, without the sentences that the run has quoted already. */
export interface Excerpt extends RankedPassage {
  sentences: Sentence[];
}

export interface ReadingLimits {
  /** How many of a search's hits are fetched. */
  pages: number;
  /** The most that one search reads. */
  tokens: number;
  /** A passage that scores less is not read, however much room is left. */
  floor: number;
  /** How much can be read in order, with no query to rank by. 0 if the analyst cannot read that way. */
  wholeTokens: number;
}

/** What the search is for counts for this much beside its own query. */
const PURPOSE_WEIGHT = 0.35;
/** A passage that another search has read must be this many times better to be read again. */
const SEEN_PENALTY = 4;
/** Each passage chosen from a page makes its next one count for this much, so that several sources are heard. */
const SAME_PAGE_FADE = 0.93;
/** The best page is read whole if it takes no more than this share of the room. */
const SHORT_PAGE_SHARE = 0.45;

type IndexedPassage = Passage & { terms: string[] };

export const textOf = ({ page, start, end }: Passage): string => page.text.slice(start, end);
export const passagesOf = (page: StoredPage): Passage[] =>
  splitPassages(page.text, page.format).map((span) => ({ ...span, page }));
const keyOf = ({ page, start }: Passage): string => `${page.hash}:${start}`;

function scaledToBest(scores: number[]): number[] {
  const best = scores.reduce((most, score) => Math.max(most, score), 0);
  return scores.map((score) => (best > 0 ? score / best : 0));
}

async function withTerms(page: StoredPage): Promise<IndexedPassage[]> {
  const indexed: IndexedPassage[] = [];
  const pause = slicer();
  for (const passage of passagesOf(page)) {
    if (isLarge(page)) await pause();
    if (isNavigation(page, passage)) continue;
    const heading = headingPathAt(page.text, page.format, passage.start).at(-1) ?? '';
    indexed.push({ ...passage, terms: termsOf(`${page.title}\n${heading}\n${textOf(passage)}`) });
  }
  return indexed;
}

/** What one run has read and quoted, so that each search is shown what is both relevant and new. */
export class Passages {
  readonly #knowledge: Pick<KnowledgeBase, 'termWeights'>;
  readonly #rereads: boolean;
  readonly #indexed = new Map<string, Promise<IndexedPassage[]>>();
  readonly #seen = new Set<string>();
  readonly #quoted = new Map<number, Span[]>();

  /** With `rereads`, each search is shown what is relevant, whoever has read or quoted it. */
  constructor(knowledge: Pick<KnowledgeBase, 'termWeights'>, { rereads = false } = {}) {
    this.#knowledge = knowledge;
    this.#rereads = rereads;
  }

  /** Scores every passage of the pages. Copies of one text count as the first of them. */
  async rank({ query, purpose }: { query: string; purpose: string }, pages: StoredPage[]): Promise<RankedPassage[]> {
    if (pages.length === 0) return [];
    const passages = [...new Set(await Promise.all(pages.map((page) => this.#index(page))))].flat();
    const documents = passages.map(({ terms }) => terms);
    const [queryTerms, purposeTerms] = [termsOf(query), termsOf(purpose)];
    const weights = await this.#knowledge.termWeights([...new Set([...queryTerms, ...purposeTerms])]);
    const byQuery = scaledToBest(bm25(queryTerms, documents, weights));
    const byPurpose = scaledToBest(bm25(purposeTerms, documents, weights));
    const scores = scaledToBest(byQuery.map((score, at) => score + PURPOSE_WEIGHT * (byPurpose[at] ?? 0)));
    return passages.map(({ page, start, end }, at) => ({ page, start, end, score: scores[at] ?? 0 }));
  }

  /** The best passages within the limits, in reading order. They count as seen from now on. */
  choose(ranked: RankedPassage[], { tokens, floor }: Pick<ReadingLimits, 'tokens' | 'floor'>): Excerpt[] {
    const readable = ranked.filter((passage) => passage.score === 0 || !isNavigation(passage.page, passage));
    // With no word in common, as across languages, the pages are read from their start.
    const least = floor * readable.reduce((best, { score }) => Math.max(best, score), 0);
    const takenFrom = new Map<number, number>();
    const byWorth = readable
      .filter((passage) => passage.score > 0 || !this.#seen.has(keyOf(passage)))
      .map((passage) => ({ passage, worth: passage.score / (this.#seen.has(keyOf(passage)) ? SEEN_PENALTY : 1) }))
      .filter(({ worth }) => worth >= least)
      .sort((a, b) => b.worth - a.worth)
      .map(({ passage, worth }) => {
        const taken = takenFrom.get(passage.page.id) ?? 0;
        takenFrom.set(passage.page.id, taken + 1);
        return { passage, worth: worth * Math.max(0.5, SAME_PAGE_FADE ** taken) };
      })
      .sort((a, b) => b.worth - a.worth)
      .map(({ passage }) => passage);

    const chosen = new Map<string, Excerpt>();
    let room = tokens;
    for (const passage of [...this.#shortPageOf(byWorth, tokens), ...byWorth]) {
      const size = estimateTokens(textOf(passage));
      if (chosen.has(keyOf(passage)) || (size > room && chosen.size > 0)) continue;
      const [excerpt] = this.take([passage]);
      if (!excerpt) continue;
      chosen.set(keyOf(passage), excerpt);
      room -= size;
      if (room < tokens / 50) break;
    }
    const excerpts = [...chosen.values()];
    const pageOrder = [...new Set(excerpts.map(({ page }) => page.id))];
    return excerpts.sort((a, b) => pageOrder.indexOf(a.page.id) - pageOrder.indexOf(b.page.id) || a.start - b.start);
  }

  /** All of these passages that still have something to quote. They count as seen from now on. */
  take(passages: RankedPassage[]): Excerpt[] {
    return passages.flatMap((passage) => {
      const { page } = passage;
      const all = splitSentences(page.text, page.format, passage);
      const sentences = all.filter((sentence) => this.#rereads || !this.#hasQuoted({ ...sentence, pageId: page.id }));
      if (sentences.every(({ kind }) => kind === 'heading')) return [];
      if (!this.#rereads) this.#seen.add(keyOf(passage));
      return { ...passage, sentences };
    });
  }

  /** Notes these quotes, and returns those that are new to the run. */
  quote<Quote extends PageSpan>(quotes: Quote[]): Quote[] {
    return quotes.filter((quote) => {
      if (this.#hasQuoted(quote)) return false;
      this.#quoted.set(quote.pageId, [...(this.#quoted.get(quote.pageId) ?? []), quote]);
      return true;
    });
  }

  #hasQuoted({ pageId, start, end }: PageSpan): boolean {
    return this.#quoted.get(pageId)?.some((quote) => quote.start <= start && end <= quote.end) ?? false;
  }

  /** What is unread of the best page, if it is short. Its answer may share no word with the query. */
  #shortPageOf(byWorth: RankedPassage[], tokens: number): RankedPassage[] {
    const page = byWorth[0]?.page;
    const room = tokens * SHORT_PAGE_SHARE;
    if (!page || page.text.length > room * 4 || estimateTokens(page.text) > room) return [];
    const scores = new Map(byWorth.map((passage) => [keyOf(passage), passage.score]));
    return passagesOf(page)
      .filter((passage) => !this.#seen.has(keyOf(passage)) && !isNavigation(page, passage))
      .map((passage) => ({ ...passage, score: scores.get(keyOf(passage)) ?? 0 }));
  }

  #index(page: StoredPage): Promise<IndexedPassage[]> {
    const passages = this.#indexed.get(page.hash) ?? withTerms(page);
    this.#indexed.set(page.hash, passages);
    return passages;
  }
}
