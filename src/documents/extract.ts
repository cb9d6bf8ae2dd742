import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { messageOf, ResearchError } from '../domain/errors.ts';
import { isUrl } from '../domain/filters.ts';
import type { Page } from '../domain/pages.ts';
import { cleanText, oneLine } from '../text/text.ts';
import { decodeText } from './decode.ts';
import { readMarkdown } from './formats/markdown.ts';
import { type Content, isBinary, type Kind, type NamedDocument } from './formats.ts';
import { noText, unreadable } from './limits.ts';

const MAX_TITLE_LENGTH = 300;

async function contentOf(document: NamedDocument, kind: Kind): Promise<Content> {
  const { bytes, name, url } = document;
  if (kind === 'pdf') return (await import('./formats/pdf.ts')).readPdf(document);
  if (kind === 'docx') return (await import('./formats/word.ts')).readDocx(document);
  if (kind === 'doc') return (await import('./formats/word.ts')).readDoc(document);
  if (kind === 'rtf') return (await import('./formats/rtf.ts')).readRtf(document);
  if (kind === 'image') {
    throw unreadable(
      name,
      'unsupported-format',
      'was not transcribed. An image must be an intact PNG, JPEG, WebP or GIF, given as a file.',
    );
  }
  if (isBinary(bytes)) {
    throw unreadable(name, 'unsupported-format', 'is not a document. Save it as PDF, Word, RTF, HTML or UTF-8 text.');
  }
  if (kind === 'html')
    return (await import('./formats/html/read-html.ts')).readHtml(decodeText(document, { html: true }), url);
  return kind === 'markdown' ? readMarkdown(decodeText(document)) : { format: kind, text: decodeText(document) };
}

export function pageOf({ url, name }: NamedDocument, content: Content): Page {
  const text = cleanText(stripVTControlCharacters(content.text));
  if (!/\S/.test(text)) throw noText(name);
  const title = oneLine(content.title ?? '') || (isUrl(name) ? name : basename(name));
  return {
    url,
    title: cleanText(title.slice(0, MAX_TITLE_LENGTH)),
    text,
    format: content.format,
    publishedAt: content.publishedAt ?? null,
    partial: content.partial ?? false,
  };
}

/** Parses on the calling thread. Whatever a parser trips over costs this document alone. */
export async function extractPage(document: NamedDocument, kind: Kind): Promise<Page> {
  try {
    return pageOf(document, await contentOf(document, kind));
  } catch (error) {
    if (error instanceof ResearchError) throw error;
    throw unreadable(
      document.name,
      'corrupt',
      `could not be parsed (${messageOf(error)}). Save it again, or as text.`,
      error,
    );
  }
}
