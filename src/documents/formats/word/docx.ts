// A DOCX file as Word shows it with every tracked change accepted. Converters on npm lose clause numbers, equations,
// tick boxes and headers, and read hidden text.
import { openArchive } from '../../archive.ts';
import type { Content, NamedDocument } from '../../document.ts';
import { unreadObjects } from '../../limits.ts';
import { childAt, childrenOf, findAll, keyedBy, textOf, type Xml } from '../../xml.ts';
import { htmlToMarkdown } from '../html/read-html.ts';
import {
  type Cell,
  escapeHtml,
  joinBlocks,
  link,
  margins,
  note,
  paragraph,
  table,
  tag,
  tickBox,
} from '../html/write.ts';
import { markdownContent } from '../markdown.ts';
import { numeral } from '../numerals.ts';
import { graphicHtml } from '../ooxml/drawing.ts';
import { equationText } from '../ooxml/equation.ts';
import { isOn, mainPart, type Part, shownChildren, valueAt, xmlOf } from '../ooxml/package.ts';
import { inFont } from '../symbols.ts';
import { readNumbering } from './numbering.ts';
import { headingLevel, readStyles, type StyleChain, settingIn } from './styles.ts';

interface Word {
  styles: StyleChain;
  number: ReturnType<typeof readNumbering>;
  noteHtml(kind: string, id: string | undefined): string;
  /** Embedded files, and charts whose data cannot be read. */
  unread: Xml[];
}

/** The body, a header or a note. */
interface Story extends Word {
  part: Part;
  /** The open fields. Each has its code first, which is not shown, and then its result. */
  fields: { code: string; inResult: boolean }[];
}

interface Line extends Story {
  paragraphStyles: Xml[];
  /** Text boxes and charts, which follow the paragraph that they are anchored in. */
  floats: string[];
}

const SIGNS: Record<string, string> = { tab: ' ', ptab: ' ', br: '<br>', cr: '<br>', noBreakHyphen: '‑' };
const NOT_SHOWN = /Pr$|^(del|moveFrom|rt)$/;
const HIDING = ['strike', 'dstrike', 'vanish'];

/** Content controls and custom XML may wrap a paragraph, a row or a cell. */
const unwrapped = (parent: Xml | undefined): Xml[] =>
  shownChildren(parent).flatMap((child) =>
    /^(sdt|sdtContent|customXml|ins|moveTo)$/.test(child.name) ? unwrapped(child) : child,
  );

function formValue(form: Xml | undefined): string {
  const [box, list] = [childAt(form, 'checkBox'), childAt(form, 'ddList')];
  if (box) return tickBox(isOn(childAt(box, 'checked') ?? childAt(box, 'default')));
  const chosen = Number(valueAt(list, 'result') ?? valueAt(list, 'default') ?? 0);
  return childrenOf(list, 'listEntry')[chosen]?.attributes.val ?? '';
}

function followField(mark: Xml, { fields }: Story): void {
  const [field, type] = [fields.at(-1), mark.attributes.fldCharType];
  if (type === 'begin') fields.push({ code: '', inResult: false });
  else if (type === 'end') fields.pop();
  else if (field && type === 'separate') field.inResult = true;
  else if (field) field.code += textOf(mark);
}

function addFloats(element: Xml, line: Line): void {
  for (const child of shownChildren(element)) {
    const graphic = child.name === 'graphicData' ? graphicHtml(child, line.part) : undefined;
    if (graphic !== undefined) line.floats.push(graphic);
    else if (child.name === 'txbxContent') line.floats.push(blocksHtml(child, { ...line, fields: [] }));
    else if (child.name === 'OLEObject' || child.name === 'chart') line.unread.push(child);
    else addFloats(child, line);
  }
}

function pieceHtml(piece: Xml, font: string | undefined, line: Line): string {
  const { name, attributes } = piece;
  if (name === 't') return escapeHtml(inFont(textOf(piece), font));
  if (name === 'sym')
    return escapeHtml(inFont(String.fromCharCode(Number.parseInt(attributes.char ?? '', 16)), attributes.font));
  if (name === 'ruby') return inlineHtml(piece, line);
  if (/^(drawing|pict|object)$/.test(name)) addFloats(piece, line);
  return /^(foot|end)noteReference$/.test(name)
    ? line.noteHtml(name.replace('Reference', ''), attributes.id)
    : (SIGNS[name] ?? '');
}

function runHtml(run: Xml, line: Line): string {
  const chain = [run, ...line.styles(valueAt(run, 'rPr', 'rStyle')), ...line.paragraphStyles];
  const setting = (name: string): Xml | undefined => settingIn(chain, 'rPr', name);
  const isHidden = HIDING.some((name) => isOn(setting(name)));
  let html = '';
  for (const piece of shownChildren(run)) {
    const isShown = !isHidden && line.fields.every(({ inResult }) => inResult);
    if (piece.name === 'fldChar' || piece.name === 'instrText') followField(piece, line);
    if (isShown)
      html +=
        escapeHtml(formValue(childAt(piece, 'ffData'))) + pieceHtml(piece, setting('rFonts')?.attributes.ascii, line);
  }
  const position = /^su[pb]/.exec(setting('vertAlign')?.attributes.val ?? '')?.[0];
  const address = /HYPERLINK\s+"([^"]+)"/.exec(line.fields.at(-1)?.code ?? '')?.[1];
  return html && link(address, position ? tag(position, html) : html);
}

