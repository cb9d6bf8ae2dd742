import { sql } from 'drizzle-orm';
import fc from 'fast-check';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { nodes, steps } from '../../drizzle/runs.ts';
import { emptyOutcome } from '../../src/domain/result.ts';
import { type ForgetSelection, forget } from '../../src/knowledge/forget.ts';
import { createKnowledgeBase } from '../../src/knowledge/knowledge-base.ts';
import { bm25 } from '../../src/text/rank.ts';
import { freshDatabase } from '../support/database.ts';
import { callContext, contents, EVER, emptyTables, hit, page, search, storeRun, toyEmbedder } from './support.ts';

const { database, close } = await freshDatabase();
const { db } = database;
const knowledge = createKnowledgeBase(database, toyEmbedder());
afterAll(close);
beforeEach(() => emptyTables(database));

const forgetNow = (selection: ForgetSelection) => forget(database, selection, async () => true);
const everything = async () => JSON.stringify(await contents(database));
const storedUrls = async () =>
  (await db.execute(sql`select url from deep_research.pages order by url`)).rows.map(({ url }) => url);

/** A page in every place that it can reach, beside one that has to stay. */
async function storeSecret() {
  await knowledge.savePages([page('https://www.news.example/a', 'An older quillfeather story.')], null);
  const [secret, other] = await knowledge.savePages(
    [
      page('https://www.news.example/a', 'The quillfeather merger closed.'),
      page('https://othernews.example/', 'A merger.'),
    ],
    null,
  );
  const outcome = { ...emptyOutcome('completed'), report: secret.text };
  const quoting = await storeRun(database, [[secret], [other]], { outcome });
  await db.insert(steps).values({ runId: quoting, key: 'prose', value: secret.text });
  const refresh = await storeRun(database, [], { outcome, task: { kind: 'refresh', runId: quoting } });
  const hosted = await storeRun(database, [], { outcome: { ...outcome, visitedUrls: [secret.url] } });
  const innocent = await storeRun(database, [[other]]);
  await knowledge.saveSearch('web', search('deal'), [hit(other.url), hit(secret.url, secret.text)]);
  await knowledge.saveSearch('web', search('merger'), [hit(other.url)]);
  await knowledge.embedPages([secret.id, other.id], callContext());
  await knowledge.embedFindings(quoting, callContext());
  await knowledge.recallFindings({ text: 'merger', scope: { kind: 'public' }, limit: 5 }, EVER, callContext());
  return { other, innocent, lost: [quoting, refresh, hosted] };
}

test.each([{ urls: ['http://news.example/a/?utm_source=x'] }, { domains: ['https://News.example/'] }])(
  'leaves no trace of %o, and keeps the rest',
  async (selection) => {
    const { other, innocent, lost } = await storeSecret();
    const result = await forgetNow(selection);
    expect(result).toMatchObject({ deleted: true, searches: 1, runs: lost.map((runId) => ({ runId })) });
    expect(result.pages).toHaveLength(2);

    expect(await everything()).not.toMatch(/quillfeather|www\.news/);
    const left = await contents(database);
    expect(left.runs.join()).toContain(innocent);
    for (const table of ['snapshots', 'passages', 'embeddings', 'findings', 'searches'])
      expect(left[table]).toHaveLength(1);
    const query = { text: 'merger', scope: { kind: 'public' as const }, limit: 5 };
    expect(await knowledge.recallPassages(query, callContext())).toMatchObject([{ pageId: other.id }]);
  },
);

test('deletes nothing unless confirmed, nor more than was shown', async () => {
  await storeSecret();
  const before = await everything();
  const selection = { domains: ['news.example'] };
  expect(await forget(database, selection, async () => false)).toMatchObject({ deleted: false, searches: 1 });
  expect(await forget(database, { domains: ['none.example'] }, () => expect.unreachable())).toMatchObject({
    deleted: false,
  });
  expect(await everything()).toBe(before);

  const meanwhile = async () => Boolean(await knowledge.savePages([page('https://news.example/b', 'New.')], null));
  await expect(forget(database, selection, meanwhile)).rejects.toMatchObject({ code: 'store-changed' });
  expect(await storedUrls()).toHaveLength(4);
});

