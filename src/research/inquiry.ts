import { setMaxListeners } from 'node:events';
import { costsOneStep } from '../domain/errors.ts';
import type { Execution } from '../domain/execution.ts';
import { isUrl } from '../domain/filters.ts';
import type { Scope } from '../domain/knowledge.ts';
import type { StoredPage } from '../domain/pages.ts';
import type { CallContext, LanguageModel } from '../domain/providers.ts';
import type { PlannedSearch, RunRecord } from '../domain/run.ts';
import { termsOf } from '../text/terms.ts';
import type { Analyst } from './analyst.ts';
import { createExtractiveAnalyst } from './analysts/extractive/analyst.ts';
import { createModelAnalyst } from './analysts/model/analyst.ts';
import type { Budget, Stage } from './budget.ts';
import { Reading } from './reading.ts';
import { Shelf } from './shelf.ts';

/** One attempt at a run: what it was handed, and what its nodes share. */
export interface Inquiry extends Execution {
  analyst: Analyst;
  budget: Budget;
  shelf: Shelf;
  reading: Reading;
  /** What earlier attempts stored. */
  record: RunRecord;
  /** Also ends when the time for research is up. */
  researchContext: CallContext;
  /** The pages of `from`, its URLs included. */
  documentIds: number[];
  /** What a `local` node searches. */
  localScope: Scope;
  /** Levels of the tree in this run. */
  depth: number;
  /** The run's queries so far, in a form that makes repeats equal. */
  asked: Set<string>;
  /** Pages that arrived after their node had gone on. */
  latePages: StoredPage[];
  /** Pages that searches pass over, because a refresh compares them with their old versions instead. */
  settledUrls: Set<string>;
  /** To tell why a run found nothing. */
  tally: { hits: number; admitted: number };
  /** The error that ends the run. Once it is set, no node starts a paid call. */
  halt?: unknown;
}

/** The same terms in any order are the same search. */
export const searchKey = ({ query, reach }: Pick<PlannedSearch, 'query' | 'reach'>): string =>
  `${reach} ${[...new Set(termsOf(query))].sort().join(' ') || query}`;

function within(context: CallContext, deadline: AbortSignal): CallContext {
  const signal = AbortSignal.any([context.signal, deadline]);
  // Every call in flight listens to it.
  setMaxListeners(0, signal);
  return { ...context, signal };
}

export function createAnalyst(execution: Execution, budget: Budget, clarifyingQuestions: string[]): Analyst {
  const { run, model, knowledge, context } = execution;
  if (!model) return createExtractiveAnalyst(run, knowledge);
  const heldTo = (stage: Stage): { model: LanguageModel; context: CallContext } => ({
    model: budget.meter(model, stage),
    context: within(context, budget.deadline(stage)),
  });
  const stages = { research: heldTo('research'), report: heldTo('report') };
  return createModelAnalyst({ run, clarifyingQuestions, stages });
}

/** Reads the URLs of `from`, and returns the ids of all the run's documents. */
async function readDocuments({ run, directReader }: Execution, shelf: Shelf): Promise<number[]> {
  const reads = await Promise.allSettled(run.request.from.filter(isUrl).map((url) => shelf.read(url, directReader)));
  const errors = reads.flatMap((read) => (read.status === 'rejected' ? [read.reason] : []));
  const ids = [...run.documentIds, ...reads.flatMap((read) => (read.status === 'fulfilled' ? read.value.id : []))];
  const hasNothingElse = ids.length === 0 && run.request.search.length === 0 && run.task.kind !== 'refresh';
  const fatal = errors.find((error) => hasNothingElse || !costsOneStep(error));
  if (fatal) throw fatal;
  return ids;
}

export async function openInquiry(
  execution: Execution,
  budget: Budget,
  clarifyingQuestions: string[],
): Promise<Inquiry> {
  const { run, journal, knowledge, context } = execution;
  const shelf = new Shelf(execution, budget);
  const [record, documentIds] = await Promise.all([journal.load(), readDocuments(execution, shelf)]);
  const reading = new Reading(run.request.query, knowledge);
  reading.quote(record.findings);
  return {
    ...execution,
    analyst: createAnalyst(execution, budget, clarifyingQuestions),
    budget,
    shelf,
    reading,
    record,
    researchContext: within(context, budget.deadline('research')),
    documentIds,
    localScope: run.request.search.includes('knowledge')
      ? { kind: 'owner', owner: run.owner }
      : { kind: 'pages', pageIds: documentIds },
    depth: run.task.kind === 'research' ? run.request.depth : 1,
    asked: new Set(record.nodes.map(searchKey)),
    latePages: [],
    settledUrls: new Set(),
    tally: { hits: 0, admitted: 0 },
  };
}
