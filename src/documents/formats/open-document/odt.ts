import type { Content, NamedDocument } from '../../document.ts';
import { unreadObjects } from '../../limits.ts';
import { childAt, childrenOf } from '../../xml.ts';
import { htmlToMarkdown } from '../html/read-html.ts';
import { margins } from '../html/write.ts';
import { markdownContent } from '../markdown.ts';
import { openDocument } from './package.ts';
import { blocksHtml, readingOf } from './text.ts';

export function readOdt(document: NamedDocument): Content {
  const file = openDocument(document);
  const root = file.archive.xml('content.xml');
  const body = childAt(root, 'body', 'text');
  const reading = readingOf(file, body);
  const around = childrenOf(childAt(file.master, 'master-styles'))
    .flatMap((page) => childrenOf(page))
    .filter(({ name, attributes }) => /^(header|footer)/.test(name) && attributes.display !== 'false')
    .map((part) => blocksHtml(part, reading));
  file.styles.add(childAt(root, 'automatic-styles'));
  const content = markdownContent(htmlToMarkdown(margins(around) + blocksHtml(body, reading), document));
  return { ...content, warnings: reading.unreadObjects > 0 ? [unreadObjects(document.name)] : [] };
}
