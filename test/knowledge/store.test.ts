import { sql } from 'drizzle-orm';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import type { Scope } from '../../src/domain/knowledge.ts';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { createKnowledgeBase } from '../../src/knowledge/knowledge-base.ts';
import { createLibrary } from '../../src/operations/library.ts';
import { freshDatabase } from '../support/database.ts';
import { INFLECTED } from './inflected.ts';
import { callContext, contents, EVER, emptyTables, hit, page, search, storeRun } from './support.ts';

const { database, close } = await freshDatabase();
const knowledge = createKnowledgeBase(database, null);
afterAll(close);
beforeEach(() => emptyTables(database));

const PUBLIC: Scope = { kind: 'public' };
const tomorrow = () => new Date(Date.now() + 86_400_000);
const recall = (text: string, scope: Scope = PUBLIC, limit = 10) =>
  knowledge.recallPassages({ text, scope, limit }, callContext());
const urlsFor = async (text: string, scope?: Scope) => (await recall(text, scope)).map(({ url }) => url);

describe('pages', () => {
  test('are found under any spelling of their URL, while fresh', async () => {
    const [saved] = await knowledge.savePages([page('https://www.a.example/x/?b=2&a=1', 'Otters.')], null);
    for (const url of ['http://A.example/x?a=1&b=2#top', 'https://a.example:443/x?utm_source=z&a=1&b=2&gclid=1']) {
      expect(await knowledge.findPage(url, EVER)).toEqual(saved);
    }
    for (const url of ['https://a.example/X?a=1&b=2', 'https://a.example/x?a=1', 'https://a.example/x?a=1&b=2#/app']) {
      expect(await knowledge.findPage(url, EVER)).toBeUndefined();
    }
    expect(await knowledge.findPage(saved.url, tomorrow())).toBeUndefined();
  });

  test('keep every version, and only the newest is searched', async () => {
    const url = 'https://a.example/';
    const [first] = await knowledge.savePages([page(url, 'Otters cost ten.')], null);
    const before = await knowledge.version(PUBLIC);
    const [second] = await knowledge.savePages([page(url, 'Otters cost twenty.')], null);
    expect(await knowledge.getPages([second.id, 999_999, first.id])).toEqual([second, first]);
    expect(await recall('otters ten', PUBLIC, 1)).toMatchObject([{ pageId: second.id }]);
    expect(await recall('otters', { kind: 'pages', pageIds: [first.id] })).toMatchObject([{ pageId: first.id }]);
    expect(await knowledge.version(PUBLIC)).not.toBe(before);

    const [again] = await knowledge.savePages([page(url, 'Otters cost ten.')], null);
    expect(again.id).toBe(first.id);
    expect(again.fetchedAt > first.fetchedAt).toBe(true);
    expect(await knowledge.findPage(url, EVER)).toEqual(again);
    expect(await knowledge.version(PUBLIC)).toBe(before);
  });

  test('that were attached under one name are all found', async () => {
    const attached = (text: string) => page('attachment:notes.md', text);
    await knowledge.savePages([attached('Otters float.')], 'ann');
    await knowledge.savePages([attached('Otters dive.'), attached('Otters sleep.')], 'ann');
    expect(await recall('otters', { kind: 'owner', owner: 'ann' })).toHaveLength(3);
  });

  test('may repeat in one call, and copies share a snapshot', async () => {
    const [a, b] = ['https://a.example/', 'https://b.example/'];
    const saved = await knowledge.savePages([page(a, 'One.'), page(b, 'One.'), page(a, 'One.'), page(a, 'Two.')], null);
    expect(saved.map(({ text }) => text)).toEqual(['One.', 'One.', 'One.', 'Two.']);
    expect(saved[2].id).toBe(saved[0].id);
    expect((await knowledge.findPage(a, EVER))?.text).toBe('Two.');
    expect((await contents(database)).snapshots).toHaveLength(2);
  });

  test('hold awkward text and a 3 kB URL, with right offsets after emoji', async () => {
    const text = `${'😀 Smile at \\u0000 and "{x}". '.repeat(80)}\n\n# Prices\n\nA quokka 🦘 costs 12 dollars. The end.`;
    const url = `https://a.example/${Array.from({ length: 600 }, (_, i) => (i * 7919).toString(36)).join('/')}`;
    const [saved] = await knowledge.savePages([page(url, text, { title: 'A\0\ud800', publishedAt: 'soon' })], null);
    expect(await knowledge.findPage(url, EVER)).toMatchObject({ text, title: 'A\ufffd', publishedAt: null });
    const [found] = await recall('quokka');
    expect(text.slice(found.start, found.end)).toBe(found.text);

    await storeRun(database, [[saved, 'A quokka 🦘 costs 12 dollars.']], { query: 'What does it cost?' });
    const { rows } = await database.db.execute(sql`select question, quote, url from deep_research.research_data`);
    expect(rows).toEqual([{ question: 'What does it cost?', quote: 'A quokka 🦘 costs 12 dollars.', url }]);
  });

  test('of 2 MB are searched to their end', async () => {
    const text = `${'Rivers run down to the sea. Clouds bring the water back.\n\n'.repeat(36_000)}The axolotl is 23 cm long.`;
    await knowledge.savePages([page('https://a.example/', text)], null);
    expect(await recall('axolotl')).toMatchObject([{ end: text.length }]);
  });

  test('are indexed once, whoever saves them at the same time', async () => {
    const list = Array.from({ length: 30 }, (_, i) => page(`https://a.example/${i}`, `Shared words, and word${i}.`));
    // Each has its own handle, as separate processes do.
    const savers = Array.from({ length: 6 }, (_, i) =>
      createKnowledgeBase({ ...database }, null).savePages(i % 2 ? list : list.toReversed(), null),
    );
    await Promise.all(savers);
    expect(await recall('shared', PUBLIC, 100)).toHaveLength(30);
    expect((await knowledge.termWeights(['word7'])).get('word7')).toBeCloseTo(Math.log(1 + 29.5 / 1.5));
  });

  test('that are saved at the same time each come back to their own saver', async () => {
    const lists = [[0], [1, 2], [0, 3], []].map((ids) => ids.map((i) => page(`https://a.example/${i}`, `Word${i}.`)));
    const saved = await Promise.all(lists.map((list) => knowledge.savePages(list, null)));
    expect(saved).toMatchObject(lists);
    expect(saved[2][0].id).toBe(saved[0][0].id);
  });

  test('whose saver died before indexing them are indexed by the next process', async () => {
    await knowledge.savePages([page('https://a.example/', 'Otters.'), page('https://b.example/', 'Otters.')], null);
    await database.db.execute(sql`truncate deep_research.passages, deep_research.terms, deep_research.shelves`);
    await database.db.execute(sql`update deep_research.pages set indexed = false`);
    const next = createKnowledgeBase(database, null);
    expect(await next.recallPassages({ text: 'otter', scope: PUBLIC, limit: 5 }, callContext())).toHaveLength(2);
  });

  test("are found by their file's fingerprint, for their owner, while current", async () => {
    const [old] = await knowledge.savePages([{ ...page('file:///a.md', 'One.'), fingerprint: 'f1' }], 'ann');
    expect(await knowledge.findFiles(['f1', 'f9'], 'ann')).toEqual([
      { fingerprint: 'f1', id: old.id, hash: old.hash, url: 'file:///a.md' },
    ]);
    expect(await knowledge.findFiles(['f1'], 'bob')).toEqual([]);
    await knowledge.savePages([{ ...page('file:///a.md', 'Two.'), fingerprint: 'f2' }], 'ann');
    expect(await knowledge.findFiles(['f1', 'f2'], 'ann')).toMatchObject([{ fingerprint: 'f2' }]);
  });
});

