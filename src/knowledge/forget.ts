import { sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { pages, searches, snapshots } from '../../drizzle/pages.ts';
import { runs } from '../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../database/connect.ts';
import { batches } from '../domain/batches.ts';
import { ResearchError, usageError } from '../domain/errors.ts';
import type { ForgetPreview } from '../domain/knowledge.ts';
import { emptyOutcome, isUnderWay } from '../domain/result.ts';
import { type ForgetPlan, type ForgetSelection, planForgetting } from './forget-plan.ts';
import { unindexSome } from './index/indexing.ts';
import { among, type Queries, writing } from './sql.ts';

export type { ForgetSelection };

const BATCH = 1000;

/** Findings and vectors go by cascade. Where a URL's newest version goes, the one before it takes its place. */
async function deletePages(tx: Queries, ids: number[]): Promise<void> {
  const deleted = await tx.delete(pages).where(among(pages.id, ids)).returning();
  const [hashes, urlHashes] = [deleted.map(({ hash }) => hash), deleted.map(({ urlHash }) => urlHash)];
  await tx.execute(sql`
    delete from ${snapshots} s where ${among(sql`hash`, hashes)} and not exists (select from ${pages} where hash = s.hash)`);
  await tx.execute(sql`
    update ${pages} set current = true where not current and id in (
      select distinct on (url_hash, owner) id from ${pages} where ${among(pages.urlHash, urlHashes)}
      order by url_hash, owner, current desc, fetched_at desc)`);
}

const HALF_FORGOTTEN = emptyOutcome('no-evidence', {
  code: 'interrupted',
  message: 'This run was being forgotten, and that was cut short. Forget it again to finish.',
});

async function deleteRuns(db: NodePgDatabase, runIds: string[]): Promise<void> {
  for (const ids of batches(runIds.toReversed(), 20))
    await writing(db, (tx) => tx.delete(runs).where(among(runs.id, ids)));
}

/**
 * Reports go first, so that none is left without the pages that it quotes. A run that was asked for by id goes last,
 * emptied: if this is stopped half way, that id still finds the pages that are left.
 */
async function carryOut(db: NodePgDatabase, { named, ...plan }: ForgetPlan): Promise<void> {
  await db.delete(searches).where(among(searches.key, plan.searchKeys));
  const [runIds, pageIds] = [plan.runs.map(({ id }) => id), plan.pages.map(({ id }) => id)];
  await deleteRuns(
    db,
    runIds.filter((id) => !named.includes(id)),
  );
  await db.update(runs).set({ status: HALF_FORGOTTEN.status, outcome: HALF_FORGOTTEN }).where(among(runs.id, named));
  for (const ids of batches(pageIds, BATCH)) {
    for (let done = false; !done; ) {
      done = await writing(db, async (tx) => {
        if (await unindexSome(tx, ids)) return false;
        await deletePages(tx, ids);
        return true;
      });
    }
  }
  await deleteRuns(db, named);
}

async function planFor({ db }: Database, selection: ForgetSelection, now: Date): Promise<ForgetPlan> {
  const plan = await retryOnDisconnect(() => planForgetting(db, selection, now));
  const active = plan.runs.find(({ status }) => isUnderWay(status));
  if (active) {
    throw usageError(
      `Run ${active.id} would be forgotten, but it is ${active.status}. Let it finish, or cancel it (\`deep-research cancel ${active.id}\`), and try again.`,
    );
  }
  return plan;
}

/** Deletes the selection, and all that quotes it, if `confirm` agrees. It is not asked when nothing matches. */
export async function forget(
  database: Database,
  selection: ForgetSelection,
  confirm: (preview: ForgetPreview) => Promise<boolean>,
): Promise<ForgetPreview & { deleted: boolean }> {
  const now = new Date();
  const shown = await planFor(database, selection, now);
  const preview = {
    runs: shown.runs.map(({ id, query }) => ({ runId: id, query })),
    pages: shown.pages.map(({ url, title }) => ({ url, title })),
    searches: shown.searchKeys.length,
  };
  const matches = preview.runs.length + preview.pages.length + preview.searches > 0;
  if (!matches || !(await confirm(preview))) return { ...preview, deleted: false };

  // Other processes went on working while the user thought.
  const plan = await planFor(database, selection, now);
  const agreed = new Set([...shown.runs, ...shown.pages].map(({ id }) => id));
  if ([...plan.runs, ...plan.pages].some(({ id }) => !agreed.has(id))) {
    const message = 'More now matches than was shown, so nothing was deleted. Run the command again to see it all.';
    throw new ResearchError('failed', 'store-changed', message);
  }
  await retryOnDisconnect(() => carryOut(database.db, plan));
  return { ...preview, deleted: true };
}
