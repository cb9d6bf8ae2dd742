import { sql } from 'drizzle-orm';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import { type ResearchError, usageError } from '../domain/errors.ts';
import { PACKAGE_NAME, PACKAGE_VERSION, packagePath } from '../domain/package-info.ts';
import type { Logger } from '../domain/providers.ts';
import { codeOf, reasonOf } from './failures.ts';

const OLDEST_POSTGRES = 15;
const MIGRATIONS = {
  migrationsFolder: packagePath('migrations'),
  migrationsSchema: 'deep_research',
  migrationsTable: 'migrations',
};
/** Not allowed, or (on managed services) not on the list of extensions. */
const EXTENSION_REFUSED = ['42501', '0A000'];

type Facts = { version: number; encoding: string; migrated: boolean; pgvector: boolean };

export const tooNewError = (): ResearchError =>
  usageError(
    `This database was upgraded by a newer ${PACKAGE_NAME} than ${PACKAGE_VERSION}. Upgrade this copy too, or ` +
      'point DATABASE_URL or DEEP_RESEARCH_HOME at another database.',
    'database-too-new',
  );

/** Runs `change` in a transaction, one process at a time. `CREATE … IF NOT EXISTS` alone fails when processes race. */
export function withMigrationLock<T>(db: NodePgDatabase, change: (tx: NodePgDatabase) => Promise<T>): Promise<T> {
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('deep_research.migrations'))`);
    return change(tx as unknown as NodePgDatabase);
  });
}

/** Checks the server and applies what is missing. An up-to-date database costs a few reads and no lock. */
export async function prepareSchema(db: NodePgDatabase, log: Logger): Promise<{ hasPgvector: boolean }> {
  const { version, encoding, migrated, pgvector } = await readFacts(db);
  if (version < OLDEST_POSTGRES) {
    throw usageError(
      `DATABASE_URL names PostgreSQL ${version}, but ${OLDEST_POSTGRES} or newer is needed. Upgrade the server, or ` +
        'unset DATABASE_URL to use the embedded database.',
      'bad-setting',
    );
  }
  if (encoding !== 'UTF8') {
    throw usageError(
      `The database in DATABASE_URL is encoded as ${encoding}, which cannot hold every page. Name one that is ` +
        'encoded as UTF8, or one that does not exist yet.',
      'bad-setting',
    );
  }

  const applied = migrated ? await lastApplied(db) : 0;
  const newest = Math.max(...readMigrationFiles(MIGRATIONS).map((migration) => migration.folderMillis));
  if (applied > newest) throw tooNewError();
  if (applied < newest) {
    await withMigrationLock(db, (tx) => migrate(tx, MIGRATIONS));
    log.debug({}, 'The database schema is up to date');
  }
  return { hasPgvector: pgvector || (await installPgvector(db, log)) };
}

async function readFacts(db: NodePgDatabase): Promise<Facts> {
  const { rows } = await db.execute<Facts>(sql`
    select current_setting('server_version_num')::int / 10000 as version,
           current_setting('server_encoding') as encoding,
           to_regclass('deep_research.migrations') is not null as migrated,
           to_regtype('vector') is not null
             and exists (select from pg_extension where extname = 'vector' and extversion !~ '^0[.][0-7][.]') as pgvector`);
  return rows[0] as Facts;
}

async function lastApplied(db: NodePgDatabase): Promise<number> {
  const { rows } = await db.execute(sql`select max(created_at) as applied from deep_research.migrations`);
  return Number(rows[0]?.applied);
}

/** The extension only makes recall faster, so a server that lacks or forbids it is fine. */
async function installPgvector(db: NodePgDatabase, log: Logger): Promise<boolean> {
  const offered = await db.execute(sql`select from pg_available_extensions where name = 'vector'`);
  if (!offered.rowCount) return false;
  try {
    await withMigrationLock(db, (tx) => tx.execute(sql`create extension if not exists vector`));
  } catch (error) {
    if (!EXTENSION_REFUSED.includes(codeOf(error))) throw error;
    log.debug({ reason: reasonOf(error) }, 'Going on without pgvector');
  }
  return (await readFacts(db)).pgvector;
}
