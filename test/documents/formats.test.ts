import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { ResearchError } from '../../src/domain/errors.ts';
import { fixture, parse, pdfOf, typed } from './support.ts';

const MB = 1024 * 1024;

describe('text as people save it', () => {
  const text = '# Café prices\n\nThe “crème brûlée” costs €4 – déjà vu at the café.\n';
  const windows1252: Record<string, string> = { '“': '\x93', '”': '\x94', '€': '\x80', '–': '\x96' };
  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le');

  it.each([
    ['a BOM', `\ufeff${text}`],
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['UTF-16LE', utf16],
    ['UTF-16BE', Buffer.from(utf16).swap16()],
    [
      'windows-1252',
      Buffer.from(
        text.replace(/[“”€–]/g, (sign) => windows1252[sign]!),
        'latin1',
      ),
    ],
    ["a terminal's colour codes", text.replace('€4', '\x1b[1;32m€4\x1b[0m')],
    ['decomposed accents', text.normalize('NFD')],
  ])('reads %s like a clean file', async (_, content) => {
    expect(await parse('Menü 2.MD', content)).toMatchObject({ text, title: 'Café prices', format: 'markdown' });
  });

  it.each(['It’s a long day at the office.', 'naïve', `${'The tide came in. '.repeat(5000)}Café.`])(
    'reads UTF-8 with a single sign beyond ASCII (%#)',
    async (text) => expect((await parse('a.txt', text)).text).toBe(text),
  );

  it('takes the title and date from front matter, and keeps its fields as text', async () => {
    const page = await parse('a.md', '---\ntitle: "Tides: a primer"\ndate: 2021-03-04\n---\nBody.');
    expect(page).toMatchObject({
      title: 'Tides: a primer',
      publishedAt: '2021-03-04',
      text: '\n- title: "Tides: a primer"\n- date: 2021-03-04\n\nBody.',
    });
  });

  it('keeps text between two rules, which is not front matter', async () => {
    expect((await parse('a.md', '---\nAn opening line.\n---\nBody.')).text).toContain('An opening line.');
  });

  it('leaves source code as it is', async () => {
    const code = '// <meta charset="koi8-r">\nconst é = 1;\n';
    expect(await parse('src/a.ts', code)).toMatchObject({ format: 'code', title: 'a.ts', text: code });
  });

  it('reads a large file whole', async () => {
    const page = await parse(
      'big.html',
      `${'<p>The tide came in and went out again.</p>'.repeat(15_000)}<p>The end.</p>`,
    );
    expect(page.text.endsWith('again.\n\nThe end.')).toBe(true);
  });
});

describe('word-processor files and PDF', () => {
  it.each(['html', 'docx', 'doc', 'rtf', 'pdf'])('reads %s, whatever the file is called', async (extension) => {
    const { text } = await parse('survey.DOC', fixture(`harbour.${extension}`));
    expect(text).toContain(
      'The café’s “spring tide” gauge read 4.2 m – a record for Ærøskøbing. It cost €1,200. Прилив и 潮汐.',
    );
    expect(text).toContain('had returned within eleven weeks of each clearance, which is twice as fast');
    expect(text).toMatch(/North( \|)? 7\.5 m/);
  });

  it("keeps a DOCX file's headings and tables", async () => {
    const page = await parse('a.docx', fixture('harbour.docx'));
    expect(page.title).toBe('Harbour survey');
    expect(page.text).toContain('## Depths\n\n- North quay\n- South quay\n\n| Berth | Depth |\n| --- | --- |');
  });

  it('decodes RTF code pages, Unicode escapes and raised digits', async () => {
    const rtf = String.raw`{\rtf1\ansicpg1252{\fonttbl{\f1\fcharset204 A;}}\ldblquote caf\'e9\rdblquote  {\f1\'e4\'e0} \u-10179?\u-8704? 10{\super 6}}`;
    expect((await parse('a.rtf', rtf)).text).toBe('“café” да 😀 10^6');
  });

  it('ends each PDF page with a form feed, an empty one too', async () => {
    const { text } = await parse('a.pdf', pdfOf([typed(['The first page.']), '', typed(['The third page.'])]));
    expect(text.split('\f').map((page) => page.trim())).toEqual(['The first page.', '', 'The third page.', '']);
  });

  it('joins wrapped lines and hyphenated words, and keeps compounds', async () => {
    const lines = [
      'The long-term survey found that the sedi-',
      'ment returns quickly, which is a new long-',
      'term cost for the board of the harbour at',
      'Marstal.',
      'A new paragraph.',
    ];
    expect((await parse('a.pdf', pdfOf([typed(lines)]))).text).toBe(
      'The long-term survey found that the sediment returns quickly, which is a new long-term cost for the board of ' +
        'the harbour at Marstal.\n\nA new paragraph.\n\f',
    );
  });

  it('drops running headers and page numbers', async () => {
    const pages = [1, 2, 3].map((n) => typed(['Annual report', '', '', `Body of part ${n}.`, 'More.', '', '', `${n}`]));
    expect((await parse('a.pdf', pdfOf(pages))).text.split('\f')[1]).toBe('Body of part 2.\n\nMore.\n');
  });

  it('reads only the start of a long PDF from the web, and says so', async () => {
    const pdf = pdfOf(Array.from({ length: 301 }, (_, i) => typed([`This is page ${i + 1}.`])));
    const page = await parse('a.pdf', pdf, 'https://example.org/a.pdf');
    expect(page.partial).toBe(true);
    expect(page.text.endsWith('This is page 300.\n\f')).toBe(true);
  });
});

