// run   = seed → plan → up to `depth` rounds → write → check → revise → report
// round = its searches in parallel (search → read → rank → note), then assess
// Every step is stored as it ends, so starting, resuming and taking over are one path, which skips what is done.
import { isBudgetReached, type Notice, noticeOf } from '../domain/errors.ts';
import type { Execution } from '../domain/execution.ts';
import type { Plan } from '../domain/plan.ts';
import { emptyOutcome, type Outcome } from '../domain/result.ts';
import type { RunRecord } from '../domain/run.ts';
import { ENGLISH_LABELS, type Labels } from '../report/labels.ts';
import { withCheckedAdvice } from './advice.ts';
import { createExtractiveAnalyst } from './analysts/extractive/analyst.ts';
import { createModelAnalyst } from './analysts/model/analyst.ts';
import { askToClarify } from './analysts/model/plan.ts';
import { stagesOf } from './analysts/model/stages.ts';
import { Budget } from './budget.ts';
import { ClaimJudging } from './claims.ts';
import { fillData, withData } from './data/fill.ts';
import { earlierOf } from './earlier.ts';
import { type Evidence, evidenceOf } from './findings.ts';
import { spelledOut } from './follow-up-words.ts';
import { endWithoutEvidence, endWithReport, type Loss } from './outcome.ts';
import { RunPages } from './pages.ts';
import { Passages } from './passages.ts';
import { assess, makePlan, type Planned, searchesInRound, storedPlan, withFindings } from './plan.ts';
import { during, judgesOf, type Ports, remembered, together, unlessLost } from './ports.ts';
import { awaitApproval, reviewedPlan } from './review.ts';
import { Rounds } from './rounds.ts';
import { readNamedPages, searchesOfLateDocuments } from './seeds/documents.ts';
import { type Seed, seedOf } from './seeds/seed.ts';
import { readingCellByCell } from './table/reading.ts';
import { writeReport } from './write/write.ts';

/** Where a run stands. All but `losses` is as the journal has it. */
export interface RunState {
  plan: Plan;
  record: RunRecord;
  evidence: Evidence;
  /** Whether the plan's statuses take in every finding. */
  isAssessed: boolean;
  /** What this attempt had to go without, apart from searches, which store their own errors. */
  losses: Loss[];
}

async function load(ports: Ports): Promise<Pick<RunState, 'record' | 'evidence'>> {
  const record = await ports.journal.load();
  const pages = await ports.pages.get(record.sources.map(({ pageId }) => pageId));
  const relevance = ports.analyst.finalRelevance?.();
  const sources = record.sources.map((one) => ({ ...one, relevance: relevance?.get(one.pageId) ?? one.relevance }));
  return { record, evidence: evidenceOf({ ...record, sources }, pages, new Date()) };
}

/** Plans, unless an earlier attempt has. Returns the searches that are still to be made. */
async function start(ports: Ports, seed: Seed): Promise<Planned> {
  const { journal, run, pages, passages } = ports;
  const { record, evidence } = await load(ports);
  passages.quote(record.findings);
  const webPaths = new Set(record.nodes.filter(({ reach }) => reach === 'web').map(({ path }) => path));
  for (const { nodePath, page } of evidence.findings) if (webPaths.has(nodePath)) pages.found.set(page.id, page);

  const stored = storedPlan(record, run.request.query);
  const late = await (stored && seed.catchUp ? seed.catchUp(record) : searchesOfLateDocuments(ports, record));
  const { plan, searches } = stored
    ? { plan: stored, searches: late }
    : await (record.plan ? reviewedPlan(ports, seed, record.plan) : makePlan(ports, seed));
  await journal.savePlan(plan, searches);
  await journal.setPhase('researching');
  return { plan, searches: [...(stored ? record.nodes.filter(({ status }) => status !== 'done') : []), ...searches] };
}

/** Searches and assesses until the plan is answered, nothing more is worth a search, or a ceiling is reached. */
async function researchInRounds(
  ports: Ports,
  seed: Seed,
  rounds: Rounds,
  claims: ClaimJudging,
  losses: Loss[],
): Promise<RunState> {
  let { plan, searches } = await start(ports, seed);
  const look = async (): Promise<Pick<RunState, 'record' | 'evidence'>> => {
    const stored = await load(ports);
    claims.begin(stored.evidence.findings);
    return stored;
  };

  let isAssessed = false;
  while (!isAssessed) {
    await rounds.make(searches, { plan, passesOver: seed.passesOver });
    // A row that was filled from half its searches would be paid for twice.
    if (seed.assess) await rounds.finish();
    if (plan.round >= seed.rounds || seed.reaches.length === 0 || rounds.isStuck) break;

    const seesAll = !rounds.isBusy;
    const { record, evidence } = await look();
    // The plan remembers this even once the run that suggested the question is deleted.
    const reaches = seed.reaches.filter((reach) => reach !== 'web' || !plan.isQuestionPrivate);
    const next = { reaches, searchCount: searchesInRound(plan.round + 1, seed.breadth) };
    const assessed = await (seed.assess ?? assess)(ports, { plan, searches: record.nodes, ...evidence }, next).catch(
      unlessLost(ports, (error) => void losses.push({ what: 'The research stopped early', cause: noticeOf(error) })),
    );
    if (!assessed) break;
    ({ plan, searches } = assessed);
    await ports.journal.savePlan(plan, searches);
    if (searches.length > 0) continue;
    // Before the run gives up on a sub-question, the assessor hears from the searches that were still under way.
    isAssessed = seesAll || plan.questions.every(({ status }) => status === 'answered');
    await rounds.finish();
  }
  await rounds.finish();
  return { plan, ...(await look()), isAssessed, losses };
}

