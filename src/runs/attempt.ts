// One attempt at a run, from its pickup to its ending.
import { driverError, reasonOf } from '../database/failures.ts';
import { ResearchError } from '../domain/errors.ts';
import type { Execution } from '../domain/execution.ts';
import { isUrl } from '../domain/filters.ts';
import type { Logger } from '../domain/providers.ts';
import { emptyOutcome, type Outcome } from '../domain/result.ts';
import { keepingSecretsOf } from '../knowledge/secret-urls.ts';
import { ceilingNotice, underCeilings } from './budgets.ts';
import { createLedger, type Ledger } from './ledger.ts';
import type { Parts } from './parts.ts';
import { modelsFor, webSearchesOf } from './resolve.ts';
import { HOW_TO_CONTINUE, onlyRun } from './standing.ts';
import { createJournal } from './store/journal.ts';
import { runOf, type StoredRun } from './store/reads.ts';
import type { Pickup } from './store/states.ts';

export const MAX_CRASHES = 10;

export async function executionOf(
  stored: StoredRun,
  ledger: Ledger,
  signal: AbortSignal,
  parts: Parts,
): Promise<Execution> {
  const { providers, policy, reads, reader } = parts;
  const request = underCeilings(stored.request, policy.ceilings);
  const { task } = stored;
  // The submitter checked its own settings, but this process's keys pay.
  modelsFor(task, stored.request, parts);
  if (task.kind !== 'hosted') providers.preload(request);
  const { popularityOf } = await parts.popularity();
  const knowledge = await parts.knowledgeFor(task.kind === 'hosted' ? 'none' : request.backend);
  return {
    run: { ...runOf(stored), request },
    journal: createJournal(parts.database, stored, parts.scrub),
    // A run that the team sees was given no secret, and teammates must be able to open all that it cites.
    knowledge: stored.private ? keepingSecretsOf(stored.owner, knowledge) : knowledge,
    model: task.kind === 'hosted' ? null : providers.model(request),
    webSearch: providers.search(webSearchesOf(request)),
    hitReader: providers.hitReader(request.search, reader),
    directReader: reader,
    popularityOf,
    isIntranet: policy.isIntranet,
    qualityThreshold: policy.qualityThreshold,
    context: { signal, log: parts.logFor(stored.id), spend: ledger.spend, warn: ledger.warn, waiting: ledger.waiting },
    spent: ledger.spent,
    exclusively: parts.exclusively,
    async loadRun(runId) {
      const other = onlyRun(runId, await reads.whole(runId, stored.owner));
      return { run: runOf(other), record: await reads.record(other.id), outcome: other.outcome };
    },
  };
}

async function execute(stored: StoredRun, ledger: Ledger, signal: AbortSignal, parts: Parts): Promise<Outcome> {
  const { task, request } = stored;
  const { providers, reads } = parts;
  // It was resumed, and its caller does the rest.
  if (task.kind === 'guided') return emptyOutcome('needs-report');
  const execution = await executionOf(stored, ledger, signal, parts);
  if (task.kind !== 'hosted') return (await import('../research/research.ts')).executeRun(execution);
  const { executeHosted } = await import('../hosted/execute.ts');
  return executeHosted(execution, providers.hosted(task.provider, request.model), await reads.images(stored.id));
}

function outcomeOfError(error: unknown, log: Logger): Outcome {
  if (error instanceof ResearchError) {
    const status = error.kind === 'quota' ? 'paused' : 'failed';
    return emptyOutcome(status, { code: error.code, message: `${error.message} ${HOW_TO_CONTINUE}` });
  }
  log.error({ err: driverError(error) }, 'The run met an unexpected error');
  const message = `Something unexpected went wrong (${reasonOf(error)}); the log has the details. ${HOW_TO_CONTINUE}`;
  return emptyOutcome('failed', { code: 'internal-error', message });
}

const crashedTooOften = (): ResearchError =>
  new ResearchError(
    'fatal',
    'worker-crashes',
    `${MAX_CRASHES} workers in a row died while executing this run, before it stored anything new. It may need more ` +
      'memory than they have: give them more, or leave out its largest documents.',
  );

/** A run that reads the web changes the stored pages itself, so it is current as of its end and not of its start. */
async function versionAtEnd({ request, owner }: StoredRun, { knowledge }: Parts): Promise<string | undefined> {
  const readsWeb = webSearchesOf(request).length > 0 || request.from.some(isUrl);
  return readsWeb && request.search.includes('knowledge') ? knowledge.version({ kind: 'owner', owner }) : undefined;
}

/** Stores the run's ending. Returns false when the attempt was cut short, and the run is as it was left. */
export async function attemptRun(pickup: Pickup, signal: AbortSignal, parts: Parts): Promise<boolean> {
  const log = parts.logFor(pickup.id);
  const [stored] = await parts.reads.whole(pickup.id, pickup.owner);
  if (stored?.lease !== pickup.lease) return true;
  log.info({ task: stored.task.kind, lease: pickup.lease }, 'Run started');

  const ledger = createLedger(stored, log, parts);
  let outcome: Outcome | undefined;
  try {
    if (pickup.crashes >= MAX_CRASHES) throw crashedTooOften();
    outcome = await execute(stored, ledger, signal, parts);
    const atCeiling = ceilingNotice(outcome.error, stored.request, parts.policy.ceilings);
    if (atCeiling) ledger.warn(atCeiling);
  } catch (error) {
    const code = error instanceof ResearchError ? error.code : undefined;
    const cutShort = signal.aborted || code === 'lease-lost' || code === 'database-unavailable';
    if (cutShort) log.info({ reason: reasonOf(signal.reason ?? error) }, 'Run stopped');
    else outcome = outcomeOfError(error, log);
  }
  await ledger.flush();
  if (!outcome) return false;
  await parts.states.finish(pickup, parts.scrub(outcome), await versionAtEnd(stored, parts));
  log[outcome.error ? 'warn' : 'info']({ status: outcome.status, error: outcome.error ?? undefined }, 'Run ended');
  return true;
}
