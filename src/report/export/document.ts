import type { FootnoteDefinition, Heading, Paragraph, Root, RootContent } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import { SKIP, visit } from 'unist-util-visit';
import type { Notice } from '../../domain/errors.ts';
import { parseInertMarkdown, textNode } from './markdown.ts';
import { isRightToLeft, languageOf } from './script.ts';

export interface Citation {
  /** Notes count from 1, in the order that they are first cited. */
  number: number;
  repeated: boolean;
  /** It directly follows another, so the two numbers need a separator. */
  adjacent: boolean;
}

declare module 'mdast' {
  interface Data {
    rtl?: boolean;
    /** A heading that ends a report's own text, such as that of its sources. */
    closes?: boolean;
    citation?: Citation;
    /** A heading's own anchor, or the one that a link points to. */
    anchor?: string;
  }
}

/** Markdown, prepared once for every format. */
export interface Document {
  title: Paragraph | null;
  /** The title without its formatting, for metadata. */
  plainTitle: string;
  /** A line in italics right under the title. */
  byline: Paragraph | null;
  /** Its top sections have depth 2, whatever the Markdown used. */
  body: RootContent[];
  /** Empty when the document is too short to need any. */
  contents: { text: string; depth: number; anchor: string }[];
  notes: FootnoteDefinition[];
  language: string | undefined;
  rtl: boolean;
  warnings: Notice[];
}

const MIN_CONTENTS_ENTRIES = 3;
const FRONT_MATTER = /^---\n([\w-]+:.*\n(?:(?:[\w-]+:|[ \t#-]).*\n|\n)*?)---(?:\n|$)/;
/** What XML cannot hold and no font draws: controls, lone surrogates, non-characters and byte order marks. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\p{Cs}\uFEFF\uFFFE\uFFFF]/gu;

/** The Markdown as an editor on any system may have saved it, less its YAML front matter. */
function tidy(saved: string): { source: string; metaTitle?: string } {
  const text = saved.replace(/\r\n?|[\f\v]/g, '\n').replace(UNPRINTABLE, '');
  const [frontMatter = '', fields = ''] = FRONT_MATTER.exec(text) ?? [];
  return { source: text.slice(frontMatter.length), metaTitle: /^title:[ \t]*(["']?)(.+)\1[ \t]*$/m.exec(fields)?.[2] };
}

/** Moves cited notes out of the tree. The others stay where they are, as text, so that nothing is lost. */
function takeNotes(tree: Root): FootnoteDefinition[] {
  const definitions = new Map<string, FootnoteDefinition>();
  visit(tree, 'footnoteDefinition', (definition) => {
    if (!definitions.has(definition.identifier)) definitions.set(definition.identifier, definition);
  });
  const numbers = new Map<FootnoteDefinition, number>();
  visit(tree, (node, index = 0, parent) => {
    if (node.type === 'footnoteDefinition') return SKIP;
    const definition = node.type === 'footnoteReference' && definitions.get(node.identifier);
    if (!definition) return;
    const repeated = numbers.has(definition);
    const number = numbers.get(definition) ?? numbers.size + 1;
    numbers.set(definition, number);
    node.data = { citation: { number, repeated, adjacent: parent?.children[index - 1]?.type === node.type } };
  });
  // No format can put a note inside a note.
  visit(tree, 'footnoteReference', (node, index = 0, parent) => {
    if (!node.data?.citation) parent?.children.splice(index, 1, textNode(`[${node.label}]`));
  });
  visit(tree, 'footnoteDefinition', (node, index = 0, parent) => {
    const [first] = node.children;
    if (!numbers.has(node) && first?.type === 'paragraph') first.children.unshift(textNode(`[${node.label}] `));
    parent?.children.splice(index, 1, ...(numbers.has(node) ? [] : node.children));
    return index;
  });
  return [...numbers.keys()];
}

const isItalicLine = (node: RootContent | undefined): node is Paragraph =>
  node?.type === 'paragraph' && node.children.length === 1 && node.children[0]?.type === 'emphasis';

/** An opening `#` heading is the title, unless the document uses that level for its sections. */
function takeTitle(blocks: RootContent[]): Heading | undefined {
  const [first, ...others] = blocks.filter((block) => block.type === 'heading' && block.depth === 1);
  return first && first === blocks[0] && others.length === 0 ? (blocks.shift() as Heading) : undefined;
}

/** Gives headings their depth and anchor, and points links written for GitHub's anchors at them. */
function indexHeadings(tree: Root, notes: FootnoteDefinition[]): Document['contents'] {
  const headings: Heading[] = [];
  visit(tree, 'heading', (heading) => void headings.push(heading));
  const topDepth = headings.reduce((least, { depth }) => Math.min(least, depth), 6);
  const anchors = new Map<string, string>();
  const entries = headings.map((heading, index) => {
    const text = textOf(heading);
    const anchor = `section_${index + 1}`;
    const slug = text
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    for (const url of [`#${slug}`, `#${encodeURI(slug)}`]) if (!anchors.has(url)) anchors.set(url, anchor);
    heading.depth = Math.min(6, heading.depth - topDepth + 2) as Heading['depth'];
    heading.data = { ...heading.data, anchor };
    return { text, depth: heading.depth, anchor };
  });
  for (const root of [tree, ...notes]) {
    visit(root, 'link', (link, index = 0, parent) => {
      if (!link.url.startsWith('#')) return;
      const anchor = anchors.get(link.url);
      if (anchor) Object.assign(link, { url: `#${anchor}`, data: { anchor } });
      else parent?.children.splice(index, 1, ...link.children);
      return anchor ? undefined : index;
    });
  }
  const contents = entries.filter(({ depth }) => depth <= 3);
  return contents.length >= MIN_CONTENTS_ENTRIES ? contents : [];
}

const imagesOmitted = (count: number): Notice => ({
  code: 'images-omitted',
  message: `An export fetches and opens nothing, so ${count === 1 ? 'an image is' : `${count} images are`} shown by name only.`,
});

export function parseDocument(markdown: string, givenTitle?: string): Document {
  const { source, metaTitle } = tidy(markdown);
  const { tree, imageCount } = parseInertMarkdown(source);
  visit(tree, ['paragraph', 'heading', 'list', 'table', 'blockquote'], (node) => {
    node.data = { ...node.data, rtl: isRightToLeft(textOf(node)) };
  });

  const ownTitle = takeTitle(tree.children)?.children ?? (metaTitle ? [textNode(metaTitle)] : undefined);
  const children = givenTitle ? [textNode(givenTitle.replace(/[\p{Cc}\p{Cs}]/gu, ' '))] : ownTitle;
  const plainTitle = textOf(children);
  const title: Paragraph | null = children
    ? { type: 'paragraph', children, data: { rtl: isRightToLeft(plainTitle) } }
    : null;
  // The title may cite notes too, so it is in the tree while they are numbered.
  if (title) tree.children.unshift(title);
  const notes = takeNotes(tree);
  const contents = indexHeadings(tree, notes);
  const prose = textOf(tree);
  if (title) tree.children.shift();
  const byline = title && isItalicLine(tree.children[0]) ? (tree.children.shift() as Paragraph) : null;

  return {
    title,
    plainTitle,
    byline,
    body: tree.children,
    contents,
    notes,
    language: languageOf(prose),
    rtl: isRightToLeft(prose),
    warnings: imageCount ? [imagesOmitted(imageCount)] : [],
  };
}
