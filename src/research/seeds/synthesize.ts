import type { Task } from '../../domain/request.ts';
import type { PlannedSearch } from '../../domain/run.ts';
import type { Inquiry } from '../inquiry.ts';
import { adopt } from '../roots.ts';
import { plant } from '../tree.ts';
import { wholeReading } from './documents.ts';

const MOST_NOTES_LOOKED_UP = 20;

/** Takes over the findings of earlier runs, and reads the caller's sources for what the notes say. Nothing is searched for on the web. */
export async function synthesisRoots(
  inquiry: Inquiry,
  { runIds, notes }: Extract<Task, { kind: 'synthesize' }>,
): Promise<PlannedSearch[]> {
  const { shelf, run, documentIds } = inquiry;
  const adopted = [];
  for (const runId of runIds) {
    const { findings, sources } = (await inquiry.loadRun(runId)).record;
    const pages = await shelf.pages(findings.map(({ pageId }) => pageId));
    for (const finding of findings) {
      const page = pages.find(({ id }) => id === finding.pageId);
      const relevance = sources.find(({ pageId }) => pageId === finding.pageId)?.relevance ?? 0;
      if (page) adopted.push({ finding, page, relevance });
    }
  }
  await adopt(inquiry, 'What the earlier runs found', adopted);
  if (documentIds.length === 0) return [];

  const statements = notes.flatMap((note) => note.split('\n')).filter((line) => line.trim() !== '');
  const leads = [run.request.query, ...statements].map((query) => ({ query, goal: 'Find the evidence for this' }));
  return (
    (await wholeReading(inquiry, documentIds)) ??
    plant(inquiry, leads, { prefix: '', reach: 'local', count: 1 + MOST_NOTES_LOOKED_UP })
  );
}
