// Truthful endings: the report, what the run lost, what its checks changed, and why it found nothing.
import type { Code } from '../domain/codes.ts';
import { type Notice, ResearchError } from '../domain/errors.ts';
import type { Plan } from '../domain/plan.ts';
import { emptyOutcome, type Outcome } from '../domain/result.ts';
import type { RunRecord, StoredSearch } from '../domain/run.ts';
import { sum, summariseUsage } from '../domain/usage.ts';
import { listsOf } from '../report/changes.ts';
import { composeReport, type OpenQuestion } from '../report/compose.ts';
import { bullets } from '../report/inline.ts';
import { ENGLISH_LABELS, filled, type Labels } from '../report/labels.ts';
import { counted } from '../report/status-text.ts';
import { blocksIn, idsIn, renumbered } from '../report/structure.ts';
import { sentenceEnds } from '../text/sentences.ts';
import { plainText } from '../text/text.ts';
import type { JudgedClaims } from './claims.ts';
import { type Evidence, numberFindings, placeKey, publicLearnings, type QuotedFinding } from './findings.ts';
import type { Ports } from './ports.ts';
import type { Seed } from './seeds/seed.ts';
import { emptyTable } from './table/cells.ts';
import type { Written } from './write/write.ts';

const MOST_QUERIES_NAMED = 8;
/** Enough to show what kind of page the searches met. */
const MOST_PAGES_NAMED = 3;
const DIGEST_CAVEAT =
  'This is an evidence digest, made with no language model: the passages that best match the question, quoted word for word. Nothing has weighed or interpreted them.';

/** Something that a run went without. `what` is a clause for its reader. */
export interface Loss {
  what: string;
  cause: Notice;
}

interface Stored {
  record: RunRecord;
  evidence: Evidence;
}

export const isQuery = ({ reach, passages }: StoredSearch): boolean =>
  reach === 'web' || (reach === 'local' && !passages);

export function named(names: string[], most = MOST_QUERIES_NAMED): string {
  const distinct = [...new Set(names)].map((name) => `“${name.slice(0, 120)}”`);
  const more = distinct.length - most;
  return `${distinct.slice(0, most).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

const namesOf = (searches: StoredSearch[]): string =>
  named(searches.map((search) => (isQuery(search) ? search.query : search.goal)));

/** What was lost, with each cause and the next step. Null when nothing was. */
export function shortfallOf({ nodes }: RunRecord, losses: Loss[]): Notice | null {
  const unfinished = nodes.filter(({ status }) => status !== 'done');
  const causes = [...unfinished.flatMap(({ error }) => error ?? []), ...losses.map(({ cause }) => cause)];
  const [first, ...others] = new Map(causes.map((cause) => [cause.code, cause])).values();
  if (!first) return null;
  const sentences = [
    unfinished.length > 0 && `Not fully researched: ${namesOf(unfinished)}.`,
    ...losses.map(({ what }) => `${what}.`),
    ...[first, ...others].map(({ message }) => message),
    causes.some(({ code }) => code !== 'budget-reached') &&
      'Ask again, or resume the run, to retry only what was lost.',
  ];
  return { ...first, message: sentences.filter(Boolean).join(' ') };
}

function checkWarnings({ nodes }: RunRecord, written: Written, judged: JudgedClaims): Notice[] {
  const repaired = sum(nodes.map((search) => search.repaired)) + judged.overruled;
  const { mended, dropped, cut } = written;
  const unjudged = written.unjudged ?? judged.unjudged;
  const messages: Partial<Record<Code, string | false>> = {
    'claims-repaired':
      repaired > 0 &&
      `${counted(repaired, 'claim')} failed the check: each was replaced by its quote, or dropped if it had none.`,
    'prose-repaired': mended > 0 && `${counted(mended, 'sentence')} failed the check, and passed after one revision.`,
    'sentences-dropped': dropped > 0 && `Dropped ${counted(dropped, 'sentence')} that the evidence did not support.`,
    'deliverable-missing':
      written.lacking &&
      `The report lacks the ${written.lacking} that was asked for, also after one revision. Ask for it in a follow-up.`,
    'prose-cut': cut && 'The writer stopped early, so its text ends at the last whole sentence.',
    'not-judged':
      unjudged &&
      `${written.unjudged ? "The report's text" : 'Some claims'} passed code's checks only. ${unjudged.message}`,
  };
  return Object.entries(messages).flatMap(([code, message]) => (message ? { code: code as Code, message } : []));
}

