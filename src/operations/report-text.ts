import type { NamedDocument } from '../documents/document.ts';
import { textIn } from '../documents/formats/text.ts';
import { kindOf } from '../documents/formats.ts';
import { inputsAt } from '../documents/inputs.ts';
import { parseDocument } from '../documents/parse.ts';
import { ResearchError, usageError } from '../domain/errors.ts';

async function load(path: string): Promise<NamedDocument> {
  // Warnings are only for folders.
  const [file] = await inputsAt(path, false, () => {});
  if (!file) throw usageError(`${path} is not a file.`);
  return file.load();
}

/** A report's file or its path, in any format that can be read, as Markdown with its links and footnotes. */
export async function reportText(source: NamedDocument | string): Promise<string> {
  try {
    const document = typeof source === 'string' ? await load(source) : source;
    if (['markdown', 'text', 'code'].includes(kindOf(document))) return textIn(document).text;
    const { text, partial } = await parseDocument({ ...document, keepLinks: true });
    if (partial) throw usageError(`Only part of ${document.name} can be read. Save it again, or verify it in parts.`);
    return text;
  } catch (error) {
    throw error instanceof ResearchError ? usageError(error.message, error.code) : error;
  }
}
