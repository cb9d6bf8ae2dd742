import CFB from 'cfb';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ResearchError } from '../../src/domain/errors.ts';
import { docxOf, odtOf, xlsxOf, zipOf } from './office.ts';
import { fixture, placeOf, read } from './support.ts';

function compoundOf(streams: Record<string, Buffer>) {
  const file = CFB.utils.cfb_new();
  for (const [path, bytes] of Object.entries(streams)) CFB.utils.cfb_add(file, path, bytes);
  return Buffer.from(CFB.write(file, { type: 'buffer' }));
}

it.each(['pptx', 'odp'])('reads %s with its notes, tables, charts and slide numbers', async (type) => {
  const page = await read(`review.${type}`);
  expect(page.text.split('\n\f')).toEqual([
    '# Harbour review\n\n- Calls rose by 14%\n- Dredging is done\n\n## Speaker notes\n\nThank the pilots.',
    '',
    '# Depths\n\n| Quay | Depth | Depth |\n| Quay | Low | High |\n| --- | --- | --- |\n| North | 4.1 | 7.5 |\n| South |  | 6 |',
    '# Slide 4\n\nCalls a year\n\n|  | Ferries |\n| --- | --- |\n| 2022 | 310 |\n| 2023 | 355 |',
    '',
  ]);
  expect(placeOf(page, 'North')).toEqual({ slide: 3 });
  expect(page).toMatchObject({ title: 'Harbour review', warnings: [expect.stringMatching(/hidden slides.*: 2/)] });
});

const epubOf = (parts: Record<string, string> = {}) =>
  zipOf({
    mimetype: 'application/epub+zip',
    'META-INF/container.xml': '<container><rootfile full-path="book/list.opf"/></container>',
    'book/list.opf': `<package><metadata><dc:title>Tides</dc:title><dc:date>2001-02-03</dc:date></metadata>
      <manifest><item id="1" href="ebb.xhtml"/><item id="2" href="the%20flood.xhtml"/><item id="3" href="lost.xhtml"/></manifest>
      <spine><itemref idref="2"/><itemref idref="1"/><itemref idref="3"/></spine></package>`,
    'book/ebb.xhtml': '<html><title/><body><p>Out.</p></body></html>',
    'book/the flood.xhtml': '<html><body><p>In.</p></body></html>',
    ...parts,
  });

it('reads an EPUB in reading order, and names a missing chapter', async () => {
  expect(await read('a.epub', epubOf())).toMatchObject({
    title: 'Tides',
    publishedAt: '2001-02-03',
    text: 'In.\n\nOut.',
    warnings: [expect.stringContaining('lost.xhtml')],
  });
});

it("reads a notebook's text, code and results", async () => {
  const outputs = [{ text: ['4.2\n'] }, { data: { 'image/png': 'AAAA', 'text/plain': '<Figure>' } }];
  const cells = [
    { cell_type: 'markdown', source: ['# Tides\n', 'Mean height.'] },
    { cell_type: 'code', source: 'print(mean)', outputs },
  ];
  expect(
    await read('a.ipynb', JSON.stringify({ cells, metadata: { language_info: { name: 'python' } } })),
  ).toMatchObject({
    text: '# Tides\nMean height.\n\n```python\nprint(mean)\n```\n\n```output\n4.2\n```',
    warnings: [expect.stringContaining('plots, which were not read, in cell 2')],
  });
});

describe('e-mail', () => {
  const attached = (name: string, bytes: Buffer) =>
    `--b\nContent-Disposition: attachment; filename="${name}"\nContent-Transfer-Encoding: base64\n\n${bytes.toString('base64')}\n`;
  const mailOf = (...attachments: string[]) => `From: =?utf-8?Q?S=C3=B8ren?= <s@example.org>
Subject: Dues
Date: Thu, 4 Mar 2021 10:00:00 +0100
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html; charset=windows-1252
Content-Transfer-Encoding: quoted-printable

<p>Pay <s>=809</s> =804.</p>
${attachments.join('')}--b--
`;
  const opening = '# Dues\n\n- From: Søren (s@example.org)\n- Date: Thu, 4 Mar 2021 10:00:00 +0100\n\nPay €4.';

  it.each([
    ['a.eml', mailOf()],
    ['a.eml', mailOf().replaceAll('\n', '\r')],
    ['saved.txt', mailOf().replaceAll('\n', '\r\n')],
    ['a.eml', Buffer.from(`\ufeff${mailOf()}`, 'utf16le')],
  ])('reads the sender, date and body of %s (%#)', async (name, content) => {
    expect(await read(name, content)).toMatchObject({
      title: 'Dues',
      publishedAt: '2021-03-04T09:00:00.000Z',
      text: opening,
    });
  });

  it('reads each message of a mailbox', async () => {
    const entry = `From s@example.org Thu Mar  4 10:00:00 2021\n${mailOf()}\n`;
    expect((await read('a.mbox', entry.repeat(2))).text).toBe(`${opening}\n\n${opening}`);
  });

  it('reads attachments under their names, and names one that it cannot read', async () => {
    const sheet = xlsxOf([
      ['Quay', 'Fee'],
      ['North', 4],
    ]);
    const { text, warnings } = await read(
      'a.eml',
      mailOf(attached('cut.docx', fixture('lease.docx').subarray(0, 99)), attached('fees.xlsx', sheet)),
    );
    expect(text).toContain('## Attachment: fees.xlsx\n\n### Data\n\n| Row | Quay | Fee |');
    expect(warnings).toEqual([expect.stringMatching(/^The attachment "cut.docx" of a.eml .*corrupt/)]);
  });

  it('stops at messages nested too deep', async () => {
    let mail = mailOf();
    for (let depth = 0; depth < 11; depth++) mail = mailOf(attached('a.eml', Buffer.from(mail)));
    expect((await read('a.eml', mail)).warnings).toEqual([expect.stringContaining('more than 10 messages deep')]);
  });

  it("reads an Outlook message, and not its attachment's format", async () => {
    const wide = (text: string) => Buffer.from(text, 'utf16le');
    const file = compoundOf({
      '__substg1.0_0037001F': wide('Dues'),
      '__substg1.0_0C1A001F': wide('Søren'),
      '__substg1.0_1000001F': wide('Pay €4.'),
      '__attach_version1.0_#00000000/__substg1.0_3707001F': wide('survey.doc'),
      '__attach_version1.0_#00000000/__substg1.0_37010102': fixture('harbour.doc'),
    });
    expect((await read('a.msg', file)).text).toMatch(
      /^# Dues\n\n- From: Søren\n\nPay €4\.\n\n## Attachment: survey.doc\n\nHarbour survey/,
    );
  });
});

