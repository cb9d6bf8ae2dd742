// Makes the plan, and assesses it after each round. Here alone is decided what a prompt that writes web queries sees.
import { isBudgetReached } from '../domain/errors.ts';
import type { Plan, SubQuestion } from '../domain/plan.ts';
import type { PlannedSearch, RunRecord, StoredSearch } from '../domain/run.ts';
import { searchIdentity } from '../text/search-identity.ts';
import { cleanText, oneLine } from '../text/text.ts';
import type { Assessment, AssessRequest, Lead, ProposedPlan, Question, Reach } from './analysts/analyst.ts';
import type { Evidence, QuotedFinding } from './findings.ts';
import { type Ports, remembered } from './ports.ts';
import { smallDocuments } from './seeds/documents.ts';
import type { Seed } from './seeds/seed.ts';

const MOST_QUESTIONS = 20;
const LONGEST_QUERY = 400;

export interface Planned {
  plan: Plan;
  searches: PlannedSearch[];
}

/** Later rounds have twice the searches of the first, from breadth 3 up: 3 + 6 + 6. */
export const searchesInRound = (round: number, breadth: number): number =>
  round === 1 || breadth < 3 ? breadth : 2 * breadth;

const tidy = (text: string): string => oneLine(cleanText(text)).slice(0, LONGEST_QUERY);
const levelOf = ({ path }: PlannedSearch): number => path.split('.').length;

/** The plan for a question that nobody has taken apart. */
export const plainPlan = (question: string): Plan => ({
  questions: [{ id: 1, text: tidy(question), status: 'open', findingIds: [] }],
  deliverables: [],
  round: 1,
});

/** A run that was stored without a plan has a tree of searches, whose levels are its rounds. */
export function storedPlan({ plan, nodes }: RunRecord, question: string): Plan | undefined {
  const searches = nodes.filter(({ path }) => path !== '0');
  return (
    plan ?? (searches.length > 0 ? { ...plainPlan(question), round: Math.max(...searches.map(levelOf)) } : undefined)
  );
}

/**
 * Turns up to `count` leads that are not repeats into searches. Each goes under the search that prompted it: the
 * latest of `earlier` that was for its sub-question.
 */
export function schedule(
  leads: Lead[],
  { reach, count, questions }: { reach: Reach; count: number; questions: SubQuestion[] },
  { earlier, beside = [] }: { earlier: PlannedSearch[]; beside?: PlannedSearch[] },
): PlannedSearch[] {
  const searches: PlannedSearch[] = [];
  for (const lead of leads) {
    const query = tidy(lead.query);
    const all = [...earlier, ...beside, ...searches];
    const isRepeat = all.some(
      (other) => other.reach === reach && searchIdentity(other.query) === searchIdentity(query),
    );
    if (searches.length === count || !query || isRepeat) continue;
    const question = questions.find(({ id }) => id === lead.questionId);
    const parent = earlier.findLast((other) => other.reach === reach && other.questionId === question?.id);
    let path = '';
    for (let place = 1; !path || all.some((other) => other.path === path); place++) {
      path = parent ? `${parent.path}.${place}` : `${place}`;
    }
    searches.push({ path, query, reach, goal: question?.text ?? '', questionId: question?.id });
  }
  return searches;
}

function withQuestions(known: SubQuestion[], texts: string[], isPrivate: boolean): SubQuestion[] {
  const questions = [...known];
  for (const text of texts.map(tidy)) {
    if (!text || questions.length >= MOST_QUESTIONS || questions.some((other) => other.text === text)) continue;
    questions.push({
      id: questions.length + 1,
      text,
      status: 'open',
      findingIds: [],
      ...(isPrivate && { private: true }),
    });
  }
  return questions;
}

/** An analyst numbers the sub-questions that it adds on from those it was shown. The plan may number them otherwise. */
function linked(
  leads: Lead[],
  { shown, added }: { shown: Question[]; added: string[] },
  questions: SubQuestion[],
): Lead[] {
  const last = shown.at(-1)?.id ?? 0;
  return leads.map(({ query, questionId = 0 }) => {
    const text = shown.find(({ id }) => id === questionId)?.text ?? tidy(added[questionId - last - 1] ?? '');
    return { query, questionId: questions.find((question) => question.text === text)?.id };
  });
}

