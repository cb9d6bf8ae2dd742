// A writer's Markdown, taken apart into statements with their citations, and put together again from those that pass.

import { codeBlock, inert, markers } from '../report/inline.ts';
import { sentenceEnds } from '../text/sentences.ts';
import { oneLine, plainText } from '../text/text.ts';

/** A sentence, a table row or a block of code. `text` is the writer's Markdown without its citations. */
export interface Statement {
  kind: 'sentence' | 'header' | 'row' | 'code';
  text: string;
  ids: number[];
  /** What goes before it when it opens its line: a list marker, with its indent. */
  opens?: string;
  /** Of a header or a row. */
  cells?: { text: string; ids: number[] }[];
}

export interface Paragraph {
  source: string;
  statements: Statement[];
}

export interface Draft {
  paragraphs: Paragraph[];
  calculations: { expression: string; result: string }[];
}

const CALCULATION = / ?\{\{([^{}=]{1,200})=([^{}]{1,40})\}\}/g;
const ID_LIST = String.raw`\d+(?:\s*[,;]\s*\^?F?\d+)*`;
/** Code, which is passed over; our markers; and markers of the writer's own making, which are removed. */
const CODE_OR_MARKER = new RegExp(
  String.raw`\x60[^\x60]+\x60|\s*(?:[[【(]\^?F(${ID_LIST})[\]】)]|\[\^(\d+)\]|\[\^[\w-]+\]|(?<![\w])\[${ID_LIST}\](?!\())`,
  'g',
);
const FENCED_CODE = /^ {0,3}(?:`{3,}|~{3,}).*\n([\s\S]*?)\n {0,3}(?:`{3,}|~{3,}) *$/m;
const BIBLIOGRAPHY = /^[#*_ ]*(?:sources|references|bibliography|works cited|citations|footnotes)[*_: ]*$[\s\S]*/im;
const NOT_PROSE = /^\s*(?:#{1,6} |\[\^?\w+\]:|[-*_=\s]{3,}$|\|?(?:\s*:?-+:?\s*\|)+[\s:-]*$)/;
const LIST_MARKER = /^( *)(?:[-*+]|(\d+)[.)]) +/;
const LEAD_IN = /^\*\*([^*]{1,80})\*\*(:?) ?/;

/** The text without its markers, and where each id stood in it. */
function liftMarkers(line: string): { text: string; cites: { id: number; at: number }[] } {
  const cites: { id: number; at: number }[] = [];
  let removed = 0;
  const text = line.replace(CODE_OR_MARKER, (match: string, list?: string, single?: string, offset = 0) => {
    if (match.startsWith('`')) return match;
    for (const id of (list ?? single ?? '').match(/\d+/g) ?? []) cites.push({ id: Number(id), at: offset - removed });
    removed += match.length;
    return '';
  });
  return { text, cites };
}

const distinct = (ids: number[]): number[] => [...new Set(ids)];

function sentencesOf(line: string, opens: string | undefined): Statement[] {
  const { text, cites } = liftMarkers(oneLine(line));
  // A bold lead-in belongs to the sentence that it introduces.
  const ends = sentenceEnds(text).filter((end) => end > (LEAD_IN.exec(text)?.[0].length ?? 0) || end === text.length);
  return ends
    .map((end, index): Statement => {
      const start = ends[index - 1] ?? -1;
      const ids = distinct(cites.filter(({ at }) => at > start && at <= end).map(({ id }) => id));
      return {
        kind: 'sentence',
        text: text.slice(Math.max(0, start), end).trim(),
        ids,
        opens: index ? undefined : opens,
      };
    })
    .filter(({ text }) => /[\p{L}\p{N}]/u.test(plainText(text)));
}

function rowOf(line: string, kind: 'header' | 'row'): Statement {
  const cells = line
    .trim()
    .replace(/^\||\|$/g, '')
    .split(/(?<!\\)\|/)
    .map((cell) => {
      const { text, cites } = liftMarkers(cell.trim());
      return { text, ids: distinct(cites.map(({ id }) => id)) };
    });
  const text = cells.flatMap((cell) => cell.text || []).join('; ');
  return { kind, text, ids: distinct(cells.flatMap(({ ids }) => ids)), cells };
}

function statementsOf(source: string): Statement[] {
  const lines = source.split(/\n(?=\s*(?:[-*+] |\d+[.)] |[|#]|\[\^?\w+\]:))|(?<=\|\s*|^#.*)\n/m);
  return lines.flatMap((line, at) => {
    if (NOT_PROSE.test(line)) return [];
    if (/^\s*\|/.test(line)) return rowOf(line, /^\s*\|/.test(lines[at - 1] ?? '') ? 'row' : 'header');
    const [marker = '', indent, number] = LIST_MARKER.exec(line) ?? [];
    const opens = marker && `${indent ? '   ' : ''}${number ? '1.' : '-'} `;
    return sentencesOf(line.slice(marker.length).replace(/^> ?/gm, ''), opens);
  });
}

export function parseDraft(markdown: string): Draft {
  const unwrapped = markdown.trim().replace(/^```(?:markdown|md)\n([\s\S]*?)\n```$/, '$1');
  const calculations = [...unwrapped.matchAll(CALCULATION)].map(([, expression = '', result = '']) => ({
    expression: expression.trim(),
    result: result.trim(),
  }));
  const paragraphs = unwrapped.split(FENCED_CODE).flatMap((part, at): Paragraph[] => {
    if (at % 2) return [{ source: codeBlock(part), statements: [{ kind: 'code', text: part, ids: [] }] }];
    const sources = part.replace(BIBLIOGRAPHY, '').split(/\n\s*\n/);
    return sources.map((source) => ({ source, statements: statementsOf(source.replace(CALCULATION, '')) }));
  });
  return { paragraphs: paragraphs.filter(({ statements }) => statements.length > 0), calculations };
}

/** For a reply that stopped early: all up to the end of its last whole sentence or table row. */
export const upToLastWholeSentence = (markdown: string): string =>
  /^[\s\S]*(?:[.!?]["”)]?(?: ?\[F[\d, F]+\])+|(?<=\D)[.!?]["”)]?(?=\s|$)|[。！？](?:\[F\d+\])*|\|(?= *\n))/.exec(
    markdown,
  )?.[0] ?? '';

function inline(markdown: string): string {
  const [leadIn = '', words = '', colon] = LEAD_IN.exec(markdown) ?? [];
  return `${leadIn && `**${inert(words)}**${colon} `}${inert(markdown.slice(leadIn.length))}`.trim();
}

function renderStatement({ kind, text, ids, cells = [] }: Statement): string {
  if (kind === 'code') return `${codeBlock(text)}\n\n${markers(ids)}`;
  if (kind === 'sentence') return `${inline(text)}${markers(ids)}`;
  const cited = cells.flatMap((cell) => cell.ids);
  const row = cells.map((cell, at) => {
    const borrowed = at === cells.length - 1 ? ids.filter((id) => !cited.includes(id)) : [];
    const own = cell.ids.filter((id) => ids.includes(id));
    return `${inline(cell.text).replace(/(?<!\\)\|/g, '\\|')}${markers([...own, ...borrowed])}`;
  });
  return `| ${row.join(' | ')} |${kind === 'header' ? `\n|${'---|'.repeat(cells.length)}` : ''}`;
}

/** The paragraph as safe Markdown, without the statements in `failed`. */
export function renderParagraph({ statements }: Paragraph, failed: { has(statement: Statement): boolean }): string {
  let markdown = '';
  let opens: string | undefined;
  let lastForm = '';
  statements.forEach((statement, at) => {
    opens = statement.opens ?? opens;
    const hasRows = statements.slice(at + 1).some((next) => next.kind === 'row' && !failed.has(next));
    if (statement.kind === 'header' ? !hasRows : failed.has(statement)) return;
    // A table needs a header, so one that fails is left blank.
    const blank = statement.cells?.map(() => ({ text: '', ids: [] }));
    const text = renderStatement(failed.has(statement) ? { ...statement, ids: [], cells: blank } : statement);
    const form = statement.cells ? 'table' : opens === undefined ? lastForm : opens ? 'list' : 'prose';
    const separator = !statement.cells && opens === undefined ? ' ' : form === lastForm ? '\n' : '\n\n';
    markdown += `${separator}${statement.cells ? '' : (opens ?? '')}${text}`;
    [opens, lastForm] = [undefined, form];
  });
  return markdown.trim();
}
