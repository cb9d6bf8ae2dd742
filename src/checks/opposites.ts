// Words that point in opposite directions, and the check that a statement points the way its evidence does.

import { termsOf, termsOfWord } from '../text/terms.ts';
import { wordSet } from '../text/text.ts';
import { isNegated } from './negation.ts';
import { countShared, type Fault, neighbours, type Reading, type Word } from './wording.ts';

const RISE = `rise rose risen increase grow grew grown growth climb gain jump surge soar raise boost expand up higher
  highest high more most greater larger largest bigger biggest maximum`;
const FALL = `fall fell fallen decrease decline drop shrink shrank shrunk plunge plummet slump reduce reduction cut dip
  down lower lowest low less least fewer smaller smallest minimum`;

/** One axis a line, its poles on either side of the slash. */
const AXES = `${RISE.replace('\n', '')} / ${FALL.replace('\n', '')}
  improve better best outperform superior / worsen worse worst underperform inferior deteriorate degrade
  faster fastest fast quicker quickly accelerate / slower slowest slow slowly
  cheaper cheapest cheap inexpensive / costlier expensive pricier dearer
  longer longest long lengthen / shorter shortest short shorten
  stronger strongest strong strengthen / weaker weakest weak weaken
  before earlier earliest early precede / after later latest late
  older oldest / younger youngest newer newest
  above / below
  large big huge / small tiny
  win won winner victory / lose lost loser
  profit surplus gain / loss deficit
  succeed success / fail failure
  approve accept allow permit pass uphold upheld authorize / reject deny refuse ban prohibit forbid forbidden overturn
  support / oppose
  enable / disable
  include / exclude
  add added / remove
  open / close shut
  start begin began / end stop finish
  buy bought / sell sold
  import / export
  positive / negative
  true / false
  safe harmless / dangerous harmful
  required mandatory compulsory / optional voluntary
  always often frequently common usually / rarely seldom rare
  majority / minority
  public / private
  present / absent
  guilty convict / innocent acquit
  easy easier simple simpler / hard harder difficult
  hot hotter warm warmer / cold colder cooler
  north northern / south southern
  east eastern / west western
  first / last
  上升 增长 增加 上涨 提高 / 下降 减少 下跌 降低`;

/** Stop words have no stem, and stand for themselves. */
const keyOf = (word: string): string => termsOf(word)[0] ?? word;
/** A word's poles: the number of each axis that it is on, negative for the second side. */
const POLES = new Map<string, number[]>();
const SYNONYMS = new Map<string, string[]>();
for (const [index, line] of AXES.split('\n').entries()) {
  for (const [side, words] of line.split('/').entries()) {
    const keys = [...wordSet(words)].map(keyOf);
    for (const key of keys) {
      POLES.set(key, [...(POLES.get(key) ?? []), side ? -index - 1 : index + 1]);
      SYNONYMS.set(key, [...(SYNONYMS.get(key) ?? []), ...keys]);
    }
  }
}
const NEGATIVE_PREFIX = /^(?:un|non|dis|in(?=[acdefsv])|im(?=[mp])|il(?=l)|ir(?=r)|a(?=sy))(?=\p{L}{4})/u;
const NOT_NEGATIVE =
  /^(?:invalu|inflam|infam|incorpor|inform|instat|instanc|insid|insight|insur|invest|indeed|improv|import|impress|impart|implant|impos[ei]|impact|display|discov|discount|dischar|disclos|dispos|dissolv|diseas|discours|until|unless|unit)/;

const polesOf = ({ term, lower }: Word): number[] => POLES.get(term || lower) ?? [];

export const signalsFall = (word: Word): boolean =>
  polesOf(word).includes(-1) || /^(?:loss|losses|lost|deficit|contract(?:ed|ion)|below|negative)$/.test(word.lower);

/** The stems of the words that point the same way as this one. */
export const synonymsOf = ({ term, lower }: Word): string[] => SYNONYMS.get(term || lower) ?? [];

function deniedTerm({ lower }: Word): string | undefined {
  return NEGATIVE_PREFIX.test(lower) && !NOT_NEGATIVE.test(lower)
    ? termsOfWord(lower.replace(NEGATIVE_PREFIX, ''))[0]
    : undefined;
}

