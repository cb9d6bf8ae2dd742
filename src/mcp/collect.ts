// Starts a run or picks one up, and answers within the caller's wait, even while the database is still starting.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { App } from '../app.ts';
import { asideFor } from '../aside.ts';
import { messageOf } from '../domain/errors.ts';
import type { RequestOptions } from '../domain/request.ts';
import type { RunStatus } from '../domain/result.ts';
import type { RunProgress, RunResult, Submitted } from '../domain/service.ts';
import { Unfinished } from '../operations/unfinished.ts';
import { reportFileName } from '../report/save.ts';
import { describeProgress } from '../report/status-text.ts';
import { collectStep, runReply, type View } from './run-reply.ts';
import { type Call, downloadLink, reply, waitLines } from './tool.ts';
import { databaseTooSlow, patienceOf, within } from './waiting.ts';

export type Saving = Pick<RequestOptions, 'save' | 'outputDir' | 'formats'>;

/** A submission, and the id that a caller is given before it ends: the run's own, unless it joins another run. */
interface Ticket {
  id: string;
  submitted: Promise<Submitted>;
  /** Without it, the run's stored options apply. */
  saving?: Saving;
}

export interface Wait extends View {
  waitSeconds: number;
}

/** Each submission under way, with its owner and request. Comparing those is far quicker than hashing attachments. */
const submitting = new Map<Ticket, unknown>();
const handedOut = new Unfinished<Ticket>();

/** Submits once however often the same call is repeated meanwhile. */
export function ticketFor(
  call: Call,
  request: unknown,
  submit: (app: App, proposedId: string) => Promise<Submitted>,
  saving?: Saving,
): Ticket {
  const asked = [call.caller.owner, request];
  for (const [ticket, known] of submitting) if (isDeepStrictEqual(known, asked)) return ticket;
  const id = randomUUID();
  const submitted = call
    .app()
    .then((app) => submit(app, id))
    .finally(() => submitting.delete(ticket));
  const ticket: Ticket = { id, submitted, saving };
  submitting.set(ticket, asked);
  return ticket;
}

/** The stored run that an id stands for. Throws what its submission threw, if that failed after the call returned. */
export const storedId = async (call: Call, runId: string): Promise<string> =>
  (await handedOut.get(call.caller, runId)?.submitted)?.runId ?? runId;

export async function delivered(result: RunResult, saving: Saving, call: Call): Promise<RunResult> {
  if (!result.report || !saving.save) return result;
  if (!call.caller.remote) {
    const app = await call.app();
    const outputDir = saving.outputDir ?? join(app.settings.home, 'reports');
    return app.saveReport(result, { formats: saving.formats, outputDir });
  }
  const linked = { ...result, files: [] as string[], warnings: [...result.warnings] };
  // The reply itself is the Markdown.
  for (const format of saving.formats.filter((name) => name !== 'md')) {
    try {
      const { bytes, warnings } = await asideFor(call.caller)('exportReport', result, format);
      linked.files.push(await downloadLink(call, { name: reportFileName(result, format), bytes }));
      linked.warnings.push(...warnings);
    } catch (error) {
      linked.warnings.push({ code: 'save-failed', message: `No ${format} file was made: ${messageOf(error)}` });
    }
  }
  return linked;
}

/** Waits for a submission's run, or for the run with this id. */
export async function collect(target: Ticket | string, wait: Wait, call: Call): Promise<CallToolResult> {
  const ticket = typeof target === 'string' ? handedOut.get(call.caller, target) : target;
  const patience = patienceOf(wait.waitSeconds);
  const stop = new AbortController();
  // The wait ends a little early, which leaves time to read the result.
  const enough = setTimeout(() => stop.abort(), Math.max(wait.waitSeconds * 0.7, wait.waitSeconds - 1) * 1000);
  call.signal.addEventListener('abort', () => stop.abort());
  let runId = typeof target === 'string' ? target : target.id;
  let status: RunStatus | undefined = ticket && 'queued';

  async function follow(): Promise<RunResult> {
    // Before the submission ends, by when the run's first lines have been logged.
    const opening = call.app().then((app) => {
      call.forwardLogs(app, () => runId);
      return app;
    });
    const [app, submitted] = await Promise.all([opening, ticket?.submitted]);
    runId = submitted?.runId ?? runId;
    function onProgress(progress: RunProgress): void {
      status = progress.status;
      call.progress(describeProgress(progress));
    }
    // Progress takes a read of the whole tree, which a poll has no use for.
    const options = wait.waitSeconds > 0 ? { signal: stop.signal, onProgress } : { signal: AbortSignal.abort() };
    const result = await app.runs.wait(runId, call.caller, options);
    const warnings = [...(submitted?.notices ?? []), ...result.warnings];
    return delivered({ ...result, warnings }, ticket?.saving ?? result.request, call);
  }

  call.progress('Starting');
  // Left running, the timer would hold the request and its attachments for the rest of the wait.
  const result = await within(patience, follow()).finally(() => clearTimeout(enough));
  if (result) return runReply(result, wait, call.caller);
  if (!status) throw databaseTooSlow(patience);
  if (ticket?.id === runId) handedOut.keep(call.caller, runId, ticket);
  // A run that ended just now is still to be collected.
  const nextStep = [...waitLines(call), collectStep(runId)].join(' ');
  const pending = { runId, status: status === 'queued' ? status : 'running', report: '', nextStep };
  const text = `Run ${runId}: ${pending.status}.\n${pending.nextStep}`;
  return reply(wait.responseFormat === 'json' ? JSON.stringify(pending) : text, pending);
}
