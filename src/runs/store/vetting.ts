import { not, sql } from 'drizzle-orm';
import { runs } from '../../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../../database/connect.ts';
import { visibilityOf } from '../../domain/privacy.ts';
import { among } from '../../knowledge/sql.ts';

const BATCH = 500;

/** Applies today's rule of who sees what to the runs that release 0.1.0 stored, which shared more. None becomes public. */
export async function vetOlderRuns({ db }: Database): Promise<void> {
  for (;;) {
    const older = await retryOnDisconnect(() =>
      db
        .select({ id: runs.id, task: runs.task, request: runs.request })
        .from(runs)
        .where(not(runs.vetted))
        .limit(BATCH),
    );
    if (older.length === 0) return;
    const closing = older.filter(({ task, request }) => visibilityOf(task, request) === 'private');
    const isClosing = among(
      runs.id,
      closing.map(({ id }) => id),
    );
    await retryOnDisconnect(() =>
      db
        .update(runs)
        .set({ vetted: true, private: sql`${runs.private} OR ${isClosing}` })
        .where(
          among(
            runs.id,
            older.map(({ id }) => id),
          ),
        ),
    );
  }
}
