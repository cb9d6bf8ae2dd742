// Checks that a statement denies what its evidence denies, and keeps its conditions and doubts.

import { termsOf } from '../text/terms.ts';
import { wordSet } from '../text/text.ts';
import { countShared, type Fault, type Reading, type Word } from './wording.ts';

const NEGATORS = wordSet(`
  not no never none neither nobody nothing cannot without unable lack lacks lacked lacking
  nicht kein keine keinen pas jamais nunca nao khong не нет 不 未 没 沒 无 無`);
/** These deny only what follows "to" or "that". */
const NEGATING_VERBS = /^(?:fail(?:s|ed|ing)?|refus(?:es?|ed|ing)|declined|den(?:y|ies|ied)|false|untrue|myth)$/;
/** Other ways to say no. They can answer a negation on the other side, but are not held against a statement. */
const SOFT_NEGATORS = new Set([
  ...termsOf(`fail failure refuse deny reject prevent prohibit forbid forbidden ban block disable avoid absent absence
    stop exclude omit skip ignore free instead rather unlike little rarely hardly barely seldom lose lost remove drop
    eliminate miss non zero false optional cease discontinue deprecated bypass`),
  ...wordSet('nor few only off yet until #0'),
]);
const NOT_A_DENIAL = wordSet('only just merely until least matter doubt');
const FILLERS = new Set(termsOf('longer even currently actually really always necessarily'));
const CONDITIONS = wordSet('if unless provided except');
const KEEPS_CONDITION = wordSet(`
  if unless provided except when whenever where while only can may might could some certain depending conditional
  otherwise cases sometimes once until default`);
/** Unless it only comments on a figure: "only 5%". */
const SOLE = /(?<!not )\b(?:only|solely|exclusively)\b(?! (?:about |around )?[$€£\d])/;
const LIMITED =
  /\b(?:only|sole|solely|exclusive\w*|alone|just|single|limited|restricted|unless|except|must|requires?|no|not|cannot|one)\b/i;
const RUNNER_UP = /\b(second|third|one of the|among the)[ -](\w+est|most)\b/;
const DOUBTS = wordSet('may might could allegedly reportedly possibly perhaps');
const KEEPS_DOUBT =
  /\b(?:(?:may|might|could|can|cannot|would|some|sometimes|able)\b|alleg|report|possib|perhaps|potential|suggest|likel|risk|allow|permit|option|according|said|claim|appear|seem|expect)/i;

function isNegator(words: Word[], at: number): boolean {
  const [previous, word, next] = [words[at - 1], words[at], words[at + 1]];
  if (!word) return false;
  if (NEGATING_VERBS.test(word.lower)) return next?.lower === 'to' || next?.lower === 'that' || /^den/.test(word.lower);

  if (!NEGATORS.has(word.lower) && !word.lower.endsWith("n't")) return false;
  const isTitle = !word.opens && /^\p{Lu}\p{Ll}/u.test(word.raw);
  return (
    !isTitle &&
    previous?.lower !== 'or' &&
    !NOT_A_DENIAL.has(next?.lower ?? '') &&
    !(word.lower === 'no' && next?.figure?.digits)
  );
}

const isSoft = ({ term, lower }: Word): boolean =>
  SOFT_NEGATORS.has(term || lower) ||
  /^(?:un(?!der|i[tvoqf])|in(?=[acefsv]\w+(?:ble|ent|ate|ive|id|ant)$)|im(?=poss))\p{L}{4}|\p{L}{4}less$/u.test(lower);

function clausesOf({ words }: Reading): Word[][] {
  const clauses = new Map<number, Word[]>();
  for (const word of words) clauses.get(word.clause)?.push(word) ?? clauses.set(word.clause, [word]);
  return [...clauses.values()];
}

const termsIn = (words: Word[]): string[] => words.flatMap(({ term }) => (term && !FILLERS.has(term) ? [term] : []));

/** The first few terms that a negator denies. In "no sign that X", those are X's. */
function deniedBy(clause: Word[], at: number): string[] {
  const phrase = clause.filter((word) => word.phrase === clause[at]?.phrase);
  const rest = phrase.slice(phrase.indexOf(clause[at] as Word) + 1);
  const next = rest.findIndex((_, index) => isNegator(rest, index));
  const scope = next < 0 ? rest : rest.slice(0, next);
  const denied = termsIn(scope.slice(scope.slice(0, 6).findIndex(({ lower }) => lower === 'that') + 1));
  if (denied.length > 0 || next >= 0) return denied.slice(0, 3);
  return termsIn(phrase.filter((word) => word !== clause[at] && !rest.includes(word))).slice(-2);
}

export const hasNegator = ({ words }: Reading): boolean => words.some((_, at) => isNegator(words, at));

export function isNegated({ words }: Reading, word: Word): boolean {
  const at = words.indexOf(word);
  return [1, 2, 3, 4].some((back) => words[at - back]?.phrase === word.phrase && isNegator(words, at - back));
}

