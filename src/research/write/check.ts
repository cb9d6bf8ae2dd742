// Holds a draft against its quotes. The checker rules; this hands it each statement with what it stands in.
import type { Statement as Claimed, Quoted, Ruling } from '../../checks/statements.ts';
import type { Block, Report, Statement } from '../../domain/report.ts';
import { blocksIn, paragraphsOf } from '../../report/structure.ts';
import { oneLine, plainText } from '../../text/text.ts';
import type { Draft } from './draft.ts';

/** Rules on each statement, in order. `background` is what the report's cited statements say. */
export type Checker = (statements: Claimed[], background: string[]) => Promise<Ruling[]>;

interface Placed {
  statement: Statement;
  paragraph?: string;
}

const wordsOf = (statements: Statement[]): string => statements.map(({ text }) => plainText(text)).join(' ');
const rowOf = (cells: Statement[]): string => `| ${cells.map(({ text }) => plainText(text)).join(' | ')} |`;

function placedIn(block: Block): Placed[] {
  if (block.kind === 'table') {
    const [header = [], ...rows] = block.rows;
    return [
      ...header.map((statement) => ({ statement })),
      ...rows.flatMap((row) => row.map((statement) => ({ statement, paragraph: `${rowOf(header)}\n${rowOf(row)}` }))),
    ];
  }
  const groups = block.kind === 'subheading' ? [[block.heading]] : paragraphsOf(block);
  return groups.flatMap((group) =>
    group.map((statement) => ({ statement, paragraph: group.length > 1 ? wordsOf(group) : undefined })),
  );
}

function placedInReport(report: Report): Placed[] {
  const labels = [report.title, ...report.sections.map(({ heading }) => heading), ...report.relatedQuestions];
  const all = [...blocksIn(report).flatMap(placedIn), ...labels.map((statement) => ({ statement }))];
  return all.filter(({ statement }) => /[\p{L}\p{N}]/u.test(statement.text));
}

/** What the cited statements say. A cell means nothing without its row. */
const backgroundOf = (placed: Placed[]): string[] => [
  ...new Set(
    placed
      .filter(({ statement }) => statement.ids.length > 0)
      .flatMap(({ statement, paragraph }) =>
        paragraph?.startsWith('|') ? paragraph.split('\n') : plainText(statement.text),
      ),
  ),
];

export interface CheckOptions {
  /** The quote that a citation stands for, if there is one. */
  quoteOf(id: number): Quoted | undefined;
  checker: Checker;
  /** Statements that an earlier check has ruled on. */
  settled?: { has(statement: Statement): boolean };
  /** Other text of the writer's that is printed with the report. */
  besides?: Statement[];
}

/** A ruling on every statement of the draft that has words. */
export async function checkDraft(
  { report, calculations }: Draft,
  { quoteOf, checker, settled, besides = [] }: CheckOptions,
): Promise<Map<Statement, Ruling>> {
  const placed: Placed[] = [...placedInReport(report), ...besides.map((statement) => ({ statement }))];
  const rulings = new Map<Statement, Ruling>();
  const open = placed.filter(({ statement }) => {
    if (settled?.has(statement)) return false;
    const unknown = statement.ids.find((id) => !quoteOf(id));
    if (unknown === undefined) return true;
    rulings.set(statement, { passed: false, reason: `It cites the id ${unknown}, which no quote has.` });
    return false;
  });
  const claimed = open.map(({ statement: { text, ids }, paragraph }): Claimed => {
    const cited = ids
      .flatMap((id) => quoteOf(id) ?? [])
      .map(({ quote, context, isUnpicked }) => ({ quote, context, isUnpicked }));
    return { text: plainText(text), cited, paragraph, calculations };
  });
  const ruled = claimed.length > 0 ? await checker(claimed, backgroundOf(placed)) : [];
  for (const [at, { statement }] of open.entries()) rulings.set(statement, ruled[at] as Ruling);
  return rulings;
}

/** Gives each block of code the id of a quote that holds its lines, in order. The rest stays the writer's own. */
export function citeCode(report: Report, code: { id: number; quote: string }[]): void {
  const linesOf = (text: string): string => `\n${text.split('\n').map(oneLine).filter(Boolean).join('\n')}\n`;
  for (const block of blocksIn(report)) {
    if (block.kind !== 'code') continue;
    const source = code.find(({ quote }) => linesOf(quote).includes(linesOf(block.code)));
    block.ids = source ? [source.id] : [];
  }
}
