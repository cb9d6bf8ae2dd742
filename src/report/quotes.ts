// A quote as its reader needs it: rows under their header and unit, code with its lines.
import type { Learning } from '../domain/result.ts';
import { type QuoteForm, readContext } from '../text/context.ts';
import { plainText } from '../text/text.ts';
import { codeBlock, inert, literal, markers } from './inline.ts';

export type Quoted = Learning & { form: QuoteForm };

const IS_RULE = /^[-:|+\s]*$/;

const NUMBERING = /^(?:Row|Line)$/;

const cellsOf = (row: string, shown = inert): string[] =>
  row
    .trim()
    .replace(/^\||(?<!\\)\|$/g, '')
    .split(/(?<!\\)\|/)
    .map((cell) => shown(cell));

/** Header rows, as one name for each column. */
function headerOf(rows: string[], shown = inert): string[] {
  const [top = [], ...below] = rows.map((row) => cellsOf(row, shown));
  return top.map((cell, at) => [...new Set([cell, ...below.map((row) => row[at])])].join(' ').trim());
}

/** Quoted rows as plain words, for where no table can stand: `Rent: $900 (2024); $950 (2025)`. */
export function rowsAsWords({ quote, context, location }: Pick<Learning, 'quote' | 'context' | 'location'>): string {
  const header = headerOf(
    readContext(context).lines.filter((line) => line.includes('|')),
    plainText,
  );
  // The reader of a spreadsheet adds a first column, of the rows' numbers.
  const first = Number(
    NUMBERING.test(header[0] ?? '') && Boolean(location && ('row' in location || 'line' in location)),
  );
  function words(row: string): string {
    const cells = cellsOf(row, plainText).map((text, at) => ({ text, name: header[at] }));
    const [label, ...values] = cells.slice(first).filter(({ text }) => text);
    const named = values.map(({ text, name }) => (name && cells.length - first > 2 ? `${text} (${name})` : text));
    return [label?.text, named.join('; ')].filter(Boolean).join(': ');
  }
  return quote
    .split('\n')
    .filter((row) => !IS_RULE.test(row))
    .map(words)
    .join('. ');
}

/** Cells of safe Markdown. The first row is the header. */
export function markdownTable(rows: string[][]): string {
  const width = Math.max(...rows.map(({ length }) => length));
  const [header, ...body] = rows.map((row) => {
    const cells = Array.from({ length: width }, (_, at) => (row[at] ?? '').replace(/(?<!\\)\|/g, '\\|'));
    return `| ${cells.join(' | ')} |`;
  });
  return [header, `|${'---|'.repeat(width)}`, ...body].join('\n');
}

/** Quotes from one table, as that table: its caption, its header, their rows and its notes. */
export function rowsInTable(quotes: Quoted[], { cited }: { cited: boolean }): string {
  const { lines } = readContext(quotes[0]?.context ?? '');
  const headerRows = lines.filter((line) => line.includes('|'));
  const headerAt = headerRows[0] ? lines.indexOf(headerRows[0]) : lines.length;
  const header = headerOf(headerRows);
  const rows = quotes.flatMap(({ id, quote }) =>
    quote
      .split('\n')
      .filter((row) => !IS_RULE.test(row))
      .map((row) => cellsOf(row).map((cell, at) => (cited && at === 0 ? `${cell}${markers([id])}` : cell))),
  );
  const [caption, notes] = [lines.slice(0, headerAt), lines.slice(headerAt + headerRows.length)];
  const table = markdownTable(header.length > 0 ? [header, ...rows] : rows);
  return [literal(caption.join(' ')), table, literal(notes.join(' '))].filter(Boolean).join('\n\n');
}

/** The heading or term that a quote stands under, without its number. */
const topicOf = ({ context }: Pick<Learning, 'context'>): string =>
  withoutNumbering(readContext(context).place.at(-1) ?? '');

export const withoutNumbering = (heading: string): string =>
  heading.replace(/^(?:Chapter |[A-Z]\.)?\d+(?:\.\d+)*\.\s+/, '');

const inOneTable = (a: Quoted, b: Quoted): boolean =>
  a.form === 'rows' && b.form === 'rows' && a.sourceId === b.sourceId && a.context === b.context;

/** Each quote word for word, with its footnote's marker. */
export function listQuotes(quotes: Quoted[], withTopics: boolean): string {
  const parts = quotes.map((learning, at) => {
    const { id, form, quote } = learning;
    const topic = withTopics && inert(topicOf(learning));
    const lead = topic ? `**${topic}:** ` : '';
    if (form === 'prose') return `- ${lead}${inert(quote)}${markers([id])}`;
    if (form === 'code') return `\n${lead && `${lead}\n\n`}${codeBlock(quote)}\n\n${markers([id])}\n`;
    if (quotes.slice(0, at).some((earlier) => inOneTable(earlier, learning))) return '';
    const rows = quotes.filter((other) => inOneTable(other, learning)).sort((a, b) => a.start - b.start);
    return `\n${lead}${rowsInTable(rows, { cited: true }).replace(/^\|/, '\n\n|')}\n`;
  });
  return parts.filter(Boolean).join('\n').trim();
}
