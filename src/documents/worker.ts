// The entry point of a parsing thread. It answers one job at a time.
import { Console } from 'node:console';
import { parentPort } from 'node:worker_threads';
import { noticeOf } from '../domain/errors.ts';
import { extractContent } from './extract.ts';
import type { ParseJob, ParseReply } from './worker-pool.ts';

// Stdout carries results and JSON-RPC, so what a parser prints must go elsewhere.
globalThis.console = new Console(process.stderr);

const reply = (message: ParseReply): void => parentPort?.postMessage(message);

parentPort?.on('message', ({ document, kind }: ParseJob) =>
  extractContent(document, kind).then(
    (content) => reply({ content }),
    (error) => reply({ error: noticeOf(error) }),
  ),
);
