import type { NamedDocument } from '../documents/document.ts';
import { textIn } from '../documents/formats/text.ts';
import { kindOf } from '../documents/formats.ts';
import { inputsAt } from '../documents/inputs.ts';
import { parseDocument } from '../documents/parse.ts';
import { ResearchError, usageError } from '../domain/errors.ts';
import { withoutControlCodes } from '../text/text.ts';

/** Our own HTML opens a note with a button, which the reader of pages would drop as a control. */
const NOTE_BUTTON = /<button type="button" popovertarget="([\w-]+)"[^<>]*>(\d+)<\/button>/g;
const RAISED = /(?<!\d|\[)\^(\d{1,3}(?:,\d{1,3})*)/g;
/** A paragraph that opens with a number, and gives an address or a quotation. */
const NOTE_AT_FOOT = /^\f?\^?(\d{1,3}) (?=.*(?:https?:\/\/|doi:|” — ))/gm;

function withNoteLinks(document: NamedDocument): NamedDocument {
  const html = textIn(document, { html: true }).text.replace(NOTE_BUTTON, '<sup><a href="#$1">$2</a></sup>');
  return { ...document, bytes: Buffer.from(html), contentType: 'text/html; charset=utf-8' };
}

/** A PDF has no footnotes, only raised numbers and paragraphs at the foot of the page that open with them. */
function withFootnotes(text: string): string {
  const raised = new Set([...text.matchAll(RAISED)].flatMap(([, numbers = '']) => numbers.split(',')));
  const defined = new Set<string>();
  const noted = text.replace(NOTE_AT_FOOT, (written, number: string) => {
    if (!raised.has(number) || defined.has(number)) return written;
    defined.add(number);
    return `\n[^${number}]: `;
  });
  return noted.replace(RAISED, (written, list: string) => {
    const numbers = list.split(',');
    return numbers.some((number) => defined.has(number)) ? numbers.map((number) => `[^${number}]`).join('') : written;
  });
}

async function load(path: string): Promise<NamedDocument> {
  // Warnings are only for folders.
  const [file] = await inputsAt(path, false, () => {});
  if (!file) throw usageError(`${path} is not a file.`);
  return file.load();
}

/** A report's file or its path, in any format that can be read, as Markdown with its links and footnotes. */
export async function reportText(source: NamedDocument | string): Promise<string> {
  try {
    const document = typeof source === 'string' ? await load(source) : source;
    const kind = kindOf(document);
    if (['markdown', 'text', 'code'].includes(kind)) return withoutControlCodes(textIn(document).text);
    const readable = kind === 'html' ? withNoteLinks(document) : document;
    const { text, partial } = await parseDocument({ ...readable, keepLinks: true });
    if (partial) throw usageError(`Only part of ${document.name} can be read. Save it again, or verify it in parts.`);
    return kind === 'pdf' ? withFootnotes(text) : text;
  } catch (error) {
    throw error instanceof ResearchError ? usageError(error.message, error.code) : error;
  }
}
