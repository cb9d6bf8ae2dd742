import { setMaxListeners } from 'node:events';
import type { Database } from '../database/connect.ts';
import { createHeartbeats } from '../database/heartbeats.ts';
import { lazy } from '../domain/lazy.ts';
import type { Runs } from '../domain/service.ts';
import type { KnowledgeStore } from '../knowledge/knowledge-base.ts';
import { cancelRun } from './cancel.ts';
import { createDispatcher } from './dispatcher.ts';
import type { Parts, RunsOptions } from './parts.ts';
import { createResults } from './results.ts';
import { ownRun } from './standing.ts';
import { createLocks } from './store/locks.ts';
import { createRunReads } from './store/reads.ts';
import { createRunStates } from './store/states.ts';
import { createSubmissions, type Submissions } from './submissions.ts';
import { createWait } from './waiting.ts';
import { createWatcher } from './watches/watcher.ts';
import { createWatches } from './watches/watches.ts';

type OpenRuns = Omit<Runs, 'submit'> & Pick<Submissions, 'submit' | 'followUp'> & { close(): Promise<void> };

export function openRuns(options: RunsOptions, database: Database, knowledge: KnowledgeStore): OpenRuns {
  const reads = createRunReads(database);
  const states = createRunStates(database);
  const heartbeats = createHeartbeats(database);
  const { exclusively } = createLocks(database, options.log);
  const parts: Parts = { ...options, database, knowledge, reads, states, heartbeats, exclusively };
  const dispatcher = createDispatcher(parts);
  const { submit, followUp, refresh, resume, takeOver } = createSubmissions(parts, dispatcher);
  const results = createResults(parts);
  const untilSettled = createWait(parts, { takeOver, assertNotStuck: dispatcher.assertNotStuck });
  const watcher = createWatcher(parts, { refresh, get: results.get });

  const closed = new AbortController();
  setMaxListeners(0, closed.signal);
  const waits = new Set<Promise<unknown>>();
  const guided = lazy(async () => (await import('./guided.ts')).createGuided(parts, results, closed.signal));

  /** Closing waits for it, so that what it has paid for is stored. */
  function awaitedOnClose<Value>(work: Promise<Value>): Promise<Value> {
    waits.add(work);
    return work.finally(() => waits.delete(work));
  }

  return {
    ...results,
    ...createWatches(parts),
    guided: {
      find: async (...call) => awaitedOnClose((await guided()).find(...call)),
      read: async (...call) => awaitedOnClose((await guided()).read(...call)),
      submit: async (...call) => awaitedOnClose((await guided()).submit(...call)),
    },
    submit,
    followUp,
    refresh,
    resume,
    wait(runId, caller, { signal, onProgress } = {}) {
      const signals = signal ? [signal, closed.signal] : [closed.signal];
      return awaitedOnClose(untilSettled(runId, caller, signals, onProgress).then(() => results.get(runId, caller)));
    },
    async cancel(runId, caller) {
      const warnings = await cancelRun(runId, caller, parts);
      const result = await results.get(runId, caller);
      return { ...result, warnings: [...result.warnings, ...warnings] };
    },
    async forget(runId, caller) {
      const { id, owner } = ownRun(runId, await reads.state(runId, caller.owner), caller, 'delete');
      const { forget } = await import('../knowledge/forget.ts');
      const gone = await forget(database, { runs: [id], owner: caller.remote ? owner : undefined }, async () => true);
      return { runIds: gone.runs.map((run) => run.runId), pages: gone.pages.length };
    },
    async work(placement, { concurrency } = {}) {
      await dispatcher.work(placement, concurrency);
      if (placement === 'shared') await watcher.start();
    },
    async close() {
      // In this order, a wait that is cut short returns its run as it was handed back.
      await Promise.all([watcher.close(), dispatcher.close()]).finally(() => closed.abort());
      await Promise.allSettled(waits);
    },
  };
}
