// The inverted index. A term's postings are packed into chunks, so a query reads a few rows for thousands of passages,
// and a write touches one short row for each distinct term.
import { type SQL, sql } from 'drizzle-orm';
import { passages, postings, shelves, terms } from '../../../drizzle/recall.ts';
import { among, type Queries, rowsOf } from '../sql.ts';
import { isStem } from './inflections.ts';
import { TERMS_VERSION } from './version.ts';

/** A posting: the passage's id (4 bytes), how often it has the term (1) and its length in terms (2). */
const POSTING_BYTES = 7;
/** Small enough that PostgreSQL keeps a chunk in its row, uncompressed. */
const CHUNK_BYTES = 200 * POSTING_BYTES;

export const shelfOf = (owner: string | null): string => owner ?? '';

const termsOn = (within: string[], words: string[]): SQL =>
  sql`${among(sql`term`, words)} and ${among(sql`shelf`, within)}`;

interface IndexedPassage {
  id: number;
  terms: string[];
}

export interface Statistics {
  passages: number;
  meanLength: number;
  /** How many passages hold each term. A term that none holds is absent. */
  holding: Map<string, number>;
}

export const countPostings = (packed: Buffer): number => packed.length / POSTING_BYTES;

export function forEachPosting(packed: Buffer, visit: (id: number, times: number, length: number) => void): void {
  const view = new DataView(packed.buffer, packed.byteOffset, packed.length);
  for (let at = 0; at < packed.length; at += POSTING_BYTES) {
    visit(view.getInt32(at), view.getUint8(at + 4), view.getUint16(at + 5));
  }
}

/** Three numbers a posting, in the order of its fields. */
function pack(fields: number[]): Buffer {
  const packed = Buffer.allocUnsafe((fields.length / 3) * POSTING_BYTES);
  for (let field = 0, at = 0; field < fields.length; field += 3, at += POSTING_BYTES) {
    packed.writeInt32BE(fields[field] as number, at);
    packed.writeUInt8(Math.min(fields[field + 1] as number, 0xff), at + 4);
    packed.writeUInt16BE(Math.min(fields[field + 2] as number, 0xffff), at + 5);
  }
  return packed;
}

/** A stem only repeats a word that is counted already. */
const lengthOf = (terms: string[]): number => terms.reduce((length, term) => length + Number(!isStem(term)), 0);

function invert(list: IndexedPassage[]): Map<string, number[]> {
  const byTerm = new Map<string, number[]>();
  for (const { id, terms } of list) {
    const length = lengthOf(terms);
    for (const term of terms) {
      const fields = byTerm.get(term);
      if (!fields) byTerm.set(term, [id, 1, length]);
      else if (fields[fields.length - 3] === id) (fields[fields.length - 2] as number)++;
      else fields.push(id, 1, length);
    }
  }
  return byTerm;
}

async function adjustTotals(tx: Queries, shelf: string, list: IndexedPassage[], sign: 1 | -1): Promise<void> {
  const length = list.reduce((total, { terms }) => total + lengthOf(terms), 0);
  await tx.execute(sql`
    insert into ${shelves} as s (shelf, passages, length, terms_version)
    values (${shelf}, ${sign * list.length}, ${sign * length}, ${TERMS_VERSION})
    on conflict (shelf) do update set passages = s.passages + excluded.passages, length = s.length + excluded.length`);
}

/** For passages that were inserted in this `writing` transaction. */
export async function addPostings(tx: Queries, shelf: string, list: IndexedPassage[]): Promise<void> {
  if (list.length === 0) return;
  const byTerm = invert(list);
  const words = [...byTerm.keys()].sort();
  const packed = words.map((word) => pack(byTerm.get(word) ?? []));
  const full = await rowsOf<{ term: string }>(
    tx,
    sql`
      with appended as (
        insert into ${terms} as t (term, shelf, passages, recent)
        select term, ${shelf}, length(packed) / ${POSTING_BYTES}, packed
        from unnest(${sql.param(words)}::text[], ${sql.param(packed)}::bytea[]) as given (term, packed)
        on conflict (term, shelf) do update
          set passages = t.passages + excluded.passages, recent = t.recent || excluded.recent
        returning term, length(recent) as bytes)
      select term from appended where bytes >= ${CHUNK_BYTES}`,
  );
  if (full.length > 0) {
    const chosen = termsOn(
      [shelf],
      full.map(({ term }) => term),
    );
    await tx.execute(sql`
      with emptied as (update ${terms} set recent = '' where ${chosen})
      insert into ${postings} (term, shelf, up_to, packed)
      select term, shelf, (select max(id) from ${passages}), recent from ${terms} where ${chosen}`);
  }
  await adjustTotals(tx, shelf, list, 1);
}