/** The statuses that the result shows. They cannot change what is searched, so they are worked out beside the writing. */
async function finalPlan(ports: Ports, seed: Seed, { plan, record, evidence, isAssessed }: RunState): Promise<Plan> {
  if (isAssessed) return withCheckedAdvice(ports, plan, record.nodes);
  const state = { plan, searches: record.nodes, findings: evidence.findings };
  const assessed = await (seed.assess ?? assess)(ports, state, { reaches: [], searchCount: 0 }).catch(
    unlessLost(ports, (error) => {
      ports.context.log.warn({ reason: error.message }, 'the plan was not assessed after the last round');
      return { plan: withFindings(plan, record.nodes, evidence.findings) };
    }),
  );
  await ports.journal.savePlan(assessed.plan, []);
  return withCheckedAdvice(ports, assessed.plan, record.nodes);
}

async function labelsFor(ports: Ports, { language }: Plan): Promise<Labels> {
  const { translate } = ports.analyst;
  if (!translate || !language || /^en\b/i.test(language)) return ENGLISH_LABELS;
  return remembered(ports, 'labels', [language, ENGLISH_LABELS], () => translate(language)).catch(
    unlessLost(ports, (error) => {
      ports.context.log.warn({ reason: error.message }, "the report's labels stay English");
      return ENGLISH_LABELS;
    }),
  );
}

const embedFindings = (ports: Ports): Promise<void> =>
  ports.knowledge
    .embedFindings(ports.run.id, during(ports, 'report'))
    .catch(unlessLost(ports, ({ message }) => ports.context.warn({ code: 'embedding-failed', message })));

export async function research(ports: Ports, losses: Loss[] = []): Promise<Outcome> {
  const { run, model } = ports;
  const seed = await seedOf(ports);
  if (run.request.reviewPlan) return awaitApproval(ports, seed);
  const [rounds, claims] = [new Rounds(ports), new ClaimJudging(ports)];
  const state = await researchInRounds(ports, seed, rounds, claims, seed.losses ?? losses).catch(
    async (error: unknown) => {
      await rounds.halt(error);
      await claims.settle();
      throw error;
    },
  );
  const concluded = await seed.conclude?.(state);
  if (concluded) return claims.settle().then(() => concluded);
  if (state.evidence.findings.length === 0) {
    const plan = state.record.sources.length > 0 ? await finalPlan(ports, seed, state) : state.plan;
    return endWithoutEvidence(ports, { ...state, plan });
  }

  // Embedding the findings helps only later runs, so a hard cost is kept for the report.
  const embeds = run.request.maxCost === undefined && model !== null;
  const gathered = { ...state, ...state.evidence, searches: state.record.nodes };
  const translating = labelsFor(ports, state.plan);
  const [data, text, plan, labels, judged] = await together(
    fillData(ports, state.evidence),
    seed.write?.(gathered, translating) ?? writeReport(ports, gathered, state.evidence),
    finalPlan(ports, seed, state),
    translating,
    claims.finish(async () => (await load(ports)).evidence.findings),
    embeds ? claims.settle().then(() => embedFindings(ports)) : Promise.resolve(),
  );
  const written = withData(text, data, labels);
  return endWithReport(ports, { plan, losses: state.losses, written, labels, judged, seed, reload: () => load(ports) });
}

/**
 * Takes a run as far as it can go, from wherever an earlier attempt left it. Throws when it is aborted,
 * and on an error that would fail every later call too.
 */
export async function executeRun(execution: Execution): Promise<Outcome> {
  const { run, journal, knowledge, model } = execution;
  const budget = new Budget(run.request, execution.spent, model);
  const pages = new RunPages(execution, budget);
  const thoughts: string[] = [];
  const stages = model && stagesOf({ ...execution, model, budget }, (thought) => thoughts.push(thought));
  try {
    await journal.setPhase('planning');
    const earlier = await earlierOf(execution, pages);
    const waitsForAnswers = run.request.clarify && !run.request.answers && run.task.kind === 'research';
    const questions = await journal.step('questions', async () =>
      waitsForAnswers && stages ? askToClarify(run, stages.research, earlier?.questions) : [],
    );
    if (waitsForAnswers && questions.length > 0) return { ...emptyOutcome('needs-answers'), questions };

    const analyst = stages
      ? createModelAnalyst({
          run,
          journal,
          budget,
          stages,
          clarifyingQuestions: questions,
          earlierQuestions: earlier?.questions,
        })
      : createExtractiveAnalyst(spelledOut(run, earlier), knowledge);
    const { documentIds, losses } = await readNamedPages(execution, pages);
    const ports = { ...execution, analyst, judges: judgesOf(stages), budget, pages, documentIds, earlier };
    const outcome = await research(readingCellByCell({ ...ports, passages: new Passages(knowledge) }), losses);
    return { ...outcome, thinking: thoughts.join('\n\n') || null };
  } catch (error) {
    if (!isBudgetReached(error)) throw error;
    const gap: Notice = { ...noticeOf(error), message: `Nothing was researched. ${error.message}` };
    return emptyOutcome('partial', gap);
  } finally {
    budget.close();
    await pages.close();
  }
}
