import type { Code } from '../domain/codes.ts';
import { type Notice, ResearchError } from '../domain/errors.ts';

export const MB = 1024 * 1024;
export const MAX_DOCUMENT_BYTES = 50 * MB;
/** Of the parts of an archive that are read, which pictures are not. A workbook is read a row at a time. */
export const MAX_UNPACKED_BYTES = { document: 50 * MB, workbook: 250 * MB };
/** Empty cells to the left of a full one count. No CSV file within the limit on bytes has more than `table`. */
export const MAX_CELLS = { workbook: 10e6, table: 60e6 };
/** Where browsers stop nesting too. Every pass over a tree recurses. */
export const MAX_DEPTH = 512;

/** The reason reads on from the document's name: "report.pdf" + "is encrypted. …". */
export const unreadable = (name: string, code: Code, reason: string, cause?: unknown): ResearchError =>
  new ResearchError('failed', code, `${name} ${reason}`, { cause });

export const noText = (name: string): ResearchError => unreadable(name, 'no-text', 'has no text.');

export const tooLarge = (name: string): ResearchError =>
  unreadable(name, 'too-large', `is over the limit of ${MAX_DOCUMENT_BYTES / MB} MB. Split it into smaller files.`);

export const unpacksTooFar = (name: string, limit: number): ResearchError =>
  unreadable(name, 'too-large', `unpacks beyond the limit of ${limit / MB} MB. Split it, or save it as text.`);

export const encrypted = (name: string): ResearchError =>
  unreadable(name, 'encrypted', 'is encrypted. Open it with its password and save a copy without one.');

export const corrupt = (name: string, format: string, cause?: unknown): ResearchError =>
  unreadable(name, 'corrupt', `is a corrupt or incomplete ${format} file. Download or save it again.`, cause);

/** A warning that part of a document was left out or may be wrong. The reason reads on from the name. */
export const partlyRead = (name: string, reason: string): Notice => ({
  code: 'partly-read',
  message: `${name} ${reason}`,
});

export const unreadObjects = (name: string): Notice =>
  partlyRead(
    name,
    'has embedded objects, such as worksheets or older equations, which were not read. Save it as PDF to have them read.',
  );

/** The first few of a list, for a message. */
export const someOf = (items: (string | number)[]): string =>
  items.slice(0, 5).join(', ') + (items.length > 5 ? ` and ${items.length - 5} more` : '');
