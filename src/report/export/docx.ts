import * as word from 'docx';
import type { List, Nodes, PhrasingContent, RootContent, Table } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import { PACKAGE_NAME } from '../../domain/package-info.ts';
import { sum } from '../../domain/usage.ts';
import type { Citation, Document } from './document.ts';
import {
  INDENT,
  LETTER_WIDTH,
  listNumbering,
  PAGE,
  STYLES,
  TABLE_LOOK,
  TEXT_WIDTH,
  tableTypeSize,
} from './docx-styles.ts';
import type { Exported } from './index.ts';
import { isRightToLeft } from './script.ts';

type Block = word.Paragraph | word.Table;

/** Where a block stands: the paragraph style around it, and how many lists deep it is. */
interface Place {
  style?: string;
  level: number;
  /** The list marker, which only an item's first paragraph carries. */
  numbering?: word.IParagraphOptions['numbering'];
}

const MAX_LIST_LEVEL = 8;
/** A page may cite a dozen rows, each in a table of its own, and must still have room for its text. */
const NOTE_TABLE = { typeSize: 15, margins: { top: 15, bottom: 15 } };
const SLIVER = { line: 60, lineRule: 'exact' } as const;

/** Capitals and a citation make a short word wider than its length says. */
const SHORTEST_WORD = 5;
/** A longer word is an address or an identifier, and may break. */
const LONGEST_WORD = 12;
const LONGEST_LINE = 40;

/** Each column gets room for its longest word, and they share the rest by how much they hold. */
function columnWidths({ align, children: rows }: Table, typeSize: number): number[] {
  const longest = (texts: string[], cap: number): number =>
    texts.reduce((most, { length }) => Math.max(most, Math.min(length, cap)), SHORTEST_WORD);
  const columns = (align ?? []).map((_, column) => {
    const cells = rows.map((row) => textOf(row.children[column]));
    const word = longest(cells.join(' ').split(/\s/), LONGEST_WORD);
    return { least: word * typeSize * LETTER_WIDTH + 2 * TABLE_LOOK.margins.left, held: longest(cells, LONGEST_LINE) };
  });
  const [needed, allHeld] = [sum(columns.map(({ least }) => least)), sum(columns.map(({ held }) => held))];
  const share = Math.max(0, TEXT_WIDTH - needed) / allHeld;
  return columns.map(({ least, held }) => Math.floor(least * Math.min(1, TEXT_WIDTH / needed) + held * share));
}

const bookmarked = (id: string | undefined, children: word.ParagraphChild[]): word.ParagraphChild[] =>
  id ? [new word.Bookmark({ id, children })] : children;

/** Turns one document's tree into Word's flat paragraphs, collecting the list definitions that they need. */
class Converter {
  readonly lists: ReturnType<typeof listNumbering>[] = [];

  blocks(nodes: RootContent[], place: Place): Block[] {
    return nodes.flatMap((node, index) => this.block(node, index ? { ...place, numbering: undefined } : place));
  }

  private block(node: RootContent, place: Place): Block[] {
    const { style, level, numbering } = place;
    const indent = level && !numbering ? { start: INDENT * level } : undefined;
    const layout = { style, numbering, indent, bidirectional: node.data?.rtl };
    const inNote = style === 'FootnoteText';
    switch (node.type) {
      case 'paragraph': {
        // A line in italics, such as a section's confidence, stays with the text that it introduces.
        const aside = node.children.every(({ type }) => type === 'emphasis') ? 'Aside' : undefined;
        return [new word.Paragraph({ ...layout, style: style ?? aside, children: this.runs(node.children) })];
      }
      case 'heading': {
        const children = bookmarked(node.data?.anchor, this.runs(node.children));
        return [new word.Paragraph({ ...layout, style: `Heading${node.depth - 1}`, children })];
      }
      case 'code': {
        const lines = node.value.split('\n').map((text, index) => new word.TextRun({ text, break: index ? 1 : 0 }));
        return [new word.Paragraph({ ...layout, style: 'CodeBlock', children: lines })];
      }
      case 'blockquote':
        return this.blocks(node.children, { ...place, style: 'Quote' });
      case 'list':
        return this.list(node, place);
      case 'table':
        // Word has no space after a table, and would join two that touch.
        return [this.table(node, inNote), new word.Paragraph({ spacing: { after: 0, ...(inNote && SLIVER) } })];
      default:
        return [new word.Paragraph({ thematicBreak: true })];
    }
  }

  private list(list: List, { style = 'ListParagraph', level }: Place): Block[] {
    const reference = `list-${this.lists.length}`;
    this.lists.push(listNumbering(reference, Math.min(level, MAX_LIST_LEVEL), list.ordered ? (list.start ?? 1) : null));
    const place = { style, level: level + 1, numbering: { reference, level: 0 } };
    return list.children.flatMap((item) => this.blocks(item.children, place));
  }

