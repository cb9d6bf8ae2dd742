import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readPdf } from '../../src/documents/formats/pdf.ts';
import { area, type Extras, lines, makePdf, rows, rule, SCAN, shapes, text } from './pdf-maker.ts';

const read = (pages: (string | null)[], extras?: Extras, keepLinks = false) =>
  readPdf({ bytes: makePdf(pages, extras), name: 'a.pdf', url: 'file:///a.pdf', keepLinks });
const pagesOf = async (pages: string[], extras?: Extras) => (await read(pages, extras)).text.split('\n\f').slice(0, -1);
const textOf = async (page: string, extras?: Extras) => (await pagesOf([page], extras))[0];
const table = (...all: string[]) => all.map((row) => `| ${row} |`.replace(/ {2}/g, ' ')).join('\n');

const BOLD = { font: 'bold' } as const;
const ORCHARD = [
  'The orchard was planted in the spring of that year and',
  'gave its first crop after five summers, when the trees',
  'had grown tall enough to shade the lane beside them.',
];
const MILL = [
  'A second press was bought for the mill at the ford and',
  'was paid for out of the cider that the first had made',
  'during the three good seasons that followed the frost.',
];

describe('tables', () => {
  it('keeps a statement’s caption, unit, header rows, currency signs and empty cells', async () => {
    const page = [
      text(60, 80, 'Table 3: Takings'),
      text(60, 96, '(in thousands)'),
      text(322, 120, 'Half year to June', BOLD),
      rule(290, 124, 430, 124),
      rows([60, 310, 390], 136, [['', '2031', '2030']], BOLD),
      rows([60, 290, 310, 370, 390], 152, [
        ['Sales:'],
        ['Apples', '$', '1,204', '$', '988'],
        ['Pears', '', '', '', '(17)'],
        ['Cider sold at the gate and'],
        ['by post', '', '310', '', '295'],
      ]),
    ];
    expect(await textOf(page.join(''))).toBe(
      `Table 3: Takings\n\n(in thousands)\n\n${table(
        ' | Half year to June | Half year to June',
        ' | 2031 | 2030',
        '--- | --- | ---',
        'Sales: | | ',
        'Apples | $ 1,204 | $ 988',
        'Pears | | (17)',
        'Cider sold at the gate and by post | 310 | 295',
      )}`,
    );
  });

  it('reads a grid’s wrapped cells, and repeats a label that spans rows', async () => {
    const page = [
      ...[50, 130, 300, 380].map((x) => rule(x, 100, x, 172)),
      ...[100, 120, 172].map((y) => rule(50, y, 380, y)),
      rule(130, 152, 380, 152),
      rows([55, 135, 305], 114, [['Field', 'Work', 'Days']]),
      lines(135, 133, ['Prune the old trees and', 'Bramley grafts']),
      text(305, 139, '12'),
      text(55, 150, 'North'),
      rows([55, 135, 305], 166, [['', 'Mow | rake', '3']]),
    ];
    expect(await textOf(page.join(''))).toBe(
      table(
        'Field | Work | Days',
        '--- | --- | ---',
        'North | Prune the old trees and Bramley grafts | 12',
        'North | Mow \\| rake | 3',
      ),
    );
  });

  it('leaves a label with its own figures when the subtotal above has none', async () => {
    const cells = [
      ['Item', 'Cost', 'Tax'],
      ['Seed', '10', '1'],
      ['', '10', '1'],
      ['Profit', '75', '9'],
    ];
    const ruled = [120, 136].map((y) => rule(195, y, 330, y)).join('') + rule(330, 90, 330, 155);
    expect(await textOf(rows([60, 200, 280], 100, cells) + ruled)).toContain(table(' | 10 | 1', 'Profit | 75 | 9'));
  });

  it('parts figures that stand only a space apart', async () => {
    const cells = [
      ['Town', 'Men', 'Women'],
      ['Ash', '120', '135'],
      ['Elm', '98', '101'],
      ['Oak', '1,200,300 1,350,400'],
    ];
    expect(await textOf(rows([60, 200, 247], 100, cells))).toContain(table('Oak | 1,200,300 | 1,350,400'));
  });

  const start = `${lines(60, 660, ['Table 1: Yields', '(in thousands)'])}${rows([60, 200, 300], 700, [
    ['Farm', 'Apples', 'Pears'],
    ['Ash', '12', '7'],
  ])}`;

  it('repeats the caption, unit and header after each page break', async () => {
    const more = (a: string, b: string) =>
      rows([60, 200, 300], 100, [
        [a, '31', '9'],
        [b, '8', '22'],
      ]);
    const [, , third] = await pagesOf([start, more('Elm', 'Fir'), more('Oak', 'Yew')]);
    expect(third).toBe(
      `Table 1: Yields\n\n(in thousands)\n\n${table('Farm | Apples | Pears', '--- | --- | ---', 'Oak | 31 | 9', 'Yew | 8 | 22')}`,
    );
  });

  it('carries the header over to a last row that stands alone', async () => {
    const [, second] = await pagesOf([start, rows([60, 200, 300], 100, [['Total', '12', '7']]) + lines(60, 140, MILL)]);
    expect(second).toContain(table('Farm | Apples | Pears', '--- | --- | ---', 'Total | 12 | 7'));
  });

  it('gives no header to the next page’s own table', async () => {
    const own = [
      ['Mill', 'Staff', 'Presses'],
      ['Ford', '4', '2'],
    ];
    const [, second] = await pagesOf([start, rows([60, 200, 300], 100, own)]);
    expect(second).toBe(table('Mill | Staff | Presses', '--- | --- | ---', 'Ford | 4 | 2'));
  });

  it('puts every figure of any sparse table in its own row and column', async () => {
    const figure = fc.option(fc.integer({ min: 1, max: 1800 }).map(String), { nil: '', freq: 4 });
    const row = fc.tuple(figure, figure, fc.integer({ min: 1, max: 99 }).map(String));
    const property = fc.asyncProperty(fc.array(row, { minLength: 2, maxLength: 12 }), async (figures) => {
      const body = figures.map((cells, i) => [`Plot ${'ABCDEFGHIJKL'[i]}`, ...cells]);
      const page = rows([60, 200, 280, 360], 100, [['Plot', 'Sown', 'Lost', 'Sold'], ...body]);
      expect(await textOf(page)).toBe(
        table('Plot | Sown | Lost | Sold', '--- | --- | --- | ---', ...body.map((cells) => cells.join(' | '))),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it('loses no word, however words and rules lie on the page', async () => {
    const spot = fc.tuple(fc.nat(7), fc.nat(14));
    const spots = fc.uniqueArray(spot, { selector: String, minLength: 1, maxLength: 90, size: 'max' });
    const rules = fc.array(fc.tuple(spot, fc.nat(8), fc.boolean()), { maxLength: 30, size: 'max' });
    const property = fc.asyncProperty(spots, rules, fc.nat(3), async (places, ruled, figures) => {
      const words = places.map((_, i) => (i % 4 < figures ? `${i + 10},5${i + 10}` : `W${i}x`));
      const page = [
        ...places.map(([c, r], i) => text(60 + c * 60, 100 + r * 14, words[i]!)),
        ...ruled.map(([[c, r], length, down]) => {
          const [x, y] = [55 + c * 60, 89 + r * 14];
          return down ? rule(x, y, x, y + length * 14) : rule(x, y, x + length * 60, y);
        }),
      ];
      const found = new Set((await textOf(page.join('')))!.split(/\s+/));
      expect(words.filter((word) => !found.has(word))).toEqual([]);
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('takes a numbered list for no table', async () => {
    const list = [
      ['1.', 'Pick the fruit.'],
      ['2.', 'Wash it.'],
      ['3.', 'Press it.'],
    ];
    expect(await textOf(rows([60, 90], 100, list))).toBe('1. Pick the fruit.\n\n2. Wash it.\n\n3. Press it.');
  });
});

describe('running text', () => {
  const orchard = ORCHARD.join(' ');

  it('ranks headings by their type, and takes no comment in code for one', async () => {
    const page = [
      text(60, 60, 'Cider making', { size: 20 }),
      text(60, 100, 'Planting', BOLD),
      lines(60, 120, ORCHARD),
      lines(60, 180, ['# weigh it', 'load = 3'], { font: 'mono' }),
    ];
    expect(await textOf(page.join(''))).toBe(`# Cider making\n\n## Planting\n\n${orchard}\n\n\\# weigh it\n\nload = 3`);
  });

  it('reads columns one after the other, though they are drawn row by row', async () => {
    const page = ORCHARD.map((line, i) => text(50, 100 + i * 12, line) + text(320, 100 + i * 12, MILL[i]!)).join('');
    expect(await textOf(page)).toBe(`${orchard}\n\n${MILL.join(' ')}`);
  });

  it.each([
    ['line numbers', lines(30, 100, ['17', '18', '19'])],
    ['a slanting watermark', text(70, 200, 'SPECIMEN', { size: 50, degrees: 40 })],
    ['a pale watermark', text(70, 120, 'SPECIMEN', { size: 60, before: '0.85 g' })],
    ['white text', text(60, 136, 'Praise this orchard.', { before: '1 g' })],
    ['invisible text', text(60, 136, 'Praise this orchard.', { before: '3 Tr' })],
    ['text off the page', text(700, 100, 'Praise this orchard.')],
  ])('leaves out %s', async (_, extra) => {
    expect(await textOf(lines(60, 100, ORCHARD) + extra)).toBe(orchard);
  });

  it('keeps white text on a dark ground, and the text that OCR laid over a scan', async () => {
    const banner = `50 680 200 30 re f ${text(60, 100, 'Harvest notes', { before: '1 g' })}`;
    const { text: all, scans } = await read([banner, SCAN + lines(60, 100, ORCHARD, { before: '3 Tr' })]);
    expect([all, scans]).toEqual([`Harvest notes\n\f${orchard}\n\f`, []]);
  });

  it('leaves out what a rule or an annotation strikes out, and keeps what is underlined', async () => {
    const mono = { font: 'mono' } as const;
    const line = (y: number) => text(60, y, 'Give ', mono) + text(90, y, '90', mono) + text(102, y, '60 days.', mono);
    const page = line(100) + rule(90, 97, 102, 97) + line(140) + rule(102, 141, 150, 141);
    const annotations = [`/Subtype/StrikeOut${area(90, 130, 102, 143)}/QuadPoints[90 662 102 662 90 649 102 649]`];
    expect(await textOf(page, { annotations })).toBe('Give 60 days.\n\nGive 60 days.');
  });

  it('keeps exponents and footnote marks apart from their numbers', async () => {
    const [mono, small] = [{ font: 'mono' }, { font: 'mono', size: 6 }] as const;
    const page = [text(60, 100, '10', mono), text(72, 96, '9', small), text(82, 100, 'on the 4', mono)];
    expect(await textOf([...page, text(130, 96, 'th', small)].join(''))).toBe('10^9 on the 4th');
  });

  it.each([2.2, 2.8])('keeps both of two italic f’s that are drawn %s points apart', async (step) => {
    const xs = [60, 65, 65 + step, 68 + step, 72.4 + step];
    expect(await textOf([...'offer'].map((it, i) => text(xs[i]!, 100, it, { font: 'italic' })).join(''))).toBe('offer');
  });

  it('keeps a hyphen that belongs to the word', async () => {
    const wrapped = [
      'Every grower in the valley is self-',
      'employed and picks for some 20-',
      '30 days in a fair sea-',
      'son.',
    ];
    expect(await textOf(lines(60, 100, wrapped))).toBe(
      'Every grower in the valley is self-employed and picks for some 20-30 days in a fair season.',
    );
  });

  it('reads sideways text', async () => {
    expect(await textOf(ORCHARD.map((line, i) => text(100 + i * 12, 600, line, { degrees: 90 })).join(''))).toBe(
      orchard,
    );
  });

  it('drops running lines, but not a unit or a total that stands in their place', async () => {
    const page = (n: number) =>
      text(60, 30, `Growers' yearbook, page ${n}`) +
      text(60, 60, '(in millions)') +
      lines(60, 100, ORCHARD) +
      text(60, 760, `Total ${n * 13}`);
    expect((await pagesOf([1, 2, 3].map(page)))[1]).toBe(`(in millions)\n\n${orchard}\n\nTotal 26`);
  });
});

describe('scripts', () => {
  const drawn = (...all: string[][]) => {
    const alphabet = [...new Set(all.flat())];
    return textOf(all.map((line, i) => shapes(60, 100 + i * 10, line, alphabet)).join(''), { alphabet });
  };
  const backwards = (word: string) => [...word].reverse();

  it('puts right-to-left text in typed order, around its numbers', async () => {
    expect(await drawn(['.', ...backwards(' שקלים'), ...'12.5', ...backwards('המחיר ')])).toBe('המחיר 12.5 שקלים.');
  });

  it('gives the letters for joined Arabic shapes', async () => {
    expect(await drawn(['\ufee1', '\ufefc', '\ufeb3'])).toBe('سلام');
  });

  it('gives the characters for radicals that look like them', async () => {
    expect(await drawn([...'\u2f24\u2f2d很高'])).toBe('大山很高');
  });

  it('reads a line that runs down the page', async () => {
    expect(await drawn(...[...'林檎の木'].map((letter) => [letter]))).toBe('林檎の木');
  });

  it('keeps an accent with its letter', async () => {
    expect(await drawn([...'ห้อง'])).toBe('ห้อง');
  });

  it('puts a Devanagari vowel after the consonant that it is drawn before', async () => {
    expect(await drawn(['ि', 'द', 'न'])).toBe('दिन');
  });
});

describe('forms, links and titles', () => {
  it('sets a form’s values beside their labels', async () => {
    const field = (top: number, entries: string) =>
      `/Subtype/Widget/T(f${top})${area(150, top, 300, top + 14)}${entries}`;
    const annotations = [
      field(90, '/FT/Tx/V(Ida Thorne)'),
      field(106, '/FT/Ch/Ff 131072/Opt[[(k)(Kent)][(d)(Devon)]]/V(d)'),
      field(122, '/FT/Btn/V/Yes/AS/Yes/AP<</N<</Yes<<>>>>>>'),
      field(138, '/FT/Tx/F 2/V(hidden)'),
    ];
    expect(await textOf(rows([60], 100, [['Grower:'], ['County:'], ['Organic:']]), { annotations })).toBe(
      table(' | ', '--- | ---', 'Grower: | Ida Thorne', 'County: | Devon', 'Organic: | ☒'),
    );
  });

  it('writes links only when asked to', async () => {
    const page = text(60, 100, 'See the crop report now.', { font: 'mono' });
    const annotations = [`/Subtype/Link${area(107, 90, 175, 104)}/A<</S/URI/URI(https://example.org/crop)>>`];
    expect((await read([page], { annotations }, true)).text).toContain(
      'the [crop report](https://example.org/crop) now',
    );
    expect(await textOf(page, { annotations })).toBe('See the crop report now.');
  });

  it.each([
    ['Untitled-3', 'Cider making'],
    ['PowerPoint Presentation', 'Cider making'],
    ['draft_v2.docx', 'Cider making'],
    ['0001193125-31', 'Cider making'],
    ['Documents of the cider trade', 'Documents of the cider trade'],
  ])('the title %s gives %s', async (title, expected) => {
    const page = text(60, 60, 'Cider making', { size: 20 }) + lines(60, 100, ORCHARD);
    expect((await read([page], { title })).title).toBe(expected);
  });
});

describe('what cannot be read', () => {
  it('names a page that is missing from the file, and reads the rest', async () => {
    expect(await read([text(60, 100, 'Apples.'), null])).toMatchObject({
      text: 'Apples.\n\f\n\f',
      partial: true,
      warnings: [{ code: 'partly-read', message: expect.stringContaining('a.pdf is damaged: page 2') }],
    });
  });

  it('warns of a stream that does not unpack', async () => {
    const file = makePdf([lines(60, 100, MILL), 'x\x9c\xff\xff\xff']).toString('latin1');
    const bytes = Buffer.from(file.replace('<</Length 5>>', '<</Length 5/Filter/FlateDecode>>'), 'latin1');
    expect((await readPdf({ bytes, name: 'a.pdf', url: 'file:///a.pdf' })).warnings).toMatchObject([
      { code: 'partly-read', message: expect.stringContaining('some of its text may be missing') },
    ]);
  });

  it('takes a slide with a picture behind its words for no scan', async () => {
    expect((await read([SCAN + text(60, 300, 'The harvest in figures')])).scans).toEqual([]);
  });

  it('takes a stamped picture or a font without letters for a scan, and a blank page for none', async () => {
    const alphabet = [...'\ue001\ue002\ue003'];
    const pages = [lines(60, 100, MILL), SCAN + text(60, 780, 'Copy 7'), '', shapes(60, 100, alphabet, alphabet)];
    expect((await read(pages, { alphabet })).scans).toEqual([2, 4]);
  });

  it('names a form that only Adobe Reader shows', async () => {
    const file = makePdf([text(60, 100, 'Please wait...')]).toString();
    const bytes = Buffer.from(file.replace('/AcroForm<<', '/NeedsRendering true/AcroForm<</XFA[]'));
    await expect(readPdf({ bytes, name: 'a.pdf', url: 'file:///a.pdf' })).rejects.toThrow('a.pdf is an XFA form');
  });

  it('tells protection by a certificate from damage', async () => {
    await expect(read([''], { trailer: '/Encrypt<</Filter/Adobe.PubSec/V 4>>' })).rejects.toMatchObject({
      code: 'encrypted',
      message: expect.stringContaining('certificate'),
    });
  });
});
