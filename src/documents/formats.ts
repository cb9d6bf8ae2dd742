// The formats, and which of them a document is: by its bytes where a format has a signature, else by its label.
import { extname } from 'node:path';
import { imageTypeOf, type NamedDocument, type Parser, startOf } from './document.ts';

export interface Format {
  extensions: string;
  mediaType?: RegExp;
  /** How its bytes start, read as Latin-1. It outranks the extension and the media type. */
  signature?: RegExp;
  /** A small file can take any time to parse. */
  packed?: boolean;
  load(): Promise<Parser>;
}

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
    signature: /^PK\cC\cD/,
    packed: true,
    load: async () => (await import('./formats/word.ts')).readDocx,
  },
  doc: {
    extensions: 'doc dot',
    signature: /^\xd0\xcf\cQ\xe0/,
    packed: true,
    load: async () => (await import('./formats/word.ts')).readDoc,
  },
  rtf: {
    extensions: 'rtf',
    signature: /^\W{0,4}\{\\rtf/,
    load: async () => (await import('./formats/rtf.ts')).readRtf,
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
      'css scss less vue svelte astro json jsonc jsonl yaml yml toml ini cfg conf xml gradle cmake mk csv tsv log',
    mediaType: /^[\w/.+-]*(json|xml|javascript|csv)\s*(;|$)/i,
    load: async () => (await text()).readCode,
  },
  text: { extensions: 'txt text rst adoc asciidoc org tex', load: async () => (await text()).readText },
  image: { extensions: 'png jpg jpeg webp gif', load: async () => (await import('./formats/image.ts')).refuseImage },
} satisfies Record<string, Format>;

export type Kind = keyof typeof FORMATS;

const ENTRIES = Object.entries(FORMATS) as [Kind, Format][];
const KIND_OF_EXTENSION = new Map(
  ENTRIES.flatMap(([kind, { extensions }]) => extensions.split(' ').map((ending) => [`.${ending}`, kind])),
);
const HTML_START = /^\W*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html|head)\b/i;

export const kindOfName = (name: string): Kind | undefined => KIND_OF_EXTENSION.get(extname(name).toLowerCase());

export function kindOf({ bytes, name, contentType = '' }: NamedDocument): Kind {
  const start = startOf(bytes);
  const [signed] = ENTRIES.find(([, { signature }]) => signature?.test(start)) ?? [];
  if (signed) return signed;
  if (imageTypeOf(bytes)) return 'image';

  const claimed = ENTRIES.find(([, { mediaType }]) => mediaType?.test(contentType))?.[0] ?? kindOfName(name);
  if (claimed === 'markdown' || claimed === 'code') return claimed;
  // Web applications export HTML under the name .doc, and a failed download is often HTML under the name .pdf.
  return HTML_START.test(start) ? 'html' : (claimed ?? 'text');
}
