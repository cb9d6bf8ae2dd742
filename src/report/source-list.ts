// Separates a report's body from its footnotes, link definitions and list of sources.
import type { FootnoteDefinition, Nodes, Root } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import { visit } from 'unist-util-visit';
import { fold, oneLine } from '../text/text.ts';

export interface CitedSource {
  /** A URL or a file's path, as written. Null when the marker leads to neither. */
  address: string | null;
  /** The title of a document that has no address, such as an attachment. */
  title?: string;
  /** As the report writes it: `[^3]`. */
  marker?: string;
  /** What its footnote says that the source says. */
  quoted?: string;
}

/** An entry of a list of references, as a citation by author and year finds it. */
export interface Work {
  key: string;
  /** The folded words that the entry opens with. */
  opening: string[];
  years: string[];
}

export interface SplitReport {
  body: Nodes[];
  sources: Map<string, CitedSource>;
  works: Work[];
  /** Its footnotes quote their sources as ours do. */
  isOurs: boolean;
}

export const SOURCES_TITLE =
  /^[\d.\s]*(?:(?:key |main |list of )?(?:sources?|references?|citations?|footnotes|endnotes)(?: (?:and|&) \w+| used| cited| consulted)?|works cited|bibliography|further reading|quellen|fuentes|referencias|références|fontes|fonti|nguồn|tài liệu tham khảo|источники|参考(?:文献|资料)?|来源|出典)\s*[:：]?$/i;
