// Word processors' and slides' parsers write plain HTML, so that one piece of code makes Markdown of them all.

export const escapeHtml = (text: string): string => text.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export const tag = (name: string, html: string): string => html && `<${name}>${html}</${name}>`;

export const link = (address: string | undefined, html: string): string =>
  address ? `<a href="${escapeHtml(address)}">${html}</a>` : html;

export const tickBox = (ticked: boolean): string => (ticked ? '☒' : '☐');

/** A footnote, written where its marker stands. Its text may not be a table. */
export const note = (label: string, html: string): string =>
  `<foot-note label="${escapeHtml(label)}">${html.replace(/<\/?(p|h\d|ul|li|table|t[rdh])\b[^>]*>/g, ' ')}</foot-note>`;

const MAX_LIST_DEPTH = 8;
const TICK = /^[☐☑☒✓✔✗✘🗹🗷🗸🗶]$/u;

export interface ParagraphStyle {
  /** 1 to 6. */
  heading?: number;
  /** A clause's number, as it is shown. */
  label?: string;
  /** The sign of a list's item, which is kept if it is a tick or a cross. */
  bullet?: string;
  /** Of a bullet, from 0. */
  depth?: number;
}

export function paragraph(html: string, { heading, label, bullet, depth = 0 }: ParagraphStyle = {}): string {
  if (!/\S/.test(html)) return '';
  const sign = label ?? (TICK.test(bullet ?? '') ? bullet : '');
  // A raised number may be split over several runs of text.
  const text = `${sign ? `${escapeHtml(sign)} ` : ''}${html.replace(/<\/(su[pb])><\1>/g, '')}`;
  if (heading) return tag(`h${Math.min(heading, 6)}`, text);
  if (bullet === undefined) return tag('p', text);
  const lists = Math.min(depth, MAX_LIST_DEPTH) + 1;
  return `${'<ul>'.repeat(lists)}<li>${text}</li>${'</ul>'.repeat(lists)}`;
}

/** Blocks in order, with neighbouring bullets in one list. */
export const joinBlocks = (blocks: string[]): string =>
  blocks.join('').replace(/((?:<\/ul>){1,9})((?:<ul>){1,9})/g, (_, closed: string, opened: string) => {
    const deeper = opened.length / '<ul>'.length - closed.length / '</ul>'.length;
    return (deeper > 0 ? '<ul>' : '</ul>').repeat(Math.abs(deeper));
  });

export interface Cell {
  html: string;
  columns?: number;
  rows?: number;
  isHeader?: boolean;
  /** It is the lower part of the cell above. */
  continues?: boolean;
}

export function table(rows: Cell[][]): string {
  const above = new Map<number, Cell>();
  for (const cells of rows) {
    let column = 0;
    for (const cell of cells) {
      const top = cell.continues ? above.get(column) : undefined;
      if (top) top.rows = (top.rows ?? 1) + 1;
      else above.set(column, Object.assign(cell, { continues: false }));
      column += cell.columns ?? 1;
    }
  }
  const cellHtml = ({ html, columns = 1, rows = 1, isHeader, continues }: Cell): string => {
    const name = isHeader ? 'th' : 'td';
    return continues ? '' : `<${name} colspan=${columns} rowspan=${rows}>${html}</${name}>`;
  };
  // A table of one row or one column only frames its text.
  const role = rows.length > 1 && rows.some((cells) => cells.length > 1) ? ' role=table' : '';
  return `<table${role}>${rows.map((cells) => `<tr>${cells.map(cellHtml).join('')}</tr>`).join('')}</table>`;
}

/** Headers and footers, each once and without a bare "Page 2 of 9". They go first, where no heading claims them. */
export const margins = (parts: string[]): string =>
  [...new Set(parts)]
    .join('')
    .replace(
      /<p>\W{0,3}(?:(?:page|seite|página|pagina|p\.) )?\d+(?: ?(?:\p{L}{2,3}|\/) ?\d+)?\W{0,3}<\/p>/giu,
      (line) => (/\d{4}/.test(line) ? line : ''),
    );
