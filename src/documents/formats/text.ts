import { isUtf8 } from 'node:buffer';
import { analyse } from 'chardet';
import { decodeBuffer, getEncoding } from 'encoding-sniffer';
import type { Notice } from '../../domain/errors.ts';
import { type Content, isBinary, type NamedDocument } from '../document.ts';
import { partlyRead, unreadable } from '../limits.ts';

/** Enough for any page's `<head>`, or for a byte order mark alone. */
const SNIFFED_BYTES = { html: 64 * 1024, other: 3 };
/** The code page is told from the text around its first sign beyond ASCII. */
const SAMPLE = { before: 1000, after: 16_000 };
const SURE_PERCENT = 80;

/** The text of a document in a text format. Only HTML may declare its encoding: elsewhere, `<meta charset>` is an example. */
export function textIn(
  { bytes, name, contentType }: NamedDocument,
  { html } = { html: false },
): { text: string; warnings: Notice[] } {
  if (isBinary(bytes))
    throw unreadable(name, 'unsupported-format', 'is not a document. Save it as PDF, Word, RTF, HTML or UTF-8 text.');
  const at = isUtf8(bytes) ? -1 : bytes.findIndex((byte) => byte > 127);
  const [guess] = at < 0 ? [] : analyse(bytes.subarray(Math.max(0, at - SAMPLE.before), at + SAMPLE.after));
  const declared = {
    maxBytes: html ? SNIFFED_BYTES.html : SNIFFED_BYTES.other,
    transportLayerEncodingLabel: contentType?.match(/charset="?([\w-]+)/i)?.[1],
  };
  const options = { ...declared, defaultEncoding: guess?.name ?? 'utf-8' };
  const encoding = getEncoding(bytes, options);
  const isDoubtful = guess && guess.confidence < SURE_PERCENT && encoding !== getEncoding(bytes, declared);
  const doubt = `does not state its encoding, and was read as ${encoding}. If its letters look wrong, save it as UTF-8.`;
  return {
    text: decodeBuffer(bytes as Buffer, options).replace(/\r\n?/g, '\n'),
    warnings: isDoubtful ? [partlyRead(name, doubt)] : [],
  };
}

export const readText = (document: NamedDocument): Content => ({ format: 'text', ...textIn(document) });

export const readCode = (document: NamedDocument): Content => ({ format: 'code', ...textIn(document) });
