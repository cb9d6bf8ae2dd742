// Audits anyone's report against the pages and files that it cites.
import pLimit from 'p-limit';
import { coverage } from '../checks/coverage.ts';
import { type Support, weigh } from '../checks/find-support.ts';
import { type JudgedPair, type JudgeVerdict, judgeSupport } from '../checks/judge.ts';
import { isForeign, type Reading, read } from '../checks/wording.ts';
import type { Audit, AuditRequest, Verdict } from '../domain/audit.ts';
import { costsOneStep, messageOf, type Notice, ResearchError, usageError } from '../domain/errors.ts';
import { normalUrl } from '../domain/normal-url.ts';
import { inThisProcess, type RunJob } from '../domain/process-pool.ts';
import type { CallContext, LanguageModel, Logger } from '../domain/providers.ts';
import { type Spend, summariseUsage } from '../domain/usage.ts';
import type { CitedClaim, CitedSource } from '../report/citations.ts';
import { openCited, type PageSources, pageAddress } from './cited-pages.ts';
import type { KeptAnswers } from './kept-answers.ts';
import { VERIFY_JOBS } from './verify-jobs.ts';

export type KeptRuling = JudgeVerdict;

export interface Auditor extends PageSources {
  model: LanguageModel | null;
  /** With these, a claim is never judged twice against the same words. */
  rulings?: KeptAnswers<KeptRuling>;
  /** Where the steps that take time run. By default, in this process. */
  aside?: RunJob<typeof VERIFY_JOBS>;
  log: Logger;
}

/** One claim and one of its sources. */
interface Citation {
  claim: CitedClaim;
  reading: Reading;
  source: CitedSource;
  url: string;
  /** Why the source could not be read. */
  failure?: string;
  support?: Support;
  /** The passages of all the claim's sources, when it takes them together to bear it out. */
  together?: Support[];
  ruling?: JudgeVerdict;
}

const LONGEST_REPORT = 1_000_000;
const LONGEST_CLAIM = 2000;
const MOST_PAGES = 500;
const PAGES_AT_ONCE = 8;
const JUDGED_AT_ONCE = 100;

function citationsOf(claim: CitedClaim, folder: string | undefined): Citation[] {
  const reading = read(claim.text.slice(0, LONGEST_CLAIM));
  const byPage = new Map<string, Citation>();
  for (const source of claim.sources) {
    const url = source.address === null ? (source.marker ?? '') : pageAddress(source.address, folder);
    const earlier = byPage.get(normalUrl(url))?.source.quoted;
    const quoted = [earlier, source.quoted].filter(Boolean).join(' ') || undefined;
    const failure = source.address === null ? `The report gives no link or file for ${url}.` : undefined;
    byPage.set(normalUrl(url), { claim, reading, source: { ...source, quoted }, url, failure });
  }
  return [...byPage.values()];
}

/** Reads each page once, checks all that cite it, and lets it go. */
async function checkPages(
  citations: Citation[],
  request: AuditRequest,
  auditor: Auditor,
  context: CallContext,
): Promise<void> {
  const byPage = new Map<string, Citation[]>();
  for (const citation of citations.filter(({ failure }) => !failure)) {
    const key = normalUrl(citation.url);
    byPage.get(key)?.push(citation) ?? byPage.set(key, [citation]);
  }
  const webPages = [...byPage.keys()].filter((key) => key.startsWith('http')).length;
  if (webPages > MOST_PAGES) {
    throw usageError(`The report cites ${webPages} web pages, and the limit is ${MOST_PAGES}. Verify it in parts.`);
  }
  let done = 0;
  request.onProgress?.(done, byPage.size);
  await pLimit(PAGES_AT_ONCE).map(byPage.values(), async (citing) => {
    context.signal.throwIfAborted();
    try {
      const page = await openCited(citing[0]?.url ?? '', request.folder, auditor, context);
      const claims = citing.map(({ claim, source }) => ({
        text: claim.text.slice(0, LONGEST_CLAIM),
        quoted: source.quoted,
      }));
      const supports = await (auditor.aside ?? inThisProcess(VERIFY_JOBS))('searchPage', page, claims);
      for (const [at, citation] of citing.entries()) citation.support = supports[at];
    } catch (error) {
      if (!costsOneStep(error)) throw error;
      for (const citation of citing) citation.failure = error.message;
    }
    request.onProgress?.(++done, byPage.size);
  });
}

