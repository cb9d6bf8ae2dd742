import type { Page } from '../domain/pages.ts';
import type { RawDocument } from './document.ts';
import { extractContent, pageOf } from './extract.ts';
import { FORMATS, type Kind, kindOf } from './formats.ts';
import { MAX_DOCUMENT_BYTES, noText, tooLarge } from './limits.ts';
import { type Reader, transcribeScans } from './transcribe.ts';
import { parseInWorker } from './worker-pool.ts';

/** Up to these sizes, parsing takes tens of milliseconds at most. Plain text is only decoded. */
const INLINE_BYTES = { plain: 512 * 1024, other: 64 * 1024 };
const PLAIN: Kind[] = ['text', 'code', 'markdown'];

/** Throws a `failed` ResearchError that names the cause. */
export async function parseDocument(raw: RawDocument, reader?: Reader): Promise<Page> {
  const document = { ...raw, name: raw.name ?? raw.url };
  const { length } = document.bytes;
  if (length === 0) throw noText(document.name);
  if (length > MAX_DOCUMENT_BYTES) throw tooLarge(document.name);
  const kind = kindOf(document);
  const isSlow = length > INLINE_BYTES[PLAIN.includes(kind) ? 'plain' : 'other'] || 'packed' in FORMATS[kind];
  const parsed = await (isSlow ? parseInWorker({ document, kind }) : extractContent(document, kind));
  const content = await transcribeScans(document, parsed, reader);
  const page = pageOf(document, content);
  for (const warning of content.warnings ?? []) reader?.context.warn(warning);
  return page;
}
