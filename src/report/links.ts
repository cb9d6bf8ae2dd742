import type { Learning, Source } from '../domain/result.ts';
import { plainText } from '../text/text.ts';
import { literal } from './inline.ts';

const FRAGMENT_WORDS = 4;

/** The start and end of a quote, as a browser finds them. A match cannot cross a table's cells, a list's items or a footnote's marker. */
function textFragment(quote: string): string {
  const stretches = quote
    .split(/\[\^[^\s\]]{1,9}\]:?|\||\n\s*\n|\n\s*(?:[-*+]|\d+\.) /)
    .map((stretch) => plainText(stretch).split(' '))
    .filter(([word]) => word);
  const [first = [], last = first] = [stretches[0], stretches.at(-1)];
  const isShort = stretches.length <= 1 && first.length <= 2 * FRAGMENT_WORDS;
  const ends = isShort ? [first] : [first.slice(0, FRAGMENT_WORDS), last.slice(-FRAGMENT_WORDS)];
  const encode = (words: string[]): string => encoded(words.join(' ')).replaceAll('-', '%2D');
  return `:~:text=${ends.map(encode).join(',')}`;
}

const encoded = (text: string): string => encodeURIComponent(Buffer.from(text).toString());

/** The part of an address, after its `#`, that opens a document at a learning's quote. Each program has its own form. */
export function fragmentAt({ location, quote }: Pick<Learning, 'location' | 'quote'>, url = ''): string {
  const path = url.replace(/[?#].*/s, '');
  const isOpenDocument = /\.o[dt][sp]$/i.test(path);
  if (!location) return textFragment(quote);
  if ('page' in location) return `page=${location.page}`;
  if ('slide' in location) return `${isOpenDocument ? 'Slide%20' : ''}${location.slide}`;
  if ('line' in location) return /\.[ct]sv$/i.test(path) ? `row=${location.line}` : textFragment(quote);
  return `'${encoded(location.sheet.replaceAll("'", "''"))}'${isOpenDocument ? '.' : '!'}A${location.row ?? 1}`;
}

/** Where a source opens, at a learning's quote if one is given. An attachment has no address to open. */
export function quoteAddress(url: string, at?: Learning): string | undefined {
  const target = URL.parse(url);
  if (!target || !/^(https?|file):$/.test(target.protocol)) return undefined;
  if (at) target.hash = fragmentAt(at, url);
  return target.href;
}

/** A link to a source. With a learning, it opens the page at the quote. */
export function sourceLink({ url, title }: Pick<Source, 'url' | 'title'>, at?: Learning): string {
  const label = literal(title.slice(0, 200) || url);
  const place = at?.location ? `, ${literal(describeLocation(at.location).slice(2))}` : '';
  const target = quoteAddress(url, at);
  if (!target) return `${label}${place}`;
  const address = target.replace(/[()[\]\\|`]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
  return `[${label}](${address})${place}`;
}

/** Such as ", sheet Fees, row 12". The database does not keep the order of an object's keys. */
export function describeLocation(location: Learning['location']): string {
  const fields = Object.entries(location ?? {}).sort(([a], [b]) => Number(a === 'row') - Number(b === 'row'));
  return fields.map(([name, value]) => `, ${name} ${value}`).join('');
}
