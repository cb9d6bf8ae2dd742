// Gets vectors from the embedder, each text once, and stores them.
import { and, eq, isNull, notExists, type SQL, sql } from 'drizzle-orm';
import { pages } from '../../../drizzle/pages.ts';
import { embeddings, passages } from '../../../drizzle/recall.ts';
import { findings } from '../../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../../database/connect.ts';
import { batches } from '../../domain/batches.ts';
import { messageOf, ResearchError } from '../../domain/errors.ts';
import type { CallContext, Embedder } from '../../domain/providers.ts';
import { finishIndexing } from '../pages.ts';
import { searchableText } from '../recall-findings.ts';
import { among, type Queries, rowsOf, sha256, writing } from '../sql.ts';
import { ensureVectorIndexes, quantise, type Subject, sketchOf } from './vectors.ts';

const BATCH_TEXTS = 100;
const BATCH_PAGES = 200;

type Stored = { sketch: string; vector: Buffer };

/** Undefined, with a warning, when the embedder fails. Only an abort is thrown. */
export async function tryEmbedding(
  embedder: Embedder,
  texts: string[],
  purpose: 'query' | 'document',
  context: CallContext,
): Promise<number[][] | undefined> {
  try {
    const vectors = await embedder.embed(texts, purpose, context);
    if (vectors.length === texts.length && vectors.every((vector) => vector.length > 0)) return vectors;
    throw new ResearchError(
      'failed',
      'provider-bad-reply',
      `It did not give one vector for each of ${texts.length} texts.`,
    );
  } catch (error) {
    context.signal.throwIfAborted();
    context.warn({
      code: 'embedding-failed',
      message: `Embedding with ${embedder.name} failed, so recall goes by words alone. ${messageOf(error)} If only embedding fails, set EMBEDDING_MODEL to another model, or to off.`,
    });
    return undefined;
  }
}

async function knownVectors(db: Queries, model: string, hashes: string[]): Promise<Map<string, Stored>> {
  const rows = await rowsOf<Stored & { hash: string }>(
    db,
    sql`
      select distinct on (text_hash) text_hash as hash, sketch, vector from ${embeddings}
      where model = ${model} and ${among(embeddings.textHash, hashes)}`,
  );
  return new Map(rows.map((row) => [row.hash, row]));
}

/** Subjects that have been forgotten meanwhile are left out. */
async function storeVectors(
  { db }: Database,
  model: string,
  list: (Subject & Stored & { hash: string })[],
): Promise<void> {
  const given = list.map(({ pageId, start, findingId, hash, sketch, vector }) => {
    return { page: pageId, start, finding: findingId, hash, sketch, vector: `\\x${vector.toString('hex')}` };
  });
  await writing(db, (tx) =>
    tx.execute(sql`
      insert into ${embeddings} (model, page_id, start_offset, finding_id, text_hash, sketch, vector)
      select ${model}, page, start, finding, hash, sketch, vector from json_to_recordset(${JSON.stringify(given)})
        as given (page integer, start integer, finding integer, hash text, sketch varbit, vector bytea)
      where exists (select from ${pages} where id = page)
        and (finding is null or exists (select from ${findings} where id = finding))
      on conflict do nothing`),
  );
}

/** False when the embedder failed. What was embedded before that is kept. */
async function embedAll(
  database: Database,
  embedder: Embedder,
  subjects: (Subject & { text: string })[],
  context: CallContext,
): Promise<boolean> {
  if (subjects.length > 0) await retryOnDisconnect(() => ensureVectorIndexes(database));
  for (const batch of batches(subjects, BATCH_TEXTS)) {
    const hashed = batch.map((subject) => ({ ...subject, hash: sha256(subject.text) }));
    const texts = new Map(hashed.map(({ hash, text }) => [hash, text]));
    const known = await retryOnDisconnect(() => knownVectors(database.db, embedder.name, [...texts.keys()]));
    for (const hash of known.keys()) texts.delete(hash);

    const vectors = texts.size > 0 ? await tryEmbedding(embedder, [...texts.values()], 'document', context) : [];
    if (!vectors) return false;
    for (const [place, hash] of [...texts.keys()].entries()) {
      const vector = vectors[place] as number[];
      known.set(hash, { sketch: sketchOf(vector), vector: quantise(vector) });
    }
    const list = hashed.map((subject) => ({ ...subject, ...(known.get(subject.hash) as Stored) }));
    await retryOnDisconnect(() => storeVectors(database, embedder.name, list));
  }
  return true;
}

const withoutVector = (db: Queries, { name }: Embedder, ...subject: SQL[]): SQL =>
  notExists(
    db
      .select({ model: embeddings.model })
      .from(embeddings)
      .where(and(eq(embeddings.model, name), ...subject)),
  );

export async function embedFindings(
  database: Database,
  embedder: Embedder,
  runId: string,
  context: CallContext,
): Promise<void> {
  const { db } = database;
  const { id: findingId, pageId, start, claim } = findings;
  const unembedded = withoutVector(db, embedder, eq(embeddings.findingId, findingId));
  const waiting = await retryOnDisconnect(() =>
    db
      .select({ findingId, pageId, start, claim, context: findings.context })
      .from(findings)
      .innerJoin(pages, eq(pages.id, pageId))
      .where(and(eq(findings.runId, runId), isNull(pages.owner), unembedded)),
  );
  const subjects = waiting.map((finding) => ({ ...finding, text: searchableText(finding) }));
  await embedAll(database, embedder, subjects, context);
}

export async function embedPages(
  database: Database,
  embedder: Embedder,
  ids: number[],
  context: CallContext,
): Promise<void> {
  const { db } = database;
  await retryOnDisconnect(() => finishIndexing(db, context.log));
  const { pageId, start, text } = passages;
  const atPassage = [eq(embeddings.pageId, pageId), eq(embeddings.start, start), isNull(embeddings.findingId)];
  for (const batch of batches(ids, BATCH_PAGES)) {
    const waiting = await retryOnDisconnect(() =>
      db
        .select({ pageId, start, text, title: pages.title })
        .from(passages)
        .innerJoin(pages, eq(pages.id, pageId))
        .where(and(among(pageId, batch), withoutVector(db, embedder, ...atPassage))),
    );
    const subjects = waiting.map((row) => ({ ...row, findingId: null, text: `${row.title}\n${row.text}` }));
    if (!(await embedAll(database, embedder, subjects, context))) return;
  }
}
