import { stripVTControlCharacters } from 'node:util';

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
const INVISIBLE = /[\u0000-\u0008\u000e-\u001f\u007f-\u009f\u00ad\u200b\u2060\ufeff]/g;
/** Unicode's tag characters spell out ASCII that a model reads and a person does not see. */
export const HIDDEN_TAGS = /\udb40[\udc00-\udc7f]/g;
const LONE_SURROGATE = /[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]/g;

/** Text that PostgreSQL and JSON can hold, with `\n` line ends. Tabs and form feeds stay. Safe to repeat. */
export function cleanText(raw: string): string {
  return raw
    .replace(LONE_SURROGATE, '\ufffd')
    .replace(/\r\n?|[\v\u0085\u2028\u2029]/g, '\n')
    .replace(INVISIBLE, '')
    .replace(HIDDEN_TAGS, '')
    .normalize('NFC');
}

/** Without what a terminal or a fixed-width export leaves in a file. All else stays as it was typed. */
export const withoutControlCodes = (raw: string): string => stripVTControlCharacters(raw).replaceAll('\0', '');

/** Four characters a token for ASCII, two for other alphabets, one for CJK. */
export function estimateTokens(text: string): number {
  let quarters = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    quarters += code < 0x80 ? 1 : code < 0x2e80 ? 2 : 4;
  }
  return Math.ceil(quarters / 4);
}

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Lower case, without accents, ligatures or full-width forms. */
export function fold(text: string): string {
  if (!/[\u0080-\uffff]/.test(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/[‘’ʼ]/g, "'")
    .normalize('NFC');
}

/** A set from words written one after another. */
export const wordSet = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

// Every repetition below is bounded, so that a page of unclosed brackets is still read in linear time.
/** The `(address "title")` that follows a link's text. */
export const LINK_TARGET = /(?<=\])\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)/g;
const LITERAL = /\\([!-/:-@[-`{-~])|(?<!`)(`{1,3})(?!`)([\s\S]{1,2000}?)\2(?!`)/g;
const IMAGE = new RegExp(String.raw`!\[[^[\]]{0,500}\]${LINK_TARGET.source}`, 'g');
const LINK = new RegExp(String.raw`\[((?:[^[\]]|\[[^[\]]{0,100}\]){0,500})\]${LINK_TARGET.source}`, 'g');
const STARS = /(?<![*\d])(\*{1,3}|~~)(?=[^\s*])([^*]{1,1000}?)(?<=\S)\1/g;
const UNDERSCORES = /(?<![\p{L}\p{N}_])(_{1,3})(?=[^\s_])([\s\S]{1,500}?)(?<=[^\s_])\1(?![\p{L}\p{N}_])/gu;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'", nbsp: ' ' };

/** A span of Markdown as a browser would show it, on one line: no links, images, emphasis or escapes. */
export function plainText(markdown: string): string {
  const literals: string[] = [];
  const shown = markdown
    .replace(/^[ \t]{0,8}(?:> ?|#{1,6} )+/gm, '')
    // Escaped characters and code wait in `literals`, out of reach of the rules that follow.
    .replace(LITERAL, (_, escaped, _ticks, code) => `\uFDD0${literals.push(escaped ?? code) - 1}\uFDD1`)
    .replace(IMAGE, '')
    .replace(LINK, '$1')
    .replace(/<(https?:[^\s<>]{1,2000})>/g, '$1')
    .replace(/<br ?\/?>|\\$/gim, ' ')
    .replace(STARS, '$2')
    .replace(STARS, '$2')
    .replace(UNDERSCORES, '$2')
    // Bold that runs over several sentences leaves one of its ends in each.
    .replace(/^\*\*(?=\S)|(?<=[.!?:])\*\*/g, '')
    .replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (entity, name) => ENTITIES[name] ?? entity)
    .replace(/\uFDD0(\d+)\uFDD1/g, (_, index) => literals[Number(index)] ?? '');
  return oneLine(shown);
}

/** Like `matchAll`, which copies a global pattern at each call: for a long pattern, that costs more than the search. */
export function matchesOf(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

/** What Markdown viewers turn into a link by themselves, even when it is escaped. */
export const ADDRESS =
  /((?:https?:\/\/|www\.)[^\s<>]*[^\s<>.,;:!?)”"']|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)/i;
