// The Markdown of a run of text.
import type { AnyNode, Element } from 'domhandler';
import { oneLine } from '../../../text/text.ts';
import { escapeInline, fenceFor } from '../../markup.ts';
import { noteText } from './footnotes.ts';
import { grouped, mathText } from './math.ts';
import { isBlock, isElement, textOf } from './tree.ts';

export interface Writing {
  keepLinks: boolean;
  /** The footnotes whose markers have been written, and that are still to be written themselves. */
  notes: string[];
}

export const LINE_BREAK = '\u2028';
const PERMALINK = /^[#¶§↑↩🔗]?\p{Default_Ignorable_Code_Point}*$/u;
const PRICE = /\p{Sc} ?\d[\d,.]*$/u;
/** Raised, these are read as they would be on the line. */
const SUFFIX = /^(st|nd|rd|th|[eè]re?|[eè]me|e|o|a|TM|SM|[^\p{L}\p{N}]*)$/u;

/** Run together, an exponent, a footnote's number or a price's cents would change the number before it. */
function raised(text: string, before: string): string {
  const term = text.trim();
  if (/^\d\d$/.test(term) && PRICE.test(before))
    return `${/[.,]$/.test(before) ? '' : /\.\d{3}$/.test(before) ? ',' : '.'}${text}`;
  if (/^\d+[/⁄]\d+$/.test(term)) return ` ${text}`;
  if (/^[-−+]?\d[\d.,–-]*$/.test(term)) return text.replace(term, `^${term}`);
  return /\d$/.test(before) && /^[\p{L}\p{N}−-]/u.test(term) && !SUFFIX.test(term)
    ? text.replace(term, () => `^${grouped(term)}`)
    : text;
}

function code(element: Element): string {
  const [, lead, text, trail] = /^( ?)(.*?)( ?)$/.exec(textOf(element).replace(/\s+/g, ' ')) ?? [];
  const fence = fenceFor(text ?? '', 1);
  const pad = fence.length > 1 ? ' ' : '';
  return text ? `${lead}${fence}${pad}${text}${pad}${fence}${trail}` : (lead ?? '');
}

function anchor({ attribs: { href = '' } }: Element, text: string, { keepLinks }: Writing): string {
  if (href.includes('#') && PERMALINK.test(text)) return '';
  if (!keepLinks || !/^https?:\/\//i.test(href)) return text;
  const label = oneLine(text).replace(/(?<!\\)[[\]]/g, '\\$&');
  const address = href.trim().replace(/[\s()<>]/g, (sign) => `%${sign.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `${/^\s/.test(text) ? ' ' : ''}[${label}](${address})${/\s$/.test(text) ? ' ' : ''}`;
}

function footnote(element: Element, writing: Writing): string {
  const marker = `[^${element.attribs.label?.replace(/[\s[\]]/g, '') || '*'}]`;
  const text = oneLine(inlineRun(noteText(element).children, writing));
  if (text) writing.notes.push(`${marker}: ${text}`);
  return marker;
}

const isNamed = (node: AnyNode | null, name: string): boolean => node !== null && isElement(node) && node.name === name;

/** `before` is the end of the text so far. */
function inline(node: AnyNode, before: string, writing: Writing): string {
  if (node.type === 'text') return escapeInline(node.data);
  if (!isElement(node)) return '';
  if (node.name === 'br') return LINE_BREAK;
  if (node.name === 'math') return escapeInline(mathText(node));
  if (node.name === 'foot-note') return footnote(node, writing);
  if (/^(code|kbd|samp|tt|pre)$/.test(node.name)) return code(node);
  const text = inlineRun(node.children, writing, isBlock(node) ? '' : before);
  if (node.name === 'a') return anchor(node, text, writing);
  if (node.name === 'sub') return /\d$/.test(before) && /^\d/.test(text) ? `_${text}` : text;
  if (node.name !== 'sup' && !/vertical-align:\s*super/.test(node.attribs.style ?? ''))
    return isBlock(node) ? ` ${text} ` : text;
  if (text.startsWith('[^')) return text;
  if ([node.parent, ...node.children].some((near) => isNamed(near, 'a')) && !writing.keepLinks) return '';
  const isNumerator = node.next?.type === 'text' && /^[/⁄]$/.test(node.next.data) && isNamed(node.next.next, 'sub');
  return isNumerator ? ` ${text}` : raised(text, before);
}

export function inlineRun(nodes: AnyNode[], writing: Writing, before = ''): string {
  let tail = before;
  let text = '';
  for (const node of nodes) {
    const piece = inline(node, tail, writing);
    tail = (tail + piece.slice(-20)).slice(-20);
    text += piece;
  }
  return text;
}

export const lineOf = (element: Element, writing: Writing): string => oneLine(inlineRun([element], writing));
