// Release 0.1.0 stored a search's mode and filters only inside the hash that was its key. To learn them, that key is
// made again for each likely setting. A mistake here can only leave a search unrecognised, never give it wrong hits.

import type { SearchSettings } from '../../drizzle/pages.ts';
import { STOP_WORDS, termsOf } from '../text/terms.ts';
import { fold, wordSet } from '../text/text.ts';
import { sha256 } from './sql.ts';

const BINDING = wordSet(`
  no not nor neither never cannot without except before after above below over under until against than more most
  off out up down only`);
const KEPT_WHOLE = /["\d:<>=+#*$€£%@/~]|^[-.]\p{L}|^(?:who|when|where|why)$/u;
/** Words in these scripts had no stems then. */
const UNSTEMMED = /[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Arabic}]/u;

const releasedTerms = (word: string): string[] =>
  UNSTEMMED.test(word) ? (word.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? []) : termsOf(word);

function releasedEssence(query: string): string[] {
  const written = query.match(/\S*"[^"]*"|\S+/g) ?? [];
  if (/\b(OR|AND|NOT)\b|\|/.test(query)) return ['boolean', ...written.map(fold)];
  const [parts, numbers] = [new Set<string>(), [] as string[]];
  let bound = '';
  for (const token of written) {
    const word = fold(token)
      .replace(/^[([']+|[)\]',.;:?!]+$/g, '')
      .replace(/^\w+n't$/, 'not');
    if (BINDING.has(word)) {
      bound += `${word} `;
      continue;
    }
    if (/\d/.test(word)) numbers.push(word);
    const whole = KEPT_WHOLE.test(word) || (STOP_WORDS.has(word) && !/[a-z]/.test(token));
    for (const term of whole ? [word] : releasedTerms(word)) {
      parts.add(bound + term);
      bound = '';
    }
  }
  return parts.size === 0 ? written.map(fold) : [...[...parts].sort(), bound, ...numbers];
}

/** The one of `likely` under which this search was made, if any. */
export function releasedSettings(
  { key, provider, query }: Record<'key' | 'provider' | 'query', string>,
  likely: SearchSettings[],
): SearchSettings | undefined {
  const essence = releasedEssence(query);
  return likely.find(({ mode, filters: { allow, deny, recency, after, before } }) => {
    const named = [provider, essence, mode, allow.toSorted(), deny.toSorted(), recency, after, before];
    return sha256(JSON.stringify(named)) === key;
  });
}
