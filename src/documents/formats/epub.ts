import { dateIn } from '../../text/dates.ts';
import { linkedPath, openArchive } from '../archive.ts';
import { decodeText } from '../decode.ts';
import type { Content, NamedDocument } from '../document.ts';
import { partlyRead, someOf, unreadable } from '../limits.ts';
import { childAt, childrenOf, findAll, keyedBy, textOf } from '../xml.ts';
import { htmlToMarkdown } from './html/read-html.ts';

const LOCKS = 'META-INF/encryption.xml';
const XML_DECLARATION = '<?xml version="1.0"?>';

/** The chapters, in reading order. */
export function readEpub(document: NamedDocument): Content {
  const { name } = document;
  const archive = openArchive(document);
  const bookPath = findAll(archive.xml('META-INF/container.xml'), 'rootfile')[0]?.attributes['full-path'] ?? '';
  const book = archive.xml(bookPath);
  const items = keyedBy('id', childrenOf(childAt(book, 'manifest')));
  const paths = childrenOf(childAt(book, 'spine'))
    .flatMap(({ attributes }) => items.get(attributes.idref) ?? [])
    .filter(
      ({ attributes }) =>
        !/\bnav\b/.test(attributes.properties ?? '') && !attributes['media-type']?.startsWith('image/'),
    )
    .map(({ attributes }) => linkedPath(bookPath, attributes.href ?? ''));

  // Fonts are often scrambled in a book whose text is not.
  const locked = archive.has(LOCKS) ? findAll(archive.xml(LOCKS), 'CipherReference') : [];
  if (locked.some(({ attributes }) => paths.includes(linkedPath('', attributes.URI ?? '')))) {
    throw unreadable(name, 'encrypted', 'is copy-protected (DRM). Use a copy without that protection.');
  }
  const missing = paths.filter((path) => !archive.has(path));
  const chapters = paths
    .filter(archive.has)
    .map((path) => htmlToMarkdown(XML_DECLARATION + decodeText({ bytes: archive.bytes(path) }), document));
  const about = (field: string): string => textOf(findAll(childAt(book, 'metadata'), field)[0]);
  return {
    format: 'markdown',
    text: chapters.filter(Boolean).join('\n\n'),
    title: about('title'),
    publishedAt: dateIn(about('date')),
    warnings:
      missing.length > 0
        ? [partlyRead(name, `lacks some of its chapters: ${someOf(missing)}. Download it again.`)]
        : [],
  };
}
