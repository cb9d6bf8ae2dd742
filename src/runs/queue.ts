// All that touches BullMQ. A job only points at a run: the run's row says what is to be done, and by whom.
import { createPostgresBackend, type PostgresPoolConfig, Queue, WaitingError, Worker } from 'bullmq';
import { type Database, retryOnDisconnect } from '../database/connect.ts';
import { reasonOf } from '../database/failures.ts';
import { type Lazy, lazy } from '../domain/lazy.ts';
import type { Logger } from '../domain/providers.ts';
import type { Ticket } from './store/states.ts';

const SCHEMA = 'deep_research_queue';
/**
 * A dead worker's job is taken over within about 9 s, or twice that if the taker is cut off as well.
 * A live worker may stall for 5 s and keep its lock. The run's row counts crashes, so BullMQ need not.
 */
const TAKEOVER = {
  lockDuration: 8000,
  lockRenewTime: 3000,
  stalledInterval: 1000,
  runRetryDelay: 500,
  maxStalledCount: 1_000_000,
};
const KEEP_NOTHING = { removeOnComplete: true, removeOnFail: true };
/** For work that is safe to repeat, and that only a lost database can fail. */
const PERSISTENT = { ...KEEP_NOTHING, attempts: 5, backoff: { type: 'exponential', delay: 2000 } };

export type Execute<Data = Ticket> = (job: Data, jobId: string) => Promise<'ended' | 'handed-back'>;

/** One job a period, each with an id of its own, the first at `startAt` or at once if that is past. */
export interface Schedule<Data> {
  id: string;
  everyMs: number;
  startAt: Date;
  data: Data;
}

export interface Consumer {
  /** Takes no more jobs from this moment, and resolves once those in hand have ended. */
  close(): Promise<void>;
}

export interface Jobs<Data> {
  /** A ticket that has a job already is left as it is. */
  add(queue: string, tickets: Ticket[]): Promise<void>;
  /** An id that has a job already is left as it is. */
  addLater(queue: string, jobId: string, data: Data, at: Date): Promise<void>;
  /** Leaves the queue with just these. One whose period is as it was keeps its place in time. */
  keepSchedules(queue: string, schedules: Schedule<Data>[]): Promise<void>;
  consume(queue: string, concurrency: number, execute: Execute<Data>): Promise<Consumer>;
  obliterate(queue: string): Promise<void>;
  close(): Promise<void>;
}

/** `onError` hears of what goes wrong in the background, which is tried again without end. */
export function createJobs<Data = Ticket>(
  database: Database,
  log: Logger,
  onError?: (error: Error) => void,
): Jobs<Data> {
  const connection = { ...database.connection, schema: SCHEMA, max: 3 } as PostgresPoolConfig;

  function logError(error: Error): void {
    log.warn({ reason: reasonOf(error) }, 'The queue reported an error');
    onError?.(error);
  }

  /** BullMQ remembers a failed first connection for ever, so each try makes a new client. */
  const connected = <Client extends { waitUntilReady(): Promise<unknown>; close(): Promise<void> }>(
    create: () => Client,
  ): Promise<Client> =>
    retryOnDisconnect(async () => {
      const client = create();
      await client.waitUntilReady().catch(async (error) => {
        await client.close();
        throw error;
      });
      return client;
    });

  const open = (name: string) =>
    connected(() =>
      new Queue(name, { connection: { ...connection, migrate: true } }, createPostgresBackend).on('error', logError),
    );
  const queues = new Map<string, Lazy<Awaited<ReturnType<typeof open>>>>();

  function queueNamed(name: string): ReturnType<typeof open> {
    const queue = queues.get(name) ?? lazy(() => open(name));
    queues.set(name, queue);
    return queue();
  }

  return {
    async add(name, tickets) {
      if (tickets.length === 0) return;
      const queue = await queueNamed(name);
      const jobs = tickets.map(({ id, ticket }) => ({
        name: 'run',
        data: { id, ticket },
        opts: { jobId: `${id}.${ticket}`, ...KEEP_NOTHING },
      }));
      await retryOnDisconnect(() => queue.addBulk(jobs));
    },
    async addLater(name, jobId, data, at) {
      const queue = await queueNamed(name);
      const delay = Math.max(0, at.getTime() - Date.now());
      await retryOnDisconnect(() => queue.add('later', data, { jobId, delay, ...KEEP_NOTHING }));
    },
    async keepSchedules(name, schedules) {
      const queue = await queueNamed(name);
      const held = new Map((await queue.getJobSchedulers()).map(({ key, every }) => [key, every]));
      for (const { id, everyMs: every, startAt: startDate, data } of schedules) {
        if (held.get(id) !== every)
          await queue.upsertJobScheduler(id, { every, startDate }, { data, opts: PERSISTENT });
        held.delete(id);
      }
      for (const id of held.keys()) await queue.removeJobScheduler(id);
    },
    async consume(name, concurrency, execute) {
      await queueNamed(name);
      const worker = await connected(() =>
        new Worker(
          name,
          async (job, token) => {
            if ((await execute(job.data, job.id ?? '')) === 'ended') return;
            await job.moveToWait(token);
            throw new WaitingError();
          },
          { connection, concurrency, autorun: false, ...TAKEOVER },
          createPostgresBackend,
        ).on('error', logError),
      );
      worker.on('failed', (job, error) => {
        log.warn({ runId: job?.data.id, reason: reasonOf(error) }, 'The job failed, and will be queued again');
        onError?.(error);
      });
      worker.run().catch(logError);
      return worker;
    },
    async obliterate(name) {
      const queue = await queueNamed(name);
      queues.delete(name);
      await retryOnDisconnect(() => queue.obliterate({ force: true })).finally(() => queue.close());
    },
    async close() {
      await Promise.all([...queues.values()].map(async (queue) => (await queue.ifMade())?.close()));
    },
  };
}
