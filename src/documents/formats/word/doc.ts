// Word 97 to 2003. Offsets and names are those of [MS-DOC].
import WordExtractor from 'word-extractor';
import { openCompoundFile } from '../../compound-file.ts';
import type { Content, NamedDocument } from '../../document.ts';
import { corrupt, encrypted, partlyRead, unreadable } from '../../limits.ts';

const FIB = { version: 0x02, flags: 0x0a, characterPages: 0xfa, paragraphPages: 0x102 };
const FLAGS = { encrypted: 0x100, secondTable: 0x200 };
const WORD_97 = 0xc0;
const PAGE_BYTES = 512;
const SPRM = { deleted: 0x0800, raised: 0x2a48, list: 0x460b };
/** Struck out, hidden, and struck out twice. */
const HIDING = [0x0837, 0x083c, 0x2a53];
/** By the top three bits of a property's code. 0 is for one that states its own length. */
const OPERAND_BYTES = [1, 1, 2, 4, 2, 2, 0, 3];

/** The pages that hold the properties of characters or of paragraphs. */
function* propertyPages(text: Buffer, table: Buffer, field: number): Generator<Buffer> {
  const [start, count] = [text.readUInt32LE(field), (text.readUInt32LE(field + 4) - 4) / 8];
  for (let i = 0; i < count; i++) {
    const at = table.readUInt32LE(start + (count + 1 + i) * 4) * PAGE_BYTES;
    yield text.subarray(at, at + PAGE_BYTES);
  }
}

/** Each property of a run of text that is switched on, from its code onwards. */
function* characterProperties(text: Buffer, table: Buffer): Generator<Buffer> {
  for (const page of propertyPages(text, table, FIB.characterPages)) {
    const runs = page.readUInt8(PAGE_BYTES - 1);
    for (const offset of page.subarray((runs + 1) * 4, (runs + 1) * 4 + runs)) {
      const list = page.subarray(offset * 2 + 1, offset * 2 + 1 + (offset && page.readUInt8(offset * 2)));
      for (
        let at = 0;
        at + 2 < list.length;
        at += 2 + (OPERAND_BYTES[list.readUInt16LE(at) >> 13] || list.readUInt8(at + 2) + 1)
      ) {
        if (list.readUInt8(at + 2) & 1) yield list.subarray(at);
      }
    }
  }
}

export async function readDoc(document: NamedDocument): Promise<Content> {
  const { name } = document;
  const { streams, save } = openCompoundFile(document);
  const text = streams.get('WordDocument') as Buffer;
  const flags = text.readUInt16LE(FIB.flags);
  if (flags & FLAGS.encrypted) throw encrypted(name);
  if (text.readUInt16LE(FIB.version) < WORD_97)
    throw unreadable(name, 'unsupported-format', 'is from Word 95 or earlier. Save it as DOCX.');
  const table = streams.get(flags & FLAGS.secondTable ? '1Table' : '0Table');
  if (!table) throw corrupt(name, 'Word');

  let hasRaisedText = false;
  for (const property of characterProperties(text, table)) {
    hasRaisedText ||= property.readUInt16LE() === SPRM.raised;
    // The extractor leaves out tracked deletions, and knows no other kind of text that is not to be read.
    if (HIDING.includes(property.readUInt16LE())) property.writeUInt16LE(SPRM.deleted);
  }
  const listCode = Buffer.from([SPRM.list & 0xff, SPRM.list >> 8]);
  const hasLists = [...propertyPages(text, table, FIB.paragraphPages)].some((page) => page.includes(listCode));

  const word = await new WordExtractor().extract(save());
  const parts = (['getHeaders', 'getBody', 'getTextboxes', 'getFootnotes', 'getEndnotes'] as const).map((part) =>
    word[part]({ filterUnicode: false }),
  );
  const losses = [
    hasLists && 'its lists lose their numbers',
    hasRaisedText && 'a raised figure runs into the one before it',
    parts.slice(-2).some((notes) => notes.trim()) && 'its notes lose their markers',
  ].filter(Boolean);
  return {
    format: 'text',
    text: parts
      .join('\n')
      .trim()
      .replace(/\t?\n+/g, '\n\n')
      .replaceAll('\t', ' | '),
    warnings:
      losses.length > 0
        ? [partlyRead(name, `is in Word's old format, so ${losses.join(', and ')}. Save it as DOCX.`)]
        : [],
  };
}