describe('recall', () => {
  test('matches stems, CJK, titles and headings', async () => {
    const filler = 'Nothing of note is said here. '.repeat(60);
    await knowledge.savePages(
      [
        page('https://stem.example/', 'She was connecting the replicas.'),
        page('https://cjk.example/', '東京都の人口は増えている。'),
        page('https://head.example/', `# Vacuum\n\n${filler}\n\nIt runs nightly.`, { title: 'Maintenance' }),
      ],
      null,
    );
    expect(await urlsFor('replica connections')).toEqual(['https://stem.example/']);
    expect(await urlsFor('東京の人口')).toEqual(['https://cjk.example/']);
    const nightly = (await recall('maintenance')).find(({ text }) => text.includes('nightly'));
    expect(nightly?.text).not.toContain('Vacuum');
    expect((await recall('vacuum')).map(({ start }) => start)).toContain(nightly?.start);
    expect(await recall('the of')).toEqual([]);
  });

  test('finds passages and findings by a word in another case ending', async () => {
    const saved = await knowledge.savePages(
      INFLECTED.map(([, text], i) => page(`https://a.example/${i}`, text)),
      null,
    );
    await storeRun(
      database,
      saved.map((one) => [one]),
    );
    for (const [query, text] of INFLECTED) {
      expect(
        (await recall(query)).map((passage) => passage.text),
        query,
      ).toContain(text);
      const found = await knowledge.recallFindings({ text: query, scope: PUBLIC, limit: 20 }, EVER, callContext());
      expect(
        found.map(({ claim }) => claim),
        query,
      ).toContain(text);
    }
  });

  test("applies no other language's endings to English, and counts a word once in any language", async () => {
    const texts = ['The corn and the moth are from Java.', 'Die Inseln Java und Bali sind schön.'];
    await knowledge.savePages(
      texts.map((text, i) => page(`https://a.example/${i}`, text)),
      null,
    );
    expect(await recall('corner mother')).toEqual([]);
    const [english, german] = await recall('Java');
    expect([english.text, german.text]).toEqual(texts);
    expect(german.score).toBeGreaterThan(english.score / 2);
  });

  test('finds a stop word that is a name', async () => {
    const texts = ['The WHO advises rest.', 'Our IT budget grew.', 'Who said that it grew?'];
    await knowledge.savePages(
      texts.map((text, i) => page(`https://a.example/${i}`, text)),
      null,
    );
    expect(await urlsFor('WHO')).toEqual(['https://a.example/0']);
    expect(await urlsFor('What is IT?')).toEqual(['https://a.example/1']);
  });

  test("never shows one owner another's page, even with the same URL and text", async () => {
    const [url, text] = ['https://intranet.example/plan', 'The merger closes in May.'];
    const [anns] = await knowledge.savePages([page(url, text)], 'ann');
    expect(await knowledge.findPage(url, EVER)).toBeUndefined();
    expect(await recall('merger')).toEqual([]);
    expect(await recall('merger', { kind: 'owner', owner: 'bob' })).toEqual([]);
    const [bobs] = await knowledge.savePages([page(url, text)], 'bob');
    expect(await recall('merger', { kind: 'owner', owner: 'bob' })).toMatchObject([{ pageId: bobs.id }]);
    expect(await recall('merger', { kind: 'owner', owner: 'ann' })).toMatchObject([{ pageId: anns.id }]);
    expect(await recall('merger', { kind: 'pages', pageIds: [] })).toEqual([]);

    const library = createLibrary(knowledge, async () => callContext());
    expect(await library.page(anns.id, { owner: 'ann', remote: true })).toEqual(anns);
    for (const id of [anns.id, 2 ** 40, Number.NaN]) {
      await expect(library.page(id, { owner: 'bob', remote: true })).rejects.toMatchObject({ code: 'page-not-found' });
    }
  });

  test('gives each finding once, from fresh current pages, and a private run only to its owner', async () => {
    const [open, stale, other] = await knowledge.savePages(
      ['Otters eat urchins.', 'Otters eat clams.', 'Otters eat crabs.'].map((text, i) =>
        page(`https://a.example/${i}`, text),
      ),
      null,
    );
    await storeRun(database, [[open], [stale]]);
    await storeRun(database, [[open]]);
    await storeRun(database, [[other]], { owner: 'ann', private: true });
    await knowledge.savePages([page(stale.url, 'Gone.')], null);
    const claims = async (scope: Scope, since = EVER) =>
      (await knowledge.recallFindings({ text: 'otter crab', scope, limit: 9 }, since, callContext())).map(
        (f) => f.claim,
      );

    expect(await claims(PUBLIC)).toEqual([open.text]);
    expect(await claims({ kind: 'owner', owner: 'bob' })).toEqual([open.text]);
    expect(await claims({ kind: 'owner', owner: 'ann' })).toEqual([other.text, open.text]);
    expect(await claims({ kind: 'pages', pageIds: [other.id] })).toEqual([]);
    expect(await claims(PUBLIC, tomorrow())).toEqual([]);
  });

  test('in the library gives findings and passages together', async () => {
    const [saved] = await knowledge.savePages([page('https://a.example/', 'Otters eat urchins. They float.')], null);
    await storeRun(database, [[saved, 'Otters eat urchins.']]);
    const library = createLibrary(knowledge, async () => callContext());
    expect((await library.recall('urchin', 10, LOCAL_CALLER)).matches).toMatchObject([
      { kind: 'finding', text: 'Otters eat urchins.', url: saved.url, fetchedAt: saved.fetchedAt },
      { kind: 'passage', text: saved.text },
    ]);
    expect((await library.recall('urchin', 1, LOCAL_CALLER)).matches).toHaveLength(1);
    await expect(library.recall(' ', 10, LOCAL_CALLER)).rejects.toMatchObject({ kind: 'usage' });
  });
});

