// Evaluates the arithmetic that a writer shows for a computed figure.

import { read } from '../wording.ts';
import type { Figure } from './find.ts';
import { PERCENT, valuesOf } from './numbers.ts';
import { isRounding, readingsOf } from './rounding.ts';

export interface Calculation {
  expression: string;
  result: string;
}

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
