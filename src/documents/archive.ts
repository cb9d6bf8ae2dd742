// The ZIP archive that holds a DOCX, XLSX, PPTX, OpenDocument or EPUB file. Only the parts asked for are unpacked.
import { posix } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { TextDecoder } from 'node:util';
import { crc32 } from 'node:zlib';
import AdmZip, { type IZipEntry } from 'adm-zip';
import { getEncoding } from 'encoding-sniffer';
import { Inflate } from 'fflate';
import { decodeText } from './decode.ts';
import { bufferOf, type NamedDocument } from './document.ts';
import { encrypted, MAX_UNPACKED_BYTES, MB, unpacksTooFar } from './limits.ts';
import { parseXml, type Take, type Xml } from './xml.ts';

export interface Archive {
  paths: string[];
  has(path: string): boolean;
  /** These throw when the part is missing or damaged. */
  bytes(path: string): Buffer;
  xml(path: string, take?: Take): Xml;
}

const DEFLATED = 8;
/** A larger part is never held whole: as bytes and as text, a sheet would take three times its size. */
const WHOLE_BYTES = 8 * MB;
/** At most a thousand times as much comes out. */
const PACKED_PIECE_BYTES = 4096;

function* piecesOf(entry: IZipEntry): Generator<Uint8Array> {
  const [packed, ready] = [entry.getCompressedData(), [] as Uint8Array[]];
  const inflate = new Inflate((piece) => ready.push(piece));
  let [size, checksum] = [0, 0];
  for (let at = 0; at < packed.length && size <= entry.header.size; at += PACKED_PIECE_BYTES) {
    inflate.push(packed.subarray(at, at + PACKED_PIECE_BYTES), at + PACKED_PIECE_BYTES >= packed.length);
    for (const piece of ready.splice(0).filter(({ length }) => length > 0)) {
      [size, checksum] = [size + piece.length, crc32(piece, checksum)];
      yield piece;
    }
  }
  if (size !== entry.header.size || checksum !== entry.header.crc)
    throw new Error(`its part ${entry.entryName} is damaged`);
}

function* textOf(pieces: Iterable<Uint8Array>): Generator<string> {
  let decoder: TextDecoder | undefined;
  let endedInReturn = false;
  for (const piece of pieces) {
    decoder ??= new TextDecoder(getEncoding(piece, { maxBytes: 3, defaultEncoding: 'utf-8' }));
    const text = decoder.decode(piece, { stream: true });
    yield text.slice(Number(endedInReturn && text.startsWith('\n'))).replace(/\r\n?/g, '\n');
    endedInReturn = text.endsWith('\r');
  }
}

/** Programs differ in the case and the slashes that they write. */
const keyOf = (path: string): string => path.replaceAll('\\', '/').toLowerCase();

export function openArchive({ bytes: file, name }: NamedDocument, limit = MAX_UNPACKED_BYTES.document): Archive {
  const listed = new AdmZip(bufferOf(file), { noSort: true }).getEntries();
  const entries = new Map(listed.map((entry) => [keyOf(entry.entryName), entry]));
  let unpacked = 0;

  function open(path: string): IZipEntry {
    const entry = entries.get(keyOf(path));
    if (!entry) throw new Error(`its part ${path} is missing`);
    if (entry.header.encrypted) throw encrypted(name);
    // No more than the stated size is ever unpacked, so a false one gains nothing.
    unpacked += Math.max(entry.header.size, entry.header.compressedSize);
    if (unpacked > limit) throw unpacksTooFar(name, limit);
    return entry;
  }

  function xml(path: string, take?: Take): Xml {
    const entry = open(path);
    const isStreamed = entry.header.size > WHOLE_BYTES && entry.header.method === DEFLATED;
    return parseXml(isStreamed ? textOf(piecesOf(entry)) : [decodeText({ bytes: entry.getData() })], take);
  }

  return {
    paths: [...entries.keys()],
    has: (path) => entries.has(keyOf(path)),
    bytes: (path) => open(path).getData(),
    xml,
  };
}

/** The path of the part that a link in the part `from` names. */
export const linkedPath = (from: string, link: string): string =>
  posix.resolve('/', posix.dirname(from), percentDecoded(link.replace(/#.*/s, ''))).slice(1);