describe('stored searches', () => {
  const hits = [hit('https://a.example/')];
  const answers = async (stored: string, asked: string) => {
    await knowledge.saveSearch('web', search(stored), hits);
    return (await knowledge.findSearch('web', search(asked), EVER)) !== undefined;
  };

  test('answer the same search, and no other', async () => {
    expect(await answers('the cost of solar panels', 'Solar panel costs?')).toBe(true);
    expect(await answers('Oracle to MySQL', 'MySQL to Oracle')).toBe(false);
  });

  test('are kept apart by provider, mode, filters, size and age, and an empty one is not kept', async () => {
    await knowledge.saveSearch('web', search('otters'), hits);
    await knowledge.saveSearch('web', search('otters'), []);
    await knowledge.saveSearch('web', search('voles'), []);
    expect(await knowledge.findSearch('web', search('otters'), EVER)).toEqual(hits);
    const misses = await Promise.all([
      knowledge.findSearch('web', search('voles'), EVER),
      knowledge.findSearch('other', search('otters'), EVER),
      knowledge.findSearch('web', search('otters', { mode: 'academic' }), EVER),
      knowledge.findSearch('web', search('otters', { limit: 10 }), EVER),
      knowledge.findSearch('web', search('otters', { filters: { allow: [], deny: [], recency: 'day' } }), EVER),
      knowledge.findSearch('web', search('otters'), tomorrow()),
    ]);
    expect(misses.filter(Boolean)).toEqual([]);
  });
});
