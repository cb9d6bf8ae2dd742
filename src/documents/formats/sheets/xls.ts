// Excel 97 to 2003. Records and their layouts are those of [MS-XLS].
import { openCompoundFile } from '../../compound-file.ts';
import type { Content, NamedDocument } from '../../document.ts';
import { encrypted, partlyRead, unreadable } from '../../limits.ts';
import { builtInFormat, displayNumber } from './number-format.ts';
import { type Sheet, Workbook } from './workbook.ts';

const RECORD = {
  ...{ begin: 0x809, end: 0x0a, continued: 0x3c, password: 0x2f, from1904: 0x22, sheet: 0x85, strings: 0xfc },
  ...{ font: 0x31, format: 0x41e, style: 0xe0, row: 0x208, columns: 0x7d, merged: 0xe5, textBox: 0x1b6 },
  ...{
    sharedString: 0xfd,
    label: 0x204,
    number: 0x203,
    short: 0x27e,
    shorts: 0xbd,
    flag: 0x205,
    formula: 0x06,
    result: 0x207,
  },
};
const EXCEL_97 = 0x600;
const ERRORS: Record<number, string> = {
  0: '#NULL!',
  7: '#DIV/0!',
  15: '#VALUE!',
  23: '#REF!',
  29: '#NAME?',
  36: '#NUM!',
  42: '#N/A',
};

interface BiffRecord {
  type: number;
  data: Buffer;
  /** Its data, and that of the records that continue it. */
  chunks: Buffer[];
}

/** A text, and the fonts that take over within it. */
interface RichText {
  text: string;
  runs: { start: number; font: number }[];
}

interface Shared {
  strings: RichText[];
  fonts: { isStruck: boolean; isRaised: boolean }[];
  formats: Map<number, string>;
  styles: { font: number; format: number }[];
  from1904: boolean;
}

/** The records from a `begin` to its `end`, without those of the charts between. */
function* recordsFrom(stream: Buffer, start: number): Generator<BiffRecord> {
  let [at, depth] = [start, 0];
  const next = (): Buffer => {
    const data = stream.subarray(at + 4, at + 4 + stream.readUInt16LE(at + 2));
    at += 4 + data.length;
    return data;
  };
  do {
    const [type, data] = [stream.readUInt16LE(at), next()];
    const chunks = [data];
    while (at + 4 <= stream.length && stream.readUInt16LE(at) === RECORD.continued) chunks.push(next());
    depth += Number(type === RECORD.begin) - Number(type === RECORD.end);
    if (depth === 1) yield { type, data, chunks };
  } while (depth > 0);
}

/** Reads one string after another. Where one runs into the next chunk, that chunk says anew how wide its letters are. */
function stringReader(chunks: Buffer[], start: number): (lengthBytes?: number) => RichText {
  const data = Buffer.concat(chunks);
  let [at, index, chunkEnd] = [start, 0, chunks[0]?.length ?? 0];
  const take = (bytes: number): number => {
    at += bytes;
    return data.readUIntLE(at - bytes, bytes);
  };
  return (lengthBytes = 2) => {
    const [length, flags] = [take(lengthBytes), take(1)];
    const [runCount, extraBytes] = [flags & 8 ? take(2) : 0, flags & 4 ? take(4) : 0];
    let [text, isWide] = ['', flags & 1];
    while (chunkEnd < at) chunkEnd += chunks[++index]?.length ?? Number.POSITIVE_INFINITY;
    for (;;) {
      const end = Math.min(chunkEnd, at + ((length - text.length) << isWide));
      text += data.toString(isWide ? 'utf16le' : 'latin1', at, end);
      at = end;
      if (text.length >= length) break;
      isWide = take(1) & 1;
      chunkEnd += chunks[++index]?.length ?? 0;
    }
    const runs = Array.from({ length: runCount }, () => ({ start: take(2), font: take(2) }));
    at += extraBytes;
    return { text, runs };
  };
}

/** A number in four bytes: a whole one or the top of a double, and perhaps times 100. */
function shortNumber(data: Buffer, at: number): number {
  const bits = data.readInt32LE(at);
  const double = Buffer.alloc(8);
  double.writeInt32LE(bits & ~3, 4);
  return (bits & 2 ? bits >> 2 : double.readDoubleLE()) / (bits & 1 ? 100 : 1);
}

const plainText = (text: string): RichText => ({ text, runs: [] });
const flagText = (value: number, isError: boolean): RichText =>
  plainText(isError ? (ERRORS[value] ?? '#N/A') : value ? 'TRUE' : 'FALSE');

