// Full-text recall: BM25 over the postings.
import { and, eq, type SQL, sql } from 'drizzle-orm';
import { pages } from '../../drizzle/pages.ts';
import { passages } from '../../drizzle/recall.ts';
import type { RecalledPassage, RecallQuery, Scope } from '../domain/knowledge.ts';
import { sum } from '../domain/usage.ts';
import { inverseFrequency, saturation } from '../text/rank.ts';
import { termsOf } from '../text/terms.ts';
import { splitTerms } from './index/indexing.ts';
import { asQueried, isStem, queryStems } from './index/inflections.ts';
import {
  countPostings,
  forEachPosting,
  readPostings,
  type Statistics,
  shelfOf,
  statisticsOf,
} from './index/postings.ts';
import { type Scored, Scores } from './index/scores.ts';
import { among, inScope, type Queries, rowsOf } from './sql.ts';

/** How many passages are scored from their own terms, when some of the query's postings go unread. */
const RESCORED = 400;
/** Postings read for one query. It grows with the root of the collection, which keeps the quality as that grows. */
const postingBudget = (passages: number): number => Math.max(50_000, 150 * Math.sqrt(passages));

export type Passage = Omit<RecalledPassage, 'score'> & { id: number };

/** Where in the index a scope's passages are. `ids` is absent when they are all the shelves' current passages. */
export interface Extent {
  shelves: string[];
  ids?: Set<number>;
}

export async function extentOf(db: Queries, scope: Scope): Promise<Extent> {
  if (scope.kind === 'public') return { shelves: [shelfOf(null)] };
  if (scope.kind === 'owner') return { shelves: [shelfOf(null), shelfOf(scope.owner)] };
  const owners = await rowsOf<{ owner: string | null; ids: number[] }>(
    db,
    sql`
      select owner, json_agg(${passages.id}) as ids from ${pages} join ${passages} on page_id = ${pages.id}
      where ${inScope(scope)} group by owner`,
  );
  return { shelves: owners.map(({ owner }) => shelfOf(owner)), ids: new Set(owners.flatMap(({ ids }) => ids)) };
}

export async function selectPassages(db: Queries, condition: SQL | undefined): Promise<Passage[]> {
  const { id, pageId, start, text } = passages;
  const rows = await db
    .select({ id, pageId, start, text, url: pages.url, title: pages.title, fetchedAt: pages.fetchedAt })
    .from(passages)
    .innerJoin(pages, eq(pages.id, pageId))
    .where(condition);
  return rows.map((row) => ({ ...row, end: row.start + row.text.length, fetchedAt: row.fetchedAt.toISOString() }));
}

/** Statistics in which a word counts in all its endings. `stems` leads from those that are indexed to their terms. */
type QueryStatistics = Statistics & { stems: Map<string, string> };

export async function queryStatistics(db: Queries, query: string, shelves?: string[]): Promise<QueryStatistics> {
  const possible = queryStems(query);
  const statistics = await statisticsOf(db, [...termsOf(query), ...possible.keys()], shelves);
  const stems = new Map([...possible].filter(([stem]) => statistics.holding.has(stem)));
  const inflected = new Map<string, number>();
  for (const [stem, term] of stems)
    inflected.set(term, (inflected.get(term) ?? 0) + (statistics.holding.get(stem) ?? 0));
  const holding = new Map([...statistics.holding].filter(([term]) => !isStem(term)));
  // The two counts overlap by an unknown amount.
  for (const [term, count] of inflected) holding.set(term, Math.max(count, holding.get(term) ?? 0));
  return { ...statistics, holding, stems };
}

const idsOf = (list: Scored[]): number[] => list.map(([id]) => id);
export const weightOf = (term: string, { holding, passages }: Statistics): number =>
  inverseFrequency(holding.get(term) ?? 0, passages);

/** The rarest terms that fit the budget, and at least one. The rest are common, and weigh little. */
function affordable({ holding, passages }: Statistics): string[] {
  let spent = 0;
  return [...holding]
    .sort((a, b) => a[1] - b[1])
    .filter(([, count], rank) => {
      spent += count;
      return rank === 0 || spent <= postingBudget(passages);
    })
    .map(([term]) => term);
}

