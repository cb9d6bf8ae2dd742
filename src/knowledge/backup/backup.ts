import { randomUUID } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { getTableColumns, sql } from 'drizzle-orm';
import type { Database } from '../../database/connect.ts';
import { reasonOf } from '../../database/failures.ts';
import { ResearchError, usageError } from '../../domain/errors.ts';
import { PACKAGE_VERSION } from '../../domain/package-info.ts';
import { asWritten, type Spell } from '../../domain/parse-options.ts';
import { renameWhenFree } from '../../domain/rename.ts';
import { type Queries, rowsOf } from '../sql.ts';
import { BACKED_UP, FORMAT, FORMAT_VERSION, type RowCounts } from './format.ts';

/** A row of these may hold megabytes, so few are fetched at a time. */
const BULKY = ['snapshots', 'runs'];

const lineOf = (entry: object): string => `${JSON.stringify(entry)}\n`;

async function* dump(tx: Queries, counts: RowCounts): AsyncGenerator<string> {
  yield lineOf({ format: FORMAT, version: FORMAT_VERSION, release: PACKAGE_VERSION, createdAt: new Date() });
  for (const [name, table] of BACKED_UP) {
    const columns = Object.values(getTableColumns(table));
    yield lineOf({ table: name, columns: columns.map((column) => column.name) });
    await tx.execute(
      sql`declare dump cursor for select json_build_array(${sql.join(columns, sql`, `)})::text as line from ${table}`,
    );
    counts[name] = 0;
    for (let more = true; more; ) {
      const rows = await rowsOf<{ line: string }>(tx, sql.raw(`fetch ${BULKY.includes(name) ? 20 : 500} from dump`));
      counts[name] += rows.length;
      yield rows.map(({ line }) => `${line}\n`).join('');
      more = rows.length > 0;
    }
    await tx.execute(sql`close dump`);
  }
  yield lineOf({ rows: counts });
}

/** Writes everything as of one moment. The file appears only once it is whole, and only its owner can read it. */
export async function backup(
  { db }: Database,
  path: string,
  { overwrite = false, spell = asWritten }: { overwrite?: boolean; spell?: Spell } = {},
): Promise<{ file: string; bytes: number; rows: RowCounts }> {
  const file = resolve(path);
  const refuseExisting = (): void => {
    if (!overwrite && existsSync(file))
      throw usageError(`${file} exists. Give another name, or ${spell('force')} to replace it.`);
  };
  refuseExisting();
  const unfinished = `${file}.${randomUUID().slice(0, 8)}.partial`;
  const rows: RowCounts = {};
  try {
    await db.transaction(
      (tx) =>
        pipeline(
          dump(tx, rows),
          createGzip({ level: 3 }),
          createWriteStream(unfinished, { flags: 'wx', mode: 0o600, flush: true }),
        ),
      { isolationLevel: 'repeatable read', accessMode: 'read only' },
    );
    refuseExisting();
    await renameWhenFree(unfinished, file);
  } catch (error) {
    if (existsSync(unfinished)) await rm(unfinished);
    if (error instanceof ResearchError) throw error;
    const message = `The backup to ${file} failed (${reasonOf(error)}). Check that its folder exists, is writable and has room, and try again.`;
    throw new ResearchError('failed', 'save-failed', message, { cause: error });
  }
  return { file, bytes: (await stat(file)).size, rows };
}
