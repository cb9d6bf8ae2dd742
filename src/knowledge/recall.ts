// Hybrid recall: the best by words and the nearest by meaning, fused by rank.
import { sql } from 'drizzle-orm';
import { passages } from '../../drizzle/recall.ts';
import { findings } from '../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../database/connect.ts';
import type { KnowledgeBase, RecallQuery, Scope } from '../domain/knowledge.ts';
import type { CallContext, Embedder } from '../domain/providers.ts';
import { fuseRanks } from '../text/rank.ts';
import { finishIndexing } from './pages.ts';
import { findingsByText, selectFindings, spanKey, visibleFindings } from './recall-findings.ts';
import { type Extent, extentOf, passagesByText, selectPassages } from './recall-passages.ts';
import { among, inScope } from './sql.ts';
import { tryEmbedding } from './vectors/embedding.ts';
import { holdsVectors, nearest, type Subject, type VectorSpace } from './vectors/vectors.ts';

/** Fusion needs to see further down each list than the caller does. */
const FUSION_DEPTH = 50;

/** Keeps the latest results. A failure or an `undefined` is not kept. */
function remembering<Value>(size: number): (key: string, compute: () => Promise<Value>) => Promise<Value> {
  const kept = new Map<string, Value>();
  return async (key, compute) => {
    const value = kept.get(key) ?? (await compute());
    kept.delete(key);
    if (value !== undefined) kept.set(key, value);
    if (kept.size > size) kept.delete(kept.keys().next().value as string);
    return value;
  };
}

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
): Pick<KnowledgeBase, 'recallPassages' | 'recallFindings'> {
  const { db } = database;
  const once = remembering<true>(1);
  const queryVectors = remembering<number[] | undefined>(500);
  // A page's passages never change, and a run asks about the same pages many times.
  const extents = remembering<Extent>(16);

  async function extentFor(scope: Scope): Promise<Extent> {
    await once('indexed', () => finishIndexing(db).then(() => true));
    return extents(JSON.stringify(scope), () => extentOf(db, scope));
  }

  async function near(
    { text, scope, limit }: RecallQuery,
    { kind, visible }: Pick<VectorSpace, 'kind' | 'visible'>,
    context: CallContext,
  ): Promise<Subject[]> {
    if (!embedder || !text.trim()) return [];
    const space = { model: embedder.name, kind, visible, narrow: scope.kind === 'pages' };
    if (!(await holdsVectors(db, space))) return [];
    const vector = await queryVectors(text, async () => (await tryEmbedding(embedder, [text], 'query', context))?.[0]);
    return vector ? nearest(database, space, vector, limit) : [];
  }

  const deepened = (query: RecallQuery): RecallQuery => ({ ...query, limit: Math.max(query.limit, FUSION_DEPTH) });

  return {
    recallPassages: (query, context) =>
      retryOnDisconnect(async () => {
        const extent = await extentFor(query.scope);
        const subjects = await near(deepened(query), { kind: 'passage', visible: inScope(query.scope) }, context);
        if (subjects.length === 0) return passagesByText(db, query, extent);

        const [pageIds, starts] = [subjects.map(({ pageId }) => pageId), subjects.map(({ start }) => start)];
        const loaded = await selectPassages(
          db,
          sql`(${passages.pageId}, ${passages.start}) in (
            select * from unnest(${sql.param(pageIds)}::integer[], ${sql.param(starts)}::integer[]))`,
        );
        const byMeaning = subjects.flatMap(({ pageId, start }) =>
          loaded.filter((passage) => passage.pageId === pageId && passage.start === start),
        );
        const byText = await passagesByText(db, deepened(query), extent);
        return fuse([byText, byMeaning], spanKey, query.limit).map(({ item, score }) => ({ ...item, score }));
      }),

    recallFindings: (query, since, context) =>
      retryOnDisconnect(async () => {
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
