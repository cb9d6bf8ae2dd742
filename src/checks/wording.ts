// A text as the checks see it: its figures, and its words with their place in the sentence.

import { termsOf, termsOfWord } from '../text/terms.ts';
import { fold, matchesOf, plainText, wordSet } from '../text/text.ts';
import { type Figure, figuresIn } from './figures/find.ts';
import { CASED_UNITS, HAN_NUMBER, inDigits } from './figures/numbers.ts';

export interface Word {
  raw: string;
  /** Folded. */
  lower: string;
  /** Its stem, or a figure's value. Empty for a stop word. */
  term: string;
  /** First in a sentence, a table cell or a quotation, where any word has a capital. */
  opens: boolean;
  /** Running numbers. Clauses end at "but", "if" and the like; phrases also at every comma and "and". */
  sentence: number;
  clause: number;
  phrase: number;
  figure?: Figure;
}

export interface Reading {
  text: string;
  words: Word[];
  figures: Figure[];
  /** Of the words that are not figures. */
  terms: Set<string>;
}

/** A quote, and what stands around it on its page. */
export interface Evidence {
  quote: Reading;
  context: Reading;
}

/** Why a statement fails: its evidence says otherwise, lacks a figure or name of it, or is worded too differently. */
export interface Fault {
  kind: 'contradicted' | 'not-stated' | 'unclear';
  reason: string;
}

const CLAUSE_OPENERS = wordSet(`
  but while whereas although though because if unless when whenever which who whose where however yet except provided
  despite until`);
const PHRASE_OPENERS = wordSet('and versus vs compared against');
const TOKEN =
  /[不未没沒无無](?![断同仅来过少错论])|(?:[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー](?<![不未没沒无無](?![断同仅来过少错论])))+|(?:\p{Lu}\.){2,}|[\p{sc=Latin}\d_]+(?:'\p{Ll}+|\+\+)?|[\p{L}\p{M}]+|[.!?](?=["')]*(?: |$))|[。;:|()—,"]| [-–]+ /gu;
const ENGLISH = /\b(?:the|of|and|is|are|was|were|with|that|from|has|have|by|its?|to)\b/gi;
const FOREIGN =
  /\b(?:der|die|das|und|ist|von|mit|auf|el|la|los|las|les|le|des|du|de|est|et|en|una?|une|que|por|il|di|che|het|een|van|em|dan|yang)\b|[^\P{L}a-zA-Z]\p{L}*/gu;

/** Whether the text shows more signs of another language than of English. */
export const isForeign = (text: string): boolean =>
  (text.match(FOREIGN)?.length ?? 0) > 2 * (text.match(ENGLISH)?.length ?? 0);

/** One spelling for quotation marks, signs, digits and a few abbreviations, without markup or reference marks. */
function normalised(markdown: string): string {
  return (
    plainText(markdown)
      .replace(/\[(?:\^[\w-]{1,20}|F?\d{1,3}(?:[,–-] ?F?\d{1,3}){0,9})\]|[⁰¹²³⁴-⁹]/g, '')
      .normalize('NFKC')
      .replace(/[‘’ʼ`]/g, "'")
      .replace(/[“”„«»]|''/g, '"')
      .replace(/[−‐‑]/g, '-')
      .replace(/[٠-٩۰-۹]/g, (digit) => String(digit.charCodeAt(0) % 16))
      .replace(/[०-९]/g, (digit) => String(digit.charCodeAt(0) - 0x966))
      .replace(/\bQ([1-4])\b/g, (_, quarter) => `${['1st', '2nd', '3rd', '4th'][quarter - 1]} quarter`)
      .replace(/\b(non)-(?=\p{Ll})/giu, '$1')
      .replace(/\b24[/x]7\b/g, 'around the clock')
      .replace(HAN_NUMBER, inDigits)
      .replace(/(?<=\d) ?(mWh|mW|mA|(?<!\d{4} )A)\b(?![-.]\w)/g, (_, symbol) => ` ${CASED_UNITS[symbol]}`)
      // Accounts put a negative change in parentheses.
      .replace(/\((\d[\d.,]{0,12})\) ?%|(?<=\| ?)\((\d[\d.,]{0,12}) ?%\)/g, '-$1$2%')
      .replace(/\bFY ?(?=\d)/g, 'fiscal ')
      .replace(/\bv(?=\d)/g, 'version ')
      .replace(/ (?=n't\b|'s\b)/g, '')
      .replace(/ {2,}/g, ' ')
      .trim()
  );
}

export function read(markdown: string): Reading {
  const text = normalised(markdown);
  const figures = figuresIn(text, isForeign(text));
  const words: Word[] = [];
  const place = { opens: true, sentence: 0, clause: 0, phrase: 0 };
  const advance = (level: 'sentence' | 'clause' | 'phrase'): void => {
    place.phrase++;
    if (level !== 'phrase') place.clause++;
    if (level === 'sentence') place.sentence++;
  };
  const add = (raw: string, lower: string, term: string, figure?: Figure): void => {
    const { opens, sentence, clause, phrase } = place;
    words.push({ raw, lower, term, figure, opens, sentence, clause, phrase });
    place.opens = false;
  };
  const addWords = (stretch: string): void => {
    let afterComma = false;
    for (const [raw] of matchesOf(stretch, TOKEN)) {
      const lower = fold(raw).replaceAll('.', '');
      if (/^[\p{L}\d_]/u.test(raw)) {
        if (CLAUSE_OPENERS.has(lower) && words.at(-1)?.lower !== 'not') advance('clause');
        else if (afterComma && (lower === 'and' || lower === 'so')) advance('clause');
        else if (PHRASE_OPENERS.has(lower)) advance('phrase');
        const terms = /^[a-z]+$/.test(lower) ? termsOfWord(lower) : termsOf(lower);
        for (const term of lower.includes('_') || terms.length === 0 ? [terms[0] ?? ''] : terms) add(raw, lower, term);
      } else if (raw !== '"') advance(/[.!?。]/.test(raw) ? 'sentence' : /[,()]/.test(raw) ? 'phrase' : 'clause');
      if (/^[.!?。:|"]$/.test(raw)) place.opens = true;
      afterComma = raw === ',';
    }
  };
  let at = 0;
  for (const figure of figures) {
    addWords(text.slice(at, figure.start));
    add(figure.text, '', `#${(figure.values[0] ?? 0) * figure.scale}`, figure);
    at = Math.max(at, figure.end);
  }
  addWords(text.slice(at));
  return { text, words, figures, terms: new Set(words.flatMap(({ term, figure }) => (term && !figure ? [term] : []))) };
}

export const readEvidence = ({ quote, context }: { quote: string; context: string }): Evidence => ({
  quote: read(quote),
  context: read(context.replace('\n', ' . ')),
});

/** The terms nearest to a word, on both sides, within its phrase or clause. */
export function neighbours({ words }: Reading, word: Word, reach: number, within: 'phrase' | 'clause'): Set<string> {
  const near = words.filter((other) => other === word || (other.term && other[within] === word[within]));
  const at = near.indexOf(word);
  return new Set(
    [...near.slice(Math.max(0, at - reach), at), ...near.slice(at + 1, at + 1 + reach)].map(({ term }) => term),
  );
}

export const countShared = (some: Iterable<string>, others: Set<string>): number =>
  [...some].filter((term) => others.has(term)).length;
