// Markdown for reading and quoting: structure is kept; images, emphasis and as a rule link targets are not.
import type { AnyNode, Element } from 'domhandler';
import { oneLine } from '../../../text/text.ts';
import { escapeLineStart, fenced } from '../../markup.ts';
import { numeral } from '../numerals.ts';
import { inlineRun, LINE_BREAK, lineOf, type Writing } from './inline.ts';
import { dataTable } from './table.ts';
import { childrenNamed, isBlock, isElement, isHeading, textOf } from './tree.ts';

interface Outline extends Writing {
  /** Of the last heading. A definition list's terms are placed under it. */
  level: number;
  /** How many lists and quotations are open. */
  indents: number;
}

const SHORT_DEFINITION = 120;
/** It keeps the output's size in line with the input's. */
const MAX_INDENTS = 8;
/** Manuals mark these up as headings, but the section that they interrupt goes on after them. */
const ADMONITION = /^(note|tip|hint|important|caution|warning)$/i;

function paragraphs(text: string): string[] {
  const lines = text.split(LINE_BREAK).map((line) => escapeLineStart(oneLine(line)));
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
  return code ? [fenced(code, /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1])] : [];
}

function list(element: Element, outline: Outline): string[] {
  const { start = '', type, reversed } = element.attribs;
  const step = reversed === undefined ? 1 : -1;
  let number = (Number.parseInt(start, 10) || (step > 0 ? 1 : childrenNamed(element, /^li$/).length)) - step;
  const items = element.children.flatMap((child) => {
    const text = blocksOf([child], outline).join('\n\n');
    if (!text || /^#+ /.test(text)) return text ? [`\n${text}\n`] : [];
    const nested = isElement(child) && /^[uo]l$/.test(child.name);
    if (!nested) number = Number.parseInt((isElement(child) && child.attribs.value) || '', 10) || number + step;
    const label = element.name === 'ol' ? `${numeral(number, type)}. ` : '';
    const marker = nested ? '  ' : /^\d/.test(label) ? label : `- ${label}`;
    return [marker + text.replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`)];
  });
  return items.length > 0 ? [items.join('\n').trim()] : [];
}

/** A term with a long definition becomes a heading, so that "The default is 3." is quoted with what it is about. */
function definitions(element: Element, outline: Outline): string[] {
  const { level } = outline;
  const entries = element.children
    .filter(isElement)
    .flatMap((child) => (child.name === 'div' ? child.children : child));
  const blocks: string[] = [];
  let terms: string[] = [];
  let headed = false;
  for (const entry of entries.filter(isElement)) {
    if (entry.name === 'dt') {
      terms.push(lineOf(entry, outline));
      continue;
    }
    const term = terms.filter(Boolean).join(', ');
    const body = blocksOf([entry], { ...outline, level: level + 1 });
    const short = body.length === 1 && body.every((block) => block.length < SHORT_DEFINITION && !block.includes('\n'));
    // After a term that became a heading, a list item would read as part of that term's definition.
    if (term && short && !headed) blocks.push(`- ${term}: ${body[0]}`);
    else blocks.push(...heading(term, level + 1), ...body);
    headed ||= term !== '' && !short;
    terms = [];
  }
  return [...blocks, ...terms.filter(Boolean).map((term) => `- ${term}`)];
}

function table(element: Element, outline: Outline): string[] {
  const blocks = dataTable(element, outline);
  if (!blocks) return blocksOf(element.children, outline);
  return [...childrenNamed(element, /^caption$/).flatMap((it) => paragraphs(inlineRun([it], outline))), ...blocks];
}

function block(element: Element, outline: Outline): string[] {
  if (isHeading(element)) {
    const text = lineOf(element, outline);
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

/** A footnote follows the paragraph, list or table that has its marker, so that the two are read together. */
function blocksOf(nodes: AnyNode[], outline: Outline): string[] {
  const groups: string[][] = [];
  let run: AnyNode[] = [];
  const add = (blocks: string[]): void => void groups.push(blocks, outline.indents ? [] : outline.notes.splice(0));
  const endRun = (): void => {
    if (run.length > 0) add(paragraphs(inlineRun(run, outline)));
    run = [];
  };
  for (const node of nodes) {
    if (node.type === 'root' || (isElement(node) && holdsBlock(node))) {
      endRun();
      add(isElement(node) ? block(node, outline) : blocksOf(node.children, outline));
    } else {
      run.push(node);
    }
  }
  endRun();
  return groups.flat();
}

export function toMarkdown(nodes: AnyNode[], keepLinks: boolean): string {
  const outline = { level: 1, indents: 0, keepLinks, notes: [] };
  const blocks = nodes.flatMap((node) => blocksOf([node], outline));
  return blocks.join('\n\n');
}
