// The commands that fill, search, empty and move the knowledge base.
import { z } from 'zod';
import { usageError } from '../../domain/errors.ts';
import { normalDomains } from '../../domain/parse-request.ts';
import { requestSchema } from '../../domain/request.ts';
import { LOCAL_CALLER } from '../../domain/service.ts';
import { sum } from '../../domain/usage.ts';
import type { ForgetPreview } from '../../knowledge/forget.ts';
import { localPath, localSource } from '../../operations/local-paths.ts';
import { counted } from '../../report/status-text.ts';
import { type CliCommand, commandLine, defineCommand, EXIT } from '../command.ts';
import { Progress } from '../progress.ts';
import { canAsk, confirmed } from '../prompts.ts';
import { shortId } from '../run-output.ts';
import { bold, clip, dim, note, type Text, warningLines } from '../terminal.ts';
import { READ_FLAGS, readForRun } from './evidence.ts';

const PREVIEWED = 10;
const names = z.array(z.string().trim().min(1)).default([]);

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
    options: z.strictObject({
      query: requestSchema.shape.query,
      limit: z.number().int().min(1).max(100).default(10).describe('Most matches to print'),
    }),
    async run({ options: { query, limit } }, session) {
      const found = await (await session.app()).library.recall(query, limit, LOCAL_CALLER);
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
    options: z.strictObject({
      embed: z.boolean().default(false).describe('Also send the text to the embedding model, to recall it by meaning'),
    }),
    async run({ args, options: { embed } }, session) {
      const stored = await Progress.during('Finding documents', async (progress) => {
        const request = { sources: args.map(localSource), embed, caller: LOCAL_CALLER, signal: session.signal };
        return (await session.app()).add({ ...request, onCount: progress.counter('Storing documents') });
      });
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
      const read = await Progress.during('Reading', async () =>
        (await session.app()).read(args.map(localSource), session.signal),
      );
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
    options: z.strictObject({
      runIds: names.describe('A run, and the pages that only it read'),
      url: names.describe('A page, or a stored file or folder'),
      domain: names.describe('Every page of a host and its subdomains'),
      olderThan: z.number().min(0).optional().describe('Everything stored more than this many days ago'),
      yes: z.boolean().default(false).describe('Delete without asking'),
    }),
    async run({ options: { runIds, url, domain, olderThan, yes } }, session) {
      if (runIds.length + url.length + domain.length === 0 && olderThan === undefined) {
        throw usageError('Say what to delete, with --run, --url, --domain or --older-than.');
      }
      const selection = {
        runs: runIds,
        urls: url.map(localSource),
        domains: normalDomains(domain, '--domain'),
        olderThanDays: olderThan,
      };
      let matched = false;
      const outcome = await (await session.app()).forget(selection, async (preview) => {
        matched = true;
        note(...previewLines(preview));
        if (yes) return true;
        if (canAsk()) return confirmed(`Delete ${describeLoss(preview)}?`, session.signal);
        throw usageError(
          `This would delete ${describeLoss(preview)}. There is no terminal to ask on, so add --yes to go ahead.`,
        );
      });
      const kept = matched ? 'Nothing was deleted.' : 'Nothing matches, so nothing was deleted.';
      const exitCode = matched && !outcome.deleted ? EXIT.failed : EXIT.done;
      return { json: outcome, lines: [outcome.deleted ? `Deleted ${describeLoss(outcome)}.` : kept], exitCode };
    },
  }),
  defineCommand({
    usage: 'backup <file>',
    summary: 'Write everything to one file',
    examples: ['backup research.backup'],
    options: z.strictObject({ force: z.boolean().default(false).describe('Replace the file if it exists') }),
    async run({ args: [file], options: { force } }, session) {
      const made = await Progress.during('Backing up', async () =>
        (await session.app()).backup(localPath(file), { overwrite: force }),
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
      const loaded = await Progress.during('Restoring', async () => (await session.app()).restore(localPath(file)));
      return { json: loaded, lines: [`Restored ${rowCount(loaded.rows)} from the backup of ${loaded.createdAt}.`] };
    },
  }),
];
