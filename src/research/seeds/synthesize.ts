import type { Task } from '../../domain/request.ts';
import { schedule } from '../plan.ts';
import type { Ports } from '../ports.ts';
import { wholeReading } from './documents.ts';
import { type Adopted, adopt, findingsOf } from './known.ts';
import type { Seed, Sown } from './seed.ts';

const MOST_NOTES_LOOKED_UP = 20;

/** Takes over the findings of earlier runs, and reads the caller's sources for what the notes say. The web is not searched. */
export async function synthesisSeed(
  ports: Ports,
  { runIds, notes }: Extract<Task, { kind: 'synthesize' }>,
): Promise<Seed> {
  const { run, documentIds } = ports;

  async function sow(): Promise<Sown> {
    const adopted: Adopted[] = [];
    for (const runId of runIds) adopted.push(...(await findingsOf(ports, (await ports.loadRun(runId)).record)));
    await adopt(ports, { goal: 'What the earlier runs found', reach: 'given' }, adopted);
    if (documentIds.length === 0) return { searches: [], known: [] };

    const leads = [run.request.query, ...notes.flatMap((note) => note.split('\n'))].map((query) => ({ query }));
    const lookUps = { reach: 'local' as const, count: 1 + MOST_NOTES_LOOKED_UP, questions: [] };
    const searches = (await wholeReading(ports, documentIds)) ?? schedule(leads, lookUps, { earlier: [] });
    return { searches, known: [] };
  }

  return { rounds: 1, breadth: 0, reaches: [], sow };
}
