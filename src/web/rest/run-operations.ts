// The operations that start, read, steer and delete runs.
import { z } from 'zod';
import { asideFor } from '../../aside.ts';
import { idField, titleField, waitSecondsField } from '../../domain/arguments.ts';
import { parseRequest } from '../../domain/parse-request.ts';
import { askSchema, askTask, FORMATS, requestSchema, synthesisSchema, type Task } from '../../domain/request.ts';
import { continuationSchema, type Submitted } from '../../domain/service.ts';
import { reportFileName } from '../../report/save.ts';
import { MEDIA_TYPES, sendExport } from '../downloads.ts';
import { streamEvents } from './events.ts';
import { defineOperation, type Exchange, type Operation } from './operation.ts';
import { publicProgress, runPath, withDownloads } from './present.ts';
import * as replies from './replies.ts';

export const ofRun = z.strictObject({ runId: idField.describe("A run's id, or an unambiguous start of it") });

const { shape } = requestSchema;

/** The options that mean something else to a caller who is not at the server's disk. */
export const SAVING = {
  save: shape.save.describe('List the downloads of formats in the result, as files'),
  formats: shape.formats.describe('Formats to list in files. Any other can be exported all the same'),
  outputDir: shape.outputDir.describe('Refused: nothing is saved on the server'),
};
export const FROM_URLS = 'URLs to research; send files in attachments. Alone: only these. With search: these too';
const REMOTE = { ...SAVING, from: shape.from.describe(FROM_URLS) };

const STARTS = { method: 'POST', status: 202, reply: replies.accepted } as const;

type Context = Pick<Exchange, 'app' | 'caller' | 'c'>;

async function accept(
  submitting: Promise<Submitted>,
  { app, caller, c }: Context,
): Promise<z.input<typeof replies.accepted>> {
  const { runId, notices } = await submitting;
  const { status } = await app.runs.progress(runId, caller);
  c.header('Location', runPath(runId));
  return { runId, status, warnings: notices };
}

function start(task: Task, request: object, context: Context): ReturnType<typeof accept> {
  const { app, caller } = context;
  return accept(app.runs.submit({ task, options: parseRequest(request), caller, placement: 'shared' }), context);
}

