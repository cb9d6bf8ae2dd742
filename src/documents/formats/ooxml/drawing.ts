// The text of shapes, and the tables, charts and diagrams that Word, Excel and PowerPoint all draw, as HTML.
import { childAt, childrenOf, findAll, isTrue, textOf, type Xml } from '../../xml.ts';
import { escapeHtml, joinBlocks, link, type ParagraphStyle, paragraph, table, tag } from '../html/write.ts';
import { numeral } from '../numerals.ts';
import { displayNumber } from '../sheets/number-format.ts';
import { inFont } from '../symbols.ts';
import { equationText } from './equation.ts';
import { type Part, shownChildren, xmlOf } from './package.ts';

const NUMERALS: Record<string, string> = { alphaLc: 'a', alphaUc: 'A', romanLc: 'i', romanUc: 'I' };

function runHtml(run: Xml, part: Part): string {
  if (run.name === 'br') return '<br>';
  if (run.name === 'm') return escapeHtml(equationText(run));
  const properties = childAt(run, 'rPr');
  const { strike = 'noStrike', baseline } = properties?.attributes ?? {};
  if (strike !== 'noStrike') return '';
  const font = (name: string): string | undefined => childAt(properties, name)?.attributes.typeface;
  const text = inFont(textOf(childAt(run, 't')), font('latin')).replace(/[\uf020-\uf0ff]/g, (sign) =>
    inFont(sign, font('sym')),
  );
  const rise = Number.parseFloat(baseline ?? '0');
  const html = rise ? tag(rise > 0 ? 'sup' : 'sub', escapeHtml(text)) : escapeHtml(text);
  return link(part.address(childAt(properties, 'hlinkClick')?.attributes[':id']), html);
}

/** The text of each paragraph, without its style. */
export const linesOf = (body: Xml | undefined, part: Part): string[] =>
  childrenOf(body, 'p').map((it) =>
    shownChildren(it)
      .map((run) => runHtml(run, part))
      .join(''),
  );

/** `isList` says whether paragraphs have bullets where they do not say themselves. */
export function textBodyHtml(body: Xml | undefined, part: Part, isList = false): string {
  const lines = linesOf(body, part);
  const counts: number[] = [];
  function styleOf(properties: Xml | undefined): ParagraphStyle {
    const depth = Math.min(Number(properties?.attributes.lvl) || 0, 8);
    const numbering = childAt(properties, 'buAutoNum')?.attributes;
    counts.length = depth + (numbering ? 1 : 0);
    if (numbering) {
      const { type = '', startAt = 1 } = numbering;
      counts[depth] = (counts[depth] ?? Number(startAt) - 1) + 1;
      const number = numeral(counts[depth], NUMERALS[type.slice(0, 7)]);
      return { label: type.endsWith('Both') ? `(${number})` : number + (type.endsWith('ParenR') ? ')' : '.') };
    }
    const sign = childAt(properties, 'buChar')?.attributes.char;
    const bullet = inFont(sign ?? '', childAt(properties, 'buFont')?.attributes.typeface);
    return sign || (isList && !childAt(properties, 'buNone')) ? { bullet, depth } : {};
  }
  return joinBlocks(
    childrenOf(body, 'p').map((it, i) => (lines[i] ? paragraph(lines[i], styleOf(childAt(it, 'pPr'))) : '')),
  );
}

const tableHtml = (element: Xml, part: Part): string =>
  table(
    childrenOf(element, 'tr').map((row) =>
      childrenOf(row, 'tc')
        .filter(({ attributes }) => !isTrue(attributes.hMerge) && !isTrue(attributes.vMerge))
        .map((cell) => ({
          html: textBodyHtml(childAt(cell, 'txBody'), part),
          columns: Number(cell.attributes.gridSpan ?? 1),
          rows: Number(cell.attributes.rowSpan ?? 1),
        })),
    ),
  );

/** The values that a chart keeps of a range, by their place in it. */
function pointsOf(range: Xml | undefined): Map<string | undefined, string> {
  const [format] = findAll(range, 'formatCode');
  const points = new Map<string | undefined, string>();
  for (const point of findAll(range, 'pt')) {
    const { idx, formatCode = textOf(format) } = point.attributes;
    const value = textOf(childAt(point, 'v'));
    const shown = format && Number.isFinite(Number(value)) ? displayNumber(Number(value), formatCode) : value;
    points.set(idx, `${points.get(idx) ?? ''} ${shown}`.trim());
  }
  return points;
}

/** A chart's titles, and its data with a row for each category. */
function chartHtml(part: Part): string {
  const chart = xmlOf(part);
  const titles = findAll(chart, 'title').map((it) => linesOf(findAll(it, 'rich')[0], part).join(' '));
  const series = findAll(chart, 'ser');
  const rows = new Map<string, string[]>();
  for (const [column, one] of series.entries()) {
    const categories = pointsOf(childAt(one, 'cat') ?? childAt(one, 'xVal'));
    const seen = new Map<string, number>();
    for (const [place, value] of pointsOf(childAt(one, 'val') ?? childAt(one, 'yVal'))) {
      const category = categories.get(place) ?? String(Number(place) + 1);
      seen.set(category, (seen.get(category) ?? 0) + 1);
      const key = `${seen.get(category)} ${category}`;
      rows.set(key, Object.assign(rows.get(key) ?? [category], { [column + 1]: value }));
    }
  }
  const names = series.map((one) => findAll(childAt(one, 'tx'), 'v').map(textOf).join(' '));
  const cells = [['', ...names], ...rows.values()].map((row) =>
    Array.from(row, (text = '') => ({ html: escapeHtml(text) })),
  );
  return paragraph(titles.filter(Boolean).join('; ')) + table(cells);
}

/** Undefined for a graphic of another kind, such as a picture or an embedded file. */
export function graphicHtml(data: Xml | undefined, part: Part): string | undefined {
  const [grid, chart, diagram] = ['tbl', 'chart', 'relIds'].map((name) => childAt(data, name));
  if (grid) return tableHtml(grid, part);
  // Waterfalls and the other newer charts keep their data in another form.
  const source = data?.attributes.uri?.endsWith('chartex')
    ? undefined
    : part.linked(chart?.attributes[':id'] ?? diagram?.attributes.dm);
  if (!source) return undefined;
  if (chart) return chartHtml(source);
  return joinBlocks(findAll(xmlOf(source), 'pt').map((node) => textBodyHtml(childAt(node, 't'), source, true)));
}
