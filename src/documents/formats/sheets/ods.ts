// An ODS file holds each cell as it is displayed. It is read a row at a time.
import type { Content, NamedDocument } from '../../document.ts';
import { MAX_UNPACKED_BYTES } from '../../limits.ts';
import { childAt, childrenOf, findAll, type Xml } from '../../xml.ts';
import { type Look, lookOf, openDocument, type Styles } from '../open-document/package.ts';
import { cellName } from './tables.ts';
import { MAX_COLUMNS, type Sheet, Workbook } from './workbook.ts';

interface Cursor {
  sheet: Sheet;
  row: number;
  /** The style of the cells in each column that name none. */
  columnStyles: (string | undefined)[];
}

const count = ({ attributes }: Xml, name: string): number => Math.max(1, Number(attributes[`number-${name}`]) || 1);
const isHidden = ({ attributes }: Xml): boolean => (attributes.visibility ?? 'visible') !== 'visible';

function shownText(element: Xml, styles: Styles, outer: Look): string {
  const style = element.attributes['style-name'];
  const look = style ? lookOf(styles, style, outer) : outer;
  const pieces = element.children.map((node) => {
    if (typeof node !== 'string') return /^(s|tab|line-break)$/.test(node.name) ? ' ' : shownText(node, styles, look);
    return look.isStruck ? '' : node;
  });
  return (look.position === 'sup' && outer.position !== 'sup' ? '^' : '') + pieces.join('');
}

const linesOf = (lines: Xml[], styles: Styles, look: Look = {}): string =>
  lines.map((line) => shownText(line, styles, look)).join(' ');

function readRow(element: Xml, cursor: Cursor, styles: Styles): void {
  const { sheet, row, columnStyles } = cursor;
  const rows = count(element, 'rows-repeated');
  let column = 0;
  for (const cell of childrenOf(element)) {
    const { attributes } = cell;
    const lines = cell.name === 'table-cell' ? childrenOf(cell, 'p') : [];
    const look = lookOf(
      styles,
      attributes['style-name'] ?? element.attributes['default-cell-style-name'] ?? columnStyles[column],
    );
    const saved = look.isStruck ? undefined : (attributes.value ?? attributes['date-value']);
    const text = (lines.length > 0 ? linesOf(lines, styles, look) : (saved ?? '')).trim();
    const columns = count(cell, 'columns-repeated');
    for (let at = 0; text && at < rows * columns; at++)
      sheet.set(row + Math.floor(at / columns), column + (at % columns), text);
    if (attributes.formula && lines.length === 0 && !attributes['value-type'])
      sheet.uncomputed.push(cellName(row, column));
    const [bottom, right] = [row + count(cell, 'rows-spanned') - 1, column + count(cell, 'columns-spanned') - 1];
    if (bottom > row || right > column) sheet.merged.push({ top: row, left: column, bottom, right });
    sheet.addComment(row, column, linesOf(childrenOf(childAt(cell, 'annotation'), 'p'), styles));
    for (const shape of childrenOf(cell).filter(({ name }) => /^(frame|custom-shape)$/.test(name)))
      readShape(shape, sheet, styles);
    column += columns;
  }
  for (let at = row; isHidden(element) && at < row + rows && (at === row || sheet.rows.has(at)); at++)
    sheet.hiddenRows.add(at);
  cursor.row += rows;
}

function readShape(shape: Xml, sheet: Sheet, styles: Styles): void {
  const text = linesOf(findAll(shape, 'p'), styles).trim();
  if (text) sheet.notes.push(text);
}

function readColumn(element: Xml, { sheet, columnStyles }: Cursor): void {
  const first = columnStyles.length;
  columnStyles.length = Math.min(MAX_COLUMNS, first + count(element, 'columns-repeated'));
  columnStyles.fill(element.attributes['default-cell-style-name'], first);
  if (isHidden(element)) sheet.hideColumns(first, columnStyles.length - 1);
}

export function readOds(document: NamedDocument): Content {
  const { archive, styles, savedAt } = openDocument(document, MAX_UNPACKED_BYTES.workbook);
  const workbook = new Workbook(document.name);
  let open: Cursor | undefined;
  const cursor = (): Cursor => (open ??= { sheet: workbook.addSheet(), row: 1, columnStyles: [] });
  archive.xml('content.xml', (element) => {
    const { name, attributes } = element;
    if (name === 'automatic-styles') styles.add(element);
    else if (name === 'table-column') readColumn(element, cursor());
    else if (name === 'table-row') readRow(element, cursor(), styles);
    else if (name === 'shapes') for (const shape of childrenOf(element)) readShape(shape, cursor().sheet, styles);
    else if (name === 'table') {
      Object.assign(cursor().sheet, {
        name: attributes.name ?? '',
        isHidden: styles.setting(attributes['style-name'], 'display') === 'false',
      });
      open = undefined;
    } else return false;
    return true;
  });
  return { ...workbook.content(), publishedAt: savedAt };
}
