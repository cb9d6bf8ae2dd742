import { type Unzipped, unzipSync, zipSync } from 'fflate';
import { ResearchError } from '../../domain/errors.ts';
import { bufferOf, type Content, type NamedDocument } from '../document.ts';
import { corrupt, encrypted, MB, unpacksTooFar, unreadable } from '../limits.ts';
import { htmlToMarkdown } from './html/read-html.ts';
import { markdownContent } from './markdown.ts';

const MAX_UNPACKED_BYTES = 50 * MB;

const notWord = (name: string): ResearchError =>
  unreadable(
    name,
    'unsupported-format',
    'is an archive or an office file other than Word. Save it as PDF, DOCX or text.',
  );

/** The XML parts, without the images. fflate unpacks no more than an entry's stated size, so a false one gains nothing. */
function xmlParts({ bytes, name }: NamedDocument): Unzipped {
  let unpacked = 0;
  return unzipSync(bytes, {
    filter(entry) {
      if (!/^(word\/|_rels\/|\[Content_Types\]).*\.?(xml|rels)$/.test(entry.name)) return false;
      unpacked += Math.max(entry.size, entry.originalSize);
      if (unpacked > MAX_UNPACKED_BYTES) throw unpacksTooFar(name, MAX_UNPACKED_BYTES);
      return true;
    },
  });
}

export async function readDocx(document: NamedDocument): Promise<Content> {
  const { default: mammoth } = await import('mammoth');
  try {
    const parts = xmlParts(document);
    if (!Object.keys(parts).some((path) => path.startsWith('word/'))) throw notWord(document.name);
    const { value: html } = await mammoth.convertToHtml(
      { buffer: bufferOf(zipSync(parts, { level: 0 })) },
      {
        styleMap: ["p[style-name='Title'] => h1:fresh"],
        convertImage: mammoth.images.imgElement(async () => ({ src: '' })),
      },
    );
    return markdownContent(htmlToMarkdown(html));
  } catch (error) {
    throw error instanceof ResearchError ? error : corrupt(document.name, 'Word', error);
  }
}

/** Word 97 to 2003. An encrypted DOCX file comes in the same container. */
export async function readDoc({ bytes, name }: NamedDocument): Promise<Content> {
  const file = bufferOf(bytes);
  const hasStream = (stream: string): boolean => file.includes(stream, 0, 'utf16le');
  if (hasStream('EncryptedPackage') || isEncryptedDoc(file)) throw encrypted(name);
  if (!hasStream('WordDocument') && (hasStream('Workbook') || hasStream('PowerPoint'))) throw notWord(name);
  const { default: WordExtractor } = await import('word-extractor');
  try {
    const word = await new WordExtractor().extract(file);
    const asWritten = { filterUnicode: false };
    const parts = [word.getBody(asWritten), word.getFootnotes(asWritten), word.getEndnotes(asWritten)];
    return {
      format: 'text',
      text: parts
        .join('\n')
        .trim()
        .replace(/\t?\n+/g, '\n\n')
        .replaceAll('\t', ' | '),
    };
  } catch (error) {
    throw corrupt(name, 'Word', error);
  }
}

/** The File Information Block starts a sector with 0xA5EC and a version, and bit 0 of its twelfth byte is `fEncrypted`. */
function isEncryptedDoc(file: Buffer): boolean {
  for (let at = 512; at + 12 <= file.length; at += 64) {
    if (file.readUInt16LE(at) === 0xa5ec && file.readUInt16LE(at + 2) < 0x200)
      return (file.readUInt8(at + 11) & 1) === 1;
  }
  return false;
}