describe('what cannot be read is named', () => {
  const key = `<${'ab'.repeat(32)}>`;
  const trailer = `/Encrypt<</Filter/Standard/V 1/R 2/P -1/O${key}/U${key}>>/ID[<00><00>]`;
  const lockedDoc = () => {
    const file = fixture('harbour.doc');
    file[file.indexOf(Buffer.from([0xec, 0xa5])) + 11]! |= 1;
    return file;
  };
  const docxBomb = () => {
    const file = Buffer.from(zipSync({ 'word/document.xml': Buffer.from('<a/>') }, { level: 0 }));
    const unpackedSizeAt = file.indexOf('PK\x01\x02') + 24;
    file.writeUInt32LE(51 * MB, unpackedSizeAt);
    return file;
  };
  const pdfBomb = () =>
    pdfOf(Array(26).fill(deflateSync(Buffer.alloc(10 * MB, ' '))), { filter: '/Filter/FlateDecode' });

  it.each([
    ['locked.pdf', 'encrypted', () => pdfOf([typed(['Secret'])], { trailer })],
    ['locked.doc', 'encrypted', lockedDoc],
    ['scan.pdf', 'scanned', () => pdfOf(['0 0 100 100 re f'])],
    ['cut.pdf', 'corrupt', () => fixture('harbour.pdf').subarray(0, 900)],
    ['cut.docx', 'corrupt', () => fixture('harbour.docx').subarray(0, 900)],
    ['cut.doc', 'corrupt', () => fixture('harbour.doc').subarray(0, 900)],
    ['cut.rtf', 'corrupt', () => fixture('harbour.rtf').subarray(0, 900)],
    ['huge.txt', 'too-large', () => Buffer.alloc(50 * MB + 1, 'a')],
    ['bomb.docx', 'too-large', docxBomb],
    ['bomb.pdf', 'too-large', pdfBomb],
    ['photos.zip', 'unsupported-format', () => zipSync({ 'list.xml': Buffer.from('<a/>') })],
    ['program', 'unsupported-format', () => Buffer.from('\x7fELF\x02\x01\x01\0\0\0\0\0\0\0')],
    ['utf-16 with no mark.txt', 'unsupported-format', () => Buffer.from('Café prices', 'utf16le')],
    ['deep.html', 'corrupt', () => '<div>'.repeat(600)],
    ['blank.md', 'no-text', () => ' \n'],
  ])('%s: %s', async (name, code, content) => {
    await expect(parse(name, content())).rejects.toMatchObject({
      kind: 'failed',
      code,
      message: expect.stringContaining(name),
    });
  });

  it('gives a page or a named error for any damaged file', async () => {
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 20 });
    const property = fc.asyncProperty(fc.constantFrom('html', 'docx', 'rtf', 'pdf'), damage, async (type, edits) => {
      const file = fixture(`harbour.${type}`);
      for (const [at, byte] of edits) file[at % file.length] = byte;
      const outcome = await parse(`a.${type}`, file).catch((error) => error);
      return outcome instanceof ResearchError ? outcome.kind === 'failed' : outcome.text.length > 0;
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});
