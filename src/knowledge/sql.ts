// What the store's queries share.
import { createHash } from 'node:crypto';
import { type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { pages } from '../../drizzle/pages.ts';
import type { Scope } from '../domain/knowledge.ts';

/** The database, or a transaction on it. */
export type Queries = Pick<NodePgDatabase, 'execute' | 'select' | 'insert' | 'update' | 'delete'>;

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

export const rowsOf = async <Row>(db: Queries, query: SQL): Promise<Row[]> => (await db.execute(query)).rows as Row[];

/** The list is one parameter, however long it is. */
export const among = (column: SQLWrapper, values: (string | number)[]): SQL =>
  sql`${column} = any(${sql.param(values)})`;

/** The pages that a scope may search. */
export function inScope(scope: Scope): SQL {
  if (scope.kind === 'pages') return among(pages.id, scope.pageIds);
  const own = scope.kind === 'owner' ? sql`or ${pages.owner} = ${scope.owner}` : sql``;
  return sql`(${pages.current} and (${pages.owner} is null ${own}))`;
}

/**
 * A transaction that changes pages or their index. Such transactions take turns, in all processes: they touch the
 * same common terms anyway, and so none can deadlock, and passage ids rise in the order of their commits.
 */
export function writing<Result>(db: NodePgDatabase, work: (tx: Queries) => Promise<Result>): Promise<Result> {
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('deep_research.knowledge'))`);
    return work(tx);
  });
}
