// A worker's part in watches. A period's job starts a refresh, which is a run like any other. When that has ended, its
// check is settled and a second job tells the webhook. Rows say what is owed, so any worker takes up what another left.
import { reasonOf } from '../../database/failures.ts';
import { type Notice, noticeOf, ResearchError } from '../../domain/errors.ts';
import { hashOf } from '../../domain/hash.ts';
import { lazy } from '../../domain/lazy.ts';
import type { Runs } from '../../domain/service.ts';
import type { Parts } from '../parts.ts';
import { isActive } from '../standing.ts';
import type { Submissions } from '../submissions.ts';
import { createWatchStore, type OpenCheck } from './store.ts';

const SWEEP_MS = 10_000;
const JOBS_AT_ONCE = 10;
/** The waits between the tries of a webhook. */
const RETRY_SECONDS = [2, 30, 300, 1800, 7200];

type WatchJob = { watchId: string } | { checkId: string; attempts: number };

export interface Watcher {
  /** Keeps the shared queue's watches from now on. */
  start(): Promise<void>;
  close(): Promise<void>;
}

const uuidOf = (basis: string): string =>
  hashOf(basis).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');

export function createWatcher(parts: Parts, runs: Pick<Submissions, 'refresh'> & Pick<Runs, 'get'>): Watcher {
  const { database, policy, reads, states, log } = parts;
  const store = createWatchStore(database);
  const { shared } = policy.queues;
  const queue = `watches/${shared}`;
  const closer = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  /** A database with no watches costs no connections for them. */
  const open = lazy(async () => {
    const jobs = (await import('../queue.ts')).createJobs<WatchJob>(database, log);
    return { jobs, consumer: await jobs.consume(queue, JOBS_AT_ONCE, execute) };
  });

  async function settleEnded(): Promise<void> {
    for (const { check, watch } of await store.ended(shared)) {
      const { status, error, warnings, changes } = await runs.get(check.id, watch);
      if (isActive({ status })) continue;
      const { added = [], changed = [], removed = [] } = changes ?? {};
      const problem = error ?? warnings.find(({ code }) => code === 'not-checked') ?? null;
      // Finding nothing, again, is no news.
      const isNews = added.length + changed.length + removed.length > 0 || (problem && status !== 'no-evidence');
      await store.settle(check, {
        status,
        problem,
        changes: { added: added.length, changed: changed.length, removed: removed.length },
        delivery: isNews && watch.webhook ? 'pending' : null,
      });
    }
  }

  async function startCheck(watchId: string, period: string): Promise<void> {
    await settleEnded();
    const watch = await store.idle(watchId);
    if (!watch) return;
    const id = uuidOf(period);
    const caller = { owner: watch.owner, remote: watch.remote };
    try {
      const [started] = await reads.state(id, watch.owner);
      if (!started) await runs.refresh(watch.runId, caller, 'shared', id, period);
    } catch (error) {
      if (!(error instanceof ResearchError) || error.code === 'database-unavailable' || closer.signal.aborted)
        throw error;
      const problem = parts.scrub(noticeOf(error));
      return store.addCheck({ id, watchId, status: 'failed', problem, delivery: watch.webhook ? 'pending' : null });
    }
    await store.addCheck({ id, watchId, runId: id });
  }

  async function bodyOf({ check, watch }: OpenCheck): Promise<object> {
    const failed = { runId: null, parentRunId: watch.runId, status: check.status, error: check.problem };
    return { watchId: watch.id, ...(check.runId ? await runs.get(check.runId, { ...watch, remote: true }) : failed) };
  }

  async function deliver(checkId: string, attempts: number): Promise<void> {
    const owed = (await store.undelivered(shared)).find(({ check }) => check.id === checkId);
    if (owed?.check.attempts !== attempts) return;
    const { check, watch } = owed;
    if (!watch.webhook) return store.noteTry(check, { delivery: null, deliveryError: null, deliverAt: new Date() });
    const notice = { id: check.id, body: await bodyOf(owed) };
    const deliveryError: Notice | null = await (await parts.webhooks())
      .post(new URL(watch.webhook), notice, closer.signal)
      .then(() => null, noticeOf);
    if (deliveryError && closer.signal.aborted) return;
    if (deliveryError) log.warn({ watchId: watch.id, reason: deliveryError.message }, 'A webhook failed');
    const waitSeconds = RETRY_SECONDS[attempts];
    await store.noteTry(check, {
      delivery: deliveryError ? (waitSeconds ? 'pending' : 'failed') : 'delivered',
      deliveryError,
      deliverAt: new Date(Date.now() + (waitSeconds ?? 0) * 1000),
    });
  }

  async function execute(job: WatchJob, jobId: string): Promise<'ended'> {
    await ('watchId' in job ? startCheck(job.watchId, jobId) : deliver(job.checkId, job.attempts));
    inTurn(passOn);
    return 'ended';
  }

  /** Settles the checks that have ended, and queues what their webhooks are owed. */
  async function passOn(): Promise<void> {
    const opened = await open.ifMade();
    if (!opened) return;
    await settleEnded();
    for (const { check } of await store.undelivered(shared)) {
      const { id: checkId, attempts, deliverAt } = check;
      await opened.jobs.addLater(queue, `${checkId}.${attempts}`, { checkId, attempts }, deliverAt);
    }
  }

  /** Brings the schedulers in line with the rows, which a command, a restore or forgetting a run may have changed. */
  async function sweep(): Promise<void> {
    if ((await store.scheduled(shared)).length === 0 && !(await open.ifMade())) return;
    const { jobs } = await open();
    await parts.exclusively(queue, closer.signal, async () => {
      const schedules = (await store.scheduled(shared)).map(({ id, everyMs, nextCheckAt }) => {
        return { id, everyMs, startAt: nextCheckAt, data: { watchId: id } };
      });
      await jobs.keepSchedules(queue, schedules);
    });
    await passOn();
  }

  let chores = Promise.resolve();
  const waiting = new Set<() => Promise<void>>();

  /** One at a time, and each waits once. What fails is done by the next sweep. */
  function inTurn(chore: () => Promise<void>): Promise<void> {
    if (waiting.has(chore)) return chores;
    waiting.add(chore);
    chores = chores
      .then(() => (waiting.delete(chore) && !closer.signal.aborted ? chore() : undefined))
      .catch((error: unknown) => {
        if (!closer.signal.aborted) log.warn({ reason: reasonOf(error) }, 'The watches could not be kept up');
      });
    return chores;
  }

  return {
    start: lazy(async () => {
      await states.onEvent((event) => isActive(event) || inTurn(passOn));
      await inTurn(sweep);
      if (!closer.signal.aborted) timer = setInterval(() => inTurn(sweep), SWEEP_MS);
    }),
    async close() {
      closer.abort();
      clearInterval(timer);
      await chores;
      const opened = await open.ifMade();
      await opened?.consumer.close();
      await opened?.jobs.close();
    },
  };
}
