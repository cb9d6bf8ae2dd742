// The searches for a table's cells. Code puts them together from a row's name and the user's own words.
import type { StoredPage } from '../../domain/pages.ts';
import type { PlannedSearch } from '../../domain/run.ts';
import { estimateTokens, oneLine } from '../../text/text.ts';
import type { Reach } from '../analysts/analyst.ts';
import type { Wording } from '../analysts/clerk.ts';
import { LONGEST_QUERY } from '../plan.ts';
import type { Ports } from '../ports.ts';
import { smallDocuments, wholePages } from '../seeds/documents.ts';
import type { CellQuestion, Row } from './cells.ts';

/** A row's own document is read whole, once for all its cells, up to this many tokens. */
const SHORT_DOCUMENT = 8000;

interface Asked {
  rows: Row[];
  /** Whether a cell still needs a search. */
  isOpen(cell: CellQuestion): boolean;
  reaches: Reach[];
  wording: Wording;
  earlier: PlannedSearch[];
}

/** For each open cell, and each place to look, a search in the first of its column's wordings that is still untried. */
export async function cellSearches(
  ports: Ports,
  { rows, isOpen, reaches, wording, earlier }: Asked,
): Promise<PlannedSearch[]> {
  const { analyst, pages, run, documentIds } = ports;
  const documents = rows.some(({ document }) => document) ? await pages.get(documentIds) : [];
  const readByEveryRow = run.request.search.includes('knowledge') ? [] : await smallDocuments(ports);
  const paths = new Set(earlier.map(({ path }) => path));

  function searchesOfCells({ row, document, cells }: Row, reach: Reach, within?: StoredPage): PlannedSearch[] {
    const subject = document ? '' : `${row} ${reach === 'web' ? wording.topic : ''}`;
    return cells.flatMap((question, at) => {
      const [first, second] = wording.keywords[at] ?? [];
      const { column } = question.cell;
      // A document is as likely to have the user's own word as a better one.
      const wordings = reach === 'web' ? [first || column, second] : [`${column} ${first ?? ''}`, second];
      const queries = wordings.flatMap((words) =>
        words ? oneLine(`${subject} ${words}`).slice(0, LONGEST_QUERY) : [],
      );
      const root = `${reach === 'web' ? 'w' : 'l'}${question.id}`;
      const [path, query] = paths.has(root) ? [`${root}.1`, [...new Set(queries)][1]] : [root, queries[0]];
      if (!query || paths.has(path) || !isOpen(question)) return [];
      return {
        path,
        query,
        reach,
        goal: question.text,
        questionId: question.id,
        passages: within && wholePages([within]),
      };
    });
  }

  function readingOf({ row, cells }: Row, texts: StoredPage[]): PlannedSearch[] {
    const questionId = cells[0]?.id;
    const path = `r${questionId}`;
    if (paths.has(path) || !cells.some(isOpen)) return [];
    return [{ path, query: row, goal: row, reach: 'given', questionId, passages: wholePages(texts) }];
  }

  return rows.flatMap((row) => {
    if (row.document) {
      const page = documents.find(({ url }) => url === row.document);
      if (!page) return [];
      const isShort = estimateTokens(page.text) <= Math.min(SHORT_DOCUMENT, analyst.reading.wholeTokens);
      return isShort ? readingOf(row, [page]) : searchesOfCells(row, 'local', page);
    }
    return reaches.flatMap((reach) => {
      if (reach === 'web') return row.private ? [] : searchesOfCells(row, reach);
      return readByEveryRow.length > 0 ? readingOf(row, readByEveryRow) : searchesOfCells(row, reach);
    });
  });
}
