// Writes the Markdown that is stored. A document's own text stays text in it.

export const escapeInline = (text: string): string => text.replace(/[*`]|\](?=\()|\\(?=[!-/:-@[-`{-~])/g, '\\$&');

/** For a line whose inline text is escaped already. */
export const escapeLineStart = (line: string): string => line.replace(/^(#+ |>|\||~~~|[-=]+$)/, '\\$1');

/** One backtick more than the text holds in a row. */
export const fenceFor = (text: string, least: number): string =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), least));

export const fenced = (code: string, language = ''): string =>
  `${fenceFor(code, 3)}${language}\n${code}\n${fenceFor(code, 3)}`;

/** The cells are Markdown, each on one line. The rule stands under the last header row, however many there are. */
export function pipeTable(rows: string[][], headerRows = 1): string {
  const width = rows.reduce((most, cells) => Math.max(most, cells.length), 0);
  const line = (cells: string[]): string =>
    `| ${Array.from({ length: width }, (_, i) => cells[i]?.replaceAll('|', '\\|') ?? '').join(' | ')} |`;
  return rows
    .map(line)
    .toSpliced(headerRows, 0, line(Array(width).fill('---')))
    .join('\n');
}
