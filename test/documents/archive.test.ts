import { expect, it } from 'vitest';
import { openArchive } from '../../src/documents/archive.ts';
import { textOf } from '../../src/documents/xml.ts';
import { zipOf } from './office.ts';

const text = Array.from({ length: 400_000 }, (_, at) => `Причал ${at} &amp; 🚢\r\n`).join('');
const file = zipOf({ 'big.xml': `<a>${text}</a>` });
const read = (bytes: Buffer) => textOf(openArchive({ bytes, name: 'a.xlsx', url: '' }).xml('big.xml'));

it('reads a large part in pieces, with no letter or line end broken between them', () => {
  expect(read(file) === text.replaceAll('&amp;', '&').replaceAll('\r', '')).toBe(true);
});

it.each([
  ['checksum', 16],
  ['size', 24],
])('refuses a large part that does not match its stated %s', (_name, offset) => {
  const damaged = Buffer.from(file);
  damaged.writeUInt32LE(9 * 2 ** 20, damaged.lastIndexOf('PK\x01\x02') + offset);
  expect(() => read(damaged)).toThrow('its part big.xml is damaged');
});
