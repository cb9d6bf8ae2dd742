// Whether a statement is its source's own sentences, or only a piece of one.
import { sentenceEnds } from '../text/sentences.ts';
import { oneLine, plainText } from '../text/text.ts';

/** One spelling for what a copy may change: typography, reference marks and the last full stop. Case stays: mW is not MW. */
export const spelling = (text: string): string =>
  oneLine(
    text
      .replace(/\[(?:\^[\w-]{1,20}|\d{1,3})\](?=[\s.,;[]|$)(?<![\w\]]\[\d+\])|`/g, '')
      .replace(/[‘’ʼ]/g, "'")
      .replace(/[“”„]/g, '"'),
  )
    .replace(/ (?=[.,;:!?)%](?!\d))|(?<=[($]) /g, '')
    .replace(/[.。]$/, '');

/** Whether the statement is the quote, or whole sentences of it in a row. */
export function isVerbatim(statement: string, quote: string): boolean {
  const wanted = spelling(statement);
  if (!wanted) return false;
  if (wanted === spelling(quote)) return true;
  const shown = plainText(quote);
  if (!spelling(shown).includes(wanted)) return false;
  const ends = sentenceEnds(shown);
  return [0, ...ends].some((start, at) => ends.slice(at).some((end) => spelling(shown.slice(start, end)) === wanted));
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[%\p{sc=Han}]|[\p{L}\p{M}\p{N}]+/gu) ?? [];

/** Whether the statement's words stand in a row inside the quote, where the words around them may deny or limit them. */
export function isLifted(statement: string, quote: string): boolean {
  const words = wordsOf(statement);
  if (words.filter((word) => /^\D/.test(word)).length < 2) return false;
  const [part, whole] = [words.join(' '), wordsOf(plainText(quote)).join(' ')];
  return part !== whole && ` ${whole} `.includes(` ${part} `);
}
