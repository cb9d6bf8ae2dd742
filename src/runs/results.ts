import { NO_PAPER } from '../domain/papers.ts';
import { accessTo, type Caller, seesBill } from '../domain/privacy.ts';
import { parentOf, type ResolvedRequest, requestSchema } from '../domain/request.ts';
import { emptyOutcome, type Outcome, type RunStatus } from '../domain/result.ts';
import type { RunProgress, Runs } from '../domain/service.ts';
import { modelsUsed, type Spend, summariseUsage, type Usage } from '../domain/usage.ts';
import { isAhead } from '../domain/waits.ts';
import type { Parts } from './parts.ts';
import { isActive, onlyRun, standingOf } from './standing.ts';
import type { RunReads, StoredRun } from './store/reads.ts';

type Evidence = Pick<Outcome, 'learnings' | 'sources' | 'visitedUrls'>;

const REMEMBERED_RUNS = 100;
const STOPPED: RunStatus[] = ['paused', 'failed', 'cancelled'];

const COUNTED: Spend['kind'][] = ['search', 'page', 'page-reused'];

/** A teammate learns how much a run searched and read, but not what it cost. */
const usageFor = (run: { owner: string; spends: Spend[] }, caller: Caller): Usage =>
  summariseUsage(
    seesBill(run, caller)
      ? run.spends
      : run.spends.filter(({ kind }) => COUNTED.includes(kind)).map((spend) => ({ ...spend, quantity: 0, usd: 0 })),
  );

/** A run's request, without the budgets and the folder that are not this caller's to know. */
export function requestFor(run: StoredRun, caller: Caller): ResolvedRequest {
  const { maxCost, maxTokens, maxSeconds, maxPages, outputDir, ...request } = run.request;
  return {
    ...request,
    ...(seesBill(run, caller)
      ? { maxCost, maxTokens, maxSeconds, maxPages }
      : { maxPages: requestSchema.shape.maxPages.parse(undefined) }),
    ...(run.owner === caller.owner && !caller.remote && { outputDir }),
  };
}

export const progressOf = (run: Awaited<ReturnType<RunReads['progress']>>[number], caller: Caller): RunProgress => ({
  status: standingOf(run).status,
  phase: run.phase,
  plan: run.plan,
  nodes: run.nodes,
  usage: usageFor(run, caller),
  waits: standingOf(run).status === 'running' ? run.waits.filter(isAhead) : [],
  ...accessTo(run, caller),
});

/** A run that is being continued keeps its earlier report, which is shown only if it stops without a new one. */
function outcomeOf(run: StoredRun): Outcome {
  const { status, error = null } = standingOf(run);
  if (!run.outcome || isActive({ status })) return emptyOutcome(status, error);
  // Release 0.1.0 stored no plan, and nothing about papers.
  const { plan = null, sources } = run.outcome;
  const stored = { ...run.outcome, plan, sources: sources.map((source) => ({ ...NO_PAPER, ...source })) };
  const outcome = isActive(run) ? { ...stored, status, error } : stored;
  if (!outcome.report || !outcome.error || !STOPPED.includes(status)) return outcome;
  return {
    ...outcome,
    error: { ...outcome.error, message: `${outcome.error.message} The report is from before it was continued.` },
  };
}

export function createResults({ reads, knowledge }: Parts): Pick<Runs, 'get' | 'progress' | 'list'> {
  const remembered = new Map<string, { version: string; evidence: Promise<Evidence> }>();

  async function loadEvidence(runId: string): Promise<Evidence> {
    const record = await reads.record(runId);
    const pageIds = [...new Set([...record.sources, ...record.findings].map(({ pageId }) => pageId))];
    const { presentEvidence } = await import('../research/findings.ts');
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
      const { warning } = standingOf(run);
      const outcome = outcomeOf(run);
      const unfinished =
        !outcome.report && (isActive(outcome) || outcome.status === 'needs-report' || STOPPED.includes(outcome.status));
      return {
        runId: run.id,
        parentRunId: parentOf(run),
        query: run.request.query,
        createdAt: run.createdAt.toISOString(),
        request: requestFor(run, caller),
        models: modelsUsed(run.spends),
        ...outcome,
        ...(!seesBill(run, caller) && { estimate: undefined }),
        ...(unfinished && (await evidenceOf(run))),
        files: [],
        warnings: warning ? [...run.warnings, warning] : run.warnings,
        usage: usageFor(run, caller),
        ...accessTo(run, caller),
      };
    },
    progress: async (runId, caller) => progressOf(onlyRun(runId, await reads.progress(runId, caller.owner)), caller),
    list: async (caller, limit, filter) =>
      (await reads.list(caller.owner, limit, filter)).map((run) => ({
        runId: run.id,
        parentRunId: run.parentRunId,
        query: run.query,
        kind: run.task.kind,
        status: standingOf(run).status,
        createdAt: run.createdAt.toISOString(),
        owner: run.owner,
        costUsd: seesBill(run, caller) ? summariseUsage(run.spends).costUsd : null,
        ...accessTo(run, caller),
      })),
  };
}
