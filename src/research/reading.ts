import type { KnowledgeBase } from '../domain/knowledge.ts';
import type { PageSpan, Span, StoredPage } from '../domain/pages.ts';
import { headingPathAt } from '../text/context.ts';
import { bm25 } from '../text/rank.ts';
import { splitPassages, splitSentences } from '../text/sentences.ts';
import { termsOf } from '../text/terms.ts';
import { estimateTokens } from '../text/text.ts';
import type { Excerpt, Lead, RankedPassage } from './analyst.ts';

/** The user's question counts for this much beside the node's own query. */
const QUESTION_WEIGHT = 0.35;
/** A passage that another node has read must be this many times better to be read again. */
const SEEN_PENALTY = 4;
/** Each passage chosen from a page makes its next one count for this much, so that several sources are heard. */
const SAME_PAGE_FADE = 0.93;

type IndexedPassage = Span & { page: StoredPage; terms: string[] };

const textOf = ({ page, start, end }: Span & { page: StoredPage }): string => page.text.slice(start, end);
const keyOf = ({ page, start }: RankedPassage): string => `${page.hash}:${start}`;

function scaledToBest(scores: number[]): number[] {
  const best = scores.reduce((most, score) => Math.max(most, score), 0);
  return scores.map((score) => (best > 0 ? score / best : 0));
}

/** What one run has read and quoted, so that each node is shown what is both relevant and new. */
export class Reading {
  readonly #questionTerms: string[];
  readonly #knowledge: KnowledgeBase;
  readonly #indexed = new Map<string, IndexedPassage[]>();
  readonly #seen = new Set<string>();
  readonly #quoted = new Map<number, Span[]>();

  constructor(question: string, knowledge: KnowledgeBase) {
    this.#questionTerms = termsOf(question);
    this.#knowledge = knowledge;
  }

  /** Scores every passage of the pages. Copies of one text count as the first of them. */
  async rank({ query }: Lead, pages: StoredPage[]): Promise<RankedPassage[]> {
    if (pages.length === 0) return [];
    const passages = [...new Set(pages.map((page) => this.#index(page)))].flat();
    const documents = passages.map(({ terms }) => terms);
    const queryTerms = termsOf(query);
    const weights = await this.#knowledge.termWeights([...new Set([...queryTerms, ...this.#questionTerms])]);
    const byQuery = scaledToBest(bm25(queryTerms, documents, weights));
    const byQuestion = scaledToBest(bm25(this.#questionTerms, documents, weights));
    const scores = scaledToBest(byQuery.map((score, at) => score + QUESTION_WEIGHT * (byQuestion[at] ?? 0)));
    return passages.map(({ page, start, end }, at) => ({ page, start, end, score: scores[at] ?? 0 }));
  }

  /** The best passages that fit in `tokens`, in reading order. They count as seen from now on. */
  choose(passages: RankedPassage[], tokens: number): Excerpt[] {
    const takenFrom = new Map<number, number>();
    const byWorth = passages
      .filter((passage) => passage.score > 0 || !this.#seen.has(keyOf(passage)))
      .map((passage) => ({ passage, worth: passage.score / (this.#seen.has(keyOf(passage)) ? SEEN_PENALTY : 1) }))
      .sort((a, b) => b.worth - a.worth)
      .map(({ passage, worth }) => {
        const taken = takenFrom.get(passage.page.id) ?? 0;
        takenFrom.set(passage.page.id, taken + 1);
        return { passage, worth: worth * Math.max(0.5, SAME_PAGE_FADE ** taken) };
      })
      .sort((a, b) => b.worth - a.worth);

    const chosen: Excerpt[] = [];
    let room = tokens;
    for (const { passage } of byWorth) {
      const size = estimateTokens(textOf(passage));
      if (size > room && chosen.length > 0) continue;
      const sentences = splitSentences(passage.page.text, passage.page.format, passage).filter(
        (sentence) => !this.hasQuoted({ ...sentence, pageId: passage.page.id }),
      );
      if (sentences.every(({ kind }) => kind === 'heading')) continue;
      chosen.push({ ...passage, sentences });
      this.#seen.add(keyOf(passage));
      room -= size;
      if (room < tokens / 50) break;
    }
    const pageOrder = [...new Set(chosen.map(({ page }) => page.id))];
    return chosen.sort((a, b) => pageOrder.indexOf(a.page.id) - pageOrder.indexOf(b.page.id) || a.start - b.start);
  }

  hasQuoted({ pageId, start, end }: PageSpan): boolean {
    return this.#quoted.get(pageId)?.some((quote) => quote.start <= start && end <= quote.end) ?? false;
  }

  /** Notes these quotes, and returns those that are new to the run. */
  quote<Quote extends PageSpan>(quotes: Quote[]): Quote[] {
    return quotes.filter((quote) => {
      if (this.hasQuoted(quote)) return false;
      this.#quoted.set(quote.pageId, [...(this.#quoted.get(quote.pageId) ?? []), quote]);
      return true;
    });
  }

  #index(page: StoredPage): IndexedPassage[] {
    const passages =
      this.#indexed.get(page.hash) ??
      splitPassages(page.text, page.format).map((span) => {
        const heading = headingPathAt(page.text, page.format, span.start).at(-1) ?? '';
        return { ...span, page, terms: termsOf(`${page.title}\n${heading}\n${textOf({ ...span, page })}`) };
      });
    this.#indexed.set(page.hash, passages);
    return passages;
  }
}
