import type { Definition, Html, PhrasingContent, Root } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import remarkGfm from 'remark-gfm';
import remarkParse from 'remark-parse';
import { unified } from 'unified';
import { visit } from 'unist-util-visit';
import { CLOSING_HEADINGS } from '../labels.ts';

const parser = unified().use(remarkParse).use(remarkGfm, { singleTilde: false });

export const parseMarkdown = (markdown: string): Root => parser.parse(markdown);

const HOLDS_BLOCKS = new Set(['root', 'blockquote', 'listItem', 'footnoteDefinition']);
const LINK_PROTOCOLS = new Set(['http:', 'https:', 'mailto:', 'file:']);

export const textNode = (value: string): PhrasingContent => ({ type: 'text', value });

function safeLink(url: string | undefined, children: PhrasingContent[]): PhrasingContent[] {
  if (url?.startsWith('#')) return [{ type: 'link', url, children }];
  const target = URL.parse(url ?? '');
  return target && LINK_PROTOCOLS.has(target.protocol) ? [{ type: 'link', url: target.href, children }] : children;
}

function htmlAsText({ value, position }: Html): PhrasingContent[] {
  // The one way to break a line in a table cell.
  if (/^<br\s*\/?>$/i.test(value)) return [{ type: 'break' }];
  return /^<!--(?:(?!-->).)*-->$/s.test(value) ? [] : [{ type: 'text', value, position }];
}

/** Our closing headings are English in the Markdown, with the reader's word in a comment under them. */
function readClosingHeadings({ children }: Root): void {
  for (const [at, node] of children.entries()) {
    if (node.type === 'heading' && node.depth === 2 && CLOSING_HEADINGS.includes(textOf(node)))
      node.data = { closes: true };
    const heading = children[at - 1];
    const translation = node.type === 'html' && /^<!-- heading: (.{1,100}) -->$/.exec(node.value)?.[1];
    if (translation && heading?.type === 'heading') heading.children = [textNode(translation)];
  }
}

/**
 * Parses GitHub-flavoured Markdown into a tree that can run and load nothing: HTML is text, an image is a link,
 * and links go only to the web, to mail, to files or to the document's own headings.
 */
export function parseInertMarkdown(markdown: string): { tree: Root; imageCount: number } {
  const tree = parseMarkdown(markdown);

  const definitions = new Map<string, Definition>();
  visit(tree, 'definition', (node) => void definitions.set(node.identifier, node), true);

  readClosingHeadings(tree);

  let imageCount = 0;
  const disarm = (node: Root | Root['children'][number], parent: { type: string }): Root['children'] => {
    if ('children' in node) Object.assign(node, { children: node.children.flatMap((child) => disarm(child, node)) });
    switch (node.type) {
      case 'root':
      case 'definition':
        return [];
      case 'html': {
        const children = htmlAsText(node);
        return HOLDS_BLOCKS.has(parent.type) && children.length ? [{ type: 'paragraph', children }] : children;
      }
      case 'link':
      case 'linkReference':
        return safeLink('url' in node ? node.url : definitions.get(node.identifier)?.url, node.children);
      case 'image':
      case 'imageReference': {
        imageCount++;
        const url = 'url' in node ? node.url : definitions.get(node.identifier)?.url;
        return safeLink(parent.type.startsWith('link') ? undefined : url, [textNode(`[${node.alt || 'image'}]`)]);
      }
      case 'listItem': {
        const [first] = node.children;
        if (typeof node.checked === 'boolean' && first?.type === 'paragraph') {
          first.children.unshift(textNode(node.checked ? '☑ ' : '☐ '));
        }
        return [{ ...node, checked: null }];
      }
      default:
        return [node];
    }
  };
  disarm(tree, tree);
  return { tree, imageCount };
}
