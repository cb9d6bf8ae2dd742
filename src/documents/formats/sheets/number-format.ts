// A cell's number as the spreadsheet shows it.
import { format, getFormatFromId, getFormatInfo, isValidFormat } from 'numfmt';

/** The days from 1900 to 1904, where the dates of some workbooks start. */
const DAYS_TO_1904 = 1462;

/** Excel shows ten digits, but a long whole number is an id or an amount, which `1.2E+11` would lose. */
const general = (value: number): string =>
  String(Number(value.toPrecision(Math.min(15, Math.max(10, Math.ceil(Math.log10(Math.abs(value) + 1)) + 2)))));

/** A format that follows the reader's own country gives ISO dates and no currency, since a guess could be wrong. */
export const builtInFormat = (id: number): string =>
  (getFormatFromId(id) || 'General').replace('m/d/yyyy', 'yyyy-mm-dd').replaceAll('$', '');

export function displayNumber(value: number, pattern: string, from1904 = false): string {
  if (/^(general|@|)$/i.test(pattern) || !isValidFormat(pattern)) return general(value);
  const { isDate, type } = getFormatInfo(pattern);
  const shift = from1904 && isDate && type !== 'time' ? DAYS_TO_1904 : 0;
  return format(pattern, value + shift, { throws: false }).trim();
}
