// What XLSX, XLS and ODS share: a parser fills in the cells, and this makes the text.
import { oneLine } from '../../../text/text.ts';
import type { Content } from '../../document.ts';
import { MAX_CELLS, MAX_DOCUMENT_BYTES, MB, partlyRead, someOf, unreadable } from '../../limits.ts';
import { escapeInline } from '../../markup.ts';
import { cellName, columnName, findTables, partMarkdown, type Row, textLine } from './tables.ts';

/** Rows count from 1, as they are shown, and columns from 0. */
export interface Range {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

export const MAX_COLUMNS = 16_384;

export class Sheet {
  name = '';
  isHidden = false;
  readonly rows = new Map<number, string[]>();
  readonly hiddenRows = new Set<number>();
  readonly hiddenColumns = new Set<number>();
  readonly merged: Range[] = [];
  /** Comments and text boxes. */
  readonly notes: string[] = [];
  /** The cells whose formula was saved without its result. */
  readonly uncomputed: string[] = [];
  private readonly spend: (cells: number, characters: number) => void;

  constructor(spend: Sheet['spend']) {
    this.spend = spend;
  }

  set(row: number, column: number, shown: string): void {
    const text = shown.trim();
    if (!text) return;
    const cells = this.rows.get(row) ?? [];
    this.spend(Math.max(1, column + 1 - cells.length), text.length);
    while (cells.length < column) cells.push('');
    cells[column] = text;
    this.rows.set(row, cells);
  }

  hideColumns(first: number, last: number): void {
    this.spend(Math.max(0, Math.min(last, MAX_COLUMNS) - first) / 100, 0);
    for (let column = first; column <= Math.min(last, MAX_COLUMNS); column++) this.hiddenColumns.add(column);
  }

  addComment(row: number, column: number, text: string): void {
    if (text.trim()) this.notes.push(`Comment on ${cellName(row, column)}: ${text}`);
  }

  /** A merged cell is repeated down its rows. Across, a label is not a value of the columns that it covers. */
  fillMerged(): void {
    for (const { top, left, bottom, right } of this.merged) {
      const text = this.rows.get(top)?.[left];
      const last = left === 0 ? left : right;
      for (let row = top; text && row <= bottom && this.rows.has(row); row++) {
        for (let column = left; column <= last; column++) this.set(row, column, text);
      }
    }
  }

  /** What is shown, and the names of what is hidden and not empty. */
  visibleRows(): { rows: Row[]; hidden: string[] } {
    const rows: Row[] = [];
    const hidden = new Set<string>();
    let [previous, afterGap] = [0, false];
    for (const [number, all] of [...this.rows].sort(([a], [b]) => a - b)) {
      afterGap ||= number > previous + 1 && !this.hiddenRows.has(number - 1);
      previous = number;
      if (this.hiddenRows.has(number)) {
        hidden.add(`row ${number}`);
        continue;
      }
      const cells = all.map((cell, column) => {
        if (!cell || !this.hiddenColumns.has(column)) return cell;
        hidden.add(`column ${columnName(column)}`);
        return '';
      });
      if (!cells.some(Boolean)) continue;
      rows.push({ number, cells, afterGap });
      afterGap = false;
    }
    return { rows, hidden: [...hidden] };
  }
}

export class Workbook {
  private readonly sheets: Sheet[] = [];
  private readonly name: string;
  private cells = 0;
  private characters = 0;

  constructor(name: string) {
    this.name = name;
  }

  /** A few bytes can repeat a long text in a million cells, so what is written is counted. */
  addSheet(): Sheet {
    const sheet = new Sheet((cells, characters) => {
      this.cells += cells;
      this.characters += characters;
      if (this.cells <= MAX_CELLS.workbook && this.characters <= MAX_DOCUMENT_BYTES) return;
      const limits = `${MAX_CELLS.workbook / 1e6} million cells and ${MAX_DOCUMENT_BYTES / MB} MB of text`;
      throw unreadable(this.name, 'too-large', `is over the limit of ${limits}. Split it into smaller files.`);
    });
    this.sheets.push(sheet);
    return sheet;
  }

  content(): Required<Pick<Content, 'format' | 'text' | 'warnings'>> {
    const texts: string[] = [];
    const hidden: string[] = [];
    const uncomputed: string[] = [];
    for (const sheet of this.sheets) {
      if (sheet.isHidden) {
        if (sheet.rows.size > 0) hidden.push(`the sheet "${sheet.name}"`);
        continue;
      }
      sheet.fillMerged();
      const visible = sheet.visibleRows();
      if (visible.hidden.length > 0) hidden.push(`${someOf(visible.hidden)} of "${sheet.name}"`);
      if (sheet.uncomputed.length > 0) uncomputed.push(`${someOf(sheet.uncomputed)} of "${sheet.name}"`);
      const blocks = [
        ...findTables(visible.rows, this.name).map((part) => partMarkdown(part, 'Row')),
        ...sheet.notes.map(textLine),
      ];
      if (blocks.length > 0) texts.push(`# ${escapeInline(oneLine(sheet.name))}\n\n${blocks.join('\n\n')}\n\f`);
    }
    const reasons = [
      hidden.length > 0 && `has hidden cells, which were not read: ${someOf(hidden)}. Show them to have them read.`,
      uncomputed.length > 0 &&
        `has formulas with no saved result: ${someOf(uncomputed)}. Open it in a spreadsheet program and save it.`,
    ];
    return {
      format: 'sheets',
      text: texts.join(''),
      warnings: reasons.flatMap((reason) => (reason ? partlyRead(this.name, reason) : [])),
    };
  }
}
