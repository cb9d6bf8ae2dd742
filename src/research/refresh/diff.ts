// Two versions of a page, sentence by sentence. Pure. Markup, link targets and line breaks are no difference.
import type { Span, StoredPage } from '../../domain/pages.ts';
import { contextOf, formOf, headingPathAt, placeOf, readContext } from '../../text/context.ts';
import { splitSentences } from '../../text/sentences.ts';
import { oneLine, plainText } from '../../text/text.ts';

/** Where a quote is now. It has `moved` if it stands under other headings, or its table has another head. */
export interface Located extends Span {
  moved: boolean;
}

/** A page's words in one string, and the sentence that starts and that ends at each boundary in it. */
interface Wording {
  words: string;
  starts: Map<number, number>;
  ends: Map<number, number>;
}

const LONGEST_PASSAGE = 1200;

const wordsIn = ({ text }: StoredPage, { start, end }: Span): string =>
  oneLine(plainText(text.slice(start, end)).normalize('NFC').replaceAll('|', ' '));

const wordings = new WeakMap<StoredPage, Wording>();

function wordingOf(page: StoredPage): Wording {
  const known = wordings.get(page);
  if (known) return known;
  const wording: Wording = { words: '', starts: new Map(), ends: new Map() };
  for (const sentence of splitSentences(page.text, page.format)) {
    const words = wordsIn(page, sentence);
    if (!words) continue;
    wording.starts.set(wording.words.length, sentence.start);
    wording.words += `${words} `;
    wording.ends.set(wording.words.length, sentence.end);
  }
  wordings.set(page, wording);
  return wording;
}

/** As whole sentences only: "It is no longer true that X." does not say X. */
function occurrences(from: StoredPage, quote: Span, to: StoredPage): Span[] {
  const sentences = splitSentences(from.text, from.format, quote).map((sentence) => wordsIn(from, sentence));
  const wanted = `${sentences.filter(Boolean).join(' ')} `;
  const text = from.text.slice(quote.start, quote.end);
  const { words, starts, ends } = wordingOf(to);
  const found: Span[] = [];
  for (let at = words.indexOf(wanted); at >= 0; at = words.indexOf(wanted, at + 1)) {
    const [start, end] = [starts.get(at), ends.get(at + wanted.length)];
    if (start === undefined || end === undefined) continue;
    const inside = to.text.slice(start, end).indexOf(text);
    found.push(inside < 0 ? { start, end } : { start: start + inside, end: start + inside + text.length });
  }
  return found;
}

function standsAlike(from: StoredPage, quote: Span, to: StoredPage, found: Span): boolean {
  // One reader repeats the title as a heading, and another does not.
  const settingOf = (page: StoredPage, span: Span): string =>
    [
      ...headingPathAt(page.text, page.format, span.start),
      ...(formOf(page, span) === 'rows' ? readContext(contextOf(page, span)).lines : []),
    ]
      .map((line) => oneLine(line.replaceAll('|', ' ')))
      .filter((line) => line !== oneLine(from.title))
      .join('\n');
  if (settingOf(from, quote) !== settingOf(to, found)) return false;
  // A label above a quote may be a term or only a byline. It counts while the page still has it.
  const labelOf = (page: StoredPage, { start }: Span): string =>
    placeOf({ ...page, title: from.title }, start).at(-1) ?? '';
  const label = labelOf(from, quote);
  const isHeading = label === oneLine(from.title) || headingPathAt(from.text, from.format, quote.start).includes(label);
  return isHeading || label === labelOf(to, found) || !wordingOf(to).words.includes(label);
}

/** Where `to` says what this quote of `from` says, if it does. */
export function locate(from: StoredPage, quote: Span, to: StoredPage): Located | undefined {
  if (from.hash === to.hash) return { start: quote.start, end: quote.end, moved: false };
  const found = occurrences(from, quote, to);
  const inPlace = found.find((span) => standsAlike(from, quote, to, span));
  const span = inPlace ?? found[0];
  return span && { ...span, moved: !inPlace };
}

/** The runs of sentences that the old text did not have, or had only in a quote that is now `broken`. */
export function newSpans(old: StoredPage, page: StoredPage, broken: Span[]): Span[] {
  if (page.hash === old.hash) return [];
  const isSettled = ({ start, end }: Span): boolean => !broken.some((quote) => quote.start < end && start < quote.end);
  const settled = splitSentences(old.text, old.format).filter(isSettled);
  const known = new Set(settled.map((sentence) => wordsIn(old, sentence)));
  const spans: Span[] = [];
  let open: Span | undefined;
  for (const { start, end } of splitSentences(page.text, page.format)) {
    if (known.has(wordsIn(page, { start, end }))) open = undefined;
    else if (open && end - open.start < LONGEST_PASSAGE) open.end = end;
    else open = spans[spans.push({ start, end }) - 1];
  }
  return spans;
}
