// Makes the plan, and assesses it after each round. Here alone is decided what a prompt that writes web queries sees.
import { isBudgetReached } from '../domain/errors.ts';
import { MOST_SUB_QUESTIONS, type Plan, type SubQuestion } from '../domain/plan.ts';
import type { ResolvedRequest } from '../domain/request.ts';
import type { PlannedSearch, RunRecord, StoredSearch } from '../domain/run.ts';
import { searchIdentity } from '../text/search-identity.ts';
import { termsOf } from '../text/terms.ts';
import { cleanText, oneLine } from '../text/text.ts';
import type {
  Assessment,
  AssessRequest,
  Lead,
  PlanRequest,
  ProposedPlan,
  Question,
  Reach,
} from './analysts/analyst.ts';
import type { Evidence, QuotedFinding } from './findings.ts';
import { spelledOut } from './follow-up-words.ts';
import { type Ports, remembered } from './ports.ts';
import { smallDocuments } from './seeds/documents.ts';
import type { Seed, Sown } from './seeds/seed.ts';

export const LONGEST_QUERY = 400;

export interface Planned {
  plan: Plan;
  searches: PlannedSearch[];
}

/** What a run has to go on, after a round. */
export interface Gathered extends Pick<Evidence, 'findings'> {
  plan: Plan;
  searches: StoredSearch[];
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

/** The plan that is under way. A run that was stored without a plan has a tree of searches, whose levels are its rounds. */
export function storedPlan({ plan, nodes }: RunRecord, question: string): Plan | undefined {
  if (plan?.round === 0) return undefined;
  const searches = nodes.filter(({ path }) => !path.startsWith('0'));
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
    if (!text || questions.length >= MOST_SUB_QUESTIONS || questions.some((other) => other.text === text)) continue;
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

/**
 * The sub-questions that the user set, or was shown. A line with a word that only private sub-questions had is
 * private too, since a small edit of one still gives it away.
 */
function ownQuestions({ plan: lines, query }: ResolvedRequest, shown: Plan | null): SubQuestion[] | undefined {
  if (!lines) return shown?.questions;
  const termsIn = (isPrivate: boolean): string[] =>
    (shown?.questions ?? []).flatMap((one) => (Boolean(one.private) === isPrivate ? termsOf(one.text) : []));
  const open = new Set([...termsOf(query), ...termsIn(false)]);
  const closed = new Set(termsIn(true).filter((term) => !open.has(term)));
  const isPrivate = (line: string): boolean => termsOf(line).some((term) => closed.has(term));
  return lines.reduce<SubQuestion[]>((known, line) => withQuestions(known, [line], isPrivate(line)), []);
}

/** One planner's proposal, for searches of this reach. */
async function propose(
  ports: Ports,
  sown: Sown,
  request: Pick<PlanRequest, 'reach' | 'searchCount' | 'maySuffice'>,
  own?: SubQuestion[],
): Promise<ProposedPlan> {
  const { analyst, pages, context, earlier } = ports;
  const isForWeb = request.reach === 'web';
  const documents = isForWeb ? [] : await pages.get(ports.documentIds.slice(0, MOST_SUB_QUESTIONS));
  return analyst
    .plan({
      ...request,
      known: isForWeb ? sown.known : [...sown.known, ...(sown.knownPrivately ?? [])],
      documentTitles: documents.map(({ title }) => title),
      questions: own?.filter((question) => !isForWeb || !question.private).map(({ text }) => text),
      earlierReport: isForWeb && earlier?.isPrivate ? undefined : earlier?.report,
    })
    .catch((error: unknown): ProposedPlan => {
      if (!isBudgetReached(error)) throw error;
      context.log.warn({}, 'no budget for a plan, so the question is searched for as it stands');
      return { questions: [], deliverables: [], leads: [] };
    });
}

/** One search for each of the user's sub-questions comes first: the planner's, or else its own words. */
function covering(own: SubQuestion[], leads: Lead[], reach: Reach): Lead[] {
  const firsts = own.flatMap(
    ({ id, text, private: isPrivate }) =>
      leads.find(({ questionId }) => questionId === id) ??
      (isPrivate && reach === 'web' ? [] : { query: text, questionId: id }),
  );
  return [...firsts, ...leads.filter(({ questionId }) => questionId !== undefined)];
}

/** Sows the seed, and plans the first round from what that leaves open. `shown` is a plan that waited for approval. */
export async function makePlan(ports: Ports, seed: Seed, shown: Plan | null = null): Promise<Planned> {
  const { run, earlier } = ports;
  const sown = await seed.sow();
  const privacy = earlier?.isPrivate && { followsPrivateText: true, isQuestionPrivate: earlier.isQuestionPrivate };
  if (sown.plan) return { plan: { ...sown.plan, ...privacy }, searches: sown.searches };

  const own = ownQuestions(run.request, shown);
  const breadth = Math.max(seed.breadth, own?.length ?? 0);
  const ask = (reach: Reach | undefined, maySuffice: boolean): Promise<ProposedPlan> =>
    propose(ports, sown, { reach, searchCount: reach ? breadth : 0, maySuffice }, own);
  // A private report is read by one planner, and the web queries are written by another.
  const isParted = earlier?.isPrivate === true && seed.reaches[0] === 'web';
  const reach = sown.suffices === 'surely' ? undefined : seed.reaches[isParted ? 1 : 0];
  const proposed = await ask(reach, sown.suffices === 'perhaps');
  const suffices = sown.suffices === 'surely' || proposed.suffices === true;
  const forWeb = isParted && !suffices ? await ask('web', false) : undefined;

  const questions =
    own ?? withQuestions(withQuestions([], forWeb?.questions ?? [], false), proposed.questions, reach !== 'web');
  const plan: Plan = {
    ...plainPlan(run.request.query),
    ...(questions.length > 0 && { questions }),
    ...{ deliverables: proposed.deliverables, language: proposed.language },
    ...(own && { isFixed: true }),
    ...privacy,
  };
  if (suffices) return { plan: { ...plan, round: seed.rounds }, searches: [] };

  const searches = [...sown.searches];
  for (const where of seed.reaches) {
    const { leads: given, questions: added } = (where === 'web' && forWeb) || proposed;
    const leads = linked(given, { shown: [], added }, plan.questions).filter(({ query }) => tidy(query));
    const wanted = own
      ? covering(own, leads, where)
      : leads.length > 0
        ? leads
        : [{ query: spelledOut(run, earlier).request.query }];
    const options = { reach: where, count: breadth, questions: plan.questions };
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
  questions.filter((question) => !question.private).map(({ id, text, cell }) => ({ id, text, ...(cell && { cell }) }));

export const isPublicSearch = ({ reach }: StoredSearch): boolean => reach === 'web' || reach === 'known';

/** Those that web searches drew from public pages. */
export function publicFindings({ pages }: Ports, searches: StoredSearch[], findings: QuotedFinding[]): QuotedFinding[] {
  const paths = new Set(searches.filter(isPublicSearch).map(({ path }) => path));
  return findings.filter(({ nodePath, page }) => paths.has(nodePath) && !pages.isPrivate(page));
}

/** What the user typed and what web searches drew from public pages, with nothing that private text has shaped. */
function publicPart(ports: Ports, plan: Plan, all: AssessRequest): AssessRequest {
  return {
    ...all,
    questions: publicQuestions(plan),
    findings: publicFindings(ports, all.searches, all.findings),
    searches: all.searches.filter(isPublicSearch),
    documents: [],
  };
}

const isWhole = (part: AssessRequest, all: AssessRequest): boolean =>
  (['questions', 'findings', 'searches', 'documents'] as const).every((list) => part[list].length === all[list].length);

/** Marks each sub-question, and asks for up to `searchCount` searches of each reach. With none, the research is over. */
export async function assess(
  ports: Ports,
  { plan, searches, findings }: Gathered,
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
  const all = {
    questions: plan.questions,
    isFixed: plan.isFixed,
    findings,
    searches,
    documents: await smallDocuments(ports),
    ...local,
  };
  const forWeb = reaches.includes('web')
    ? { ...publicPart(ports, plan, all), reach: 'web' as const, searchCount }
    : undefined;
  const isAllPublic = forWeb !== undefined && !all.reach && isWhole(forWeb, all);
  const [ruling, webRuling] = await Promise.all([
    ask(isAllPublic ? forWeb : all),
    forWeb && !isAllPublic ? ask(forWeb) : undefined,
  ]);

  const withPublic = withQuestions(plan.questions, webRuling?.newQuestions ?? [], false);
  const asked = plan.isFixed ? plan.questions : withQuestions(withPublic, ruling.newQuestions, !isAllPublic);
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
