// Case endings in the Latin script. A page is long enough to tell its language, and a query is not. So a page that is
// not in English is also indexed by its stems, marked with its language ("deu:haus"), and a query is stemmed in every
// language. An English page holds no such stem, so other languages' rules never touch it.
import { stemmer as dan } from '@orama/stemmers/danish';
import { stemmer as nld } from '@orama/stemmers/dutch';
import { stemmer as fin } from '@orama/stemmers/finnish';
import { stemmer as fra } from '@orama/stemmers/french';
import { stemmer as deu } from '@orama/stemmers/german';
import { stemmer as hun } from '@orama/stemmers/hungarian';
import { stemmer as ita } from '@orama/stemmers/italian';
import { stemmer as nob } from '@orama/stemmers/norwegian';
import { stemmer as portuguese } from '@orama/stemmers/portuguese';
import { stemmer as ron } from '@orama/stemmers/romanian';
import { stemmer as spa } from '@orama/stemmers/spanish';
import { stemmer as swedish } from '@orama/stemmers/swedish';
import { STOP_WORDS, termsOf } from '../../text/terms.ts';
import { fold, LINK_TARGET, wordSet } from '../../text/text.ts';

/** The library has neither Polish nor Czech. These are the endings of their nouns and adjectives, folded. */
const SLAVIC_ENDING =
  /(?<=...)(?:i?(?:ami|ach|ego|emu|em|om|ow|owi|ej|[aeou])|[iy](?:mi|ch|m)?|ech|eho|emi|am|ou|ovi|ove|um)$/;
const slavic = (word: string): string => fold(word).replace(SLAVIC_ENDING, '');

/** By ISO 639-3 code. The library leaves the Portuguese plural in -ões and the Swedish article -et. */
const STEMMERS = {
  ...{ dan, deu, fin, fra, hun, ita, nld, nob, ron, spa },
  ces: slavic,
  pol: slavic,
  por: (word: string): string => portuguese(word.replace(/ões$/, 'ão')),
  swe: (word: string): string => swedish(word.replace(/(?<=...)ets?$/, '')),
};
export type Language = keyof typeof STEMMERS;
const LANGUAGES = Object.keys(STEMMERS) as Language[];

/** Spelt out, since a Unicode property is several times slower to match, and every page and finding passes here. */
const LATIN = 'a-zß-öø-ɏḀ-ỿ';
const WORD = new RegExp(String.raw`(?<![\w${LATIN}])[${LATIN}]{1,40}(?![\w${LATIN}])`, 'g');
const SAMPLE_LENGTH = 600;
/** With accented letters, these are what speaks against English. */
const FOREIGN_WORDS = wordSet(`
  der die das den dem und ist im mit ein eine von zu le la les des du et est une el los las del de en es una il di che
  della dei os da um uma het een van och att og er det ja ei ovat jest nie na je se az egy este`);

const wordsOf = (text: string): string[] => text.replace(LINK_TARGET, ' ').toLowerCase().match(WORD) ?? [];

/** Undefined for English, for other scripts, and where nothing speaks for a language, as in a table of figures. */
export async function languageOf(text: string): Promise<Language | undefined> {
  const step = Math.max(SAMPLE_LENGTH, Math.ceil(text.length / 4));
  const words = [0, 1, 2, 3].flatMap((part) => wordsOf(text.slice(part * step, part * step + SAMPLE_LENGTH)));
  const foreign = words.filter((word) => FOREIGN_WORDS.has(word) || /[^a-z]/.test(word)).length;
  // Words of one or two letters, such as "a", "in" and "to", belong to many languages.
  const english = words.filter((word) => word.length > 2 && STOP_WORDS.has(word)).length;
  if (foreign <= Math.max(english, words.length / 20)) return undefined;
  const { franc } = await import('franc');
  const detected = franc(words.join(' '), { only: ['eng', ...LANGUAGES] });
  return LANGUAGES.find((language) => language === detected);
}

const stemOf = (word: string, language: Language): string => `${language}:${fold(STEMMERS[language](word))}`;
const isInflected = (word: string): boolean => word.length > 2 && !STOP_WORDS.has(word);

/** No term from `termsOf` has a colon. */
export const isStem = (term: string): boolean => term.includes(':');

/** Gives the marked stems of texts in one language, and works out each word's only once. */
export function stemmerFor(language: Language | undefined): (text: string) => string[] {
  if (!language) return () => [];
  const known = new Map<string, string>();
  return (text) =>
    wordsOf(text)
      .filter(isInflected)
      .map((word) => {
        if (!known.has(word)) known.set(word, stemOf(word, language));
        return known.get(word) as string;
      });
}

/** From each stem that a query's words may have, in any language, to the term that it stands for. */
export function queryStems(query: string): Map<string, string> {
  const words = [...new Set(wordsOf(query.normalize('NFC')))].filter(isInflected);
  return new Map(
    words.flatMap((word) =>
      termsOf(word).flatMap((term) => LANGUAGES.map((language) => [stemOf(word, language), term] as const)),
    ),
  );
}

/** A text's terms and stems as a query sees them: each of its words counts once, in whatever ending. */
export function asQueried(stored: string[], stems: Map<string, string>): string[] {
  const matched = stored.filter((term) => stems.has(term)).map((stem) => stems.get(stem) as string);
  return [...stored.filter((term) => !isStem(term) && !matched.includes(term)), ...matched];
}
