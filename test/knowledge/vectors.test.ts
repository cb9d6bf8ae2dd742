import { sql } from 'drizzle-orm';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { ResearchError } from '../../src/domain/errors.ts';
import type { Scope } from '../../src/domain/knowledge.ts';
import type { Embedder } from '../../src/domain/providers.ts';
import { createKnowledgeBase, type KnowledgeStore } from '../../src/knowledge/knowledge-base.ts';
import { createLibrary } from '../../src/operations/library.ts';
import { freshDatabase } from '../support/database.ts';
import { requires } from '../support/requires.ts';
import { callContext, EVER, emptyTables, page, storeRun, toyEmbedder } from './support.ts';

const { database, close } = await freshDatabase();
afterAll(close);
beforeEach(() => emptyTables(database));

const PUBLIC: Scope = { kind: 'public' };
const texts = async (knowledge: KnowledgeStore, text: string, scope: Scope = PUBLIC, context = callContext()) =>
  (await knowledge.recallPassages({ text, scope, limit: 5 }, context)).map((passage) => passage.text);

async function store(knowledge: KnowledgeStore, list: string[], owner: string | null = null) {
  const made = list.map((text, i) => page(`https://a.example/${i}`, text));
  const ids = (await knowledge.savePages(made, owner)).map(({ id }) => id);
  await knowledge.embedPages(ids, callContext());
  return ids;
}

test.each([64, 768, 1536])('fuses meaning with words, for vectors of %i dimensions', async (dimensions) => {
  const knowledge = createKnowledgeBase(database, toyEmbedder('toy', dimensions));
  await store(knowledge, ['A car is quick.', 'An otter is dear.', 'A car is dear.', 'An otter swims.']);
  const [first, ...rest] = await texts(knowledge, 'dear automobile');
  expect(first).toBe('A car is dear.');
  expect(rest.sort()).toEqual(['A car is quick.', 'An otter is dear.']);
});

test("a passage with the query's words comes before a finding that is only the nearest", async () => {
  const knowledge = createKnowledgeBase(database, toyEmbedder());
  const [quoted] = await knowledge.savePages(
    [page('https://a.example/', 'A car.'), page('https://b.example/', 'An automobile.')],
    null,
  );
  await knowledge.embedFindings(await storeRun(database, [[quoted]]), callContext());
  const { matches } = await createLibrary(knowledge, async () => callContext()).recall('automobile', 5, {
    owner: 'local',
  });
  expect(matches.map(({ text }) => text)).toEqual(['An automobile.', 'A car.']);
});

test('embeds no text twice, and no query while the scope has no vectors', async () => {
  const embedder = toyEmbedder();
  const knowledge = createKnowledgeBase(database, embedder);
  await knowledge.savePages([page('https://b.example/', 'A car.')], null);
  await store(knowledge, ['An otter.', 'An otter.'], 'ann');
  await store(knowledge, ['An otter.', 'An otter.', 'An otter.'], 'ann');
  expect(await texts(knowledge, 'mustelid')).toEqual([]);
  expect(await texts(knowledge, 'mustelid', { kind: 'owner', owner: 'bob' })).toEqual([]);
  expect(embedder.texts).toEqual(['Untitled\nAn otter.']);

  for (const _ of [1, 2]) expect(await texts(knowledge, 'mustelid', { kind: 'owner', owner: 'ann' })).toHaveLength(3);
  expect(embedder.texts).toEqual(['Untitled\nAn otter.', 'mustelid']);
});

test("never compares one model's vectors with another's", async () => {
  const ids = await store(createKnowledgeBase(database, toyEmbedder('old')), ['A car.', 'An automobile show.']);
  const knowledge = createKnowledgeBase(database, toyEmbedder('new'));
  expect(await texts(knowledge, 'automobile')).toEqual(['An automobile show.']);
  await knowledge.embedPages(ids, callContext());
  expect(await texts(knowledge, 'automobile')).toEqual(['An automobile show.', 'A car.']);
  expect(await texts(knowledge, 'automobile', { kind: 'pages', pageIds: [ids[0]] })).toEqual(['A car.']);
});

