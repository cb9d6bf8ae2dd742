// The commands that refresh a run on a schedule.
import { z } from 'zod';
import { watchSchema } from '../../domain/watch.ts';
import { warningsOf, watchLines } from '../../report/watch-text.ts';
import { type CliCommand, commandLine, defineCommand } from '../command.ts';
import { shortId } from '../run-output.ts';
import { warningLines } from '../terminal.ts';

export const WATCH_COMMANDS: CliCommand[] = [
  defineCommand({
    usage: 'watch <run>',
    summary: 'Refresh a run on a schedule',
    details: "Any worker or serve does it, each time under the run's budgets. Watching a run again changes its watch.",
    examples: ['watch 3f2a9c1e --every 1d', 'watch 3f2a9c1e --every 6h --webhook https://example.org/hook'],
    options: watchSchema,
    async run({ args: [runId], options }, session) {
      const watch = await (await session.researcher()).watch(runId, options);
      const stop = `Stop it with: ${commandLine(`unwatch ${shortId(watch.watchId)}`)}`;
      return { json: watch, lines: watchLines(watch), notes: [...warningLines(watch.warnings), stop] };
    },
  }),
  defineCommand({
    usage: 'watches',
    summary: 'List the watches, with their latest changes',
    examples: ['watches'],
    options: z.strictObject({}),
    async run(_input, session) {
      const watches = await (await session.researcher()).watches();
      const none = `There are no watches. Start one with: ${commandLine('watch RUN --every 1d')}`;
      const notes = watches.length > 0 ? warningLines(warningsOf(watches)) : [none];
      return { json: { watches }, lines: watches.flatMap(watchLines), notes };
    },
  }),
  defineCommand({
    usage: 'unwatch <watch>',
    summary: 'Stop a watch, keeping its runs',
    examples: ['unwatch 81d07b44'],
    options: z.strictObject({}),
    async run({ args: [watchId] }, session) {
      const stopped = await (await session.researcher()).unwatch(watchId);
      return { json: stopped, lines: [`Stopped watch ${shortId(stopped.watchId)}.`] };
    },
  }),
];
