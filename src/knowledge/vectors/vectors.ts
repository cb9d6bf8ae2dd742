// How vectors are stored and searched: the nearest by their signs, then re-ranked by cosine.
import { and, eq, isNotNull, isNull, type SQL, sql } from 'drizzle-orm';
import { pages } from '../../../drizzle/pages.ts';
import { embeddings, SKETCH_BITS } from '../../../drizzle/recall.ts';
import { findings, runs } from '../../../drizzle/runs.ts';
import { type Database, withMigrationLock } from '../../database/connect.ts';
import { type Queries, rowsOf } from '../sql.ts';

/** How many of the nearest sketches are re-ranked. */
const SHORTLIST = 200;
/** How widely the index is searched: pgvector's most. Among a million vectors, a narrower search misses many. */
const SEARCH_WIDTH = 1000;
const VECTOR_INDEXES = { embeddings_near_passages: 'is null', embeddings_near_findings: 'is not null' };

export type Subject = Pick<typeof embeddings.$inferSelect, 'pageId' | 'start' | 'findingId'>;

/** One model's vectors of one kind. `visible` is a condition on `pages` and, for findings, on `runs`. */
export interface VectorSpace {
  model: string;
  kind: 'passage' | 'finding';
  visible: SQL | undefined;
  /** So few are likely to be visible that the index would not help. */
  narrow: boolean;
}

/** A longer vector is folded onto itself, and a shorter one padded, so that one index serves every model. */
export function sketchOf(vector: number[]): string {
  const digits = Buffer.alloc(SKETCH_BITS, '0');
  for (let bit = 0; bit < SKETCH_BITS; bit++) {
    let sum = 0;
    for (let dimension = bit; dimension < vector.length; dimension += SKETCH_BITS) sum += vector[dimension] as number;
    if (sum > 0) (digits[bit] as number)++;
  }
  return digits.toString();
}

export function quantise(vector: number[]): Buffer {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return Buffer.from(vector.map((value) => Math.round((127 * value) / largest)));
}

/** The cosine, but for the query's own length, which is the same for all. */
function closeness(query: number[], stored: Buffer): number {
  let [product, squares] = [0, 0];
  new Int8Array(stored.buffer, stored.byteOffset, stored.length).forEach((value, dimension) => {
    product += value * (query[dimension] ?? 0);
    squares += value * value;
  });
  return product / Math.sqrt(squares);
}

/** Call it before storing vectors: the index is cheapest to make while the table is empty. */
export async function ensureVectorIndexes({ db, hasPgvector }: Database): Promise<void> {
  if (!hasPgvector) return;
  for (const [name, findingId] of Object.entries(VECTOR_INDEXES)) {
    const missing = await rowsOf(db, sql`select where to_regclass(${`deep_research.${name}`}) is null`);
    if (missing.length === 0) continue;
    await withMigrationLock(db, (tx) =>
      tx.execute(sql`
        create index if not exists ${sql.identifier(name)} on ${embeddings}
        using hnsw (sketch bit_hamming_ops) where finding_id ${sql.raw(findingId)}`),
    );
  }
}

function fromSpace({ model, kind, visible }: VectorSpace): SQL {
  const ofFindings = kind === 'finding';
  const withRuns = sql`join ${findings} on ${findings.id} = finding_id join ${runs} on ${runs.id} = run_id`;
  const ofKind = (ofFindings ? isNotNull : isNull)(embeddings.findingId);
  return sql`
    from ${embeddings} join ${pages} on ${pages.id} = ${embeddings.pageId} ${ofFindings ? withRuns : sql``}
    where ${and(eq(embeddings.model, model), ofKind, visible)}`;
}

export const holdsVectors = async (db: Queries, space: VectorSpace): Promise<boolean> =>
  (await rowsOf(db, sql`select ${fromSpace(space)} limit 1`)).length > 0;

/** Best first. What points away from the query is left out. */
export async function nearest(
  { db, hasPgvector }: Database,
  space: VectorSpace,
  query: number[],
  limit: number,
): Promise<Subject[]> {
  const sketch = sql`${sketchOf(query)}::bit(${sql.raw(String(SKETCH_BITS))})`;
  const wanted = Math.max(SHORTLIST, limit);
  const shortlist = (on: Queries, distance: SQL): Promise<(Subject & { vector: Buffer })[]> =>
    rowsOf(
      on,
      sql`
        select ${embeddings.pageId} as "pageId", ${embeddings.start} as start, finding_id as "findingId", vector
        ${fromSpace(space)} order by ${distance} limit ${wanted}`,
    );
  const byIndex = (): ReturnType<typeof shortlist> =>
    db.transaction(async (tx) => {
      // Without an iterative scan, filters apply only after the index has stopped looking.
      await tx.execute(sql`
        select set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', ${SEARCH_WIDTH}, true)`);
      return shortlist(tx, sql`sketch <~> ${sketch}`);
    });

  const indexed = hasPgvector && !space.narrow ? await byIndex() : [];
  const rows = indexed.length === wanted ? indexed : await shortlist(db, sql`bit_count(sketch # ${sketch})`);
  return rows
    .map(({ vector, ...subject }) => ({ subject, score: closeness(query, vector) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ subject }) => subject);
}
