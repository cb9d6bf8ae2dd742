// Makes PDFs from drawing commands. Positions are in points from the top left corner of a US Letter page.
const FONTS = { plain: 'Helvetica', bold: 'Helvetica-Bold', mono: 'Courier', italic: 'Times-Italic' };
const HEIGHT = 792;

export interface Type {
  font?: keyof typeof FONTS;
  size?: number;
  /** Anticlockwise. */
  degrees?: number;
  /** Commands that come first, such as a colour. */
  before?: string;
}

function shown(x: number, y: number, string: string, font: string, { size = 10, degrees = 0, before = '' }: Type) {
  const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
  const matrix = [cos, sin, -sin, cos, x, HEIGHT - y].map((value) => value.toFixed(3)).join(' ');
  return `q BT ${before} /${font} ${size} Tf ${matrix} Tm ${string} Tj ET Q\n`;
}

export const text = (x: number, y: number, words: string, type: Type = {}): string =>
  shown(x, y, `(${words.replace(/[()\\]/g, '\\$&')})`, type.font ?? 'plain', type);

export const lines = (x: number, y: number, all: string[], type: Type = {}): string =>
  all.map((line, i) => text(x, y + i * 12, line, type)).join('');

/** Cells that start at `xs`, in rows 16 points apart. */
export const rows = (xs: number[], y: number, cells: string[][], type: Type = {}): string =>
  cells.flatMap((row, r) => row.map((cell, c) => (cell ? text(xs[c] ?? 0, y + r * 16, cell, type) : ''))).join('');

export const rule = (x1: number, y1: number, x2: number, y2: number): string =>
  `0.5 w ${x1} ${HEIGHT - y1} m ${x2} ${HEIGHT - y2} l S\n`;

/** A picture that fills the page. */
export const SCAN = 'q 612 0 0 792 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 20e0> EI Q\n';

/** Shapes, each 6 points wide, from left to right. The PDF's `alphabet` says what each of them stands for. */
export const shapes = (x: number, y: number, drawn: string[], alphabet: string[]): string =>
  drawn
    .map((shape, i) => shown(x + i * 6, y, `<${(65 + alphabet.indexOf(shape)).toString(16)}>`, 'shapes', {}))
    .join('');

export const area = (left: number, top: number, right: number, bottom: number): string =>
  `/Rect[${left} ${HEIGHT - bottom} ${right} ${HEIGHT - top}]`;

export interface Extras {
  title?: string;
  alphabet?: string[];
  /** The entries of each annotation on the first page. */
  annotations?: string[];
  trailer?: string;
}

/** A null page is one that the file lists and does not hold. There is no cross-reference table: readers rebuild it. */
export function makePdf(pages: (string | null)[], extras: Extras = {}): Buffer {
  const { title = '', alphabet = [], annotations = [], trailer = '' } = extras;
  const objects = ['', ''];
  const add = (object: string): string => `${objects.push(object)} 0 R`;
  const stream = (content: string): string => add(`<</Length ${content.length}>>\nstream\n${content}\nendstream`);
  const meanings = alphabet.map(
    (shape, i) => `<${(65 + i).toString(16)}> <${Buffer.from(shape, 'utf16le').swap16().toString('hex')}>`,
  );
  const map = stream(`begincmap ${meanings.length} beginbfchar ${meanings.join('\n')} endbfchar endcmap`);
  const fonts = add(
    `<<${Object.entries(FONTS)
      .map(([key, name]) => `/${key}<</Type/Font/Subtype/Type1/BaseFont/${name}/Encoding/WinAnsiEncoding>>`)
      .join('')}/shapes<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode ${map}>>>>`,
  );
  const notes = annotations.map((entries) => add(`<</Type/Annot${entries}>>`));
  const kids = pages.map((content, i) => {
    if (content === null) return '99999 0 R';
    const own = `/Contents ${stream(content)}/Annots[${i === 0 ? notes.join(' ') : ''}]`;
    return add(`<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 ${HEIGHT}]/Resources<</Font ${fonts}>>${own}>>`);
  });
  const fields = notes.filter((_, i) => annotations[i]?.includes('/Widget'));
  objects[0] = `<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[${fields.join(' ')}]>>>>`;
  objects[1] = `<</Type/Pages/Kids[${kids.join(' ')}]/Count ${pages.length}>>`;
  const info = add(`<</Title(${title})>>`);
  const body = objects.map((object, i) => `${i + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R/Info ${info}${trailer}>>\n%%EOF\n`, 'latin1');
}
