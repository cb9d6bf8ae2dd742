import { type Document, DomHandler } from 'domhandler';
import { Parser } from 'htmlparser2';
import { oneLine } from '../../../text/text.ts';
import type { Content, NamedDocument } from '../../document.ts';
import { MAX_DEPTH } from '../../limits.ts';
import { textIn } from '../text.ts';
import { keepWhatIsSeen } from './as-seen.ts';
import { moveFootnotes } from './footnotes.ts';
import { mainContent } from './main-content.ts';
import { findDateline, findHeadline, readMetadata } from './metadata.ts';
import { toMarkdown } from './to-markdown.ts';
import { textOf } from './tree.ts';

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

/** Headings at the very end of the main content stood over lists of links, which are gone. */
function withoutLastHeadings(markdown: string): string {
  const blocks = markdown.split('\n\n');
  return blocks.slice(0, blocks.findLastIndex((text) => !/^#+ .*$/.test(text)) + 1 || undefined).join('\n\n');
}

/** All of the text, for HTML that is all content, such as a converted Word file. */
export function htmlToMarkdown(html: string, { keepLinks = false }: Pick<NamedDocument, 'keepLinks'>): string {
  const root = parse(html);
  keepWhatIsSeen(root);
  moveFootnotes(root, { references: keepLinks });
  return toMarkdown([root], keepLinks);
}

export function readHtml(document: NamedDocument): Content {
  const { text: html, warnings } = textIn(document, { html: true });
  const root = parse(html);
  const { titles, language, publishedAt, likelyDate, paper } = readMetadata(root, document.url);
  keepWhatIsSeen(root);
  const headline = findHeadline(root, titles);
  const shown = headline && oneLine(textOf(headline));
  const dateline = publishedAt ?? findDateline(root, headline, language);
  moveFootnotes(root, { references: false });
  // The sources at the end of a report would be taken for a list of links.
  const main = document.keepLinks ? '' : withoutLastHeadings(toMarkdown(mainContent(root, headline), false));
  return {
    format: 'markdown',
    // The headline is the title without the site's name.
    title: shown && (titles.length === 0 || titles.some((title) => title.includes(shown))) ? shown : titles[0],
    publishedAt: dateline ?? likelyDate,
    paper,
    text: main || htmlToMarkdown(html, document),
    warnings,
  };
}
