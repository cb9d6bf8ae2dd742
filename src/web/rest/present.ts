// A run, as the API shows it.
import type { z } from 'zod';
import type { RunProgress, RunResult } from '../../domain/service.ts';
import { describeProgress } from '../../report/status-text.ts';
import { API_PATH, type WebContext } from '../context.ts';
import * as replies from './replies.ts';

export const runPath = (runId: string): string => `${API_PATH}/runs/${runId}`;

/** Nothing is saved on the server, so a run's files are the addresses that make them. */
export function withDownloads<Result extends RunResult>(result: Result, c: WebContext): Result {
  const formats = result.report && result.request.save ? result.request.formats : [];
  return { ...result, files: formats.map((format) => `${c.var.origin}${runPath(result.runId)}/exports/${format}`) };
}

/** Parsing leaves out the loop's own bookkeeping. */
export const publicProgress = (progress: RunProgress): z.output<typeof replies.progress> =>
  replies.progress.parse({ ...progress, message: describeProgress(progress) } satisfies z.input<
    typeof replies.progress
  >);