test("embeds a run's findings on public pages only, and finds them by meaning", async () => {
  const embedder = toyEmbedder();
  const knowledge = createKnowledgeBase(database, embedder);
  const [open] = await knowledge.savePages([page('https://a.example/', 'A car is quick.')], null);
  const [own] = await knowledge.savePages([page('file:///plan.md', 'The merger closes.')], 'ann');
  const found = (scope: Scope) =>
    knowledge.recallFindings({ text: 'automobile', scope, limit: 5 }, EVER, callContext());

  await knowledge.embedFindings(
    await storeRun(database, [[open], [own]], { owner: 'ann', private: true }),
    callContext(),
  );
  expect(await found(PUBLIC)).toEqual([]);
  await knowledge.embedFindings(await storeRun(database, [[open]]), callContext());
  expect(await found({ kind: 'owner', owner: 'ann' })).toMatchObject([{ claim: open.text }]);
  expect(embedder.texts).toEqual(['Untitled\nA car is quick.', 'automobile']);
});

test.each<[string, Embedder['embed']]>([
  ['a bad key', () => Promise.reject(new ResearchError('fatal', 'bad-key', 'The key is wrong.'))],
  ['too few vectors', async () => []],
])('%s is a warning, and words still work', async (_, embed) => {
  await store(createKnowledgeBase(database, toyEmbedder()), ['A car.']);
  const knowledge = createKnowledgeBase(database, { name: 'toy', embed });
  const context = callContext();
  const [added] = await knowledge.savePages([page('https://b.example/', 'An otter.')], null);
  await knowledge.embedPages([added.id], context);
  expect(await texts(knowledge, 'otter', PUBLIC, context)).toEqual(['An otter.']);
  expect(context.warnings.map(({ code }) => code)).toEqual(['embedding-failed', 'embedding-failed']);
  await expect(texts(knowledge, 'otter', PUBLIC, callContext(AbortSignal.abort('stop')))).rejects.toBe('stop');
});

test('an embedder that never answers is waited for once, and words answer with a warning', async () => {
  await store(createKnowledgeBase(database, toyEmbedder()), ['An otter.']);
  const signals: AbortSignal[] = [];
  const knowledge = createKnowledgeBase(database, {
    name: 'toy',
    embed: (_texts, _purpose, { signal }) => new Promise(() => signals.push(signal)),
  });
  for (const query of ['otter', 'otters']) {
    const context = callContext();
    expect(await texts(knowledge, query, PUBLIC, context)).toEqual(['An otter.']);
    expect(context.warnings).toMatchObject([
      { code: 'embedding-failed', message: expect.stringContaining('5 seconds') },
    ]);
  }
  expect(signals).toMatchObject([{ aborted: true }]);
});

test('a vector still finds its text when the page has been cut at other places', async () => {
  const knowledge = createKnowledgeBase(database, toyEmbedder());
  await store(knowledge, ['A car.']);
  await database.db.execute(sql`update deep_research.embeddings set start_offset = 2`);
  expect(await texts(knowledge, 'automobile')).toEqual(['A car.']);
});

const pgvector = requires('pgvector');
describe.each([
  ['the embedded host', ''],
  ['a server', pgvector],
])("pgvector's index on %s", (_, server) => {
  test.skipIf(server === undefined)('is made, and finds the nearest behind many that are out of scope', async () => {
    const fresh = await freshDatabase(server);
    try {
      const knowledge = createKnowledgeBase(fresh.database, toyEmbedder());
      const many = (text: string) => Array.from({ length: 210 }, (_, i) => `${text} ${i}.`);
      await store(knowledge, many('Car'), 'ann');
      await store(knowledge, [...many('Otter'), 'A car and an otter.']);
      expect(await texts(knowledge, 'automobile')).toEqual(['A car and an otter.']);
      const { rows } = await fresh.database.db.execute(sql`select from pg_indexes where indexdef like '%USING hnsw%'`);
      expect(rows).toHaveLength(2);
    } finally {
      await fresh.close();
    }
  });
});
