// The caller's queries, through the loop's own search and ranking.
import { type Notice, noticeOf } from '../../domain/errors.ts';
import { isUrl } from '../../domain/filters.ts';
import type { Found } from '../../domain/guided.ts';
import type { StoredPage } from '../../domain/pages.ts';
import type { PlannedSearch } from '../../domain/run.ts';
import { searchIdentity } from '../../text/search-identity.ts';
import { splitSentences } from '../../text/sentences.ts';
import { termsOf } from '../../text/terms.ts';
import { searchStore, searchWeb } from '../investigate.ts';
import { warnOfDateFilter } from '../outcome.ts';
import { type Passage, type RankedPassage, textOf } from '../passages.ts';
import { unlessLost } from '../ports.ts';
import { readNamedPages } from '../seeds/documents.ts';
import { type CallPorts, handOut } from './call.ts';
import { type Handout, ID_LETTER } from './handouts.ts';
import { selectPassages } from './select.ts';

const PAGES_READ = 5;
/** Shared among the queries. A reply holds about twenty passages, and some of the best have been shown before. */
const PASSAGES_RECALLED = 60;
const MOST_UNREAD_NAMED = 8;
const MOST_UNMATCHED_NAMED = 10;

interface Ranking {
  scored: RankedPassage[];
  /** What the search had to go without. */
  loss?: Notice;
}

async function rank(ports: CallPorts, search: PlannedSearch, recalled: number): Promise<Ranking> {
  const { webSearch } = ports;
  if (search.reach !== 'web' || !webSearch) return { scored: await searchStore(ports, search, undefined, recalled) };
  const { scored, cutShortBy } = await searchWeb(ports, webSearch, search, {}, PAGES_READ);
  return { scored, loss: cutShortBy && noticeOf(cutShortBy) };
}

/** Makes the searches in parallel. They are stored, for the run's page and for its refresh to repeat. */
async function searchAll(ports: CallPorts, queries: string[]): Promise<Ranking[]> {
  const { journal, webSearch, documentIds, run, pages } = ports;
  const { nodes, sources } = await journal.load();
  const held = webSearch ? await pages.get(sources.map(({ pageId }) => pageId)) : [];
  for (const page of held) if (isUrl(page.url) && pages.admits(page)) pages.found.set(page.id, page);

  const searchesStore = documentIds.length > 0 || run.request.search.includes('knowledge');
  const reaches = [...(searchesStore ? ['local' as const] : []), ...(webSearch ? ['web' as const] : [])];
  let count = nodes.length;
  const searches = queries.flatMap((query) =>
    reaches.map((reach) => {
      const made = nodes.find((node) => node.reach === reach && node.query === query);
      return { path: made?.path ?? `${++count}`, query, goal: '', reach, isDone: made?.status === 'done' };
    }),
  );
  await journal.addSearches(searches);

  const visit = async (search: (typeof searches)[number]): Promise<Ranking> => {
    const { path, query } = search;
    const ranking = await rank(ports, search, Math.ceil(PASSAGES_RECALLED / queries.length)).catch(
      unlessLost(ports, (error): Ranking => {
        const message = error.kind === 'budget' ? error.message : `The search “${query}” failed. ${error.message}`;
        return { scored: [], loss: { code: error.code, message } };
      }),
    );
    const error = ranking.loss;
    if (!search.isDone) await journal.finishSearch({ path, status: error ? 'failed' : 'done', error });
    return ranking;
  };
  // Every search stores what it paid for before an error that ends the call is thrown.
  const visits = searches.map(visit);
  await Promise.allSettled(visits);
  return Promise.all(visits);
}

/** Where a search's best match was returned before, its ids. Left unsaid, it would seem that nothing better exists. */
function bestReturnedEarlier({ handouts }: CallPorts, rankings: Ranking[], chosen: Passage[]): string[] {
  const ranges = rankings.flatMap(({ scored }) => {
    const [best] = scored.toSorted((a, b) => b.score - a.score);
    if (!best || chosen.some(({ page, start, end }) => page === best.page && start < best.end && best.start < end))
      return [];
    const ids = splitSentences(best.page.text, best.page.format, best).flatMap(
      (one) => handouts.idOf(best.page, one) ?? [],
    );
    return ids.length > 0
      ? [...new Set([Math.min(...ids), Math.max(...ids)])].map((id) => ID_LETTER + id).join('-')
      : [];
  });
  return [...new Set(ranges)];
}

/** A search returns its best passages however poor they are, so the caller is told which of its words met nothing. */
function unmatchedWords(queries: string[], rankings: Ranking[]): string[] {
  const passages = rankings.flatMap(({ scored }) => scored);
  const held = new Set(termsOf(passages.map((one) => `${one.page.title} ${textOf(one)}`).join(' ')));
  const words = new Set(queries.flatMap((query) => query.split(/\s+/)));
  return [...words].filter((word) => termsOf(word).some((term) => !held.has(term))).slice(0, MOST_UNMATCHED_NAMED);
}

async function search(given: CallPorts, queries: string[], key: string): Promise<Handout> {
  const { documentIds, losses } = await readNamedPages(given, given.pages);
  const ports = { ...given, documentIds };
  const { pages, handouts, context, warnings } = ports;
  const rankings = await searchAll(ports, queries);

  const lost = [...losses.map(({ cause }) => cause), ...rankings.flatMap(({ loss }) => loss ?? [])];
  for (const loss of lost) context.warn(loss);
  warnOfDateFilter(ports);
  const earlier = handouts.all.filter((handout) => handout.key !== key);
  const chosen = selectPassages(
    rankings.map(({ scored }) => scored),
    earlier,
    documentIds,
  );
  const named = await pages.get(documentIds.filter((id) => !given.documentIds.includes(id)));
  return handOut(ports, chosen, {
    key,
    search: {
      isWhole: lost.length === 0,
      warnings,
      returnedEarlier: bestReturnedEarlier(ports, rankings, chosen),
      unmatched: unmatchedWords(queries, rankings),
    },
    read: [...pages.found.values(), ...named],
  });
}

async function unreadDocuments({ handouts, pages, documentIds }: CallPorts): Promise<StoredPage[]> {
  const { sources } = handouts;
  const unread = documentIds.filter((id) => !sources.some(({ pageId }) => pageId === id));
  // Of a large folder most files are never wanted.
  if (unread.length > MOST_UNREAD_NAMED) return [];
  return (await pages.get(unread)).filter(({ hash }) => !sources.some(({ pageHash }) => pageHash === hash));
}

/** `key` is equal for identical calls, which get one reply. */
export async function findEvidence(
  ports: CallPorts,
  queries: string[],
  key: string,
): Promise<Omit<Found, 'runId' | 'status'>> {
  const { handouts, pages } = ports;
  const distinct = [...new Map(queries.map((query) => [searchIdentity(query), query])).values()];
  const stored = handouts.all.find((handout) => handout.key === key && handout.search?.isWhole);
  const handout = stored ?? (await search(ports, distinct, key));
  const held = await pages.get(handout.passages.map(({ pageId }) => pageId));
  const passages = handout.passages.flatMap(({ pageId, ...span }) => {
    const page = held.find(({ id }) => id === pageId);
    return page ? { page, ...span } : [];
  });
  return {
    passages: handouts.present(passages),
    warnings: handout.search?.warnings ?? [],
    returnedEarlier: handout.search?.returnedEarlier ?? [],
    unmatched: handout.search?.unmatched ?? [],
    unread: (await unreadDocuments(ports)).map(({ url }) => url),
  };
}
