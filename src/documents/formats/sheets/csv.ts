import { CsvError, type Options, parse } from 'csv-parse/sync';
import type { Content, NamedDocument } from '../../document.ts';
import { partlyRead, someOf } from '../../limits.ts';
import { textIn } from '../text.ts';
import { findTables, type Part, partMarkdown, type Row } from './tables.ts';

/** In a tie, the first wins: a comma may be a decimal one. */
const SEPARATORS = ['\t', ';', ',', '|'];
const SAMPLE = { records: 100, characters: 200_000 };
const OPTIONS: Options = { relax_quotes: true, relax_column_count: true, record_delimiter: '\n', ltrim: true };
/** Excel's way to name the separator. */
const DECLARED = /^"?sep=(.)"?(?=\n)/i;

/** The separator that gives the most records one length. */
function separatorOf(text: string): string {
  const sample = text.slice(0, SAMPLE.characters);
  const scores = SEPARATORS.map((delimiter) => {
    const records = parse(sample, {
      ...OPTIONS,
      delimiter,
      to: SAMPLE.records,
      skip_empty_lines: true,
      skip_records_with_error: true,
    });
    const counts = new Map<number, number>();
    for (const { length } of records) if (length > 1) counts.set(length, (counts.get(length) ?? 0) + 1);
    const isOneColumn =
      records[0]?.length === 1 && records.slice(1).every((cells) => /^-?[\d.]+(,\d+)?$/.test(cells.join(delimiter)));
    return isOneColumn ? 0 : Math.max(0, ...counts.values());
  });
  return SEPARATORS[scores.indexOf(Math.max(...scores))] as string;
}

function rowsOf(records: string[][]): Row[] {
  const rows: Row[] = [];
  let [number, afterGap] = [1, false];
  for (const record of records) {
    // `="007"` is how an export keeps Excel from dropping the zeros.
    const cells = record.map((cell) => cell.trim().replace(/^="(.*)"$/, '$1'));
    const isEmpty = !cells.some(Boolean);
    if (!isEmpty) rows.push({ number, cells, afterGap });
    afterGap = isEmpty;
    number += record.join('').split('\n').length;
  }
  return rows;
}

/** Text outside the tables stays as many lines below the last row as it is in the file, so that its line is known too. */
function markdownOf(parts: Part[]): string {
  let [text, line] = ['', 1];
  for (const [index, part] of parts.entries()) {
    const rows = 'cells' in part ? [part] : [...part.header, ...part.body];
    const least = index === 0 ? 0 : 'body' in (parts[index - 1] as Part) ? 2 : 1;
    text += '\n'.repeat(Math.max(least, (rows[0]?.number ?? 0) - line)) + partMarkdown(part, 'Line');
    line = rows.at(-1)?.number ?? line;
  }
  return text;
}

export function readCsv(document: NamedDocument): Content {
  const { text: source, warnings } = textIn(document);
  const text = source.replace(DECLARED, '');
  const options = { ...OPTIONS, delimiter: DECLARED.exec(source)?.[1] ?? separatorOf(text) };
  const warn = (reason: string): void => void warnings.push(partlyRead(document.name, reason));
  let records: string[][];
  try {
    records = parse(text, options);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    warn(
      'has a quotation mark that is never closed, so quotation marks were read as text. Check that its columns line up.',
    );
    records = parse(text, { ...options, quote: false });
  }
  const parts = findTables(rowsOf(records), document.name);
  const overlong = parts.flatMap((part) => {
    const width = 'body' in part ? part.header.at(-1)?.cells.length : undefined;
    return 'body' in part && width ? part.body.filter(({ cells }) => cells.findLastIndex(Boolean) >= width) : [];
  });
  if (overlong.length > 0) {
    const lines = someOf(overlong.map(({ number }) => number));
    warn(
      `has more values than column names on line ${lines}, so they may stand under the wrong names. Put quotation marks around a value that holds the separator.`,
    );
  }
  return { format: 'csv', text: markdownOf(parts), warnings };
}
