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
const HEAP_MB = 2048;
const IDLE_MS = 3000;
/** Larger documents are parsed one at a time, by a thread that then ends and so gives its memory back. */
const LARGE_BYTES = 10 * MB;

const limit = pLimit(Math.min(availableParallelism(), 4));
const inTurn = pLimit(1);
/** Each idle thread, with the timer that ends it. */
const idle = new Map<Worker, NodeJS.Timeout>();

const isLarge = (job: ParseJob | DrawJob): boolean => 'kind' in job && job.document.bytes.length > LARGE_BYTES;

function startWorker(): Worker {
  const options = { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: HEAP_MB, stackSizeMb: 16 } };
  if (!import.meta.url.endsWith('.ts')) return new Worker(packagePath('dist', 'parse-worker.js'), options);
  // Run from source, a thread does not inherit its parent's TypeScript loader.
  const entry = JSON.stringify(new URL('worker.ts', import.meta.url));
  const script = `import('tsx/esm/api').then((tsx) => (tsx.register(), import(${entry})))`;
  return new Worker(script, { ...options, eval: true });
}

function takeWorker(): Worker {
  const [worker = startWorker()] = idle.keys();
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

async function ask<T>(job: ParseJob | DrawJob): Promise<Reply<T>> {
  const worker = takeWorker();
  const deadline = AbortSignal.timeout(DEADLINE_SECONDS * 1000);
  try {
    worker.postMessage(job);
    const [reply] = await once(worker, 'message', { signal: deadline });
    if (isLarge(job)) await worker.terminate();
    else release(worker);
    return reply;
  } catch (error) {
    await worker.terminate();
    if (!deadline.aborted && (error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    const spent = deadline.aborted ? `${DEADLINE_SECONDS} seconds` : `${HEAP_MB} MB of memory`;
    throw unreadable(
      job.document.name,
      'too-large',
      `needs more than ${spent} to parse. Split it, or save it as text.`,
    );
  }
}

async function inWorker<T>(job: ParseJob | DrawJob): Promise<T> {
  const reply = await (isLarge(job) ? inTurn(() => limit(ask<T>, job)) : limit(ask<T>, job));
  if ('error' in reply) throw new ResearchError('failed', reply.error.code, reply.error.message);
  return reply.result;
}

export const parseInWorker = (job: ParseJob): Promise<Content> => inWorker(job);

/** A picture of one page of a PDF. */
export const drawInWorker = (job: DrawJob): Promise<Image> => inWorker(job);
