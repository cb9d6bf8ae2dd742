// When two requests are the same, and which earlier run then serves the new one. Pure.

import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import { BUDGETS } from '../domain/errors.ts';
import { DAY_MS, freshSince, isUrl } from '../domain/filters.ts';
import { hashOf } from '../domain/hash.ts';
import { type ResolvedRequest, requestSchema } from '../domain/request.ts';
import { isWaiting } from '../domain/result.ts';
import { isActive } from './standing.ts';
import type { Candidate, NewRun } from './store/states.ts';

const OUTPUT = ['save', 'outputDir', 'formats'] as const;
/** `chooseRun` weighs the first five. The fingerprint holds what the others stand for: content, and model names. */
const COMPARED_APART = [
  'maxAgeDays',
  'clarify',
  'answers',
  'reviewPlan',
  'plan',
  'from',
  'attachments',
  'model',
] as const;
/** Release 0.1.0 hashed these, in this order, even at their defaults. Its stored runs are found only while this holds. */
const ALWAYS_HASHED = [
  ...['query', 'depth', 'breadth', 'existingLearnings', 'goal', 'systemPrompt', 'language', 'length', 'effort'],
  ...['showThinking', 'backend', 'search', 'mode', 'domains', 'recency', 'after', 'before'],
];
const KNOWN = new Set<string>([...BUDGETS, ...OUTPUT, ...COMPARED_APART, ...ALWAYS_HASHED]);
/** After this long, or `maxAgeDays` if that is longer, an unfinished run is continued only by its id. */
const CONTINUE_FOR_DAYS = 7;

/**
 * `facts` are whatever else decides the result: the task, the models, the documents' content, and their owner.
 * An option that was added later counts only away from its default, so adding one changes no stored fingerprint.
 */
export function fingerprintOf(request: ResolvedRequest, facts: unknown[], schema: z.ZodObject = requestSchema): string {
  const values: Record<string, unknown> = {
    ...request,
    search: request.search.toSorted(),
    domains: request.domains.toSorted(),
  };
  const isSet = (name: string): boolean =>
    !isDeepStrictEqual(values[name], schema.shape[name].safeParse(undefined).data);
  const later = Object.keys(schema.shape).filter((name) => !KNOWN.has(name) && isSet(name));
  const options = [...ALWAYS_HASHED, ...later.sort()]
    .filter((name) => values[name] !== undefined)
    .map((name) => [name, values[name]]);
  return hashOf([options, request.from.filter(isUrl).sort(), facts]);
}

const asksFirst = ({ clarify, answers }: ResolvedRequest): boolean => clarify && answers === undefined;

function sameAnswers(...requests: [ResolvedRequest, ResolvedRequest]): boolean {
  const [first, second] = requests.map(({ answers = [] }) => (answers.some((answer) => answer.trim()) ? answers : []));
  return isDeepStrictEqual(first, second);
}

function isCurrent(run: Candidate, { request, task, knowledgeVersion }: NewRun, now: Date): boolean {
  if (run.status === 'cancelled' || run.status === 'no-evidence') return false;
  const hasReport = run.status === 'completed' || run.status === 'partial';
  if (hasReport && run.knowledgeVersion !== knowledgeVersion) return false;
  if (run.status === 'completed') {
    // Google's terms forbid serving a grounded answer from a cache.
    const grounded = task.kind === 'hosted' && (task.provider === 'gemini' || task.provider === 'vertex');
    return !grounded && request.maxAgeDays > 0 && run.createdAt >= freshSince(request, now);
  }
  if (request.maxAgeDays === 0 && run.request.maxAgeDays > 0) return false;
  return now.getTime() - run.updatedAt.getTime() < Math.max(CONTINUE_FOR_DAYS, request.maxAgeDays) * DAY_MS;
}

const samePlan = (one: ResolvedRequest, other: ResolvedRequest): boolean => isDeepStrictEqual(one.plan, other.plan);

/** Whether the request could be the reply that the run waits for. */
function isReplyTo(run: Candidate, { request }: NewRun): boolean {
  if (!isWaiting(run.status) || (run.request.plan && !request.plan)) return false;
  return run.status === 'needs-answers' || asksFirst(request) || sameAnswers(run.request, request);
}

function serves(run: Candidate, { request }: NewRun): boolean {
  if (isWaiting(run.status) || !samePlan(run.request, request)) return false;
  // A request with `reviewPlan` gets a run that stops for approval. One without it gets no run that is about to stop.
  if (request.reviewPlan ? !run.request.reviewPlan : run.request.reviewPlan && isActive(run) && run.attended)
    return false;
  // An unfinished run comes before any question, whatever its owner answered the first time.
  if (asksFirst(request) && run.status !== 'completed') return true;
  const aboutToAsk =
    asksFirst(run.request) && isActive(run) && run.attended && (run.phase ?? 'planning') === 'planning';
  return sameAnswers(run.request, request) && !aboutToAsk;
}

/** The run to join, continue or reuse, out of those with the same fingerprint, newest first. */
export function chooseRun(found: Candidate[], wanted: NewRun, now: Date): Candidate | undefined {
  // A teammate's run serves only once it is complete: until then it has their budget, their bill and their control.
  const current = found.filter(
    (run) => (run.owner === wanted.owner || run.status === 'completed') && isCurrent(run, wanted, now),
  );
  return current.find((run) => serves(run, wanted)) ?? current.find((run) => isReplyTo(run, wanted));
}

export const stillWaits = (run: Candidate, request: ResolvedRequest): boolean =>
  (run.status === 'needs-answers' && asksFirst(request)) ||
  (run.status === 'needs-approval' && request.reviewPlan === true && samePlan(run.request, request));

const pick = (request: ResolvedRequest, names: readonly (keyof ResolvedRequest)[]): Partial<ResolvedRequest> =>
  Object.fromEntries(names.map((name) => [name, request[name]]));

export const withOutputOf = (stored: ResolvedRequest, request: ResolvedRequest): ResolvedRequest => ({
  ...stored,
  ...pick(request, OUTPUT),
});

/** A stored request as it is continued: with the new budgets and output options, and what it waited for. */
export const continuedWith = (
  run: Pick<Candidate, 'request' | 'status'>,
  request: ResolvedRequest,
): ResolvedRequest => ({
  ...withOutputOf(run.request, request),
  ...pick(request, BUDGETS),
  clarify: run.request.clarify && request.clarify,
  answers: run.status === 'needs-answers' ? (request.answers ?? []) : run.request.answers,
  reviewPlan: run.request.reviewPlan && request.reviewPlan,
  plan: (isWaiting(run.status) && request.plan) || run.request.plan,
});
