// Finds what any Markdown report cites, and for which of its sentences.
import type { Nodes, Table } from 'mdast';
import { visit } from 'unist-util-visit';
import { sentenceEnds } from '../text/sentences.ts';
import { cleanText } from '../text/text.ts';
import { parseMarkdown } from './export/markdown.ts';
import { flatten, type Line, type Listed, type Mark } from './flatten.ts';
import { isOwnNote } from './own-notes.ts';
import { type CitedSource, foldedWords, SOURCES_TITLE, splitSources, type Work } from './source-list.ts';

export interface CitedClaim {
  text: string;
  /** The sentence before it and itself, or for a table's row its header and itself. */
  paragraph?: string;
  sources: CitedSource[];
}

type Found = Omit<CitedClaim, 'sources'> & { marks: Mark[] };

/** Longer text is cut at every stop before a capital, which takes no time. */
const LONGEST_PARAGRAPH = 20_000;
const LONGEST_LEAD = 400;
/** Only a citation is written so, whether or not the list has its work. */
const SURELY_AUTHORS = / et al\b| & /;
const GLUED_NUMBER = /(?<=[\p{L})%”"][.,;])(\d{1,3})(?= |$)/gu;

const isCited = ({ marks }: Found): boolean => marks.length > 0;

function sentencesOf({ text, marks }: Line): Found[] {
  const ends =
    text.length > LONGEST_PARAGRAPH
      ? [...text.matchAll(/[.!?] (?=\p{Lu})|$/gu)].map(({ index }) => index + 1)
      : sentenceEnds(text);
  let next = 0;
  return ends.map((end, index) => {
    const first = next;
    while ((marks[next]?.at ?? Number.POSITIVE_INFINITY) <= end) next++;
    const start = ends[index - 1] ?? 0;
    const from = Math.max(ends[index - 2] ?? 0, start - LONGEST_LEAD);
    const paragraph = index > 0 ? text.slice(from, end).trim() : undefined;
    return { text: text.slice(start, end).trim(), paragraph, marks: marks.slice(first, next) };
  });
}

/** Whether all of a paragraph's citations stand at its very end. */
const citesOnlyAtEnd = ({ text, marks }: Line): boolean =>
  /^\W{0,4}$/.test(text.slice(marks[0]?.at ?? 0)) && marks.length > 0;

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
      const paragraph = shown.length > 1 ? `| ${row(names)} |\n| ${row(cells)} |` : undefined;
      return { text: row(cells), paragraph, marks: cells[column]?.marks ?? [] };
    });
  });
}

/** With `coversParagraph`, a paragraph's sole citation, at its end, is for each of its sentences. */
function statementsIn(body: Nodes[], listed: Listed, coversParagraph: boolean): Found[] {
  const found: Found[] = [];
  const toLine = (node: Nodes): Line => flatten(node, listed);
  /** The sentences that a citation on the next line would be for. */
  let above: Found[] = [];
  function addSentences(line: Line, isHeading: boolean): void {
    const sentences: Found[] = [];
    for (const sentence of sentencesOf(line)) {
      if (/[\p{L}\p{N}]/u.test(sentence.text.replace(/^sources?\b/i, ''))) sentences.push(sentence);
      else if (!isHeading) cite(sentences.length > 0 ? sentences : above, sentence.marks);
    }
    const last = sentences.at(-1);
    if (last && citesOnlyAtEnd(line)) cite(sentences, last.marks.splice(0));
    for (const sentence of sentences) found.push(sentence);
    if (last) above = sentences;
  }
  function cite(sentences: Found[], marks: Mark[]): void {
    if (marks.length === 0) return;
    const isSole = coversParagraph && !sentences.some(isCited);
    const covered = sentences.filter(({ text }, at) => at === sentences.length - 1 || (isSole && !/[?？]$/.test(text)));
    for (const sentence of covered) for (const mark of marks) sentence.marks.push(mark);
  }
  function walk(node: Nodes): void {
    if (node.type === 'paragraph' || node.type === 'heading') addSentences(toLine(node), node.type === 'heading');
    else if (node.type === 'table' || node.type === 'code') {
      const parts = node.type === 'table' ? rowsOf(node, toLine) : [{ text: node.value, marks: [] }];
      for (const part of parts) found.push(part);
      above = parts;
    } else if (node.type !== 'footnoteDefinition' && 'children' in node) node.children.forEach(walk);
  }
  body.forEach(walk);
  return found.filter(({ text }) => text);
}

function workFinder(works: Work[]): Listed['keyOf'] {
  const byYear = new Map<string, Work[]>();
  for (const work of works)
    for (const year of new Set(work.years)) byYear.get(year)?.push(work) ?? byYear.set(year, [work]);
  return (authors, year) => {
    const names = foldedWords(authors.replace(/ et al\b.*|['’]s\b| and /g, ' '));
    const named = (byYear.get(year) ?? []).filter(({ opening }) =>
      opening.slice(0, 3).some((word) => names.includes(word) && word !== 'the'),
    );
    const fit = ({ opening }: Work): number =>
      names.filter((name) => opening.includes(name)).length + Number(opening[0] === names[0]);
    const [work] = /^\P{Ll}|^(?:van|von|de|der|al)\b/u.test(authors) ? named.toSorted((a, b) => fit(b) - fit(a)) : [];
    return work?.key ?? (SURELY_AUTHORS.test(authors) && year ? `${authors.trim()}, ${year}` : undefined);
  };
}

/** Each cited sentence or table row, in order, with its sources; and the whole sentences that cite nothing. */
export function claimsIn(markdown: string): { cited: CitedClaim[]; uncited: string[] } {
  const { body, sources, works, isOurs } = splitSources(parseMarkdown(cleanText(markdown).replaceAll('\f', '\n\n')));
  const hasNumbers = [...sources.keys()].some((key) => /^\d+$/.test(key));
  const keyOf = workFinder(works);
  // In our own reports, a sentence without a footnote is the writer's reasoning.
  let found = statementsIn(body, { has: () => hasNumbers, keyOf }, !isOurs);
  if (!found.some(isCited) && hasNumbers) {
    // Copied from a word processor, raised numbers come down onto the line: "… in 2020.3 Then".
    for (const block of body) {
      visit(block, 'text', (node) => void Object.assign(node, { value: node.value.replace(GLUED_NUMBER, '[$1]') }));
    }
    found = statementsIn(body, { has: (key) => sources.has(key), keyOf }, !isOurs);
  }
  const resolve = ({ url, key = '' }: Mark): CitedSource =>
    url
      ? { address: url }
      : { address: null, marker: `[${key}]`, ...(sources.get(key) ?? sources.get(key.replace('^', ''))) };
  return {
    cited: found.filter(isCited).map(({ marks, ...claim }) => ({ ...claim, sources: marks.map(resolve) })),
    uncited: found.flatMap((one) =>
      !isCited(one) && /[.!。！]["”)]?$/.test(one.text) && !isOwnNote(one.text) ? one.text : [],
    ),
  };
}
