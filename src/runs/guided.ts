// A guided run is on no queue. Between its caller's calls it rests, and each call is executed where it arrives.

import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { type Notice, usageError } from '../domain/errors.ts';
import type { FindRequest, Guided } from '../domain/guided.ts';
import { parseRequest } from '../domain/parse-request.ts';
import type { RequestOptions, ResolvedRequest } from '../domain/request.ts';
import type { Caller, Runs } from '../domain/service.ts';
import { withLocalPaths } from '../operations/local-paths.ts';
import { refuseAwkwardMarkdown } from '../operations/markdown-limits.ts';
import { type CallPorts, withPorts } from '../research/guided/call.ts';
import { findEvidence } from '../research/guided/find.ts';
import { ID_LETTER } from '../research/guided/handouts.ts';
import { readSource } from '../research/guided/read.ts';
import { executionOf } from './attempt.ts';
import { gatherInputs, type Inputs } from './inputs.ts';
import { createLedger } from './ledger.ts';
import type { Parts } from './parts.ts';
import { resolveRequest } from './resolve.ts';
import { fingerprintOf } from './same-request.ts';
import { onlyRun } from './standing.ts';
import { addDocuments, listsOf } from './store/guided.ts';
import type { StoredRun } from './store/reads.ts';

const TASK = { kind: 'guided' } as const;
/** A first call that is repeated later than this is somebody's fresh start, who has seen none of the run's passages. */
const REPEATED_WITHIN_MS = 3_600_000;
const HOW_TO_START = 'To start a run, call find-evidence (find) with the question and no run.';

type Options = Omit<FindRequest, 'runId' | 'searches'>;

interface Opened {
  runId: string;
  /** As this call searches. */
  request: ResolvedRequest;
  inputs: Inputs;
}

/** Equal for identical calls, whatever model their servers have. */
const keyOf = (request: ResolvedRequest, facts: unknown[]): string =>
  fingerprintOf({ ...request, backend: 'none' }, [TASK, request.maxAgeDays, facts]);

