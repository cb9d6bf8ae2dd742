// The parsers of RTF on npm lose curly quotes and tables, and leave a `?` after each Unicode escape.
import { decodeCodePage } from '../../decode.ts';
import { bufferOf, type Content, type NamedDocument } from '../../document.ts';
import { corrupt, MAX_DEPTH, unreadObjects } from '../../limits.ts';
import { htmlToMarkdown } from '../html/read-html.ts';
import { escapeHtml, link, margins, note, type ParagraphStyle, tag, tickBox } from '../html/write.ts';
import { markdownContent } from '../markdown.ts';
import { inFont } from '../symbols.ts';
import { type CellShape, Story } from './rtf-story.ts';

/** What holds between a pair of braces. */
interface Group {
  /** Where its text goes, if anywhere. */
  story?: Story;
  /** The story that a `\*` took away, in case the word after it is one that we know. */
  suspended?: Story;
  /** How many characters follow a `\u` escape, for readers that do not know Unicode. */
  fallbackLength: number;
  font?: number;
  inFontTable?: boolean;
  hiddenBy: string[];
  position?: 'sup' | 'sub';
  heading?: number;
  depth?: number;
  inTable?: boolean;
  field?: { address?: string; isTickBox?: boolean; ticked?: boolean; tickedAtFirst?: boolean };
  onClose?: () => void;
}

const TOKEN = /\\([a-z]+)(-?\d+)? ?|\\'([\da-f]{2})|\\(.)|([{}])|([^\\{}\r\n]+)/gis;
const NOT_TEXT = /^(colortbl|stylesheet|info|pict|listtable|nonesttables|shprslt|sp|xe|tc|mmathPict|m\w+Pr)$/;
const HIDING = /^(v|strike|striked|deleted)$/;
/** What goes around the parts of an equation, so that their figures stay apart. */
const MATH: Record<string, string[]> = {
  ...{ mnum: [' (', ')'], mden: ['/(', ') '], msup: ['^(', ')'], msub: ['_(', ')'] },
  ...{ mrad: ['√(', ')'], mdeg: ['', ' '], md: ['(', ')'] },
};
const CHARACTERS = new Map(
  Object.entries({
    ...{ tab: ' ', nestcell: ' ', lquote: '‘', rquote: '’', ldblquote: '“', rdblquote: '”', endash: '–', emdash: '—' },
    ...{ bullet: '•', '~': ' ', _: '-', '\\': '\\', '{': '{', '}': '}', emspace: ' ', enspace: ' ' },
  }),
);
const CODE_PAGE_OF_CHARSET: Record<number, number> = {
  ...{ 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254 },
  ...{ 163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250 },
};

const plain = (html: string): string =>
  html
    .replace(/<[^<>]*>/g, '')
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))
    .trim();

class RtfReader {
  readonly body = new Story();
  readonly margins: string[] = [];
  readonly outer: Group[] = [];
  hasObjects = false;
  private group: Group = { story: this.body, fallbackLength: 1, hiddenBy: [] };
  private readonly fonts = new Map<number | undefined, { name: string; codePage?: number }>();
  private codePage = 1252;
  private toSkip = 0;
  /** Bytes that wait to be decoded together, since one character may take two. */
  private pending = '';
  private marker: ParagraphStyle = {};
  private row = { shapes: [] as CellShape[], isHeader: false };
  private shape: Partial<CellShape> = {};
  private notes = 0;

  addBytes(bytes: string): void {
    if (this.group.story || this.group.inFontTable) this.pending += bytes.slice(this.toSkip);
    this.toSkip = Math.max(0, this.toSkip - bytes.length);
  }

  flush(): void {
    const bytes = this.pending;
    this.pending = '';
    const font = this.fonts.get(this.group.font);
    if (font && this.group.inFontTable) font.name += bytes.replace(';', '').trim();
    const text = inFont(bytes, font?.name);
    const isDecoded = text !== bytes || !/[\x80-\xff]/.test(bytes);
    this.write(isDecoded ? text : decodeCodePage(Buffer.from(bytes, 'latin1'), font?.codePage ?? this.codePage));
  }

  open(): void {
    if (this.outer.length > MAX_DEPTH) throw new Error(`its groups are nested more than ${MAX_DEPTH} deep`);
    this.outer.push(this.group);
    this.group = { ...this.group, onClose: undefined };
  }

  close(): void {
    const { onClose } = this.group;
    this.group = this.outer.pop() ?? this.group;
    this.toSkip = 0;
    onClose?.();
  }

  obey(word: string, value: number | undefined): void {
    const { group } = this;
    this.toSkip = word === 'u' ? group.fallbackLength : 0;
    if (word === 'u') {
      const sign = String.fromCharCode(value ?? 0);
      this.write(/[\uf020-\uf0ff]/.test(sign) ? inFont(sign, this.fonts.get(group.font)?.name) : sign);
    } else if (word === 'line') this.writeHtml('<br>');
    else this.write(CHARACTERS.get(word) ?? '');
    this.setDestination(word);
    this.setCharacterStyle(word, value ?? 1);
    this.setField(word, value);
    if (group.story) this.setLayout(word, value ?? 0, group.story);
  }

  private write(text: string): void {
    const { position, field } = this.group;
    if (text) this.writeHtml(link(field?.address, position ? tag(position, escapeHtml(text)) : escapeHtml(text)));
  }

  private writeHtml(html: string): void {
    const { story, hiddenBy } = this.group;
    if (story && hiddenBy.length === 0) story.line += html;
  }

