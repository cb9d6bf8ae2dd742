// The user's documents, and other text that is read in order with no search.

import { batches } from '../../domain/batches.ts';
import { noticeOf } from '../../domain/errors.ts';
import type { Execution } from '../../domain/execution.ts';
import { isUrl } from '../../domain/filters.ts';
import type { StoredPage } from '../../domain/pages.ts';
import type { PlannedSearch, RunRecord } from '../../domain/run.ts';
import { sum } from '../../domain/usage.ts';
import { estimateTokens } from '../../text/text.ts';
import { type Loss, named } from '../outcome.ts';
import type { RunPages } from '../pages.ts';
import { type Passage, passagesOf, textOf } from '../passages.ts';
import { type Ports, unlessLost } from '../ports.ts';

const WHOLE_READING_LIMIT = 100_000;
/** Documents of this many tokens in all go to the assessor and the writer as they are. */
const SMALL_DOCUMENTS_LIMIT = 8000;
const PAGES_LOADED_AT_ONCE = 50;
/** The step that holds the ids of the pages of `from` that a run's first attempt got. */
export const NAMED_PAGES = 'named pages';

/** Reads the URLs of `from`. One that a later attempt might get is a loss; one that is gone or blocked is a warning. */
export async function readNamedPages(
  execution: Execution,
  pages: RunPages,
): Promise<{ documentIds: number[]; losses: Loss[] }> {
  const { run, directReader } = execution;
  const urls = run.request.from.filter(isUrl);
  const reads = await Promise.allSettled(urls.map((url) => pages.read(url, directReader)));
  const documentIds = [
    ...run.documentIds,
    ...reads.flatMap((read) => (read.status === 'fulfilled' ? read.value.id : [])),
  ];
  const unread = reads.flatMap((read, at) =>
    read.status === 'rejected'
      ? { url: urls[at] as string, error: unlessLost(execution, (lost) => lost)(read.reason) }
      : [],
  );
  const hasNothingElse = documentIds.length === 0 && run.request.search.length === 0 && run.task.kind !== 'refresh';
  if (hasNothingElse && unread[0]) throw unread[0].error;
  const missed = unread.filter(({ error }) => error.kind !== 'failed');
  const what = `Not read: ${named(missed.map(({ url }) => url))}`;
  return { documentIds, losses: missed[0] ? [{ what, cause: noticeOf(missed[0].error) }] : [] };
}

/** The admitted documents, or undefined if they are longer than this in all. */
async function documentsWithin({ pages }: Ports, ids: number[], tokens: number): Promise<StoredPage[] | undefined> {
  const documents: StoredPage[] = [];
  for (const batch of batches(ids, PAGES_LOADED_AT_ONCE)) {
    documents.push(...(await pages.get(batch)));
    // No token has more than four characters, so the rest of a long document need not be counted.
    if (sum(documents.map(({ text }) => estimateTokens(text.slice(0, tokens * 4)))) >= tokens) return undefined;
  }
  return documents.filter((page) => pages.admits(page));
}

export async function smallDocuments(ports: Ports): Promise<StoredPage[]> {
  const room = Math.min(SMALL_DOCUMENTS_LIMIT, ports.analyst.reading.wholeTokens / 2);
  return (room > 0 && (await documentsWithin(ports, ports.documentIds, room))) || [];
}

/** Searches that read these passages in order, each as much as one call can. Their paths start with `name`. */
export function readingOf({ analyst, run }: Ports, passages: Passage[], name: string, goal: string): PlannedSearch[] {
  const room = analyst.reading.wholeTokens || analyst.reading.tokens;
  const parts = [...batches(passages, room, (passage) => estimateTokens(textOf(passage)))];
  return parts.map((part, at) => ({
    path: `${name}${at + 1}`,
    query: run.request.query,
    goal: parts.length > 1 ? `${goal}, part ${at + 1} of ${parts.length}` : goal,
    reach: 'given',
    passages: part.map(({ page, start, end }) => ({ pageId: page.id, start, end })),
  }));
}

/** Searches that read the documents from end to end, if the analyst can and they are short enough. */
export async function wholeReading(ports: Ports, ids: number[], name = 'd'): Promise<PlannedSearch[] | undefined> {
  const documents = ports.analyst.reading.wholeTokens > 0 && (await documentsWithin(ports, ids, WHOLE_READING_LIMIT));
  return documents ? readingOf(ports, documents.flatMap(passagesOf), name, 'Read the documents') : undefined;
}

export const wholePages = (pages: StoredPage[]): PlannedSearch['passages'] =>
  pages.map(({ id, text }) => ({ pageId: id, start: 0, end: text.length }));

/** A search of just these pages, which makes sources of them all. */
export const searchWithin = (pages: StoredPage[], query: string, goal: string): PlannedSearch => ({
  path: `p${pages[0]?.id}`,
  query,
  goal,
  reach: 'local',
  passages: wholePages(pages),
});

/** Reading for the URLs of `from` that the run's first attempt could not get. */
export async function searchesOfLateDocuments(ports: Ports, { nodes }: RunRecord): Promise<PlannedSearch[]> {
  const { journal, documentIds, run, pages } = ports;
  const namedIds = documentIds.filter((id) => !run.documentIds.includes(id));
  if (run.request.from.every((source) => !isUrl(source))) return [];
  const first = await journal.step(NAMED_PAGES, async () => namedIds);
  const searches: PlannedSearch[] = [];
  for (const page of await pages.get(namedIds.filter((id) => !first.includes(id)))) {
    const whole = await wholeReading(ports, [page.id], `p${page.id}-`);
    searches.push(...(whole ?? [searchWithin([page], run.request.query, 'Read the documents')]));
  }
  return searches.filter(({ path }) => !nodes.some((stored) => stored.path === path));
}
