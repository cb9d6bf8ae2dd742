// How a run gets onto a queue: as a new one, or as the one that already serves the request.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { BUDGETS, type Notice, usageError } from '../domain/errors.ts';
import { visibilityOf } from '../domain/privacy.ts';
import type { ResolvedRequest, Task } from '../domain/request.ts';
import type { Placement, Runs, Submission, Submitted } from '../domain/service.ts';
import { storable } from '../domain/storable.ts';
import { refusePlanOfTable } from '../domain/table.ts';
import { ceilingNotice, needsLargerBudget, underCeilings } from './budgets.ts';
import type { Dispatcher } from './dispatcher.ts';
import { followUpOptions, withDocumentsOf } from './follow-up.ts';
import { gatherInputs, refreshOptions, refuseUnfinished } from './inputs.ts';
import type { Parts } from './parts.ts';
import { modelsFor, type Resolved, refuseLongList, refuseMissingCustom, resolveRequest } from './resolve.ts';
import { chooseRun, continuedWith, fingerprintOf, stillWaits, withOutputOf } from './same-request.ts';
import { isActive, noWorker, onlyRun, ownRun } from './standing.ts';
import type { RunState, StoredRun } from './store/reads.ts';
import type { Candidate, NewRun } from './store/states.ts';

export interface Submissions {
  submit(submission: Submission, resolved: Resolved): Promise<Submitted>;
  followUp: Runs['submit'];
  /** With a watch's `period`, it is always a new run. */
  refresh(...run: [...Parameters<Runs['refresh']>, period?: string]): Promise<Submitted>;
  resume: Runs['resume'];
  /** Takes over a run that this process joined, and whose own process has gone. False if it joined no such run. */
  takeOver(run: RunState): Promise<boolean>;
}

const AGE_UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
  ['second', 1],
] as const;

function ageOf(moment: Date): string {
  const seconds = Math.max(1, (Date.now() - moment.getTime()) / 1000);
  const [unit, size] = AGE_UNITS.find(([, size]) => seconds >= size) ?? ['second', 1];
  return new Intl.RelativeTimeFormat('en').format(-Math.floor(seconds / size), unit);
}

const reused = ({ createdAt }: Candidate): Notice => ({
  code: 'run-reused',
  message: `The same request was researched ${ageOf(createdAt)}, so this is that run's result, at no new cost. Set maxAgeDays (--max-age-days) to 0 to research it anew.`,
});

/** Resuming a run that waits for approval gives it. The sub-questions that it showed, sent back, are no edit. */
function approvalOf(
  { id, status, outcome, request }: StoredRun,
  plan?: string[],
): Pick<ResolvedRequest, 'reviewPlan' | 'plan'> {
  if (status === 'needs-approval') {
    const shown = outcome?.plan?.questions.map(({ text }) => text);
    const edited = isDeepStrictEqual(plan, shown) ? undefined : plan;
    refusePlanOfTable({ ...request, plan: edited });
    return { reviewPlan: false, plan: edited };
  }
  if (!plan) return {};
  throw usageError(
    `Run ${id} does not wait for approval (it is ${status}), so its plan cannot be changed. Ask again with the new plan.`,
  );
}

