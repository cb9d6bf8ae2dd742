// The entry point of a parsing thread. It answers one job at a time.
import { Console } from 'node:console';
import { parentPort } from 'node:worker_threads';
import { noticeOf } from '../domain/errors.ts';
import { cleaned, extractContent } from './extract.ts';
import type { DrawJob, ParseJob, Reply } from './worker-pool.ts';

// Stdout carries results and JSON-RPC, so what a parser prints must go elsewhere.
globalThis.console = new Console(process.stderr);

const reply = (message: Reply<unknown>): void => parentPort?.postMessage(message);

async function work(job: ParseJob | DrawJob): Promise<unknown> {
  if ('page' in job) return (await import('./formats/pdf/picture.ts')).drawPage(job.document, job.page);
  const content = await extractContent(job.document, job.kind);
  // Cleaning megabytes is slow too. The text of scanned pages is still to come.
  return content.scans?.length ? content : cleaned(content);
}

parentPort?.on('message', (job: ParseJob | DrawJob) =>
  work(job).then(
    (result) => reply({ result }),
    (error) => reply({ error: noticeOf(error) }),
  ),
);
