import type { AnyNode, Element, ParentNode } from 'domhandler';
import { wordSet } from '../../../text/text.ts';

const BLOCKS = wordSet(
  'html body main article section header footer nav aside div p h1 h2 h3 h4 h5 h6 ul ol li dl dt dd pre blockquote ' +
    'table caption thead tbody tfoot tr td th figure figcaption form fieldset details summary address center hr',
);
/** Classes such as `tag-social-media` and `has-sidebar` say nothing about their element, so they stay in one piece. */
const LABEL_WORD = /(?<!\S)(?:tag|category|has|with|no)-\S+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;

export const isElement = (node: AnyNode): node is Element => 'attribs' in node;
export const isBlock = (element: Element): boolean => BLOCKS.has(element.name);
export const isHeading = (element: Element): boolean => /^h[1-6]$/.test(element.name);

export const childrenNamed = (parent: Element, names: RegExp): Element[] =>
  parent.children.filter(isElement).filter(({ name }) => names.test(name));

/** Every element below this one, in document order. */
export function elementsIn(parent: ParentNode, found: Element[] = []): Element[] {
  for (const child of parent.children) {
    if (!isElement(child)) continue;
    found.push(child);
    elementsIn(child, found);
  }
  return found;
}

export function textOf(node: AnyNode): string {
  if (node.type === 'text') return node.data;
  if (!('children' in node)) return '';
  if (isElement(node) && node.name === 'br') return '\n';
  const text = node.children.map(textOf).join('');
  return isElement(node) && isBlock(node) && !text.endsWith('\n') ? `${text}\n` : text;
}

/** Removes the matching elements, outermost first. */
export function prune(parent: ParentNode, unwanted: (element: Element) => boolean): void {
  parent.children = parent.children.filter((child) => !isElement(child) || !unwanted(child));
  for (const child of parent.children) if (isElement(child)) prune(child, unwanted);
}

/** The words of an element's class, id and roles: `postMeta_top` gives ` post meta top `. */
export function labelsOf({ attribs }: Pick<Element, 'attribs'>): string {
  const labels = `${attribs.class ?? ''} ${attribs.id ?? ''} ${attribs.role ?? ''} ${attribs.itemprop ?? ''}`;
  return ` ${labels.match(LABEL_WORD)?.join(' ').toLowerCase() ?? ''} `;
}

/** A `<thead>` comes before the rows, of which there may be thousands. */
export const isDataTable = (element: Element): boolean =>
  element.name === 'table' && element.children.slice(0, 30).some((child) => isElement(child) && child.name === 'thead');
