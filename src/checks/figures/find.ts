// Finds the figures and dates in a text.
import type { Span } from '../../domain/pages.ts';
import { matchesOf } from '../../text/text.ts';
import {
  anyOf,
  CARDINALS,
  CURRENCIES,
  DIGITS,
  MULTIPLES,
  ORDINALS,
  PERCENT,
  SCALE_LETTERS,
  SCALES,
  TIMES,
  UNITS,
  type Unit,
  valuesOf,
} from './numbers.ts';

export type Bound = 'about' | 'above' | 'at least' | 'below' | 'at most';

export interface Figure extends Span {
  /** A `label` is part of a name, as in "Python 3.12". A `date` is a month with or without a day: 305 is 5 March. */
  kind: 'amount' | 'year' | 'date' | 'label' | 'ordinal';
  text: string;
  digits: string;
  /** Its possible readings, without sign, scale or unit. */
  values: number[];
  scale: number;
  negative: boolean;
  unit?: Unit;
  bound?: Bound;
  /** Written in words. */
  spelled?: boolean;
  /** A date's year. */
  year?: number;
}

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const MONTH = `(?<month>${MONTHS.join('|')}|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\\b\\.?)`;
const DAY = String.raw`(?:3[01]|[12]\d|0?[1-9])`;
const NAMED_DATE = new RegExp(
  String.raw`\b(?:(?<before>${DAY})(?:st|nd|rd|th)? (?:of )?)?${MONTH}(?![a-z])` +
    String.raw`(?: (?<after>${DAY})(?:st|nd|rd|th)?(?![\d%]|[.,]\d))?(?=(?: ?,)?(?: of)? (?<year>\d{4})\b|)`,
  'g',
);
const NUMERIC_DATE = /\b(?:(\d{4})[-/](\d\d?)[-/](\d\d?)(?:T[\d:.]+Z?)?|(\d\d?)[./](\d\d?)[./](\d{4}))\b/g;

const BOUNDS: Record<Bound, string> = {
  'at most': 'no more than|not more than|at most|up to|as (?:much|many|high) as|a maximum of|≤|<=',
  'at least': 'no (?:less|fewer) than|not (?:less|fewer) than|at least|a minimum of|≥|>=',
  above: '(?:more|greater|higher|larger|longer|later) than|over|above|exceed(?:s|ed|ing)?|in excess of|upwards of|>',
  below: '(?:less|fewer|lower|smaller|shorter|earlier) than|under|below|<',
  about: 'about|around|roughly|approximately|approx\\.?|nearly|almost|some|circa|close to|an estimated|~|≈',
};
const BOUND_PATTERNS = Object.entries(BOUNDS).map(([bound, words]): [Bound, RegExp] => [
  bound as Bound,
  new RegExp(`(?<![a-z])(?:${words}) ?$`, 'i'),
]);

const CARDINAL = anyOf(CARDINALS.keys());
const BELOW_HUNDRED = `${CARDINAL}(?:(?<=ty)[ -]${CARDINAL})?`;
const FIGURE = new RegExp(
  String.raw`(?<![a-z\d_]|\d\.)(?<sign>(?<![\d%)+-]|[\d%] (?=–))[-–]|minus |negative )?` +
    `(?:(?<currency>${anyOf([...CURRENCIES.keys()].filter((word) => word.length < 4))}) ?(?<innerSign>-)?)?` +
    `(?:(?<digits>${DIGITS})(?<nth>(?:st|nd|rd|th)\\b)?` +
    `|(?<words>(?:${CARDINAL}|a) hundred(?: and)? ${BELOW_HUNDRED}|${BELOW_HUNDRED}|(?:half )?a(?= (?:hundred|thousand|[mb]illion|trillion|dozen|decade)\\b)))` +
    `(?<plus>\\+)?(?:[ -]?(?<scale>${anyOf(SCALES.keys())})(?: (?<scale2>thousand|million|billion))?|(?<letter>mm|[kmbt])\\b)?` +
    `(?:[ -]?(?<unit>${anyOf(UNITS.keys())}))?`,
  'gi',
);
const SHARE = new RegExp(
  `\\b(?:(?<part>a|${CARDINAL})[ -](?<whole>third|quarter|fifth|tenth)s?(?= of\\b|[.,;]|$| (?:less|more|\\w+er)\\b)(?<!(?:two|three|four) quarters(?! of))` +
    `|(?<some>${CARDINAL}|\\d) (?:in|out of) (?:every )?(?<all>${CARDINAL}|(?:10|[2-9])\\b(?![.,]\\d))` +
    '|(?<!(?:first|second|other|latter|last|and a) )(?:half(?![-\\w]| an? )|halved)' +
    `|(?<multiple>${anyOf(MULTIPLES.keys())})|(?<!per |\\ba |one |each |every |\\d )(?<ordinal>${anyOf(ORDINALS.keys())})(?!,))`,
  'gi',
);
const RANGE = /^ ?(?:[-–—]|to|and|or) ?$/;
const NAME_BEFORE = /(?:\b[Vv]ersion|(?<=\S )\p{Lu}[\p{L}.]*\p{L}|\p{L}\p{Lu}\p{L}*|\p{Lu}\p{L}+(?=-))[ -]$/u;

