// A filled table as a report, and as the result's `table`.
import type { Block, Statement } from '../../domain/report.ts';
import type { Cell } from '../../domain/table.ts';
import { inert, literal } from '../../report/inline.ts';
import { filled, type Labels } from '../../report/labels.ts';
import { uncited } from '../../report/structure.ts';
import type { QuotedFinding } from '../findings.ts';
import { named } from '../outcome.ts';
import type { Ports } from '../ports.ts';
import { warnOfDroppedValues } from '../write/values.ts';
import type { Written } from '../write/write.ts';
import type { FilledCell, FilledRow, Side } from './fill.ts';

const BETWEEN_SIDES = ' / ';

export function tableReport(ports: Ports, rows: FilledRow[], citables: QuotedFinding[], labels: Labels): Written {
  const { columns = [] } = ports.run.request;
  const places = new Map(citables.map(({ id }, at) => [id, at + 1]));
  const idsOf = (sides: Side[]): number[] =>
    sides.flatMap(({ findings }) => findings.flatMap(({ id }) => places.get(id) ?? []));
  const cells = rows.flatMap((row) => row.cells);

  function statementOf({ status, sides }: FilledCell): Statement {
    if (sides.length === 0) return uncited(`*${status === 'not-found' ? labels.notFound : labels.notResearched}*`);
    const values = sides.map(({ value, findings }) => (value === findings[0]?.quote ? inert : literal)(value));
    return {
      text: `${status === 'conflict' ? `**${labels.conflict}:** ` : ''}${values.join(BETWEEN_SIDES)}`,
      ids: idsOf(sides),
    };
  }

  function cellOf({ status, sides }: FilledCell, numbersOf: (ids: number[]) => number[]): Cell {
    const shown = sides.map((side) => ({ value: side.value, learningIds: numbersOf(idsOf([side])) }));
    const value = shown.map((side) => side.value).join(BETWEEN_SIDES) || null;
    return { value, status, learningIds: numbersOf(idsOf(sides)), ...(status === 'conflict' && { sides: shown }) };
  }

  const count = filled(labels.cellsFilled, cells.filter(({ sides }) => sides.length > 0).length, cells.length);
  const header = ['', ...columns].map((name) => uncited(literal(name)));
  const body = rows.map(({ name, cells: own }) => [uncited(`**${literal(name)}**`), ...own.map(statementOf)]);
  const summary: Block[] =
    rows.length > 0
      ? [{ kind: 'table', rows: [header, ...body] }]
      : [{ kind: 'quotes', ids: [...places.values()], withTopics: true }];
  const unfilled = rows.flatMap(({ name, unfilled: cause }) => (cause ? { name, cause } : []));
  warnOfDroppedValues(
    ports,
    rows.reduce((sum, { dropped }) => sum + dropped, 0),
    'the table',
  );
  return {
    report: { title: uncited(''), summary, sections: [], relatedQuestions: [] },
    ...{ citables, unfitQuestions: [], mended: 0, dropped: 0, cut: false },
    caveat: rows.length === 0 ? labels.noRows : cells.some(({ sides }) => sides.length === 0) ? count : undefined,
    unjudged: rows.find(({ unjudged }) => unjudged)?.unjudged,
    losses: unfilled
      .slice(0, 1)
      .map(({ cause }) => ({ what: `Not filled: ${named(unfilled.map(({ name }) => name))}`, cause })),
    notResearched: cells.filter(({ status }) => status === 'not-researched').map(({ question }) => question.id),
    disputes: cells.flatMap(({ sides: [first, ...others] }) =>
      others.map((other) => [first as Side, other].flatMap((side) => idsOf([side]).slice(0, 1))),
    ),
    fields: (numbersOf) => ({
      table: {
        columns,
        rows: rows.map(({ name, cells: own }) => ({ name, cells: own.map((cell) => cellOf(cell, numbersOf)) })),
      },
    }),
  };
}
