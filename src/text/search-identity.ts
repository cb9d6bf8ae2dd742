// The one definition of "the same search", for the stored searches and for a run's own.
// Taking two searches for one loses an answer, and the reverse only costs a search, so doubt keeps them apart.
import { STOP_WORDS, termsOf } from './terms.ts';
import { fold, wordSet } from './text.ts';

/** Each of these belongs to the word after it: "tea not coffee" is not "coffee not tea". */
const MODIFIERS = wordSet('no not nor neither never cannot more most few off out up down only');
/** Each of these governs the words up to the next: "Oracle to MySQL" is not "MySQL to Oracle". */
const RELATIONS = wordSet(`
  to from into onto toward towards on by for per via through as than against without except instead
  before after since until during between within above below over under > <`);
/** The like in other languages, folded. We cannot tell what they govern, so their query keeps its order. */
const FOREIGN_RELATIONS = wordSet(`
  von vom zu zum zur nach vor auf ohne statt als de du des vers avant apres sur sans que desde hacia para sin sem sobre
  da dal di su senza van naar voor fran fra till til od ze na przed po bez
  из от с до в на к после перед без чем вместо з із від після απο προς σε من الى إلى على قبل بعد`);
const ASKING = wordSet('who when where why');
const TOKEN = /\S*"[^"]*"|\S+/g;
const ARROW = /->|=>|→/g;
/** A phrase, an exclusion, `site:…`, a number, or a name with a sign in it, such as `.net`. */
const LITERAL = /["\d:<>=+#*$€£%@/~]|^[-.]\p{L}/u;

const bare = (token: string): string =>
  fold(token)
    .replace(/^[([']+|[)\]',.;:?!]+$/g, '')
    .replace(/^\w+n't$/, 'not');

/** Equal for queries that differ only in case, inflection, punctuation, filler words and the order of bare keywords. */
export function searchIdentity(query: string): string {
  const tokens =
    query
      .replace(ARROW, ' to ')
      .replace(/(?<=\p{L})-to-(?=\p{L})/giu, ' to ')
      .match(TOKEN) ?? [];
  const words = tokens.map(bare);
  const inOrder = JSON.stringify(words);
  // The operands of a boolean operator depend on their places.
  if (/\b(OR|AND|NOT)\b|\|/.test(query)) return `boolean ${inOrder}`;
  if (words.some((word) => FOREIGN_RELATIONS.has(word))) return inOrder;

  let clause = { relation: '', terms: new Set<string>() };
  const clauses = [clause];
  const numbers: string[] = [];
  let modifiers = '';
  for (const [place, word] of words.entries()) {
    if (RELATIONS.has(word) && words[place - 1] !== 'how') {
      clause = { relation: word, terms: new Set() };
      clauses.push(clause);
    } else if (MODIFIERS.has(word)) modifiers += `${word} `;
    else {
      if (/\d/.test(word)) numbers.push(word);
      // In capitals, a stop word is a name: "vitamin A", "IT jobs", "WHO".
      const name = STOP_WORDS.has(word) && !/[a-z]/.test(tokens[place] as string);
      const terms = name ? [word.toUpperCase()] : LITERAL.test(word) || ASKING.has(word) ? [word] : termsOf(word);
      for (const term of terms) {
        clause.terms.add(modifiers + term);
        modifiers = '';
      }
    }
  }
  if (clauses.every(({ terms }) => terms.size === 0)) return inOrder;
  // Numbers keep their order: "upgrade 15 16" is not "upgrade 16 15".
  return JSON.stringify([
    ...clauses.map(({ relation, terms }) => [relation, ...[...terms].sort()]),
    modifiers,
    numbers,
  ]);
}
