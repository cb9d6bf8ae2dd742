// The text of an RTF file. The parsers on npm lose curly quotes and leave a `?` after each Unicode escape.
import { decodeBuffer } from 'encoding-sniffer';
import { bufferOf, type Content, type NamedDocument } from '../document.ts';
import { corrupt } from '../limits.ts';

interface Group {
  hidden: boolean;
  /** How many characters follow a `\u` escape, for readers that do not know Unicode. */
  fallbackLength: number;
  font?: number;
  raised?: boolean;
}

const TOKEN = /\\([a-z]+)(-?\d+)? ?|\\'([\da-f]{2})|\\(.)|([{}])|([^\\{}\r\n]+)/gis;
const NOT_TEXT =
  /^(fonttbl|colortbl|stylesheet|info|pict|object|fldinst|header[lrf]?|footer[lrf]?|footnote|listtable|deleted)$/;
const CHARACTERS = new Map(
  Object.entries({
    ...{ par: '\n\n', sect: '\n\n', page: '\n\n', row: '\n\n', line: '\n', cell: ' | ', tab: '\t' },
    ...{ lquote: '‘', rquote: '’', ldblquote: '“', rdblquote: '”', endash: '–', emdash: '—', bullet: '•' },
    ...{ '\n': '\n\n', '\r': '\n\n', '~': ' ', _: '-', '\\': '\\', '{': '{', '}': '}', emspace: ' ', enspace: ' ' },
  }),
);
const CODE_PAGE_OF_CHARSET: Record<number, number> = {
  ...{ 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254 },
  ...{ 163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250 },
};
const ENCODINGS: Record<number, string> = {
  ...{ 932: 'shift_jis', 936: 'gbk', 949: 'euc-kr', 950: 'big5', 10000: 'macintosh', 65001: 'utf-8' },
};

export function readRtf({ bytes, name }: NamedDocument): Content {
  const source = bufferOf(bytes).toString('latin1');
  const tokens = new RegExp(TOKEN);
  const outer: Group[] = [];
  const codePageOfFont = new Map<number | undefined, number | undefined>();
  const pieces: string[] = [];
  let group: Group = { hidden: false, fallbackLength: 1 };
  let codePage = 1252;
  let toSkip = 0;
  /** Bytes that wait to be decoded together, since one character may take two. */
  let pending = '';

  function flush(): void {
    const page = codePageOfFont.get(group.font) ?? codePage;
    const userEncoding = ENCODINGS[page] ?? `windows-${page}`;
    // Run together, an exponent would change the number before it.
    if (group.raised && /^-?\d/.test(pending)) pieces.push('^');
    pieces.push(/[\x80-\xff]/.test(pending) ? decodeBuffer(Buffer.from(pending, 'latin1'), { userEncoding }) : pending);
    pending = '';
  }

  function obey(word: string, value: number): void {
    if (word === '*' || NOT_TEXT.test(word)) group.hidden = true;
    else if (word === 'ansicpg') codePage = value;
    else if (word === 'f') group.font = value;
    else if (word === 'fcharset') codePageOfFont.set(group.font, CODE_PAGE_OF_CHARSET[value]);
    else if (/^(super|up|nosupersub|plain)$/.test(word)) group.raised = word === 'super' || value > 0;
    else if (word === 'uc') group.fallbackLength = value;
    else if (word === 'bin') tokens.lastIndex += Math.max(0, value);
    else if (!group.hidden) pieces.push(word === 'u' ? String.fromCharCode(value) : (CHARACTERS.get(word) ?? ''));
    toSkip = word === 'u' ? group.fallbackLength : 0;
  }

  tokens.lastIndex = source.indexOf('{\\rtf');
  if (tokens.lastIndex < 0) throw corrupt(name, 'RTF');
  do {
    const token = tokens.exec(source);
    if (!token) throw corrupt(name, 'RTF');
    const [, word, value, hex, symbol, brace, run] = token;
    const text = hex ? String.fromCharCode(Number.parseInt(hex, 16)) : run;
    if (text !== undefined) {
      if (!group.hidden) pending += text.slice(toSkip);
      toSkip = Math.max(0, toSkip - text.length);
      continue;
    }
    if (pending) flush();
    if (brace === '{') outer.push({ ...group });
    else if (brace === '}') group = outer.pop() ?? group;
    else obey(word ?? symbol ?? '', Number(value ?? 0));
  } while (outer.length > 0);

  const paragraphs = pieces.join('').split('\n\n');
  return {
    format: 'text',
    text: paragraphs
      .map((text) => text.replace(/ \| $/, '').trim())
      .filter(Boolean)
      .join('\n\n'),
  };
}
