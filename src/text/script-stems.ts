// Stems for the scripts that tell a word's language well enough by themselves. Words come folded.
import { stemmer as arabic } from '@orama/stemmers/arabic';
import { stemmer as greek } from '@orama/stemmers/greek';
import { stemmer as russian } from '@orama/stemmers/russian';

/** Ukrainian endings are close enough once its vowels are mapped. Folding made и of the й that endings have. */
const cyrillic = (word: string): string =>
  russian(
    word
      .replaceAll('і', 'и')
      .replaceAll('є', 'е')
      .replace(/(?<=[аеиоуыя])и$/, 'й'),
  );

const VOWEL_MARKS = /[\u0640\u064b-\u0652\u0670]/g;
/** It repeats, so that a word that itself begins with ال is the same with and without the article. */
const ARTICLE = /^(?:[وف]?(?:[بك]?ال|لل)(?=..))+/;
const withoutArticle = (word: string): string =>
  word
    .replace(VOWEL_MARKS, '')
    .replace(/[أإآٱ]/g, 'ا')
    .replace(ARTICLE, '');

/** A word in any other script comes back as it is. */
export function stemByScript(word: string): string {
  if (/^\p{sc=Cyrillic}+$/u.test(word)) return cyrillic(word) || word;
  if (/^\p{sc=Greek}{4,}$/u.test(word)) return greek(word) || word;
  if (/^\p{scx=Arabic}+$/u.test(word)) return arabic(withoutArticle(word)) || word;
  return word;
}