export function createGuided(parts: Parts, results: Pick<Runs, 'get'>, closed: AbortSignal): Guided {
  const { reads, states, database, policy } = parts;

  async function guidedRun(runId: string, caller: Caller): Promise<StoredRun> {
    const found = await reads.whole(runId, caller.owner);
    if (found.length === 0) {
      throw usageError(
        `You have no run "${runId}". List the recent runs to see their ids. ${HOW_TO_START}`,
        'run-not-found',
      );
    }
    const run = onlyRun(runId, found);
    if (run.task.kind !== 'guided') {
      throw usageError(`Run ${run.id} does its own research, and takes no searches or report. ${HOW_TO_START}`);
    }
    if (run.status === 'needs-report' || run.status === 'completed') return run;
    throw usageError(`Run ${run.id} is ${run.status}. Resume it, and repeat this call.`, 'run-ended');
  }

  /** The keys of the server that a call arrives at do its work, whichever server started the run. */
  function onRun<Value>(
    runId: string,
    caller: Caller,
    { request, warnings = [], signal }: { request?: ResolvedRequest; warnings?: Notice[]; signal?: AbortSignal },
    work: (ports: CallPorts, run: StoredRun) => Promise<Value>,
  ): Promise<Value> {
    const ended = signal ? AbortSignal.any([closed, signal]) : closed;
    setMaxListeners(0, ended);
    return parts.exclusively(`run ${runId}`, ended, async () => {
      const run = await guidedRun(runId, caller);
      const ledger = createLedger(run, parts.logFor(run.id), parts);
      for (const warning of warnings) ledger.warn(warning);
      const asked = { ...run, request: { ...(request ?? { ...run.request, search: [] }), backend: policy.backend } };
      const execution = await executionOf(asked, ledger, ended, parts);
      const lists = listsOf(database, run.id, execution.journal);
      return withPorts(execution, { lists, warnings }, (ports) => work(ports, run)).finally(ledger.flush);
    });
  }

  async function gather(given: Options, caller: Caller, signal?: AbortSignal): Promise<Omit<Opened, 'runId'>> {
    const parsed = parseRequest(given);
    const options: RequestOptions = caller.remote ? parsed : withLocalPaths(parsed);
    const submission = { task: TASK, options, caller, placement: 'foreground' as const, signal };
    const { request } = resolveRequest(submission, parts);
    return { request, inputs: await gatherInputs(submission, request, parts) };
  }

  async function start(options: Options, searches: string[], caller: Caller, signal?: AbortSignal): Promise<Opened> {
    const { request, inputs } = await gather(options, caller, signal);
    const { spends: _spends, content, ownMaterial: _ownMaterial, ...stored } = inputs;
    const { owner } = caller;
    const onlyStored = request.search.join() === 'knowledge';
    const knowledgeVersion = onlyStored ? await parts.knowledge.version({ kind: 'owner', owner }) : null;
    const fingerprint = keyOf(request, [searches, content, owner]);
    const wanted = { ...stored, id: randomUUID(), request: parts.scrub(request), owner, fingerprint, knowledgeVersion };
    const earlier = await states.findOrCreate(wanted, '', (found) =>
      found.find(
        (run) =>
          run.status === 'needs-report' &&
          run.knowledgeVersion === knowledgeVersion &&
          Date.now() - run.updatedAt.getTime() < REPEATED_WITHIN_MS,
      ),
    );
    return { runId: earlier?.id ?? wanted.id, request, inputs };
  }

  /** Documents and `maxPages` stay with the run. Where to search, and the filters, hold for this call alone. */
  async function goOn(runId: string, options: Options, caller: Caller, signal?: AbortSignal): Promise<Opened> {
    const run = await guidedRun(runId, caller);
    const { query, search, mode, domains, recency, after, before, maxAgeDays, maxPages } = run.request;
    const first = { search, mode, domains, recency, after, before, maxAgeDays, maxPages };
    const keepsOffWeb = search.length === 0 && !options.search?.length;
    const merged = { ...first, ...options, query, ...(keepsOffWeb && { search: ['knowledge' as const] }) };
    const { request: given, inputs } = await gather(merged, caller, signal);
    const names = new Set([...run.request.attachments, ...given.attachments].map(({ name }) => name));
    const lasting = {
      from: [...new Set([...run.request.from, ...given.from])],
      attachments: [...names].map((name) => ({ name })),
      maxPages: given.maxPages,
    };
    await addDocuments(database, run.id, inputs.documentIds);
    if (options.from ?? options.attachments ?? options.maxPages) {
      await states.setRequest(run, parts.scrub({ ...run.request, ...lasting }));
    }
    return { runId: run.id, request: { ...given, ...lasting, ...(keepsOffWeb && { search }) }, inputs };
  }

  return {
    async find({ runId, searches: given, ...options }, caller, onOpened, signal) {
      const searches = given?.length ? given : options.query && [options.query];
      if (!searches || !(runId ?? options.query)) {
        throw usageError(
          runId
            ? 'Give searches: 1 to 8 queries.'
            : 'Give query, the whole question, to start a run, or the runId of one to go on with.',
        );
      }
      const { request, inputs, ...opened } = await (runId
        ? goOn(runId, options, caller, signal)
        : start(options, searches, caller, signal));
      onOpened?.(opened.runId);
      await states.addSpends(
        opened.runId,
        inputs.spends.map((entry) => ({ id: randomUUID(), entry })),
      );
      return onRun(opened.runId, caller, { request, warnings: inputs.warnings, signal }, async (ports, run) => {
        const key = keyOf(request, [searches, run.documentIds]);
        return parts.scrub({ runId: run.id, status: run.status, ...(await findEvidence(ports, searches, key)) });
      });
    },

    async read({ runId, ...request }, caller, signal) {
      const { id } = await guidedRun(runId, caller);
      return parts.scrub({
        runId: id,
        ...(await onRun(id, caller, { signal }, (ports) => readSource(ports, request))),
      });
    },

    async submit({ runId, markdown, ...saving }, caller, signal) {
      refuseAwkwardMarkdown(markdown);
      if (caller.remote && saving.outputDir) {
        throw usageError(
          'outputDir cannot be used on this server. Leave it out: formats come back as download links.',
          'remote-file',
        );
      }
      const { id } = await guidedRun(runId, caller);
      const [draft, { reviewReport }] = await Promise.all([
        parts.parseDraft(caller, markdown, ID_LETTER),
        import('../research/guided/review.ts'),
      ]);
      const { faults, doubts } = await onRun(id, caller, { signal }, async (ports, run) => {
        const review = await reviewReport(ports, draft);
        if (!review.outcome) return review;
        await states.setRequest(run, { ...run.request, ...saving });
        await states.finish(run, parts.scrub(review.outcome));
        return review;
      });
      return { ...(await results.get(id, caller)), ...parts.scrub({ faults, doubts }) };
    },
  };
}
