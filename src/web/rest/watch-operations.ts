import { z } from 'zod';
import { idField } from '../../domain/arguments.ts';
import { watchSchema } from '../../domain/watch.ts';
import { defineOperation, type Operation } from './operation.ts';
import * as replies from './replies.ts';
import { ofRun } from './run-operations.ts';

export const WATCH_OPERATIONS: Operation[] = [
  defineOperation({
    id: 'watchRun',
    method: 'POST',
    path: '/watches',
    summary: 'Refresh a finished run on a schedule',
    description: 'It spends credit each time, until it is stopped. Watching a run again changes your watch of it.',
    body: replies.named('WatchRequest', ofRun.extend(watchSchema.shape)),
    reply: replies.watch,
    run: ({ body: { runId, ...options }, app, caller }) => app.runs.watch(runId, options, caller),
  }),
  defineOperation({
    id: 'listWatches',
    method: 'GET',
    path: '/watches',
    summary: 'List your watches, with their latest changes',
    reply: replies.watchList,
    run: async ({ app, caller }) => ({ watches: await app.runs.watches(caller) }),
  }),
  defineOperation({
    id: 'unwatch',
    method: 'DELETE',
    path: '/watches/{watchId}',
    summary: 'Stop a watch. Its runs stay',
    params: z.strictObject({ watchId: idField.describe("A watch's id, or an unambiguous start of it") }),
    reply: replies.stoppedWatch,
    run: ({ params, app, caller }) => app.runs.unwatch(params.watchId, caller),
  }),
];