export function createSubmissions(parts: Parts, dispatcher: Dispatcher): Submissions {
  const { reads, states, heartbeats } = parts;
  /** The runs that this process joined on another queue, and where it would execute them itself. */
  const joined = new Map<string, Placement>();

  async function requeue(
    run: RunState,
    placement: Placement,
    next?: Pick<NewRun, 'request' | 'private'>,
  ): Promise<void> {
    const ticket = await states.requeue(run, dispatcher.queueOf(placement), next);
    if (!ticket) return void joined.set(run.id, placement);
    joined.delete(run.id);
    parts.logFor(run.id).info({ was: run.status }, 'Run queued again');
    await dispatcher.dispatch(ticket, placement);
  }

  /** Joins the run if a live process has it or will get it. Otherwise queues it again, with `request`. */
  async function joinOrContinue(
    run: RunState,
    placement: Placement,
    task: Task,
    request: ResolvedRequest,
  ): Promise<boolean> {
    const live = isActive(run) ? await heartbeats.live(run.queue) : [];
    const inHand = run.status === 'running' ? live.some((id) => id === run.workerId) : live.length > 0;
    // Answers make a run private.
    if (!inHand) await requeue(run, placement, { request, private: visibilityOf(task, request) === 'private' });
    else if (run.queue === dispatcher.queueOf(placement)) await dispatcher.dispatch(run, placement);
    else joined.set(run.id, placement);
    return inHand;
  }

  async function withWorkerNotice(runId: string, placement: Placement): Promise<Submitted> {
    const queue = dispatcher.queueOf(placement);
    const unheard = placement === 'shared' && !joined.has(runId) && (await heartbeats.live(queue)).length === 0;
    return { runId, notices: unheard ? [noWorker(queue)] : [] };
  }

  /** What to say in place of continuing a run whose budget is spent. Empty when it can go on. */
  function budgetNotices(run: RunState & Pick<Candidate, 'request' | 'error'>, next: ResolvedRequest): Notice[] {
    const tooSmall = !isActive(run) && needsLargerBudget(run, next);
    const atCeiling = ceilingNotice(run.error, run.request, parts.policy.ceilings);
    if (!tooSmall) return [];
    return [atCeiling ? { ...atCeiling, message: `The run was not continued: ${atCeiling.message}` } : tooSmall];
  }

  async function serveWith(run: Candidate, { task, request, owner }: NewRun, placement: Placement): Promise<Submitted> {
    const notices = run.status === 'completed' ? [reused(run)] : budgetNotices(run, request);
    const rests = notices.length > 0 || stillWaits(run, request);
    const untouched = rests || (await joinOrContinue(run, placement, task, continuedWith(run, request)));
    const withOutput = withOutputOf(run.request, request);
    if (untouched && run.owner === owner && !isDeepStrictEqual(parts.scrub(withOutput), run.request)) {
      await states.setRequest(run, withOutput);
    }
    return rests ? { runId: run.id, notices } : withWorkerNotice(run.id, placement);
  }

  async function submit(
    submission: Submission,
    { request: own, models }: Resolved,
    followed?: StoredRun,
  ): Promise<Submitted> {
    const { caller, placement } = submission;
    const id = submission.proposedId ?? randomUUID();
    const { spends, content, ownMaterial, ...inputs } = await gatherInputs(submission, own, parts, followed);
    const request = followed ? withDocumentsOf(followed, own) : own;
    const searchesKnowledge = request.search.includes('knowledge');
    const wanted: NewRun = {
      ...inputs,
      id,
      request: parts.scrub(request),
      owner: caller.owner,
      fingerprint: fingerprintOf(request, [inputs.task, models, content, ownMaterial ? caller.owner : null]),
      knowledgeVersion: searchesKnowledge
        ? await parts.knowledge.version({ kind: 'owner', owner: caller.owner })
        : null,
    };

    await dispatcher.announce(placement);
    const earlier = await states.findOrCreate(wanted, dispatcher.queueOf(placement), (found) =>
      chooseRun(found, wanted, new Date()),
    );
    await states.addSpends(
      earlier?.id ?? id,
      spends.map((entry) => ({ id: randomUUID(), entry })),
    );
    if (earlier) {
      // A file that could not be read adds nothing to the request, but its sender must still hear of it.
      const unheard = wanted.warnings.filter(
        (warning) => !earlier.warnings.some((known) => isDeepStrictEqual(known, warning)),
      );
      const { runId, notices } = await serveWith(earlier, wanted, placement);
      return { runId, notices: [...unheard, ...notices] };
    }
    parts.logFor(id).info({ task: wanted.task.kind, placement }, 'Run queued');
    await dispatcher.dispatch({ id, ticket: 0 }, placement);
    return withWorkerNotice(id, placement);
  }

  return {
    submit,

    async followUp(given) {
      if (given.task.kind === 'hosted') {
        throw usageError("A provider's own answer cannot use an earlier run. Leave out either hosted or followUp.");
      }
      const runId = given.options.followUp ?? '';
      const followed = onlyRun(runId, await reads.whole(runId, given.caller.owner));
      refuseUnfinished(followed, 'follow it up');
      const submission = { ...given, options: followUpOptions(given.options, followed) };
      return submit(submission, resolveRequest(submission, parts), followed);
    },

    async refresh(runId, caller, placement, proposedId, period) {
      const old = onlyRun(runId, await reads.whole(runId, caller.owner));
      const task = { kind: 'refresh', runId: old.id, period } as const;
      const submission = { task, options: refreshOptions(old, caller), caller, placement, proposedId };
      const { request, models } = resolveRequest(submission, parts);
      // It names the same documents as the old run, so that it can be refreshed in its turn.
      const { from, attachments } = old.request;
      return submit(submission, { request: { ...request, from, attachments }, models });
    },

    async resume(runId, caller, placement, changes = {}) {
      refuseLongList('answers', changes.answers);
      await dispatcher.announce(placement);
      const run = ownRun(runId, await reads.whole(runId, caller.owner), caller, 'resume');
      if (run.status === 'completed' || run.status === 'no-evidence') {
        const message = `The run has ended (${run.status}), so there is nothing to continue. Refresh it to search again.`;
        return { runId: run.id, notices: [{ code: 'run-ended' as const, message }] };
      }
      refuseMissingCustom(run, parts);
      const given = BUDGETS.filter((budget) => changes[budget] !== undefined);
      const budgets = Object.fromEntries(given.map((budget) => [budget, changes[budget]]));
      const asked = {
        ...run.request,
        ...budgets,
        ...approvalOf(run, changes.plan),
        answers: changes.answers?.map(storable),
      };
      if (changes.maxCost !== undefined) modelsFor(run.task, asked, parts);
      const next = continuedWith(run, underCeilings(asked, parts.policy.ceilings));
      const notices = budgetNotices({ ...run, error: run.outcome?.error ?? null }, next);
      if (notices.length > 0) return { runId: run.id, notices };
      const wasGoing = await joinOrContinue(run, placement, run.task, next);
      if (!wasGoing || given.length === 0) return withWorkerNotice(run.id, placement);
      const message =
        'The run is still going, so its budgets were not changed. Let it stop, or cancel it, and then resume it.';
      return { runId: run.id, notices: [{ code: 'bad-usage' as const, message }] };
    },

    async takeOver(run) {
      const placement = joined.get(run.id);
      if (!placement || (isActive(run) && run.queue === dispatcher.queueOf(placement))) return false;
      await requeue(run, placement);
      return true;
    },
  };
}
