// Markdown for reading and quoting: structure is kept; link targets, images and emphasis are not.
import type { AnyNode, Element } from 'domhandler';
import { oneLine } from '../../../text/text.ts';
import { elementsIn, isBlock, isDataTable, isElement, isHeading, textOf } from './tree.ts';

interface Outline {
  /** Of the last heading. A definition list's terms are placed under it. */
  level: number;
  /** How many lists and quotations are open. */
  indents: number;
}

const LINE_BREAK = '\u2028';
const SHORT_DEFINITION = 120;
/** These keep the output's size in line with the input's. */
const MAX_SPAN = 50;
const MAX_COLUMNS = 100;
const MAX_INDENTS = 8;
/** Manuals mark these up as headings, but the section that they interrupt goes on after them. */
const ADMONITION = /^(note|tip|hint|important|caution|warning)$/i;
const PERMALINK = /^[#¶§↑↩🔗]?\p{Default_Ignorable_Code_Point}*$/u;

const childrenNamed = (parent: Element, names: RegExp): Element[] =>
  parent.children.filter(isElement).filter(({ name }) => names.test(name));

/** One backtick more than the text holds in a row. */
const fenceFor = (text: string, least: number): string =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), least));

function inline(node: AnyNode): string {
  if (node.type === 'text') return node.data.replace(/[*`]|\](?=\()/g, '\\$&');
  if (!isElement(node)) return '';
  if (node.name === 'br') return LINE_BREAK;
  if (node.name === 'math' && node.attribs.alttext) return node.attribs.alttext;
  if (/^(code|kbd|samp|tt|pre)$/.test(node.name)) {
    const [, lead, code, trail] = /^( ?)(.*?)( ?)$/.exec(textOf(node).replace(/\s+/g, ' ')) ?? [];
    const fence = fenceFor(code ?? '', 1);
    const pad = fence.length > 1 ? ' ' : '';
    return code ? `${lead}${fence}${pad}${code}${pad}${fence}${trail}` : (lead ?? '');
  }
  const text = node.children.map(inline).join('');
  if (node.name === 'a' && node.attribs.href?.includes('#') && PERMALINK.test(text)) return '';
  if (node.name === 'sup') {
    // Run together, a footnote marker or an exponent would change the number before it.
    if ([node.parent, ...node.children].some((near) => near && isElement(near) && near.name === 'a')) return '';
    if (/^[-−+]?\d+$/.test(text)) return `^${text}`;
  }
  return isBlock(node) ? ` ${text} ` : text;
}

const lineOf = (element: Element): string => oneLine(inline(element));

function paragraphs(text: string): string[] {
  const lines = text.split(LINE_BREAK).map((line) => oneLine(line).replace(/^(#+ |>|\||~~~|[-=]+$)/, '\\$1'));
  return lines
    .join('\n')
    .trim()
    .split(/\n{2,}/)
    .filter(Boolean);
}

function heading(text: string, level: number): string[] {
  return text ? [`${'#'.repeat(Math.min(level, 6))} ${text}`] : [];
}

function codeBlock(element: Element): string[] {
  const code = textOf(element)
    .replace(/^\s*\n/, '')
    .trimEnd();
  const classes = [element, ...childrenNamed(element, /^code$/)].map(({ attribs }) => attribs.class).join(' ');
  const fence = fenceFor(code, 3);
  return code ? [`${fence}${/\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? ''}\n${code}\n${fence}`] : [];
}

function list(element: Element, outline: Outline): string[] {
  let number = Number.parseInt(element.attribs.start ?? '', 10) || 1;
  const items = element.children.flatMap((child) => {
    const text = blocksOf([child], outline).join('\n\n');
    if (!text || /^#+ /.test(text)) return text ? [`\n${text}\n`] : [];
    const nested = isElement(child) && /^[uo]l$/.test(child.name);
    const marker = nested ? '  ' : element.name === 'ol' ? `${number++}. ` : '- ';
    return [marker + text.replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`)];
  });
  return items.length > 0 ? [items.join('\n').trim()] : [];
}

