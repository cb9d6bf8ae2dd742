import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { HEARTBEAT_MS } from '../database/heartbeats.ts';
import { lazy } from '../domain/lazy.ts';
import type { Caller, RunProgress, WaitOptions } from '../domain/service.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Parts } from './parts.ts';
import { progressOf } from './results.ts';
import { INTERRUPTED, isActive, onlyRun, placementOf, standingOf } from './standing.ts';
import type { RunState } from './store/reads.ts';
import type { RunEvent } from './store/states.ts';
import type { Submissions } from './submissions.ts';

/** Notifications wake a waiter at once. This covers those lost in a restart, and processes that died unheard. */
const POLL_MS = 1000;
/** A busy run writes many times a second, and each look at its progress reads its whole tree. */
const PROGRESS_MS = 100;
/** After a database restart every heartbeat looks old, until the next one. */
const GRACE_MS = 1.5 * HEARTBEAT_MS;

type Wait = (
  runId: string,
  caller: Caller,
  signals: AbortSignal[],
  onProgress: WaitOptions['onProgress'],
) => Promise<void>;

/** The function it returns resolves once the run has ended, cannot go on, or a signal has fired. */
export function createWait(
  { reads, states }: Parts,
  { takeOver, assertNotStuck }: Pick<Submissions, 'takeOver'> & Pick<Dispatcher, 'assertNotStuck'>,
): Wait {
  const events = new EventEmitter().setMaxListeners(0);
  const listening = lazy(() => states.onEvent((event) => events.emit(event.id, event)));

  return async (runId, caller, signals, onProgress) => {
    const { owner } = caller;
    let shown: RunProgress | undefined;
    async function look(id: string): Promise<RunState> {
      if (!onProgress) return onlyRun(id, await reads.state(id, owner));
      const run = onlyRun(id, await reads.progress(id, owner));
      const progress = progressOf(run, caller);
      if (!isDeepStrictEqual(progress, shown)) onProgress(progress);
      shown = progress;
      return run;
    }

    let unattendedSince: number | undefined;
    async function goesOn(run: RunState): Promise<boolean> {
      // This process may have joined the run for its owner. A teammate's wait restarts nothing.
      const takenOver = async (): Promise<boolean> => run.owner === owner && takeOver(run);
      if (!isActive(run)) return run.errorCode === INTERRUPTED.code && takenOver();
      assertNotStuck(run);
      unattendedSince = run.attended ? undefined : (unattendedSince ?? Date.now());
      if (unattendedSince === undefined || Date.now() - unattendedSince < GRACE_MS) return true;
      // A worker may yet be started on the shared queue. Nobody is about to return to the others.
      return (await takenOver()) || (placementOf(run.queue) === 'shared' && standingOf(run).status === 'queued');
    }

    const { id, ...first } = await look(runId);
    if (!(await goesOn({ id, ...first }))) return;
    await listening();

    let alarm = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const wake = (): void => alarm.abort();
    const onEvent = (event: RunEvent): void => {
      if (!isActive(event)) wake();
      else if (onProgress) timer ??= setTimeout(wake, PROGRESS_MS);
    };
    events.on(id, onEvent);
    for (const signal of signals) signal.addEventListener('abort', wake);
    try {
      while (!signals.some(({ aborted }) => aborted) && (await goesOn(await look(id)))) {
        // The only rejection is the alarm's.
        await Promise.allSettled([sleep(POLL_MS, undefined, { signal: alarm.signal })]);
        clearTimeout(timer);
        timer = undefined;
        alarm = new AbortController();
      }
    } finally {
      clearTimeout(timer);
      events.off(id, onEvent);
      for (const signal of signals) signal.removeEventListener('abort', wake);
    }
  };
}