function cellText(value: number | RichText, style: number, { styles, fonts, formats, from1904 }: Shared): string {
  const { font = 0, format = 0 } = styles[style] ?? {};
  const { text, runs } =
    typeof value === 'number'
      ? plainText(displayNumber(value, formats.get(format) ?? builtInFormat(format), from1904))
      : value;
  const pieces = [{ start: 0, font }, ...runs].map((run, i) => {
    // There is no font number 4.
    const { isStruck, isRaised } = fonts[run.font > 4 ? run.font - 1 : run.font] ?? {};
    const piece = isStruck ? '' : text.slice(run.start, runs[i]?.start);
    return isRaised && piece && run.start > 0 ? `^${piece}` : piece;
  });
  return pieces.join('');
}

/** Undefined for a record that is not a cell, and for a formula whose text comes in a record of its own. */
function cellValue({ type, data, chunks }: BiffRecord, { strings }: Shared): number | RichText | undefined {
  if (type === RECORD.sharedString) return strings[data.readUInt32LE(6)];
  if (type === RECORD.label) return stringReader(chunks, 6)();
  if (type === RECORD.number) return data.readDoubleLE(6);
  if (type === RECORD.short) return shortNumber(data, 6);
  if (type === RECORD.flag) return flagText(data.readUInt8(6), data.readUInt8(7) === 1);
  if (type !== RECORD.formula) return undefined;
  if (data.readUInt16LE(12) !== 0xffff) return data.readDoubleLE(6);
  return data[6] === 1 || data[6] === 2 ? flagText(data.readUInt8(8), data[6] === 2) : undefined;
}

/** Returns whether the sheet has comments or text boxes. */
function readSheet(records: Iterable<BiffRecord>, sheet: Sheet, shared: Shared): boolean {
  let formula: Buffer | undefined;
  let hasNotes = false;
  const set = (cell: Buffer, value: number | RichText): void =>
    sheet.set(cell.readUInt16LE(0) + 1, cell.readUInt16LE(2), cellText(value, cell.readUInt16LE(4), shared));
  for (const record of records) {
    const { type, data, chunks } = record;
    const word = (index: number): number => data.readUInt16LE(index * 2);
    const value = cellValue(record, shared);
    if (value !== undefined) set(data, value);
    else if (type === RECORD.formula) formula = data;
    else if (type === RECORD.result && formula) set(formula, stringReader(chunks, 0)());
    else if (type === RECORD.row && word(6) & 0x20) sheet.hiddenRows.add(word(0) + 1);
    else if (type === RECORD.columns && word(4) & 1) sheet.hideColumns(word(0), word(1));
    else if (type === RECORD.textBox) hasNotes = true;
    for (let i = 0; type === RECORD.shorts && 12 + i * 6 <= data.length; i++) {
      sheet.set(word(0) + 1, word(1) + i, cellText(shortNumber(data, 6 + i * 6), word(2 + i * 3), shared));
    }
    for (let i = 1; type === RECORD.merged && i < word(0) * 4; i += 4) {
      sheet.merged.push({ top: word(i) + 1, bottom: word(i + 1) + 1, left: word(i + 2), right: word(i + 3) });
    }
  }
  return hasNotes;
}

export function readXls(document: NamedDocument): Content {
  const { name } = document;
  const stream = openCompoundFile(document).streams.get('Workbook');
  if (stream?.readUInt16LE(4) !== EXCEL_97)
    throw unreadable(name, 'unsupported-format', 'is from Excel 95 or earlier. Save it as XLSX.');
  const shared: Shared = { strings: [], fonts: [], formats: new Map(), styles: [], from1904: false };
  const workbook = new Workbook(name);
  const starts = new Map<number, Sheet>();
  for (const { type, data, chunks } of recordsFrom(stream, 0)) {
    if (type === RECORD.password) throw encrypted(name);
    if (type === RECORD.from1904) shared.from1904 = data[0] === 1;
    if (type === RECORD.font) shared.fonts.push({ isStruck: (data.readUInt8(2) & 8) > 0, isRaised: data[8] === 1 });
    if (type === RECORD.format) shared.formats.set(data.readUInt16LE(0), stringReader(chunks, 2)().text);
    if (type === RECORD.style) shared.styles.push({ font: data.readUInt16LE(0), format: data.readUInt16LE(2) });
    if (type === RECORD.strings) {
      const next = stringReader(chunks, 8);
      for (let left = data.readUInt32LE(4); left > 0; left--) shared.strings.push(next());
    }
    // Other kinds of sheet hold a chart or macros.
    if (type === RECORD.sheet && data[5] === 0) {
      const about = { name: stringReader(chunks, 6)(1).text, isHidden: (data.readUInt8(4) & 3) > 0 };
      starts.set(data.readUInt32LE(0), Object.assign(workbook.addSheet(), about));
    }
  }
  const withNotes = [...starts].filter(([start, sheet]) => readSheet(recordsFrom(stream, start), sheet, shared));
  const content = workbook.content();
  if (withNotes.length > 0)
    content.warnings.push(partlyRead(name, 'has comments or text boxes, which were not read. Save it as XLSX.'));
  return content;
}
