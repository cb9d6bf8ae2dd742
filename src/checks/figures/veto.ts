// Finds a figure that cannot have come from a statement's evidence. Whatever might have is left to the judge.
import { countShared, isForeign, type Reading } from '../wording.ts';
import type { Working } from './arithmetic.ts';
import { derivedFor } from './derive.ts';
import type { Figure } from './find.ts';
import { type Given, scalesNamedIn, sizesOf } from './given.ts';
import { isMoney, PERCENT, UNITS, type Unit } from './numbers.ts';
import { isRounding, readingsOf } from './rounding.ts';

export interface FigureBasis {
  givens: Given[];
  /** The header of the table that the statement stands in. */
  header?: string;
  workings: Working[];
}

export interface FigureAccount {
  veto?: string;
  /** The shown arithmetic that gives its figures. */
  computed: Working[];
  /** Figures that are not given, but that one step of arithmetic could give. */
  derived: Figure[];
}

/** A writer counts this far by itself: "three options". */
const SMALL_COUNT = 12;
/** For percentages and changes of unit. Arithmetic may use these, and small counts, without citing them. */
const FACTORS = new Set([24, 30, 52, 60, 100, 365, 1000, 1024, 3600, 8760, 1e6, 1e9]);
const PERIODS = [2, 3, 4, 5];
const THOUSANDS = [1, 1e3, 1e6, 1e9];
/** A worked example may choose its own count: "a team of 25 would pay". */
const SUPPOSES = /\b(?:if|would|suppos\w+|assum\w+|say|e\.g|for (?:an?|example|instance))\b/i;
const PER_PERIOD = /\b(?:year|annu|quarter|month|week|da(?:y|ily)|hour|minute|second)/i;
const ALL_UNITS = [...new Set(UNITS.values())];

/** "$" is also Canada's and Australia's sign, and whether a change is in percent or in points is for the judge. */
const familyOf = ({ dimension }: Unit): string =>
  dimension.replace(/^money (?:CAD|AUD)$/, 'money USD').replace('points', 'percent');

/** What the given figure must be multiplied by to be in the stated one's unit. None, if it is another kind of thing. */
function conversions({ unit: stated }: Figure, { figure, units }: Given, foreign: boolean): number[] {
  const into = (wanted: Unit): number[] =>
    units
      .filter((unit) => familyOf(unit) === familyOf(wanted))
      .flatMap(({ factor }) => {
        const ratio = factor / wanted.factor;
        return wanted.dimension === 'data' ? [ratio, 1000 ** (Math.log2(ratio) / 10)] : [ratio];
      });
  if (!stated)
    return [1, ...(figure.unit === PERCENT ? [0.01] : []), ...(foreign && figure.unit ? ALL_UNITS.flatMap(into) : [])];
  if (figure.unit) return into(stated);
  if (stated !== PERCENT) return [1, ...into(stated)];
  return [...into(stated), ...((figure.values[0] ?? 1) < 1 ? [100] : []), ...(foreign ? [1] : [])];
}

