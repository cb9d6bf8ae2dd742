import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { messageOf, ResearchError } from '../domain/errors.ts';
import { isUrl } from '../domain/filters.ts';
import type { Page } from '../domain/pages.ts';
import { cleanText, oneLine } from '../text/text.ts';
import type { Content, NamedDocument } from './document.ts';
import { type Kind, kindOf, parserFor } from './formats.ts';
import { noText, partlyRead, unreadable } from './limits.ts';

const MAX_TITLE_LENGTH = 300;
/** A message may hold a message, which holds another. */
const MAX_ATTACHMENT_DEPTH = 10;

export const cleaned = (content: Content): Content =>
  content.isClean ? content : { ...content, text: cleanText(stripVTControlCharacters(content.text)), isClean: true };

export function pageOf({ url, name }: NamedDocument, content: Content): Page {
  const { text } = cleaned(content);
  if (!/\S/.test(text)) throw noText(name);
  const title = oneLine(content.title ?? '') || (isUrl(name) ? name : basename(name));
  return {
    url,
    title: cleanText(title.slice(0, MAX_TITLE_LENGTH)),
    text,
    format: content.format,
    publishedAt: content.publishedAt ?? null,
    partial: content.partial ?? false,
    ...(content.paper && { paper: content.paper }),
  };
}

async function readAttachment(attachment: NamedDocument, label: string, depth: number): Promise<Content> {
  if (depth > MAX_ATTACHMENT_DEPTH)
    throw unreadable(
      attachment.name,
      'too-large',
      `is attached more than ${MAX_ATTACHMENT_DEPTH} messages deep. Add it as a file.`,
    );
  if (attachment.bytes.length === 0) throw noText(label);
  const content = await extractContent({ ...attachment, name: label }, kindOf(attachment), depth);
  if (!content.scans?.length) return content;
  const scanned = partlyRead(label, 'has scanned pages, which were not read. Save it and add it as a file.');
  return { ...content, warnings: [...(content.warnings ?? []), scanned] };
}

/** Parses on the calling thread. Whatever a parser trips over costs this document alone. */
export async function extractContent(document: NamedDocument, kind: Kind, depth = 0): Promise<Content> {
  try {
    const parse = await parserFor(document, kind);
    return await parse(document, (attachment, label) => readAttachment(attachment, label, depth + 1));
  } catch (error) {
    if (error instanceof ResearchError) throw error;
    const reason = `could not be parsed, and may be corrupt or incomplete (${messageOf(error)}). Download or save it again.`;
    throw unreadable(document.name, 'corrupt', reason, error);
  }
}
