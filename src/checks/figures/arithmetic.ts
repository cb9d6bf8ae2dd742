// Evaluates the arithmetic behind a computed figure, from cited numbers only.

import { read } from '../wording.ts';
import { roundsTo } from './compare.ts';
import type { Figure } from './find.ts';
import { PERCENT, valuesOf } from './numbers.ts';
import { isRounding, readingsOf } from './rounding.ts';

export interface Calculation {
  expression: string;
  result: string;
}

/** For percentages, averages and changes of unit. Only 1 and 100 may also be added or subtracted. */
export const FACTORS = new Set([1, 2, 3, 4, 7, 8, 12, 24, 30, 52, 60, 100, 365, 1000, 1024, 3600, 8760, 1e6, 1e9]);
const LONGEST_EXPRESSION = 300;

type Token = string | Figure;

function tokensOf(expression: string): Token[] {
  const spaced = expression
    .replace(/=.*/s, '')
    .replace(/\*\*/g, '^')
    .replace(/[×·*]|(?<=[\d\s)])x(?=[\s(]*[\d$€£])/g, '*')
    .replace(/[−–]/g, '-')
    .replace(/÷|\/(?!\s*[a-z])/g, '÷');
  return spaced.split(/([-+*÷^()])/).flatMap((part): Token[] => {
    if (!part.trim()) return [];
    const figures = /^[-+*÷^()]$/.test(part) ? [] : read(part).figures;
    return figures.length === 1 ? figures : [part];
  });
}

/** NaN when the tokens are not an expression. */
function evaluate(tokens: Token[], worth: (operand: Figure) => number): number {
  let at = 0;
  const take = (...operators: string[]): Token | undefined =>
    operators.some((operator) => operator === tokens[at]) ? tokens[at++] : undefined;
  function factor(): number {
    if (take('-')) return -factor();
    const token = tokens[at++];
    let value = typeof token === 'object' ? worth(token) : Number.NaN;
    if (token === '(') value = sum() + (take(')') ? 0 : Number.NaN);
    return take('^') ? value ** factor() : value;
  }
  function product(): number {
    let value = factor();
    for (let operator = take('*', '÷'); operator; operator = take('*', '÷'))
      value = operator === '*' ? value * factor() : value / factor();
    return value;
  }
  function sum(): number {
    let value = product();
    for (let operator = take('+', '-'); operator; operator = take('+', '-'))
      value += operator === '+' ? product() : -product();
    return value;
  }
  const value = sum();
  return at === tokens.length ? value : Number.NaN;
}

/** The sizes that a figure can take in a formula: $2 million is 2 or 2,000,000, and 40% is 40 or 0.4. */
const sizesOf = ({ values, scale, unit }: Figure): number[] =>
  values.flatMap((value) => [value, value * scale, unit === PERCENT ? value / 100 : value]);

/** The result as a figure with its exact value, or why it cannot be used. `counts` are further factors to allow. */
export function calculate({ expression, result }: Calculation, cited: Figure[], counts: Figure[]): Figure[] | string {
  const tokens = expression.length > LONGEST_EXPRESSION ? [] : tokensOf(expression);
  const operands = tokens.filter((token) => typeof token === 'object');
  const known = cited.flatMap(sizesOf);
  const isCited = ({ values: [value = Number.NaN], scale }: Figure): boolean =>
    known.some((size) => Math.abs(size - value * scale) <= 1e-9 * size);
  const isConstant = (operand: Figure): boolean => {
    const [at, value] = [tokens.indexOf(operand), (operand.values[0] ?? 0) * operand.scale];
    return (
      value === 1 ||
      value === 100 ||
      ((FACTORS.has(value) || counts.some(({ values }) => values[0] === value)) &&
        [tokens[at - 1], tokens[at + 1]].some((token) => token === '*' || token === '÷'))
    );
  };
  const stranger = operands.find((operand) => !isCited(operand) && !isConstant(operand));
  if (stranger) return `"${stranger.text}" in ${expression} is not a cited figure.`;
  if (operands.length < 2 || !operands.some(isCited)) return `${expression} is not arithmetic on cited figures.`;

  const [stated] = read(result).figures;
  const full = ({ values: [value = 0], scale }: Figure): number => value * scale;
  // "2.4 - 1.6" may leave out the "billion" that both were cited with.
  const asCited = (operand: Figure): number => full(cited.find(({ values }) => values[0] === full(operand)) ?? operand);
  const outcomes = [
    evaluate(tokens, full),
    evaluate(tokens, asCited),
    evaluate(tokens, (operand) => full(operand) / (operand.unit === PERCENT ? 100 : 1)),
  ].map(Math.abs);
  if (!stated || !Number.isFinite(outcomes[0])) return `${expression} = ${result} cannot be evaluated.`;
  const rounded = { ...stated, unit: stated.unit ?? PERCENT };
  const exact = outcomes
    .flatMap((value) => [value, value / stated.scale, stated.unit === PERCENT ? value * 100 : value])
    .find((value) => stated.values.some((written) => roundsTo(value, written, rounded)));
  if (exact === undefined) return `${expression} is ${Number(outcomes[0]?.toPrecision(6))}, not ${result}.`;
  const figure: Figure = { ...stated, kind: 'amount', bound: undefined, values: [exact, ...stated.values] };
  if (stated.unit) return [figure];
  // A bare result takes whichever unit the sentence gives it, and a bare ratio may be told as a percentage.
  return [figure, { ...figure, unit: PERCENT, values: figure.values.map((value) => value * 100) }];
}

/** A calculation, evaluated. Whether its operands are cited is for each statement that uses it. */
export interface Working {
  shown: string;
  operands: Figure[];
  /** The result as it was written, and then its exact value. */
  results: number[];
  /** Why the result is wrong, if it is. */
  error?: string;
}

export function workOut({ expression, result }: Calculation): Working {
  const tokens = expression.length > LONGEST_EXPRESSION ? [] : tokensOf(expression);
  const operands = tokens.filter((token) => typeof token === 'object');
  const [stated] = read(result).figures;
  const working = { shown: `${expression} = ${result}`, operands, results: stated?.values ?? [] };
  // Operands may be written with a decimal comma, and with or without their scale or percent sign.
  const outcomes = [false, true].flatMap((foreign) => {
    const bare = ({ digits, values }: Figure): number => valuesOf(digits, foreign).at(-1) ?? values[0] ?? Number.NaN;
    return [
      evaluate(tokens, (operand) => bare(operand) * operand.scale),
      evaluate(tokens, (operand) => (bare(operand) * operand.scale) / (operand.unit === PERCENT ? 100 : 1)),
    ];
  });
  if (!stated || operands.length < 2 || !Number.isFinite(outcomes[0])) return { ...working, results: [] };
  const exact = outcomes
    .flatMap((value) => [1, 100, 1e-3, 1e-6, 1e-9, 1e-12, 1e3].map((factor) => Math.abs(value) * factor))
    .find((value) => readingsOf(stated).some((written) => isRounding(written, value, stated)));
  return exact === undefined
    ? { ...working, error: `${expression} is ${Number(outcomes[0]?.toPrecision(6))}, not ${result}.` }
    : { ...working, results: [...readingsOf(stated), exact] };
}
