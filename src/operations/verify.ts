// Audits anyone's report against the pages and files that it cites.
import pLimit from 'p-limit';
import { shownExcerpts } from '../checks/excerpts.ts';
import type { Support } from '../checks/find-support.ts';
import type { Opinion } from '../checks/judge.ts';
import type { Quoted } from '../checks/statements.ts';
import type { Audit, AuditRequest, Verdict } from '../domain/audit.ts';
import { batches } from '../domain/batches.ts';
import { costsOneStep, type Notice, usageError } from '../domain/errors.ts';
import { isUrl } from '../domain/filters.ts';
import { normalUrl } from '../domain/normal-url.ts';
import { inThisProcess, type RunJob } from '../domain/process-pool.ts';
import type { CallContext, LanguageModel, Logger } from '../domain/providers.ts';
import { type Spend, summariseUsage } from '../domain/usage.ts';
import type { CitedClaim } from '../report/citations.ts';
import { counted } from '../report/status-text.ts';
import { type CitedPlace, openCited, type PageSources, pageAddress } from './cited-pages.ts';
import type { KeptAnswers } from './kept-answers.ts';
import { VERIFY_JOBS } from './verify-jobs.ts';
import { judgeCases } from './verify-judge.ts';

export type KeptRuling = Opinion;

export interface Auditor extends PageSources {
  model: LanguageModel | null;
  /** With these, a claim is never judged twice against the same words. */
  rulings?: KeptAnswers<KeptRuling>;
  /** Where the steps that take time run. By default, in this process. */
  aside?: RunJob<typeof VERIFY_JOBS>;
  log: Logger;
}

type Tools = Auditor & Required<Pick<Auditor, 'aside'>> & { context: CallContext };

/** One claim and one of its sources, with the verdict so far. */
interface Citation extends CitedPlace {
  claim: CitedClaim;
  /** What the report says that the source says. */
  quoted: string[];
  /** False when its marker leads nowhere. */
  isNamed: boolean;
  verdict: Verdict;
  reason: string;
  excerpts: Quoted[];
  isJudged?: boolean;
}

const LONGEST_REPORT = 1_000_000;
const LONGEST_CLAIM = 2000;
const MOST_PAGES = 500;
const MOST_CITATIONS = 10_000;
const PAGES_AT_ONCE = 8;
/** So that no one step is too long for a shared server. */
const CLAIMS_A_STEP = 250;
const STYLES =
  'links; footnotes; [1], [cite: 1], [Source 1] or raised numbers with a numbered list of sources; and (Author, 2021) with a list of references. A source needs a URL, a DOI or a file name.';

const stepsOf = <Item>(items: Item[]): Item[][] => [...batches(items, CLAIMS_A_STEP)];

/** One for each of its pages, unreachable until the page is read. */
function citationsOf(claim: CitedClaim, folder: string | undefined): Citation[] {
  const byPage = new Map<string, Citation>();
  for (const { address, title, marker = '', quoted } of claim.sources) {
    const url = address === null ? (title ?? marker) : pageAddress(address, folder);
    const citation = byPage.get(normalUrl(url)) ?? {
      ...{ claim, url, written: address, quoted: [], isNamed: Boolean(address ?? title), excerpts: [] },
      ...{ verdict: 'unreachable', reason: `The report gives no link or file for ${url}.` },
    };
    if (quoted) citation.quoted.push(quoted.slice(0, LONGEST_CLAIM));
    byPage.set(normalUrl(url), citation);
  }
  return [...byPage.values()];
}

