// The commands that start runs and look after them.
import { z } from 'zod';
import { dollars } from '../../report/status-text.ts';
import { REQUESTS } from '../../researcher/requests.ts';
import { type CliCommand, commandLine, defineCommand, EXIT } from '../command.ts';
import { follow, research, withSchemaText } from '../follow.ts';
import { runOutput, shortId } from '../run-output.ts';
import { confirmLoneWord } from '../slips.ts';
import { clip, columnsOf, table } from '../terminal.ts';

const yes = z.boolean().default(false).describe('Ask no questions first');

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
  options: REQUESTS.research.extend({ yes }),
  async run({ options: { yes, ...options } }, session) {
    if (!yes) await confirmLoneWord(options.query, session.signal);
    return research(await withSchemaText(options), yes, session);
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
    options: REQUESTS.ask,
    async run({ options }, session) {
      const request = await withSchemaText(options);
      return follow((researcher, control) => researcher.ask(request, control), session);
    },
  }),
  defineCommand({
    usage: 'synthesize [question]',
    summary: 'Write a new report from earlier runs or notes',
    details: "It does no searching. Without a question, it answers the runs' own.",
    examples: [
      'synthesize "Which battery suits a home?" --run 3f2a9c1e --run 81d07b44',
      'synthesize "What did we decide?" --notes "We prefer Postgres" --from minutes/',
    ],
    options: REQUESTS.synthesize.omit({ query: true }),
    async run({ args: [query], options }, session) {
      const request = { ...(await withSchemaText(options)), query };
      return follow((researcher, control) => researcher.synthesize(request, control), session);
    },
  }),
  defineCommand({
    usage: 'runs',
    summary: 'List recent runs',
    examples: ['runs --limit 5'],
    options: REQUESTS.list,
    async run({ options }, session) {
      const runs = await (await session.researcher()).list(options);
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
    options: REQUESTS.get.extend({ wait: z.boolean().default(false).describe('Wait until the run ends') }),
    async run({ args: [runId], options: { wait, ...saving } }, session) {
      if (wait) return follow((researcher, control) => researcher.wait(runId, saving, control), session, 'Waiting');
      return runOutput(await (await session.researcher()).get(runId, saving));
    },
  }),
  defineCommand({
    usage: 'resume <run>',
    summary: 'Continue a run from where it stopped',
    details:
      'A run that reached a budget needs a larger one, which counts what it has spent already. A plan that waits is approved as it is, or replaced by --plan.',
    examples: ['resume 3f2a9c1e', 'resume 3f2a9c1e --max-cost 1'],
    options: REQUESTS.resume.omit({ answers: true }),
    run: ({ args: [runId], options }, session) =>
      follow((researcher, control) => researcher.resume(runId, options, control), session),
  }),
  defineCommand({
    usage: 'cancel <run>',
    summary: 'Stop a run, keeping what it found',
    examples: ['cancel 3f2a9c1e'],
    options: z.strictObject({}),
    async run({ args: [runId] }, session) {
      const result = await (await session.researcher()).cancel(runId);
      if (result.status === 'cancelled') return { ...runOutput(result), exitCode: EXIT.done };
      return { json: result, notes: [`Run ${shortId(result.runId)} had already ended: ${result.status}.`] };
    },
  }),
  defineCommand({
    usage: 'refresh <run>',
    summary: 'Read and search again, and report what changed',
    examples: ['refresh 3f2a9c1e'],
    options: REQUESTS.refresh,
    run: ({ args: [runId], options }, session) =>
      follow((researcher, control) => researcher.refresh(runId, options, control), session),
  }),
];
