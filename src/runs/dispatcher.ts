// This process as a worker: the queues it listens on, its heartbeat there, and the runs it has in hand.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { diskFull, isDiskFull, reasonOf } from '../database/failures.ts';
import { HEARTBEAT_MS } from '../database/heartbeats.ts';
import { ResearchError } from '../domain/errors.ts';
import { lazy } from '../domain/lazy.ts';
import type { Placement } from '../domain/service.ts';
import { attemptRun, MAX_CRASHES } from './attempt.ts';
import type { Parts } from './parts.ts';
import type { Execute } from './queue.ts';
import { ABANDONED, INTERRUPTED, isAbandoned, placementOf, queueName } from './standing.ts';
import { leaseLost } from './store/journal.ts';
import type { RunState } from './store/reads.ts';
import type { Pickup, RunEvent, Ticket } from './store/states.ts';

/** Runs wait on APIs, not on the processor. */
const DEFAULT_CONCURRENCY = 20;
const SWEEP_MS = 10_000;
const SUSPECT = { afterCrashes: 3, longestDelayMs: 5000 };
/** A disk counts as full for this long after it refused a write: long enough for every waiter to look. */
const FULL_FOR_MS = 3000;

export interface Dispatcher {
  queueOf(placement: Placement): string;
  /** Says that this process answers for the placement's queue, as it must before a run is put there. */
  announce(placement: Placement): Promise<void>;
  /** Executes the placement's runs from now on. */
  work(placement: Placement, concurrency?: number): Promise<void>;
  /** Makes the job of a run that is queued. Unless the queue is the shared one, this process then works on it. */
  dispatch(run: Ticket, placement: Placement): Promise<void>;
  /** Throws when the run is this process's to execute, and a full disk keeps it from starting or ending. */
  assertNotStuck(run: Pick<RunState, 'id' | 'queue'>): void;
  /** Hands back the runs in hand, and leaves every queue. */
  close(): Promise<void>;
}

const stopping = (): ResearchError => new ResearchError('fatal', INTERRUPTED.code, 'This process is stopping.');

const whyTaken = (status: RunEvent['status'] | undefined): ResearchError =>
  status === 'cancelled' ? new ResearchError('fatal', 'cancelled', 'The run was cancelled.') : leaseLost();

