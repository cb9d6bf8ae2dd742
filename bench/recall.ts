// Recall time by text and by vector, and agreement with exhaustive BM25, on a generated collection.
//   npm run bench:recall -- PASSAGES [--url DATABASE_URL | --home FOLDER] [--no-vectors]
// Give each size its own database or folder. It stays loaded, so a second run only measures.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { crc32 } from 'node:zlib';
import { count, eq, gt, not, sql } from 'drizzle-orm';
import pLimit from 'p-limit';
import { pages } from '../drizzle/pages.ts';
import { embeddings, passages } from '../drizzle/recall.ts';
import { openDatabase } from '../src/database/connect.ts';
import { batches } from '../src/domain/batches.ts';
import type { RecalledPassage } from '../src/domain/knowledge.ts';
import type { CallContext, Embedder } from '../src/domain/providers.ts';
import { sum } from '../src/domain/usage.ts';
import { createKnowledgeBase, type KnowledgeStore } from '../src/knowledge/knowledge-base.ts';
import { ensureVectorIndexes } from '../src/knowledge/vectors/vectors.ts';
import { inverseFrequency, saturation } from '../src/text/rank.ts';
import { splitPassages } from '../src/text/sentences.ts';
import { STOP_WORDS, termsOf } from '../src/text/terms.ts';
import { generatePage, PASSAGES_A_PAGE, pick, seeded } from './zipf-text.ts';

const QUERIES = 200;
const TOP = 20;
const DIMENSIONS = 768;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { url: { type: 'string' }, home: { type: 'string' }, 'no-vectors': { type: 'boolean' } },
});
const size = Number(positionals[0] ?? 10_000);
const pageCount = Math.ceil(size / PASSAGES_A_PAGE);
const log = { debug() {}, info() {}, warn: console.error, error: console.error };
const context: CallContext = { signal: new AbortController().signal, log, spend() {}, warn: console.error };
const home = values.home ?? join(tmpdir(), `deep-research-recall-${size}`);
const database = await openDatabase({ url: values.url, home, idleSeconds: 5, log });
const { db } = database;

/** Each query is 2 to 8 words of one passage, drawn as they occur, so common words are common in queries too. */
const random = seeded(2 ** 30);
const queries = Array.from({ length: QUERIES }, () => {
  const page = generatePage(Math.floor(random() * pageCount));
  const { start, end } = pick(splitPassages(page.text, page.format), random);
  const passage = page.text.slice(start, end);
  const words = (passage.match(/\b[a-z]+/g) ?? []).filter((word) => !STOP_WORDS.has(word));
  const text = Array.from({ length: 2 + Math.floor(random() * 7) }, () => pick(words, random)).join(' ');
  return { text, passage, title: page.title };
});

/** A topic's direction, a page's and a passage's, added up. A query is its passage's vector with noise. */
function vectorOf(...parts: string[]): number[] {
  const vector = new Array<number>(DIMENSIONS).fill(0);
  for (const part of parts) {
    const next = seeded(crc32(part));
    for (let dimension = 0; dimension < DIMENSIONS; dimension++) (vector[dimension] as number) += next() - 0.5;
  }
  return vector;
}
const embedder: Embedder = {
  name: 'generated',
  embed: async (texts, purpose) =>
    texts.map((text) => {
      const query = purpose === 'query' ? queries[Number.parseInt(text, 10)] : undefined;
      const embedded = query ? `${query.title}\n${query.passage}` : text;
      const title = embedded.slice(0, embedded.indexOf('\n'));
      return vectorOf(title.replace(/\D/g, ''), title, embedded, ...(query ? [text] : []));
    }),
};

async function stage(name: string, work: () => Promise<unknown>): Promise<void> {
  const started = performance.now();
  await work();
  console.error(`${name} in ${((performance.now() - started) / 1000).toFixed(1)} s`);
}

/** One batch is prepared while the database works on the other. */
const twoAtOnce = pLimit(2);

async function load(): Promise<void> {
  const foreign = await db.$count(pages, not(sql`${pages.url} like 'https://topic-%.example/%'`));
  if (foreign > 0 || (await db.$count(pages)) > pageCount) throw new Error('Give each size a database of its own.');
  // The vector index is built afterwards, which is several times faster than keeping it up to date.
  const loader = createKnowledgeBase({ ...database, hasPgvector: database.hasPgvector && database.embedded }, embedder);
  const stored = await db.select({ url: pages.url }).from(pages).where(eq(pages.indexed, true));
  const held = new Set(stored.map(({ url }) => Number(url.split('/').at(-1))));
  const missing = Array.from({ length: pageCount }, (_, number) => number).filter((number) => !held.has(number));
  if (missing.length > 0) {
    await stage('Stored the pages', async () => {
      await twoAtOnce.map(batches(missing, 250), async (batch) => {
        await loader.savePages(batch.map(generatePage), null);
      });
      await db.execute(sql`analyze`);
    });
  }
  if (values['no-vectors']) return;
  const [embedded] = await db.select({ rows: count() }).from(embeddings);
  if (embedded?.rows !== (await db.$count(passages))) {
    const ids = (await db.select({ id: pages.id }).from(pages)).map(({ id }) => id);
    await stage('Stored the vectors', () =>
      twoAtOnce.map(batches(ids, 200), (some) => loader.embedPages(some, context)),
    );
    await db.execute(sql`analyze ${embeddings}`);
  }
  await stage('Had the vector index', () => ensureVectorIndexes(database));
}

