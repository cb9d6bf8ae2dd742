import type { KnowledgeBase } from '../../../domain/knowledge.ts';
import { sum } from '../../../domain/usage.ts';
import { namesIn, termsOf } from '../../../text/terms.ts';

const WORDS = new Intl.Segmenter('und', { granularity: 'word' });

export interface Phrase {
  written: string;
  terms: string[];
  /** The terms in order, spaced so that one phrase is found inside another with `includes`. */
  spaced: string;
}

export function phraseOf(written: string): Phrase {
  const terms = termsOf(written);
  return { written, terms, spaced: ` ${terms.join(' ')} ` };
}

/** Its capital letter may be there only because it starts the text. */
export const isOpeningWord = (name: string, text: string): boolean =>
  text.startsWith(name) && /^\p{Lu}\p{Ll}+$/u.test(name);

/** The question's terms, and how much each says: the rarer in the knowledge base, the more. */
export class Question {
  readonly text: string;
  readonly terms: string[];
  readonly spaced: string;
  /** Each two terms that stand side by side, as phrases. */
  readonly pairs: string[];
  readonly names: Phrase[];
  readonly #knowledge: KnowledgeBase;
  readonly #weights: Map<string, number>;
  /** As written, each once. */
  readonly #words: { word: string; terms: string[] }[];

  constructor(text: string, knowledge: KnowledgeBase, weights = new Map<string, number>()) {
    this.text = text;
    const { terms, spaced } = phraseOf(text);
    this.terms = [...new Set(terms)];
    this.spaced = spaced;
    this.pairs = terms.slice(1).map((term, at) => ` ${terms[at]} ${term} `);
    this.names = namesIn(text).flatMap((name) => (isOpeningWord(name, text) ? [] : phraseOf(name)));
    this.#knowledge = knowledge;
    this.#weights = weights;
    const words = new Set([...WORDS.segment(text)].map(({ segment }) => segment));
    this.#words = [...words].map((word) => ({ word, terms: termsOf(word) }));
  }

  /** Looks up the weights of these terms, and again those of the question's, which move as pages are stored. */
  async learnWeights(terms: string[] = []): Promise<void> {
    const wanted = new Set([...this.terms, ...terms.filter((term) => !this.#weights.has(term))]);
    for (const [term, weight] of await this.#knowledge.termWeights([...wanted])) this.#weights.set(term, weight);
  }

  weightOf(terms: Iterable<string>): number {
    return sum([...new Set(terms)].map((term) => this.#weights.get(term) ?? 0));
  }

  /** The share of the question's weight that the terms passing this test carry, from 0 to 1. */
  share(has: (term: string) => boolean): number {
    let [part, whole] = [0, 0];
    for (const term of this.terms) {
      const weight = this.#weights.get(term) ?? 0;
      whole += weight;
      if (has(term)) part += weight;
    }
    return part / (whole || 1);
  }

  /** The question's words, as written, with a term that fails this test. */
  wordsMissing(has: (term: string) => boolean): string[] {
    return this.#words.filter(({ terms }) => !terms.every(has)).map(({ word }) => word);
  }

  /** Another question, with the weights that this one has learnt. */
  about(text: string): Question {
    return new Question(text, this.#knowledge, this.#weights);
  }

  /** The things that it asks, if it asks several. */
  clauses(): string[] {
    const clauses = this.text
      .split(/[;?.!。？；]\s*(?=\P{Ll})|[;?]|,? (?:and|but|or) (?=(?:how|what|which|why|when|where|who)\b)/u)
      .filter((clause) => termsOf(clause).length >= 2);
    return clauses.length > 1 ? clauses.map((clause) => clause.trim()) : [];
  }

  /** Parts that can be searched for alone: its clauses, then what it names. */
  parts(): Question[] {
    const names = this.names.map(({ written }) => written);
    const byWeight = (a: string, b: string): number => this.weightOf(termsOf(b)) - this.weightOf(termsOf(a));
    return [...this.clauses(), ...names.sort(byWeight)].map((part) => this.about(part));
  }
}
