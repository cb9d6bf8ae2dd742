// How the searches of a table read: each for its own cell, as if no other had.
import type { Span } from '../../domain/pages.ts';
import { contextOf } from '../../text/context.ts';
import type { Note, NoteRequest, Notes } from '../analysts/analyst.ts';
import { Passages } from '../passages.ts';
import { LONGEST_QUERY } from '../plan.ts';
import type { Ports } from '../ports.ts';
import { servedBy } from './cells.ts';
import { quotesFor } from './matching.ts';

/** One fact needs less than a whole sub-question does. Three pages can still disagree. */
const CELL_READING = { pages: 3, share: 0.7 };
const QUOTES = { perCell: 4, perPage: 2 };

/** With no model, the notes are the sentences that have a cell's words. */
function quoteCells({ search, questions, excerpts }: NoteRequest): Notes {
  const rows = [...new Set(questions.flatMap(({ cell }) => cell?.row ?? []))];
  const sentences = excerpts.flatMap(({ page, sentences: all }) =>
    all
      .filter(({ kind }) => kind !== 'heading')
      .map(({ start, end }: Span) => {
        return { page, start, end, quote: page.text.slice(start, end), context: contextOf(page, { start, end }) };
      }),
  );
  const notes = servedBy(search, questions).flatMap(({ cell }): Note[] => {
    if (!cell) return [];
    const own = sentences.filter(({ page }) => (cell.document ?? page.url) === page.url);
    return quotesFor(cell, rows, own)
      .filter(({ page }, at, all) => all.slice(0, at).filter((other) => other.page === page).length < QUOTES.perPage)
      .slice(0, QUOTES.perCell)
      .map(({ page, start, end }) => ({ page, start, end }));
  });
  return { notes, groundless: 0, relevance: new Map(notes.map(({ page }) => [page.id, 1])) };
}

/** The ports of a run that fills a table. Any other run's are returned as they are. */
export function readingCellByCell(ports: Ports): Ports {
  const { analyst, knowledge, run } = ports;
  const { columns = [] } = run.request;
  if (columns.length === 0) return ports;

  async function noteCells(request: NoteRequest): Promise<Notes> {
    const served = servedBy(request.search, request.questions);
    const questions = served.length > columns.length ? columns.map((text, at) => ({ id: at + 1, text })) : served;
    const search = { ...request.search, query: request.search.query.slice(0, LONGEST_QUERY) };
    const { notes, ...rest } = await analyst.note({ ...request, search, questions });
    // The cell's value is what gets judged, so a paraphrase would be paid for and never shown.
    return { ...rest, notes: notes.map(({ page, start, end }) => ({ page, start, end })) };
  }

  const { pages, tokens } = analyst.reading;
  return {
    ...ports,
    passages: new Passages(knowledge, { rereads: true }),
    analyst: {
      ...analyst,
      reading: { ...analyst.reading, pages: Math.min(pages, CELL_READING.pages), tokens: tokens * CELL_READING.share },
      note: async (request) => (analyst.clerk ? noteCells(request) : quoteCells(request)),
      finalRelevance: undefined,
    },
  };
}
