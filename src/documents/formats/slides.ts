// What PPTX and ODP share: a parser gives each slide as HTML, and this makes the text.
import type { Content, NamedDocument } from '../document.ts';
import { partlyRead, someOf } from '../limits.ts';
import { htmlToMarkdown } from './html/read-html.ts';
import { tag } from './html/write.ts';
import { markdownContent } from './markdown.ts';

export interface Slide {
  title: string;
  body: string;
  notes: string;
  isHidden: boolean;
  hasPicture: boolean;
  /** It has an embedded file, or a chart whose data cannot be read. */
  hasObject: boolean;
}

export function slidesContent(document: NamedDocument, slides: Slide[]): Content {
  const texts = slides.map(({ title, body, notes, isHidden }, index) => {
    // Without a heading of its own, a slide would be read as part of the one before.
    const heading = tag('h1', title.trim() || (body || notes ? `Slide ${index + 1}` : ''));
    return isHidden ? '' : htmlToMarkdown(heading + body + (notes && `<h2>Speaker notes</h2>${notes}`), document);
  });
  const losses: [string, (slide: Slide) => boolean][] = [
    ['hidden slides, which were not read', ({ isHidden }) => isHidden],
    ['slides whose content is a picture, which was not read', (it) => !it.isHidden && it.hasPicture && !it.body],
    ['slides with an embedded object, which was not read', (it) => !it.isHidden && it.hasObject],
  ];
  const warnings = losses.flatMap(([what, applies]) => {
    const numbers = slides.flatMap((slide, index) => (applies(slide) ? index + 1 : []));
    return numbers.length > 0 ? partlyRead(document.name, `has ${what}: ${someOf(numbers)}.`) : [];
  });
  return {
    format: 'slides',
    text: texts.map((text) => `${text}\n\f`).join(''),
    title: slides[0]?.title.trim() ? markdownContent(texts[0] ?? '').title : undefined,
    warnings,
  };
}
