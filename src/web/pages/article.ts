import { parseDocument } from '../../report/export/document.ts';
import { articleHtml, popUpNote } from '../../report/export/html.ts';

/** A citation leads to its stored page, by `links`. A hosted answer has none, so there it opens its note. */
export const reportArticle = (report: string, links: Record<string, string>): string =>
  articleHtml(parseDocument(report), (note) =>
    Object.hasOwn(links, note.label) ? { tag: 'a', properties: { href: links[note.label] } } : popUpNote(note),
  );
