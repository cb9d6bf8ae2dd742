// How a run gets onto a queue: as a new one, or as the one that already serves the request.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Notice, usageError } from '../domain/errors.ts';
import type { ResolvedRequest } from '../domain/request.ts';
import type { Placement, Runs, Submission, Submitted } from '../domain/service.ts';
import { storable } from '../domain/storable.ts';
import type { Dispatcher } from './dispatcher.ts';
import { gatherInputs, refreshOptions } from './inputs.ts';
import type { Parts } from './parts.ts';
import { type Resolved, resolveRequest } from './resolve.ts';
import { chooseRun, continuedWith, fingerprintOf, stillNeedsAnswers, withOutputOf } from './same-request.ts';
import { isActive, noWorker, onlyRun } from './standing.ts';
import type { RunState } from './store/reads.ts';
import type { Candidate, NewRun } from './store/states.ts';

export interface Submissions {
  submit(submission: Submission, resolved: Resolved): Promise<Submitted>;
  refresh: Runs['refresh'];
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

export function createSubmissions(parts: Parts, dispatcher: Dispatcher): Submissions {
  const { reads, states, heartbeats } = parts;
  /** The runs that this process joined on another queue, and where it would execute them itself. */
  const joined = new Map<string, Placement>();

  async function requeue(run: RunState, placement: Placement, request?: ResolvedRequest): Promise<void> {
    const ticket = await states.requeue(run, dispatcher.queueOf(placement), request);
    if (!ticket) return void joined.set(run.id, placement);
    joined.delete(run.id);
    parts.logFor(run.id).info({ was: run.status }, 'Run queued again');
    await dispatcher.dispatch(ticket, placement);
  }

  /** Joins the run if a live process has it or will get it. Otherwise queues it again, with `request`. */
  async function joinOrContinue(run: RunState, placement: Placement, request: ResolvedRequest): Promise<boolean> {
    const live = isActive(run) ? await heartbeats.live(run.queue) : [];
    const inHand = run.status === 'running' ? live.some((id) => id === run.workerId) : live.length > 0;
    if (!inHand) await requeue(run, placement, request);
    else if (run.queue === dispatcher.queueOf(placement)) await dispatcher.dispatch(run, placement);
    else joined.set(run.id, placement);
    return inHand;
  }

  async function withWorkerNotice(runId: string, placement: Placement): Promise<Submitted> {
    const queue = dispatcher.queueOf(placement);
    const unheard = placement === 'shared' && !joined.has(runId) && (await heartbeats.live(queue)).length === 0;
    return { runId, notices: unheard ? [noWorker(queue)] : [] };
  }

  async function serveWith(run: Candidate, { request, owner }: NewRun, placement: Placement): Promise<Submitted> {
    const rests = run.status === 'completed' || stillNeedsAnswers(run, request);
    const untouched = rests || (await joinOrContinue(run, placement, continuedWith(run, request)));
    const withOutput = withOutputOf(run.request, request);
    if (untouched && run.owner === owner && !isDeepStrictEqual(parts.scrub(withOutput), run.request)) {
      await states.setRequest(run, withOutput);
    }
    if (!rests) return withWorkerNotice(run.id, placement);
    return { runId: run.id, notices: run.status === 'completed' ? [reused(run)] : [] };
  }

  async function submit(submission: Submission, { request, models }: Resolved): Promise<Submitted> {
    const { caller, placement } = submission;
    const id = submission.proposedId ?? randomUUID();
    const { spends, content, ...inputs } = await gatherInputs(submission, request, parts);
    const searchesKnowledge = request.search.includes('knowledge');
    const isPrivate = inputs.private || searchesKnowledge;
    const wanted: NewRun = {
      ...inputs,
      id,
      request: parts.scrub(request),
      owner: caller.owner,
      private: isPrivate,
      fingerprint: fingerprintOf(request, [inputs.task, models, content, isPrivate ? caller.owner : null]),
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
    if (earlier) return serveWith(earlier, wanted, placement);
    parts.logFor(id).info({ task: wanted.task.kind, placement }, 'Run queued');
    await dispatcher.dispatch({ id, ticket: 0 }, placement);
    return withWorkerNotice(id, placement);
  }

  return {
    submit,

    async refresh(runId, caller, placement, proposedId) {
      const old = onlyRun(runId, await reads.whole(runId, caller.owner));
      const task = { kind: 'refresh', runId: old.id } as const;
      const submission = { task, options: refreshOptions(old), caller, placement, proposedId };
      const { request, models } = resolveRequest(submission, parts);
      // It names the same documents as the old run, so that it can be refreshed in its turn.
      const { from, attachments } = old.request;
      return submit(submission, { request: { ...request, from, attachments }, models });
    },

    async resume(runId, caller, placement, answers) {
      await dispatcher.announce(placement);
      const run = onlyRun(runId, await reads.whole(runId, caller.owner));
      if (run.status === 'completed' || run.status === 'no-evidence') {
        const message = `The run has ended (${run.status}), so there is nothing to continue. Refresh it to search again.`;
        return { runId: run.id, notices: [{ code: 'run-ended' as const, message }] };
      }
      if (run.owner !== caller.owner && (run.status === 'cancelled' || run.status === 'needs-answers')) {
        throw usageError(
          `Only its owner can resume a run that is ${run.status}. Ask the question yourself.`,
          'not-owner',
        );
      }
      await joinOrContinue(run, placement, continuedWith(run, { ...run.request, answers: answers?.map(storable) }));
      return withWorkerNotice(run.id, placement);
    },

    async takeOver(run) {
      const placement = joined.get(run.id);
      if (!placement || (isActive(run) && run.queue === dispatcher.queueOf(placement))) return false;
      await requeue(run, placement);
      return true;
    },
  };
}
