import { stemmer } from 'stemmer';
import { stemByScript } from './script-stems.ts';
import { fold, LINK_TARGET, matchesOf, wordSet } from './text.ts';

export const STOP_WORDS = wordSet(`
  a about above after again against all also am an and any are as at be because been before being below between both
  but by can cannot could did do does doing down during each either few for from further had has have having he her
  here hers herself him himself his how however i if in into is it its itself just may me might more most much must my
  neither no nor not now of off on once only onto or other our ours out over own per same shall she should so some such
  than that the their theirs them themselves then there these they this those though through thus to too under until up
  upon very via was we were what when where whether which while who whom whose why will with within would yet you your`);

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}`;
const ASCII_WORD = /\d+(?:[.,]\d+)+|[a-z0-9_]+(?:'[a-z]+|\+\+|#(?!\w))?/g;
const ANY_WORD = new RegExp(
  String.raw`([${UNSPACED}]+)|\d+(?:[.,]\d+)+|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}_]){1,200}(?:'[a-z]+|\+\+|#(?!\w))?`,
  'gu',
);
const LONGEST_TERM = 64;
const REMEMBERED_WORDS = 50_000;
const known = new Map<string, string[]>();

function analyse(word: string): string[] {
  if (word.length > LONGEST_TERM || word.endsWith("n't")) return [];
  const bare = word.replace(/'(?:s|re|ve|ll|d|m)$|'/, '');
  if (STOP_WORDS.has(bare)) return [];
  // An identifier is found by its whole name, and by the words in it.
  if (bare.includes('_')) {
    const parts = bare.split('_').filter(Boolean);
    return [...(parts.length > 1 ? [parts.join('_')] : []), ...parts.flatMap(analyse)];
  }
  return [/^[a-z]+$/.test(bare) ? stemmer(bare) : stemByScript(bare.replace(/,(?=\d{3}\b)/g, ''))];
}

/** The terms of one folded word. */
export function termsOfWord(word: string): readonly string[] {
  const held = known.get(word);
  if (held) return held;
  if (known.size >= REMEMBERED_WORDS) known.clear();
  // A copy, since a slice would keep the whole page that it came from in memory.
  const copy = Buffer.from(word).toString();
  const terms = analyse(copy);
  known.set(copy, terms);
  return terms;
}

function addTerms(text: string, terms: string[]): void {
  const folded = fold(text);
  for (const [word, unspaced] of folded.matchAll(/[\u00c0-\u1fff\u2c00-\uffff]/.test(folded) ? ANY_WORD : ASCII_WORD)) {
    if (unspaced) {
      const characters = [...unspaced];
      if (characters.length === 1) terms.push(unspaced);
      for (let i = 1; i < characters.length; i++) terms.push(`${characters[i - 1]}${characters[i]}`);
      continue;
    }
    terms.push(...termsOfWord(word));
  }
}

const CAPITALS = /\b([A-Z]{2,10})(?:['’]s)?(?![\w'’\u00c0-\u024f])(?<![\u00c0-\u024f]\w+)/g;
/** Three words in a row in capitals, with `§` in the place of the one in question. */
const SHOUTING = /\b[A-Z]+,? [A-Z]+,? §|\b[A-Z]+,? §,? [A-Z]+\b|§,? [A-Z]+,? [A-Z]+\b/;
const ALWAYS_NAMES = wordSet('WHO IT');

/** A stop word in capitals is a name or a keyword (WHO, IT, HAVING), unless the words around it are in capitals too. */
function isNamed(word: string, text: string, at: number): boolean {
  if (!STOP_WORDS.has(word.toLowerCase())) return false;
  const end = at + word.length;
  return (
    ALWAYS_NAMES.has(word) || !SHOUTING.test(`${text.slice(Math.max(0, at - 40), at)}§${text.slice(end, end + 40)}`)
  );
}

/** What a text is searched by: folded, stemmed words without stop words, and pairs of CJK characters. Repeats stay. */
export function termsOf(text: string): string[] {
  const shown = text.includes('](') ? text.replace(LINK_TARGET, ' ') : text;
  const terms: string[] = [];
  let from = 0;
  for (const { 0: written, 1: word = '', index } of matchesOf(shown, CAPITALS)) {
    if (!isNamed(word, shown, index)) continue;
    addTerms(shown.slice(from, index), terms);
    terms.push(word);
    from = index + written.length;
  }
  addTerms(shown.slice(from), terms);
  return terms;
}

const NAME_WORD = String.raw`(?:\p{Lu}\.){1,4}|\p{Ll}{0,3}\p{Lu}[\p{L}\p{M}\p{N}_]{0,60}(?:[-'’&](?!s\b)[\p{L}\p{N}]{1,30}){0,3}`;
const JOINER = '(?:of the|of|de|del|della|da|di|du|la|le|van|von|der|bin|al|&) ';
const NAME = new RegExp(
  String.raw`(?<![\p{L}\p{N}_])(?:${NAME_WORD})(?: (?:${JOINER}){0,2}(?:${NAME_WORD})){0,7}`,
  'gu',
);

/**
 * Runs of capitalised words, each once, as written: "Bank of England", "PostgreSQL". A sentence's first word is
 * among them unless it is a stop word, so weigh them by rarity.
 */
export function namesIn(text: string): string[] {
  const names = new Set<string>();
  for (const [run] of text.replace(LINK_TARGET, ' ').matchAll(NAME)) {
    const words = run.split(' ');
    const first = words.findIndex((word) => /^\p{Lu}{2,}$/u.test(word) || !STOP_WORDS.has(word.toLowerCase()));
    const name = first < 0 ? '' : words.slice(first).join(' ');
    if (name.length > 1) names.add(name);
  }
  return [...names];
}
