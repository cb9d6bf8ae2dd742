// Sees a run through on the terminal: progress, questions, and what to say after Ctrl-C.
import { usageError } from '../domain/errors.ts';
import { isUnderWay, type ResearchResult } from '../domain/result.ts';
import type { RequestOf } from '../researcher/requests.ts';
import type { Operations, RunControl } from '../researcher/researcher.ts';
import type { Output, Session } from './command.ts';
import { Progress } from './progress.ts';
import { askQuestions, canAsk } from './prompts.ts';
import { readInput } from './read-input.ts';
import { reviewPlan } from './review-plan.ts';
import { interruptedOutput, runOutput } from './run-output.ts';

type Call = (researcher: Operations, control: RunControl) => Promise<ResearchResult>;

const withProgress = (call: Call, session: Session, label: string = 'Starting'): Promise<ResearchResult> =>
  Progress.during(label, async (progress) =>
    call(await session.researcher(), {
      onProgress: progress.showRun,
      onStoring: progress.counter('Storing documents'),
    }),
  );

async function conclude(result: ResearchResult, session: Session): Promise<Output> {
  if (!session.signal.aborted || !isUnderWay(result.status)) return runOutput(result);
  // Only once the run is handed back does its status say whether it stopped, or goes on in another process.
  await session.closeApp();
  return interruptedOutput(await (await session.researcher()).get(result.runId));
}

export const follow = async (call: Call, session: Session, label?: string): Promise<Output> =>
  conclude(await withProgress(call, session, label), session);

/** On the command line, `--schema` names a file. */
export async function withSchemaText<Flags extends { schema?: string }>(flags: Flags): Promise<Flags> {
  const { schema: path } = flags;
  if (!path) return flags;
  if (path.trimStart().startsWith('{'))
    throw usageError('--schema takes a file. Save the JSON Schema in one, or pipe it to --schema -.');
  const schema = await readInput(path);
  if (!schema.trim()) throw usageError(`--schema ${path} is empty. Put a JSON Schema in it.`);
  return { ...flags, schema };
}

/** A person who watches a terminal is asked what the run waits for. A script gets questions only with `--clarify`. */
export async function research(given: RequestOf<'research'>, yes: boolean, session: Session): Promise<Output> {
  const attended = !given.detach && canAsk();
  const isWatched = attended && process.stdout.isTTY && !session.json;
  const clarify = Boolean(!yes && (given.clarify || (isWatched && !given.followUp && !given.plan?.length)));
  const run = (answers: string[] | undefined): Promise<ResearchResult> =>
    withProgress((researcher, control) => researcher.research({ ...given, clarify, answers }, control), session);

  let result = await run(given.answers);
  if (result.status === 'needs-answers' && attended)
    result = await run(await askQuestions(result.questions, session.signal));
  const plan = result.status === 'needs-approval' && isWatched && !yes && (await reviewPlan(result, session.signal));
  if (!plan) return conclude(result, session);
  const { runId } = result;
  const { save, formats, outputDir } = given;
  return follow(
    (researcher, control) => researcher.resume(runId, { plan, save, formats, outputDir }, control),
    session,
  );
}