/** 1 for words that point the same way, −1 for opposites, 0 for the rest. */
function agreement(a: Word, b: Word): number {
  if (a.figure || b.figure) return 0;
  if (a.term ? a.term === b.term : a.lower === b.lower) return 1;
  if (polesOf(a).some((pole) => polesOf(b).includes(pole))) return 1;
  if (polesOf(a).some((pole) => polesOf(b).includes(-pole))) return -1;
  const denies = (one: Word, other: Word): boolean =>
    other.term !== '' && one.lower.includes(other.term.slice(0, 3), 1) && deniedTerm(one) === other.term;
  return denies(a, b) || denies(b, a) ? -1 : 0;
}

/** The terms on each side of "than" in this word's clause. */
function comparedBy({ words }: Reading, word: Word): [Set<string>, Set<string>] | undefined {
  const clause = words.filter((other) => other.clause === word.clause);
  const [at, than] = [clause.indexOf(word), clause.findIndex((other) => other.lower === 'than')];
  if (than < at) return undefined;
  const [left, right] = [clause.slice(0, at), clause.slice(than + 1)].map((part) => part.map(({ term }) => term));
  // A word on both sides, as in "Python 3.11 … than Python 3.10", tells them apart in no way.
  const only = (mine: string[] = [], others: string[] = []): Set<string> =>
    new Set(mine.filter((term) => term && !others.includes(term)));
  return [only(left, right), only(right, left)];
}

function sidesSwapped(mine?: [Set<string>, Set<string>], theirs?: [Set<string>, Set<string>]): boolean {
  if (!mine || !theirs) return false;
  const crossed = Math.min(countShared(mine[0], theirs[1]), countShared(mine[1], theirs[0]));
  return crossed > countShared(mine[1], theirs[1]);
}

/** "Up" and "down" point somewhere only before a figure: "up 5%", "down from 12". */
function isParticle({ words }: Reading, word: Word): boolean {
  if (word.lower !== 'up' && word.lower !== 'down') return false;
  const next = words[words.indexOf(word) + 1];
  return Boolean(next) && !next?.figure && !['by', 'from'].includes(next?.lower ?? '');
}

/** -1 after "less", as in "less expensive". */
const lessened = ({ words }: Reading, word: Word): number =>
  /^(?:less|least)$/.test(words[words.indexOf(word) - 1]?.lower ?? '') ? -1 : 1;

/** A word of the statement whose closest counterpart in the quotes points the other way. */
export function directionFault(statement: Reading, quotes: Reading[]): Fault | undefined {
  for (const word of statement.words) {
    if (isParticle(statement, word) || !(word.term || polesOf(word).length > 0)) continue;
    const related = quotes.flatMap((quote) =>
      quote.words
        .filter((other) => agreement(word, other) !== 0 && !isParticle(quote, other))
        .map((other) => ({ quote, other })),
    );
    if (polesOf(word).length === 0 && related.every(({ other }) => agreement(word, other) > 0)) continue;
    const [close, wide] = [neighbours(statement, word, 2, 'phrase'), neighbours(statement, word, 5, 'clause')];
    const counterparts = related.map(({ quote, other }) => {
      const swapped = sidesSwapped(comparedBy(statement, word), comparedBy(quote, other));
      const negated = isNegated(statement, word) !== isNegated(quote, other);
      const same = agreement(word, other) * (swapped ? -1 : 1) * lessened(statement, word) * lessened(quote, other) > 0;
      const closeness = countShared(close, neighbours(quote, other, 2, 'phrase'));
      const score = closeness + countShared(wide, neighbours(quote, other, 5, 'clause')) / 10;
      // "Not safe" agrees with "unsafe". A negation on its own is for the negation check.
      return { other, swapped, score, agrees: same || negated };
    });
    const [best] = counterparts.sort((a, b) => b.score - a.score || Number(b.agrees) - Number(a.agrees));
    if (!best || best.agrees || best.score < 1) continue;
    const reason = best.swapped
      ? 'The source makes the comparison the other way round.'
      : `It says "${word.raw}" where the source says "${best.other.raw}".`;
    return { kind: 'contradicted', reason };
  }
  return undefined;
}
