// Starts runs, sees them through, and saves their reports.
import type { z } from 'zod';
import { findSchema, readSchema, submitSchema } from '../domain/guided.ts';
import { parseRequest } from '../domain/parse-request.ts';
import { askTask, type RequestOptions, type Task } from '../domain/request.ts';
import { isUnderWay, type ResearchResult } from '../domain/result.ts';
import { LOCAL_CALLER, type Placement, type Runs, type Submitted } from '../domain/service.ts';
import { watchSchema } from '../domain/watch.ts';
import { localPath, withLocalPaths } from '../operations/local-paths.ts';
import { checkedId, controlled, type Face, parse } from './face.ts';
import { REQUESTS } from './requests.ts';
import type { RunControl, RunOperations } from './researcher.ts';

/** What is left out falls back on the run's own options. */
type Saving = Partial<Pick<RequestOptions, 'save' | 'outputDir' | 'formats'>>;

type Submit = (runs: Runs, placement: Placement, signal: AbortSignal) => Promise<Submitted>;

const UUID_LENGTH = 36;

/** Saving stays off for a run that had it off, unless a format or a folder is asked for now. */
function savingOf({ save, outputDir, formats }: z.output<typeof REQUESTS.get>): Saving {
  return !save || formats || outputDir ? { save, ...(outputDir && { outputDir }), ...(formats && { formats }) } : {};
}

