// Read a row at a time. The libraries that give a cell as it is displayed hold the whole workbook in memory, and read
// struck-out cells as live.
import { openArchive } from '../../archive.ts';
import type { Content, NamedDocument } from '../../document.ts';
import { MAX_UNPACKED_BYTES } from '../../limits.ts';
import { childAt, childrenOf, findAll, isTrue, keyedBy, textOf, type Xml } from '../../xml.ts';
import { isOn, mainPart, type Part, savedAt, valueAt, xmlOf } from '../ooxml/package.ts';
import { builtInFormat, displayNumber } from './number-format.ts';
import { cellName } from './tables.ts';
import { type Sheet, Workbook } from './workbook.ts';

/** A text, and what is left of it in a cell whose own font is struck out. */
interface RichText {
  shown: string;
  inStruckCell: string;
}

interface Shared {
  strings: RichText[];
  styles: { pattern: string; isStruck: boolean }[];
  from1904: boolean;
}

function placeOf(reference = ''): { row: number; column: number } {
  const [, letters = '', digits] = /^([A-Z]{1,3})(\d+)$/.exec(reference) ?? [];
  if (!digits) throw new Error(`"${reference.slice(0, 20)}" is not the name of a cell`);
  return { row: Number(digits), column: [...letters].reduce((sum, it) => sum * 26 + it.charCodeAt(0) - 64, 0) - 1 };
}

const unescaped = (text: string): string =>
  text.replace(/_x([\dA-F]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));

function richText(item: Xml | undefined): RichText {
  const text = { shown: unescaped(textOf(childAt(item, 't'))), inStruckCell: '' };
  for (const run of childrenOf(item, 'r')) {
    if (isOn(childAt(run, 'rPr', 'strike'))) continue;
    const piece =
      (valueAt(run, 'rPr', 'vertAlign') === 'superscript' ? '^' : '') + unescaped(textOf(childAt(run, 't')));
    text.shown += piece;
    if (childAt(run, 'rPr')) text.inStruckCell += piece;
  }
  return text;
}

function readStyles(root: Xml | undefined): Shared['styles'] {
  const formats = keyedBy('numFmtId', childrenOf(childAt(root, 'numFmts')));
  const fonts = childrenOf(childAt(root, 'fonts'));
  return childrenOf(childAt(root, 'cellXfs')).map(({ attributes: { numFmtId = '0', fontId = '0' } }) => ({
    pattern: formats.get(numFmtId)?.attributes.formatCode ?? builtInFormat(Number(numFmtId)),
    isStruck: isOn(childAt(fonts[Number(fontId)], 'strike')),
  }));
}

function readStrings(part: Part | undefined): RichText[] {
  const strings: RichText[] = [];
  part?.archive.xml(part.path, (element) => element.name === 'si' && strings.push(richText(element)) > 0);
  return strings;
}

function cellText(cell: Xml, { strings, styles, from1904 }: Shared): string {
  const { t: type = 'n', s: style = '0' } = cell.attributes;
  const { pattern = '', isStruck = false } = styles[Number(style)] ?? {};
  const value = textOf(childAt(cell, 'v'));
  if (type === 'inlineStr' || (type === 's' && value)) {
    const text = type === 's' ? strings[Number(value)] : richText(childAt(cell, 'is'));
    if (!text) throw new Error(`its text number ${value} is missing`);
    return isStruck ? text.inStruckCell : text.shown;
  }
  if (isStruck || !value) return '';
  if (type === 'b') return isTrue(value) ? 'TRUE' : 'FALSE';
  return type === 'n' && Number.isFinite(Number(value))
    ? displayNumber(Number(value), pattern, from1904)
    : unescaped(value);
}

function readSheet(part: Part, sheet: Sheet, shared: Shared): void {
  let row = 0;
  function readRow(element: Xml): void {
    row = Number(element.attributes.r ?? row + 1);
    if (isTrue(element.attributes.hidden)) sheet.hiddenRows.add(row);
    let column = -1;
    for (const cell of childrenOf(element, 'c')) {
      column = cell.attributes.r ? placeOf(cell.attributes.r).column : column + 1;
      sheet.set(row, column, cellText(cell, shared));
      if (childAt(cell, 'f') && cell.attributes.t !== 'str' && !textOf(childAt(cell, 'v')))
        sheet.uncomputed.push(cellName(row, column));
    }
  }
  const root = part.archive.xml(part.path, (element) => {
    if (element.name === 'row') readRow(element);
    return element.name === 'row';
  });
  for (const { attributes } of findAll(root, 'col')) {
    if (isTrue(attributes.hidden)) sheet.hideColumns(Number(attributes.min) - 1, Number(attributes.max) - 1);
  }
  for (const { attributes } of findAll(root, 'mergeCell')) {
    const [first = placeOf(), last = first] = (attributes.ref ?? '').split(':').map((it) => placeOf(it));
    sheet.merged.push({ top: first.row, left: first.column, bottom: last.row, right: last.column });
  }
}

function readNotes(part: Part, sheet: Sheet): void {
  for (const comment of findAll(xmlOf(part.ofType('comments')[0]), 'comment')) {
    const { row, column } = placeOf(comment.attributes.ref);
    sheet.addComment(row, column, richText(childAt(comment, 'text')).shown);
  }
  for (const line of findAll(xmlOf(part.ofType('drawing')[0]), 'p')) {
    const runs = childrenOf(line, 'r').filter((run) => !childAt(run, 'rPr')?.attributes.strike?.endsWith('lStrike'));
    if (runs.length > 0) sheet.notes.push(runs.map((run) => textOf(childAt(run, 't'))).join(''));
  }
}

export function readXlsx(document: NamedDocument): Content {
  const archive = openArchive(document, MAX_UNPACKED_BYTES.workbook);
  const main = mainPart(archive, 'xl/workbook.xml');
  const root = xmlOf(main);
  const shared: Shared = {
    strings: readStrings(main.ofType('sharedStrings')[0]),
    styles: readStyles(xmlOf(main.ofType('styles')[0])),
    from1904: isTrue(childAt(root, 'workbookPr')?.attributes.date1904),
  };
  const workbook = new Workbook(document.name);
  for (const { attributes } of childrenOf(childAt(root, 'sheets'))) {
    const { name = '', state = 'visible' } = attributes;
    const sheet = Object.assign(workbook.addSheet(), { name, isHidden: state !== 'visible' });
    const part = main.linked(attributes[':id']);
    if (!part) continue;
    readSheet(part, sheet, shared);
    readNotes(part, sheet);
  }
  return { ...workbook.content(), publishedAt: savedAt(archive) };
}
