// Finds a date in text, as ISO 8601. A date that could mean two days is no date.
import { DAY_MS } from '../domain/filters.ts';
import { oneLine } from './text.ts';

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)$/;
const YEAR_FIRST = /(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)|^(\d{4})(\d\d)(\d\d)(?:T|$)/;
const YEAR_LAST = /(?<![\d.])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|(?<=\d\d\.\d\d\.)\d\d)(?!\.?\d)/;
const DAY_THEN_MONTH = /(?<!\d)(\d\d?)(?:\.|st|nd|rd|th|er|º)?[ -]?(?:de |of )?(\p{L}{3,12})\.?,?[ -](?:de )?(\d{4})/u;
const MONTH_THEN_DAY = /(?<!\p{L})(\p{L}{3,12})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})/u;
const LANGUAGES = 'en de fr es pt it nl pl cs sv da nb fi tr ro id ru uk el ar de-AT'.split(' ');

const monthNames = new Map<string, string[]>();

/** As they are written inside a date, which in Slavic languages is not how they stand alone. */
function monthsIn(language: string): string[] {
  let names = monthNames.get(language);
  if (!names) {
    const format = new Intl.DateTimeFormat(language, { day: 'numeric', month: 'long', calendar: 'gregory' });
    names = Array.from({ length: 12 }, (_, month) =>
      format
        .format(new Date(2000, month, 15))
        .replace(/\bde\b|\P{L}/gu, '')
        .toLowerCase(),
    );
    monthNames.set(language, names);
  }
  return names;
}

function monthNamed(word: string): number {
  for (const language of LANGUAGES) {
    const index = monthsIn(language).findIndex((name) => name.startsWith(word.toLowerCase()));
    if (index >= 0) return index + 1;
  }
  return Number.NaN;
}

function dayOf(year: unknown, month: unknown, day: unknown): string | null {
  const date = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)));
  const exists = date.getUTCMonth() === Number(month) - 1 && date.getUTCDate() === Number(day);
  // Placeholders such as 0001-01-01 and 1970-01-01 are common, and nothing was published in the future.
  const plausible = Number(year) > 1970 && date.getTime() < Date.now() + 2 * DAY_MS;
  return exists && plausible ? date.toISOString().slice(0, 10) : null;
}

function yearLast(text: string, language: string): string | null {
  const [, first, separator, second, digits] = YEAR_LAST.exec(text) ?? [];
  if (!digits) return null;
  const year = digits.padStart(4, '20');
  const dayFirst = dayOf(year, second, first);
  const monthFirst = dayOf(year, first, second);
  if (separator === '.' || /^(?!en)\w|^en-(gb|au|nz|ie|in)/i.test(language)) return dayFirst;
  return dayFirst && monthFirst && dayFirst !== monthFirst ? null : (dayFirst ?? monthFirst);
}

function withMonthName(text: string): string | null {
  const dayFirst = DAY_THEN_MONTH.exec(text);
  const monthFirst = MONTH_THEN_DAY.exec(text);
  return (
    (monthFirst && dayOf(monthFirst[3], monthNamed(monthFirst[1] ?? ''), monthFirst[2])) ??
    (dayFirst && dayOf(dayFirst[3], monthNamed(dayFirst[2] ?? ''), dayFirst[1]))
  );
}

/** The time of day is kept only with its zone. `language` settles whether 03/04/2024 starts with the day. */
export function dateIn(raw: string, language = ''): string | null {
  const text = oneLine(raw);
  const [year, month, day] = YEAR_FIRST.exec(text)?.slice(1).filter(Boolean) ?? [];
  const date = dayOf(year, month, day) ?? withMonthName(text) ?? yearLast(text, language);
  const [, , time, zone] = TIMESTAMP.exec(text) ?? [];
  const moment = `${date}T${time}${zone?.replace(/(\d\d)(\d\d)/, '$1:$2')}`;
  return date && zone && !Number.isNaN(Date.parse(moment)) ? moment : date;
}
