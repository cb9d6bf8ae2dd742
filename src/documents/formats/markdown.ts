import { dateIn } from '../../text/dates.ts';
import type { Content, NamedDocument } from '../document.ts';
import { textIn } from './text.ts';

/** YAML between `---` lines or TOML between `+++` lines. It must open with a field, since `---` is also a rule. */
const FRONT_MATTER = /^\s*(---|\+\+\+)[ \t]*\n(?=(?:#.*\n|\n)*[\w-]+[ \t]*[:=])([\s\S]*?)\n(?:\1|\.\.\.)[ \t]*(?=\n|$)/;
const FIRST_HEADING = /^ {0,3}#[ \t]+(.+)$|^(\S.*)\n={3,}[ \t]*$|^ {0,3}(?:```|~~~)/m;

function field(frontMatter: string, names: string): string | undefined {
  const value = new RegExp(`^(?:${names})[ \\t]*[:=][ \\t]*(?:[>|]-?\\n)?(.+)$`, 'im').exec(frontMatter)?.[1];
  return value?.trim().replace(/^(["'])(.*)\1$/, '$2');
}

/** Each field becomes an item that can be found and quoted, on the line that it had. */
const asProperties = (frontMatter: string): string =>
  frontMatter.replace(/^.+$/gm, (line) =>
    /^\s*(#|(---|\+\+\+|\.\.\.)\s*$)/.test(line) ? '' : line.replace(/^(?=[^\s-])/, '- '),
  );

export function markdownContent(source: string): Content {
  const [block = '', , fields = ''] = FRONT_MATTER.exec(source) ?? [];
  const body = source.slice(block.length);
  const [, hashed, underlined] = FIRST_HEADING.exec(body) ?? [];
  const heading = (hashed ?? underlined)?.slice(0, 500).replace(/!?\[([^\]]*)\]\([^)]*\)/g, '$1');
  return {
    format: 'markdown',
    text: asProperties(block) + body,
    title: field(fields, 'title') ?? heading?.replace(/\s#+\s*$|\*\*|`/g, ''),
    publishedAt: dateIn(field(fields, 'date|published(?:_?at)?|pub(?:lish)?_?date') ?? ''),
  };
}

export function readMarkdown(document: NamedDocument): Content {
  const { text, warnings } = textIn(document);
  return { ...markdownContent(text), warnings };
}
