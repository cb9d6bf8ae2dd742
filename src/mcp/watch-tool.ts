import { z } from 'zod';
import { idField } from '../domain/arguments.ts';
import { usageError } from '../domain/errors.ts';
import { watchSchema } from '../domain/watch.ts';
import { warningsOf, watchLines } from '../report/watch-text.ts';
import { storedId } from './collect.ts';
import { shrink } from './fit.ts';
import { defineTool, reply, type Tool, warningLines } from './tool.ts';
import { promptly } from './waiting.ts';

const LISTED = { watches: 20, characters: 1100 };
const id = idField.optional();

export const WATCH_TOOL: Tool = defineTool({
  name: 'watch-research',
  title: 'Watch research',
  description:
    'Refreshes a finished run on a schedule, spending credit each time, until stopped. With no arguments, lists your watches and their latest changes.',
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: true },
  schema: z.strictObject({
    runId: id.describe('The run to watch'),
    ...watchSchema.shape,
    stop: id.describe('The id of a watch to stop'),
  }),
  async run({ runId, stop, ...options }, call) {
    const { caller } = call;
    if (runId && stop) throw usageError('Give runId to start a watch, or stop to end one, but not both.');
    if (stop) {
      const stopped = await promptly(call, ({ runs }) => runs.unwatch(stop, caller));
      return reply(`Stopped watch ${stopped.watchId}. Its runs stay.`, stopped);
    }
    if (runId) {
      const watch = await promptly(call, async ({ runs }) => runs.watch(await storedId(call, runId), options, caller));
      return reply([...watchLines(watch), ...warningLines(watch.warnings)].join('\n'), watch);
    }
    if (options.webhook) throw usageError('runId is required to start a watch.');
    const all = await promptly(call, ({ runs }) => runs.watches(caller));
    const watches = all.slice(0, LISTED.watches).map((watch) => shrink(watch, LISTED.characters));
    const older = all.length > watches.length ? [`And ${all.length - watches.length} older ones.`] : [];
    const lines = [...watches.flatMap(watchLines), ...older, ...warningLines(warningsOf(all))];
    return reply(lines.join('\n') || 'There are no watches. Give a runId to start one.', {
      watches,
      total: all.length,
    });
  },
});
