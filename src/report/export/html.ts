import { readFile } from 'node:fs/promises';
import type { Element, ElementContent, Properties, Root } from 'hast';
import type { FootnoteReference, Root as MarkdownRoot, RootContent } from 'mdast';
import rehypeStringify from 'rehype-stringify';
import remarkRehype, { defaultHandlers } from 'remark-rehype';
import { unified } from 'unified';
import { visit } from 'unist-util-visit';
import { packagePath } from '../../domain/package-info.ts';
import type { Document } from './document.ts';
import type { Exported } from './index.ts';
import { withReasoningMarked } from './reasoning.ts';

/** The element that stands for a citation. `label` is the note's name in the Markdown. */
export type CitationControl = (note: { label: string; number: number }) => { tag: string; properties: Properties };

const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

const element = (tagName: string, properties: Properties, ...children: (ElementContent | string)[]): Element => ({
  type: 'element',
  tagName,
  properties,
  children: children.map((child) => (typeof child === 'string' ? { type: 'text', value: child } : child)),
});

const serialise = (...children: Root['children']): string =>
  unified().use(rehypeStringify).stringify({ type: 'root', children });

function toElements(blocks: RootContent[], control: CitationControl): ElementContent[] {
  const tree: MarkdownRoot = { type: 'root', children: blocks };
  visit(tree, (node) => {
    if (node.data?.rtl === undefined) return;
    node.data.hProperties = { dir: node.data.rtl ? 'rtl' : 'ltr', id: node.data.anchor };
  });
  const converter = unified().use(remarkRehype, {
    handlers: {
      footnoteReference(_state, { identifier, data }: FootnoteReference) {
        const number = data?.citation?.number ?? 0;
        const { tag, properties } = control({ label: identifier, number });
        return element(tag, { ...properties, className: ['citation'], ariaLabel: `Note ${number}` }, String(number));
      },
      // A wide table scrolls by itself, and by keyboard, rather than widening the page.
      table: (state, table) =>
        element('div', { className: ['table'], tabIndex: 0 }, defaultHandlers.table(state, table)),
    },
  });
  return converter.runSync(tree).children as ElementContent[];
}

function article(document: Document, control: CitationControl): Element {
  const { title, byline, contents, notes } = document;
  const convert = (blocks: RootContent[]): ElementContent[] => toElements(blocks, control);
  const heading: RootContent[] = title ? [{ ...title, type: 'heading', depth: 1 }] : [];
  const entries = contents.map(({ text, depth, anchor }) =>
    element('li', { className: [`depth-${depth}`] }, element('a', { href: `#${anchor}`, dir: 'auto' }, text)),
  );
  // One element is both the endnote and, while a citation holds it open, the pop-up.
  const endnotes = notes.map((note, index) =>
    element('li', { id: `note-${index + 1}`, value: String(index + 1), popover: 'auto' }, ...convert(note.children)),
  );
  return element(
    'article',
    { className: ['report'], lang: document.language, dir: document.rtl ? 'rtl' : 'ltr' },
    ...(title ? [element('header', {}, ...convert(byline ? [...heading, byline] : heading))] : []),
    ...(entries.length ? [element('nav', { ariaLabel: 'Contents' }, element('ul', {}, ...entries))] : []),
    ...convert(withReasoningMarked(document)),
    ...(notes.length ? [element('ol', { className: ['notes'], ariaLabel: 'Notes' }, ...endnotes)] : []),
  );
}

/** The document as one `<article>`, which `assets/export/report.css` styles. */
export const articleHtml = (document: Document, control: CitationControl): string =>
  serialise(article(document, control));

/** Blocks that hold no citations, as HTML. */
export const blocksHtml = (blocks: RootContent[]): string => serialise(...toElements(blocks, popUpNote));

/** Opens the note over the page, with no script. */
export const popUpNote: CitationControl = ({ number }) => ({
  tag: 'button',
  properties: { type: 'button', popoverTarget: `note-${number}` },
});

export async function renderHtml(document: Document): Promise<Exported> {
  const head = element(
    'head',
    {},
    element('meta', { charSet: 'utf-8' }),
    element('meta', { name: 'viewport', content: 'width=device-width, initial-scale=1' }),
    element('meta', { name: 'referrer', content: 'no-referrer' }),
    element('meta', { httpEquiv: ['Content-Security-Policy'], content: POLICY }),
    element('title', {}, document.plainTitle || 'Report'),
    element('style', {}, await readFile(packagePath('assets/export/report.css'), 'utf8')),
  );
  const body = element('body', { className: ['standalone'] }, article(document, popUpNote));
  return { bytes: Buffer.from(serialise({ type: 'doctype' }, element('html', {}, head, body))), warnings: [] };
}
