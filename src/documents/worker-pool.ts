// Parses on other threads, so that job locks are renewed meanwhile and a hostile file can be stopped.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { type Notice, ResearchError } from '../domain/errors.ts';
import { packagePath } from '../domain/package-info.ts';
import type { Image } from '../domain/pages.ts';
import type { Content, NamedDocument } from './document.ts';
import type { Kind } from './formats.ts';
import { collectGarbage } from './garbage.ts';
import { MB, unreadable } from './limits.ts';

export interface ParseJob {
  document: NamedDocument;
  kind: Kind;
}
export interface DrawJob {
  document: NamedDocument;
  page: number;
}
export type Reply<T> = { result: T } | { error: Notice };

const DEADLINE_SECONDS = 120;
const IDLE_MS = 3000;
const LARGE_BYTES = 10 * MB;

/**
 * A document is large by its size, or once it has overflowed an ordinary thread's heap. Large ones take turns, each in
 * a thread that then ends and so gives its memory back.
 */
type Size = 'ordinary' | 'large';

const ALONE = { threads: Math.min(availableParallelism(), 4), heapMb: { ordinary: 512, large: 2048 } };
const ON_A_SERVER = { threads: 2, heapMb: { ordinary: 128, large: 256 } };

let allowed = ALONE;
const limit = pLimit(ALONE.threads);
const inTurn = pLimit(1);
/** Each idle thread, with the timer that ends it. */
const idle = new Map<Worker, NodeJS.Timeout>();

/** From now on this process parses within the memory that a server can spare for one caller's file. */
export function parseSparingly(): void {
  allowed = ON_A_SERVER;
  limit.concurrency = allowed.threads;
}

function startWorker(size: Size): Worker {
  const options = { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: allowed.heapMb[size], stackSizeMb: 16 } };
  if (!import.meta.url.endsWith('.ts')) return new Worker(packagePath('dist', 'parse-worker.js'), options);
  // Run from source, a thread does not inherit its parent's TypeScript loader.
  const entry = JSON.stringify(new URL('worker.ts', import.meta.url));
  const script = `import('tsx/esm/api').then((tsx) => (tsx.register(), import(${entry})))`;
  return new Worker(script, { ...options, eval: true });
}

function takeWorker(): Worker {
  const [worker = startWorker('ordinary')] = idle.keys();
  clearTimeout(idle.get(worker));
  idle.delete(worker);
  worker.ref();
  return worker;
}

function release(worker: Worker): void {
  worker.unref();
  const end = (): void => {
    idle.delete(worker);
    void worker.terminate();
  };
  idle.set(worker, setTimeout(end, IDLE_MS).unref());
}

const overrun = ({ document }: ParseJob | DrawJob, spent: string): ResearchError =>
  unreadable(document.name, 'too-large', `needs more than ${spent} to parse. Split it, or save it as text.`);

/** Undefined when the thread ran out of memory. */
async function ask<T>(job: ParseJob | DrawJob, size: Size): Promise<Reply<T> | undefined> {
  if (size === 'large' && allowed === ON_A_SERVER) collectGarbage();
  const worker = size === 'large' ? startWorker(size) : takeWorker();
  const deadline = AbortSignal.timeout(DEADLINE_SECONDS * 1000);
  try {
    worker.postMessage(job);
    const [reply] = await once(worker, 'message', { signal: deadline });
    if (size === 'large' || !reply) await worker.terminate();
    else release(worker);
    return reply;
  } catch (error) {
    await worker.terminate();
    if (deadline.aborted) throw overrun(job, `${DEADLINE_SECONDS} seconds`);
    if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    return undefined;
  }
}

async function inWorker<T>(job: ParseJob | DrawJob): Promise<T> {
  const isLarge = 'kind' in job && job.document.bytes.length > LARGE_BYTES;
  const early = isLarge ? undefined : await limit(ask<T>, job, 'ordinary');
  const reply = early ?? (await inTurn(() => limit(ask<T>, job, 'large')));
  if (!reply) throw overrun(job, `${allowed.heapMb.large} MB of memory`);
  if ('error' in reply) throw new ResearchError('failed', reply.error.code, reply.error.message);
  return reply.result;
}

export const parseInWorker = (job: ParseJob): Promise<Content> => inWorker(job);

/** A picture of one page of a PDF. */
export const drawInWorker = (job: DrawJob): Promise<Image> => inWorker(job);
