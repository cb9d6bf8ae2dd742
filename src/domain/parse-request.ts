import { readDataSchema } from './data-schema.ts';
import { usageError } from './errors.ts';
import { allowsDate, DAY_MS, isUrl } from './filters.ts';
import { asWritten, parseOptions, type Spell, shown } from './parse-options.ts';
import { admittingCustom, type RequestOptions, requestSchema } from './request.ts';
import { normalTableOptions } from './table.ts';

/** A host without its `www.`, or the full URL when the entry has a path. */
function normalPlace(place: string, option: string): string {
  const address = isUrl(place) ? place : `https://${place.replace(/^\*?\./, '')}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const host = url?.hostname.replace(/\.$/, '').replace(/^www\.(?=.+\.)/, '') ?? '';
  // A lone word such as "wikipedia" would match no page, while "gov" and ".museum" are top-level domains.
  const complete = /[.:]|^localhost$|^[a-z]{2,3}$/.test(host) || /^\*?\./.test(place);
  if (
    !url ||
    url.pathname.startsWith('//') ||
    url.username ||
    !complete ||
    !/^([a-z\d_][\w-]*(\.[\w-]+)*|\[.+\])$/.test(host)
  ) {
    throw usageError(`${option} takes hosts such as nasa.gov, or full URLs, not ${shown(place)}.`);
  }
  url.hash = '';
  return url.pathname === '/' && !url.search ? host : url.href;
}

export function normalDomains(given: string[], option: string): string[] {
  // A comma separates entries, unless it is inside a URL's path.
  const entries = given.flatMap((entry) => entry.split(/[^/]\/[^/,]/.test(entry) ? /,(?=\s|-?https?:)/i : ','));
  const domains = entries.map((entry) => {
    const denied = entry.trim().startsWith('-');
    const place = normalPlace(entry.trim().slice(denied ? 1 : 0), option);
    if (denied && place === 'sec') throw usageError(`${option} cannot deny "sec". To leave out filings, deny sec.gov.`);
    return denied ? `-${place}` : place;
  });
  const denied = domains.find((entry) => entry.startsWith('-'));
  const allowed = domains.find((entry) => entry !== 'sec' && !entry.startsWith('-'));
  if (denied && allowed) {
    throw usageError(
      `${option} mixes allowed (${allowed}) and denied (${denied}) entries. Give only hosts to allow, or only hosts to deny with a - prefix.`,
    );
  }
  // Splitting at commas may have taken the list past its limit.
  return parseOptions(requestSchema.pick({ domains: true }), { domains: [...new Set(domains)] }, () => option).domains;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

const isoDate = (year: string, month: string | number, day: string): string =>
  `${year}-${String(month).padStart(2, '0')}-${day.padStart(2, '0')}`;

/** Every day that the text could mean, whether or not the calendar has it. */
function readingsOf(text: string): string[] {
  const [, year, month = '', day = ''] = text.match(/^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[t ]\d\d:\d\d\S*)?$/) ?? [];
  if (year) return [isoDate(year, month, day)];
  const [, first = '', second = '', lastYear] = text.match(/^(\d\d?)[-/.](\d\d?)[-/.](\d{4})$/) ?? [];
  if (lastYear) return [isoDate(lastYear, first, second), isoDate(lastYear, second, first)];
  const { groups } =
    text.match(/^(?<name>[a-z]{3,})\.? (?<day>\d\d?)(st|nd|rd|th)?,? (?<year>\d{4})$/) ??
    text.match(/^(?<day>\d\d?)(st|nd|rd|th)? (?<name>[a-z]{3,})\.?,? (?<year>\d{4})$/) ??
    {};
  if (!groups?.year || !groups.day) return [];
  return [isoDate(groups.year, MONTHS.findIndex((name) => name.startsWith(groups.name ?? '')) + 1, groups.day)];
}

function normalDate(text: string | undefined, option: string): string | undefined {
  if (text === undefined) return undefined;
  const readings = readingsOf(text.trim().toLowerCase());
  const [date, other] = new Set(readings.filter((day) => new Date(day).toJSON()?.startsWith(day)));
  if (other) throw usageError(`${option} ${shown(text)} is ambiguous. Write ${date} or ${other}.`);
  if (date) return date;
  const cause = readings.length > 0 ? 'is not a day in the calendar' : 'is not a whole date';
  throw usageError(`${option} ${shown(text)} ${cause}. Write it as YYYY-MM-DD, such as 2025-03-31.`);
}

function refuseEmptyWindow({ after, before, recency }: RequestOptions, spell: Spell): void {
  const now = new Date();
  if (after && before && after > before) {
    throw usageError(`${spell('after')} ${after} is later than ${spell('before')} ${before}. Swap them.`);
  }
  // A day's grace, since it is already tomorrow in some time zones.
  if (after && Date.parse(after) > now.getTime() + DAY_MS) {
    throw usageError(`${spell('after')} ${after} is in the future, so no page can match. Give an earlier date.`);
  }
  if (before && !allowsDate({ allow: [], deny: [], recency }, before, now)) {
    throw usageError(
      `No page is from the last ${recency} (${spell('recency')}) and from ${before} or earlier (${spell('before')}). Drop one of them.`,
    );
  }
}

/** The request options from any face, in normal form. Throws a usage error that names the option as `spell` does. */
export function parseRequest(input: unknown, spell: Spell = asWritten): RequestOptions {
  const given = parseOptions(admittingCustom(requestSchema, input), input, spell);
  if (given.from.some((place) => !place.trim())) {
    throw usageError(`${spell('from')} has an empty entry. Give a file, a folder or a URL.`);
  }
  const options = {
    ...given,
    ...normalTableOptions(given, spell),
    search: given.search?.length ? [...new Set(given.search)] : undefined,
    plan: given.plan?.length ? given.plan : undefined,
    formats: [...new Set(given.formats)],
    domains: normalDomains(given.domains, spell('domains')),
    after: normalDate(given.after, spell('after')),
    before: normalDate(given.before, spell('before')),
  };
  refuseEmptyWindow(options, spell);
  if (options.schema) readDataSchema(options.schema, spell('schema'));
  return options;
}
