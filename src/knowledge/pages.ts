import { and, eq, getTableColumns, gte, isNull, not, notLike, type SQL, sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { pages, snapshots } from '../../drizzle/pages.ts';
import { batches } from '../domain/batches.ts';
import type { Scope } from '../domain/knowledge.ts';
import { normalUrl } from '../domain/normal-url.ts';
import type { Page, StoredPage } from '../domain/pages.ts';
import type { Logger } from '../domain/providers.ts';
import { sum } from '../domain/usage.ts';
import { giveWay } from '../text/slices.ts';
import { cleanText } from '../text/text.ts';
import { indexPages } from './index/indexing.ts';
import { dropOutdatedIndex } from './index/outdated.ts';
import { among, inScope, type Queries, rowsOf, sha256, writing } from './sql.ts';

const BATCH_CHARACTERS = 2_000_000;
const BATCH_PAGES = 500;
/** More pages than this keep a search waiting long enough to be logged. */
const WORTH_MENTIONING = 200;

/** An attachment's name is no place, so another of that name is another document, and not a newer version. */
const ATTACHMENT = 'attachment:';

/** `fingerprint` names the bytes of the file that the page was made from. */
export type NewPage = Page & { fingerprint?: string };

export interface StoredFile extends Pick<StoredPage, 'id' | 'hash' | 'url'> {
  fingerprint: string;
}

type PageRow = typeof pages.$inferSelect;

const urlHashOf = (url: string): string => sha256(normalUrl(url));

const versionKey = ({ urlHash, hash }: Pick<PageRow, 'urlHash' | 'hash'>): string => `${urlHash} ${hash}`;
const ownedBy = (owner: string | null): SQL => (owner === null ? isNull(pages.owner) : eq(pages.owner, owner));

function storedPage(row: PageRow, text: string): StoredPage {
  const { id, url, title, format, partial, hash, owner, paper } = row;
  const [publishedAt, fetchedAt] = [row.publishedAt?.toISOString() ?? null, row.fetchedAt.toISOString()];
  return { id, url, title, text, format, publishedAt, partial, hash, fetchedAt, owner, ...(paper && { paper }) };
}

function selectPages(db: Queries, condition: SQL | undefined): Promise<(PageRow & { text: string })[]> {
  return db
    .select({ ...getTableColumns(pages), text: snapshots.text })
    .from(pages)
    .innerJoin(snapshots, eq(snapshots.hash, pages.hash))
    .where(condition);
}

async function saveBatch(db: NodePgDatabase, list: NewPage[], owner: string | null): Promise<StoredPage[]> {
  await giveWay(sum(list.map(({ text }) => text.length)));
  const versions = list.map((page) => ({
    ...page,
    url: cleanText(page.url),
    title: cleanText(page.title),
    publishedAt: page.publishedAt && new Date(page.publishedAt).toJSON(),
    urlHash: urlHashOf(page.url),
    hash: sha256(page.text),
  }));
  const newest = new Map(versions.map(({ urlHash, hash }) => [urlHash, hash]));
  const distinct = new Map(versions.map((version) => [versionKey(version), version]));
  const given = [...distinct.values()].map((page) => ({
    ...page,
    current: page.url.startsWith(ATTACHMENT) || newest.get(page.urlHash) === page.hash,
  }));
  // Each text is a parameter of its own: escaping megabytes as JSON would hold up the thread.
  const texts = given.map(({ hash, text }) => sql`(${hash}, ${text})`);
  const described = JSON.stringify(given.map(({ text, ...page }) => page));
  const atTheseUrls = and(among(pages.urlHash, [...newest.keys()]), ownedBy(owner));

  const rows = await writing(db, async (tx) => {
    await tx
      .update(pages)
      .set({ current: false })
      .where(and(atTheseUrls, pages.current, notLike(pages.url, `${ATTACHMENT}%`)));
    await tx.execute(sql`
      with given as (
        select * from json_to_recordset(${described}) as given (
          url text, "urlHash" text, hash text, title text, format text, partial boolean,
          "publishedAt" timestamptz, paper jsonb, fingerprint text, current boolean)),
      texts as (insert into ${snapshots} (hash, text) values ${sql.join(texts, sql`, `)} on conflict do nothing)
      insert into ${pages} as p
        (url, url_hash, owner, hash, title, format, partial, published_at, paper, fetched_at, fingerprint, current)
      select url, "urlHash", ${owner}, hash, title, format, partial, "publishedAt", paper, ${new Date()},
        fingerprint, current
      from given
      on conflict (url_hash, owner, hash) do update set
        fetched_at = excluded.fetched_at, current = excluded.current,
        -- A publisher's page does not say what a catalogue said: a retraction sticks.
        paper = case when (p.paper->'retracted')::boolean then p.paper else coalesce(excluded.paper, p.paper) end,
        fingerprint = coalesce(excluded.fingerprint, p.fingerprint)`);
    return tx.select().from(pages).where(atTheseUrls);
  });

  const rowOf = new Map(rows.map((row) => [versionKey(row), row]));
  const saved = (version: (typeof versions)[number]): PageRow => rowOf.get(versionKey(version)) as PageRow;
  const stored = (version: (typeof versions)[number]): StoredPage => storedPage(saved(version), version.text);
  await indexPages(db, given.filter((version) => !saved(version).indexed).map(stored));
  return versions.map(stored);
}

export async function savePages(db: NodePgDatabase, list: NewPage[], owner: string | null): Promise<StoredPage[]> {
  const stored: StoredPage[] = [];
  const weightOf = ({ text }: Page): number => Math.max(text.length, BATCH_CHARACTERS / BATCH_PAGES);
  for (const batch of batches(list, BATCH_CHARACTERS, weightOf)) stored.push(...(await saveBatch(db, batch, owner)));
  return stored;
}

export async function findPage(db: NodePgDatabase, url: string, since: Date): Promise<StoredPage | undefined> {
  const held = and(eq(pages.urlHash, urlHashOf(url)), inScope({ kind: 'public' }), gte(pages.fetchedAt, since));
  const [row] = await selectPages(db, held);
  if (!row) return undefined;
  const page = storedPage(row, row.text);
  if (!row.indexed) await indexPages(db, [page]);
  return page;
}

export async function latestVersion(db: Queries, page: StoredPage): Promise<StoredPage> {
  if (page.url.startsWith(ATTACHMENT)) return page;
  const [row] = await selectPages(db, and(eq(pages.urlHash, urlHashOf(page.url)), ownedBy(page.owner), pages.current));
  return row ? storedPage(row, row.text) : page;
}

/** In the order asked for. An id that is not stored is left out. */
export async function getPages(db: Queries, ids: number[]): Promise<StoredPage[]> {
  const byId = new Map<number, StoredPage>();
  for (const batch of batches(new Set(ids), BATCH_PAGES)) {
    for (const row of await selectPages(db, among(pages.id, batch))) byId.set(row.id, storedPage(row, row.text));
  }
  return ids.flatMap((id) => byId.get(id) ?? []);
}

export function findFiles(db: Queries, fingerprints: string[], owner: string): Promise<StoredFile[]> {
  return db
    .select({ fingerprint: sql<string>`${pages.fingerprint}`, id: pages.id, hash: pages.hash, url: pages.url })
    .from(pages)
    .where(and(among(pages.fingerprint, fingerprints), ownedBy(owner), pages.current, pages.indexed));
}

/** An unchanged file is not saved again, so this is also where it counts as seen. */
export async function keepPages(db: NodePgDatabase, ids: number[]): Promise<void> {
  const fetchedAt = sql`case when ${pages.fingerprint} is null then ${pages.fetchedAt} else ${new Date()} end`;
  for (const batch of batches(ids, BATCH_PAGES)) {
    await writing(db, (tx) => tx.update(pages).set({ kept: true, fetchedAt }).where(among(pages.id, batch)));
  }
}

export async function versionOf(db: Queries, scope: Scope): Promise<string> {
  const [row] = await rowsOf<{ ids: string | null }>(
    db,
    sql`select encode(sha256(string_agg(int4send(id), '' order by id)), 'hex') as ids from ${pages} where ${inScope(scope)}`,
  );
  return row?.ids ?? 'empty';
}

async function indexWaitingPages(db: NodePgDatabase, log?: Logger): Promise<void> {
  await dropOutdatedIndex(db);
  const waiting = await db
    .select({
      id: pages.id,
      size: sql<number>`(select octet_length(text) from ${snapshots} s where s.hash = pages.hash)`,
    })
    .from(pages)
    .where(not(pages.indexed))
    .orderBy(pages.id);
  if (waiting.length > WORTH_MENTIONING) log?.info({ pages: waiting.length }, 'Building the word index');
  for (const batch of batches(waiting, BATCH_CHARACTERS, ({ size }) =>
    Math.max(size, BATCH_CHARACTERS / BATCH_PAGES),
  )) {
    const ids = batch.map(({ id }) => id);
    // Another process may have got there first.
    const rows = await selectPages(db, and(among(pages.id, ids), not(pages.indexed)));
    await indexPages(
      db,
      rows.map((row) => storedPage(row, row.text)),
    );
  }
}

const finishing = new WeakMap<NodePgDatabase, Promise<void>>();

/**
 * Indexes the pages that were restored, whose index is outdated, or whose saver was stopped half way. Callers in one
 * process share the work.
 */
export function finishIndexing(db: NodePgDatabase, log?: Logger): Promise<void> {
  const work = finishing.get(db) ?? indexWaitingPages(db, log).finally(() => finishing.delete(db));
  finishing.set(db, work);
  return work;
}
