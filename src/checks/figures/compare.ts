// Holds each figure of a claim against one passage, strictly, for an audit that no model judges.

import { termsOf } from '../../text/terms.ts';
import { matchesOf } from '../../text/text.ts';
import { signalsFall } from '../opposites.ts';
import { countShared, type Evidence, type Fault, neighbours, type Reading, type Word } from '../wording.ts';
import type { Figure } from './find.ts';
import { anyOf, isMoney, PERCENT, SCALE_LETTERS, SCALES, TIMES, UNITS } from './numbers.ts';

/** A figure where it stands. */
interface Mention {
  figure: Figure;
  word: Word;
  reading: Reading;
  source?: Evidence;
}

const UNIT_WORD = new RegExp(`(?<![a-z'])${anyOf(UNITS.keys())}`, 'gi');
const COMPARATIVE =
  /^(?:(less|fewer|lower|smaller|shorter|cheaper|below)|(more|higher|larger|greater|longer|above)|faster|slower|as)$/;
const HEADER_SCALE = /(?:\bin |[($€£] ?)(thousand|million|billion|bn|mn|[kmb])s?\b/i;

const mentionsIn = (reading: Reading, source?: Evidence): Mention[] =>
  reading.words.flatMap((word) => (word.figure ? [{ figure: word.figure, word, reading, source }] : []));

function beside({ word, reading }: Mention, step: number): Word | undefined {
  const other = reading.words[reading.words.indexOf(word) + step];
  return other?.phrase === word.phrase ? other : undefined;
}
/** What is counted: "200 *patients*". */
const nounOf = (mention: Mention): string => beside(mention, 1)?.term ?? '';
const near = ({ reading, word }: Mention): Set<string> => neighbours(reading, word, 3, 'phrase');
const equal = (a: number, b: number): boolean => Math.abs(a - b) <= 1e-9 * Math.abs(b);
const side = ({ bound }: Figure): number =>
  bound === 'above' || bound === 'at least' ? 1 : bound && bound !== 'about' ? -1 : 0;

/** Whether `stated` is `actual`, honestly rounded. Both are in the stated figure's own scale and unit. */
function roundsTo(actual: number, stated: number, figure: Figure): boolean {
  if (equal(stated, actual)) return true;
  const [gap, error] = [Math.abs(stated - actual), Math.abs(stated - actual) / actual];
  const decimals = Number.isInteger(stated)
    ? (/[.,](0{1,2})$/.exec(figure.digits)?.[1]?.length ?? 0)
    : (String(stated).split('.')[1]?.length ?? 0);
  const lastPlace = 10 ** -decimals;
  const lastDigit = decimals > 0 ? lastPlace : 10 ** (/0*$/.exec(String(stated))?.[0].length ?? 0);
  if (figure.bound === 'about')
    return error <= 0.05 ? figure.spelled || gap <= lastDigit : error <= 0.15 && gap <= lastDigit / 2;
  if (stated >= 1000 && gap <= lastDigit / 2 && error <= 0.01) return true;
  return (Boolean(figure.unit) || figure.scale > 1) && gap <= lastPlace * 0.500001 && error <= 0.05;
}

function amountFits(stated: number, actual: number, claim: Figure, found: Figure, sameThing: boolean): boolean {
  const direction = side(claim);
  if (direction === 0) {
    // "Up to 40% faster" is not "40% faster".
    const ceiling = side(found) < 0 && (found.unit === PERCENT || found.unit === TIMES) && !claim.bound;
    return !ceiling && (claim.kind === 'amount' ? roundsTo(actual, stated, claim) : equal(stated, actual));
  }
  if (side(found) === -direction) return false;
  if (equal(stated, actual))
    return side(found) === direction || claim.bound === 'at least' || claim.bound === 'at most';
  if (Math.sign(actual - stated) !== direction || claim.kind !== found.kind) return false;
  if (claim.kind === 'year') return claim.bound !== 'at least' && Math.abs(actual - stated) <= 10;
  // A ceiling or floor that the source does not set must at least be close.
  const slack = claim.bound === 'at most' || claim.bound === 'at least' ? 1.1 : sameThing ? 3 : 1.25;
  return Math.max(stated / actual, actual / stated) <= slack;
}

/** What a bare number in a table may be measured in, going by the text around it. */
function impliedUnits(around: string): Figure['unit'][] {
  return matchesOf(around, UNIT_WORD).map(([word]) => UNITS.get(word.toLowerCase().replaceAll('-', ' ')));
}

function unitsFit(claim: Mention, found: Mention, around: string): boolean {
  const [stated, actual] = [claim.figure.unit, found.figure.unit];
  if (stated && actual) return stated.dimension === actual.dimension;
  if (actual)
    return !(nounOf(claim) && nounOf(claim) !== nounOf(found) && (actual === PERCENT || isMoney(found.figure.unit)));
  if (!stated) return true;
  const implied = impliedUnits(around).filter((unit) => unit?.dimension === stated.dimension);
  if (/^pound/.test(nounOf(found))) return ['money GBP', 'mass'].includes(stated.dimension);
  if (/^(?:degre|point)/.test(nounOf(found))) return ['Celsius', 'Fahrenheit', 'points'].includes(stated.dimension);
  if (nounOf(found) && nounOf(found) !== nounOf(claim)) return false;
  return implied.length > 0 ? implied.includes(stated) : stated !== PERCENT && !isMoney(claim.figure.unit);
}

/** "−12%" and "fell by 12%" are one figure. */
function signsFit(claim: Mention, found: Mention): boolean {
  if (claim.figure.negative === found.figure.negative) return true;
  const unsigned = claim.figure.negative ? found : claim;
  const { words } = unsigned.reading;
  return (
    beside(unsigned, -1)?.lower !== 'to' &&
    words.some((word) => word.clause === unsigned.word.clause && signalsFall(word))
  );
}

function datesFit(claim: Figure, found: Figure): boolean {
  if (claim.kind !== found.kind || (claim.year && found.year && claim.year !== found.year)) return false;
  return claim.values.some((date) => found.values.some((other) => date === other || date === other - (other % 100)));
}

function fits(claim: Mention, found: Mention): boolean {
  const [stated, actual] = [claim.figure, found.figure];
  if (stated.kind === 'date' || actual.kind === 'date') return datesFit(stated, actual);
  if (stated.kind === 'label' && actual.digits.includes('.'))
    return `${actual.digits}.`.startsWith(`${stated.digits}.`);
  if (stated.kind === 'year' && stated.text.endsWith('s'))
    return actual.kind === 'year' && actual.digits.startsWith(stated.digits.slice(0, 3));
  const around = `${found.source?.context.text ?? ''} ${found.reading.text}`;
  if (!unitsFit(claim, found, around)) return false;
  if (!signsFit(claim, found)) return false;

  const header = (actual.scale === 1 && HEADER_SCALE.exec(around)?.[1]?.toLowerCase()) || '';
  const scales = [actual.scale, SCALES.get(header) ?? SCALE_LETTERS[header] ?? actual.scale];
  const conversion = stated.unit && actual.unit ? actual.unit.factor / stated.unit.factor : 1;
  const conversions =
    stated.unit?.dimension === 'data' ? [conversion, 1000 ** (Math.log2(conversion) / 10)] : [conversion];
  const sameThing = Boolean(stated.unit && actual.unit) || (nounOf(claim) !== '' && nounOf(claim) === nounOf(found));
  const readings = actual.values.flatMap((value) =>
    scales.flatMap((scale) => conversions.map((by) => (value * scale * by) / stated.scale)),
  );
  return (
    (stated.values.length === 0 && stated.digits === actual.digits) ||
    stated.values.some((value) => readings.some((reading) => amountFits(value, reading, stated, actual, sameThing)))
  );
}

/** Whether two figures could be values of one thing. */
function alike(a: Mention, b: Mention): boolean {
  if (a.figure.kind !== b.figure.kind) return false;
  if (a.figure.unit || b.figure.unit) {
    return a.figure.unit?.dimension === b.figure.unit?.dimension || (isMoney(a.figure.unit) && isMoney(b.figure.unit));
  }
  if (a.figure.kind === 'label') return beside(a, -1)?.lower === beside(b, -1)?.lower;
  if (a.figure.kind === 'year' || a.figure.kind === 'date') return countShared(near(a), near(b)) > 0;
  return nounOf(a) === nounOf(b) && (nounOf(a) !== '' || a.figure.kind === 'amount');
}

/** "Doubled", "40% cheaper" and "$8 more" can be read off two like figures of the evidence. */
function comparesTwo(claim: Mention, found: Mention[]): boolean {
  const { figure } = claim;
  const isRatio = figure.unit === TIMES || figure.unit === PERCENT;
  const comparative = COMPARATIVE.exec(beside(claim, 1)?.lower ?? '');
  if (figure.kind !== 'amount' || !(comparative || (figure.spelled && isRatio))) return false;
  const size = ({ values: [value = 0], scale, unit }: Figure): number => value * scale * (unit?.factor ?? 1);
  const amounts = found.filter((mention) => mention.figure.kind === 'amount').map((mention) => mention.figure);
  const outcomes = (low: Figure, high: Figure): number[] => {
    const [less, more] = [size(low), size(high)];
    if (less >= more || low.unit?.dimension !== high.unit?.dimension) return [];
    if (figure.unit === TIMES) return [more / less];
    if (figure.unit !== PERCENT) {
      const dimension = low.unit === PERCENT ? 'points' : low.unit?.dimension;
      return dimension === figure.unit?.dimension ? [(more - less) / size({ ...figure, values: [1] })] : [];
    }
    const [down, up] = [100 * (1 - less / more), 100 * (more / less - 1)];
    if (comparative?.[1] || comparative?.[2]) return [comparative[1] ? down : up];
    return comparative ? [down, up] : [down, 100 - down, up];
  };
  const stated = figure.spelled && !figure.bound ? { ...figure, bound: 'about' as const } : figure;
  return amounts.some((low) =>
    amounts.some((high) =>
      outcomes(low, high).some((outcome) =>
        amountFits(figure.values[0] ?? 0, outcome, stated, { ...figure, bound: undefined }, false),
      ),
    ),
  );
}

/** Whose figure it is: the header of its column, or the names and years in its phrase. */
function ownersOf(mention: Mention): { owners: string[]; others: string[] } {
  const { reading, source, figure, word } = mention;
  const [cells, header] = [reading.text.split('|'), source?.context.text.split('|') ?? []];
  if (cells.length > 2 && header.length === cells.length) {
    const column = reading.text.slice(0, figure.start).split('|').length - 1;
    return { owners: termsOf(header[column] ?? '').map((term) => (/^\d/.test(term) ? `#${term}` : term)), others: [] };
  }
  const phrase = reading.words.filter((other) => other.term && other !== word && other.phrase === word.phrase);
  const isOwner = (other: Word): boolean => (other.figure ? other.figure.kind !== 'amount' : /\p{Lu}/u.test(other.raw));
  return {
    owners: phrase.filter(isOwner).map(({ term }) => term),
    others: phrase.filter((other) => !isOwner(other)).map(({ term }) => term),
  };
}

/** The figure of the evidence that the statement should have given, when it took its neighbour's. */
function rightfulFigure(claim: Mention, match: Mention, found: Mention[]): Mention | undefined {
  if (claim.figure.kind !== 'amount' || /respectively/.test(claim.reading.text + match.reading.text)) return undefined;
  const within = claim.reading.text.includes('|') ? 'sentence' : 'phrase';
  const said = new Set(
    claim.reading.words.filter((word) => word[within] === claim.word[within]).map(({ term }) => term),
  );
  const taken = ownersOf(match);
  return found.find((rival) => {
    if (rival.figure.kind !== 'amount' || rival.word.term === match.word.term) return false;
    if (rival.figure.unit?.dimension !== match.figure.unit?.dimension) return false;
    const [mine, theirs] = [beside(claim, -1)?.lower, beside(match, -1)?.lower];
    if (rival.reading === match.reading && mine === 'from' && theirs === 'to')
      return beside(rival, -1)?.lower === 'from' && said.has(rival.word.term);
    const { owners, others } = ownersOf(rival);
    const parallel =
      others.length === 0 || taken.others.length === 0 || others.some((term) => taken.others.includes(term));
    const own = taken.owners.filter((term) => !owners.includes(term));
    const elsewhere = rival.source === match.source ? undefined : match.source;
    const foreign = owners.filter(
      (term) =>
        !taken.owners.includes(term) && !elsewhere?.context.terms.has(term) && !elsewhere?.quote.terms.has(term),
    );
    return parallel && own.length > 0 && countShared(own, said) === 0 && countShared(foreign, said) > 0;
  });
}

/** The first figure of the statement that its evidence does not give. */
export function figureFault(statement: Reading, evidence: Evidence[]): Fault | undefined {
  const stated = mentionsIn(statement);
  const quoted = evidence.flatMap((source) => mentionsIn(source.quote, source));
  const around = evidence.flatMap((source) => mentionsIn(source.context, source));
  const unused = quoted.filter((found) => !stated.some((claim) => fits(claim, found)));
  const differs = (claim: Mention, rival: Mention): Fault => ({
    kind: 'contradicted',
    reason: `It says "${claim.figure.text}" where the source says "${rival.figure.text}".`,
  });

  for (const claim of stated) {
    const { figure } = claim;
    const matches = quoted.filter((found) => fits(claim, found));
    if (matches.length > 0) {
      const rightful = matches.map((match) => rightfulFigure(claim, match, quoted));
      if (rightful[0] && rightful.every(Boolean)) return differs(claim, rightful[0]);
      continue;
    }
    if (comparesTwo(claim, quoted)) continue;
    const rival = unused.find((found) => alike(claim, found));
    // The context may supply a figure, but never one that stands in for the quote's own.
    if (!rival && around.some((found) => fits(claim, found))) continue;
    const isCount = figure.spelled && !figure.unit && figure.scale === 1 && (figure.values[0] ?? 0) <= 12;
    const isListed = evidence.some(
      ({ quote }) => quote.text.split(/,? (?:and|or) |, /).length >= (figure.values[0] ?? 0),
    );
    if (isCount && !(rival && nounOf(claim)) && (isListed || figure.kind === 'ordinal')) continue;
    const opposed = rival ?? unused.find((found) => found.word.term === claim.word.term);
    if (opposed && countShared(near(claim), near(opposed)) > 0) return differs(claim, opposed);
    return { kind: 'not-stated', reason: `The source does not give "${figure.text}".` };
  }
  return undefined;
}
