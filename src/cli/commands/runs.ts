// The commands that start runs and look after them.
import { z } from 'zod';
import { askSchema, askTask, requestSchema, synthesisSchema } from '../../domain/request.ts';
import { continuationSchema, LOCAL_CALLER } from '../../domain/service.ts';
import { dollars } from '../../report/status-text.ts';
import { type CliCommand, commandLine, defineCommand, EXIT } from '../command.ts';
import { conclude, follow, type Saving, startRun, waitFor } from '../follow.ts';
import { Progress } from '../progress.ts';
import { runOutput, shortId } from '../run-output.ts';
import { confirmLoneWord } from '../slips.ts';
import { clip, columnsOf, table } from '../terminal.ts';

const detach = z.boolean().default(false).describe('Queue the run for a worker and print its id');
const yes = z.boolean().default(false).describe('Ask no questions first');

/** For a run that has output options of its own already. */
const saving = z.strictObject({
  save: requestSchema.shape.save,
  outputDir: requestSchema.shape.outputDir,
  formats: requestSchema.shape.formats.unwrap().optional().describe("Formats to save; by default the run's own"),
});

/** Saving stays off for a run that had it off, unless a format or a folder is asked for now. */
function savingOf({ save, ...where }: z.output<typeof saving>): Saving {
  return !save || where.formats || where.outputDir ? { save, ...where } : {};
}

export const RESEARCH: CliCommand = defineCommand({
  usage: 'research [question]',
  summary: 'Research a question and print a report in which every sentence cites a stored quote',
  details: 'Progress goes to stderr, and the report is also saved in ./research.',
  examples: [
    '"How do heat pumps perform below freezing?"',
    '"Compare LFP and NMC batteries" --depth 3 --recency year --max-cost 0.50',
    '"What are the notice periods?" --from contract.pdf --formats docx',
    '"Go deeper on section 2" --follow-up 3f2a9c1e --review-plan',
    '"Compare the chemistries" --rows LFP --rows NMC --columns "cycle life" --formats xlsx',
    '"Is coffee healthy?" --domains=-reddit.com --json',
  ],
  options: requestSchema.extend({ yes, detach }),
  async run({ options }, session) {
    if (!options.yes) await confirmLoneWord(options.query, session.signal);
    return startRun({ kind: 'research' }, options, session);
  },
});

export const RUN_COMMANDS: CliCommand[] = [
  defineCommand({
    usage: 'ask <question>',
    summary: 'Get a short cited answer in one pass',
    examples: [
      'ask "When was the Hubble telescope last serviced?"',
      'ask "What changed in Node.js 24?" --hosted perplexity',
    ],
    options: askSchema.extend({ detach }),
    run: ({ options: { hosted, ...options } }, session) => startRun(askTask(hosted), options, session),
  }),
  defineCommand({
    usage: 'synthesize [question]',
    summary: 'Write a new report from earlier runs or notes',
    details: "It does no searching. Without a question, it answers the runs' own.",
    examples: [
      'synthesize "Which battery suits a home?" --run 3f2a9c1e --run 81d07b44',
      'synthesize "What did we decide?" --notes "We prefer Postgres" --from minutes/',
    ],
    options: synthesisSchema.omit({ query: true }).extend({ detach }),
    async run({ args: [question], options: { runIds, notes, ...options } }, session) {
      const queryOf = async (runId: string): Promise<string> =>
        (await (await session.app()).runs.get(runId, LOCAL_CALLER)).query;
      const asked = question ? [question] : await Promise.all(runIds.map(queryOf));
      const request = { ...options, query: [...new Set(asked)].join(' ') || 'What do these sources say?' };
      return startRun({ kind: 'synthesize', runIds, notes }, request, session);
    },
  }),
  defineCommand({
    usage: 'runs',
    summary: 'List recent runs',
    examples: ['runs --limit 5'],
    options: z.strictObject({ limit: z.number().int().min(1).max(10_000).default(20).describe('Most runs to list') }),
    async run({ options }, session) {
      const runs = await (await session.app()).runs.list(LOCAL_CALLER, options.limit);
      if (runs.length === 0)
        return { json: { runs }, notes: [`There are no runs yet. Start one with: ${commandLine('"your question"')}`] };
      const rows = runs.map(({ runId, createdAt, status, costUsd, visibility, query }) => [
        shortId(runId),
        new Date(createdAt).toLocaleString('sv').slice(0, 16),
        status,
        costUsd === null ? '?' : dollars(costUsd),
        visibility === 'team' ? 'yes' : 'no',
        clip(query, Math.max(20, columnsOf(process.stdout) - 61)),
      ]);
      return { json: { runs }, lines: table([['Run', 'Started', 'Status', 'Cost', 'Shared', 'Question'], ...rows]) };
    },
  }),
  defineCommand({
    usage: 'show <run>',
    summary: "Print a run's report, or where it stands",
    details: 'The start of an id is enough. The report is saved only with --wait, --formats or --output-dir.',
    examples: ['show 3f2a9c1e', 'show 3f2a --wait'],
    options: saving.extend({ wait: z.boolean().default(false).describe('Wait until the run ends') }),
    async run({ args: [runId], options: { wait, ...output } }, session) {
      const result = wait
        ? await Progress.during('Waiting', (progress) => waitFor(runId, progress, session))
        : await (await session.app()).runs.get(runId, LOCAL_CALLER);
      return conclude(result, { ...(!wait && { save: false }), ...savingOf(output) }, session);
    },
  }),
  defineCommand({
    usage: 'resume <run>',
    summary: 'Continue a run from where it stopped',
    details:
      'A run that reached a budget needs a larger one, which counts what it has spent already. A plan that waits is approved as it is, or replaced by --plan.',
    examples: ['resume 3f2a9c1e', 'resume 3f2a9c1e --max-cost 1'],
    options: saving.extend({ ...continuationSchema.shape, detach }),
    run: ({ args: [runId], options: { detach, save, outputDir, formats, ...changes } }, session) =>
      follow(
        ({ runs }, placement) => runs.resume(runId, LOCAL_CALLER, placement, changes),
        { detach, ...savingOf({ save, ...(outputDir && { outputDir }), ...(formats && { formats }) }) },
        session,
      ),
  }),
  defineCommand({
    usage: 'cancel <run>',
    summary: 'Stop a run, keeping what it found',
    examples: ['cancel 3f2a9c1e'],
    options: z.strictObject({}),
    async run({ args: [runId] }, session) {
      const result = await (await session.app()).runs.cancel(runId, LOCAL_CALLER);
      if (result.status === 'cancelled') return { ...runOutput(result), exitCode: EXIT.done };
      return { json: result, notes: [`Run ${shortId(result.runId)} had already ended: ${result.status}.`] };
    },
  }),
  defineCommand({
    usage: 'refresh <run>',
    summary: 'Read and search again, and report what changed',
    examples: ['refresh 3f2a9c1e'],
    options: saving.extend({ detach }),
    run: ({ args: [runId], options: { detach, ...output } }, session) =>
      follow(
        ({ runs }, placement) => runs.refresh(runId, LOCAL_CALLER, placement),
        { detach, ...savingOf(output) },
        session,
      ),
  }),
];
