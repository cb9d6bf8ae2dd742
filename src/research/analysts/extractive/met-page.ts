import type { StoredPage } from '../../../domain/pages.ts';
import { namesIn, termsOf } from '../../../text/terms.ts';
import { plainText } from '../../../text/text.ts';
import type { Excerpt } from '../../passages.ts';
import { isOpeningWord, type Phrase, phraseOf, type Question } from './question.ts';

const CUE_WORDS = 6;
const IDENTIFIER = /`([\w.]{3,60})(?:\(\))?`/g;
const TITLE_SUFFIX = /\s*\([^()]*\)$|\s+[|–—-]\s.*$/;

export interface Mention extends Phrase {
  /** From 0 to 1: how closely words of the question lead up to it, as "directed by" does to a director. */
  cue: number;
}

/** Two words of a stem's length agree when one starts the other, as "direct" and "director" do. */
const akin = (a: string, b: string): boolean =>
  a === b || (a.length > 4 && b.length > 4 && a.slice(0, 5) === b.slice(0, 5));

/** What a run has read of one page: its terms, the names that it mentions, and how much of the question it covers. */
export class MetPage {
  readonly page: StoredPage;
  /** Its title, without a closing "(film)" or "| Site". */
  readonly subject: Phrase;
  readonly terms = new Set<string>();
  readonly mentions = new Map<string, Mention>();
  /** The most of the question that one of its passages covers. */
  cover = 0;
  readonly #question: Question;
  readonly #passagesRead = new Set<number>();
  #spaced = '';

  constructor(page: StoredPage, question: Question) {
    this.page = page;
    this.subject = phraseOf(page.title.replace(TITLE_SUFFIX, ''));
    this.#question = question;
  }

  read({ start, end, sentences }: Excerpt): void {
    if (this.#passagesRead.has(start)) return;
    this.#passagesRead.add(start);
    const phrase = phraseOf(`${this.page.title} ${this.page.text.slice(start, end)}`);
    const terms = new Set(phrase.terms);
    this.#spaced += phrase.spaced;
    for (const term of terms) this.terms.add(term);
    const cover = this.#question.share((term) => terms.has(term));
    this.cover = Math.max(this.cover, cover);
    for (const sentence of sentences) this.#noteMentions(this.page.text.slice(sentence.start, sentence.end));
  }

  says({ spaced, terms }: Phrase): boolean {
    return terms.length > 0 && terms.every((term) => this.terms.has(term)) && this.#spaced.includes(spaced);
  }

  #noteMentions(markdown: string): void {
    const question = this.#question;
    const sentence = plainText(markdown);
    const identifiers = [...markdown.matchAll(IDENTIFIER)].map(([, name = '']) => name);
    const sentenceTerms = new Set(termsOf(sentence));
    const cues = question.terms.filter((term) => !this.subject.terms.includes(term));
    const bearing = question.share((term) => sentenceTerms.has(term));
    for (const name of [...namesIn(sentence), ...identifiers]) {
      const phrase = phraseOf(name);
      const isKnown = phrase.terms.every((term) => question.terms.includes(term) || this.subject.terms.includes(term));
      if (isKnown || isOpeningWord(name, sentence)) continue;
      const before = termsOf(sentence.slice(0, Math.max(0, sentence.indexOf(name)))).slice(-CUE_WORDS);
      const distance = before.reverse().findIndex((term) => cues.some((cue) => akin(cue, term)));
      const cue = Math.min(1, bearing / 2 + (distance < 0 ? 0 : 0.8 * (1 - distance / CUE_WORDS)));
      if (cue >= (this.mentions.get(phrase.spaced)?.cue ?? 0)) this.mentions.set(phrase.spaced, { ...phrase, cue });
    }
  }
}
