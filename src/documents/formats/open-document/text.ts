// The paragraphs, lists, tables and frames of an OpenDocument file, as HTML.
import { linkedPath } from '../../archive.ts';
import { childAt, childrenOf, findAll, isTrue, textOf, type Xml } from '../../xml.ts';
import {
  type Cell,
  escapeHtml,
  joinBlocks,
  link,
  note,
  type ParagraphStyle,
  paragraph,
  table,
  tag,
  tickBox,
} from '../html/write.ts';
import { numeral } from '../numerals.ts';
import { type Look, lookOf, type OpenDocument } from './package.ts';

export interface Reading extends Pick<OpenDocument, 'archive' | 'styles'> {
  /** The numbers reached at each level: by a list's id, and by its style for the latest list in that style. */
  counts: Map<string | undefined, number[]>;
  /** The form controls that are ticked or not, by id. */
  boxes: Map<string | undefined, boolean>;
  unreadObjects: number;
}

interface List {
  style: Xml | undefined;
  counts: number[];
  depth: number;
}

const NOT_SHOWN =
  /^(annotation|tracked-changes|ruby-text|title|desc|forms|notes|image|page-thumbnail|hidden-paragraph|\w+-decls|.*-source)$/;
const MAX_REPEATS = 100;
const MAX_LEVELS = 10;

export const readingOf = ({ archive, styles }: OpenDocument, body: Xml | undefined): Reading => ({
  archive,
  styles,
  counts: new Map(),
  boxes: new Map(
    findAll(body, 'checkbox').map(({ attributes }) => [attributes.id, attributes['current-state'] === 'checked']),
  ),
  unreadObjects: 0,
});

const mathMl = (node: Xml | string): string =>
  typeof node === 'string'
    ? escapeHtml(node)
    : tag(/^(m[a-z]+|annotation)$/.test(node.name) ? node.name : 'mrow', node.children.map(mathMl).join(''));

/** An equation, or the titles and data of a chart. */
function objectHtml({ attributes }: Xml, reading: Reading, floats: string[]): string {
  const path = linkedPath('', `${attributes.href}/content.xml`);
  const root = reading.archive.has(path) ? reading.archive.xml(path) : undefined;
  if (root?.name === 'math') return mathMl(root);
  const chart = childAt(root, 'body', 'chart');
  if (!chart) reading.unreadObjects++;
  const titles = findAll(chart, 'title').map((title) => escapeHtml(textOf(title).trim()));
  floats.push(paragraph(titles.join('; ')), ...findAll(chart, 'table').map((data) => tableHtml(data, reading)));
  return '';
}

/** Text boxes and charts go to `floats`, to follow the paragraph that they are anchored in. */
export function inlineHtml(parent: Xml, reading: Reading, floats: string[], outer?: Look): string {
  const look = lookOf(reading.styles, parent.attributes['style-name'], outer);
  const isShown = !look.isStruck && !look.isHidden;
  const htmlOf = (node: Xml | string): string => {
    if (typeof node === 'string')
      return !isShown ? '' : look.position ? tag(look.position, escapeHtml(node)) : escapeHtml(node);
    const { name, attributes } = node;
    if (NOT_SHOWN.test(name) || isTrue(attributes['is-hidden'])) return '';
    if (name === 's' || name === 'tab') return ' ';
    if (name === 'line-break') return '<br>';
    if (name === 'note')
      return isShown
        ? note(textOf(childAt(node, 'note-citation')), blocksHtml(childAt(node, 'note-body'), reading))
        : '';
    if (name === 'control' && reading.boxes.has(attributes.control))
      return tickBox(reading.boxes.get(attributes.control) ?? false);
    if (name === 'fieldmark' && attributes.type?.endsWith('CHECKBOX'))
      return tickBox(
        childrenOf(node).some((it) => it.attributes.name === 'Checkbox_Checked' && isTrue(it.attributes.value)),
      );
    if (name.startsWith('object')) return objectHtml(node, reading, floats);
    if (!/^(text-box|custom-shape|rect|ellipse)$/.test(name))
      return link(name === 'a' ? attributes.href : undefined, inlineHtml(node, reading, floats, look));
    floats.push(blocksHtml(node, reading));
    return '';
  };
  return parent.children.map(htmlOf).join('');
}