const figureAt = (match: RegExpExecArray, parts: Partial<Figure>): Figure => ({
  kind: 'amount',
  text: match[0],
  start: match.index,
  end: match.index + match[0].length,
  digits: '',
  values: [],
  scale: 1,
  negative: false,
  ...parts,
});

function namedDate(match: RegExpExecArray): Figure[] {
  const { before, month = '', after, year } = match.groups ?? {};
  const lead = match.input.slice(Math.max(0, match.index - 12), match.index);
  // Alone, "May" and "August" may be a verb or a person.
  if (
    !(before ?? after ?? year) &&
    !/\b(?:in|of|for|since|by|until|from|to|through|during|before|after|and|last|next|early|late|mid)[ -]$/i.test(lead)
  )
    return [];
  const value =
    100 * (MONTHS.findIndex((name) => name.startsWith(month.slice(0, 3))) + 1) + Number(before ?? after ?? 0);
  return [figureAt(match, { kind: 'date', values: [value], year: year ? Number(year) : undefined })];
}

function numericDate(match: RegExpExecArray): Figure[] {
  const [isoYear, month = 0, day = 0, first = 0, second = 0, lastYear = 0] = match.slice(1).map(Number);
  const values = isoYear ? [100 * month + day] : [100 * first + second, 100 * second + first];
  const year = isoYear || lastYear;
  return [
    figureAt(match, { kind: 'date', values: values.filter((value) => value < 1300), year }),
    figureAt(match, { kind: 'year', digits: String(year), values: [year] }),
  ];
}

function spelledValue(words: string): number {
  if (words.startsWith('half')) return 0.5;
  return words.split(/[ -]/).reduce((total, word) => {
    return word === 'hundred' ? total * 100 : total + (word === 'a' ? 1 : (CARDINALS.get(word) ?? Number(word)) || 0);
  }, 0);
}

function share(match: RegExpExecArray): Figure[] {
  const { part, whole, some, all, multiple, ordinal } = Object.fromEntries(
    Object.entries(match.groups ?? {}).map(([name, word]) => [name, word?.toLowerCase()]),
  );
  if (ordinal) return [figureAt(match, { kind: 'ordinal', values: [ORDINALS.get(ordinal) ?? 0], spelled: true })];
  if (multiple) return [figureAt(match, { values: [MULTIPLES.get(multiple) ?? 0], unit: TIMES, spelled: true })];
  const denominator = whole ? (ORDINALS.get(whole) ?? 4) : all ? spelledValue(all) : 2;
  const values = [(100 * spelledValue(part ?? some ?? 'a')) / denominator];
  return [figureAt(match, { values, unit: PERCENT, spelled: true, bound: 'about' })];
}

const key = (spelling = ''): string => spelling.toLowerCase().replaceAll('-', ' ');

