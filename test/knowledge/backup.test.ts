import { randomUUID } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { nodes, runDocuments, spends, steps } from '../../drizzle/runs.ts';
import { watchChecks, watches } from '../../drizzle/watches.ts';
import type { Database } from '../../src/database/connect.ts';
import { backup } from '../../src/knowledge/backup/backup.ts';
import { FORMAT_VERSION } from '../../src/knowledge/backup/format.ts';
import { restore } from '../../src/knowledge/backup/restore.ts';
import { createKnowledgeBase } from '../../src/knowledge/knowledge-base.ts';
import { freshDatabase } from '../support/database.ts';
import { requires } from '../support/requires.ts';
import {
  callContext,
  contents,
  EVER,
  emptyTables,
  hit,
  page,
  search,
  storeRun,
  tableNames,
  toyEmbedder,
} from './support.ts';

/** A new table is either backed up, and then filled below, or listed here. */
const REBUILT = ['passages', 'shelves', 'terms', 'postings', 'finding_terms'];
const TRANSIENT = ['workers', 'provider_waits', 'locks'];

const { database, close } = await freshDatabase();
const lasting = (await tableNames(database)).filter((name) => ![...REBUILT, ...TRANSIENT].includes(name));
const folder = mkdtempSync(join(tmpdir(), 'deep-research-backup-'));
const file = join(folder, 'all.backup');
let original: Record<string, string[]>;

async function fill(target: Database) {
  const knowledge = createKnowledgeBase(target, toyEmbedder());
  const [open] = await knowledge.savePages(
    [page('https://a.example/', 'Otters 🦦 "float"\\ \u2028 \\u0000.\n\nYes.')],
    null,
  );
  const [own] = await knowledge.savePages([page('file:///plan.md', 'The merger closes in May.')], 'local');
  const runId = await storeRun(target, [[open]]);
  const entry = { kind: 'search' as const, provider: 'web', item: 'credits', quantity: 1, usd: 0.1 + 0.2 };
  await target.db.insert(runDocuments).values({ runId, pageId: own.id });
  await target.db.insert(nodes).values({ runId, path: '1', query: 'q', goal: 'g', reach: 'local' });
  await target.db.insert(spends).values({ id: randomUUID(), runId, entry });
  await target.db.insert(steps).values([
    { runId, key: 'list', value: [{ a: 1 }] },
    { runId, key: 'text', value: 'a "job"' },
    { runId, key: 'nothing', value: sql`'null'` },
  ]);
  const watch = { id: randomUUID(), runId, firstRunId: runId, owner: 'local', remote: false, queue: 'default' };
  await target.db.insert(watches).values({ ...watch, everyMs: 2 ** 33 });
  await target.db.insert(watchChecks).values({ id: runId, runId, watchId: watch.id, delivery: 'pending' });
  await knowledge.saveSearch('web', search('otters'), [hit(open.url)]);
  await knowledge.embedPages([own.id], callContext());
  await knowledge.embedFindings(runId, callContext());
}

beforeAll(async () => {
  await fill(database);
  original = await contents(database, lasting);
  await backup(database, file);
});
afterAll(async () => {
  await close();
  rmSync(folder, { recursive: true });
});

test('restores every row of every table, ready to be searched and added to', async () => {
  for (const name of lasting) expect(original[name], `the test data has no ${name}`).not.toEqual([]);
  await emptyTables(database);
  await database.db.execute(sql`alter table deep_research.pages alter id restart`);
  const { rows } = await restore(database, file);
  expect(Object.keys(rows).sort()).toEqual(lasting.toSorted());
  expect(await contents(database, lasting)).toEqual(original);

  const embedder = toyEmbedder();
  const knowledge = createKnowledgeBase(database, embedder);
  const ask = (text: string) => ({ text, scope: { kind: 'owner' as const, owner: 'local' }, limit: 1 });
  expect(await knowledge.recallPassages(ask('takeover'), callContext())).toMatchObject([{ url: 'file:///plan.md' }]);
  expect(await knowledge.recallFindings(ask('float'), EVER, callContext())).toHaveLength(1);
  expect(await knowledge.savePages([page('https://b.example/', 'New.')], null)).toMatchObject([{ id: 3 }]);
});