function inlineHtml(parent: Xml, line: Line): string {
  const htmlOf = (child: Xml): string => {
    if (NOT_SHOWN.test(child.name)) return '';
    if (child.name === 'r') return runHtml(child, line);
    if (child.name.startsWith('oMath')) return escapeHtml(equationText(child).trim());
    const box = child.name === 'sdt' && childAt(child, 'sdtPr', 'checkbox');
    const html = inlineHtml(child, line);
    if (box && html) return tickBox(isOn(childAt(box, 'checked')));
    return link(child.name === 'hyperlink' ? line.part.address(child.attributes[':id']) : undefined, html);
  };
  return shownChildren(parent).map(htmlOf).join('');
}

function tableHtml(element: Xml, story: Story): string {
  const rows = unwrapped(element).filter((row) => row.name === 'tr' && !childAt(row, 'trPr', 'del'));
  const cellsOf = (row: Xml): Cell[] => {
    const isHeader = isOn(childAt(row, 'trPr', 'tblHeader'));
    const skipped = Number(valueAt(row, 'trPr', 'gridBefore') ?? 0);
    const cells: Cell[] = skipped > 0 ? [{ html: '', columns: skipped }] : [];
    for (const cell of unwrapped(row).filter(({ name }) => name === 'tc')) {
      const continues = (name: string): boolean =>
        Boolean(childAt(cell, 'tcPr', name)) && valueAt(cell, 'tcPr', name) !== 'restart';
      const columns = Number(valueAt(cell, 'tcPr', 'gridSpan') ?? 1);
      const left = cells.at(-1);
      if (left && continues('hMerge')) left.columns = (left.columns ?? 1) + columns;
      else cells.push({ html: blocksHtml(cell, story), columns, isHeader, continues: continues('vMerge') });
    }
    return cells;
  };
  return table(rows.map(cellsOf));
}

function blocksHtml(parent: Xml | undefined, story: Story): string {
  const blocks: string[] = [];
  /** The text of paragraphs whose end was deleted, which run on into the next. */
  let carried = '';
  for (const element of unwrapped(parent)) {
    if (element.name === 'tbl') blocks.push(paragraph(carried), tableHtml(element, story));
    if (element.name === 'tbl') carried = '';
    if (element.name === 'altChunk') story.unread.push(element);
    if (element.name.startsWith('oMath')) blocks.push(paragraph(escapeHtml(equationText(element))));
    if (element.name !== 'p') continue;
    const paragraphStyles = story.styles(valueAt(element, 'pPr', 'pStyle'));
    const floats: string[] = [];
    const html = carried + inlineHtml(element, { ...story, paragraphStyles, floats });
    const runsOn = ['del', 'moveFrom', 'vanish'].some((name) => isOn(childAt(element, 'pPr', 'rPr', name)));
    const chain = [element, ...paragraphStyles];
    carried = runsOn ? html : '';
    blocks.push(runsOn ? '' : paragraph(html, { heading: headingLevel(chain), ...story.number(chain) }), ...floats);
  }
  return joinBlocks([...blocks, paragraph(carried)]);
}

function openWord(main: Part): Word {
  const styles = readStyles(xmlOf(main.ofType('styles')[0]));
  const notesOf = (kind: string, style: string) => {
    const [part] = main.ofType(`${kind}s`);
    return { part, style, count: 0, byId: keyedBy('id', childrenOf(xmlOf(part), kind)) };
  };
  const notes = { footnote: notesOf('footnote', '1'), endnote: notesOf('endnote', 'i') };
  const word: Word = {
    styles,
    number: readNumbering(xmlOf(main.ofType('numbering')[0]), styles),
    unread: [],
    noteHtml(kind, id) {
      const ofKind = kind === 'footnote' ? notes.footnote : notes.endnote;
      const { part, byId, style } = ofKind;
      const body = byId.get(id);
      // Each is read once, so one that refers to itself ends.
      byId.delete(id);
      return part && body ? note(numeral(++ofKind.count, style), blocksHtml(body, { ...word, part, fields: [] })) : '';
    },
  };
  return word;
}

/** The headers and footers that are printed: a file keeps those of first and even pages after they are switched off. */
function marginParts(main: Part, body: Xml | undefined): Part[] {
  const hasEvenPages = isOn(childAt(xmlOf(main.ofType('settings')[0]), 'evenAndOddHeaders'));
  const ids = findAll(body, 'sectPr').flatMap((section) =>
    childrenOf(section)
      .filter(({ name }) => name.endsWith('erReference'))
      .filter(({ attributes: { type } }) =>
        type === 'first' ? isOn(childAt(section, 'titlePg')) : type !== 'even' || hasEvenPages,
      )
      .map(({ attributes }) => attributes[':id']),
  );
  return [...new Set(ids)].flatMap((id) => main.linked(id) ?? []);
}

export function readDocx(document: NamedDocument): Content {
  const main = mainPart(openArchive(document), 'word/document.xml');
  const body = childAt(xmlOf(main), 'body');
  const word = openWord(main);
  const storyHtml = (part: Part, root = xmlOf(part)): string => blocksHtml(root, { ...word, part, fields: [] });
  const html = storyHtml(main, body);
  const around = margins(marginParts(main, body).map((part) => storyHtml(part)));
  return {
    ...markdownContent(htmlToMarkdown(around + html, document)),
    warnings: word.unread.length > 0 ? [unreadObjects(document.name)] : [],
  };
}
