// Cited Markdown, whoever wrote it, taken apart into a report's data. Nothing here is checked yet.
import type { List, PhrasingContent, RootContent, Table } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import remarkGfm from 'remark-gfm';
import remarkParse from 'remark-parse';
import { unified } from 'unified';
import type { Calculation } from '../../checks/figures/arithmetic.ts';
import type { Block, ListItem, Report, Statement } from '../../domain/report.ts';
import { merged, statementsOf, uncited } from '../../report/structure.ts';
import { cleanText } from '../../text/text.ts';
import { statementsIn } from './statements.ts';

export interface Draft {
  report: Report;
  calculations: Calculation[];
}

/** Headings that are instructions to us. The summary is written last, and printed first. */
export const MARKS = { summary: 'SUMMARY', related: 'NEXT' };

const parser = unified().use(remarkParse).use(remarkGfm, { singleTilde: false });

const WRAPPED = /^(`{3,})(?:markdown|md)\n([\s\S]*)\n\1$/;
/** Text in a fence that cites is the report itself, and must not pass unchecked as code. */
const CITES = /\p{L}[.%]? \[[FS]\d+\]/u;
/** Code, which is passed over, or the arithmetic behind a figure. */
const CODE_OR_CALCULATION = /(`+)[\s\S]*?\1| ?\{\{([^{}=]{1,300})[=≈]([^{}]{1,40})\}\}/g;

/** Arithmetic comes out before Markdown is parsed, where its `*` would be emphasis. */
function parse(markdown: string): { nodes: RootContent[]; calculations: Calculation[] } {
  const calculations: Calculation[] = [];
  const text = cleanText(markdown)
    .trim()
    .replace(WRAPPED, '$2')
    .replace(CODE_OR_CALCULATION, (whole, ticks?: string, expression = '', result = '') => {
      if (ticks) return whole;
      calculations.push({ expression: expression.trim(), result: result.trim() });
      return '';
    });
  const nodes = parser.parse(text).children.flatMap((node) => {
    if (node.type !== 'code' || !/^(?:markdown|md)?$/.test(node.lang ?? '') || !CITES.test(node.value)) return node;
    const inside = parse(node.value);
    calculations.push(...inside.calculations);
    return inside.nodes;
  });
  return { nodes, calculations };
}

const asOne = (children: PhrasingContent[], letter: string): Statement => merged(statementsIn(children, letter));

function tableOf({ children }: Table, letter: string): Block {
  const rows = children.map((row) => {
    const cells = row.children.map((cell) => asOne(cell.children, letter));
    // A cell of citations alone, as under "Source", cites for its row.
    const forRow = cells.flatMap(({ text, ids }) => (text ? [] : ids));
    return cells.map((cell, at) =>
      cell.text && (at === 0 || cell.ids.length > 0) ? cell : { ...cell, ids: cell.text ? forRow : [] },
    );
  });
  const isFilled = (column: number): boolean => rows.slice(1).some((row) => row[column]?.text);
  return { kind: 'table', rows: rows.map((row) => row.filter((_, column) => isFilled(column))) };
}

/** Code or a table inside an item interrupts the list. */
function listOf({ children, ordered }: List, letter: string, level: number): Block[] {
  const blocks = children.flatMap(({ children: parts }) => {
    const prose = parts.filter(({ type }) => type === 'paragraph');
    const statements = prose.flatMap((part) => blocksOf(part, letter)).flatMap(statementsOf);
    const items: ListItem[] = statements.length > 0 ? [{ level, numbered: Boolean(ordered), statements }] : [];
    const others = parts.filter((part) => !prose.includes(part));
    return [
      { kind: 'list', items } satisfies Block,
      ...others.flatMap((part) => (part.type === 'list' ? listOf(part, letter, level + 1) : blocksOf(part, letter))),
    ];
  });
  const joined: Block[] = [];
  for (const block of blocks) {
    const last = joined.at(-1);
    if (block.kind === 'list' && last?.kind === 'list') last.items.push(...block.items);
    else joined.push(block);
  }
  return joined;
}

function blocksOf(node: RootContent, letter: string): Block[] {
  switch (node.type) {
    case 'paragraph':
      return [{ kind: 'paragraph', statements: statementsIn(node.children, letter).filter(({ text }) => text) }];
    case 'html':
      return blocksOf({ type: 'paragraph', children: [node] }, letter);
    case 'heading':
      return [{ kind: 'subheading', heading: asOne(node.children, letter) }];
    case 'list':
      return listOf(node, letter, 0);
    case 'table':
      return [tableOf(node, letter)];
    case 'code':
      return [
        { kind: 'code', language: /^[\w+#-]{1,20}$/.exec(node.lang ?? '')?.[0] ?? '', code: node.value, ids: [] },
      ];
    case 'blockquote':
      return node.children.flatMap((child) => blocksOf(child, letter));
    default:
      // Rules, and definitions of links and footnotes: code writes the sources.
      return [];
  }
}

/** `letter` opens the ids that the writer was given: F in `[F12]`. Text before any section belongs to the summary. */
export function parseDraft(markdown: string, letter: string): Draft {
  const { nodes, calculations } = parse(markdown);
  const report: Report = { title: uncited(''), summary: [], sections: [], relatedQuestions: [] };
  const markOf = (node: RootContent): string =>
    node.type === 'heading' && node.depth <= 2 ? textOf(node).trim().toUpperCase() : '';
  const isMark = (node: RootContent): boolean => Object.values(MARKS).includes(markOf(node));
  const [first] = nodes;
  if (first?.type === 'heading' && first.depth === 1 && !isMark(first)) {
    report.title = asOne(first.children, letter);
    nodes.shift();
  }
  const sectionDepth = Math.min(
    ...nodes.flatMap((node) => (node.type === 'heading' && !isMark(node) ? node.depth : [])),
  );

  const [opening, related]: [Block[], Block[]] = [[], []];
  let open = opening;
  for (const node of nodes) {
    if (isMark(node)) open = markOf(node) === MARKS.summary ? report.summary : related;
    else if (node.type === 'heading' && node.depth === sectionDepth) {
      open = [];
      report.sections.push({ heading: asOne(node.children, letter), blocks: open });
    } else open.push(...blocksOf(node, letter));
  }
  report.summary.push(...opening);
  report.relatedQuestions = related
    .flatMap((block) =>
      block.kind === 'list' ? block.items.map((item) => merged(item.statements)) : statementsOf(block),
    )
    .map(({ text }) => uncited(text));
  return { report, calculations };
}

export interface Replacement {
  statements: Statement[];
  calculations: Calculation[];
  /** It has sentences, and no heading, table, code or list that running them together would garble. */
  isProse: boolean;
}

/** Words to stand in the place of a statement or a paragraph. A leading "1." or "-" is theirs, and starts no list. */
export function parseReplacement(markdown: string, letter: string): Replacement {
  const { nodes, calculations } = parse(markdown.trim().replace(/^(\d+)([.)] )/, '$1\\$2'));
  const blocks = nodes.flatMap((node) => blocksOf(node, letter));
  const statements = blocks.flatMap(statementsOf);
  const runsOn = (block: Block): boolean =>
    block.kind === 'paragraph' || (block.kind === 'list' && block.items.length === 1);
  return { statements, calculations, isProse: statements.length > 0 && blocks.every(runsOn) };
}
