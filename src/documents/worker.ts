// The entry point of a parsing thread. It answers one job at a time.
import { Console } from 'node:console';
import { parentPort } from 'node:worker_threads';
import { noticeOf } from '../domain/errors.ts';
import { extractContent } from './extract.ts';
import type { DrawJob, ParseJob, Reply } from './worker-pool.ts';

// Stdout carries results and JSON-RPC, so what a parser prints must go elsewhere.
globalThis.console = new Console(process.stderr);

const reply = (message: Reply<unknown>): void => parentPort?.postMessage(message);

const work = async (job: ParseJob | DrawJob): Promise<unknown> =>
  'page' in job
    ? (await import('./formats/pdf/picture.ts')).drawPage(job.document, job.page)
    : extractContent(job.document, job.kind);

parentPort?.on('message', (job: ParseJob | DrawJob) =>
  work(job).then(
    (result) => reply({ result }),
    (error) => reply({ error: noticeOf(error) }),
  ),
);
