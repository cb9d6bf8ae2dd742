import { dateIn } from '../../text/dates.ts';
import { textIn } from '../decode.ts';
import type { Content, NamedDocument } from '../document.ts';

/** YAML between `---` lines or TOML between `+++` lines. It must open with a field, since `---` is also a rule. */
const FRONT_MATTER = /^\s*(---|\+\+\+)[ \t]*\n(?=(?:#.*\n|\n)*[\w-]+[ \t]*[:=])([\s\S]*?)\n(?:\1|\.\.\.)[ \t]*(?=\n|$)/;
const FIRST_HEADING = /^ {0,3}#[ \t]+(.+)$|^(\S.*)\n={3,}[ \t]*$|^ {0,3}(?:```|~~~)/m;

function field(frontMatter: string, names: string): string | undefined {
  const value = new RegExp(`^(?:${names})[ \\t]*[:=][ \\t]*(?:[>|]-?\\n)?(.+)$`, 'im').exec(frontMatter)?.[1];
  return value?.trim().replace(/^(["'])(.*)\1$/, '$2');
}

export function markdownContent(source: string): Content {
  const [block = '', , fields = ''] = FRONT_MATTER.exec(source) ?? [];
  const body = source.slice(block.length);
  const [, hashed, underlined] = FIRST_HEADING.exec(body) ?? [];
  const heading = (hashed ?? underlined)?.slice(0, 500).replace(/!?\[([^\]]*)\]\([^)]*\)/g, '$1');
  return {
    format: 'markdown',
    // Blank lines stand in for the front matter, so that a quote's line number is the file's.
    text: block.replace(/[^\n]/g, '') + body,
    title: field(fields, 'title') ?? heading?.replace(/\s#+\s*$|\*\*|`/g, ''),
    publishedAt: dateIn(field(fields, 'date|published(?:_?at)?|pub(?:lish)?_?date') ?? ''),
  };
}

export const readMarkdown = (document: NamedDocument): Content => markdownContent(textIn(document));