describe('national code pages', () => {
  it.each([
    [
      'shift_jis',
      '82b182ea82cd8d6082cc92a982c582b7814282bb82ea82cd914482c582b78142',
      'これは港の朝です。それは船です。',
    ],
    [
      'windows-1251',
      'cff0e8ebe8e220ede0f7e8ede0e5f2f1ff20ede020f0e0f1f1e2e5f2e520e820efeef1ebe520efeeebf3e4edff',
      'Прилив начинается на рассвете',
    ],
  ])('reads %s', async (_, hex, words) => {
    expect((await read('a.txt', Buffer.from(hex, 'hex'))).text).toContain(words);
  });

  it('says which it took when there is too little text to be sure', async () => {
    expect((await read('a.txt', Buffer.from('c3eef0eee43bd1eaebe0e4', 'hex'))).warnings).toEqual([
      expect.stringContaining('was read as'),
    ]);
  });
});

describe('bad input is named with its real cause', () => {
  const withHeader = (offset: number, value: number) => {
    const file = docxOf('<w:p/>');
    file.writeUInt32LE(value, file.indexOf('PK\x01\x02') + offset);
    return file;
  };
  const lockedXls = Buffer.from('0908040000060500' + '2f0002000100' + '0a000000', 'hex');
  const stream = Buffer.alloc(16);

  it.each([
    ['locked.xlsx', 'encrypted', 'password', () => compoundOf({ EncryptedPackage: stream })],
    ['locked.xls', 'encrypted', 'password', () => compoundOf({ Workbook: lockedXls })],
    ['locked.odt', 'encrypted', 'password', () => odtOf('', { 'META-INF/manifest.xml': '<m><encryption-data/></m>' })],
    ['locked.docx', 'encrypted', 'password', () => withHeader(8, 1)],
    [
      'locked.epub',
      'encrypted',
      'DRM',
      () => epubOf({ 'META-INF/encryption.xml': '<e><CipherReference URI="book/ebb.xhtml"/></e>' }),
    ],
    [
      'locked.eml',
      'encrypted',
      'mail program',
      () => 'Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nAAAA',
    ],
    ['old.ppt', 'unsupported-format', 'PPTX', () => compoundOf({ 'PowerPoint Document': stream })],
    ['binary.xlsx', 'unsupported-format', 'binary Excel', () => zipOf({ 'xl/workbook.bin': 'a' })],
    ['note.pptx', 'corrupt', 'plain text', () => 'Access denied'],
    ['cut.xlsx', 'corrupt', 'incomplete', () => fixture('berths.xlsx').subarray(0, 3000)],
    ['cut-inside.docx', 'corrupt', 'cut short', () => zipOf({ 'word/document.xml': '<document><body><p>' })],
    ['understated.docx', 'corrupt', 'corrupt', () => withHeader(24, 5)],
    ['deep.docx', 'corrupt', 'nested', () => docxOf('<a>'.repeat(600))],
    ['deep.rtf', 'corrupt', 'nested', () => `{\\rtf1 ${'{'.repeat(600)}a${'}'.repeat(601)}`],
    ['other.ipynb', 'corrupt', 'notebook', () => '{}'],
  ])('%s: %s', async (name, code, words, content) => {
    await expect(read(name, content())).rejects.toMatchObject({
      code,
      message: expect.stringMatching(`^${name} .*${words}`),
    });
  });

  it('gives a page or a named error for any damaged file', async () => {
    const names = fc.constantFrom('berths.xls', 'berths.xlsx', 'berths.ods', 'lease.doc', 'lease.rtf', 'review.pptx');
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 20 });
    const property = fc.asyncProperty(names, damage, async (name, edits) => {
      const file = fixture(name);
      for (const [at, byte] of edits) file[at % file.length] = byte;
      const outcome = await read(name, file).catch((error) => error);
      return outcome instanceof ResearchError ? outcome.kind === 'failed' : outcome.text.length > 0;
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
