// Drops a word index that was made under an earlier `TERMS_VERSION`, so that its pages are indexed anew.
import { ne, sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { pages } from '../../../drizzle/pages.ts';
import { passages, postings, shelves, terms } from '../../../drizzle/recall.ts';
import { tooNewError } from '../../database/migrate.ts';
import { type Queries, writing } from '../sql.ts';
import { TERMS_VERSION } from './version.ts';

const BATCH_PAGES = 1000;

async function isOutdated(db: Queries): Promise<boolean> {
  const others = await db
    .select({ version: shelves.termsVersion })
    .from(shelves)
    .where(ne(shelves.termsVersion, TERMS_VERSION));
  if (others.some(({ version }) => version > TERMS_VERSION)) throw tooNewError();
  return others.length > 0;
}

/** The versions go last, so whoever comes after a crash goes on, and nobody drops what another has begun to rebuild. */
async function dropSome(tx: Queries): Promise<void> {
  if (!(await isOutdated(tx))) return;
  const { rowCount } = await tx.execute(sql`
    update ${pages} set indexed = false where id in (select id from ${pages} where indexed limit ${BATCH_PAGES})`);
  if (!rowCount) await tx.execute(sql`truncate ${passages}, ${postings}, ${terms}, ${shelves}`);
}

/** Call it before adding to the index or searching it. An index that is up to date costs one small read. */
export async function dropOutdatedIndex(db: NodePgDatabase): Promise<void> {
  while (await isOutdated(db)) await writing(db, dropSome);
}