/** Reads each page once, searches it for all that cite it, and lets it go. */
async function searchPages(citations: Citation[], { folder, onProgress }: AuditRequest, tools: Tools): Promise<void> {
  const byPage = new Map<string, Citation[]>();
  for (const citation of citations.filter(({ isNamed }) => isNamed)) {
    const key = normalUrl(citation.url);
    byPage.get(key)?.push(citation) ?? byPage.set(key, [citation]);
  }
  const webPages = [...byPage.keys()].filter(isUrl).length;
  if (webPages > MOST_PAGES) {
    throw usageError(`The report cites ${webPages} web pages, and the limit is ${MOST_PAGES}. Verify it in parts.`);
  }
  async function search(citing: Citation[]): Promise<void> {
    const copies = await openCited(citing[0] as Citation, folder, tools, tools.context);
    const remark = copies.some(({ partial }) => partial) ? ' Only part of the source could be read.' : '';
    for (const step of stepsOf(citing.filter(({ claim }) => claim.text.length <= LONGEST_CLAIM))) {
      const sought = step.map(({ claim: { text, paragraph }, quoted }) => ({ text, paragraph, quoted }));
      const supports = await tools.aside('searchPage', copies, sought);
      for (const [at, citation] of step.entries()) {
        const { verdict, reason, excerpts } = supports[at] as Support;
        Object.assign(citation, { verdict, excerpts, reason: verdict === 'not-found' ? reason + remark : reason });
      }
    }
    for (const citation of citing.filter(({ claim }) => claim.text.length > LONGEST_CLAIM)) {
      Object.assign(citation, {
        verdict: 'not-found',
        reason: `It is over ${LONGEST_CLAIM} characters, too long to check as one claim.`,
      });
    }
  }
  let done = 0;
  onProgress?.(done, byPage.size);
  await pLimit(PAGES_AT_ONCE).map(byPage.values(), async (citing) => {
    tools.context.signal.throwIfAborted();
    await search(citing).catch((error: unknown) => {
      if (!costsOneStep(error)) throw error;
      for (const citation of citing) if (citation.verdict === 'unreachable') citation.reason = error.message;
    });
    onProgress?.(++done, byPage.size);
  });
}

type Ruled = Pick<Citation, 'verdict' | 'reason'>;

/** A judge may overrule any hint of code's, but no veto. */
function verdictFrom({ verdict, reason }: Opinion, veto: string | undefined): Ruled {
  if (verdict === 'contradicted') return { verdict, reason: `A model found that the source differs: ${reason}` };
  if (verdict === 'not-stated')
    return { verdict: 'not-found', reason: `A model did not find all of it there: ${reason}` };
  if (veto) return { verdict: 'not-found', reason: `A model accepted it, but code could not. ${veto}` };
  return { verdict: 'supported', reason: `A model found that the source bears it out${reason ? `: ${reason}` : '.'}` };
}

/** A model's verdict on each claim against all the excerpts of its group. */
async function judgeGroups(
  groups: Citation[][],
  model: LanguageModel,
  tools: Tools,
): Promise<{ verdicts: (Ruled | undefined)[]; failure?: Notice }> {
  const statements = groups.map((group) => {
    const { text, paragraph } = (group[0] as Citation).claim;
    return { text, paragraph, cited: group.flatMap(({ excerpts }) => excerpts) };
  });
  const examinations = (await Promise.all(stepsOf(statements).map((step) => tools.aside('examineAll', step)))).flat();
  const cases = examinations.map(({ open }, at) => {
    const opposed = groups[at]?.flatMap(({ verdict, reason }) => (verdict === 'contradicted' ? reason : [])) ?? [];
    return { ...open, hints: [...open.hints, ...opposed] };
  });
  const { opinions, failure } = await judgeCases(cases, model, tools.rulings, tools.context);
  return { verdicts: opinions.map((opinion, at) => opinion && verdictFrom(opinion, examinations[at]?.veto)), failure };
}

const isOpen = ({ verdict, excerpts }: Citation): boolean => verdict !== 'supported' && excerpts.length > 0;

