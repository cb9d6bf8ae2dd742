// The fixture holds every row that release 0.1.0 stored for four pages, a run and seven searches. Never replace it.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { sql } from 'drizzle-orm';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { drizzle } from 'drizzle-orm/node-postgres';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { prepareSchema } from '../../src/database/migrate.ts';
import { packagePath } from '../../src/domain/package-info.ts';
import type { SearchQuery } from '../../src/domain/providers.ts';
import { restore } from '../../src/knowledge/backup/restore.ts';
import { languageOf, queryStems } from '../../src/knowledge/index/inflections.ts';
import { TERMS_VERSION } from '../../src/knowledge/index/version.ts';
import { createKnowledgeBase } from '../../src/knowledge/knowledge-base.ts';
import { searchIdentity } from '../../src/text/search-identity.ts';
import { STOP_WORDS, termsOf } from '../../src/text/terms.ts';
import { freshDatabase, silentLog } from '../support/database.ts';
import { INFLECTED } from './inflected.ts';
import { callContext, contents, EVER, emptyTables, hit, page, search } from './support.ts';

const { database, close } = await freshDatabase();
const { db } = database;
afterAll(close);

async function storeAsReleased() {
  const [initial] = readMigrationFiles({ migrationsFolder: packagePath('migrations') });
  await database.pool.query(`
    drop schema deep_research cascade;
    create schema deep_research;
    create table deep_research.migrations (id serial primary key, hash text not null, created_at bigint);
    insert into deep_research.migrations (hash, created_at) values ('${initial.hash}', ${initial.folderMillis});
    ${initial.sql.join(';')}`);
  for (const line of readFileSync(packagePath('test/fixtures/releases/0.1.0.jsonl'), 'utf8').trim().split('\n')) {
    const { table, rows } = JSON.parse(line);
    const name = sql`deep_research.${sql.identifier(table)}`;
    await db.execute(
      sql`insert into ${name} select * from json_populate_recordset(null::${name}, ${JSON.stringify(rows)})`,
    );
  }
  await database.pool.query(`
    alter table deep_research.pages alter id restart 100; alter table deep_research.passages alter id restart 100`);
  await prepareSchema(db, silentLog);
}

/** It shares nothing with the others but the database, as another process would. */
const newProcess = () => createKnowledgeBase({ ...database, db: drizzle(database.pool) }, null);
const asked = (text: string) => ({ text, scope: { kind: 'owner' as const, owner: 'local' }, limit: 5 });

async function expectRebuilt() {
  const knowledge = newProcess();
  for (const [query, part] of [
    ['WHO', 'advises'],
    ['библиотеки', 'открыта'],
    ['Vertrag', 'Frist'],
  ]) {
    const text = expect.stringContaining(part);
    expect(await knowledge.recallPassages(asked(query), callContext())).toMatchObject([{ text }]);
    expect(await knowledge.recallFindings(asked(query), EVER, callContext())).toMatchObject([{ claim: text }]);
  }
  expect(await knowledge.recallPassages(asked('IT'), callContext())).toMatchObject([{ url: 'file:///plan.md' }]);
}

const hitOf = async (query: SearchQuery) => (await newProcess().findSearch('web', query, EVER))?.[0].url.slice(-5);