/** Counts one more item, and gives its number or bullet. */
function nextMarker({ style, counts, depth }: List, start: string | undefined): ParagraphStyle {
  const ruleAt = (level: number): Xml['attributes'] =>
    childrenOf(style).find((it) => Number(it.attributes.level) === level + 1)?.attributes ?? {};
  const firstAt = (level: number): number => Number(ruleAt(level)['start-value'] ?? 1);
  const rule = ruleAt(depth);
  counts.length = depth + 1;
  for (let level = 0; level < depth; level++) counts[level] ??= firstAt(level);
  counts[depth] = start ? Number(start) : (counts[depth] ?? firstAt(depth) - 1) + 1;
  if (rule['num-format'] === undefined) return { bullet: rule['bullet-char'] ?? '', depth };
  const numbers = counts.map(
    (count, level) => ruleAt(level)['num-format'] && numeral(count, ruleAt(level)['num-format']),
  );
  const shown = numbers.slice(-Number(rule['display-levels'] ?? 1)).filter(Boolean);
  return { label: rule['num-format'] && `${rule['num-prefix'] ?? ''}${shown.join('.')}${rule['num-suffix'] ?? ''}` };
}

function listHtml(element: Xml, reading: Reading, outer?: List): string {
  const { 'style-name': name, id, 'continue-list': earlier, 'continue-numbering': continues } = element.attributes;
  const counts =
    outer?.counts ?? (earlier || isTrue(continues) ? reading.counts.get(earlier ?? name) : undefined) ?? [];
  if (!outer) reading.counts.set(id, counts).set(name, counts);
  const list = {
    style: reading.styles.list(name) ?? outer?.style,
    counts,
    depth: Math.min(outer ? outer.depth + 1 : 0, MAX_LEVELS),
  };
  const blocks = childrenOf(element).flatMap((item) =>
    childrenOf(item)
      .filter((child) => child.name !== 'soft-page-break')
      .map((child, index) => {
        if (child.name === 'list') return listHtml(child, reading, list);
        return blockHtml(
          child,
          reading,
          index === 0 && item.name === 'list-item' ? nextMarker(list, item.attributes['start-value']) : {},
        );
      }),
  );
  return joinBlocks(blocks);
}

function paragraphHtml(element: Xml, reading: Reading, marker?: ParagraphStyle): string {
  const { attributes } = element;
  const style = attributes['style-name'];
  const isTitle = style === 'Title' || reading.styles.setting(style, 'parent-style-name') === 'Title';
  const heading = element.name === 'h' ? Math.min(Number(attributes['outline-level']) || 1, MAX_LEVELS) : undefined;
  const isCounted =
    heading &&
    !marker &&
    !isTrue(attributes['is-list-header']) &&
    reading.styles.setting(style, 'list-style-name') !== '';
  const counts = reading.counts.get('Outline') ?? [];
  reading.counts.set('Outline', counts);
  const number = isCounted
    ? nextMarker({ style: reading.styles.list('Outline'), counts, depth: heading - 1 }, attributes['start-value'])
    : marker;
  const floats: string[] = [];
  return (
    paragraph(inlineHtml(element, reading, floats), { ...number, heading: isTitle ? 1 : heading }) + floats.join('')
  );
}

function tableHtml(element: Xml, reading: Reading): string {
  const headerRows = new Set(findAll(childAt(element, 'table-header-rows'), 'table-row'));
  const cellsOf = (row: Xml): Cell[] =>
    childrenOf(row, 'table-cell').flatMap((cell) => {
      const count = (name: string): number => Math.min(Number(cell.attributes[`number-${name}`]) || 1, MAX_REPEATS);
      const html = blocksHtml(cell, reading);
      const one = {
        html,
        columns: count('columns-spanned'),
        rows: count('rows-spanned'),
        isHeader: headerRows.has(row),
      };
      return Array.from({ length: count('columns-repeated') }, () => ({ ...one }));
    });
  return table(findAll(element, 'table-row').map(cellsOf));
}

export function blockHtml(element: Xml, reading: Reading, marker?: ParagraphStyle): string {
  const { name, attributes } = element;
  if (NOT_SHOWN.test(name) || attributes.display === 'none' || isTrue(attributes['is-hidden'])) return '';
  if (name === 'p' || name === 'h') return paragraphHtml(element, reading, marker);
  if (name === 'list') return listHtml(element, reading);
  if (name === 'table') return tableHtml(element, reading);
  const floats: string[] = [];
  return name.startsWith('object')
    ? paragraph(objectHtml(element, reading, floats)) + floats.join('')
    : blocksHtml(element, reading);
}

export const blocksHtml = (parent: Xml | undefined, reading: Reading): string =>
  joinBlocks(childrenOf(parent).map((child) => blockHtml(child, reading)));
