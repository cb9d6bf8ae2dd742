// What one step of arithmetic makes of the given figures. Writers seldom show such a step.
import type { Figure } from './find.ts';
import type { Given } from './given.ts';
import { isMoney, PERCENT, TIMES, type Unit } from './numbers.ts';

/** Days in a week, months in a year and the like. */
const PERIODS = [4, 7, 12, 24, 30, 52, 60, 365];
const MOST_OPERANDS = 80;
/** With more figures than this, some three of them add up to nearly anything. */
const MOST_FOR_SUMS_OF_THREE = 12;

interface Operand {
  /** In the base unit of its dimension. */
  size: number;
  unit?: Unit;
  inTable: boolean;
}

const operandsOf = ({ figure: { values, unit }, scales, captioned, inTable }: Given): Operand[] =>
  scales
    .slice(0, captioned ? 1 : 2)
    .map((scale) => ({ size: (values[0] ?? 0) * scale * (unit?.factor ?? 1), unit, inTable }));

/** Tables write the currency in their first row only. */
const alike = (a?: Unit, b?: Unit): boolean =>
  a?.dimension === b?.dimension || (!a && isMoney(b)) || (!b && isMoney(a));

function* shares(operands: Operand[]): Generator<number> {
  for (const a of operands) {
    if (a.unit === PERCENT) yield Math.abs(100 - a.size);
    if (a.unit === TIMES) yield* [100 * Math.abs(a.size - 1), 100 * (1 - 1 / a.size), 100 / a.size];
    for (const b of operands) {
      if (a === b || !alike(a.unit, b.unit)) continue;
      yield* [(100 * a.size) / b.size, 100 * Math.abs(a.size / b.size - 1)];
      if (a.unit === PERCENT) yield* [a.size + b.size, a.size - b.size];
    }
  }
}

function* multiples(operands: Operand[]): Generator<number> {
  for (const a of operands) {
    if (a.unit === PERCENT) yield* [1 + a.size / 100, 1 - a.size / 100, 100 / (100 - a.size)];
    for (const b of operands) if (a !== b && alike(a.unit, b.unit)) yield a.size / b.size;
  }
}

function* amounts(operands: Operand[], unit: Unit | undefined, periods: number[]): Generator<number> {
  // A bare number in prose is a count. In a table it may be money whose sign stands in the first row.
  const like = operands.filter((operand) => !unit || (alike(operand.unit, unit) && (operand.unit || operand.inTable)));
  for (const [at, a] of like.entries()) {
    for (const period of periods) yield* [a.size * period, a.size / period];
    for (const b of operands) {
      if (a === b) continue;
      if (b.unit === PERCENT) {
        const share = b.size / 100;
        yield* [share, 1 + share, 1 - share].flatMap((factor) => [a.size * factor, a.size / factor]);
      }
      const count = b.size / (b.unit?.factor ?? 1);
      // Euros by euros are not euros.
      if (!unit || !b.unit || !alike(b.unit, unit)) yield* [a.size * count, a.size / count];
      if (like.includes(b) && alike(a.unit, b.unit)) yield* [a.size + b.size, a.size - b.size, (a.size + b.size) / 2];
    }
    if (like.length > MOST_FOR_SUMS_OF_THREE) continue;
    for (const [next, b] of like.slice(at + 1).entries()) {
      for (const c of like.slice(at + next + 2)) yield a.size + b.size + c.size;
    }
  }
  yield like.reduce((sum, { size }) => sum + size, 0);
}

function* temperatures(operands: Operand[], unit: Unit): Generator<number> {
  for (const { size, unit: from } of operands) {
    if (from?.dimension === 'Celsius' && unit.dimension === 'Fahrenheit')
      yield* [32 + size * 1.8, Math.abs(32 - size * 1.8), size * 1.8];
    if (from?.dimension === 'Fahrenheit' && unit.dimension === 'Celsius')
      yield* [Math.abs(size - 32) / 1.8, size / 1.8];
  }
}

/** The values, in the unit of `wanted` and without its scale, that follow from `givens` in one step. `perPeriod` allows a year's for a month's. */
export function* derivedFor({ unit }: Figure, givens: Given[], perPeriod: boolean): Generator<number> {
  const operands = givens
    .filter(({ figure }) => figure.kind === 'amount')
    .slice(0, MOST_OPERANDS)
    .flatMap(operandsOf);
  if (unit === PERCENT) return yield* shares(operands);
  if (unit === TIMES) return yield* multiples(operands);
  if (unit?.dimension === 'points') {
    for (const points of shares(operands)) yield points / unit.factor;
    return;
  }
  for (const size of amounts(operands, unit, perPeriod ? PERIODS : [])) yield size / (unit?.factor ?? 1);
  if (unit) yield* temperatures(operands, unit);
  // A table's cell, or a word of another language, may leave the unit unseen.
  else yield* shares(operands);
  if (unit && unit.dimension !== 'time') return;
  const years = givens.flatMap(({ figure }) => (figure.kind === 'year' ? figure.values : [])).slice(0, MOST_OPERANDS);
  for (const from of years) for (const to of years) yield* [to - from, to - from + 1];
}
