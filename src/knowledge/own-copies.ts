// Finds the caller's own stored copies of a document that a report cites.
import { and, desc, eq, type SQL, sql } from 'drizzle-orm';
import { pages } from '../../drizzle/pages.ts';
import { normalUrl } from '../domain/normal-url.ts';
import type { StoredPage } from '../domain/pages.ts';
import { getPages } from './pages.ts';
import { type Queries, sha256 } from './sql.ts';

/** Attachments may share a name, and files in different folders too. */
const MOST_COPIES = 5;

/**
 * `cited` is a document's URL, the end of its path, an attachment's name, or its title, which a comma and a heading may follow. Newest first. Nobody else's
 * page is ever returned, nor a public one.
 */
export async function findOwnCopies(db: Queries, owner: string, cited: string): Promise<StoredPage[]> {
  const idsWhere = async (condition: SQL): Promise<number[]> => {
    const rows = await db
      .select({ id: pages.id })
      .from(pages)
      .where(and(eq(pages.owner, owner), pages.current, condition))
      .orderBy(desc(pages.fetchedAt))
      .limit(MOST_COPIES);
    return rows.map(({ id }) => id);
  };
  if (/^(?:file|attachment|https?):/i.test(cited))
    return getPages(db, await idsWhere(eq(pages.urlHash, sha256(normalUrl(cited)))));
  const ending = URL.parse(cited.replace(/^(?:\.{0,2}\/)+/, ''), 'file:///')?.pathname ?? cited;
  const attachment = `attachment:${encodeURIComponent(cited)}`;
  const named = sql`(${pages.url} = ${attachment} or starts_with(${`${cited},`}, ${pages.title} || ',') or (${pages.url} like 'file:%' and right(${pages.url}, ${ending.length}) = ${ending}))`;
  return getPages(db, await idsWhere(named));
}
