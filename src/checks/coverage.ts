// How much of a statement's wording its evidence has.

import { termsOf } from '../text/terms.ts';
import { synonymsOf } from './opposites.ts';
import type { Reading, Word } from './wording.ts';

/** Words that any paraphrase may add. */
const FRAMING = new Set(
  termsOf(`according say said state report note show found find mean include use make made take took get got become
    became example addition additionally furthermore well like various several many often known called based total`),
);
/** Long words that start alike count as one: "economy" and "economic". */
const ROOT_LENGTH = 5;

const rootOf = (term: string): string => (term.startsWith('#') ? term : term.slice(0, ROOT_LENGTH));
const rootsByReading = new WeakMap<Reading, Set<string>>();

function holds(source: Reading, word: Word): boolean {
  const roots = rootsByReading.get(source) ?? new Set(source.words.map(({ term, lower }) => rootOf(term || lower)));
  rootsByReading.set(source, roots);
  return (
    roots.has(rootOf(word.term)) ||
    synonymsOf(word).some((synonym) => (synonym.length < ROOT_LENGTH ? roots.has(synonym) : source.terms.has(synonym)))
  );
}

/** The statement's words and figures, each once. The words of one name stay together. */
export function partsOf({ words }: Reading): Word[][] {
  const parts: Word[][] = [];
  const seen = new Set(['']);
  for (const [at, word] of words.entries()) {
    if (seen.has(word.term)) continue;
    seen.add(word.term);
    const [previous, last] = [words[at - 1], parts.at(-1)];
    const continuesName =
      previous?.phrase === word.phrase && /^\p{Lu}\S* \p{Lu}/u.test(`${previous.raw} ${word.raw}`) && !word.figure;
    if (continuesName && last?.at(-1) === previous) last.push(word);
    else parts.push([word]);
  }
  return parts;
}

/**
 * The share of the statement's words and figures, from 0 to 1, that these texts have in some form. A name of several
 * words counts once, or a long name would carry any claim about it. Whether a name or a figure is right is checked
 * elsewhere, so half of a name and any amount will do, unless `exact` is set.
 */
export function coverage(statement: Reading, sources: Reading[], { exact = false } = {}): number {
  const anyAmount = !exact && sources.some(({ figures }) => figures.length > 0);
  const isHeld = (word: Word): boolean =>
    (anyAmount && word.figure?.kind === 'amount') || sources.some((source) => holds(source, word));
  let [covered, counted] = [0, 0];
  for (const part of partsOf(statement)) {
    const held = part.filter(isHeld).length / part.length;
    covered += !exact && held >= 0.5 ? 1 : held;
    if (held > 0 || !part.every(({ term }) => FRAMING.has(term))) counted++;
  }
  return counted === 0 ? 0 : covered / counted;
}

/** A word of the statement that the quote lacks, and the one that stands between the same two neighbours there. */
export function substitution(statement: Reading, quote: Reading): [Word, Word] | undefined {
  const isSame = (a?: Word, b?: Word): boolean => (a?.term || a?.lower) === (b?.term || b?.lower);
  for (const [at, word] of statement.words.entries()) {
    if (!word.term || word.figure || FRAMING.has(word.term) || holds(quote, word)) continue;
    const [before, after] = [statement.words[at - 1], statement.words[at + 1]];
    const replaced = quote.words.find((other, index) => {
      if (!other.term || other.figure || holds(statement, other)) return false;
      const next = quote.words[index + 1];
      const goesOnAlike = [1, 2, 3].every(
        (step) => statement.words[at + step] && isSame(statement.words[at + step], quote.words[index + step]),
      );
      if (!before && goesOnAlike) return true;
      if (!(before?.term || after?.term)) return false;
      return isSame(before, quote.words[index - 1]) && isSame(after, next?.phrase === other.phrase ? next : undefined);
    });
    if (replaced) return [word, replaced];
  }
  return undefined;
}
