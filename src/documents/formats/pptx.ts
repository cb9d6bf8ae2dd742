import { openArchive } from '../archive.ts';
import type { Content, NamedDocument } from '../document.ts';
import { childAt, childrenOf, findAll, isTrue, type Xml } from '../xml.ts';
import { joinBlocks } from './html/write.ts';
import { graphicHtml, linesOf, textBodyHtml } from './ooxml/drawing.ts';
import { mainPart, type Part, savedAt, shownChildren, xmlOf } from './ooxml/package.ts';
import { type Slide, slidesContent } from './slides.ts';

/** The shapes that are shown, out of their groups, in the order in which a screen reader takes them. */
const shapesIn = (group: Xml | undefined): Xml[] =>
  shownChildren(group)
    .filter((shape) => !isTrue(childAt(childrenOf(shape)[0], 'cNvPr')?.attributes.hidden))
    .flatMap((shape) => (shape.name === 'grpSp' ? shapesIn(shape) : shape));

const shapesOf = (slide: Xml | undefined): Xml[] => shapesIn(childAt(slide, 'cSld', 'spTree'));

/** Which of the layout's places a shape fills, if any. */
function roleOf(shape: Xml): string {
  const place = childAt(shape, 'nvSpPr', 'nvPr', 'ph');
  return place ? (place.attributes.type ?? 'obj') : '';
}

function notesHtml(part: Part): string {
  const shapes = shapesOf(xmlOf(part)).filter((shape) => /^(body|obj|)$/.test(roleOf(shape)));
  return shapes.map((shape) => textBodyHtml(childAt(shape, 'txBody'), part)).join('');
}

function readSlide(part: Part): Slide {
  const root = xmlOf(part);
  const slide = { title: '', hasObject: false, hasPicture: findAll(root, 'pic').length > 0 };
  const blocks: string[] = [];
  for (const shape of shapesOf(root)) {
    const [role, text] = [roleOf(shape), childAt(shape, 'txBody')];
    if (shape.name === 'graphicFrame') {
      const html = graphicHtml(childAt(shape, 'graphic', 'graphicData'), part);
      slide.hasObject ||= html === undefined;
      blocks.push(html ?? '');
    } else if (/title/i.test(role) && role !== 'subTitle') slide.title += ` ${linesOf(text, part).join(' ')}`;
    else if (role !== 'sldNum') blocks.push(textBodyHtml(text, part, role === 'obj' || role === 'body'));
  }
  const notes = part.ofType('notesSlide').map(notesHtml).join('');
  return { ...slide, body: joinBlocks(blocks), notes, isHidden: !isTrue(root?.attributes.show ?? '1') };
}

export function readPptx(document: NamedDocument): Content {
  const archive = openArchive(document);
  const main = mainPart(archive, 'ppt/presentation.xml');
  const slides = childrenOf(childAt(xmlOf(main), 'sldIdLst')).map(({ attributes }, index) => {
    const part = main.linked(attributes[':id']);
    if (!part) throw new Error(`its slide ${index + 1} is missing`);
    return readSlide(part);
  });
  return { ...slidesContent(document, slides), publishedAt: savedAt(archive) };
}
