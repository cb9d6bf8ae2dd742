// Cuts pages into passages and keeps the index in step with them, in transactions of bounded size.
import { sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { pages } from '../../../drizzle/pages.ts';
import { passages } from '../../../drizzle/recall.ts';
import type { StoredPage } from '../../domain/pages.ts';
import { headingPathAt } from '../../text/context.ts';
import { readAhead, splitPassages } from '../../text/sentences.ts';
import { slicer } from '../../text/slices.ts';
import { termsOf } from '../../text/terms.ts';
import { among, type Queries, rowsOf, writing } from '../sql.ts';
import { languageOf, stemmerFor } from './inflections.ts';
import { dropOutdatedIndex } from './outdated.ts';
import { addPostings, removePostings, shelfOf } from './postings.ts';

/** Characters indexed in one transaction. A passage also counts for its row. */
const BATCH_CHARACTERS = 200_000;
/** Each distinct term is a row to write, and a table of figures has many. The embedded database answers nobody meanwhile. */
const BATCH_TERMS = 2500;
const ROW_CHARACTERS = 200;
const REMOVAL_BATCH = 1000;

interface Passage {
  pageId: number;
  start: number;
  text: string;
  terms: string[];
}

export const splitTerms = (stored: string): string[] => (stored ? stored.split(' ') : []);

/** In batches for one transaction each. It pauses often, so that a server goes on answering beside a large page. */
async function* passagesOf(list: StoredPage[]): AsyncGenerator<Passage[]> {
  let [batch, weight] = [[] as Passage[], 0];
  const distinct = new Set<string>();
  const pause = slicer();
  for (const page of list) {
    await readAhead(page);
    const stemsOf = stemmerFor(await languageOf(page.text));
    const keysOf = (text: string): string[] => termsOf(text).concat(stemsOf(text));
    const titleTerms = keysOf(page.title);
    for (const { start, end } of splitPassages(page.text, page.format)) {
      const text = page.text.slice(start, end);
      const above = new Set([...titleTerms, ...keysOf(headingPathAt(page.text, page.format, start).join('\n'))]);
      const terms = [...above, ...keysOf(text)];
      batch.push({ pageId: page.id, start, text, terms });
      for (const term of terms) distinct.add(term);
      weight += text.length + ROW_CHARACTERS;
      if (weight >= BATCH_CHARACTERS || distinct.size >= BATCH_TERMS) {
        yield batch;
        [batch, weight] = [[], 0];
        distinct.clear();
      }
      await pause();
    }
  }
  if (batch.length > 0) yield batch;
}

/** Passages that are there already, or whose page has been forgotten meanwhile, are left out. */
async function insertPassages(tx: Queries, shelf: string, batch: Passage[]): Promise<void> {
  const given = batch.map(({ pageId, start, text, terms }) => ({ page: pageId, start, text, terms: terms.join(' ') }));
  const inserted = await rowsOf<{ id: number; place: string }>(
    tx,
    sql`
      insert into ${passages} (page_id, start_offset, text, terms)
      select page, start, text, terms
      from json_to_recordset(${JSON.stringify(given)}) as given (page integer, start integer, text text, terms text)
      where (select not indexed from ${pages} where id = page)
      on conflict do nothing
      returning id, page_id || ':' || start_offset as place`,
  );
  const termsAt = new Map(batch.map(({ pageId, start, terms }) => [`${pageId}:${start}`, terms]));
  await addPostings(
    tx,
    shelf,
    inserted.map(({ id, place }) => ({ id, terms: termsAt.get(place) ?? [] })),
  );
}

/** Safe to repeat, and to run in several processes at once: each passage is counted once. */
export async function indexPages(db: NodePgDatabase, list: StoredPage[]): Promise<void> {
  if (list.length > 0) await dropOutdatedIndex(db);
  for (const owner of new Set(list.map((page) => page.owner))) {
    const owned = list.filter((page) => page.owner === owner);
    for await (const batch of passagesOf(owned)) {
      await writing(db, (tx) => insertPassages(tx, shelfOf(owner), batch));
    }
    const ids = owned.map(({ id }) => id);
    await writing(db, (tx) => tx.update(pages).set({ indexed: true }).where(among(pages.id, ids)));
  }
}

/** Takes some of these pages' passages out of the index, within `writing`. False when there were none left. */
export async function unindexSome(tx: Queries, pageIds: number[]): Promise<boolean> {
  const removed = await rowsOf<{ id: number; terms: string; owner: string | null }>(
    tx,
    sql`
      with marked as (update ${pages} set indexed = false where ${among(pages.id, pageIds)} and indexed)
      delete from ${passages}
      where id in (select id from ${passages} where ${among(passages.pageId, pageIds)} limit ${REMOVAL_BATCH})
      returning id, terms, (select owner from ${pages} where ${pages.id} = page_id)`,
  );
  for (const owner of new Set(removed.map((row) => row.owner))) {
    const owned = removed.filter((row) => row.owner === owner);
    await removePostings(
      tx,
      shelfOf(owner),
      owned.map(({ id, terms }) => ({ id, terms: splitTerms(terms) })),
    );
  }
  return removed.length > 0;
}
