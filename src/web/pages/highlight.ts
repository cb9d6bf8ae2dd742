import { html, raw } from 'hono/html';
import type { Code, Emphasis, InlineCode, PhrasingContent, Text } from 'mdast';
import { visit } from 'unist-util-visit';
import type { Span, StoredPage, TextFormat } from '../../domain/pages.ts';
import { blocksHtml } from '../../report/export/html.ts';
import { parseInertMarkdown, textNode } from '../../report/export/markdown.ts';
import type { Html } from './layout.ts';
import { tableHtml, tablesIn } from './source-table.ts';

/** How much is shown on each side of the quote. A page can be megabytes long. */
const MARGIN = 12_000;
/** How much is shown above a table that starts before the excerpt, for its title and unit. */
const CAPTION = 400;
const RENDERED: TextFormat[] = ['markdown', 'sheets', 'csv', 'slides'];

/** Gives the first mark its id, and nothing to the others. */
type NextId = () => string | undefined;

/** The part of the text to show, cut between lines where it can be. */
export function excerptAround(text: string, quote: Span): Span {
  const from = quote.start - MARGIN;
  const to = quote.end + MARGIN;
  const start = from <= 0 ? 0 : from + text.slice(from, quote.start).indexOf('\n') + 1;
  const lastBreak = text.slice(quote.end, to).lastIndexOf('\n');
  return { start, end: to >= text.length || lastBreak < 0 ? Math.min(to, text.length) : quote.end + lastBreak };
}

/** Where an offset into a node's Markdown falls in its value, which has lost its escapes, fences and indents. */
function offsetInValue(value: string, markdown: string, offset: number): number {
  const verbatimAt = markdown.indexOf(value);
  if (verbatimAt >= 0) return Math.max(0, offset - verbatimAt);
  if (offset >= markdown.length) return value.length;
  let matched = 0;
  for (const [written] of markdown.slice(0, Math.max(0, offset)).matchAll(/&#?\w+;|./gs)) {
    if (value.startsWith(written, matched)) matched += written.length;
    // An entity stands for one character.
    else if (written.length > 1) matched++;
  }
  return matched;
}

/** The rendered Markdown with the quote marked, or null when the quote is in something that is not rendered. */
function markedMarkdown(markdown: string, quote: Span, nextId: NextId): string | null {
  const { tree } = parseInertMarkdown(markdown);
  let marks = 0;
  function mark(child: PhrasingContent): Emphasis {
    marks++;
    return { type: 'emphasis', children: [child], data: { hName: 'mark', hProperties: { id: nextId() } } };
  }

  visit(tree, (node, index = 0, parent) => {
    if (node.type === 'footnoteDefinition') {
      const [first] = node.children;
      if (first?.type === 'paragraph') first.children.unshift(textNode(`[${node.label}] `));
      parent?.children.splice(index, 1, ...node.children);
      return index;
    }
    if (node.type === 'footnoteReference') parent?.children.splice(index, 1, textNode(`[${node.label}]`));
    const { start, end } = node.position ?? {};
    if (!isLeaf(node) || start?.offset === undefined || end?.offset === undefined) return;
    if (end.offset <= quote.start || start.offset >= quote.end) return;

    const source = markdown.slice(start.offset, end.offset);
    const from = offsetInValue(node.value, source, quote.start - start.offset);
    const to = offsetInValue(node.value, source, quote.end - start.offset);
    const parts =
      node.type === 'inlineCode'
        ? [mark(node)]
        : [
            textNode(node.value.slice(0, from)),
            mark(textNode(node.value.slice(from, to))),
            textNode(node.value.slice(to)),
          ];
    const replacement =
      node.type === 'code' ? [{ type: 'paragraph' as const, children: parts, data: { hName: 'pre' } }] : parts;
    parent?.children.splice(index, 1, ...replacement);
    return index + replacement.length;
  });
  return marks > 0 || !markdown.slice(quote.start, quote.end).trim() ? blocksHtml(tree.children) : null;
}

const isLeaf = (node: { type: string }): node is Text | InlineCode | Code =>
  ['text', 'inlineCode', 'code'].includes(node.type);

/** A form feed ends each page of a PDF. */
const paged = (text: string): string => text.replaceAll('\f', '\n\n⁂\n\n');

function textHtml({ text: whole, format }: StoredPage, part: Span, quote: Span, nextId: NextId): Html {
  const text = whole.slice(part.start, part.end);
  if (!text.trim()) return html``;
  const [start, end] = [quote.start, quote.end].map((offset) => Math.max(0, offset - part.start)) as [number, number];
  const rendered = RENDERED.includes(format)
    ? markedMarkdown(text.replaceAll('\f', '\n'), { start, end }, nextId)
    : null;
  if (rendered !== null) return html`${raw(rendered)}`;
  const [before, quoted, after] = [text.slice(0, start), text.slice(start, end), text.slice(end)].map(paged);
  return html`<pre class="${format === 'code' ? '' : 'plain'}">${before}${quoted && marked(quoted, nextId())}${after}</pre>`;
}

const marked = (text: string, id: string | undefined): Html =>
  id ? html`<mark id="${id}">${text}</mark>` : html`<mark>${text}</mark>`;

/** An excerpt of a stored page, with the quote in `<mark>`. The first mark has the id `quote`. */
export function highlighted(page: StoredPage, excerpt: Span, quote: Span): Html {
  const ids = ['quote'];
  const nextId: NextId = () => ids.pop();
  const tables = tablesIn(page, excerpt);
  const top = tables[0]?.start ?? excerpt.end;
  let start = top > excerpt.start ? excerpt.start : top > CAPTION ? page.text.indexOf('\n', top - CAPTION) : 0;
  const parts: Html[] = [];
  for (const table of tables) {
    parts.push(textHtml(page, { start, end: table.start }, quote, nextId));
    parts.push(tableHtml(page.text, table, quote, (text) => marked(text, nextId())));
    start = table.end;
  }
  return html`${parts}${textHtml(page, { start, end: excerpt.end }, quote, nextId)}`;
}