export function createDispatcher(parts: Parts): Dispatcher {
  const { reads, states, heartbeats, log } = parts;
  const jobs = lazy(async () => (await import('./queue.ts')).createJobs(parts.database, log, noteIfFull));
  const attempts = new Map<string, Pickup & { queue: string; controller: AbortController }>();
  const executions = new Map<string, ReturnType<Execute>>();
  const timers = new Set<NodeJS.Timeout>();
  const closer = new AbortController();
  const closing = closer.signal;
  setMaxListeners(0, closing);
  let full: { error: ResearchError; at: number } | undefined;

  function noteIfFull(error: Error): void {
    if (isDiskFull(error)) full = { error: diskFull(error), at: Date.now() };
  }

  function revoke({ id, lease, status }: RunEvent): void {
    const attempt = attempts.get(id);
    if (attempt && attempt.lease < lease) attempt.controller.abort(whyTaken(status));
  }
  const watching = lazy(() => states.onEvent(revoke));

  /**
   * A run that kills its worker takes its neighbours with it. So runs that have been through several deaths start
   * at random moments, and those that have not started yet, or have got further, are not blamed for the next.
   */
  async function pickUp(job: Ticket, workerId: string): Promise<Pickup | undefined> {
    const pickup = await states.pickUp(job, workerId);
    if (!pickup || pickup.crashes < SUSPECT.afterCrashes || pickup.crashes >= MAX_CRASHES) return pickup;
    await states.handBack(pickup);
    // The only rejection is the signal's.
    await Promise.allSettled([sleep(Math.random() * SUSPECT.longestDelayMs, undefined, { signal: closing })]);
    return states.pickUp(job, workerId);
  }

  async function execute(job: Ticket, queue: string, workerId: string): ReturnType<Execute> {
    if (closing.aborted) return 'handed-back';
    const pickup = await pickUp(job, workerId);
    if (!pickup) return 'ended';
    revoke({ ...pickup, status: 'running' });
    const attempt = { ...pickup, queue, controller: new AbortController() };
    setMaxListeners(0, attempt.controller.signal);
    attempts.set(job.id, attempt);
    try {
      if (!closing.aborted && (await attemptRun(pickup, attempt.controller.signal, parts))) return 'ended';
      return (await states.handBack(pickup)) ? 'handed-back' : 'ended';
    } finally {
      // Stops the calls that a failed or finished run left in flight.
      attempt.controller.abort(leaseLost());
      if (attempts.get(job.id) === attempt) attempts.delete(job.id);
    }
  }

  /** A process that was suspended outlives its job's lock, and is given the job again. Its attempt is still good. */
  function executeOnce(job: Ticket, queue: string, workerId: string): ReturnType<Execute> {
    const key = `${job.id}.${job.ticket}`;
    const execution = executions.get(key) ?? execute(job, queue, workerId).finally(() => executions.delete(key));
    executions.set(key, execution);
    return execution;
  }

  /** Mends what a crash or a database restart can leave: a run with no job, and a missed word that a run was taken. */
  async function sweep(queue: string): Promise<void> {
    const inHand = [...attempts].filter(([, attempt]) => attempt.queue === queue);
    const active = await reads.active(queue);
    for (const [id, { lease, owner, controller }] of inHand) {
      if (active.some((run) => run.id === id && run.lease === lease)) continue;
      const [run] = await reads.state(id, owner);
      controller.abort(whyTaken(run?.status));
    }
    await (await jobs()).add(
      queue,
      active.filter(({ id }) => !attempts.has(id)),
    );
  }

  /** Only a queue that nobody else works on can hold runs that were left long ago. */
  async function pauseAbandoned(queue: string): Promise<void> {
    if ((await heartbeats.live(queue)).length > 0) return;
    for (const run of (await reads.active(queue)).filter(isAbandoned)) await states.pause(run, ABANDONED);
  }

  function repeat(everyMs: number, action: () => Promise<void>): void {
    const timer = setTimeout(async () => {
      timers.delete(timer);
      await action().catch(
        (error) => closing.aborted || log.warn({ reason: reasonOf(error) }, 'The database did not answer'),
      );
      if (!closing.aborted) repeat(everyMs, action);
    }, everyMs);
    timers.add(timer);
  }

  function createPost(queue: string) {
    const workerId = randomUUID();
    const foreground = placementOf(queue) === 'foreground';
    const presence = lazy(async () => {
      if (!foreground) await pauseAbandoned(queue);
      await heartbeats.beat(workerId, queue);
      repeat(HEARTBEAT_MS, () => heartbeats.beat(workerId, queue));
      return workerId;
    });
    const consumer = lazy(async () => {
      await Promise.all([presence(), watching()]);
      if (!foreground) await sweep(queue);
      const started = await (await jobs()).consume(queue, post.concurrency, (job) => executeOnce(job, queue, workerId));
      repeat(SWEEP_MS, () => sweep(queue));
      return started;
    });
    const post = { queue, foreground, presence, consumer, concurrency: DEFAULT_CONCURRENCY };
    return post;
  }

  const posts = {
    foreground: createPost(queueName('foreground', randomUUID())),
    session: createPost(parts.policy.queues.session),
    shared: createPost(parts.policy.queues.shared),
  };

  function postOf(placement: Placement): ReturnType<typeof createPost> {
    if (closing.aborted) throw stopping();
    return posts[placement];
  }

  async function leave({ queue, foreground, presence, consumer }: ReturnType<typeof createPost>): Promise<void> {
    const worker = await consumer.ifMade();
    const closed = worker?.close();
    for (const attempt of attempts.values()) if (attempt.queue === queue) attempt.controller.abort(stopping());
    await closed;
    const workerId = await presence.ifMade();
    if (!workerId) return;
    if (foreground) for (const run of await reads.active(queue)) await states.pause(run, INTERRUPTED);
    await heartbeats.leave(workerId);
    if (!worker) return;
    // A foreground queue dies with its process. Those of processes that were killed are cleared a day later.
    const unused = [queue, ...(await heartbeats.prune())].filter((name) => placementOf(name) === 'foreground');
    for (const name of unused) await (await jobs()).obliterate(name);
  }

  return {
    queueOf: (placement) => posts[placement].queue,
    async announce(placement) {
      if (placement !== 'shared') await postOf(placement).presence();
    },
    async work(placement, concurrency = DEFAULT_CONCURRENCY) {
      await Object.assign(postOf(placement), { concurrency }).consumer();
    },
    async dispatch(run, placement) {
      const { queue, consumer } = postOf(placement);
      await (await jobs()).add(queue, [run]);
      if (placement !== 'shared' && !closing.aborted) await consumer();
    },
    assertNotStuck({ id, queue }) {
      const isOurs = queue === posts.foreground.queue || queue === posts.session.queue;
      if (full && Date.now() - full.at < FULL_FOR_MS && isOurs && !attempts.has(id)) throw full.error;
    },
    async close() {
      closer.abort();
      try {
        await Promise.all(Object.values(posts).map(leave));
      } finally {
        for (const timer of timers) clearTimeout(timer);
        await (await jobs.ifMade())?.close();
      }
    },
  };
}
