import { createReadStream } from 'node:fs';
import { messageOf, usageError } from '../domain/errors.ts';
import { withoutControlCodes } from '../text/text.ts';
import { localPath } from './local-paths.ts';

/** A text file in any encoding that people save. With `stream`, the path only names it. */
export async function readText(path: string, stream?: AsyncIterable<Buffer>): Promise<string> {
  const [{ decodeText }, { isBinary }, { MAX_DOCUMENT_BYTES, MB }] = await Promise.all([
    import('../documents/decode.ts'),
    import('../documents/document.ts'),
    import('../documents/limits.ts'),
  ]);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream ?? createReadStream(localPath(path))) {
      size += chunk.length;
      if (size > MAX_DOCUMENT_BYTES) throw new Error(`it is over the limit of ${MAX_DOCUMENT_BYTES / MB} MB`);
      chunks.push(chunk);
    }
  } catch (error) {
    const causes: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' };
    const cause = causes[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw usageError(`Cannot read ${path}: ${cause}. Give the path of a text file.`);
  }
  const bytes = Buffer.concat(chunks);
  const text = decodeText({ bytes });
  if (text.startsWith('%PDF-') || isBinary(bytes)) {
    throw usageError(`${path} is not a text file. Save it as Markdown or plain text first.`);
  }
  return withoutControlCodes(text);
}
