import { describe, expect, it } from 'vitest';
import { docxOf, odtOf } from './office.ts';
import { read } from './support.ts';

const run = (text: string, properties = '') => `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;
const paragraph = (runs: string, properties = '') => `<w:p><w:pPr>${properties}</w:pPr>${runs}</w:p>`;
const math = (name: string, text: string) => `<m:${name}><m:r><m:t>${text}</m:t></m:r></m:${name}>`;
const field = (type: string, data = '') => `<w:r><w:fldChar w:fldCharType="${type}">${data}</w:fldChar></w:r>`;
const cell = (text: string) => `<w:tc>${paragraph(run(text))}</w:tc>`;

describe('one lease, saved in each format', () => {
  it.each(['docx', 'odt', 'rtf'])('reads %s as its reader sees it', async (type) => {
    const { text, title, warnings } = await read(`lease.${type}`);
    expect(text).toContain(`Lease MB-17, second edition

# Berth lease

4. Rent

4.1 The rent is 650 euros.[^1] It is due monthly.

[^1]: Not in winter.

4.2 It covers:

(a) water, up to 10^4 litres;

(b) power.

5. Notice

| Quay | Depth | Depth |
| Quay | Low | High |
| --- | --- | --- |
| North | 4.1 | 7.5 |
| South |  | 6 |

- Fenders
  - Two a side
- Ropes

See the rules.`);
    expect(text).toContain('Keep this copy.');
    expect({ title, warnings }).toEqual({ title: 'Berth lease', warnings: [] });
  });

  it.each(['docx', 'odt', 'rtf'])('keeps the links of a report in %s', async (type) => {
    expect((await read(`lease.${type}`, undefined, true)).text).toContain(
      'See [the rules](https://example.org/rules).',
    );
  });

  it('leaves struck and hidden text out of a DOC file, and warns of what it loses', async () => {
    const { text, warnings } = await read('lease.doc');
    expect(text).toMatch(/^Lease MB-17.*The rent is 650 euros\. It is due.*Not in winter/s);
    expect(warnings).toEqual([expect.stringMatching(/lists lose their numbers.*raised figure.*notes lose.*DOCX/)]);
  });
});

describe('DOCX', () => {
  const styles =
    '<w:styles><w:style w:styleId="Old"><w:basedOn w:val="Gone"/></w:style><w:style w:styleId="Gone"><w:rPr><w:dstrike/></w:rPr></w:style></w:styles>';

  it.each([
    [
      'text struck by its style',
      paragraph(run('7', '<w:rStyle w:val="Old"/>') + run('8', '<w:strike w:val="0"/>')),
      '8',
    ],
    [
      'tracked changes',
      paragraph(`<w:del>${run('7')}</w:del><w:ins>${run('8 ')}</w:ins>`, '<w:rPr><w:del/></w:rPr>') +
        paragraph(run('days')),
      '8 days',
    ],
    [
      'an equation',
      paragraph(
        `<m:oMath><m:f>${math('num', 'a+1')}<m:den><m:sSup>${math('e', '10')}${math('sup', '3')}</m:sSup></m:den></m:f></m:oMath>`,
      ),
      '(a+1)/(10^3)',
    ],
    [
      'a tick box',
      paragraph(
        `<w:sdt><w:sdtPr><w14:checkbox><w14:checked w14:val="1"/></w14:checkbox></w:sdtPr><w:sdtContent>${run('x')}</w:sdtContent></w:sdt>`,
      ),
      '☒',
    ],
    [
      "an old form's tick box",
      paragraph(
        field('begin', '<w:ffData><w:checkBox><w:default w:val="0"/></w:checkBox></w:ffData>') +
          field('end') +
          run(' No'),
      ),
      '☐ No',
    ],
    [
      "a field's result, not its code",
      paragraph(field('begin') + run('REF a') + field('separate') + run('4.2') + field('end')),
      '4.2',
    ],
    ['the Symbol font', paragraph(run('5 ') + run('m', '<w:rFonts w:ascii="Symbol"/>') + run('m &lt;b>')), '5 μm <b>'],
    [
      'a row that starts late, and one that was deleted',
      `<w:tbl><w:tr>${cell('A')}${cell('B')}</w:tr><w:tr><w:trPr><w:del/></w:trPr>${cell('0')}</w:tr><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>${cell('2')}</w:tr></w:tbl>`,
      '| A | B |\n| --- | --- |\n|  | 2 |',
    ],
  ])('reads %s', async (_, body, text) => {
    expect((await read('a.docx', docxOf(body, { styles }))).text).toBe(text);
  });

  it('counts on across lists of one scheme, until one restarts', async () => {
    const list = (id: number, rest = '') => `<w:num w:numId="${id}"><w:abstractNumId w:val="0"/>${rest}</w:num>`;
    const numbering = `<w:numbering><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="3"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="Article %1"/></w:lvl></w:abstractNum>
      ${list(1)}${list(2)}${list(3, '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>')}</w:numbering>`;
    const body = [1, 2, 3, 3]
      .map((id) => paragraph(run('Dues'), `<w:numPr><w:numId w:val="${id}"/></w:numPr>`))
      .join('');
    const { text } = await read('a.docx', docxOf(body, { numbering }));
    expect(text.split('\n\n')).toEqual(['III', 'IV', 'I', 'II'].map((number) => `Article ${number} Dues`));
  });

  it('warns of an embedded object', async () => {
    const { warnings } = await read(
      'a.docx',
      docxOf(paragraph(`${run('See')}<w:r><w:object><o:OLEObject/></w:object></w:r>`)),
    );
    expect(warnings).toEqual([expect.stringContaining('embedded objects')]);
  });
});

it("reads an ODT file's equation", async () => {
  const parts = { 'Object 1/content.xml': '<math><mfrac><mn>1</mn><mn>12</mn></mfrac></math>' };
  expect((await read('a.odt', odtOf('<p>Pay <frame><object href="./Object 1"/></frame> now.</p>', parts))).text).toBe(
    'Pay 1/12 now.',
  );
});

it.each([
  [String.raw`a {\v b }\strike c \strike0 d {\deleted e}\striked1 f\plain g`, 'a d g'],
  [String.raw`{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}} Yes`, '☒ Yes'],
  [String.raw`{\mmath{\*\moMath{\mf{\mnum 1}{\mden 2}}}{\mmathPict x}}`, '(1)/(2)'],
  [
    String.raw`\trowd\intbl A\par\cell B\cell\row\intbl 1\par\cell 2\par\cell\row\pard End`,
    '| A | B |\n| --- | --- |\n| 1 | 2 |\n\nEnd',
  ],
])('reads RTF: %s', async (rtf, text) => {
  expect((await read('a.rtf', `{\\rtf1 ${rtf}}`)).text).toBe(text);
});