/** A term with a long definition becomes a heading, so that "The default is 3." is quoted with what it is about. */
function definitions(element: Element, { level, indents }: Outline): string[] {
  const entries = element.children
    .filter(isElement)
    .flatMap((child) => (child.name === 'div' ? child.children : child));
  const blocks: string[] = [];
  let terms: string[] = [];
  let headed = false;
  for (const entry of entries.filter(isElement)) {
    if (entry.name === 'dt') {
      terms.push(lineOf(entry));
      continue;
    }
    const term = terms.filter(Boolean).join(', ');
    const body = blocksOf([entry], { level: level + 1, indents });
    const short = body.length === 1 && body.every((block) => block.length < SHORT_DEFINITION && !block.includes('\n'));
    // After a term that became a heading, a list item would read as part of that term's definition.
    if (term && short && !headed) blocks.push(`- ${term}: ${body[0]}`);
    else blocks.push(...heading(term, level + 1), ...body);
    headed ||= term !== '' && !short;
    terms = [];
  }
  return [...blocks, ...terms.filter(Boolean).map((term) => `- ${term}`)];
}

/** A cell that spans rows is repeated in each, so that a row can be quoted alone. Empty if too wide. */
function gridOf(rows: Element[]): string[][] {
  const grid: string[][] = rows.map(() => []);
  const span = (value: string | undefined): number => Math.min(Number(value) || 1, MAX_SPAN);
  for (const [top, row] of rows.entries()) {
    let column = 0;
    for (const cell of childrenNamed(row, /^t[dh]$/)) {
      while (grid[top]?.[column] !== undefined) column++;
      if (column > MAX_COLUMNS) return [];
      const text = lineOf(cell).replaceAll('|', '\\|');
      for (const cells of grid.slice(top, top + span(cell.attribs.rowspan))) {
        for (let step = 0; step < span(cell.attribs.colspan); step++) cells[column + step] = step === 0 ? text : '';
      }
    }
  }
  return grid.filter((cells) => cells.some(Boolean));
}

function table(element: Element, outline: Outline): string[] {
  const groups = [element, ...childrenNamed(element, /^t(head|body|foot)$/)];
  const isLayout = elementsIn(element).some((inner) => inner.name === 'table' || /^h[1-3]$/.test(inner.name));
  const grid = isLayout ? [] : gridOf(groups.flatMap((group) => childrenNamed(group, /^tr$/)));
  const width = grid.reduce((most, cells) => Math.max(most, cells.length), 0);
  const holdsArticle = grid.some((cells) => cells.some((cell) => cell.length > 1500));
  if (grid.length < 2 || (!isDataTable(element) && (width < 2 || holdsArticle)))
    return blocksOf(element.children, outline);

  const line = (cells: string[]): string =>
    `| ${Array.from({ length: width }, (_, i) => cells[i] ?? '').join(' | ')} |`;
  const lines = grid.map(line).toSpliced(1, 0, line(Array(width).fill('---')));
  return [...blocksOf(childrenNamed(element, /^caption$/), outline), lines.join('\n')];
}

function block(element: Element, outline: Outline): string[] {
  if (isHeading(element)) {
    const text = lineOf(element);
    if (ADMONITION.test(text)) return [`${text}:`];
    outline.level = Number(element.name[1]);
    return heading(text, outline.level);
  }
  if (element.name === 'pre') return codeBlock(element);
  if (element.name === 'dl') return definitions(element, outline);
  if (element.name === 'table') return table(element, outline);
  if (outline.indents < MAX_INDENTS) {
    const inner = { ...outline, indents: outline.indents + 1 };
    if (element.name === 'ul' || element.name === 'ol') return list(element, inner);
    if (element.name === 'blockquote')
      return blocksOf(element.children, inner).map((text) => text.replace(/^/gm, '> '));
  }
  return blocksOf(element.children, outline);
}

const holdsBlock = (element: Element): boolean =>
  isBlock(element) || element.children.some((child) => isElement(child) && holdsBlock(child));

function blocksOf(nodes: AnyNode[], outline: Outline): string[] {
  const groups: string[][] = [];
  let run = '';
  for (const node of nodes) {
    if (node.type === 'root' || (isElement(node) && holdsBlock(node))) {
      groups.push(paragraphs(run), isElement(node) ? block(node, outline) : blocksOf(node.children, outline));
      run = '';
    } else {
      run += inline(node);
    }
  }
  return [...groups.flat(), ...paragraphs(run)];
}

export function toMarkdown(nodes: AnyNode[]): string {
  const outline = { level: 1, indents: 0 };
  const blocks = nodes.flatMap((node) => blocksOf([node], outline));
  // Headings at the very end stood over lists of links, which are gone.
  const end = blocks.findLastIndex((text) => !/^#+ .*$/.test(text)) + 1;
  return blocks.slice(0, end || undefined).join('\n\n');
}
