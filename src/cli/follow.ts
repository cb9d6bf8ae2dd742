// Starts a run, or picks one up, and sees it through: questions, progress, saving.
import type { App } from '../app.ts';
import { usageError } from '../domain/errors.ts';
import { parseRequest } from '../domain/parse-request.ts';
import type { RequestOptions, Task } from '../domain/request.ts';
import type { ResearchResult } from '../domain/result.ts';
import { LOCAL_CALLER, type OnCount, type Placement, type Submitted } from '../domain/service.ts';
import { localPath, withLocalPaths } from '../operations/local-paths.ts';
import { isUnderWay } from '../report/status-text.ts';
import { type Output, type Session, spellFlag } from './command.ts';
import { Progress } from './progress.ts';
import { askQuestions, canAsk } from './prompts.ts';
import { readText } from './read-text.ts';
import { reviewPlan } from './review-plan.ts';
import { interruptedOutput, runOutput } from './run-output.ts';

/** What is left out falls back on the run's own options. */
export type Saving = Partial<Pick<RequestOptions, 'save' | 'outputDir' | 'formats'>>;

type Submit = (app: App, placement: Placement, onStoring: OnCount) => Promise<Submitted>;

async function saved(result: ResearchResult, saving: Saving, session: Session): Promise<ResearchResult> {
  const { save, formats, outputDir = 'research' } = { ...result.request, ...saving };
  if (!save || !result.report) return result;
  return (await session.app()).saveReport(result, { formats, outputDir: localPath(outputDir) });
}

export async function waitFor(runId: string, progress: Progress, session: Session): Promise<ResearchResult> {
  const { runs } = await session.app();
  return runs.wait(runId, LOCAL_CALLER, { signal: session.signal, onProgress: progress.showRun });
}

function execute(submit: Submit, detach: boolean, session: Session): Promise<ResearchResult> {
  return Progress.during('Starting', async (progress) => {
    const app = await session.app();
    const { runId, notices } = await submit(
      app,
      detach ? 'shared' : 'foreground',
      progress.counter('Storing documents'),
    );
    const result = await (detach ? app.runs.get(runId, LOCAL_CALLER) : waitFor(runId, progress, session));
    return { ...result, warnings: [...notices, ...result.warnings] };
  });
}

export async function conclude(result: ResearchResult, saving: Saving, session: Session): Promise<Output> {
  if (!session.signal.aborted || !isUnderWay(result.status)) return runOutput(await saved(result, saving, session));
  // Only once the run is handed back does its status say whether it stopped, or goes on in another process.
  await session.closeApp();
  return interruptedOutput(await (await session.app()).runs.get(result.runId, LOCAL_CALLER));
}

export async function follow(
  submit: Submit,
  { detach, ...saving }: Saving & { detach: boolean },
  session: Session,
): Promise<Output> {
  return conclude(await execute(submit, detach, session), saving, session);
}

async function schemaIn(path: string): Promise<string> {
  if (path.trimStart().startsWith('{'))
    throw usageError('--schema takes a file. Save the JSON Schema in one, or pipe it to --schema -.');
  const text = await readText(path);
  if (!text.trim()) throw usageError(`--schema ${path} is empty. Put a JSON Schema in it.`);
  return text;
}

/** A person who watches a terminal is asked what the run waits for. A script gets questions only with `--clarify`. */
export async function startRun(
  task: Task,
  flags: { detach: boolean; yes?: boolean; schema?: string },
  session: Session,
): Promise<Output> {
  const { detach, yes, ...request } = flags;
  const given = withLocalPaths(
    parseRequest({ ...request, schema: request.schema && (await schemaIn(request.schema)) }, spellFlag),
  );
  const attended = task.kind === 'research' && !detach && canAsk();
  const isWatched = attended && process.stdout.isTTY && !session.json;
  const clarify = !yes && (given.clarify || (isWatched && !given.followUp && !given.plan));
  const run = (options: RequestOptions): Promise<ResearchResult> =>
    execute(
      ({ runs }, placement, onStoring) => runs.submit({ task, options, caller: LOCAL_CALLER, placement, onStoring }),
      detach,
      session,
    );

  const options = { ...given, clarify: Boolean(clarify) };
  let result = await run(options);
  if (result.status === 'needs-answers' && attended) {
    result = await run({ ...options, answers: await askQuestions(result.questions, session.signal) });
  }
  if (result.status === 'needs-approval' && isWatched && !yes) {
    const { runId } = result;
    const plan = await reviewPlan(result, session.signal);
    if (plan)
      result = await execute(
        ({ runs }, placement) => runs.resume(runId, LOCAL_CALLER, placement, { plan }),
        detach,
        session,
      );
  }
  const { save, formats, outputDir } = given;
  return conclude(result, { save, formats, outputDir }, session);
}
