import { inflateSync } from 'node:zlib';
import { getDocumentProxy } from 'unpdf';
import { isUrl } from '../../domain/filters.ts';
import { dateIn } from '../../text/dates.ts';
import { bufferOf, type Content, type NamedDocument } from '../document.ts';
import { corrupt, encrypted, MB, unpacksTooFar, unreadable } from '../limits.ts';
import { type Line, reflow } from './pdf-layout.ts';

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

const MAX_PAGES = { web: 300, own: 3000 };
const MAX_UNPACKED_BYTES = 250 * MB;
/** Scans often carry a stamp or a page number as real text. */
const SCAN_LETTERS_A_PAGE = 5;
/** What programs write in the title field when the author gave none. */
const NOT_A_TITLE = /^(untitled|microsoft (word|powerpoint) - )|\.(docx?|rtf|odt|pdf|dvi|tex|indd|qxd)$/i;

/** pdf.js unpacks a stream whole, outside the heap and its limit. It leaves images packed, so they do not count. */
function refuseBomb({ bytes, name }: NamedDocument): void {
  const file = bufferOf(bytes);
  let room = MAX_UNPACKED_BYTES;
  for (let at = file.indexOf('stream'); at >= 0; at = file.indexOf('stream', at + 1)) {
    const dictionary =
      file
        .toString('latin1', Math.max(0, at - 400), at)
        .split(/\bobj\b/)
        .at(-1) ?? '';
    if (!/\/FlateDecode.*>>\s*$/s.test(dictionary) || /\/Subtype\s*\/Image/.test(dictionary)) continue;
    try {
      room -= inflateSync(file.subarray(file.indexOf('\n', at) + 1), { maxOutputLength: Math.max(room, 1) }).length;
    } catch (error) {
      // Any other error is an encrypted or damaged stream, which pdf.js will judge.
      if (error instanceof RangeError) throw unpacksTooFar(name, MAX_UNPACKED_BYTES);
    }
  }
}

async function linesOn(pdf: Pdf, pageNumber: number): Promise<Line[]> {
  const page = await pdf.getPage(pageNumber);
  const { items } = await page.getTextContent();
  page.cleanup();
  const lines: Line[] = [];
  for (const item of items) {
    if (!('str' in item) || item.str === '') continue;
    const [, , , , left = 0, y = 0] = item.transform;
    const line = lines.at(-1);
    if (line && Math.abs(line.y - y) < Math.max(line.size, item.height) * 0.6) {
      const raised = y - line.y > line.size * 0.2 && item.height < line.size * 0.85;
      // Run together, an exponent or a footnote marker would change the number before it.
      line.text += raised && /^[-−]?\d/.test(item.str) ? `^${item.str}` : item.str;
      if (item.str.trim()) line.right = left + item.width;
      if (item.height > line.size) Object.assign(line, { size: item.height, y });
    } else if (item.str.trim()) {
      lines.push({ text: item.str, left, right: left + item.width, y, size: item.height });
    }
  }
  return lines;
}

function largestLine(lines: Line[]): string | undefined {
  const size = lines.reduce((most, line) => Math.max(most, line.size), 0);
  const largest = lines.filter((line) => line.size > size * 0.95);
  return largest.length <= 3 && largest.length < lines.length ? largest.map(({ text }) => text).join(' ') : undefined;
}

async function contentOf(pdf: Pdf, url: string): Promise<Content> {
  const count = Math.min(pdf.numPages, isUrl(url) ? MAX_PAGES.web : MAX_PAGES.own);
  const pages: Line[][] = [];
  for (let number = 1; number <= count; number++) pages.push(await linesOn(pdf, number));
  const { Title, CreationDate } = (await pdf.getMetadata()).info as Record<string, unknown>;
  return {
    format: 'pdf',
    text: reflow(pages)
      .map((page) => `${page}\n\f`)
      .join(''),
    title: typeof Title === 'string' && Title.trim() && !NOT_A_TITLE.test(Title) ? Title : largestLine(pages[0] ?? []),
    publishedAt: dateIn(/\d{8}/.exec(String(CreationDate))?.[0] ?? ''),
    partial: count < pdf.numPages,
  };
}

export async function readPdf(document: NamedDocument): Promise<Content> {
  const { bytes, name, url } = document;
  refuseBomb(document);
  let pdf: Pdf | undefined;
  let content: Content;
  try {
    pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
    content = await contentOf(pdf, url);
  } catch (error) {
    throw error instanceof Error && error.name === 'PasswordException' ? encrypted(name) : corrupt(name, 'PDF', error);
  } finally {
    await pdf?.destroy();
  }
  if (content.text.replace(/\P{L}+/gu, '').length < SCAN_LETTERS_A_PAGE * (content.text.split('\f').length - 1)) {
    throw unreadable(
      name,
      'scanned',
      'has no text layer: it is probably scanned. Run OCR on it (ocrmypdf, for example).',
    );
  }
  return content;
}
