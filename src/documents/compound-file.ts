// The container of Office 97 to 2003, of Outlook messages, and of any Office file that has a password.
import CFB from 'cfb';
import { bufferOf, type NamedDocument } from './document.ts';

export interface CompoundFile {
  /** The streams at the top, by name. Those of embedded files lie further down. */
  streams: Map<string, Buffer>;
  /** The file again, with whatever was changed in its streams. */
  save(): Buffer;
}

export function openCompoundFile({ bytes }: NamedDocument): CompoundFile {
  const container = CFB.read(Buffer.from(bufferOf(bytes)), { type: 'buffer' });
  const streams = new Map<string, Buffer>();
  for (const [index, entry] of container.FileIndex.entries()) {
    if (container.FullPaths[index]?.split('/').length !== 2 || !entry.content) continue;
    const stream = Buffer.from(entry.content);
    entry.content = stream;
    streams.set(entry.name, stream);
  }
  return { streams, save: () => Buffer.from(CFB.write(container, { type: 'buffer' })) };
}