/** Holds one statement's figures against what it was given. */
export function accountForFigures(statement: Reading, { givens, header, workings }: FigureBasis): FigureAccount {
  const foreign = isForeign(statement.text);
  const named = scalesNamedIn(`${header ?? ''}\n${statement.text}`);

  /** Whether the figure may stand for this size. */
  function states(figure: Figure, size: number, readings = readingsOf(figure)): boolean {
    const unseenScale = (header !== undefined || foreign) && !figure.unit;
    const scales = figure.scale > 1 ? [figure.scale] : [...(unseenScale ? THOUSANDS : [1]), ...named];
    // In another language, "about" and "more than" are words that are not known here.
    const loosened: Figure = foreign && !figure.bound && figure.scale > 1 ? { ...figure, bound: 'about' } : figure;
    return readings.some((value) => scales.some((scale) => isRounding(value, size / scale, loosened)));
  }

  function isGiven(figure: Figure, given: Given): boolean {
    if (given.figure.kind === 'date')
      return !figure.unit && given.figure.values.some((date) => figure.values.includes(date % 100));
    const sizes = sizesOf(given, isMoney(figure.unit));
    if (figure.kind === 'year') {
      const reach = given.figure.kind !== 'year' ? 0 : figure.text.endsWith('s') || figure.bound ? 10 : 1;
      return sizes.some((size) => Math.abs(size - (figure.values[0] ?? 0)) <= reach);
    }
    return conversions(figure, given, foreign).some((by) => sizes.some((size) => states(figure, size * by)));
  }

  const isOwnCount = ({ kind, unit, scale, values }: Figure): boolean =>
    kind === 'amount' && !unit && scale === 1 && ((values[0] ?? 0) <= SMALL_COUNT || SUPPOSES.test(statement.text));
  /** Versions, dates, ranks and words such as "twice" or "a decade" are too loosely read to veto. */
  const isLoose = (figure: Figure): boolean =>
    (figure.kind !== 'amount' && figure.kind !== 'year') ||
    isOwnCount(figure) ||
    figure.values[0] === 0 ||
    (Boolean(figure.spelled) &&
      figure.scale === 1 &&
      (figure.bound === 'about' || (figure.values[0] ?? 0) <= SMALL_COUNT));

  const own = statement.figures.filter(isOwnCount).map(
    (figure): Given => ({
      figure,
      scales: [1],
      captioned: false,
      units: [],
      inTable: false,
      beside: statement.terms,
    }),
  );
  const known = [...givens, ...own];
  const sizes = known.flatMap((given) =>
    sizesOf(given).flatMap((size) =>
      given.figure.unit === PERCENT ? [size, size / 100, 1 + size / 100, 1 - size / 100] : size,
    ),
  );
  /** Arithmetic drops and adds scales freely: 1,912,400 thousands may appear as 1912.4. */
  const atAnyScale = (figure: Figure, size: number): boolean =>
    readingsOf(figure).some((value) =>
      THOUSANDS.some((scale) => isRounding(value, size / scale, figure) || isRounding(value, size * scale, figure)),
    );
  /** 10% a year makes 1.21 in two. */
  const compounded = known
    .filter(({ figure }) => figure.unit === PERCENT)
    .flatMap((given) => sizesOf(given).flatMap((size) => PERIODS.map((periods) => (1 + size / 100) ** periods)));
  const isOperand = (operand: Figure): boolean =>
    operand.values.some((value) => (value <= SMALL_COUNT && Number.isInteger(value)) || FACTORS.has(value)) ||
    sizes.some((size) => atAnyScale(operand, size)) ||
    compounded.some((size) => operand.values.some((value) => isRounding(value, size, operand)));
  const faultOf = new Map<Working, string | undefined>();
  // A calculation may build on an earlier one, and in a second pass on a later one.
  for (const working of [...workings, ...workings]) {
    if (faultOf.has(working) && !faultOf.get(working)) continue;
    const stranger = working.error ? undefined : working.operands.find((operand) => !isOperand(operand));
    const fault =
      working.error ?? (stranger && `"${stranger.text}" in ${working.shown} is not a figure that it cites.`);
    faultOf.set(working, fault);
    if (!fault) sizes.push(...working.results);
  }

  /** A bare number in prose is an operand only of a statement that speaks of the same thing. */
  const operands = known.filter(
    ({ figure, inTable, beside }) =>
      figure.unit ||
      figure.scale > 1 ||
      figure.kind === 'year' ||
      inTable ||
      foreign ||
      countShared(beside, statement.terms) > 0,
  );
  function isDerived(figure: Figure): boolean {
    if (figure.kind === 'year') return false;
    const readings = header === undefined ? figure.values : readingsOf(figure);
    for (const size of derivedFor(figure, operands, foreign || PER_PERIOD.test(`${header} ${statement.text}`)))
      if (size > 0 && states(figure, size, readings)) return true;
    return false;
  }

  const computed: Working[] = [];
  const derived: Figure[] = [];
  for (const figure of statement.figures) {
    if (givens.some((given) => isGiven(figure, given))) continue;
    if (isLoose(figure)) continue;
    const giving = workings.filter(({ results }) =>
      results.some((result) => atAnyScale(figure, result) || (figure.unit === PERCENT && states(figure, 100 * result))),
    );
    const sound = giving.filter((working) => !faultOf.get(working));
    if (sound.length > 0) {
      // Another sentence's result may round to this figure, or equal it. Of equals, the judge is shown all.
      const asWritten = sound.filter(({ results }) => figure.values.some((value) => results.includes(value)));
      computed.push(...(asWritten.length > 0 ? asWritten : sound));
      continue;
    }
    const wrong = giving.find(({ error }) => error);
    if (!wrong && isDerived(figure)) {
      derived.push(figure);
      continue;
    }
    // Another sentence's calculation may have the same result, and the fault must name this one's.
    const strangersIn = ({ operands: used }: Working): number => used.filter((one) => !isOperand(one)).length;
    const [shown] = wrong ? [wrong] : giving.toSorted((a, b) => strangersIn(a) - strangersIn(b));
    const reason = `"${figure.text}" is not in the quotes that it cites, at that scale and unit, and does not follow from their figures in one step.`;
    return { veto: (shown && faultOf.get(shown)) || reason, computed, derived };
  }
  return { computed, derived };
}