function amount(match: RegExpExecArray, foreign: boolean): Figure[] {
  const { sign, currency, innerSign, digits = '', nth, words, plus, scale, scale2, letter, unit } = match.groups ?? {};
  const figure = figureAt(match, {
    digits,
    values: words ? [spelledValue(key(words))] : valuesOf(digits, foreign),
    scale: (SCALES.get(key(scale)) ?? 1) * (SCALES.get(key(scale2)) ?? 1),
    negative: Boolean(sign ?? innerSign),
    unit: UNITS.get(key(currency ?? unit)),
    spelled: Boolean(words),
    bound: plus ? 'at least' : undefined,
  });
  // 5m is a length and 5M a count, but $5m is money.
  if (letter && !figure.unit && UNITS.has(letter)) figure.unit = UNITS.get(letter);
  else if (letter) figure.scale = SCALE_LETTERS[key(letter)] ?? 1;
  const bare = !figure.unit && figure.scale === 1 && !figure.negative;
  // "One" is mostly a pronoun.
  if (bare && key(words) === 'one') figure.kind = 'ordinal';
  if (nth) figure.kind = 'ordinal';
  else if (/^(?:1[0-9]|20)\d\d$/.test(digits) && (bare || /^\d{3}0s$/.test(match[0]))) {
    return [{ ...figure, kind: 'year', unit: undefined }];
  } else if (bare && digits && !/,\d{3}/.test(digits)) {
    const named = NAME_BEFORE.test(match.input.slice(Math.max(0, match.index - 30), match.index));
    if (named || figure.values.length === 0) figure.kind = 'label';
  }
  return [figure];
}

/** The two ends of a range share what is written once: "$10 to 20 million", "2019–20". */
function joinRange(first: Figure, second: Figure, text: string): void {
  const between = text.slice(first.end, second.start);
  if (!RANGE.test(between)) return;
  const [low = 0, high = 0] = [first.values[0], second.values[0]];
  if (first.kind === 'year' && /^\d\d$/.test(second.text) && between.length === 1) {
    Object.assign(second, { kind: 'year', values: [low - (low % 100) + high] });
  }
  if (!['amount', 'label'].includes(first.kind) || second.kind !== 'amount') return;
  // In "$190–210m", the letter is a scale and no length.
  const letter =
    first.unit?.dimension.startsWith('money') && !/and|or/.test(between) && /\d(m)$/.exec(second.text)?.[1];
  if (letter) Object.assign(second, { unit: first.unit, scale: SCALE_LETTERS[letter] });
  if (first.scale === 1 && low < high && (!first.unit || !second.unit || first.unit === second.unit))
    first.scale = second.scale;
  if (second.unit) first.kind = 'amount';
  first.unit ??= second.unit;
  if (first.unit?.dimension.startsWith('money') && !/and|or/.test(between)) second.unit ??= first.unit;
}

function addBound(figure: Figure, text: string): void {
  const before = text.slice(Math.max(0, figure.start - 20), figure.start);
  const patterns: [Bound, RegExp][] =
    figure.kind === 'year'
      ? [
          ['above', /\bafter $/i],
          ['below', /\b(?:before|prior to) $/i],
          ['at least', /\bsince $/i],
        ]
      : BOUND_PATTERNS;
  for (const [bound, pattern] of patterns) {
    const phrase = pattern.exec(before)?.[0];
    if (!phrase) continue;
    // "Over five years" is mostly a period, not a bound.
    figure.bound = /^over/i.test(phrase) && figure.unit?.dimension === 'time' ? 'at least' : bound;
    figure.start -= phrase.length;
    figure.text = text.slice(figure.start, figure.end);
    return;
  }
  const open = /^ or (?:(more|higher|above|older|later)|less|fewer|lower|below)\b/.exec(
    text.slice(figure.end, figure.end + 12),
  );
  if (!open) return;
  figure.bound = open[1] ? 'at least' : 'at most';
  figure.end += open[0].length;
}

/** In order. `foreign` text may use the comma and the point the other way round. */
export function figuresIn(text: string, foreign: boolean): Figure[] {
  const figures: Figure[] = [];
  const taken = new Uint8Array(text.length);
  const collect = (pattern: RegExp, read: (match: RegExpExecArray, foreign: boolean) => Figure[]): void => {
    for (const match of matchesOf(text, pattern)) {
      if (taken.subarray(match.index, match.index + match[0].length).includes(1)) continue;
      for (const figure of read(match, foreign)) {
        figures.push(figure);
        taken.fill(1, figure.start, figure.end);
      }
    }
  };
  collect(NUMERIC_DATE, numericDate);
  collect(NAMED_DATE, namedDate);
  collect(SHARE, share);
  collect(FIGURE, amount);
  figures.sort((a, b) => a.start - b.start);
  for (const [index, figure] of figures.entries()) {
    const next = figures[index + 1];
    if (next) joinRange(figure, next, text);
    if (figure.kind !== 'date') addBound(figure, text);
  }
  return figures;
}
