// The entry point of a parsing thread. It answers one job at a time.
import { Console } from 'node:console';
import { parentPort, resourceLimits } from 'node:worker_threads';
import { noticeOf } from '../domain/errors.ts';
import { cleaned, extractContent } from './extract.ts';
import { MB } from './limits.ts';
import type { DrawJob, ParseJob, Reply } from './worker-pool.ts';

// Stdout carries results and JSON-RPC, so what a parser prints must go elsewhere.
globalThis.console = new Console(process.stderr);

/** Node's types leave it out. */
declare const WebAssembly: { Memory: { prototype: { buffer: ArrayBuffer; grow(pages: number): number } } };

const WASM_PAGE_BYTES = 65_536;

const reply = (message: Reply<unknown> | undefined): void => parentPort?.postMessage(message);

// The limit on heap leaves out WebAssembly's memory, of which a small PDF can fill 2 GB. The thread ends there,
// because PDFium may answer a refusal by silently reading less.
const { grow } = WebAssembly.Memory.prototype;
WebAssembly.Memory.prototype.grow = function (pages) {
  const most = (resourceLimits.maxOldGenerationSizeMb ?? Number.POSITIVE_INFINITY) * MB;
  if (this.buffer.byteLength + pages * WASM_PAGE_BYTES <= most) return grow.call(this, pages);
  reply(undefined);
  process.exit();
};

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