/** Sows the seed, and plans the first round from what that leaves open. */
export async function makePlan(ports: Ports, seed: Seed): Promise<Planned> {
  const { analyst, run, pages, context } = ports;
  const sown = await seed.sow();
  if (sown.plan) return { plan: sown.plan, searches: sown.searches };

  const [reach] = seed.reaches;
  const documents = reach === 'web' ? [] : await pages.get(ports.documentIds.slice(0, MOST_QUESTIONS));
  const request = { reach, searchCount: reach ? seed.breadth : 0, known: sown.known };
  const proposed = await analyst
    .plan({ ...request, documentTitles: documents.map(({ title }) => title) })
    .catch((error: unknown): ProposedPlan => {
      if (!isBudgetReached(error)) throw error;
      context.log.warn({}, 'no budget for a plan, so the question is searched for as it stands');
      return { questions: [], deliverables: [], leads: [] };
    });

  const own = withQuestions([], proposed.questions, reach !== 'web');
  const { deliverables, language } = proposed;
  const plan = { ...plainPlan(run.request.query), ...(own.length > 0 && { questions: own }), deliverables, language };
  const leads = linked(proposed.leads, { shown: [], added: proposed.questions }, plan.questions);
  const wanted = leads.some(({ query }) => tidy(query)) ? leads : [{ query: run.request.query }];
  const searches = [...sown.searches];
  for (const where of seed.reaches) {
    const options = { reach: where, count: seed.breadth, questions: plan.questions };
    searches.push(...schedule(wanted, options, { earlier: [], beside: searches }));
  }
  return { plan, searches };
}

/** Until it is assessed, a sub-question is `partial` once a search for it has found something. */
export function withFindings(plan: Plan, searches: StoredSearch[], findings: QuotedFinding[]): Plan {
  const questions = plan.questions.map((question): SubQuestion => {
    const isFor = ({ questionId }: StoredSearch): boolean => (questionId ?? question.id) === question.id;
    const paths = new Set(searches.filter(isFor).map(({ path }) => path));
    const findingIds = findings.filter(({ nodePath }) => paths.has(nodePath)).map(({ id }) => id);
    return question.status === 'open' && findingIds.length > 0
      ? { ...question, status: 'partial', findingIds, missing: undefined }
      : question;
  });
  return { ...plan, questions };
}

/** Their wording alone, since a status may have come from private text. */
export const publicQuestions = ({ questions }: Plan): Question[] =>
  questions.filter((question) => !question.private).map(({ id, text }) => ({ id, text }));

/** What the user typed and what web searches drew from public pages, with nothing that private text has shaped. */
function publicPart({ pages }: Ports, plan: Plan, all: AssessRequest): AssessRequest {
  const searches = all.searches.filter(({ reach }) => reach === 'web' || reach === 'known');
  const paths = new Set(searches.map(({ path }) => path));
  return {
    ...all,
    questions: publicQuestions(plan),
    findings: all.findings.filter(({ nodePath, page }) => paths.has(nodePath) && !pages.isPrivate(page)),
    searches,
    documents: [],
  };
}

const isWhole = (part: AssessRequest, all: AssessRequest): boolean =>
  (['questions', 'findings', 'searches', 'documents'] as const).every((list) => part[list].length === all[list].length);

/** Marks each sub-question, and asks for up to `searchCount` searches of each reach. With none, the research is over. */
export async function assess(
  ports: Ports,
  { plan, searches, findings }: { plan: Plan; searches: StoredSearch[] } & Pick<Evidence, 'findings'>,
  { reaches, searchCount }: { reaches: Reach[]; searchCount: number },
): Promise<Planned> {
  const ask = (request: AssessRequest): Promise<Assessment> => {
    const done = request.searches.map(({ path, status }) => [path, status]);
    const basis = [request.reach, request.searchCount, done, request.findings.map(({ id }) => id)];
    return remembered(ports, 'assessment', basis, () => ports.analyst.assess(request));
  };
  const local = reaches.includes('local')
    ? ({ reach: 'local', searchCount } as const)
    : { reach: undefined, searchCount: 0 };
  const all = { questions: plan.questions, findings, searches, documents: await smallDocuments(ports), ...local };
  const forWeb = reaches.includes('web')
    ? { ...publicPart(ports, plan, all), reach: 'web' as const, searchCount }
    : undefined;
  const isAllPublic = forWeb !== undefined && !all.reach && isWhole(forWeb, all);
  const [ruling, webRuling] = await Promise.all([
    ask(isAllPublic ? forWeb : all),
    forWeb && !isAllPublic ? ask(forWeb) : undefined,
  ]);

  const withPublic = withQuestions(plan.questions, webRuling?.newQuestions ?? [], false);
  const asked = withQuestions(withPublic, ruling.newQuestions, !isAllPublic);
  const questions = asked.map((question) => ({
    ...question,
    ...ruling.rulings.find(({ id }) => id === question.id && id <= plan.questions.length),
  }));
  const isAnswered = ({ status }: SubQuestion): boolean => status === 'answered';
  const next: PlannedSearch[] = [];
  for (const reach of questions.every(isAnswered) ? [] : reaches) {
    const [request, { leads: proposed, newQuestions }] =
      reach === 'web' && forWeb && webRuling ? [forWeb, webRuling] : [all, ruling];
    const leads = linked(proposed, { shown: request.questions, added: newQuestions }, questions);
    next.push(...schedule(leads, { reach, count: searchCount, questions }, { earlier: searches, beside: next }));
  }
  return { plan: { ...plan, questions, round: plan.round + (next.length > 0 ? 1 : 0) }, searches: next };
}
