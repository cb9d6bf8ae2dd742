import { type Document, DomHandler } from 'domhandler';
import { Parser } from 'htmlparser2';
import { oneLine } from '../../../text/text.ts';
import { textIn } from '../../decode.ts';
import type { Content, NamedDocument } from '../../document.ts';
import { mainContent } from './main-content.ts';
import { findDateline, findHeadline, readMetadata } from './metadata.ts';
import { toMarkdown } from './to-markdown.ts';
import { isUnseen, prune, textOf } from './tree.ts';

/** Where browsers stop nesting too. Every pass over the tree recurses. */
const MAX_DEPTH = 512;

class ShallowHandler extends DomHandler {
  override onopentag(name: string, attribs: Record<string, string>): void {
    if (this.tagStack.length > MAX_DEPTH) throw new Error(`its elements are nested more than ${MAX_DEPTH} deep`);
    super.onopentag(name, attribs);
  }
}

function parse(html: string): Document {
  const handler = new ShallowHandler();
  new Parser(handler, { recognizeSelfClosing: html.startsWith('<?xml') }).end(html);
  return handler.root;
}

/** All of the text, for HTML that is all content, such as a converted Word file. */
export function htmlToMarkdown(html: string): string {
  const root = parse(html);
  prune(root, isUnseen);
  return toMarkdown([root]);
}

export function readHtml(document: NamedDocument): Content {
  const html = textIn(document, { html: true });
  const root = parse(html);
  const { titles, language, publishedAt, likelyDate, paper } = readMetadata(root, document.url);
  prune(root, isUnseen);
  const headline = findHeadline(root, titles);
  const shown = headline && oneLine(textOf(headline));
  return {
    format: 'markdown',
    // The headline is the title without the site's name.
    title: shown && (titles.length === 0 || titles.some((title) => title.includes(shown))) ? shown : titles[0],
    publishedAt: publishedAt ?? findDateline(root, headline, language) ?? likelyDate,
    paper,
    text: toMarkdown(mainContent(root, headline)) || htmlToMarkdown(html),
  };
}
