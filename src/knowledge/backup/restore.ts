import { resolve } from 'node:path';
import { sql } from 'drizzle-orm';
import { getTableConfig, type PgColumn, type PgTable } from 'drizzle-orm/pg-core';
import { pages } from '../../../drizzle/pages.ts';
import { type Database, retryOnDisconnect } from '../../database/connect.ts';
import { codeOf, reasonOf } from '../../database/failures.ts';
import { usageError } from '../../domain/errors.ts';
import { finishIndexing } from '../pages.ts';
import { type Queries, rowsOf, writing } from '../sql.ts';
import { ensureVectorIndexes } from '../vectors/vectors.ts';
import { BACKED_UP, damaged, type RowCounts, readBackup, tooNew } from './format.ts';

const BATCH_CHARACTERS = 2_000_000;
/** Each vector is also put into its index, which is slow. */
const BATCH_ROWS = 200;
/** The SQLSTATE classes of bad values and broken constraints. */
const BAD_DATA = /^2[23]/;

interface Target {
  table: PgTable;
  columns: PgColumn[];
}

/** A column that the backup lacks takes its default. One that we lack could only be dropped, so it is refused. */
function targetOf({ table: name, columns }: { table: string; columns: string[] }, file: string): Target {
  const table = BACKED_UP.get(name);
  const ours = table ? getTableConfig(table).columns : [];
  const known = columns.flatMap((wanted) => ours.filter((column) => column.name === wanted));
  if (!table || known.length < columns.length) throw tooNew(file);
  return { table, columns: known };
}

/** Reads the whole file, so that a bad one is refused before the database is touched. */
async function inspect(file: string): Promise<{ createdAt: string; rows: RowCounts }> {
  const rows: RowCounts = {};
  let [createdAt, table] = ['', ''];
  for await (const entry of readBackup(file)) {
    if ('format' in entry) createdAt = entry.createdAt;
    else if ('row' in entry) (rows[table] as number)++;
    else {
      targetOf(entry, file);
      table = entry.table;
      rows[table] = 0;
    }
  }
  return { createdAt, rows };
}

/** Stored reports and steps hold page and finding ids, so two stores cannot be merged without breaking some. */
async function refuseUnlessEmpty(tx: Queries): Promise<void> {
  for (const [name, table] of BACKED_UP) {
    if ((await rowsOf(tx, sql`select from ${table} limit 1`)).length === 0) continue;
    throw usageError(
      `This database is not empty (it has ${name}), and a restore never merges or overwrites. Point DEEP_RESEARCH_HOME at a new folder, or DATABASE_URL at a new database, and restore there. Nothing was changed.`,
      'database-not-empty',
    );
  }
}

async function insertRows(tx: Queries, { table, columns }: Target, rows: unknown[][]): Promise<void> {
  const given = rows.map((row) => Object.fromEntries(columns.map(({ name }, place) => [name, row[place]])));
  // No page is indexed yet, whatever it was where it came from.
  const restored = columns.filter((column) => column !== pages.indexed);
  const names = restored.map(({ name }) => sql.identifier(name));
  // A step may have stored JSON's null, which would otherwise be read as SQL's.
  const values = restored.map(({ notNull, dataType }, place) =>
    notNull && dataType === 'json' ? sql`coalesce(${names[place]}, 'null')` : sql`${names[place]}`,
  );
  await tx.execute(sql`
    insert into ${table} (${sql.join(names, sql`, `)}) select ${sql.join(values, sql`, `)}
    from json_populate_recordset(null::${table}, ${JSON.stringify(given)})`);
}

async function load(tx: Queries, file: string): Promise<void> {
  let target: Target | undefined;
  let [rows, size] = [[] as unknown[][], 0];
  const flush = async (): Promise<void> => {
    if (target && rows.length > 0) await insertRows(tx, target, rows);
    [rows, size] = [[], 0];
  };
  for await (const entry of readBackup(file)) {
    if ('table' in entry) {
      await flush();
      target = targetOf(entry, file);
    } else if ('row' in entry) {
      size += entry.size;
      if (rows.push(entry.row) === BATCH_ROWS || size >= BATCH_CHARACTERS) await flush();
    }
  }
  await flush();
}

/** New rows get ids above the restored ones. */
async function advanceSequences(tx: Queries): Promise<void> {
  for (const table of BACKED_UP.values()) {
    const { schema, name, columns } = getTableConfig(table);
    for (const column of columns.filter(({ generatedIdentity }) => generatedIdentity)) {
      await tx.execute(
        sql`select setval(pg_get_serial_sequence(${`${schema}.${name}`}, ${column.name}), max(${column})) from ${table}`,
      );
    }
  }
}

/** Fills an empty database from a backup, wholly or not at all, and then rebuilds the text index. */
export async function restore(
  database: Database,
  path: string,
): Promise<{ file: string; createdAt: string; rows: RowCounts }> {
  const file = resolve(path);
  const contents = await inspect(file);
  await refuseUnlessEmpty(database.db);
  if (contents.rows.embeddings) await ensureVectorIndexes(database);
  await writing(database.db, async (tx) => {
    await refuseUnlessEmpty(tx);
    await load(tx, file);
    await advanceSequences(tx);
  }).catch((error) => {
    throw BAD_DATA.test(codeOf(error)) ? damaged(file, reasonOf(error)) : error;
  });
  await retryOnDisconnect(() => finishIndexing(database.db));
  return { file, ...contents };
}
