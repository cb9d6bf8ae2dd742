import type { Figure } from './find.ts';
import { valuesOf } from './numbers.ts';

/** Every value that a figure's digits have in some language: 1.200 is 1.2 and 1,200. */
export const readingsOf = ({ values, digits }: Figure): number[] => [
  ...new Set([...values, ...(digits ? valuesOf(digits, true) : [])]),
];

/** Whether an honest writer might put `stated` for `actual`. Both are in the scale and unit of `figure`, the written one. */
export function isRounding(stated: number, actual: number, { bound, spelled }: Figure): boolean {
  if (!Number.isFinite(actual)) return false;
  const gap = Math.abs(stated - actual);
  if (gap <= 1e-9 * actual) return true;
  const error = gap / actual;
  if (bound === 'about' || spelled) return error <= 0.15 || (gap <= 0.5 && error <= 0.35);
  if (bound === 'above' || bound === 'at least') return actual > stated * 0.95 && actual < stated * 2;
  if (bound) return actual < stated * 1.05 && actual > stated / 3;
  const [whole = '', decimals = ''] = String(stated).split('.');
  if (decimals) return gap < 0.999 * 10 ** -decimals.length && error <= 0.25;
  const zeros = whole.length - whole.replace(/0+$/, '').length;
  return (gap <= 0.5 && error <= 0.25) || (gap <= 10 ** zeros / 2 && error <= 0.03);
}