async function scoreByPostings(
  db: Queries,
  words: string[],
  { shelves, ids }: Extent,
  statistics: QueryStatistics,
): Promise<Scores> {
  const stems = [...statistics.stems].flatMap(([stem, term]) => (words.includes(term) ? stem : []));
  const lists = await readPostings(db, [...words, ...stems], shelves);
  const scores = new Scores(sum(lists.map(({ packed }) => countPostings(packed))));
  // A stem's postings include the word as it was typed, so stems go first, and their passages are not counted again.
  lists.sort((a, b) => Number(isStem(b.term)) - Number(isStem(a.term)));
  const counted = new Map([...statistics.stems.values()].map((term) => [term, new Set<number>()]));
  for (const list of lists) {
    const term = statistics.stems.get(list.term) ?? list.term;
    const [weight, seen] = [weightOf(term, statistics), counted.get(term)];
    forEachPosting(list.packed, (id, times, length) => {
      if ((ids && !ids.has(id)) || seen?.has(id)) return;
      if (term !== list.term) seen?.add(id);
      scores.add(id, weight * saturation(times, length / statistics.meanLength));
    });
  }
  return scores;
}

async function scoreByOwnTerms(db: Queries, ids: number[], statistics: QueryStatistics): Promise<Scores> {
  const rows = await db
    .select({ id: passages.id, terms: passages.terms })
    .from(passages)
    .where(among(passages.id, ids));
  const scores = new Scores(rows.length);
  for (const row of rows) {
    const terms = asQueried(splitTerms(row.terms), statistics.stems);
    const counts = new Map<string, number>();
    for (const term of terms) if (statistics.holding.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    for (const [term, times] of counts) {
      const score = weightOf(term, statistics) * saturation(times, terms.length / statistics.meanLength);
      scores.add(row.id, score);
    }
  }
  return scores;
}

/** The best that the scope may see. The index also holds old versions, so it may take more than one helping. */
async function loadBest(
  db: Queries,
  scores: Scores,
  { scope, limit }: RecallQuery,
): Promise<(Passage & RecalledPassage)[]> {
  const found: (Passage & RecalledPassage)[] = [];
  // A list of pages has been applied to the scores already.
  const visible = scope.kind === 'pages' ? undefined : inScope(scope);
  for (let seen = 0; found.length < limit; seen = 2 * seen + limit) {
    const best = scores.best(2 * seen + limit).slice(seen);
    if (best.length === 0) break;
    const loaded = await selectPassages(db, and(among(passages.id, idsOf(best)), visible));
    const byId = new Map(loaded.map((passage) => [passage.id, passage]));
    for (const [id, score] of best) {
      const passage = byId.get(id);
      if (passage) found.push({ ...passage, score });
    }
  }
  return found.slice(0, limit);
}

export async function passagesByText(
  db: Queries,
  query: RecallQuery,
  extent: Extent,
): Promise<(Passage & RecalledPassage)[]> {
  const statistics = await queryStatistics(db, query.text, extent.shelves);
  const words = [...statistics.holding.keys()];
  if (words.length === 0) return [];
  const rarest = affordable(statistics);

  if (rarest.length < words.length && (!extent.ids || extent.ids.size <= RESCORED)) {
    const candidates = extent.ids
      ? [...extent.ids]
      : idsOf((await scoreByPostings(db, rarest, extent, statistics)).best(RESCORED + query.limit));
    const found = await loadBest(db, await scoreByOwnTerms(db, candidates, statistics), query);
    if (extent.ids || found.length === query.limit) return found;
  }
  return loadBest(db, await scoreByPostings(db, words, extent, statistics), query);
}

export async function termWeights(db: Queries, words: string[]): Promise<Map<string, number>> {
  const statistics = await statisticsOf(db, words);
  return new Map(words.map((word) => [word, weightOf(word, statistics)]));
}