export const RUN_OPERATIONS: Operation[] = [
  defineOperation({
    ...STARTS,
    id: 'research',
    path: '/runs',
    summary: 'Research a question in depth',
    description: 'Repeating a request joins, continues or reuses its run, and is not paid for twice.',
    body: replies.named('ResearchRequest', requestSchema.extend(REMOTE)),
    run: ({ body, ...context }) => start({ kind: 'research' }, body, context),
  }),
  defineOperation({
    ...STARTS,
    id: 'ask',
    path: '/answers',
    summary: 'Start a run that answers a focused question after one round of searching',
    body: replies.named('AskRequest', askSchema.extend(REMOTE)),
    run: ({ body: { hosted, ...request }, ...context }) => start(askTask(hosted), request, context),
  }),
  defineOperation({
    ...STARTS,
    id: 'synthesize',
    path: '/syntheses',
    summary: 'Start a run that writes from earlier runs or your notes, with no searching',
    body: replies.named(
      'SynthesisRequest',
      synthesisSchema.extend({ ...SAVING, from: shape.from.describe('URLs to write from') }),
    ),
    run: ({ body: { runIds, notes, ...request }, ...context }) =>
      start({ kind: 'synthesize', runIds, notes }, request, context),
  }),
  defineOperation({
    id: 'listRuns',
    method: 'GET',
    path: '/runs',
    summary: 'List the runs that you may see, newest first',
    query: z.strictObject({
      limit: z.number().int().min(1).max(1000).default(20).describe('Most runs to return'),
      words: z.string().trim().max(1000).optional().describe('Only questions that have all these words'),
      mine: z.boolean().default(false).describe('Only your own'),
    }),
    reply: replies.runList,
    run: async ({ query: { limit, ...filter }, app, caller }) => ({ runs: await app.runs.list(caller, limit, filter) }),
  }),
  defineOperation({
    id: 'getRun',
    method: 'GET',
    path: '/runs/{runId}',
    summary: "Get a run's whole result, or wait for it",
    description: 'A run that failed is a 200 too: read its status and error.',
    params: ofRun,
    query: z.strictObject({
      waitSeconds: waitSecondsField.default(0).describe('Longest wait while it is queued or running'),
    }),
    reply: replies.run,
    async run({ params: { runId }, query: { waitSeconds }, app: { runs }, caller, c, patience }) {
      const result = await (waitSeconds > 0
        ? patience.during(c, (signal) => runs.wait(runId, caller, { signal }), waitSeconds)
        : runs.get(runId, caller));
      return withDownloads(result, c);
    },
  }),
  defineOperation({
    id: 'getProgress',
    method: 'GET',
    path: '/runs/{runId}/progress',
    summary: "Get a run's progress",
    params: ofRun,
    reply: replies.progress,
    run: async ({ params, app, caller }) => publicProgress(await app.runs.progress(params.runId, caller)),
  }),
  defineOperation({
    id: 'streamProgress',
    method: 'GET',
    path: '/runs/{runId}/events',
    summary: 'Follow a run with server-sent events',
    description:
      'Each `progress` event holds a whole Progress. The last event is `result`, with the Run, or `error`, with a Refusal. If the stream ends with neither, connect again. Disconnecting does not cancel the run.',
    params: ofRun,
    reply: { mediaTypes: ['text/event-stream'] },
    run: ({ params, ...context }) => streamEvents(params.runId, context),
  }),
  defineOperation({
    id: 'exportRun',
    method: 'GET',
    path: '/runs/{runId}/exports/{format}',
    summary: "Download a run's report, table or bibliography",
    description: 'Warnings come in Export-Warning headers.',
    costly: true,
    params: ofRun.extend({ format: z.enum(FORMATS) }),
    query: z.strictObject({ title: titleField }),
    reply: { mediaTypes: Object.values(MEDIA_TYPES) },
    async run({ params: { runId, format }, query, app, caller, c }) {
      const result = await app.runs.get(runId, caller);
      const exported = await asideFor(caller)('exportReport', result, format, query.title);
      return sendExport(c, reportFileName(result, format), exported);
    },
  }),
  defineOperation({
    ...STARTS,
    id: 'resumeRun',
    path: '/runs/{runId}/resume',
    summary: 'Continue a run of yours that stopped, approve its plan, or answer its questions',
    description: 'What is left out stays as it was. A budget counts what the run has spent already.',
    params: ofRun,
    body: replies.named('Continuation', continuationSchema.extend({ answers: shape.answers })),
    run: ({ params, body, ...context }) =>
      accept(context.app.runs.resume(params.runId, context.caller, 'shared', body), context),
  }),
  defineOperation({
    ...STARTS,
    id: 'refreshRun',
    path: '/runs/{runId}/refresh',
    summary: 'Start a run that brings a finished one up to date',
    params: ofRun,
    run: ({ params, ...context }) => accept(context.app.runs.refresh(params.runId, context.caller, 'shared'), context),
  }),
  defineOperation({
    id: 'cancelRun',
    method: 'POST',
    path: '/runs/{runId}/cancel',
    summary: 'Stop a run of yours, and keep what it found',
    description: 'It can be resumed. A run that has ended keeps its status.',
    params: ofRun,
    reply: replies.run,
    run: async ({ params, app, caller, c }) => withDownloads(await app.runs.cancel(params.runId, caller), c),
  }),
  defineOperation({
    id: 'forgetRun',
    method: 'DELETE',
    path: '/runs/{runId}',
    summary: 'Delete a run of yours for good',
    description:
      'Your refreshes of it go too, and the documents that no other run read. A queued or running run is refused: cancel it first.',
    params: ofRun,
    reply: replies.forgotten,
    run: ({ params, app, caller }) => app.runs.forget(params.runId, caller),
  }),
];
