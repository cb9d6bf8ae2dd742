// Walks and rewrites a report's data.
import type { Block, Report, Statement } from '../domain/report.ts';

export const uncited = (text: string): Statement => ({ text, ids: [] });

export const blocksIn = ({ summary, sections }: Report): Block[] => [
  ...summary,
  ...sections.flatMap(({ blocks }) => blocks),
];

/** The block's prose. Each item of a list is a paragraph. */
export function paragraphsOf(block: Block): Statement[][] {
  if (block.kind === 'list') return block.items.map(({ statements }) => statements);
  return block.kind === 'paragraph' ? [block.statements] : [];
}

export function statementsOf(block: Block): Statement[] {
  if (block.kind === 'subheading') return [block.heading];
  return (block.kind === 'table' ? block.rows : paragraphsOf(block)).flat();
}

/** In order of first use. */
export const idsIn = (blocks: Block[]): number[] => [
  ...new Set(blocks.flatMap((block) => ('ids' in block ? block.ids : statementsOf(block).flatMap(({ ids }) => ids)))),
];

export const merged = (statements: Statement[]): Statement => ({
  text: statements.map(({ text }) => text).join(' '),
  ids: [...new Set(statements.flatMap(({ ids }) => ids))],
});

type Replace = (statement: Statement) => Statement[];

/** Undefined when nothing is left of the block. */
function replaceInBlock(block: Block, replace: Replace): Block | undefined {
  switch (block.kind) {
    case 'paragraph': {
      const statements = block.statements.flatMap(replace);
      return statements.length > 0 ? { ...block, statements } : undefined;
    }
    case 'subheading': {
      const [heading] = replace(block.heading);
      return heading && { ...block, heading };
    }
    case 'list': {
      const all = block.items.map((item) => ({ ...item, statements: item.statements.flatMap(replace) }));
      const items = all.filter(({ statements }) => statements.length > 0);
      return items.length > 0 ? { ...block, items } : undefined;
    }
    case 'table': {
      const [header = [], ...body] = block.rows.map((row) =>
        row.map((cell) => {
          const [first, ...more] = replace(cell);
          return first && more.length === 0 ? first : merged(first ? [first, ...more] : []);
        }),
      );
      // A row's first cell says what the others are about, so neither is of use without the other.
      const rows = body.filter(
        (row, at) =>
          (row[0]?.text || !block.rows[at + 1]?.[0]?.text) &&
          row.slice(Math.min(1, row.length - 1)).some(({ text }) => text),
      );
      return rows.length > 0 ? { ...block, rows: [header, ...rows] } : undefined;
    }
    default:
      return block;
  }
}

const leadsIn = (statement: Statement | undefined): boolean => /[:：]\**$/.test(statement?.text ?? '');

function replaceInBlocks(blocks: Block[], replace: Replace): Block[] {
  const kept: Block[] = [];
  for (const block of blocks) {
    const replaced = replaceInBlock(block, replace);
    if (replaced) kept.push(replaced);
    const before = kept.at(-1);
    if (replaced || before?.kind !== 'paragraph' || !leadsIn(before.statements.at(-1))) continue;
    kept.pop();
    if (before.statements.length > 1) kept.push({ ...before, statements: before.statements.slice(0, -1) });
  }
  return kept.filter(({ kind }, at) => kind !== 'subheading' || (kept[at + 1] ?? { kind }).kind !== kind);
}

/** Puts other statements, or none, in each one's place. What led into a block that is now empty goes with it. */
export const replaceStatements = (report: Report, replace: Replace): Report => ({
  title: replace(report.title)[0] ?? uncited(''),
  summary: replaceInBlocks(report.summary, replace),
  sections: report.sections
    .map(({ heading, blocks }) => ({
      heading: replace(heading)[0] ?? uncited(''),
      blocks: replaceInBlocks(blocks, replace),
    }))
    .filter(({ blocks }) => blocks.length > 0),
  relatedQuestions: report.relatedQuestions.flatMap(replace),
});

/** The same report, citing by other numbers. */
export function renumbered(report: Report, numberOf: (id: number) => number | undefined): Report {
  const renumber = (ids: number[]): number[] => [...new Set(ids.flatMap((id) => numberOf(id) ?? []))];
  const inBlocks = (blocks: Block[]): Block[] =>
    blocks.map((block) => ('ids' in block ? { ...block, ids: renumber(block.ids) } : block));
  const { summary, sections, ...rest } = replaceStatements(report, ({ text, ids }) => [{ text, ids: renumber(ids) }]);
  return {
    ...rest,
    summary: inBlocks(summary),
    sections: sections.map((section) => ({ ...section, blocks: inBlocks(section.blocks) })),
  };
}
