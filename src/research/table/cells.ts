// A table in a plan: each cell is a sub-question, row after row.
import type { Plan, SubQuestion } from '../../domain/plan.ts';
import type { PlannedSearch, StoredSearch } from '../../domain/run.ts';
import type { CellPlace, Table } from '../../domain/table.ts';
import type { Question } from '../analysts/analyst.ts';

export type CellQuestion = SubQuestion & { cell: CellPlace };

export type NewRow = Omit<CellPlace, 'column'> & Pick<SubQuestion, 'private'>;

export interface Row extends NewRow {
  cells: CellQuestion[];
}

export function rowsOf({ questions }: Plan): Row[] {
  const rows = new Map<string, Row>();
  for (const question of questions) {
    const { cell } = question;
    if (!cell) continue;
    const row = rows.get(cell.row) ?? { row: cell.row, document: cell.document, private: question.private, cells: [] };
    rows.set(cell.row, row);
    row.cells.push({ ...question, cell });
  }
  return [...rows.values()];
}

export function withRows(plan: Plan, rows: NewRow[], columns: string[]): Plan {
  const cells = rows.flatMap(({ private: isPrivate, ...row }) =>
    columns.map((column) => ({
      text: `${row.row}: ${column}`,
      cell: { ...row, column },
      ...(isPrivate && { private: true }),
    })),
  );
  const first = (plan.questions.at(-1)?.id ?? 0) + 1;
  const added = cells.map((cell, at): SubQuestion => ({ id: first + at, ...cell, status: 'open', findingIds: [] }));
  return { ...plan, questions: [...plan.questions, ...added] };
}

/** The sub-questions that a search is for. A short text is read once for a whole row, and what changed for them all. */
export function servedBy<One extends Question>({ questionId, reach }: PlannedSearch, questions: One[]): One[] {
  const own = questions.find(({ id }) => id === questionId);
  if (!own) return questions;
  return reach === 'given' && own.cell ? questions.filter(({ cell }) => cell?.row === own.cell?.row) : [own];
}

/** The ids of the sub-questions that a search is still owed. */
export const unresearched = ({ questions }: Plan, searches: StoredSearch[]): Set<number> =>
  new Set(
    searches
      .filter(({ status }) => status !== 'done')
      .flatMap((search) => servedBy(search, questions).map(({ id }) => id)),
  );

/** The table of a run that found nothing. */
export function emptyTable(columns: string[], plan: Plan, searches: StoredSearch[]): Table {
  const owed = unresearched(plan, searches);
  const rows = rowsOf(plan).map(({ row: name, cells }) => ({
    name,
    cells: cells.map(({ id }) => ({
      value: null,
      status: owed.has(id) ? ('not-researched' as const) : ('not-found' as const),
      learningIds: [],
    })),
  }));
  return { columns, rows };
}