/** For passages that were deleted in this `writing` transaction. A term that no passage holds any more goes too. */
export async function removePostings(tx: Queries, shelf: string, list: IndexedPassage[]): Promise<void> {
  const gone = new Set(list.map(({ id }) => id));
  const given = [...invert(list)].map(([term, fields]) => ({
    term,
    ids: fields.filter((_, field) => field % 3 === 0),
  }));
  const chunks = await rowsOf<{ term: string; upTo: number | null; packed: Buffer }>(
    tx,
    sql`
      with given as (select * from json_to_recordset(${JSON.stringify(given)}) as given (term text, ids integer[])),
      touched as (
        select distinct term, (
          select min(up_to) from ${postings} p where p.term = given.term and shelf = ${shelf} and up_to >= id) as up_to
        from given, unnest(ids) as id)
      select term, up_to as "upTo", coalesce(
        (select packed from ${postings} p where (p.term, shelf, p.up_to) = (touched.term, ${shelf}, touched.up_to)),
        (select recent from ${terms} t where t.term = touched.term and shelf = ${shelf})) as packed
      from touched`,
  );
  const rewritten = chunks.map(({ term, upTo, packed }) => {
    const fields: number[] = [];
    forEachPosting(packed, (id, times, length) => gone.has(id) || fields.push(id, times, length));
    const lost = countPostings(packed) - fields.length / 3;
    return { term, up_to: upTo, packed: `\\x${pack(fields).toString('hex')}`, lost };
  });
  await tx.execute(sql`
    with given as (
      select * from json_to_recordset(${JSON.stringify(rewritten)})
        as given (term text, up_to integer, packed bytea, lost integer)),
    counted as (
      select term, sum(lost) as lost, string_agg(packed, '') filter (where up_to is null) as recent
      from given group by term),
    shortened_chunks as (
      update ${postings} p set packed = given.packed from given
      where (p.term, shelf, p.up_to) = (given.term, ${shelf}, given.up_to) and given.packed <> ''),
    emptied_chunks as (
      delete from ${postings} p using given
      where (p.term, shelf, p.up_to) = (given.term, ${shelf}, given.up_to) and given.packed = ''),
    shortened_terms as (
      update ${terms} t set passages = passages - lost, recent = coalesce(counted.recent, t.recent) from counted
      where t.term = counted.term and shelf = ${shelf} and passages > lost)
    delete from ${terms} t using counted where t.term = counted.term and shelf = ${shelf} and passages = lost`);
  await adjustTotals(tx, shelf, list, -1);
  await tx.execute(sql`delete from ${shelves} where passages = 0`);
}

/** Over these shelves, or over all. */
export async function statisticsOf(db: Queries, words: string[], within?: string[]): Promise<Statistics> {
  const shelved = within ? among(sql`shelf`, within) : sql`true`;
  const [totals] = await rowsOf<{ passages: number; length: number; holding: [string, number][] | null }>(
    db,
    sql`
      select coalesce(sum(passages), 0)::float8 as passages, coalesce(sum(length), 0)::float8 as length, (
        select json_agg(json_build_array(term, holding)) from (
          select term, sum(passages) as holding from ${terms} where ${among(sql`term`, words)} and ${shelved}
          group by term) as counts) as holding
      from ${shelves} where ${shelved}`,
  );
  const { passages = 0, length = 0, holding } = totals ?? {};
  return { passages, meanLength: length / passages, holding: new Map(holding) };
}

/** All the postings of these terms, in one statement, so that none is seen twice while it moves to a chunk. */
export function readPostings(
  db: Queries,
  words: string[],
  within: string[],
): Promise<{ term: string; packed: Buffer }[]> {
  const chosen = termsOn(within, words);
  return rowsOf(
    db,
    sql`
      select term, string_agg(packed, '') as packed from (
        select term, packed from ${postings} where ${chosen}
        union all select term, recent from ${terms} where ${chosen}) as chunks
      group by term`,
  );
}