export function warnOfDateFilter({ pages, context }: Pick<Ports, 'pages' | 'context'>): void {
  const count = [...pages.offered.values()].filter((ruling) => ruling === 'wrong date').length;
  const message = `The date filters left out ${counted(count, 'page')}. Loosen them to read those too.`;
  if (count > 0) context.warn({ code: 'pages-filtered', message });
}

function likelyCause({ pages, webSearch, qualityThreshold, run }: Ports): string {
  const rulings = [...pages.offered.values()];
  if (rulings.includes('admitted') && !rulings.includes('wrong date'))
    return 'None of the pages found could be read: see the warnings.';
  if (rulings.length > 0) {
    return `The domain and date filters, or QUALITY_THRESHOLD (${qualityThreshold}), removed every hit. Loosen them.`;
  }
  if (webSearch)
    return `Every search came back empty. Reword the question, loosen the filters, or check ${webSearch.name}.`;
  if (run.request.search.includes('knowledge'))
    return 'Nothing stored matches. Store documents with `add`, or search the web.';
  return 'Nothing in the sources matches. Reword the question in their terms and language, or add other sources.';
}

/** The assessor's advice, a sentence to a line. */
function nextSteps({ questions }: Plan): string {
  const steps = questions.flatMap(({ missing = '' }) =>
    sentenceEnds(missing).flatMap((end, at, ends) => missing.slice(ends[at - 1] ?? 0, end).trim() || []),
  );
  return steps.length > 0 ? `How to go on:\n${bullets(steps)}` : 'Reword the question, or add other sources.';
}

/** With no evidence there is no report. A run whose every search was lost has failed, and says why. */
export function endWithoutEvidence(
  ports: Ports,
  { plan, record, evidence, losses }: Stored & { plan: Plan; losses: Loss[] },
): Outcome {
  const { columns, schema } = ports.run.request;
  warnOfDateFilter(ports);
  const rest = {
    ...(columns && { table: emptyTable(columns, plan, record.nodes) }),
    ...(schema && { data: null, basis: {} }),
    plan: numberFindings([], plan).plan,
    visitedUrls: evidence.visitedUrls,
  };
  const shortfall = shortfallOf(record, losses);
  if (shortfall) {
    const message = `No evidence was gathered. ${shortfall.message}`;
    const isAllLost = record.nodes.length > 0 && record.nodes.every(({ status }) => status === 'failed');
    if (isAllLost) throw new ResearchError('failed', shortfall.code, message);
    return { ...emptyOutcome('partial', { code: shortfall.code, message }), ...rest };
  }
  const searches = record.nodes.filter(isQuery);
  const tried = searches.length > 0 && `Queries tried: ${namesOf(searches)}.`;
  const titles = evidence.sources.map(({ title }) => title);
  const paragraphs =
    titles.length > 0
      ? [
          `The sources do not answer this question. No evidence was found in the ${counted(titles.length, 'page')} read (${named(titles, MOST_PAGES_NAMED)}), so an answer would have to come from other sources.`,
          tried,
          nextSteps(plan),
        ]
      : [`No evidence was found. ${likelyCause(ports)}`, tried];
  const message = paragraphs.filter(Boolean).join('\n\n');
  return { ...emptyOutcome('no-evidence', { code: 'no-evidence', message }), ...rest };
}

/** Those that were looked for and are not answered. Only an assessor can say that a `partial` one lacks something. */
function openQuestionsOf({ questions }: Plan, searches: StoredSearch[], notResearched: number[] = []): OpenQuestion[] {
  return questions
    .filter(({ id }) => !notResearched.includes(id))
    .filter(({ status, missing }) => status === 'open' || (status === 'partial' && missing !== undefined))
    .map(({ id, text, status, missing, hidesQueries }) => {
      const own = searches.filter((search) => !hidesQueries && isQuery(search) && (search.questionId ?? id) === id);
      const queries = [...new Set(own.map(({ query }) => query))].slice(0, MOST_QUERIES_NAMED);
      return { text, isPartlyAnswered: status === 'partial', advice: missing, queries };
    });
}

