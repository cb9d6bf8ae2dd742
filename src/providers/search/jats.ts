// JATS, the XML of journal articles, is near enough to HTML to be read by the HTML reader.
import type { AnyNode, Element } from 'domhandler';
import { parseDocument } from '../../documents/parse.ts';
import type { Page } from '../../domain/pages.ts';
import { paperOf } from '../../domain/papers.ts';
import { elementsAt, textOf } from './markup.ts';

/** Any other tag leaves only its text. */
const HTML_TAGS: Record<string, string> = {
  ...Object.fromEntries('p sup sub table thead tbody tr th td'.split(' ').map((name) => [name, name])),
  list: 'ul',
  'list-item': 'li',
  caption: 'div',
  preformat: 'pre',
  'disp-formula': 'p',
};

function htmlOf(node: AnyNode, depth: number): string {
  if (!('attribs' in node)) return textOf(node).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const { name, attribs, children, parent, prev } = node;
  const inner = children.map((child) => htmlOf(child, depth + Number(name === 'sec'))).join('');
  // A reference's number would run into the word or figure before it.
  if (attribs['ref-type'] === 'bibr' && /^\d+$/.test(inner) && /[\w.)%]$/.test(textOf(prev ?? undefined)))
    return ` [${inner}]`;
  const isHeading = name === 'title' && parent !== null && 'name' in parent && parent.name === 'sec';
  const tag = isHeading ? `h${Math.min(depth + 1, 6)}` : name === 'title' ? 'p' : HTML_TAGS[name];
  const spans = ['colspan', 'rowspan']
    .map((span) => (attribs[span] ? ` ${span}="${Number(attribs[span])}"` : ''))
    .join('');
  return tag ? `<${tag}${spans}>${inner}</${tag}>` : name === 'label' ? `${inner} ` : inner;
}

/** The title, abstract, body and tables, without the references. */
export async function readArticle(url: string, article: Element): Promise<Page> {
  const htmlAt = (path: string): string =>
    elementsAt(article, path)
      .map((part) => htmlOf(part, 0))
      .join('');
  const title = htmlAt('front/article-meta/title-group/article-title');
  const html = `<article><h1>${title}</h1>${['front/article-meta/abstract', 'body', 'floats-group'].map(htmlAt).join('')}</article>`;
  const page = await parseDocument({ url, bytes: Buffer.from(html), contentType: 'text/html; charset=utf-8' });
  const doi = elementsAt(article, 'front/article-meta/article-id').find(
    ({ attribs }) => attribs['pub-id-type'] === 'doi',
  );
  // A date that the HTML reader finds in the text is not the paper's.
  return { ...page, publishedAt: null, paper: paperOf({ title: page.title, doi: textOf(doi) }) };
}