const NUMBERED_ENTRY = /^\W{0,3}?(?:[[【]\^?(\d{1,3})[\]】]|(\d{1,3})[.)|])/;
const FILE_NAME = /(?:^|[\s:])((?:\.{0,2}\/)?[\w./-]+\.(?:txt|md|pdf|docx?|rtf|html?|csv|json))(?=[\s.,;]|$)/i;
const DOI = /\b10\.\d{4,9}\/[^\s"<>]*[^\s"<>.,;)]/;
const QUOTATION = /^[“"](.+)[”"] — (.*)/s;
const PLACE_IN_DOCUMENT = /, (?:page|line|slide|sheet|row) .*/s;
/** Authors, and then a year in brackets or between stops. */
const REFERENCE = /^\p{Lu}[^()]{1,200}?(?:\((?:\d{4}|n\.d\.)|[.,] \d{4}[a-z]?\.)/u;
const CITES_BY_NUMBER = /[[【](?:[a-z]+[:_.]? ?)?\d{1,3}[\]】,†]/i;

export const foldedWords = (text: string): string[] => fold(text).match(/\p{L}{2,}/gu) ?? [];

function linksIn(node: Nodes): string[] {
  const urls: string[] = [];
  visit(node, 'link', ({ url }) => void (/^(?:#|mailto:)/.test(url) || urls.push(url)));
  return urls;
}

/** The last address in a footnote or entry: a quote or title before it may hold others. */
function sourceIn(node: Nodes): CitedSource {
  const links = linksIn(node);
  const text = textOf(node);
  const doi = DOI.exec(text)?.[0];
  const link = links.findLast((url) => !url.includes('web.archive.org')) ?? links[0];
  return { address: link ?? (doi && `https://doi.org/${doi}`) ?? FILE_NAME.exec(text)?.[1] ?? null };
}

/** Our footnotes are `“quote” — source`, or the source and then its rows or code. */
function noteIn(note: FootnoteDefinition): CitedSource {
  const [first = note, ...rest] = note.children;
  const shown = rest.find(({ type }) => type === 'table' || type === 'code');
  const [, quotation, origin = textOf(first)] = QUOTATION.exec(textOf(first)) ?? [];
  const rows =
    shown?.type === 'table' &&
    shown.children.slice(1).map((row) => `| ${row.children.map((cell) => textOf(cell)).join(' | ')} |`);
  const quoted = quotation ?? (rows ? rows.join('\n') : shown && textOf(shown));
  if (!quoted) return sourceIn(note);
  // A link within the quote is not its source.
  const last =
    'children' in first
      ? first.children.findLast((part) => part.type === 'link' && origin.includes(textOf(part)))
      : undefined;
  const address = last ? (linksIn(last)[0] ?? null) : null;
  return { address, quoted, ...(!address && { title: oneLine(origin).replace(PLACE_IN_DOCUMENT, '') }) };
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
      if (at > 0 && (child.type === 'break' ? true : /^\W{0,2}\d|^$/.test(value) || REFERENCE.test(value)))
        lines.push([]);
      lines.at(-1)?.push({ type: 'text', value: `${value} ` });
    }
  }
  return lines.map((children) => ({ type: 'paragraph', children }));
}

interface Entry {
  number?: string;
  text: string;
  source: CitedSource;
  /** It is a link and little else, not a sentence with a link. */
  isBare: boolean;
}

function entriesIn(block: Nodes): Entry[] {
  return linesOf(block).flatMap((line, at): Entry[] => {
    const text = line.type === 'tableRow' ? line.children.map((cell) => textOf(cell)).join('|') : textOf(line).trim();
    const [, bracketed, plain] = NUMBERED_ENTRY.exec(text) ?? [];
    const number = bracketed ?? (block.type === 'list' && block.ordered ? String((block.start ?? 1) + at) : plain);
    let labels = '';
    visit(line, 'link', (link) => {
      labels += textOf(link);
    });
    const isBare = text.length - labels.length < 8 || /[:–—,-] ?https?:\/\/\S+$/.test(text.slice(-2100));
    return text ? [{ number, text, source: sourceIn(line), isBare }] : [];
  });
}

/** Where the blocks that close a report and only list sources begin, though no title says so. */
function closingListAt(blocks: Nodes[], entries: Entry[][]): number {
  const citesByNumber = blocks.findIndex((block) => CITES_BY_NUMBER.test(textOf(block)));
  let from = blocks.length;
  for (let at = blocks.length - 1; at > 0; at--) {
    const [block, own = []] = [blocks[at] as Nodes, entries[at]];
    const isCitedAbove = citesByNumber >= 0 && citesByNumber < at;
    const listsSource = ({ number, text, source, isBare }: Entry): boolean =>
      Boolean(source.address) &&
      ((Boolean(number) && isCitedAbove) ||
        (REFERENCE.test(text) && /https?:\S+$|doi/i.test(text)) ||
        (isBare && block.type === 'list'));
    if (own.length > 0 && own.every(listsSource)) from = at;
    // An address may stand on a line of its own, under its entry.
    else if (own.length > 0 && !(isCitedAbove && /^https?:\S+$/.test(textOf(block)))) break;
  }
  return from;
}

export function splitSources(tree: Root): SplitReport {
  const sources = new Map<string, CitedSource>();
  visit(tree, 'definition', ({ identifier, url }) => void sources.set(identifier, { address: url }));
  visit(tree, 'footnoteDefinition', (note) => void sources.set(`^${note.identifier}`, noteIn(note)));
  const report: SplitReport = {
    body: [],
    sources,
    works: [],
    isOurs: [...sources.values()].some(({ quoted }) => quoted),
  };
  const entries = tree.children.map(entriesIn);
  const closingList = closingListAt(tree.children, entries);
  let listDepth: number | undefined;
  let previous: CitedSource | undefined;
  for (const [at, block] of tree.children.entries()) {
    const own = entries[at] ?? [];
    if (block.type === 'heading' && block.depth <= (listDepth ?? 0)) listDepth = undefined;
    const isTitle =
      (block.type === 'heading' || block.type === 'paragraph') &&
      SOURCES_TITLE.test(textOf(block).split('\n')[0] ?? '');
    if (isTitle) listDepth ??= block.type === 'heading' ? block.depth : 6;
    const isUntitledList =
      /^\[\d+\]/.test(textOf(block)) && own.every(({ number, source }) => number && source.address);
    if (listDepth === undefined && at < closingList && !isUntitledList) {
      report.body.push(block);
      continue;
    }
    for (const { number, text, source } of own) {
      if (previous && !number && /^https?:\S+$/.test(text)) previous.address ??= source.address;
      else previous = source;
      if (number && !sources.has(number)) sources.set(number, source);
      // A message names the work by this, if it has no link.
      const key = oneLine(text).slice(0, 120);
      const years = text.replace(/https?:\S+/g, '').match(/\b(?:\d{4}[a-z]?\b|n\.d\.)/g);
      if (!years) continue;
      sources.set(key, source);
      report.works.push({ key, opening: foldedWords(text.slice(0, 200)).slice(0, 12), years });
    }
  }
  return report;
}
