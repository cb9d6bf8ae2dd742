// The ZIP archive that holds a DOCX, XLSX, PPTX, OpenDocument or EPUB file. Only the parts asked for are unpacked.
import { posix } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import AdmZip from 'adm-zip';
import { decodeText } from './decode.ts';
import { bufferOf, type NamedDocument } from './document.ts';
import { encrypted, MAX_UNPACKED_BYTES, unpacksTooFar } from './limits.ts';
import { parseXml, type Take, type Xml } from './xml.ts';

export interface Archive {
  paths: string[];
  has(path: string): boolean;
  /** These throw when the part is missing or damaged. */
  bytes(path: string): Buffer;
  xml(path: string, take?: Take): Xml;
}

/** Programs differ in the case and the slashes that they write. */
const keyOf = (path: string): string => path.replaceAll('\\', '/').toLowerCase();

export function openArchive({ bytes: file, name }: NamedDocument, limit = MAX_UNPACKED_BYTES.document): Archive {
  const listed = new AdmZip(bufferOf(file), { noSort: true }).getEntries();
  const entries = new Map(listed.map((entry) => [keyOf(entry.entryName), entry]));
  let unpacked = 0;

  function bytes(path: string): Buffer {
    const entry = entries.get(keyOf(path));
    if (!entry) throw new Error(`its part ${path} is missing`);
    if (entry.header.encrypted) throw encrypted(name);
    // No more than the stated size is ever unpacked, so a false one gains nothing.
    unpacked += Math.max(entry.header.size, entry.header.compressedSize);
    if (unpacked > limit) throw unpacksTooFar(name, limit);
    return entry.getData();
  }

  return {
    paths: [...entries.keys()],
    has: (path) => entries.has(keyOf(path)),
    bytes,
    xml: (path, take) => parseXml(decodeText({ bytes: bytes(path) }), take),
  };
}

/** The path of the part that a link in the part `from` names. */
export const linkedPath = (from: string, link: string): string =>
  posix.resolve('/', posix.dirname(from), percentDecoded(link.replace(/#.*/s, ''))).slice(1);
