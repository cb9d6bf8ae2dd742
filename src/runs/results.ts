import { emptyOutcome, type Outcome, type ResearchResult } from '../domain/result.ts';
import type { RunProgress, Runs } from '../domain/service.ts';
import { modelsUsed, summariseUsage } from '../domain/usage.ts';
import type { Parts } from './parts.ts';
import { onlyRun, standingOf } from './standing.ts';
import type { RunReads, StoredRun } from './store/reads.ts';

type Evidence = Pick<Outcome, 'learnings' | 'sources' | 'visitedUrls'>;

const REMEMBERED_RUNS = 100;

export const progressOf = (run: Awaited<ReturnType<RunReads['progress']>>[number]): RunProgress => ({
  status: standingOf(run).status,
  phase: run.phase,
  plan: run.plan,
  nodes: run.nodes,
  usage: summariseUsage(run.spends),
});

export function createResults({ reads, knowledge }: Parts): Pick<Runs, 'get' | 'progress' | 'list'> {
  const remembered = new Map<string, { version: string; evidence: Promise<Evidence> }>();

  async function loadEvidence(runId: string): Promise<Evidence> {
    const record = await reads.record(runId);
    const pageIds = [...new Set([...record.sources, ...record.findings].map(({ pageId }) => pageId))];
    const { presentEvidence } = await import('../research/learnings.ts');
    return presentEvidence(record, await knowledge.getPages(pageIds), new Date());
  }

  /** What a run with no report has found so far. That takes all its pages to work out, so its pollers share it. */
  function evidenceOf({ id, evidenceVersion: version }: StoredRun): Promise<Evidence> {
    const known = remembered.get(id);
    if (known?.version === version) return known.evidence;
    const evidence = loadEvidence(id).catch((error) => {
      remembered.delete(id);
      throw error;
    });
    remembered.delete(id);
    remembered.set(id, { version, evidence });
    for (const oldest of [...remembered.keys()].slice(0, -REMEMBERED_RUNS)) remembered.delete(oldest);
    return evidence;
  }

  return {
    async get(runId, caller) {
      const run = onlyRun(runId, await reads.whole(runId, caller.owner));
      const { status, error, warning } = standingOf(run);
      const outcome = run.outcome ?? emptyOutcome(status, error);
      const unfinished = ['queued', 'running', 'paused', 'failed', 'cancelled'].includes(status);
      return {
        runId: run.id,
        query: run.request.query,
        createdAt: run.createdAt.toISOString(),
        request: run.owner === caller.owner && !caller.remote ? run.request : { ...run.request, outputDir: undefined },
        models: modelsUsed(run.spends),
        ...outcome,
        ...(unfinished && (await evidenceOf(run))),
        files: [],
        warnings: warning ? [...run.warnings, warning] : run.warnings,
        usage: summariseUsage(run.spends),
      } satisfies ResearchResult;
    },
    progress: async (runId, caller) => progressOf(onlyRun(runId, await reads.progress(runId, caller.owner))),
    list: async (caller, limit) =>
      (await reads.list(caller.owner, limit)).map((run) => ({
        runId: run.id,
        query: run.query,
        kind: run.task.kind,
        status: standingOf(run).status,
        createdAt: run.createdAt.toISOString(),
        owner: run.owner,
        costUsd: summariseUsage(run.spends).costUsd,
      })),
  };
}
