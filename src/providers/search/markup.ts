// The XML and the stray tags that catalogues of papers send.
import type { AnyNode, Element } from 'domhandler';
import { lazy } from '../../domain/lazy.ts';

export const loadMarkup = lazy(() => import('htmlparser2'));

/** A node's text. An exponent stays apart from its number: 10<sup>6</sup> is not 106. */
export function textOf(node: AnyNode | undefined): string {
  if (node?.type === 'text') return node.data;
  const inner = node && 'children' in node ? node.children.map(textOf).join('') : '';
  return node && 'name' in node && node.name === 'sup' ? `^${inner}` : inner;
}

/** The elements at a path of children's names, such as `Journal/Title`. */
export function elementsAt(parent: AnyNode, path: string): Element[] {
  const childrenOf = (node: AnyNode): AnyNode[] => ('children' in node ? node.children : []);
  return path
    .split('/')
    .reduce(
      (nodes, name) => nodes.flatMap(childrenOf).filter((node) => 'name' in node && node.name === name),
      [parent],
    ) as Element[];
}

const INLINE_TAG = /<\/?(?:\w+:)?(?:i|b|em|p|strong|sub|sup|scp?|italic|bold|title|sec)>/;

/** Plain text that may hold a few tags. Any other `<` is itself, as in "p<0.05". */
export async function markupText(text: string): Promise<string> {
  const { parseDocument } = await loadMarkup();
  return textOf(parseDocument(text.replace(new RegExp(`(?!${INLINE_TAG.source})<`, 'g'), '&lt;')));
}
