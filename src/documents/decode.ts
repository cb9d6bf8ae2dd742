import { isUtf8 } from 'node:buffer';
import { decodeBuffer } from 'encoding-sniffer';
import { isBinary, type NamedDocument } from './document.ts';
import { unreadable } from './limits.ts';

/** Enough for any page's `<head>`, or for a byte order mark alone. */
const SNIFFED_BYTES = { html: 64 * 1024, other: 3 };

/** Only HTML may declare its own encoding: in other text, a `<meta charset>` is an example. */
export const decodeText = (
  { bytes, contentType }: { bytes: Uint8Array; contentType?: string },
  { html } = { html: false },
): string =>
  decodeBuffer(bytes as Buffer, {
    maxBytes: html ? SNIFFED_BYTES.html : SNIFFED_BYTES.other,
    transportLayerEncodingLabel: contentType?.match(/charset="?([\w-]+)/i)?.[1],
    defaultEncoding: isUtf8(bytes) ? 'utf-8' : 'windows-1252',
  }).replace(/\r\n?/g, '\n');

/** The text of a document in one of the text formats. */
export function textIn(document: NamedDocument, options?: { html: boolean }): string {
  if (!isBinary(document.bytes)) return decodeText(document, options);
  throw unreadable(
    document.name,
    'unsupported-format',
    'is not a document. Save it as PDF, Word, RTF, HTML or UTF-8 text.',
  );
}