/** A sentence of a small document becomes a finding once the report cites it. */
async function storeCited(ports: Ports, { report, citables }: Written, before: Stored): Promise<boolean> {
  const held = new Set(before.evidence.findings.map(placeKey));
  const cited = idsIn(blocksIn(report)).flatMap((id) => citables[id - 1] ?? []);
  const findings = cited
    .filter((citable) => !held.has(placeKey(citable)))
    .map(({ pageId, start, end, claim, context, support, reused }) => ({
      pageId,
      start,
      end,
      claim,
      context,
      support,
      reused,
    }));
  if (findings.length === 0) return false;
  const goal = 'What else the report cites';
  await ports.journal.addSearches([{ path: 'cited', query: goal, goal, reach: 'given' }]);
  await ports.journal.finishSearch({ path: 'cited', status: 'done', findings });
  return true;
}

export interface Ending {
  plan: Plan;
  losses: Loss[];
  written: Written;
  labels: Labels;
  judged: JudgedClaims;
  seed: Seed;
  reload(): Promise<Stored>;
}

export async function endWithReport(
  ports: Ports,
  { written, labels, judged, seed, reload, ...ending }: Ending,
): Promise<Outcome> {
  const { run, context, model, qualityThreshold } = ports;
  const before = await reload();
  const { record, evidence } = (await storeCited(ports, written, before)) ? await reload() : before;
  const findings = new Map(evidence.findings.map((finding) => [placeKey(finding), finding]));
  const findingOf = (id: number): QuotedFinding | undefined => {
    const citable = written.citables[id - 1];
    return citable && findings.get(placeKey(citable));
  };
  const cited = [...new Set(idsIn(blocksIn(written.report)).flatMap((id) => findingOf(id) ?? []))];
  const plan = {
    ...ending.plan,
    questions: ending.plan.questions.map((one) =>
      written.unfitQuestions.includes(one.id) ? { ...one, text: filled(labels.part, one.id) } : one,
    ),
  };
  const numbered = numberFindings(evidence.findings, plan, { cited, rulings: judged.pairs });
  const numberOf = (id: number): number | undefined => cited.indexOf(findingOf(id) as QuotedFinding) + 1 || undefined;
  const numbersOf = (ids: number[]): number[] => [...new Set(ids.flatMap((id) => numberOf(id) ?? []))];
  const report = renumbered(written.report, numberOf);
  const disputes = written.disputes?.map(numbersOf).filter((pair): pair is [number, number] => pair.length === 2);
  const learnings = publicLearnings(numbered.learnings);

  const unwritten = written.unwritten && {
    what: 'No text was written, so the findings stand as they are',
    cause: written.unwritten,
  };
  const shortfall = shortfallOf(record, [
    ...ending.losses,
    ...(written.losses ?? []),
    ...(unwritten ? [unwritten] : []),
  ]);
  const changes = seed.compare?.({ ...evidence, learnings }, shortfallOf(record, ending.losses) !== null);
  warnOfDateFilter(ports);
  for (const warning of checkWarnings(record, written, judged)) context.warn(warning);
  const caveats = [
    !model && DIGEST_CAVEAT,
    shortfall && `${labels.partial} ${shortfall.message}`,
    written.unjudged && labels.unjudged,
    written.caveat,
  ];
  const error = shortfall && { ...shortfall, message: `${ENGLISH_LABELS.partial} ${shortfall.message}` };
  return {
    ...emptyOutcome(error ? 'partial' : 'completed', error),
    report: composeReport({
      ...{ report, labels, qualityThreshold, question: run.request.query, sources: evidence.sources },
      ...{ learnings: numbered.learnings, disagreements: disputes ?? numbered.disagreements, changes },
      caveats: caveats.filter((caveat) => typeof caveat === 'string'),
      openQuestions: openQuestionsOf(plan, record.nodes, written.notResearched),
      usage: summariseUsage(ports.spent()),
      date: new Date(),
    }),
    plan: numbered.plan,
    ...written.fields?.(numbersOf),
    learnings,
    sources: evidence.sources,
    visitedUrls: evidence.visitedUrls,
    relatedQuestions: report.relatedQuestions.map(({ text }) => plainText(text)),
    changes: changes && listsOf(changes),
  };
}
