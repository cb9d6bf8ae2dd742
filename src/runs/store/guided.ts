// What a guided run stores beyond any other run.
import { and, eq, like, sql } from 'drizzle-orm';
import { runDocuments, steps } from '../../../drizzle/runs.ts';
import { type Database, retryOnDisconnect } from '../../database/connect.ts';
import type { RunJournal } from '../../domain/run.ts';
import type { Lists } from '../../research/guided/handouts.ts';

/** Each item is a step of the journal, so backups and forgetting take them with the run. */
export const listsOf = ({ db }: Database, runId: string, journal: RunJournal): Lists => ({
  async read<Item>(name: string): Promise<Item[]> {
    const rows = await retryOnDisconnect(() =>
      db
        .select({ box: steps.value })
        .from(steps)
        .where(and(eq(steps.runId, runId), like(steps.key, `${name} %`)))
        .orderBy(sql`length(${steps.key})`, steps.key),
    );
    return rows.map(({ box }) => (box as { value: Item }).value);
  },
  async append(name, at, item) {
    await journal.step(`${name} ${at}`, async () => item);
  },
});

export async function addDocuments({ db }: Database, runId: string, pageIds: number[]): Promise<void> {
  if (pageIds.length === 0) return;
  await retryOnDisconnect(() =>
    db.execute(sql`
      INSERT INTO ${runDocuments} (run_id, page_id) SELECT ${runId}, unnest(${sql.param(pageIds)}::int[])
      ON CONFLICT DO NOTHING`),
  );
}