  /** Sends the group's text to a story of its own. */
  private divert(use: (html: string) => void): void {
    const story = new Story();
    Object.assign(this.group, {
      story,
      inTable: false,
      position: undefined,
      heading: undefined,
      onClose: () => use(story.html()),
    });
  }

  private setDestination(word: string): void {
    const { group } = this;
    const [before, after = ''] = Object.hasOwn(MATH, word) ? (MATH[word] ?? []) : [];
    if (word === '*' || word === 'fonttbl' || NOT_TEXT.test(word)) {
      Object.assign(group, {
        suspended: word === '*' ? group.story : undefined,
        story: undefined,
        inFontTable: word === 'fonttbl',
      });
    } else if (/^(moMath(Para)?|shptxt)$/.test(word)) group.story ??= group.suspended;
    else if (word === 'object') this.hasObjects = true;
    else if (before !== undefined) {
      this.write(before);
      group.onClose = () => this.write(after);
    } else if (/^(header|footer)[lrf]?$/.test(word)) this.divert((html) => this.margins.push(html));
    else if (word === 'footnote') this.divert((html) => this.writeHtml(note(String(++this.notes), html)));
    else if (word === 'listtext' || word === 'pntext') {
      this.divert((html) => {
        const label = plain(html);
        this.marker = /[\p{L}\p{N}]/u.test(label) && label !== 'o' ? { label } : label ? { bullet: label } : {};
      });
    }
  }

  private setCharacterStyle(word: string, value: number): void {
    const { group } = this;
    const font = this.fonts.get(group.font);
    if (word === 'ansicpg') this.codePage = value;
    else if (word === 'uc') group.fallbackLength = value;
    else if (word === 'f') {
      group.font = value;
      if (group.inFontTable) this.fonts.set(value, { name: '' });
    } else if (word === 'fcharset' && font) font.codePage = CODE_PAGE_OF_CHARSET[value];
    else if (word === 'plain') Object.assign(group, { hiddenBy: [], position: undefined });
    else if (HIDING.test(word))
      group.hiddenBy = [...group.hiddenBy.filter((it) => it !== word), ...(value ? [word] : [])];
    else if (/^(super|up|sub|dn|nosupersub)$/.test(word)) {
      group.position = !value || word === 'nosupersub' ? undefined : word.includes('up') ? 'sup' : 'sub';
    }
  }

  private setField(word: string, value: number | undefined): void {
    const { field } = this.group;
    if (word === 'field') {
      const opened: Group['field'] = {};
      this.group.field = opened;
      this.group.onClose = () =>
        opened.isTickBox && this.write(tickBox(opened.ticked ?? opened.tickedAtFirst ?? false));
    } else if (field && word === 'fldinst') {
      this.divert((html) => {
        field.address = /HYPERLINK\s+"([^"]+)"/.exec(plain(html))?.[1];
        field.isTickBox = html.includes('FORMCHECKBOX');
      });
    } else if (field && word === 'ffdefres') field.tickedAtFirst = value === 1;
    // Any other value means that the box was never changed.
    else if (field && word === 'ffres' && (value ?? 0) <= 1) field.ticked = value === 1;
  }

  private setLayout(word: string, value: number, story: Story): void {
    const { group } = this;
    if (/^(par|sect|page|cell|\n|\r)$/.test(word)) {
      const style = { heading: group.heading, depth: group.depth, ...this.marker };
      this.marker = {};
      if (word === 'cell') story.endCell(style);
      else story.endParagraph(style, group.inTable ?? false);
    } else if (word === 'pard') Object.assign(group, { heading: undefined, depth: 0, inTable: false });
    else if (word === 'outlinelevel') group.heading = value < 9 ? value + 1 : undefined;
    else if (word === 'ilvl') group.depth = Math.max(0, value);
    else if (word === 'intbl') group.inTable = true;
    else if (word === 'trowd') this.row = { shapes: [], isHeader: false };
    else if (word === 'trhdr') this.row.isHeader = true;
    else if (word === 'clvmrg') this.shape.mergedUp = true;
    else if (word === 'clmrg') this.shape.mergedLeft = true;
    else if (word === 'row') story.endRow(this.row.shapes, this.row.isHeader);
    else if (word === 'cellx') {
      this.row.shapes.push({ ...this.shape, right: value });
      this.shape = {};
    }
  }
}

export function readRtf(document: NamedDocument): Content {
  const { bytes, name } = document;
  const source = bufferOf(bytes).toString('latin1');
  const tokens = new RegExp(TOKEN);
  const reader = new RtfReader();
  tokens.lastIndex = source.indexOf('{\\rtf');
  if (tokens.lastIndex < 0) throw corrupt(name, 'RTF');
  do {
    const token = tokens.exec(source);
    if (!token) throw corrupt(name, 'RTF');
    const [, word, value, hex, symbol, brace, run] = token;
    const text = hex ? String.fromCharCode(Number.parseInt(hex, 16)) : run;
    if (text !== undefined) {
      reader.addBytes(text);
      continue;
    }
    reader.flush();
    if (brace === '{') reader.open();
    else if (brace === '}') reader.close();
    else if (word === 'bin') tokens.lastIndex += Math.max(0, Number(value ?? 0));
    else reader.obey(word ?? symbol ?? '', value === undefined ? undefined : Number(value));
  } while (reader.outer.length > 0);

  return {
    ...markdownContent(htmlToMarkdown(margins(reader.margins) + reader.body.html(), document)),
    warnings: reader.hasObjects ? [unreadObjects(name)] : [],
  };
}
