// PDF: letters → words → lines → columns, tables and paragraphs → text. The steps are in pdf/.
import type { Notice } from '../../domain/errors.ts';
import { isUrl } from '../../domain/filters.ts';
import { dateIn } from '../../text/dates.ts';
import type { Content, NamedDocument } from '../document.ts';
import { corrupt, unreadable } from '../limits.ts';
import { blocksOn, repeatHeaders } from './pdf/blocks.ts';
import { dropRunningLines } from './pdf/margins.ts';
import { writePages } from './pdf/markdown.ts';
import { isIntact, type OpenPdf, withPdf } from './pdf/open.ts';
import { type PdfPage, readPage } from './pdf/page.ts';
import { pageList } from './pdf/page-list.ts';

const MAX_PAGES = { web: 300, own: 3000 };
const XFA_ONLY = 2;
/** What programs write in the title field when the author gave none. */
const NOT_A_TITLE = [
  /^(untitled|unbenannt|sans titre|sin título|no title|microsoft (word|powerpoint|excel) - |about:blank|(https?|file):)/i,
  /^(new |print |pdf |word |powerpoint[ -])?(do[ck]ument[eo]?|presentation|präsentation|slide|book|sheet|layout|title|print|scan(ned (document|image))?|none|unknown)[ _-]?\d*$/i,
  /\.(docx?|xlsx?|pptx?|rtf|odt|pdf|dvi|tex|indd|qx[dp]|html?|txt|ps|fm|wpd)$/i,
  /^(\P{L}*|[\da-f-]{16,}|[a-z]:\\.*)$/iu,
];

function readPages(pdf: OpenPdf, limit: number, keepLinks: boolean) {
  const { pdfium, handle } = pdf;
  const meta = (key: string): string =>
    pdfium.string((to, size) => pdfium.wrapped.FPDF_GetMetaText(handle, key, to, size)).trim();
  const count = pdfium.call.FPDF_GetPageCount(handle);
  return {
    pages: Array.from({ length: Math.min(count, limit) }, (_, index) => readPage(pdf, index, keepLinks)),
    cut: count > limit,
    title: meta('Title'),
    created: meta('CreationDate'),
    xfaOnly: pdfium.call.FPDF_GetFormType(handle) === XFA_ONLY,
  };
}

export async function readPdf(document: NamedDocument): Promise<Content> {
  const { name, url, keepLinks = false } = document;
  const intact = await isIntact(document);
  const limit = isUrl(url) ? MAX_PAGES.web : MAX_PAGES.own;
  const { pages, cut, title, created, xfaOnly } = await withPdf(document, (pdf) => readPages(pdf, limit, keepLinks));
  const numbersOf = (...states: PdfPage['state'][]): number[] =>
    pages.flatMap(({ state }, index) => (states.includes(state) ? [index + 1] : []));
  const damaged = numbersOf('damaged');
  if (damaged.length === pages.length || (!intact && numbersOf('text', 'scan').length === 0))
    throw corrupt(name, 'PDF');
  if (xfaOnly) {
    throw unreadable(name, 'unsupported-format', 'is an XFA form. Open it in Adobe Reader and print it to a new PDF.');
  }

  dropRunningLines(pages.map(({ sheets }) => sheets));
  const blocks = pages.map(({ sheets }) => sheets.flatMap(blocksOn));
  repeatHeaders(blocks);
  const { texts, headline } = writePages(blocks);
  const warnings: Notice[] = [];
  if (damaged.length > 0 || !intact) {
    const loss = damaged.length > 0 ? `${pageList(damaged)} could not be read` : 'some of its text may be missing';
    const message = `${name} is damaged: ${loss}. Download or save it again.`;
    warnings.push({ code: 'partly-read', message });
  }
  return {
    format: 'pdf',
    text: texts.map((text) => `${text}\n\f`).join(''),
    title: NOT_A_TITLE.some((pattern) => pattern.test(title)) ? headline : title,
    publishedAt: dateIn(/\d{8}/.exec(created)?.[0] ?? ''),
    partial: cut || damaged.length > 0,
    warnings,
    scans: numbersOf('text').length > 0 ? numbersOf('scan') : numbersOf('scan', 'drawing'),
  };
}
