// Text that is not ours, written into Markdown so that it stays text: it can make no link, footnote, heading or HTML.
import { ADDRESS, oneLine, plainText } from '../text/text.ts';

const CODE_SPAN = /(?<![`\\])(`{1,3})(?!`)(.{1,2000}?)\1(?!`)/gs;
/** Non-characters that fence code while the text around it is stripped of markup. */
const FENCED = /\uFDE0(.*?)\uFDE1/;

const longestTicks = (code: string): number => Math.max(0, ...(code.match(/`+/g) ?? []).map((run) => run.length));

export function codeSpan(code: string): string {
  const ticks = '`'.repeat(longestTicks(code) + 1);
  const padding = ticks.length > 1 ? ' ' : '';
  return `${ticks}${padding}${oneLine(code)}${padding}${ticks}`;
}

export function codeBlock(code: string, language = ''): string {
  const fence = '`'.repeat(Math.max(3, longestTicks(code) + 1));
  return `${fence}${language}\n${code}\n${fence}`;
}

/** Alternates between two renderings, for the result of `split` with one group. */
const alternate = (parts: string[], outside: (text: string) => string, inside: (text: string) => string): string =>
  parts.map((part, at) => (at % 2 ? inside : outside)(part)).join('');

const escapeMarkup = (text: string): string =>
  text.replace(/[\\`*[\]<|~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w+;)/gu, '\\$&');

export const escapeKeepingSpaces = (text: string): string => alternate(text.split(ADDRESS), escapeMarkup, codeSpan);

export const escapeLineStart = (line: string): string =>
  line.replace(/^(?:[#>]|[+=-](?!-?[\p{L}\p{N}]))/u, '\\$&').replace(/^(\d+)([.)] )/, '$1\\$2');

/** Plain text, on one line. */
export const literal = (text: string): string => escapeLineStart(escapeKeepingSpaces(oneLine(text)));

/** Someone else's Markdown, on one line, with only its code spans kept. */
export function inert(markdown: string): string {
  const shown = plainText(markdown.replace(/[\uFDE0\uFDE1]/g, '').replace(CODE_SPAN, '\uFDE0$&\uFDE1'));
  const joined = shown.replaceAll('\uFDE1\uFDE0', '');
  return escapeLineStart(alternate(joined.split(FENCED), escapeKeepingSpaces, codeSpan));
}

export const markers = (ids: number[]): string => ids.map((id) => `[^${id}]`).join('');

export const bullets = (lines: string[]): string => lines.map((line) => `- ${line}`).join('\n');
export const blocks = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');
export const under = (heading: string, body: string): string => body && `${heading}\n\n${body}`;