describe('a database of release 0.1.0', () => {
  beforeEach(storeAsReleased);

  test('is indexed anew, once, by processes that start together', async () => {
    await Promise.all([1, 2, 3, 4].map(() => expectRebuilt()));
    const { rows } = await db.execute(sql`select shelf, passages from deep_research.shelves order by shelf`);
    expect(rows).toEqual([
      { shelf: '', passages: 3 },
      { shelf: 'local', passages: 1 },
    ]);
    const rebuilt = await contents(database);
    await expectRebuilt();
    expect(await contents(database)).toEqual(rebuilt);
  });

  test('loses no page that is saved before the first search', async () => {
    await newProcess().savePages([page('https://b.example/', 'Otters.')], null);
    await expectRebuilt();
    expect(await newProcess().recallPassages(asked('otter'), callContext())).toHaveLength(1);
  });

  test.each([1, 2, 3, 4])('is rebuilt after a process died at transaction %d', async (last) => {
    const dying = drizzle(database.pool);
    let begun = 0;
    dying.transaction = (work) => (++begun === last ? Promise.reject(new Error('Died')) : db.transaction(work));
    const first = createKnowledgeBase({ ...database, db: dying }, null);
    await expect(first.recallPassages(asked('WHO'), callContext())).rejects.toThrow('Died');
    await expectRebuilt();
  });

  test('keeps the searches whose settings can be proved, each under its own', async () => {
    const filtered = search('sleep', { filters: { allow: ['a.example'], deny: [], recency: 'year' } });
    const kept = [
      search('Oracle to MySQL'),
      search('часы работы библиотеки'),
      search('rest WHO', { mode: 'academic' }),
    ];
    expect(await Promise.all([...kept, filtered].map((query) => hitOf(query)))).toEqual([
      'hit-0',
      'hit-1',
      'hit-2',
      'hit-3',
    ]);
    for (const text of ['MySQL to Oracle', 'WHO rest', 'sleep', 'naps'])
      expect(await hitOf(search(text))).toBeUndefined();
    // Two became one, and the newer stays.
    expect(await hitOf(search('городская баня'))).toBe('hit-6');
    expect((await contents(database)).searches).toHaveLength(6);
  });

  test('does not replace a search that was made since', async () => {
    await newProcess().saveSearch('web', search('Oracle to MySQL'), [hit('https://a.example/newer')]);
    expect(await hitOf(search('Oracle to MySQL'))).toBe('newer');
  });
});

test('the searches of a backup of format 1 are found again', async () => {
  await emptyTables(database);
  await restore(database, packagePath('test/fixtures/backups/format-1.backup'));
  expect(await newProcess().findSearch('firecrawl', search('Skerry Sound tidal overview'), EVER)).toHaveLength(5);
});

test('a search that has its settings is given a new key, whatever they are', async () => {
  const query = search('naps', { filters: { allow: [], deny: ['b.example'], after: '2020-01-01' } });
  await emptyTables(database);
  await newProcess().saveSearch('web', query, [hit('https://a.example/older')]);
  await db.execute(sql`update deep_research.searches set key = 'outdated', terms_version = terms_version - 1`);
  expect(await hitOf(query)).toBe('older');
});

test('an index that a newer version made is left alone', async () => {
  await emptyTables(database);
  await newProcess().savePages([page('https://a.example/', 'Otters.')], null);
  await db.execute(sql`update deep_research.shelves set terms_version = terms_version + 1`);
  await expect(newProcess().recallPassages(asked('otter'), callContext())).rejects.toMatchObject({
    code: 'database-too-new',
  });
  expect((await contents(database)).passages).toHaveLength(1);
});

/** Add a line for a new version. A released one never changes. */
const FINGERPRINTS: Record<number, string> = { 1: '12c97a1279b350a6' };

test('TERMS_VERSION is raised when terms, stems or identities change', async () => {
  const words = [...STOP_WORDS, ...'since toward instead except without never versus von de на'.split(' ')];
  const endings =
    " s es ed ing ly ation ness er en em ern ami ach ów ões ssa ban et а и ами ого ів ης ων ة ات 's".split(' ');
  const texts = [
    ...INFLECTED.flat(),
    ...words.flatMap((word) => [`tea ${word} green coffee`, `tea ${word.toUpperCase()} coffee`]),
    ...['connect', 'Größ', 'закон', 'οδηγ', 'والكتاب'].flatMap((root) => endings.map((ending) => root + ending)),
    'work_mem C++ C# .NET 1,250.5 3.11 $4 50% isn’t co-operate ﬁne Ｗｉｄｅ café A → B x-to-y THE END IS NEAR',
    '"heat pump" -gas site:a.example [a link](https://b.example/path) 東京都の人口 서울 กรุงเทพ हिन्दी 🦦',
  ];
  const made = await Promise.all(
    texts.map(async (text) => [termsOf(text), searchIdentity(text), [...queryStems(text)], await languageOf(text)]),
  );
  const fingerprint = createHash('sha256').update(JSON.stringify(made)).digest('hex').slice(0, 16);
  expect(fingerprint, 'Raise TERMS_VERSION, and add this fingerprint under it').toBe(FINGERPRINTS[TERMS_VERSION]);
});