test('refuses a database that holds anything, and leaves it as it is', async () => {
  await emptyTables(database);
  await createKnowledgeBase(database, null).saveSearch('web', search('voles'), [hit('https://c.example/')]);
  const before = await contents(database);
  await expect(restore(database, file)).rejects.toMatchObject({ code: 'database-not-empty' });
  expect(await contents(database)).toEqual(before);
});

const edited = (change: (text: string) => string) => (bytes: Buffer) => gzipSync(change(gunzipSync(bytes).toString()));

test.each<[string, (bytes: Buffer) => Buffer, string]>([
  ['cut in half', (bytes) => bytes.subarray(0, bytes.length / 2), 'cut short'],
  ['without its last byte', (bytes) => bytes.subarray(0, -1), 'cut short'],
  ['with a wrong checksum', (bytes) => Buffer.concat([bytes.subarray(0, -8), Buffer.alloc(8)]), 'damaged'],
  ['that is empty', () => Buffer.alloc(0), 'cut short'],
  ['without its footer', edited((text) => text.replace(/\{"rows".*\n$/, '')), 'rows are missing'],
  ['without one row', edited((text) => text.replace(/^\[.*\n/m, '')), 'rows are missing'],
  ['with a bad value late in it', edited((text) => text.replace(/"[01]{768}"/, '"2"')), 'damaged'],
  ['of a newer format', edited((text) => text.replace(/"version":\d+/, `"version":${FORMAT_VERSION + 1}`)), 'Upgrade'],
  ['with an unknown column', edited((text) => text.replace('"partial"', '"shiny"')), 'Upgrade'],
  ['that is some other file', () => Buffer.from('# Notes\n'), 'not a backup'],
  ['that is some other archive', () => gzipSync('notes'), 'not a backup'],
])('refuses a file %s, with the database unchanged', async (_, spoil, message) => {
  await emptyTables(database);
  const spoiled = join(folder, 'spoiled.backup');
  writeFileSync(spoiled, spoil(readFileSync(file)));
  await expect(restore(database, spoiled)).rejects.toMatchObject({
    kind: 'usage',
    message: expect.stringContaining(message),
  });
  expect(Object.values(await contents(database)).flat()).toEqual([]);
});

test('replaces a file only when told to, and leaves nothing behind when it fails', async () => {
  const taken = join(folder, 'taken');
  writeFileSync(taken, 'mine');
  await expect(backup(database, taken)).rejects.toThrow('or force to replace it');
  expect(readFileSync(taken, 'utf8')).toBe('mine');
  expect((await backup(database, taken, { overwrite: true })).bytes).toBe(statSync(taken).size);
  expect(statSync(taken).mode & 0o077).toBe(0);

  await expect(backup(database, join(folder, 'no', 'such'))).rejects.toThrow('folder exists');
  await expect(restore(database, join(folder, 'missing'))).rejects.toThrow('cannot be read');
  expect(readdirSync(folder).filter((name) => name.endsWith('.partial'))).toEqual([]);
});

const server = requires('postgres');
describe.skipIf(!server)('between the embedded host and a server', () => {
  test('everything moves, in both directions', async () => {
    // One of the two is the database of the other tests.
    const other = await freshDatabase(database.embedded ? server : '');
    try {
      await restore(other.database, file);
      expect(await contents(other.database, lasting)).toEqual(original);
      const back = await backup(other.database, join(folder, 'back.backup'));
      await emptyTables(database);
      await restore(database, back.file);
      expect(await contents(database, lasting)).toEqual(original);
    } finally {
      await other.close();
    }
  });
});
