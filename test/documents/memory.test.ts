import { deflateSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { parseDocument } from '../../src/documents/parse.ts';
import { parseSparingly } from '../../src/documents/worker-pool.ts';
import { pdfOf, typed } from './support.ts';

it("holds PDFium to a server's limit on memory, and reads the next file", async () => {
  parseSparingly();
  const shapes = pdfOf([deflateSync('1 1 9 9 re f\n'.repeat(3e6))], { filter: '/Filter/FlateDecode' });
  await expect(parseDocument({ url: 'map.pdf', bytes: shapes })).rejects.toMatchObject({
    code: 'too-large',
    message: expect.stringContaining('map.pdf needs more than 256 MB of memory'),
  });
  const { text } = await parseDocument({ url: 'note.pdf', bytes: pdfOf([typed(['It has a price.'])]) });
  expect(text).toContain('It has a price.');
});
