// Text that is read in order, with no search: short documents, and what a refresh finds changed.
import type { PageSpan, Span, StoredPage } from '../../domain/pages.ts';
import type { PlannedSearch } from '../../domain/run.ts';
import { sum } from '../../domain/usage.ts';
import { splitPassages } from '../../text/sentences.ts';
import { estimateTokens } from '../../text/text.ts';
import type { Inquiry } from '../inquiry.ts';

const WHOLE_READING_LIMIT = 100_000;
const PAGES_LOADED_AT_ONCE = 50;

/** Cuts passages, kept in order, into batches that one call can read. */
function inBatches(passages: (Span & { page: StoredPage })[], tokens: number): PageSpan[][] {
  const batches: PageSpan[][] = [];
  let room = 0;
  for (const passage of passages) {
    const size = estimateTokens(passage.page.text.slice(passage.start, passage.end));
    if (size > room) {
      batches.push([]);
      room = tokens;
    }
    batches.at(-1)?.push({ pageId: passage.page.id, start: passage.start, end: passage.end });
    room -= size;
  }
  return batches;
}

export function givenNodes(inquiry: Inquiry, passages: (Span & { page: StoredPage })[], goal: string): PlannedSearch[] {
  const { analyst, run } = inquiry;
  const batches = inBatches(passages, analyst.wholeReadingTokens || analyst.readingTokens);
  return batches.map((batch, at) => ({
    path: `d${at + 1}`,
    query: run.request.query,
    goal: batches.length > 1 ? `${goal}, part ${at + 1} of ${batches.length}` : goal,
    reach: 'given',
    passages: batch,
  }));
}

/** Nodes that read the documents from end to end, if the analyst can and they are short enough. */
export async function wholeReading(inquiry: Inquiry, documentIds: number[]): Promise<PlannedSearch[] | undefined> {
  if (inquiry.analyst.wholeReadingTokens === 0) return undefined;
  const pages: StoredPage[] = [];
  for (let at = 0; at < documentIds.length; at += PAGES_LOADED_AT_ONCE) {
    pages.push(...(await inquiry.shelf.pages(documentIds.slice(at, at + PAGES_LOADED_AT_ONCE))));
    if (sum(pages.map(({ text }) => estimateTokens(text))) >= WHOLE_READING_LIMIT) return undefined;
  }
  const passages = pages
    .filter((page) => inquiry.shelf.admits(page))
    .flatMap((page) => splitPassages(page.text, page.format).map((span) => ({ ...span, page })));
  return givenNodes(inquiry, passages, 'Read the documents');
}