/** Judges each citation, and then the claims that no source bears out alone against all of theirs. Returns why it stopped. */
async function judge(byClaim: Citation[][], model: LanguageModel, tools: Tools): Promise<Notice | undefined> {
  const open = byClaim.flat().filter(isOpen);
  const alone = await judgeGroups(
    open.map((citation) => [citation]),
    model,
    tools,
  );
  for (const [at, ruled] of alone.verdicts.entries())
    Object.assign(open[at] as Citation, ruled, { isJudged: Boolean(ruled) });
  if (alone.failure) return alone.failure;

  const groups = byClaim
    .filter((citations) => citations.every(({ verdict }) => verdict !== 'supported'))
    .map((citations) => citations.filter((citation) => isOpen(citation) && citation.verdict !== 'contradicted'))
    .filter((group) => group.length > 1);
  const { verdicts, failure } = await judgeGroups(groups, model, tools);
  const borne = groups.filter((_, at) => verdicts[at]?.verdict === 'supported');
  const texts = borne.map((group) => ({
    text: group[0]?.claim.text ?? '',
    sources: group.map(({ excerpts }) => shownExcerpts(excerpts)),
  }));
  // A source that adds nothing gets no credit.
  for (const [at, contributes] of (await tools.aside('contributions', texts)).entries()) {
    for (const citation of borne[at]?.filter((_, index) => contributes[index]) ?? []) {
      Object.assign(citation, {
        verdict: 'supported',
        reason: 'A model found that this source and its others bear it out together.',
      });
    }
  }
  return failure;
}

/** What the audit could not do, the gravest first. */
function shortfallsOf(citations: Citation[], uncited: string[], failure: Notice | undefined): Notice[] {
  const warnings: Notice[] = [];
  if (!citations.some(({ isNamed }) => isNamed)) {
    const cause =
      citations.length > 0
        ? "The report's citations lead to no link or file"
        : 'No citation could be read in the report';
    warnings.push({
      code: 'no-citations',
      message: `${cause}, so nothing was checked. These styles can be read: ${STYLES}`,
    });
  }
  const unjudged = citations.filter((citation) => isOpen(citation) && !citation.isJudged).length;
  if (unjudged > 0 || failure) {
    const what =
      unjudged > 0
        ? `No model judged ${counted(unjudged, 'claim')}, and words alone can pass a false one or miss a true one.`
        : 'Claims with several sources were not judged against them together.';
    warnings.push({
      code: 'not-judged',
      message: `${what} ${failure?.message ?? 'Read their quotes, or verify with a model.'}`,
    });
  }
  if (citations.length > 0 && uncited.length > 0) {
    const message = `Sentences with no citation of their own were not checked: ${uncited.length}, such as “${uncited[0]?.slice(0, 200)}”`;
    warnings.push({ code: 'not-cited', message });
  }
  return warnings;
}

/** One entry for each cited claim and source. A source that cannot be read costs only its own entries. */
export async function auditReport(request: AuditRequest, auditor: Auditor): Promise<Audit> {
  const { markdown, folder, signal = new AbortController().signal } = request;
  if (!markdown.trim()) throw usageError('The report is empty. Give the Markdown of a report that cites its sources.');
  if (markdown.length > LONGEST_REPORT) {
    throw usageError(
      `The report is over the limit of ${LONGEST_REPORT.toLocaleString('en')} characters. Verify it in parts.`,
    );
  }
  const spends: Spend[] = [];
  const warnings: Notice[] = [];
  const context: CallContext = {
    signal,
    log: auditor.log,
    spend: (entry) => spends.push(entry),
    warn: (notice) => warnings.push(notice),
  };
  const tools: Tools = { ...auditor, aside: auditor.aside ?? inThisProcess(VERIFY_JOBS), context };

  const { cited, uncited } = await tools.aside('claimsIn', markdown);
  if (cited.reduce((sum, { sources }) => sum + sources.length, 0) > MOST_CITATIONS) {
    throw usageError(
      `The report is over the limit of ${MOST_CITATIONS.toLocaleString('en')} citations. Verify it in parts.`,
    );
  }
  const byClaim = cited.map((claim) => citationsOf(claim, folder));
  const citations = byClaim.flat();
  await searchPages(citations, request, tools);
  const failure = auditor.model ? await judge(byClaim, auditor.model, tools) : undefined;

  const claims = citations.map(({ claim: { text }, url, verdict, excerpts, reason }) => {
    return { text, url, verdict, quote: shownExcerpts(excerpts) || null, reason };
  });
  return {
    claims,
    warnings: [...shortfallsOf(citations, uncited, failure), ...warnings],
    usage: summariseUsage(spends),
  };
}
