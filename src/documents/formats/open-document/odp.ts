import type { Content, NamedDocument } from '../../document.ts';
import { childAt, childrenOf, findAll, type Xml } from '../../xml.ts';
import { joinBlocks } from '../html/write.ts';
import { type Slide, slidesContent } from '../slides.ts';
import { openDocument } from './package.ts';
import { blockHtml, inlineHtml, type Reading, readingOf } from './text.ts';

function readSlide(page: Xml, reading: Reading): Slide {
  const objectsBefore = reading.unreadObjects;
  const isTitle = ({ attributes }: Xml): boolean => attributes.class === 'title';
  const htmlOf = (shapes: Xml[]): string =>
    joinBlocks(
      shapes.filter((it) => !isTitle(it) && it.attributes.class !== 'page-number').map((it) => blockHtml(it, reading)),
    );
  const titles = childrenOf(page)
    .filter(isTitle)
    .flatMap((frame) => findAll(frame, 'p'));
  return {
    title: titles.map((line) => inlineHtml(line, reading, [])).join(' '),
    body: htmlOf(childrenOf(page)),
    notes: htmlOf(childrenOf(childAt(page, 'notes'))),
    isHidden: reading.styles.setting(page.attributes['style-name'], 'visibility') === 'hidden',
    hasPicture: findAll(page, 'image').length > 0,
    hasObject: reading.unreadObjects > objectsBefore,
  };
}

export function readOdp(document: NamedDocument): Content {
  const file = openDocument(document);
  const root = file.archive.xml('content.xml');
  file.styles.add(childAt(root, 'automatic-styles'));
  const body = childAt(root, 'body', 'presentation');
  const reading = readingOf(file, body);
  const slides = childrenOf(body, 'page').map((page) => readSlide(page, reading));
  return { ...slidesContent(document, slides), publishedAt: file.savedAt };
}
