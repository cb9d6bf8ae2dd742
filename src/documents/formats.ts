// The formats, and which of them a document is: by its bytes where a format has a signature, else by its label.
import { extname } from 'node:path';
import { imageTypeOf, isBinary, type NamedDocument, type Parser, startOf } from './document.ts';

export interface Format {
  extensions: string;
  mediaType?: RegExp;
  /** How its bytes start, read as Latin-1. It outranks the extension and the media type. */
  signature?: RegExp;
  /** What marks it out inside a ZIP archive or a compound file: the name of a part, or the media type that it states. */
  part?: RegExp;
  /** A small file can take any time to parse. */
  packed?: boolean;
  load(): Promise<Parser>;
}

/** Raise it when a parser's text changes: each stored file is then parsed again when it is next added. */
export const PARSER_VERSION = 2;

const text = () => import('./formats/text.ts');

export const FORMATS = {
  pdf: {
    extensions: 'pdf',
    mediaType: /^application\/pdf/i,
    signature: /^%PDF-/,
    packed: true,
    load: async () => (await import('./formats/pdf.ts')).readPdf,
  },
  docx: {
    extensions: 'docx docm dotx',
    part: /^word\//,
    packed: true,
    load: async () => (await import('./formats/word/docx.ts')).readDocx,
  },
  doc: {
    extensions: 'doc dot',
    part: /^WordDocument$/,
    packed: true,
    load: async () => (await import('./formats/word/doc.ts')).readDoc,
  },
  rtf: {
    extensions: 'rtf',
    signature: /^\W{0,4}\{\\rtf/,
    load: async () => (await import('./formats/word/rtf.ts')).readRtf,
  },
  odt: {
    extensions: 'odt ott',
    part: /\.opendocument\.text/,
    packed: true,
    load: async () => (await import('./formats/open-document/odt.ts')).readOdt,
  },
  xlsx: {
    extensions: 'xlsx xlsm xltx',
    part: /^xl\/workbook\d*\.xml$/,
    packed: true,
    load: async () => (await import('./formats/sheets/xlsx.ts')).readXlsx,
  },
  xls: {
    extensions: 'xls xlt',
    part: /^(Workbook|Book)$/,
    packed: true,
    load: async () => (await import('./formats/sheets/xls.ts')).readXls,
  },
  ods: {
    extensions: 'ods ots',
    part: /\.opendocument\.spreadsheet/,
    packed: true,
    load: async () => (await import('./formats/sheets/ods.ts')).readOds,
  },
  csv: {
    extensions: 'csv tsv',
    mediaType: /^\w+\/(x-)?(csv|tab-separated-values)/i,
    load: async () => (await import('./formats/sheets/csv.ts')).readCsv,
  },
  pptx: {
    extensions: 'pptx pptm ppsx potx',
    part: /^ppt\//,
    packed: true,
    load: async () => (await import('./formats/pptx.ts')).readPptx,
  },
  odp: {
    extensions: 'odp otp',
    part: /\.opendocument\.presentation/,
    packed: true,
    load: async () => (await import('./formats/open-document/odp.ts')).readOdp,
  },
  epub: {
    extensions: 'epub',
    part: /^application\/epub/,
    packed: true,
    load: async () => (await import('./formats/epub.ts')).readEpub,
  },
  eml: {
    extensions: 'eml mbox mht mhtml',
    mediaType: /^(message\/rfc822|application\/mbox)/i,
    packed: true,
    load: async () => (await import('./formats/email/eml.ts')).readEml,
  },
  msg: {
    extensions: 'msg',
    part: /^__substg1\.0_/,
    packed: true,
    load: async () => (await import('./formats/email/msg.ts')).readMsg,
  },
  notebook: {
    extensions: 'ipynb',
    load: async () => (await import('./formats/notebook.ts')).readNotebook,
  },
  html: {
    extensions: 'html htm xhtml shtml',
    mediaType: /^(text\/html|application\/xhtml)/i,
    load: async () => (await import('./formats/html/read-html.ts')).readHtml,
  },
  markdown: {
    extensions: 'md markdown mdx mdown mkd rmd qmd',
    mediaType: /^text\/(x-)?markdown/i,
    load: async () => (await import('./formats/markdown.ts')).readMarkdown,
  },
  code: {
    extensions:
      'ts tsx mts cts js jsx mjs cjs py pyi rb go rs java kt kts scala swift c h cc cpp cxx hpp cs fs m mm php pl pm ' +
      'lua r jl dart ex exs erl hs ml clj lisp el zig nim sh bash zsh fish ps1 bat sql graphql proto tf hcl nix ' +
      'css scss less vue svelte astro json jsonc jsonl yaml yml toml ini cfg conf xml gradle cmake mk log',
    mediaType: /^[\w/.+-]*(json|xml|javascript)\s*(;|$)/i,
    load: async () => (await text()).readCode,
  },
  text: { extensions: 'txt text rst adoc asciidoc org tex', load: async () => (await text()).readText },
  image: { extensions: 'png jpg jpeg webp gif', load: async () => (await import('./formats/refusals.ts')).refuseImage },
} satisfies Record<string, Format>;

export type Kind = keyof typeof FORMATS;

const ENTRIES = Object.entries(FORMATS) as [Kind, Format][];
const KIND_OF_EXTENSION = new Map(
  ENTRIES.flatMap(([kind, { extensions }]) => extensions.split(' ').map((ending) => [`.${ending}`, kind])),
);
const HTML_START = /^\W*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html|head|table)\b/i;
/** Header lines, of which one is found in mail alone. */
const MAIL_START =
  /^(From \S+ .*\r?\n)?([\w-]+:.*\r?\n([ \t].*\r?\n)*)*(MIME-Version: 1|Received: (from|by) |(Message-ID|Return-Path): <)/i;
