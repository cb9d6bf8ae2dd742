// The least that makes a file of each office format.
import { zipSync } from 'fflate';

export const zipOf = (parts: Record<string, string | Uint8Array>) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([path, part]) => [path, Buffer.from(part)]))));

/** Each relationship's id is its type. */
const relationships = (targets: Record<string, string>) =>
  `<Relationships>${Object.entries(targets)
    .map(([type, target]) => `<Relationship Id="${type}" Type="urn:x/${type}" Target="${target}"/>`)
    .join('')}</Relationships>`;

const inFolder = (folder: string, main: string, parts: Record<string, string>) => ({
  ...Object.fromEntries(Object.entries(parts).map(([type, xml]) => [`${folder}/${type}.xml`, xml])),
  [`${folder}/_rels/${main}.xml.rels`]: relationships(
    Object.fromEntries(Object.keys(parts).map((type) => [type, `${type}.xml`])),
  ),
});

export const docxOf = (body: string, parts: Record<string, string> = {}) =>
  zipOf(inFolder('word', 'document', { document: `<w:document><w:body>${body}</w:body></w:document>`, ...parts }));

export const odtOf = (body: string, parts: Record<string, string> = {}) =>
  zipOf({
    mimetype: 'application/vnd.oasis.opendocument.text',
    'content.xml': `<document><body><text>${body}</text></body></document>`,
    ...parts,
  });

/** A cell that starts with `<` is XML. Texts are shared, as Excel saves them. */
export function xlsxOf(rows: (string | number)[][], { styles = '', settings = '', name = 'Data' } = {}) {
  const strings = new Map<string, number>();
  function cell(value: string | number) {
    if (typeof value === 'number') return `<c><v>${value}</v></c>`;
    if (value.startsWith('<')) return value;
    if (!strings.has(value)) strings.set(value, strings.size);
    return `<c t="s"><v>${strings.get(value)}</v></c>`;
  }
  const data = rows.map((cells, i) => `<row r="${i + 1}">${cells.map(cell).join('')}</row>`).join('');
  return zipOf(
    inFolder('xl', 'workbook', {
      workbook: `<workbook>${settings}<sheets><sheet name="${name}" r:id="worksheet"/></sheets></workbook>`,
      worksheet: `<worksheet><sheetData>${data}</sheetData></worksheet>`,
      sharedStrings: `<sst>${[...strings.keys()].map((text) => `<si><t>${text}</t></si>`).join('')}</sst>`,
      styles: `<styleSheet>${styles}</styleSheet>`,
    }),
  );
}