/** A negator of `clause` whose object `other` states without any. */
function unansweredNegator(clause: Word[], other: Word[]): Word | undefined {
  const negators = (words: Word[]): number[] => words.flatMap((_, at) => (isNegator(words, at) ? [at] : []));
  const mine = negators(clause);
  const otherTerms = new Set(termsIn(other));
  const at = mine.find((index) => {
    const denied = deniedBy(clause, index);
    const affirmed = new Set(termsIn(clause.slice(0, index)));
    const shared = denied.filter(
      (term) => otherTerms.has(term) && (!affirmed.has(term) || index === clause.length - 1),
    );
    if (shared.length === 0 || (shared[0] !== denied[0] && shared.length * 2 < denied.length)) return false;
    // A negator that both sides have elsewhere, as in "not X without Y", does not answer this one.
    const spoken = mine.filter((another) => another !== index).map((another) => deniedBy(clause, another)[0]);
    const answers = other.filter((word, place) =>
      isNegator(other, place)
        ? !spoken.includes(deniedBy(other, place)[0]) || deniedBy(other, place)[0] === denied[0]
        : isSoft(word) && !clause.some(({ term, lower }) => (term || lower) === (word.term || word.lower)),
    );
    const stated = other.filter(({ term }) => shared.includes(term));
    return !answers.some((answer) =>
      stated.some((word) => word.phrase === answer.phrase || other.indexOf(answer) < other.indexOf(word)),
    );
  });
  return at === undefined ? undefined : clause[at];
}

/** The clauses that share most with this one. Names and figures count double. */
function counterpartsOf(clause: Word[], candidates: Word[][]): Word[][] {
  const weights = new Map(
    clause
      .filter(({ term }) => term)
      .map(({ term, raw, opens }) => [term, !opens && /[\p{Lu}\d]/u.test(raw) ? 1.5 : 1]),
  );
  const scores = candidates.map((other) =>
    [...new Set(termsIn(other))].reduce((sum, term) => sum + (weights.get(term) ?? 0), 0),
  );
  const best = Math.max(...scores);
  return best >= Math.min(2, weights.size) && best > 0 ? candidates.filter((_, index) => scores[index] === best) : [];
}

export function negationFault(statement: Reading, quotes: Reading[]): Fault | undefined {
  const candidates = quotes.flatMap(clausesOf);
  for (const clause of clausesOf(statement)) {
    const reasons = counterpartsOf(clause, candidates).map((other) => {
      const [added, dropped] = [unansweredNegator(clause, other), unansweredNegator(other, clause)];
      if (added) return `It says "${added.raw}" where the source does not.`;
      return dropped && `It leaves out the source's "${dropped.raw}".`;
    });
    if (reasons[0] && reasons.every(Boolean)) return { kind: 'contradicted', reason: reasons[0] };
  }
  return undefined;
}

/** A statement that says outright what the quote says only under a condition, as a possibility, or among others. */
export function overstatementFault(statement: Reading, quote: Reading): Fault | undefined {
  const sole = SOLE.exec(statement.text)?.[0];
  if (sole && !LIMITED.test(quote.text)) return { kind: 'unclear', reason: `The source does not say "${sole}".` };
  const [, rank, superlative] = RUNNER_UP.exec(quote.text) ?? RUNNER_UP.exec(statement.text) ?? [];
  if (
    superlative &&
    [quote, statement].some(({ text }) => text.includes(`the ${superlative}`)) &&
    RUNNER_UP.test(quote.text) !== RUNNER_UP.test(statement.text)
  ) {
    return { kind: 'unclear', reason: `It and the source differ on "${rank} ${superlative}".` };
  }
  const clauses = clausesOf(quote);
  const [source, ...others] = counterpartsOf(statement.words, clauses);
  if (!source || others.length > 0) return undefined;
  const said = new Set(termsIn(statement.words));
  const main = new Set(termsIn(source));
  const condition = [clauses[clauses.indexOf(source) - 1], clauses[clauses.indexOf(source) + 1]].find(
    (clause) =>
      clause?.[0] &&
      clause[0].sentence === source[0]?.sentence &&
      CONDITIONS.has(clause[0].lower) &&
      (clause[0].lower !== 'provided' || clause[1]?.lower === 'that') &&
      countShared(
        termsIn(clause).filter((term) => !main.has(term)),
        said,
      ) === 0,
  )?.[0];
  if (condition && !statement.words.some(({ lower }) => KEEPS_CONDITION.has(lower))) {
    return { kind: 'unclear', reason: `It leaves out the source's condition ("${condition.raw} …").` };
  }
  const doubt = source.find(
    (word, at) =>
      DOUBTS.has(word.raw) && !isNegator(source, at + 1) && said.has(termsIn(source.slice(at + 1))[0] ?? ''),
  );
  if (doubt && !KEEPS_DOUBT.test(statement.text)) {
    return { kind: 'unclear', reason: `It states as fact what the source qualifies with "${doubt.raw}".` };
  }
  return undefined;
}
