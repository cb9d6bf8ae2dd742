import type { Excerpt } from '../../passages.ts';
import type { Lead } from '../analyst.ts';
import { pullOf, rankByChain } from './chain.ts';
import { MetPage } from './met-page.ts';
import type { Question } from './question.ts';

const MOST_WORDS_CARRIED = 12;

/** The pages that a run has met, and the names in them that it has yet to follow. */
export class Trail {
  readonly #question: Question;
  readonly #met = new Map<number, MetPage>();
  readonly #followed = new Set<string>();
  #ranking: ReturnType<typeof rankByChain> | undefined;

  constructor(question: Question) {
    this.#question = question;
  }

  async meet(excerpts: Excerpt[]): Promise<void> {
    const question = this.#question;
    await question.learnWeights();
    const pages = excerpts.map((excerpt) => {
      const met = this.#met.get(excerpt.page.id) ?? new MetPage(excerpt.page, question);
      this.#met.set(excerpt.page.id, met);
      met.read(excerpt);
      return met;
    });
    await question.learnWeights(
      pages.flatMap((met) => [met.subject, ...met.mentions.values()].flatMap(({ terms }) => terms)),
    );
    this.#ranking = undefined;
  }

  /** Each page's relevance by its id, from 0 to 1. */
  relevance(): Map<number, number> {
    const { ranked, rest } = this.#rank();
    return new Map([...ranked.map(({ met }) => met), ...rest].map(({ page }, at) => [page.id, 1 / (1 + at / 8)]));
  }

  /** Searches for the most promising names that have no page yet, each with what the question still lacks. */
  leads(count: number, namesPerLead: number): Lead[] {
    const subjects = new Set([...this.#met.values()].map(({ subject }) => subject.spaced));
    const offers = this.#rank().ranked.map(({ met, strength }) => ({
      met,
      open: [...met.mentions.values()]
        .filter(({ spaced }) => !this.#followed.has(spaced) && !(subjects.has(spaced) && namesPerLead === 1))
        .map((mention) => ({ ...mention, worth: strength * pullOf(mention, this.#question) }))
        .sort((a, b) => b.worth - a.worth),
    }));
    const leads: Lead[] = [];
    while (leads.length < count) {
      const [best] = offers
        .filter(({ open }) => open.length > 0)
        .sort((a, b) => (b.open[0]?.worth ?? 0) - (a.open[0]?.worth ?? 0));
      if (!best) break;
      const mentions = best.open.splice(0, namesPerLead);
      for (const { spaced } of mentions) this.#followed.add(spaced);
      const names = mentions.map(({ written }) => written);
      const missing = this.#question.wordsMissing((term) => best.met.terms.has(term));
      const carried = missing.length > 0 ? missing : this.#question.wordsMissing(() => false);
      const query = [...names, ...carried.slice(0, MOST_WORDS_CARRIED)].join(' ');
      leads.push({ query });
    }
    return leads;
  }

  #rank(): ReturnType<typeof rankByChain> {
    this.#ranking ??= rankByChain([...this.#met.values()], this.#question);
    return this.#ranking;
  }
}