async function measure(
  knowledge: KnowledgeStore,
  texts: string[],
  atOnce = 1,
): Promise<{ found: RecalledPassage[][]; p50Ms: number; p95Ms: number }> {
  const ask = (text: string): Promise<RecalledPassage[]> =>
    knowledge.recallPassages({ text, scope: { kind: 'public' }, limit: TOP }, context);
  // Opens the connection and compiles the code. These are not among the timed queries.
  for (let number = 0; number < 20; number++) await ask(generatePage(number).title);
  const [found, times] = [[] as RecalledPassage[][], [] as number[]];
  for (const some of batches(texts, atOnce)) {
    const started = performance.now();
    found.push(...(await Promise.all(some.map(ask))));
    times.push(performance.now() - started);
  }
  times.sort((a, b) => a - b);
  const percentile = (share: number): number => Number(times[Math.ceil(share * times.length) - 1]?.toFixed(1));
  return { found, p50Ms: percentile(0.5), p95Ms: percentile(0.95) };
}

/** For each query, the share of the true top that was found. Scores every passage, and never reads the index. */
async function agreements(found: RecalledPassage[][]): Promise<number[]> {
  const holders = new Map(queries.flatMap(({ text }) => termsOf(text)).map((term) => [term, [] as number[]]));
  const [lengths, places] = [[] as number[], new Map<string, number>()];
  for (let last: number | undefined = 0; last !== undefined; ) {
    const { id, pageId, start, terms } = passages;
    const after: number = last;
    const rows = await db
      .select({ id, pageId, start, terms })
      .from(passages)
      .where(gt(id, after))
      .orderBy(id)
      .limit(5000);
    for (const row of rows) {
      const words = row.terms.split(' ');
      for (const word of words) holders.get(word)?.push(lengths.length);
      places.set(`${row.pageId}:${row.start}`, lengths.push(words.length) - 1);
    }
    last = rows.at(-1)?.id;
  }
  const meanLength = sum(lengths) / lengths.length;
  return queries.map(({ text }, number) => {
    const scores = new Float64Array(lengths.length);
    for (const term of new Set(termsOf(text))) {
      const counts = new Map<number, number>();
      for (const place of holders.get(term) ?? []) counts.set(place, (counts.get(place) ?? 0) + 1);
      const weight = inverseFrequency(counts.size, lengths.length);
      for (const [place, times] of counts) {
        (scores[place] as number) += weight * saturation(times, (lengths[place] as number) / meanLength);
      }
    }
    const best = scores.filter(Boolean).sort().slice(-TOP);
    // A passage that ties with the last of the top is as good as it.
    const good = ({ pageId, start }: RecalledPassage): boolean =>
      (scores[places.get(`${pageId}:${start}`) ?? -1] ?? 0) >= (best[0] as number) - 1e-9;
    return (found[number] ?? []).filter(good).length / best.length;
  });
}

const percent = (shares: number[]): number => Number(((100 * sum(shares)) / shares.length).toFixed(1));

async function byText(): Promise<object> {
  const texts = queries.map(({ text }) => text);
  const { found, ...times } = await measure(createKnowledgeBase(database, null), texts);
  const shares = await agreements(found);
  const { found: _, ...fourAtOnce } = await measure(createKnowledgeBase(database, null), texts, 4);
  return { ...times, fourAtOnce, top20AgreementPercent: percent(shares), worstQueryPercent: 100 * Math.min(...shares) };
}

async function byVector(): Promise<object> {
  // No passage has such a word, so only the vectors answer.
  const texts = queries.map((_, number) => `${number}th`);
  const { found, ...times } = await measure(createKnowledgeBase(database, embedder), texts);
  const hits = queries.map(({ passage }, number) => Number(found[number]?.some(({ text }) => text === passage)));
  return { ...times, search: database.hasPgvector ? 'hnsw' : 'exact', targetFoundPercent: percent(hits) };
}

await load();
const result = {
  database: database.embedded ? 'embedded' : 'server',
  passages: await db.$count(passages),
  text: await byText(),
  vector: values['no-vectors'] ? null : await byVector(),
};
console.log(JSON.stringify(result));
await database.close();
