import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { contextOf } from '../../src/text/context.ts';
import { xlsxOf, zipOf } from './office.ts';
import { placeOf, read } from './support.ts';

describe('workbooks', () => {
  it.each(['xlsx', 'xls', 'ods'])('reads %s as it is displayed, and names what is hidden', async (type) => {
    const page = await read(`berths.${type}`);
    expect(page.text).toBe(`# Fees & dues

Berth fees

(in euros)

| Row | Quay | Opened | Fee | Rise | Licence |
| --- | --- | --- | --- | --- | --- |
| 5 | Nørre | 2019-04-02 | 1,250.50 | 7.5% | 400123456789 |
| 6 | Nørre | 2021-11-30 | 2,501.00 |  | B\\|2 |
| 8 | 南 |  | -3.00 | 0.0% | 10^3 |

Source: the harbour office.
\f# Calls

| Row | Ship | Calls | Calls |
| Row | Ship | Summer | Winter |
| --- | --- | --- | --- |
| 3 | Ellen | 40 | 12 |
\f`);
    expect(page.warnings).toEqual([expect.stringContaining('column F, row 7 of "Fees & dues", the sheet "Draft"')]);
  });

  it('gives a row its sheet, number, unit and column names', async () => {
    const page = await read('berths.xlsx');
    expect(['| 8 |', 'Ellen', 'Source'].map((words) => placeOf(page, words))).toEqual([
      { sheet: 'Fees & dues', row: 8 },
      { sheet: 'Calls', row: 3 },
      { sheet: 'Fees & dues' },
    ]);
    const start = page.text.indexOf('| 8 |');
    expect(contextOf(page, { start, end: start + 20 })).toContain('(in euros)\n| Row | Quay | Opened');
  });

  it("reads an XLS file's texts where they run over its records", async () => {
    const rows = Array.from(
      { length: 400 },
      (_, i) => `| ${i + 2} | ${i % 2 ? 'Причал' : 'Berth'} number ${i} of the long quay | ${i} |`,
    );
    expect((await read('names.xls')).text).toContain(rows.join('\n'));
  });

  it.each([
    ['', '2020-01-01'],
    ['<workbookPr date1904="1"/>', '2024-01-02'],
  ])("shows a date in the reader's own format as ISO (%s)", async (settings, day) => {
    const styles = '<cellXfs><xf numFmtId="14"/></cellXfs>';
    expect((await read('a.xlsx', xlsxOf([['Day'], [43831]], { styles, settings }))).text).toContain(`| 2 | ${day} |`);
  });

  it('warns of a formula that was saved without its result', async () => {
    const { warnings } = await read(
      'a.xlsx',
      xlsxOf([
        ['Fee', 'Twice'],
        [4, '<c><f>A2*2</f></c>'],
      ]),
    );
    expect(warnings).toEqual([expect.stringContaining('no saved result: B2 of "Data"')]);
  });

  it('refuses a few bytes that repeat a text without end', async () => {
    const row = `<table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="9"><p>${'a'.repeat(9999)}</p></table-cell></table-row>`;
    const file = zipOf({
      mimetype: 'application/vnd.oasis.opendocument.spreadsheet',
      'content.xml': `<table>${row}</table>`,
    });
    await expect(read('a.ods', file)).rejects.toMatchObject({
      code: 'too-large',
      message: expect.stringContaining('50 MB of text'),
    });
  });
});

