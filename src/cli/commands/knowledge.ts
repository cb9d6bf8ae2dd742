// The commands that fill, search, empty and move the knowledge base.
import { z } from 'zod';
import { usageError } from '../../domain/errors.ts';
import type { ForgetPreview } from '../../domain/knowledge.ts';
import { sum } from '../../domain/usage.ts';
import { counted } from '../../report/status-text.ts';
import { REQUESTS } from '../../researcher/requests.ts';
import { type CliCommand, commandLine, defineCommand, EXIT } from '../command.ts';
import { Progress } from '../progress.ts';
import { canAsk, confirmed } from '../prompts.ts';
import { shortId } from '../run-output.ts';
import { bold, clip, dim, note, type Text, warningLines } from '../terminal.ts';
import { READ_FLAGS, readForRun } from './evidence.ts';

const PREVIEWED = 10;

const describeLoss = ({ runs, pages, searches }: ForgetPreview): string =>
  `${counted(runs.length, 'run')}, ${counted(pages.length, 'page')} and ${counted(searches, 'stored search', 'stored searches')}`;

function previewLines({ runs, pages }: ForgetPreview): Text[] {
  const some = (lines: string[]): Text[] => [
    ...lines.slice(0, PREVIEWED),
    ...(lines.length > PREVIEWED ? [dim(`        and ${lines.length - PREVIEWED} more`)] : []),
  ];
  return [
    ...some(runs.map(({ runId, query }) => `  run   ${shortId(runId)} ${clip(query, 80)}`)),
    ...some(pages.map(({ url }) => `  page  ${clip(url, 120)}`)),
  ];
}

const rowCount = (rows: Record<string, number>): string => counted(sum(Object.values(rows)), 'row');

export const KNOWLEDGE_COMMANDS: CliCommand[] = [
  defineCommand({
    usage: 'recall <terms>',
    summary: 'Search stored findings and passages',
    examples: ['recall "heat pump efficiency" --limit 5'],
    options: REQUESTS.recall,
    async run({ options }, session) {
      const found = await (await session.researcher()).recall(options);
      const lines = found.matches.flatMap(({ title, url, fetchedAt, text }, index) => [
        bold(`${index + 1}. ${clip(title, 120)}`),
        dim(`   ${url} (read ${fetchedAt.slice(0, 10)})`),
        `   ${clip(text, 1500)}`,
        '',
      ]);
      const none = `Nothing stored matches. Research it, or store documents with: ${commandLine('add PATH')}`;
      return { json: found, lines, notes: [...warningLines(found.warnings), ...(lines.length === 0 ? [none] : [])] };
    },
  }),
  defineCommand({
    usage: 'add <path|url...>',
    summary: 'Store documents in the knowledge base',
    details: 'Folders are walked, and unchanged files are skipped.',
    examples: ['add ~/papers https://example.com/manual.pdf', 'add docs --embed'],
    options: REQUESTS.add.omit({ sources: true }),
    async run({ args: sources, options }, session) {
      const stored = await Progress.during('Finding documents', async (progress) =>
        (await session.researcher()).add(
          { ...options, sources },
          { onProgress: progress.counter('Storing documents') },
        ),
      );
      const { added, unchanged, failed, warnings } = stored;
      return {
        json: stored,
        lines: [`${counted(added, 'document')} added, ${unchanged} unchanged, ${failed} unreadable.`],
        notes: [...warningLines(warnings), `Research them with: ${commandLine('"your question" --search knowledge')}`],
        exitCode: failed > 0 ? EXIT.incomplete : EXIT.done,
      };
    },
  }),
  defineCommand({
    usage: 'read <path|url...>',
    summary: 'Print documents as the researcher sees them',
    details: 'Without --run, nothing is stored.',
    examples: ['read paper.pdf', 'read https://example.com/article --json', 'read 2 --run 3f2a9c1e --find "fares"'],
    options: z.strictObject(READ_FLAGS),
    async run({ args, options }, session) {
      if (Object.keys(options).length > 0) return readForRun(args, options, session);
      const read = await Progress.during('Reading', async () => (await session.researcher()).read({ sources: args }));
      const readable = read.pages.filter(({ text }) => text);
      const lines = readable.flatMap(({ title, url, publishedAt, text }) => [
        bold(`==> ${clip(title, 200)}`),
        dim(`${url}${publishedAt ? ` (published ${publishedAt.slice(0, 10)})` : ''}`),
        '',
        text.trimEnd(),
        '',
      ]);
      const exitCode = readable.length < read.pages.length ? EXIT.incomplete : EXIT.done;
      return { json: read, lines, notes: warningLines(read.warnings), exitCode };
    },
  }),
  defineCommand({
    usage: 'forget',
    summary: 'Delete by run, URL, domain or age',
    details: 'It lists what will go, and asks first. A run that read a deleted page goes with it.',
    examples: ['forget --run 3f2a9c1e', 'forget --url ~/papers/draft.pdf', 'forget --older-than 90 --yes'],
    options: REQUESTS.forget.extend({ yes: z.boolean().default(false).describe('Delete without asking') }),
    async run({ options: { yes, ...selection } }, session) {
      let matched = false;
      async function confirm(preview: ForgetPreview): Promise<boolean> {
        matched = true;
        note(...previewLines(preview));
        if (yes) return true;
        if (canAsk()) return confirmed(`Delete ${describeLoss(preview)}?`, session.signal);
        throw usageError(
          `This would delete ${describeLoss(preview)}. There is no terminal to ask on, so add --yes to go ahead.`,
        );
      }
      const outcome = await (await session.researcher()).forget(selection, { confirm });
      const kept = matched ? 'Nothing was deleted.' : 'Nothing matches, so nothing was deleted.';
      const exitCode = matched && !outcome.deleted ? EXIT.failed : EXIT.done;
      return { json: outcome, lines: [outcome.deleted ? `Deleted ${describeLoss(outcome)}.` : kept], exitCode };
    },
  }),
  defineCommand({
    usage: 'backup <file>',
    summary: 'Write everything to one file',
    examples: ['backup research.backup'],
    options: REQUESTS.backup.omit({ file: true }),
    async run({ args: [file], options }, session) {
      const made = await Progress.during('Backing up', async () =>
        (await session.researcher()).backup({ ...options, file }),
      );
      return { json: made, lines: [`Wrote ${rowCount(made.rows)} to ${made.file} (${counted(made.bytes, 'byte')}).`] };
    },
  }),
  defineCommand({
    usage: 'restore <file>',
    summary: 'Load a backup into an empty database',
    examples: ['restore research.backup'],
    options: z.strictObject({}),
    async run({ args: [file] }, session) {
      const loaded = await Progress.during('Restoring', async () => (await session.researcher()).restore({ file }));
      return { json: loaded, lines: [`Restored ${rowCount(loaded.rows)} from the backup of ${loaded.createdAt}.`] };
    },
  }),
];