  private table(table: Table, inNote: boolean): word.Table {
    const usualSize = tableTypeSize(table.align?.length ?? 0);
    const typeSize = inNote ? Math.min(usualSize, NOTE_TABLE.typeSize) : usualSize;
    const widths = columnWidths(table, typeSize);
    const rows = table.children.map((row, index) => {
      const isHeader = index === 0;
      const cells = widths.map((size, column) => {
        const paragraph = new word.Paragraph({
          style: isHeader ? 'TableHeading' : 'TableText',
          run: { size: typeSize },
          alignment: table.align?.[column] ?? undefined,
          bidirectional: table.data?.rtl,
          children: this.runs(row.children[column]?.children ?? [], { size: typeSize }),
        });
        const shading = isHeader ? TABLE_LOOK.headerShading : undefined;
        return new word.TableCell({ children: [paragraph], width: { size, type: 'dxa' }, shading });
      });
      return new word.TableRow({ children: cells, tableHeader: isHeader || undefined, cantSplit: true });
    });
    const { borders } = TABLE_LOOK;
    const margins = { ...TABLE_LOOK.margins, ...(inNote && NOTE_TABLE.margins) };
    const width = { size: TEXT_WIDTH, type: 'dxa' } as const;
    return new word.Table({
      rows,
      width,
      columnWidths: widths,
      borders,
      margins,
      visuallyRightToLeft: table.data?.rtl,
    });
  }

  private runs(nodes: PhrasingContent[], look: word.IRunOptions = {}): word.ParagraphChild[] {
    return nodes.flatMap((node): word.ParagraphChild[] => {
      switch (node.type) {
        case 'strong':
          return this.runs(node.children, { ...look, bold: true });
        case 'emphasis':
          return this.runs(node.children, { ...look, italics: true });
        case 'delete':
          return this.runs(node.children, { ...look, strike: true });
        case 'break':
          return [new word.TextRun({ break: 1 })];
        case 'inlineCode':
          return [textRun(node, { ...look, style: 'InlineCode' })];
        case 'footnoteReference':
          return node.data?.citation ? this.citation(node.data.citation) : [];
        case 'link': {
          const children = this.runs(node.children, { ...look, style: 'Hyperlink' });
          const anchor = node.data?.anchor;
          return [
            anchor
              ? new word.InternalHyperlink({ anchor, children })
              : new word.ExternalHyperlink({ link: node.url, children }),
          ];
        }
        default:
          return [textRun(node, look)];
      }
    });
  }

  /** Word allows one reference to a footnote. Repeats are cross-references, which follow it when it is renumbered. */
  private citation({ number, repeated, adjacent }: Citation): word.ParagraphChild[] {
    const raised = (text: string): word.TextRun => new word.TextRun({ text, style: 'FootnoteReference' });
    const separator = adjacent ? [raised(',')] : [];
    const bookmark = `_RefNote${number}`;
    if (!repeated) return [...separator, ...bookmarked(bookmark, [new word.FootnoteReferenceRun(number)])];
    const field = new word.SimpleField(`NOTEREF ${bookmark} \\f \\h`);
    field.addChildElement(raised(String(number)));
    return [...separator, field];
  }
}

function textRun(node: Nodes, look: word.IRunOptions): word.TextRun {
  const text = textOf(node).replaceAll('\n', ' ');
  return new word.TextRun({ ...look, text, rightToLeft: isRightToLeft(text) || undefined });
}

/** A footnote opens with a paragraph, which holds its number and a space. */
function noteBlocks([first, ...rest]: RootContent[]): RootContent[] {
  const space = { type: 'text', value: ' ' } as const;
  if (first?.type === 'paragraph') return [{ ...first, children: [space, ...first.children] }, ...rest];
  return [{ type: 'paragraph', children: [space] }, ...(first ? [first] : []), ...rest];
}

export async function renderDocx({ title, plainTitle, byline, body, notes }: Document): Promise<Exported> {
  const converter = new Converter();
  const convert = (nodes: (RootContent | null)[], style?: string): Block[] =>
    converter.blocks(
      nodes.filter((node) => node !== null),
      { style, level: 0 },
    );
  const children = [...convert([title], 'Title'), ...convert([byline], 'Subtitle'), ...convert(body)];
  const footnotes = Object.fromEntries(
    notes.map((note, index) => [
      index + 1,
      { children: convert(noteBlocks(note.children), 'FootnoteText') as word.Paragraph[] },
    ]),
  );
  const pageNumber = new word.TextRun({ children: [word.PageNumber.CURRENT, ' / ', word.PageNumber.TOTAL_PAGES] });
  const footer = new word.Footer({ children: [new word.Paragraph({ style: 'Footer', children: [pageNumber] })] });
  const file = new word.Document({
    title: plainTitle,
    creator: PACKAGE_NAME,
    lastModifiedBy: PACKAGE_NAME,
    styles: STYLES,
    numbering: { config: converter.lists },
    footnotes,
    sections: [{ properties: { page: PAGE }, footers: { default: footer }, children }],
  });
  return { bytes: await word.Packer.toBuffer(file), warnings: [] };
}
