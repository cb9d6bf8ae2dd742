// What words alone can tell of a cell: whether a quote names its row, and which quotes to show when there is no model.
import { read } from '../../checks/wording.ts';
import type { CellPlace } from '../../domain/table.ts';
import { readContext } from '../../text/context.ts';
import { termsOf } from '../../text/terms.ts';
import { fold, oneLine } from '../../text/text.ts';
import type { Citable } from '../findings.ts';

/** A word of a heading or a table's header counts for this much of one in the quote. */
const HEADING_CREDIT = 0.8;
const FIGURE_BONUS = 0.1;
/** A quote must have more than this share of the column's words: "monthly newsletter" is no "monthly price". */
const LEAST_SHARE = 0.5;
/** Of the scripts that put spaces between words, and the signs that make "C++" another name than "C". */
const WORD_PART = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}+#]/u;

type Quoted = Pick<Citable, 'quote' | 'context'>;

/** Whether the text has the name as whole words, or has each of its words in some form. */
export function names(text: string, name: string): boolean {
  const [whole, part] = [text, name].map((words) => fold(oneLine(words)).toLowerCase()) as [string, string];
  for (let at = whole.indexOf(part); part && at >= 0; at = whole.indexOf(part, at + 1)) {
    if (![whole[at - 1], whole[at + part.length]].some((next) => WORD_PART.test(next ?? ''))) return true;
  }
  if (!/^\p{L}{4,}(?: \p{L}{4,})*$/u.test(part)) return false;
  const [wanted, said] = [termsOf(name), new Set(termsOf(text))];
  return wanted.length === part.split(' ').length && wanted.every((term) => said.has(term));
}

/** A quote is about the row that it names. One that names none is about the row that its nearest heading names. */
function isAbout({ quote, context }: Quoted, row: string, rows: string[]): boolean {
  const { place, lines } = readContext(context);
  for (const text of [quote, ...lines.filter((line) => line.includes('|')), ...place.toReversed()]) {
    const named = rows.filter((name) => names(text, name));
    // "Aldmoor Pro" is not "Aldmoor", where both are rows.
    if (named.length > 0) return named.includes(row) && !named.some((other) => other !== row && names(other, row));
  }
  return false;
}

/** The quotes that have a cell's words, best first. For a document's row, the caller gives only that document's. */
export function quotesFor<One extends Quoted>(
  { row, column, document }: CellPlace,
  rows: string[],
  quotes: One[],
): One[] {
  const wanted = [...new Set(termsOf(column))];
  const scored = quotes.flatMap((one) => {
    const { place, lines } = readContext(one.context);
    const said = new Set(termsOf(one.quote));
    const above = new Set(
      [...place.slice(1).slice(-1), ...lines.filter((line) => line.includes('|'))].flatMap(termsOf),
    );
    const credit = wanted.reduce((sum, term) => sum + (said.has(term) ? 1 : above.has(term) ? HEADING_CREDIT : 0), 0);
    const share = credit / wanted.length;
    const bears = share > LEAST_SHARE && !one.quote.endsWith('?') && (document || isAbout(one, row, rows));
    return bears ? { one, score: share + (/\d/.test(one.quote) ? FIGURE_BONUS : 0) } : [];
  });
  return scored.sort((a, b) => b.score - a.score).map(({ one }) => one);
}

/** Whether both give amounts in one unit, or before one word, and have none of those in common. */
export function differInFigures(a: string, b: string): boolean {
  const [first = [], second = []] = [a, b].map((quote) => {
    const { text, figures } = read(quote);
    return figures
      .filter(({ kind }) => kind === 'amount')
      .map(({ unit, values, scale, end }) => ({
        measure: JSON.stringify(unit ?? termsOf(/^\s*\p{L}+/u.exec(text.slice(end))?.[0] ?? '')),
        amounts: values.map((value) => value * scale),
      }));
  });
  const pairs = first.flatMap((one) =>
    second.filter(({ measure }) => measure === one.measure).map((other) => [one, other]),
  );
  return (
    pairs.length > 0 && !pairs.some(([one, other]) => one?.amounts.some((amount) => other?.amounts.includes(amount)))
  );
}