const ZIP_START = 'PK\x03\x04';
const COMPOUND_START = '\xd0\xcf\x11\xe0';
/** Programs export text under these names, so that a double click opens it in Office. */
const TEXT_NAMED_AS: Partial<Record<Kind, Kind>> = { xls: 'csv', doc: 'text', msg: 'text' };

export const kindOfName = (name: string): Kind | undefined => KIND_OF_EXTENSION.get(extname(name).toLowerCase());

/** Until its parts are listed, a container stands as the commonest format that comes in it. */
export function kindOf({ bytes, name, contentType = '' }: NamedDocument): Kind {
  const start = startOf(bytes);
  const [signed] = ENTRIES.find(([, { signature }]) => signature?.test(start)) ?? [];
  if (signed) return signed;
  if (start.startsWith(ZIP_START)) return 'docx';
  if (start.startsWith(COMPOUND_START)) return 'doc';
  if (imageTypeOf(bytes)) return 'image';

  const named = kindOfName(name);
  const served = ENTRIES.find(([, { mediaType }]) => mediaType?.test(contentType))?.[0];
  const claimed = named === 'notebook' && served === 'code' ? named : (served ?? named ?? 'text');
  if (claimed === 'markdown' || claimed === 'code') return claimed;
  // Web applications export HTML under the name .doc, and a failed download is often HTML under the name .pdf.
  if (HTML_START.test(start)) return 'html';
  if (MAIL_START.test(start)) return 'eml';
  if (claimed in TEXT_NAMED_AS && start.includes('<?xml')) return 'code';
  return (!isBinary(bytes) && TEXT_NAMED_AS[claimed]) || claimed;
}

/** The names of a container's parts, with the media type that it states. Null for a file that is no container. */
async function partsOf(document: NamedDocument): Promise<string[] | null> {
  const start = startOf(document.bytes);
  if (start.startsWith(COMPOUND_START))
    return [...(await import('./compound-file.ts')).openCompoundFile(document).streams.keys()];
  if (!start.startsWith(ZIP_START)) return null;
  const archive = (await import('./archive.ts')).openArchive(document);
  return archive.has('mimetype') ? [archive.bytes('mimetype').toString('latin1', 0, 100)] : archive.paths;
}

export async function parserFor(document: NamedDocument, kind: Kind): Promise<Parser> {
  if (!('part' in FORMATS[kind])) return FORMATS[kind].load();
  const parts = await partsOf(document);
  const [, format] = ENTRIES.find(([, { part }]) => part && parts?.some((name) => part.test(name))) ?? [];
  if (format) return format.load();
  const { refuseContainer, refuseMislabelled } = await import('./formats/refusals.ts');
  return parts ? refuseContainer(document, parts) : refuseMislabelled(document);
}
