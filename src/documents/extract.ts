import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { messageOf, ResearchError } from '../domain/errors.ts';
import { isUrl } from '../domain/filters.ts';
import type { Page } from '../domain/pages.ts';
import { cleanText, oneLine } from '../text/text.ts';
import type { Content, NamedDocument } from './document.ts';
import { FORMATS, type Kind } from './formats.ts';
import { noText, unreadable } from './limits.ts';

const MAX_TITLE_LENGTH = 300;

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
    ...(content.paper && { paper: content.paper }),
  };
}

/** Parses on the calling thread. Whatever a parser trips over costs this document alone. */
export async function extractContent(document: NamedDocument, kind: Kind): Promise<Content> {
  try {
    const parse = await FORMATS[kind].load();
    return await parse(document);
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
