import type { NamedDocument } from '../documents/document.ts';
import { parseDocument } from '../documents/parse.ts';
import { ResearchError, usageError } from '../domain/errors.ts';

/** A report of any format that can be read, as text with its citations. */
export async function reportText(document: NamedDocument): Promise<string> {
  try {
    return (await parseDocument(document)).text;
  } catch (error) {
    throw error instanceof ResearchError ? usageError(error.message, error.code) : error;
  }
}
