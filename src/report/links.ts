import type { Learning, Source } from '../domain/result.ts';
import { plainText } from '../text/text.ts';
import { literal } from './inline.ts';

const FRAGMENT_WORDS = 4;

/** The start and end of a quote, as a browser finds them. A match cannot cross a table's cells or a list's items. */
function textFragment(quote: string): string {
  const stretches = quote
    .split(/\||\n\s*\n|\n\s*(?:[-*+]|\d+\.) /)
    .map((stretch) => plainText(stretch).split(' '))
    .filter(([word]) => word);
  const [first = [], last = first] = [stretches[0], stretches.at(-1)];
  const isShort = stretches.length <= 1 && first.length <= 2 * FRAGMENT_WORDS;
  const ends = isShort ? [first] : [first.slice(0, FRAGMENT_WORDS), last.slice(-FRAGMENT_WORDS)];
  const encode = (words: string[]): string =>
    encodeURIComponent(Buffer.from(words.join(' ')).toString()).replaceAll('-', '%2D');
  return `:~:text=${ends.map(encode).join(',')}`;
}

/** The part of an address, after its `#`, that opens a page at a learning's quote. */
export const fragmentAt = ({ location, quote }: Learning): string =>
  location && 'page' in location ? `page=${location.page}` : textFragment(quote);

/** A link to a source. With a learning, it opens the page at the quote. An attachment has no address to open. */
export function sourceLink({ url, title }: Pick<Source, 'url' | 'title'>, at?: Learning): string {
  const label = literal(title.slice(0, 200) || url);
  const place = at?.location && ('page' in at.location ? `, page ${at.location.page}` : `, line ${at.location.line}`);
  const target = URL.parse(url);
  if (!target || !/^(https?|file):$/.test(target.protocol)) return `${label}${place ?? ''}`;
  if (at) target.hash = fragmentAt(at);
  const address = target.href.replace(/[()[\]\\|`]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
  return `[${label}](${address})${place ?? ''}`;
}

export const describeLocation = (location: Learning['location']): string =>
  location ? `, ${Object.entries(location).flat().join(' ')}` : '';
