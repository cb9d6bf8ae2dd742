// Names what a file is when no parser reads it.
import { extname } from 'node:path';
import { isBinary, type NamedDocument } from '../document.ts';
import { encrypted, unreadable } from '../limits.ts';

const UNREAD_PARTS: [RegExp, string][] = [
  [/^PowerPoint Document$/, 'is from PowerPoint 2003 or earlier. Save it as PPTX or PDF.'],
  [/^xl\/workbook\.bin$/, 'is a binary Excel workbook. Save it as XLSX.'],
  [/\.iwa$|^index\.zip$/, 'is a Pages, Numbers or Keynote file. Export it as DOCX, XLSX, PPTX or PDF.'],
];

/** For a ZIP archive or a compound file with these parts. */
export function refuseContainer({ name }: NamedDocument, parts: string[]): never {
  if (parts.includes('EncryptedPackage')) throw encrypted(name);
  const other = 'is an archive, or a file of a program whose format is not read. Unpack it, or save it as PDF.';
  const [, reason = other] = UNREAD_PARTS.find(([pattern]) => parts.some((part) => pattern.test(part))) ?? [];
  throw unreadable(name, 'unsupported-format', reason);
}

/** For a file that is named like an office file, and does not start like one. */
export function refuseMislabelled({ name, bytes }: NamedDocument): never {
  const found = isBinary(bytes) ? 'is damaged, or in another format' : 'holds plain text';
  throw unreadable(
    name,
    'corrupt',
    `is named ${extname(name)}, but ${found}. Download it again, or give it the right extension.`,
  );
}

/** An intact image that was given as a file goes to the model, and never reaches a parser. */
export function refuseImage({ name }: NamedDocument): never {
  throw unreadable(
    name,
    'unsupported-format',
    'was not transcribed. An image must be an intact PNG, JPEG, WebP or GIF, given as a file.',
  );
}