/** A sentence may take one figure from each of its sources. A source that adds nothing gets no credit. */
function checkTogether(citations: Citation[]): void {
  const supports = citations.flatMap(({ support }) => support ?? []);
  const [first] = citations;
  if (!first || supports.length < 2 || supports.some(({ support }) => support !== null)) return;
  const covered = (some: Support[]): number =>
    coverage(
      first.reading,
      some.map(({ quote }) => read(quote)),
      { exact: true },
    );
  const joint = weigh(
    first.reading,
    supports.map(({ quote }) => quote).join(' … '),
    supports.map(({ context }) => context).join(' … '),
  );
  if (joint.support === null && joint.kind !== 'unclear') return;
  for (const citation of citations) {
    const { support } = citation;
    if (!support || covered(supports.filter((other) => other !== support)) === covered(supports)) continue;
    citation.together = supports;
    citation.support = { ...joint, quote: support.quote, context: support.context };
  }
}

const isTranslated = ({ claim, support }: Citation): boolean =>
  Boolean(support) && isForeign(claim.text) !== isForeign(support?.quote ?? '');

/** A model cannot overrule code on a figure, a name or a reversal, unless the two texts are in different languages. */
const isOpen = (citation: Citation): boolean =>
  citation.support?.support !== null || citation.support.kind === 'unclear' || isTranslated(citation);

const pairOf = ({ claim, support, together }: Citation): JudgedPair => ({
  claim: claim.header ? `(${claim.header}) ${claim.text}` : claim.text,
  evidence: (together ?? [support as Support]).map(({ quote, context }) => `(${context}) ${quote}`),
});

async function judge(
  citations: Citation[],
  model: LanguageModel,
  kept: Auditor['rulings'],
  context: CallContext,
): Promise<void> {
  const doubtful = citations.filter(
    (citation) =>
      citation.support &&
      citation.support.support !== 'verbatim' &&
      (isOpen(citation) || verdictOf(citation).verdict === 'not-found'),
  );
  const keyOf = (citation: Citation): unknown => [model.names.fast, pairOf(citation)];
  for (const citation of doubtful) citation.ruling = await kept?.find(keyOf(citation));
  const waiting = doubtful.filter(({ ruling }) => !ruling);
  for (let from = 0; from < waiting.length; from += JUDGED_AT_ONCE) {
    const batch = waiting.slice(from, from + JUDGED_AT_ONCE);
    try {
      const rulings = await judgeSupport(model, batch.map(pairOf), context);
      for (const [at, citation] of batch.entries()) {
        citation.ruling = rulings[at] as JudgeVerdict;
        await kept?.keep(keyOf(citation), citation.ruling);
      }
    } catch (error) {
      if (!(error instanceof ResearchError) || context.signal.aborted) throw error;
      const message = `${waiting.length - from} claims were checked by their wording alone: ${messageOf(error)}`;
      return context.warn({ code: 'not-judged', message });
    }
  }
}

function verdictOf(citation: Citation): { verdict: Verdict; reason: string } {
  const { failure, support, ruling, together } = citation;
  const jointly = together ? ', together with its other sources' : '';
  if (failure) return { verdict: 'unreachable', reason: failure };
  if (!support) return { verdict: 'not-found', reason: 'Nothing in the source bears on it.' };
  if (support.support === 'verbatim') return { verdict: 'supported', reason: 'The source says so word for word.' };
  if (ruling === 'contradicted')
    return { verdict: 'contradicted', reason: 'A model found that the source says otherwise.' };
  if (ruling === 'supported' && isOpen(citation))
    return { verdict: 'supported', reason: `A model found that the source bears it out${jointly}.` };
  if (support.support === 'matched') {
    return ruling
      ? { verdict: 'not-found', reason: 'The wording is close, but a model found that it goes beyond the source.' }
      : { verdict: 'likely', reason: `Its figures, names and wording match the source${jointly}.` };
  }
  if (isTranslated(citation) && !ruling)
    return { verdict: 'not-found', reason: 'The source is in another language, which takes a model to compare.' };
  return {
    verdict: support.kind === 'contradicted' && !isTranslated(citation) ? 'contradicted' : 'not-found',
    reason: support.reason,
  };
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

  const { cited, uncited } = await (auditor.aside ?? inThisProcess(VERIFY_JOBS))('claimsIn', markdown);
  const byClaim = cited.map((claim) => citationsOf(claim, folder));
  const citations = byClaim.flat();
  if (citations.length === 0) {
    const message =
      'The report cites nothing that can be checked. Cite with links, footnotes, or [1] and a numbered list of sources.';
    warnings.push({ code: 'no-citations', message });
  } else if (uncited.length > 0) {
    const message = `Sentences with no citation of their own were not checked: ${uncited.length}, such as “${uncited[0]?.slice(0, 200)}”`;
    warnings.push({ code: 'not-cited', message });
  }
  await checkPages(citations, request, auditor, context);
  byClaim.forEach(checkTogether);
  if (auditor.model) await judge(citations, auditor.model, auditor.rulings, context);

  const claims = citations.map((citation) => {
    const { verdict, reason } = verdictOf(citation);
    return { text: citation.claim.text, url: citation.url, verdict, quote: citation.support?.quote ?? null, reason };
  });
  return { claims, warnings, usage: summariseUsage(spends) };
}
