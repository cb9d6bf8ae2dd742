// Every release must restore these files. Never replace a released one: make.ts beside them writes the next.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { sql } from 'drizzle-orm';
import { afterAll, expect, test } from 'vitest';
import { packagePath } from '../../src/domain/package-info.ts';
import { FORMAT_VERSION } from '../../src/knowledge/backup/format.ts';
import { installation } from '../support/cli.ts';
import { freshDatabase } from '../support/database.ts';
import { emptyTables } from './support.ts';

const { database, env, close } = await freshDatabase();
afterAll(close);

/** Read without the product's own reader, which is under test. */
function tablesIn(file: string) {
  const tables: { table: string; columns: string[]; rows: unknown[][] }[] = [];
  for (const line of gunzipSync(readFileSync(file)).toString().trim().split('\n')) {
    const entry = JSON.parse(line);
    if (entry.table) tables.push({ ...entry, rows: [] });
    else if (Array.isArray(entry)) tables.at(-1)?.rows.push(entry);
  }
  return tables;
}

const comparable = (rows: unknown[][], columns: string[]) =>
  rows
    .map((row) =>
      JSON.stringify(row.map((value, at) => (columns[at].endsWith('_at') && value ? new Date(`${value}`) : value))),
    )
    .sort();

const VERSIONS = Array.from({ length: FORMAT_VERSION }, (_, at) => at + 1);

test.each(VERSIONS)('a backup of format %d is restored whole, and can be used', async (version) => {
  const file = packagePath(`test/fixtures/backups/format-${version}.backup`);
  const me = installation(env);
  await emptyTables(database);
  expect(await me.run('restore', file)).toMatchObject({ code: 0 });

  for (const { table, columns, rows } of tablesIn(file)) {
    const names = sql.join(columns.map(sql.identifier), sql`, `);
    const stored = await database.db.execute<{ row: unknown[] }>(
      sql`select json_build_array(${names}) as row from deep_research.${sql.identifier(table)}`,
    );
    expect(rows, table).not.toEqual([]);
    expect(
      comparable(
        stored.rows.map(({ row }) => row),
        columns,
      ),
      table,
    ).toEqual(comparable(rows, columns));
  }

  const quote = 'Sea otters 🦦 hold hands while they sleep.';
  const { rows } = await database.db.execute(
    sql`select run_id, quote from deep_research.research_data where private and title = 'Otters'`,
  );
  expect(rows).toMatchObject([{ quote }]);
  const [shown, recalled] = await Promise.all([me.json('show', `${rows[0].run_id}`), me.json('recall', '海獭')]);
  expect(shown.result).toMatchObject({
    status: 'completed',
    report: expect.stringContaining(quote),
    learnings: [{ quote }],
  });
  expect(recalled.result.matches).toMatchObject([{ title: 'Otters' }]);
});
