// The commands with which an agent that has a shell does the research itself.
import { usageError } from '../../domain/errors.ts';
import { findSchema, readSchema, submitSchema } from '../../domain/guided.ts';
import { HOW_TO_CITE, HOW_TO_WRITE, notesOnFinding, objectionText, passageText } from '../../report/evidence-text.ts';
import { counted } from '../../report/status-text.ts';
import { type CliCommand, commandLine, defineCommand, EXIT, type Output, type Session } from '../command.ts';
import { Progress } from '../progress.ts';
import { readInput } from '../read-input.ts';
import { runOutput, shortId } from '../run-output.ts';
import { warningLines } from '../terminal.ts';

const linesOf = (texts: string[]): string[] => texts.flatMap((text) => [...text.split('\n'), '']);

export const READ_FLAGS = {
  runId: readSchema.shape.runId
    .optional()
    .describe('Read a source of this run of find, by its number or address, with ids to cite'),
  find: readSchema.shape.find,
  page: readSchema.shape.page.unwrap().optional().describe('Which page of a long source, from 1'),
};

/** `read --run`. */
export async function readForRun(
  [source, another]: [string, ...string[]],
  { runId, ...flags }: { runId?: string; find?: string; page?: number },
  session: Session,
): Promise<Output> {
  if (!runId) throw usageError('--find and --page need --run, the run whose source to read.');
  if (another) throw usageError('With --run, read one source at a time.');
  const read = await Progress.during('Reading', async () =>
    (await session.researcher()).readSource({ ...flags, runId, source }),
  );
  const { passages, page, pageCount } = read;
  const notes = [
    ...(passages.length === 0 ? ['Nothing in it matches. Try other words, or leave out --find.'] : []),
    ...(page < pageCount ? [`Page ${page} of ${pageCount}. For more, add --page ${page + 1}`] : []),
  ];
  return { json: read, lines: linesOf(passages.map(passageText)), notes };
}

export const EVIDENCE_COMMANDS: CliCommand[] = [
  defineCommand({
    usage: 'find [question]',
    summary: 'Search for passages to cite in a report of your own',
    details:
      'It needs no model. Start with the question, and go on with --run. What earlier calls printed is left out.',
    examples: [
      'find "Is the ferry profitable?" --searches "ferry revenue" --searches "ferry costs" --from reports',
      'find --run 3f2a9c1e --searches "ferry subsidy"',
    ],
    options: findSchema.omit({ attachments: true }),
    async run({ options }, session) {
      const { returnedEarlier, unmatched, unread, ...found } = await Progress.during('Searching', async () =>
        (await session.researcher()).findEvidence(options),
      );
      const run = `--run ${shortId(found.runId)}`;
      const steps = [
        ...notesOnFinding({ returnedEarlier, unmatched, unread }),
        `Search on with: ${commandLine(`find ${run} --searches "…"`)}`,
        `Read more with: ${commandLine(`read SOURCE ${run}`)}`,
        `Hand in the report with: ${commandLine(`submit report.md ${run}`)}`,
        HOW_TO_WRITE,
      ];
      return {
        json: { ...found, nextStep: steps.join('\n') },
        lines: linesOf(found.passages.map(passageText)),
        notes: [
          ...warningLines(found.warnings),
          `Run ${shortId(found.runId)}: ${counted(found.passages.length, 'new passage')}.`,
          ...steps,
        ],
      };
    },
  }),
  defineCommand({
    usage: 'submit <file>',
    summary: 'Check and store a report that cites the passages of find',
    details: `A file of - is stdin. ${HOW_TO_CITE}`,
    examples: ['submit report.md --run 3f2a9c1e --formats pdf'],
    options: submitSchema
      .omit({ markdown: true })
      .extend({ runId: submitSchema.shape.runId.describe('The run of find') }),
    async run({ args: [file], options }, session) {
      const request = { ...options, markdown: await readInput(file) };
      const result = await Progress.during('Checking', async () => (await session.researcher()).submitReport(request));
      const doubts = linesOf(result.doubts.map((doubt) => objectionText('Doubt', doubt)));
      if (result.faults.length > 0) {
        return {
          json: result,
          lines: linesOf(result.faults.map((fault) => objectionText('Fault', fault))),
          notes: [
            ...doubts,
            `Nothing was published. Mend ${counted(result.faults.length, 'fault')}, and submit the whole report again.`,
          ],
          exitCode: EXIT.incomplete,
        };
      }
      const output = runOutput(result);
      return { ...output, notes: [...doubts, ...(output.notes ?? [])] };
    },
  }),
];
