// Gathers the paragraphs and tables of an RTF file's body, header or footnote, as HTML.
import { type Cell, joinBlocks, type ParagraphStyle, paragraph, table } from '../html/write.ts';

/** A row's cells are described apart from their text, before or after it. */
export interface CellShape {
  right: number;
  mergedUp?: boolean;
  mergedLeft?: boolean;
}

interface Row {
  texts: string[];
  shapes: CellShape[];
  isHeader: boolean;
}

/** Edges closer than this, in twentieths of a point, are one edge. */
const SAME_EDGE = 40;

function tableHtml(rows: Row[]): string {
  const isEven = rows.every(({ texts }) => texts.length === rows[0]?.texts.length);
  const edges = [...new Set(rows.flatMap(({ shapes }) => shapes.map(({ right }) => right)))]
    .sort((a, b) => a - b)
    .filter((edge, i, all) => edge - (all[i - 1] ?? Number.NEGATIVE_INFINITY) > SAME_EDGE);
  const columnAt = (shape: CellShape | undefined): number =>
    shape ? edges.findLastIndex((edge) => edge <= shape.right) : -1;
  const cellsOf = ({ texts, shapes, isHeader }: Row): Cell[] => {
    const cells: Cell[] = [];
    for (const [i, html] of texts.entries()) {
      const columns = isEven ? 1 : Math.max(1, columnAt(shapes[i]) - columnAt(shapes[i - 1]));
      const left = cells.at(-1);
      if (left && shapes[i]?.mergedLeft) left.columns = (left.columns ?? 1) + columns;
      else cells.push({ html, columns, isHeader, continues: shapes[i]?.mergedUp });
    }
    return cells;
  };
  return table(rows.map(cellsOf));
}

export class Story {
  /** The paragraph so far. */
  line = '';
  private blocks: string[] = [];
  private cell: string[] = [];
  private cells: string[] = [];
  private rows: Row[] = [];

  endParagraph(style: ParagraphStyle, inTable: boolean): void {
    if (!inTable && this.rows.length > 0) this.blocks.push(tableHtml(this.rows.splice(0)));
    (inTable ? this.cell : this.blocks).push(paragraph(this.line, style));
    this.line = '';
  }

  endCell(style: ParagraphStyle): void {
    this.endParagraph(style, true);
    this.cells.push(joinBlocks(this.cell.splice(0)));
  }

  endRow(shapes: CellShape[], isHeader: boolean): void {
    this.rows.push({ texts: this.cells.splice(0), shapes, isHeader });
  }

  html(): string {
    this.endParagraph({}, false);
    return joinBlocks([...this.blocks, ...this.cells, ...this.cell]);
  }
}
