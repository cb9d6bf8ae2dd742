// run = recall → plan → `breadth` nodes in parallel → outline → write sections → check → report
import { ResearchError } from '../domain/errors.ts';
import type { Execution } from '../domain/execution.ts';
import { emptyOutcome, type Outcome } from '../domain/result.ts';
import type { PlannedSearch } from '../domain/run.ts';
import { summariseUsage } from '../domain/usage.ts';
import { composeReport } from '../report/compose.ts';
import { BUDGET_REACHED, Budget } from './budget.ts';
import { checkWarnings, endWithoutEvidence, gapOf } from './ending.ts';
import { createAnalyst, type Inquiry, openInquiry } from './inquiry.ts';
import { loadEvidence, writeReport } from './reporting.ts';
import { planRoots } from './roots.ts';
import { changesSince, type Earlier, loadEarlier, refreshRoots } from './seeds/refresh.ts';
import { synthesisRoots } from './seeds/synthesize.ts';
import { explore } from './tree.ts';

/** A quick answer makes this many searches at most. */
const QUICK_BREADTH = 2;

function rootsOf(inquiry: Inquiry, earlier: Earlier | undefined): Promise<PlannedSearch[]> {
  const { task, request } = inquiry.run;
  if (earlier) return refreshRoots(inquiry, earlier);
  if (task.kind === 'synthesize') return synthesisRoots(inquiry, task);
  return planRoots(inquiry, task.kind === 'ask' ? Math.min(QUICK_BREADTH, request.breadth) : request.breadth);
}

async function investigate(inquiry: Inquiry): Promise<Outcome> {
  const { run, journal, analyst, knowledge, context, qualityThreshold } = inquiry;
  const earlier = run.task.kind === 'refresh' ? await loadEarlier(inquiry, run.task.runId) : undefined;
  const roots = await journal.step('roots', () => rootsOf(inquiry, earlier));
  await journal.addSearches(roots);
  await journal.setPhase('researching');
  const gapSearches = inquiry.record.nodes.filter(({ path }) => path.startsWith('g'));
  await explore(inquiry, [...roots, ...gapSearches]);

  const found = await loadEvidence(inquiry);
  if (found.evidence.learnings.length === 0) {
    const changes = earlier && (await changesSince(inquiry, earlier, found)).lists;
    return { ...endWithoutEvidence(inquiry, found.record), visitedUrls: found.evidence.visitedUrls, changes };
  }
  // Embedding has no price until it is done, so it is left out of a run with a hard cost.
  const embeds = run.request.maxCost === undefined && inquiry.model !== null;
  const [written] = await Promise.all([
    writeReport(inquiry, found.record, found.evidence),
    embeds && knowledge.embedFindings(run.id, context),
  ]);
  await inquiry.shelf.close();

  const { evidence, outline, summary, sections } = written;
  const record = await journal.load();
  const gap = gapOf(record, written);
  const changes = earlier && (await changesSince(inquiry, earlier, { record, evidence }));
  for (const warning of checkWarnings(record, written)) context.warn(warning);
  const report = composeReport({
    ...evidence,
    title: outline.title || run.request.query.slice(0, 200),
    caveats: [analyst.caveat ?? [], gap?.message ?? []].flat(),
    summary,
    sections,
    openQuestions: outline.openQuestions,
    changes: changes?.report,
    qualityThreshold,
    usage: summariseUsage(inquiry.spent()),
    date: new Date(),
  });
  return {
    ...emptyOutcome(gap ? 'partial' : 'completed', gap),
    report,
    learnings: evidence.learnings,
    sources: evidence.sources,
    visitedUrls: evidence.visitedUrls,
    relatedQuestions: outline.relatedQuestions,
    thinking: analyst.thinking.join('\n\n') || null,
    changes: changes?.lists,
  };
}

/**
 * Takes a run as far as it can go, from wherever an earlier attempt left it. Throws when it is aborted,
 * and on an error that would fail every later call too.
 */
export async function executeRun(execution: Execution): Promise<Outcome> {
  const { run, journal } = execution;
  const budget = new Budget(run.request, execution.spent, execution.model);
  let inquiry: Inquiry | undefined;
  try {
    await journal.setPhase('planning');
    const { clarify, answers } = run.request;
    const waitsForAnswers = clarify && !answers && run.task.kind === 'research';
    const questions = await journal.step('questions', async () =>
      waitsForAnswers ? createAnalyst(execution, budget, []).clarify() : [],
    );
    if (waitsForAnswers && questions.length > 0) return { ...emptyOutcome('needs-answers'), questions };

    inquiry = await openInquiry(execution, budget, questions);
    return await investigate(inquiry);
  } catch (error) {
    if (!(error instanceof ResearchError && error.code === BUDGET_REACHED)) throw error;
    return emptyOutcome('partial', { code: error.code, message: `Nothing was researched. ${error.message}` });
  } finally {
    budget.close();
    await inquiry?.shelf.close();
  }
}
