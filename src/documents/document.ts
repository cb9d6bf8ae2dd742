// What every parser takes and returns.
import type { Notice } from '../domain/errors.ts';
import type { Image, Page } from '../domain/pages.ts';

export interface RawDocument {
  bytes: Uint8Array;
  url: string;
  /** The file's name or path: its extension hints at the format, and messages use it. By default, the URL. */
  name?: string;
  contentType?: string;
  /** For a report whose citations are wanted: all of its text is read, and links keep their addresses. */
  keepLinks?: boolean;
}

export interface NamedDocument extends RawDocument {
  name: string;
}

/** What a parser finds. Without a title, the document goes by its name. */
export interface Content
  extends Pick<Page, 'text' | 'format'>,
    Partial<Pick<Page, 'title' | 'publishedAt' | 'partial' | 'paper'>> {
  /** What could not be read faithfully. Each message names the document. */
  warnings?: Notice[];
  /** The numbers of a PDF's pages that only a picture of them would let one read. */
  scans?: number[];
  /** The text is fit to store as it is. */
  isClean?: boolean;
}

/** The attachment's own name hints at its format, and messages call it by `label`. */
export type ReadAttachment = (attachment: NamedDocument, label: string) => Promise<Content>;

/** It may run on another thread, so what it takes and returns is plain data. */
export type Parser = (document: NamedDocument, readAttachment: ReadAttachment) => Content | Promise<Content>;

const IMAGE_SIGNATURES: [RegExp, Image['mediaType']][] = [
  [/^\x89PNG\r\n/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8[79]a/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
];

export const bufferOf = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

export const startOf = (bytes: Uint8Array): string => bufferOf(bytes).toString('latin1', 0, 1024);

export function imageTypeOf(bytes: Uint8Array): Image['mediaType'] | undefined {
  const start = startOf(bytes);
  return IMAGE_SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}

/** Text has next to no control characters, unless its byte order mark says that it is UTF-16. */
export function isBinary(bytes: Uint8Array): boolean {
  if (/^(\xff\xfe|\xfe\xff)/.test(startOf(bytes))) return false;
  const sample = bytes.subarray(0, 4096);
  const controls = sample.filter((byte) => byte < 8 || (byte > 13 && byte < 26)).length;
  return controls > 1 + sample.length / 50 || bufferOf(sample).includes('\0\0\0\0');
}
