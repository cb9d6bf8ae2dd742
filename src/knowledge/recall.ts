// Hybrid recall: the best by words and the nearest by meaning, fused by rank.
import { sql } from 'drizzle-orm';
import { passages } from '../../drizzle/recall.ts';
import { findings } from '../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../database/connect.ts';
import type { KnowledgeBase, RecallQuery, Scope } from '../domain/knowledge.ts';
import type { CallContext, Embedder, Logger } from '../domain/providers.ts';
import { fuseRanks } from '../text/rank.ts';
import { finishIndexing } from './pages.ts';
import { findingsByText, selectFindings, spanKey, visibleFindings } from './recall-findings.ts';
import { type Extent, extentOf, passagesByText, selectPassages, termWeights } from './recall-passages.ts';
import { remembering } from './remembering.ts';
import { among, inScope } from './sql.ts';
import { queryEmbedder } from './vectors/query-embedder.ts';
import { holdsVectors, nearest, type Subject, type VectorSpace } from './vectors/vectors.ts';

/** Fusion needs to see further down each list than the caller does. */
const FUSION_DEPTH = 50;

/** Of items with one key, the first stands for all. */
function fuse<Item>(rankings: Item[][], keyOf: (item: Item) => string, limit: number): { item: Item; score: number }[] {
  const byKey = new Map(
    rankings
      .flat()
      .reverse()
      .map((item) => [keyOf(item), item]),
  );
  return fuseRanks(rankings.map((ranking) => [...new Set(ranking.map(keyOf))]))
    .slice(0, limit)
    .map(({ item: key, score }) => ({ item: byKey.get(key) as Item, score }));
}

export function createRecall(
  database: Database,
  embedder: Embedder | null,
): Pick<KnowledgeBase, 'recallPassages' | 'recallFindings' | 'termWeights'> {
  const { db } = database;
  const once = remembering<true>(1);
  const embedQuery = embedder && queryEmbedder(embedder);
  // A page's passages never change, and a run asks about the same pages many times.
  const extents = remembering<Extent>(16);

  const indexed = (log?: Logger): Promise<true> => once('indexed', () => finishIndexing(db, log).then(() => true));

  async function extentFor(scope: Scope, log: Logger): Promise<Extent> {
    await indexed(log);
    return extents(JSON.stringify(scope), () => extentOf(db, scope));
  }

  async function near(
    { text, scope, limit }: RecallQuery,
    { kind, visible }: Pick<VectorSpace, 'kind' | 'visible'>,
    context: CallContext,
  ): Promise<Subject[]> {
    if (!embedder || !embedQuery || !text.trim()) return [];
    const space = { model: embedder.name, kind, visible, narrow: scope.kind === 'pages' };
    if (!(await holdsVectors(db, space))) return [];
    const vector = await embedQuery(text, context);
    return vector ? nearest(database, space, vector, limit) : [];
  }

  const deepened = (query: RecallQuery): RecallQuery => ({ ...query, limit: Math.max(query.limit, FUSION_DEPTH) });

  return {
    termWeights: (terms) => retryOnDisconnect(() => indexed().then(() => termWeights(db, terms))),

    recallPassages: (query, context) =>
      retryOnDisconnect(async () => {
        const extent = await extentFor(query.scope, context.log);
        const subjects = await near(deepened(query), { kind: 'passage', visible: inScope(query.scope) }, context);
        if (subjects.length === 0) return passagesByText(db, query, extent);

        const [pageIds, starts] = [subjects.map(({ pageId }) => pageId), subjects.map(({ start }) => start)];
        const loaded = await selectPassages(
          db,
          // A vector outlives a rebuild of the index, which may cut its page at other places.
          sql`${passages.id} = any(array(
            select (select id from ${passages} p where p.page_id = page and p.start_offset <= start
              order by p.start_offset desc limit 1)
            from unnest(${sql.param(pageIds)}::integer[], ${sql.param(starts)}::integer[]) as given (page, start)))`,
        );
        const byMeaning = subjects.flatMap(({ pageId, start }) =>
          loaded.filter((passage) => passage.pageId === pageId && passage.start <= start && start < passage.end),
        );
        const byText = await passagesByText(db, deepened(query), extent);
        return fuse([byText, byMeaning], spanKey, query.limit).map(({ item, score }) => ({ ...item, score }));
      }),

    recallFindings: (query, since, context) =>
      retryOnDisconnect(async () => {
        await indexed(context.log);
        const visible = visibleFindings(query.scope, since);
        const subjects = await near(deepened(query), { kind: 'finding', visible }, context);
        if (subjects.length === 0) return findingsByText(db, query, since);

        const ids = subjects.flatMap(({ findingId }) => findingId ?? []);
        const byMeaning = await selectFindings(db, among(findings.id, ids));
        byMeaning.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
        const byText = await findingsByText(db, deepened(query), since);
        return fuse([byText, byMeaning], spanKey, query.limit).map(({ item }) => item);
      }),
  };
}