describe('CSV', () => {
  const table = '| Line | Quay | Fee |\n| --- | --- | --- |\n| 2 | North | 1,5 |\n| 3 | South | 2,25 |';

  it.each([
    ['commas and quotes', 'a.csv', 'Quay,Fee\nNorth,"1,5"\nSouth, "2,25"\n'],
    ['semicolons', 'a.csv', '\ufeffQuay;Fee\r\nNorth;1,5\r\nSouth;2,25\r\n\r\n;\r\n'],
    ['bars', 'a.csv', 'Quay|Fee|\nNorth|1,5|\nSouth|2,25|'],
    [
      'tabs in UTF-16, named as a workbook',
      'a.xls',
      Buffer.from('\ufeffQuay\tFee\nNorth\t1,5\nSouth\t2,25', 'utf16le'),
    ],
  ])('reads %s', async (_, name, content) => {
    expect(await read(name, content)).toMatchObject({ text: table, warnings: [] });
  });

  it.each([
    ['one column of decimal commas', 'Fee\n1,5\n2,25', '| Line | Fee |\n| --- | --- |\n| 2 | 1,5 |'],
    ['a declared separator', 'sep=~\nA,B~C\nx,y~1', '| Line | A,B | C |\n| --- | --- | --- |\n| 3 | x,y | 1 |'],
    ['no header', 'North,4\nSouth,5', '| Line | A | B |\n| --- | --- | --- |\n| 1 | North | 4 |'],
    ['years as the header', 'Quay,2023,2024\nNorth,4,5', '| Line | Quay | 2023 | 2024 |\n| ---'],
    [
      'a title and a label above',
      'Fees\nAs of,May\nQuay,Fee,Tax,Sum\nNorth,4,1,5',
      'Fees\nAs of May\n| Line | Quay | Fee |',
    ],
    ['a dash for no unit', 'Quay,Ships,Depth\n,-,m\nNorth,2,4', '| Line |  | - | m |\n| ---'],
    ['units', 'Quay,Depth\n,m\nNorth,4', '| Line | Quay | Depth |\n| Line |  | m |\n| ---'],
    [
      'groups of columns',
      'Place,,Depth,\nTown,Quay,Low,High\nCork,North,4,7',
      '| Line | Place | Place | Depth | Depth |\n| Line | Town |',
    ],
    [
      'a section after an empty row',
      'Item,2024\nCash,4\n\nDebts\nLoan,3\nBond,2',
      '| 2 | Cash | 4 |\n| 4 | Debts |  |\n| 5 | Loan | 3 |',
    ],
    [
      'a second table',
      'Quay,Fee\nNorth,4\n\nShips\nName,Tonnes\nEllen,650',
      '| 2 | North | 4 |\n\nShips\n| Line | Name | Tonnes |',
    ],
    ['markup in a cell', 'Quay,Note\nNorth,"*a* | [b](c)"', '| 2 | North | \\*a\\* \\| [b\\](c) |'],
  ])('finds the table with %s', async (_, csv, expected) => {
    expect((await read('a.csv', csv)).text).toContain(expected);
  });

  it('knows the line of every row, title and note', async () => {
    const gaps = fc.array(fc.record({ blanks: fc.nat(2), breaks: fc.nat(2) }), { minLength: 2, maxLength: 6 });
    const property = fc.asyncProperty(fc.nat(3), gaps, async (lead, rows) => {
      const body = rows.map(
        ({ blanks, breaks }, i) =>
          `${'\n'.repeat(blanks)}"quay${i}${'\nmore'.repeat(i < rows.length - 1 ? breaks : 0)}",${i}`,
      );
      const csv = `${'\n'.repeat(lead)}Title\n\nQuay,Fee\n${body.join('\n')}\n\n\nRemark`;
      const page = await read('a.csv', csv);
      for (const words of ['Title', 'Quay', 'Remark', ...rows.map((_, i) => `quay${i}`)]) {
        expect(placeOf(page, words)).toEqual({ line: csv.slice(0, csv.indexOf(words)).split('\n').length });
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  it.each([
    ['Quay,Fee\nNorth,1,200\nSouth,80\nWest,90', 'more values than column names on line 2'],
    ['Quay,Fee\n"North,1\nSouth,80', 'never closed'],
  ])('warns when columns may be out of line (%#)', async (csv, words) => {
    const { text, warnings } = await read('a.csv', csv);
    expect(text).toContain('| 3 | South | 80 |');
    expect(warnings).toEqual([expect.stringContaining(words)]);
  });

  it('refuses one row so wide that the table would be huge', async () => {
    await expect(read('a.csv', `${'a,'.repeat(10_000)}\n${'b\n'.repeat(7000)}`)).rejects.toMatchObject({
      code: 'too-large',
    });
  });
});