export function runOperations(face: Face): RunOperations {
  const runs = async (): Promise<Runs> => (await face.app()).runs;

  async function saved<Result extends ResearchResult>(result: Result, saving: Saving): Promise<Result> {
    const { save, formats, outputDir = 'research' } = { ...result.request, ...saving };
    if (!save || !result.report) return result;
    return (await face.app()).saveReport(result, { formats, outputDir: localPath(outputDir) });
  }

  async function waitFor(id: string, signal: AbortSignal, { onProgress }: RunControl): Promise<ResearchResult> {
    // Progress names the run by its whole id.
    const runId = onProgress && id.length < UUID_LENGTH ? (await (await runs()).get(id, LOCAL_CALLER)).runId : id;
    return (await runs()).wait(runId, LOCAL_CALLER, {
      signal,
      onProgress: onProgress && ((progress) => onProgress({ runId, ...progress })),
    });
  }

  /** A run whose caller has given up, by a signal or by throwing from `onProgress`, must not go on spending. */
  async function seeThrough(runId: string, signal: AbortSignal, control: RunControl): Promise<ResearchResult> {
    const cancel = async (): Promise<ResearchResult> => (await runs()).cancel(runId, LOCAL_CALLER);
    const failing = new AbortController();
    const onProgress: RunControl['onProgress'] = (progress) => {
      try {
        control.onProgress?.(progress);
      } catch (error) {
        failing.abort(error);
      }
    };
    const result = await waitFor(
      runId,
      AbortSignal.any([signal, failing.signal]),
      control.onProgress ? { onProgress } : {},
    );
    const givenUp = failing.signal.aborted || control.signal?.aborted;
    const ended = givenUp && isUnderWay(result.status) ? await cancel() : result;
    failing.signal.throwIfAborted();
    return ended;
  }

  const follow = (submit: Submit, detach: boolean, saving: Saving, control: RunControl): Promise<ResearchResult> =>
    controlled(control, face, async (signal) => {
      const { runId, notices } = await submit(await runs(), detach ? 'shared' : 'foreground', signal);
      const result = await (detach && !control.signal?.aborted
        ? (await runs()).get(runId, LOCAL_CALLER)
        : seeThrough(runId, signal, control));
      return saved({ ...result, warnings: [...notices, ...result.warnings] }, saving);
    });

  function start(
    task: Task,
    { detach, ...request }: { detach: boolean },
    control: RunControl,
  ): Promise<ResearchResult> {
    const options = withLocalPaths(parseRequest(request, face.spell));
    const { save, formats, outputDir } = options;
    const submission = { task, options, caller: LOCAL_CALLER };
    const submit: Submit = (runs, placement, signal) =>
      runs.submit({ ...submission, placement, signal, onStoring: control.onStoring });
    return follow(submit, detach, { save, formats, outputDir }, control);
  }

  async function questionOf(runIds: string[]): Promise<string> {
    const asked = await Promise.all(runIds.map(async (id) => (await (await runs()).get(id, LOCAL_CALLER)).query));
    return [...new Set(asked)].join(' ') || 'What do these sources say?';
  }

  return {
    research: async (request, control = {}) =>
      start({ kind: 'research' }, parse(REQUESTS.research, request, face), control),

    async ask(request, control = {}) {
      const { hosted, ...options } = parse(REQUESTS.ask, request, face);
      return start(askTask(hosted), options, control);
    },

    async synthesize(request, control = {}) {
      const { runIds, notes, ...given } = parse(REQUESTS.synthesize, request, face);
      const options = { ...given, query: given.query ?? (await questionOf(runIds)) };
      return start({ kind: 'synthesize', runIds, notes }, options, control);
    },

    async resume(runId, request = {}, control = {}) {
      const { detach, save, outputDir, formats, ...changes } = parse(REQUESTS.resume, request, face);
      const submit: Submit = (runs, placement) => runs.resume(checkedId(runId), LOCAL_CALLER, placement, changes);
      return follow(submit, detach, savingOf({ save, outputDir, formats }), control);
    },

    async refresh(runId, request = {}, control = {}) {
      const { detach, ...saving } = parse(REQUESTS.refresh, request, face);
      const submit: Submit = (runs, placement) => runs.refresh(checkedId(runId), LOCAL_CALLER, placement);
      return follow(submit, detach, savingOf(saving), control);
    },

    async get(runId, request = {}) {
      const saving = { save: false, ...savingOf(parse(REQUESTS.get, request, face)) };
      return saved(await (await runs()).get(checkedId(runId), LOCAL_CALLER), saving);
    },

    async wait(runId, request = {}, control = {}) {
      const saving = savingOf(parse(REQUESTS.get, request, face));
      return controlled(control, face, async (signal) =>
        saved(await waitFor(checkedId(runId), signal, control), saving),
      );
    },

    async list(request = {}) {
      const { limit } = parse(REQUESTS.list, request, face);
      return (await runs()).list(LOCAL_CALLER, limit);
    },

    cancel: async (runId) => (await runs()).cancel(checkedId(runId), LOCAL_CALLER),

    async findEvidence(request, control = {}) {
      const options = parse(findSchema, request, face);
      return controlled(control, face, async (signal) =>
        (await runs()).guided.find(options, LOCAL_CALLER, undefined, signal),
      );
    },

    async readSource(request, control = {}) {
      const options = parse(readSchema, request, face);
      return controlled(control, face, async (signal) => (await runs()).guided.read(options, LOCAL_CALLER, signal));
    },

    async submitReport(request, control = {}) {
      const given = parse(submitSchema, request, face);
      const options = { ...given, outputDir: given.outputDir && localPath(given.outputDir) };
      const { save, formats, outputDir } = options;
      return controlled(control, face, async (signal) => {
        const result = await (await runs()).guided.submit(options, LOCAL_CALLER, signal);
        return result.faults.length > 0 ? result : saved(result, { save, formats, outputDir });
      });
    },

    async watch(runId, request = {}) {
      const options = parse(watchSchema, request, face);
      return (await runs()).watch(checkedId(runId), options, LOCAL_CALLER, face.spell);
    },
    watches: async () => (await runs()).watches(LOCAL_CALLER),
    unwatch: async (watchId) => (await runs()).unwatch(checkedId(watchId, 'watchId'), LOCAL_CALLER),

    async work(request = {}) {
      const options = parse(REQUESTS.work, request, face);
      return (await runs()).work('shared', options);
    },
  };
}
