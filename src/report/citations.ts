// Finds what any Markdown report cites, and for which of its sentences.
import type { Nodes, Root, Table } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import remarkGfm from 'remark-gfm';
import remarkParse from 'remark-parse';
import { unified } from 'unified';
import { visit } from 'unist-util-visit';
import { sentenceEnds } from '../text/sentences.ts';
import { cleanText } from '../text/text.ts';
import { flatten, type Line, type Mark } from './flatten.ts';

export interface CitedSource {
  /** A URL or a file's path, as written. Null when the marker leads to neither. */
  address: string | null;
  /** As the report writes it: `[^3]`. */
  marker?: string;
  /** What its footnote says that the source says. */
  quoted?: string;
}

export interface CitedClaim {
  text: string;
  /** For a table row, the names of its columns. */
  header?: string;
  sources: CitedSource[];
}

const SOURCES_TITLE =
  /^[\d.\s]*(?:(?:key |main |list of )?(?:sources?|references?|citations?|footnotes|endnotes)(?: (?:and|&) \w+| used| cited| consulted)?|works cited|bibliography|further reading|quellen|fuentes|referencias|références|fontes|nguồn|tài liệu tham khảo|источники|参考(?:文献|资料)?|来源|出典)\s*[:：]?$/i;
const NUMBERED_ENTRY = /^\W{0,3}?(?:[[【]\^?(\d{1,3})[\]】]|(\d{1,3})[.)|])/;
const FILE_NAME = /(?:^|[\s:])((?:\.{0,2}\/)?[\w./-]+\.(?:txt|md|pdf|docx?|rtf|html?|csv|json))(?=[\s.,;]|$)/i;
const GLUED_NUMBER = /(?<=[\p{L})%”"][.,;])(\d{1,3})(?= |$)/gu;

const parser = unified().use(remarkParse).use(remarkGfm, { singleTilde: false });

/** The last address in a footnote or entry: a quote or title before it may hold others. */
function sourceIn(node: Nodes): CitedSource {
  let address: string | undefined;
  visit(node, 'link', ({ url }) => {
    if (!/^(?:#|mailto:)/.test(url) && (!address || !/web\.archive\.org/.test(url))) address = url;
  });
  const text = textOf(node);
  return { address: address ?? FILE_NAME.exec(text)?.[1] ?? null, quoted: /^[“"](.{20,})[”"] — /s.exec(text)?.[1] };
}

/** A paragraph's lines, since a pasted list of sources is often one paragraph. */
function linesOf(node: Nodes): Nodes[] {
  if (node.type === 'list' || node.type === 'table') return node.children;
  if (node.type !== 'paragraph') return [];
  const lines: (typeof node.children)[] = [[]];
  for (const child of node.children) {
    const parts =
      child.type === 'text' ? child.value.split(/\n| (?=\[\d+\] )/) : child.type === 'break' ? ['', ''] : undefined;
    if (!parts) lines.at(-1)?.push(child);
    for (const [at, value] of parts?.entries() ?? []) {
      if (at > 0 && (child.type === 'break' ? true : /^\W{0,2}\d|^$/.test(value))) lines.push([]);
      lines.at(-1)?.push({ type: 'text', value: `${value} ` });
    }
  }
  return lines.map((children) => ({ type: 'paragraph', children }));
}

/** The numbered entries of a block that lists sources. */
function entriesIn(block: Nodes): [string, CitedSource][] {
  return linesOf(block).flatMap((line, at): [string, CitedSource][] => {
    const text = line.type === 'tableRow' ? line.children.map((cell) => textOf(cell)).join('|') : textOf(line).trim();
    const [, bracketed, plain] = NUMBERED_ENTRY.exec(text) ?? [];
    const number = bracketed ?? (block.type === 'list' && block.ordered ? String((block.start ?? 1) + at) : plain);
    return number ? [[number, sourceIn(line)]] : [];
  });
}

/** Separates the report's body from its footnotes, definitions and list of sources. */
function splitSources(tree: Root): { body: Nodes[]; sources: Map<string, CitedSource> } {
  const sources = new Map<string, CitedSource>();
  visit(tree, 'definition', ({ identifier, url }) => void sources.set(identifier, { address: url }));
  visit(tree, 'footnoteDefinition', (note) => void sources.set(`^${note.identifier}`, sourceIn(note)));
  const body: Nodes[] = [];
  let listDepth: number | undefined;
  for (const block of tree.children) {
    if (block.type === 'heading' && block.depth <= (listDepth ?? 0)) listDepth = undefined;
    const isTitle =
      (block.type === 'heading' || block.type === 'paragraph') &&
      SOURCES_TITLE.test(textOf(block).split('\n')[0] ?? '');
    if (isTitle) listDepth ??= block.type === 'heading' ? block.depth : 6;
    const entries = entriesIn(block);
    // Without a title, a list of sources is known by its `[1]`s, or by closing a report that cites numbers.
    const isUntitledList =
      entries.length > 0 &&
      entries.every(([, { address }]) => address) &&
      (/^\[\d+\]/.test(textOf(block)) ||
        (block === tree.children.at(-1) && body.some((part) => /\[\d+\]/.test(textOf(part)))));
    if (listDepth === undefined && !isUntitledList) body.push(block);
    else for (const [number, source] of entries) if (!sources.has(number)) sources.set(number, source);
  }
  return { body, sources };
}

type Found = Omit<CitedClaim, 'sources'> & { marks: Mark[] };

function sentencesOf({ text, marks }: Line): Found[] {
  const ends =
    text.length > 20_000
      ? [...text.matchAll(/[.!?] (?=\p{Lu})|$/gu)].map(({ index }) => index + 1)
      : sentenceEnds(text);
  return ends.map((end, index) => {
    const start = ends[index - 1] ?? 0;
    const within = marks.filter(({ at }) => (at > start || index === 0) && at <= end);
    return { text: text.slice(start, end).trim(), marks: within };
  });
}

/** A citation covers the cells since the last cited one, and the row's first cell as their subject. */
function rowsOf(table: Table, toLine: (node: Nodes) => Line): Found[] {
  const [names = [], ...rows] = table.children.map((row) => row.children.map(toLine));
  return rows.flatMap((cells) => {
    const cited = cells.flatMap(({ marks }, column) => (marks.length > 0 ? column : []));
    return cited.map((column, index): Found => {
      const [from, to] = [(cited[index - 1] ?? -1) + 1, index === cited.length - 1 ? cells.length : column + 1];
      const covered = (at: number): boolean =>
        (at === 0 && (cited[0] !== 0 || !/[.。]$/.test(cells[0]?.text ?? ''))) || (at >= from && at < to);
      const shown = cells.flatMap(({ text }, at) =>
        text && covered(at) && !SOURCES_TITLE.test(names[at]?.text ?? '') ? at : [],
      );
      const row = (of: Line[]): string => shown.map((at) => of[at]?.text ?? '').join(' | ');
      return { text: row(cells), header: shown.length > 1 ? row(names) : undefined, marks: cells[column]?.marks ?? [] };
    });
  });
}

function statementsIn(body: Nodes[], isListed: (key: string) => boolean): Found[] {
  const found: Found[] = [];
  const toLine = (node: Nodes): Line => flatten(node, isListed);
  function walk(node: Nodes): void {
    if (node.type === 'table') found.push(...rowsOf(node, toLine));
    else if (node.type === 'code') found.push({ text: node.value, marks: [] });
    else if (node.type === 'paragraph' || node.type === 'heading') {
      for (const sentence of sentencesOf(toLine(node))) {
        // A citation on a line of its own is for what stands above it.
        if (/[\p{L}\p{N}]/u.test(sentence.text.replace(/^sources?\b/i, ''))) found.push(sentence);
        else if (node.type === 'paragraph') found.at(-1)?.marks.push(...sentence.marks);
      }
    } else if (node.type !== 'footnoteDefinition' && 'children' in node) node.children.forEach(walk);
  }
  body.forEach(walk);
  return found.filter(({ text }) => text);
}

const isCited = ({ marks }: Found): boolean => marks.length > 0;

/** Each cited sentence or table row, in order, with its sources; and the whole sentences that cite nothing. */
export function claimsIn(markdown: string): { cited: CitedClaim[]; uncited: string[] } {
  const { body, sources } = splitSources(parser.parse(cleanText(markdown)));
  const hasNumbers = [...sources.keys()].some((key) => /^\d+$/.test(key));
  let found = statementsIn(body, () => hasNumbers);
  if (!found.some(isCited) && hasNumbers) {
    // Copied from a word processor, raised numbers come down onto the line: "… in 2020.3 Then".
    for (const block of body) {
      visit(block, 'text', (node) => void Object.assign(node, { value: node.value.replace(GLUED_NUMBER, '[$1]') }));
    }
    found = statementsIn(body, (key) => sources.has(key));
  }
  const resolve = ({ url, key = '' }: Mark): CitedSource =>
    url
      ? { address: url }
      : { address: null, ...(sources.get(key) ?? sources.get(key.replace('^', ''))), marker: `[${key}]` };
  return {
    cited: found.filter(isCited).map(({ marks, ...claim }) => ({ ...claim, sources: marks.map(resolve) })),
    uncited: found.flatMap((one) => (!isCited(one) && /[.!。！]["”)]?$/.test(one.text) ? one.text : [])),
  };
}
