// What users do with watches. It only changes rows: the workers make the schedules from them.
import { type Notice, ResearchError, usageError } from '../../domain/errors.ts';
import { asWritten } from '../../domain/parse-options.ts';
import { type Caller, hideUrlSecrets } from '../../domain/privacy.ts';
import {
  describeInterval,
  intervalOf,
  type Watch,
  type WatchCheck,
  type Watches,
  webhookOf,
} from '../../domain/watch.ts';
import { refreshOptions } from '../inputs.ts';
import type { Parts } from '../parts.ts';
import { resolveRequest } from '../resolve.ts';
import { onlyRun } from '../standing.ts';
import { createWatchStore, type Listed } from './store.ts';

/** For each user of a server. */
const MOST_WATCHES = 100;

const unattended = (queue: string): Notice => ({
  code: 'no-worker',
  message: `No worker is listening on the queue "${queue}". A watch is checked only while \`deep-research worker\` or \`serve\` runs.`,
});

const inUtc = <Check extends WatchCheck>(check: Check | null): Check | null =>
  check && { ...check, at: new Date(check.at).toISOString() };

function present(row: Listed, caller: Caller): Watch {
  const isOwn = row.owner === caller.owner;
  const seesRun = isOwn || !row.private;
  return {
    watchId: row.id,
    runId: row.runId,
    query: seesRun ? row.query : null,
    owner: row.owner,
    every: describeInterval(row.everyMs),
    webhook: isOwn && row.webhook ? hideUrlSecrets(row.webhook) : null,
    createdAt: row.createdAt.toISOString(),
    nextCheckAt: row.nextCheckAt.toISOString(),
    lastCheck: seesRun ? inUtc(row.lastCheck) : null,
    lastChange: seesRun ? inUtc(row.lastChange) : null,
    delivery: isOwn ? row.delivery : null,
    warnings: row.attended ? [] : [unattended(row.queue)],
  };
}

export function createWatches(parts: Parts): Watches {
  const store = createWatchStore(parts.database);
  const watches = async (caller: Caller): Promise<Watch[]> =>
    (await store.list(caller)).map((row) => present(row, caller));

  return {
    watches,

    async watch(runId, options, caller, spell = asWritten) {
      const everyMs = intervalOf(options.every, spell);
      const webhook = options.webhook ? webhookOf(options.webhook, spell) : null;
      const run = onlyRun(runId, await parts.reads.whole(runId, caller.owner));
      // What would refuse each of its refreshes refuses it now.
      const task = { kind: 'refresh', runId: run.id } as const;
      resolveRequest({ task, options: refreshOptions(run, caller), caller, placement: 'shared' }, parts);
      if (webhook) {
        await (await parts.webhooks()).vet(webhook).catch((error: unknown) => {
          if (!(error instanceof ResearchError)) throw error;
          throw usageError(`${spell('webhook')} cannot be used: ${error.message}`, error.code);
        });
      }
      const others = (await store.list(caller)).filter((one) => one.firstRunId !== run.id && one.runId !== run.id);
      if (caller.remote && others.length >= MOST_WATCHES) {
        throw usageError(`This server keeps at most ${MOST_WATCHES} watches for each user. Stop one first.`);
      }
      const queue = parts.policy.queues.shared;
      const id = await store.save({ ...caller, runId: run.id, everyMs, webhook: webhook?.href ?? null, queue });
      return (await watches(caller)).find(({ watchId }) => watchId === id) as Watch;
    },

    async unwatch(watchId, caller) {
      const start = watchId.trim().toLowerCase();
      const [found, another] = (await store.list(caller)).filter(({ id }) => start && id.startsWith(start));
      const shown = watchId.slice(0, 60);
      if (another) throw usageError(`More than one watch's id starts with "${shown}". Give more of it.`);
      if (!found)
        throw usageError(`There is no watch "${shown}". List the watches to see their ids.`, 'watch-not-found');
      await store.remove(found.id);
      return { watchId: found.id };
    },
  };
}
