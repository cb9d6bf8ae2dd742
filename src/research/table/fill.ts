// Fills a table's rows from the findings so far.
import { type Notice, noticeOf } from '../../domain/errors.ts';
import type { Cell } from '../../domain/table.ts';
import { rowsAsWords } from '../../report/quotes.ts';
import { locationOf } from '../../text/location.ts';
import { oneLine } from '../../text/text.ts';
import type { QuotedFinding } from '../findings.ts';
import type { Gathered } from '../plan.ts';
import { type Ports, unlessLost } from '../ports.ts';
import { checkedValues } from '../write/values.ts';
import { type CellQuestion, type Row, rowsOf, unresearched } from './cells.ts';
import { differInFigures, quotesFor } from './matching.ts';
import { mentions } from './rows.ts';

/** Of the findings that other rows' searches made, a row is shown this many that name it. */
const MOST_BORROWED = 40;

/** What one or more sources give for a cell. */
export interface Side {
  value: string;
  findings: QuotedFinding[];
}

export interface FilledCell {
  question: CellQuestion;
  status: Cell['status'];
  sides: Side[];
}

interface Proposal {
  /** For each cell. */
  sides: Side[][];
  dropped: number;
  unjudged?: Notice;
  /** Why the row is empty, if its filling was lost. */
  unfilled?: Notice;
}

export interface FilledRow extends Omit<Proposal, 'sides'> {
  name: string;
  cells: FilledCell[];
}

const shownQuote = (finding: QuotedFinding): string =>
  finding.form === 'rows' ? rowsAsWords({ ...finding, location: locationOf(finding.page, finding) }) : finding.quote;

/** With no model a value is its quote. Only figures can show that two sources differ. */
function quoted({ cells }: Row, rows: Row[], findings: QuotedFinding[]): Proposal {
  const names = rows.map(({ row }) => row);
  const sides = cells.map(({ cell }) => {
    const [best, ...others] = quotesFor(cell, names, findings).filter(
      ({ source }, at, all) => all.findIndex((other) => other.source === source) === at,
    );
    const rival = best && others.find(({ quote }) => differInFigures(best.quote, quote));
    return [best, rival].flatMap((finding) => (finding ? { value: shownQuote(finding), findings: [finding] } : []));
  });
  return { sides, dropped: 0 };
}

/** One value, however often it was proposed, is one side. */
function distinct(sides: Side[]): Side[] {
  const byValue = new Map<string, Side>();
  for (const { value, findings } of sides) {
    const key = oneLine(value).toLowerCase();
    const same = byValue.get(key) ?? { value, findings: [] };
    byValue.set(key, { ...same, findings: [...new Set([...same.findings, ...findings])] });
  }
  return [...byValue.values()];
}

async function proposed(ports: Ports, row: Row, rows: Row[], citables: QuotedFinding[]): Promise<Proposal> {
  const { clerk } = ports.analyst;
  if (!clerk || citables.length === 0) return quoted(row, rows, citables);
  const columns = row.cells.map(({ cell }) => cell.column);
  const { values, ...rest } = await checkedValues(ports, {
    name: `row ${row.row}`,
    citables,
    propose: (request) => clerk.fillRow({ ...request, row: row.row, isDocument: Boolean(row.document), columns }),
  });
  const sidesOf = (column: string): Side[] =>
    values
      .filter(({ path }) => path[0] === column)
      .map(({ value, ids }) => ({ value: String(value), findings: ids.flatMap((id) => citables[id - 1] ?? []) }));
  return { ...rest, sides: columns.map((column) => distinct(sidesOf(column))) };
}

/** The findings of a row's document, or else those of its searches and those that name it, source by source. */
async function evidenceFor(ports: Ports, row: Row, { searches, findings }: Gathered): Promise<QuotedFinding[]> {
  const inReadingOrder = (some: QuotedFinding[]): QuotedFinding[] =>
    some.toSorted((a, b) => a.pageId - b.pageId || a.start - b.start);
  if (row.document) {
    const document = (await ports.pages.get(ports.documentIds)).find(({ url }) => url === row.document);
    return inReadingOrder(findings.filter(({ page }) => page.hash === document?.hash));
  }
  const ids = new Set<number | undefined>(row.cells.map(({ id }) => id));
  const paths = new Set(searches.filter(({ questionId }) => ids.has(questionId)).map(({ path }) => path));
  const ofCells = new Set(searches.filter(({ questionId }) => questionId !== undefined).map(({ path }) => path));
  const own = findings.filter(({ nodePath }) => paths.has(nodePath));
  const naming = findings.filter((finding) => !paths.has(finding.nodePath) && mentions(finding, row.row));
  const borrowed = naming.filter(({ nodePath }) => ofCells.has(nodePath)).slice(0, MOST_BORROWED);
  return inReadingOrder([...own, ...naming.filter(({ nodePath }) => !ofCells.has(nodePath)), ...borrowed]);
}

/** A row is filled once for each state of its evidence, however often the table is asked for. */
export function createFiller(ports: Ports): (gathered: Gathered) => Promise<FilledRow[]> {
  const proposals = new Map<string, Promise<Proposal>>();

  return async (gathered) => {
    const rows = rowsOf(gathered.plan);
    const owed = unresearched(gathered.plan, gathered.searches);
    const fillRow = async (row: Row): Promise<FilledRow> => {
      const citables = await evidenceFor(ports, row, gathered);
      const key = JSON.stringify([row.row, citables.map(({ id }) => id)]);
      const proposal =
        proposals.get(key) ??
        proposed(ports, row, rows, citables).catch(
          unlessLost(ports, (error): Proposal => ({ sides: [], dropped: 0, unfilled: noticeOf(error) })),
        );
      proposals.set(key, proposal);
      const { sides, ...rest } = await proposal;
      const cells = row.cells.map((question, at): FilledCell => {
        const own = sides[at] ?? [];
        const ifEmpty = rest.unfilled || owed.has(question.id) ? 'not-researched' : 'not-found';
        return { question, sides: own, status: own.length > 1 ? 'conflict' : own.length > 0 ? 'found' : ifEmpty };
      });
      return { name: row.row, cells, ...rest };
    };
    // Every row is stored before an error that ends the run is thrown.
    const filled = rows.map(fillRow);
    await Promise.allSettled(filled);
    return Promise.all(filled);
  };
}
