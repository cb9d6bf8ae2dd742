// What a run's row means to its user. A process that was killed cannot say so, and its run must not seem to go on.
import { type Notice, usageError } from '../domain/errors.ts';
import { accessTo, type Caller } from '../domain/privacy.ts';
import { isUnderWay, type RunStatus } from '../domain/result.ts';
import type { Placement } from '../domain/service.ts';
import type { RunState } from './store/reads.ts';

const HOUR_MS = 3_600_000;

export const HOW_TO_CONTINUE = 'What the run found is kept: resume it, or send the same request again.';

export const INTERRUPTED: Notice = {
  code: 'interrupted',
  message: `The process that was executing the run has stopped. ${HOW_TO_CONTINUE}`,
};

export const ABANDONED: Notice = {
  code: 'abandoned',
  message: `The run was interrupted over an hour ago, so it does not go on by itself. ${HOW_TO_CONTINUE}`,
};

export const noWorker = (queue: string): Notice => ({
  code: 'no-worker',
  message:
    placementOf(queue) === 'shared'
      ? `No worker is listening on the queue "${queue}". The run waits until you start \`deep-research worker\`.`
      : 'The MCP server that had this run has stopped. The run goes on when that server starts again, or when you resume it.',
});

/** DEEP_RESEARCH_QUEUE cannot hold a slash, so these names never meet a shared queue's. */
export const queueName = (placement: Exclude<Placement, 'shared'>, id: string): string => `${placement}/${id}`;

export const placementOf = (queue: string): Placement =>
  (['foreground', 'session'] as const).find((placement) => queue.startsWith(queueName(placement, ''))) ?? 'shared';

export const isActive = ({ status }: { status: RunStatus }): boolean => isUnderWay(status);

/** A run that was queued for the shared workers and has not started is waiting its turn, however long. */
export const isAbandoned = ({ queue, phase, updatedAt }: RunState): boolean =>
  Date.now() - updatedAt.getTime() > HOUR_MS && (phase !== null || placementOf(queue) !== 'shared');

export function standingOf(run: RunState): { status: RunStatus; error?: Notice; warning?: Notice } {
  if (!isActive(run) || run.attended) return { status: run.status };
  if (placementOf(run.queue) === 'foreground') return { status: 'paused', error: INTERRUPTED };
  return isAbandoned(run) ? { status: 'paused', error: ABANDONED } : { status: 'queued', warning: noWorker(run.queue) };
}

/** The one run that a look-up by `runId` found. */
export function onlyRun<Found>(runId: string, [found, another]: Found[]): Found {
  const shown = runId.slice(0, 60);
  if (another) throw usageError(`More than one run's id starts with "${shown}". Give more of it.`, 'ambiguous-run');
  if (!found) throw usageError(`There is no run "${shown}". List the recent runs to see their ids.`, 'run-not-found');
  return found;
}

/** The same, for an action that only the run's owner may take. */
export function ownRun<Found extends RunState>(runId: string, found: Found[], caller: Caller, action: string): Found {
  const run = onlyRun(runId, found);
  if (accessTo(run, caller).yours) return run;
  throw usageError(
    `Only the user who started a run can ${action} it. To have a run of your own, ask its question yourself.`,
    'not-owner',
  );
}