test('a run takes its searches and the pages that nothing else needs', async () => {
  const [earlier] = await knowledge.savePages([page('https://a.example/own', 'Earlier.')], null);
  const list = ['own', 'shared', 'added'].map((name) => page(`https://a.example/${name}`, `The ${name} page.`));
  const [own, shared, added] = await knowledge.savePages(list, null);
  await knowledge.keepPages([added.id]);
  const runId = await storeRun(database, [[own], [shared], [added]], { query: 'quillfeather?' });
  await db.insert(nodes).values({ runId, path: '1', query: 'quillfeather facts', goal: '', reach: 'web' });
  await knowledge.saveSearch('web', search('quillfeather facts'), [hit(own.url)]);
  await storeRun(database, [[shared]]);

  expect(await forgetNow({ runs: [runId.slice(0, 8)] })).toMatchObject({ pages: [{ url: own.url }], searches: 1 });
  expect(await everything()).not.toMatch(/quillfeather|own page/);
  expect(await knowledge.findPage(own.url, EVER)).toEqual(earlier);
});

test('an age spares old pages that a newer run quotes', async () => {
  const [old, quoted] = await knowledge.savePages(
    [page('https://a.example/', 'A.'), page('https://b.example/', 'B.')],
    null,
  );
  await knowledge.saveSearch('web', search('otters'), [hit(old.url)]);
  const runId = await storeRun(database, [[old]], { updatedAt: new Date('2020-01-01') });
  await db.execute(sql`update deep_research.pages set fetched_at = '2020-01-01'`);
  await db.execute(sql`update deep_research.searches set searched_at = '2020-01-01'`);
  await storeRun(database, [[quoted]]);
  await knowledge.savePages([page('https://c.example/', 'C.')], null);

  expect(await forgetNow({ olderThanDays: 30 })).toMatchObject({ runs: [{ runId }], searches: 1 });
  expect(await storedUrls()).toEqual(['https://b.example/', 'https://c.example/']);
});

test('a folder takes the files under it', async () => {
  const urls = ['file:///my%20docs/a.md', 'file:///my%20docs/sub/b.md', 'file:///my%20docs2/c.md'];
  await knowledge.savePages(
    urls.map((url) => page(url, 'One text.')),
    'local',
  );
  await forgetNow({ urls: ['/my docs/'] });
  expect(await storedUrls()).toEqual([urls[2]]);
  expect((await contents(database)).snapshots).toHaveLength(1);
});

test('refuses an empty or unclear selection, and a run that is going on', async () => {
  const running = await storeRun(database, [], { status: 'running' });
  const bad = [{}, { runs: [''] }, { runs: ['zz'] }, { urls: ['a.example'] }, { domains: [''] }, { olderThanDays: -1 }];
  for (const selection of bad) await expect(forgetNow(selection)).rejects.toMatchObject({ kind: 'usage' });
  await expect(forgetNow({ runs: [running] })).rejects.toThrow(`cancel ${running}`);
});

test('after any saving and forgetting, recall gives the BM25 scores of what is left', async () => {
  const word = fc.constantFrom('red', 'red', 'red', 'green', 'blue', 'teal');
  const documents = fc.array(fc.tuple(fc.array(word, { minLength: 1, maxLength: 9 }), fc.nat(2)), {
    minLength: 300,
    maxLength: 350,
  });
  const byWords = createKnowledgeBase(database, null);
  const property = fc.asyncProperty(fc.array(documents, { minLength: 2, maxLength: 3 }), async (rounds) => {
    await emptyTables(database);
    let left: [string[], number][] = [];
    for (const [round, list] of rounds.entries()) {
      const made = list.map(([words, site], i) =>
        page(`https://s${site}.example/${round}/${i}`, words.join(' '), { title: '' }),
      );
      await byWords.savePages(made, null);
      await forgetNow({ domains: [`s${round}.example`] });
      left = [...left, ...list].filter(([, site]) => site !== round);
    }
    const found = await byWords.recallPassages(
      { text: 'red teal', scope: { kind: 'public' }, limit: 2000 },
      callContext(),
    );
    const expected = bm25(
      ['red', 'teal'],
      left.map(([words]) => words),
    );
    expect(found.map(({ score }) => score.toFixed(9))).toEqual(
      expected
        .filter(Boolean)
        .sort((a, b) => b - a)
        .map((score) => score.toFixed(9)),
    );
    await forgetNow({ olderThanDays: 0 });
    expect(Object.values(await contents(database)).flat()).toEqual([]);
  });
  await fc.assert(property, { seed: 4, numRuns: 2, endOnFailure: true });
});
