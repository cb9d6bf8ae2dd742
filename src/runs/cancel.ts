import { messageOf, type Notice } from '../domain/errors.ts';
import type { CallContext } from '../domain/providers.ts';
import type { Caller } from '../domain/service.ts';
import type { Parts } from './parts.ts';
import { ownRun } from './standing.ts';
import type { StoredRun } from './store/reads.ts';

const CANCELLED: Notice = {
  code: 'cancelled',
  message: 'The run was cancelled. What it found is kept, and it can be resumed.',
};
const PROVIDER_PATIENCE_MS = 10_000;

/** A job at a provider outlives its worker, and is billed until somebody stops it. */
async function stopHostedJobs({ id, task, request }: StoredRun, parts: Parts): Promise<Notice[]> {
  if (task.kind !== 'hosted') return [];
  const warnings: Notice[] = [];
  const context: CallContext = {
    signal: AbortSignal.timeout(PROVIDER_PATIENCE_MS),
    log: parts.logFor(id),
    spend() {},
    warn: ({ code, message }) => void warnings.push({ code, message }),
  };
  for (const job of await parts.reads.hostedJobs(id)) {
    try {
      await parts.providers.hosted(task.provider, request.model).cancel?.(job, context);
    } catch (error) {
      const message = `The job ${job} at ${task.provider} may still run and be billed: ${messageOf(error)} Fix that, and cancel again.`;
      context.warn({ code: 'provider-error', message });
    }
  }
  return parts.scrub(warnings);
}

/** Returns warnings for the caller. */
export async function cancelRun(runId: string, caller: Caller, parts: Parts): Promise<Notice[]> {
  const { reads, states, heartbeats } = parts;
  const run = ownRun(runId, await reads.whole(runId, caller.owner), caller, 'cancel');
  await states.cancel(run.id, CANCELLED);
  parts.logFor(run.id).info({ owner: run.owner }, 'Cancellation asked for');
  // A worker that has the run in hand stops its calls itself, with its own keys.
  const inHand = run.status === 'running' && (await heartbeats.live(run.queue)).some((id) => id === run.workerId);
  return inHand || run.status === 'completed' ? [] : stopHostedJobs(run, parts);
}
