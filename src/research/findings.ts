// From notes to stored findings, and from those to what a result shows.
import { crossReference, type PairRuling, type Referenced } from '../checks/corroboration.ts';
import { sourceScore, TIER_WEIGHTS } from '../checks/source-score.ts';
import { screen } from '../checks/statements.ts';
import { isTranscribed, type PageSpan, type Span, type StoredPage } from '../domain/pages.ts';
import { NO_PAPER } from '../domain/papers.ts';
import type { Plan } from '../domain/plan.ts';
import type { Outcome, Source } from '../domain/result.ts';
import type { Finding, RunRecord, StoredFinding } from '../domain/run.ts';
import type { Quoted } from '../report/quotes.ts';
import { contextOf, formOf, type QuoteForm } from '../text/context.ts';
import { locationOf } from '../text/location.ts';
import { cleanText, oneLine, plainText } from '../text/text.ts';
import type { Note } from './analysts/analyst.ts';

/** Named sentences that lie further apart than this become several quotes. */
export const LONGEST_QUOTE = 1000;

/** A quote that a writer may cite. */
export interface Citable extends Finding {
  quote: string;
  form: QuoteForm;
  page: StoredPage;
  source: Source;
  /** The stored finding that holds it. A sentence of a small document may have none. */
  findingId?: number;
  /** The ids of the sentences around it, by their lines in its context. */
  idsAround?: Map<string, number>;
  /** It is only such a sentence, which no note picked. */
  isUnpicked?: boolean;
}

export type QuotedFinding = Citable & StoredFinding;

/** What a run has found so far. */
export interface Evidence {
  /** In the order of their searches, so that a later round only adds to the end. */
  findings: QuotedFinding[];
  /** Most relevant first. */
  sources: Source[];
  visitedUrls: string[];
}

/** A page's words for a prompt or a claim. Link targets cost tokens and say nothing; code keeps its lines. */
export function wordsAt(page: StoredPage, span: Span): string {
  const text = page.text.slice(span.start, span.end);
  if (formOf(page, span) === 'code') return text;
  return oneLine(text.includes('](') ? plainText(text) : text);
}

export const verbatimFinding = (page: StoredPage, { start, end }: Span): Finding => ({
  pageId: page.id,
  start,
  end,
  claim: wordsAt(page, { start, end }),
  context: contextOf(page, { start, end }),
  support: 'verbatim',
  reused: false,
});

/** Code copies the quote. A claim that code vetoes gives way to it, and any other waits for the judge as `matched`. */
export function findingOf({ page, claim: said, ...span }: Note, question: string): Finding & { isRepaired: boolean } {
  const finding = verbatimFinding(page, span);
  const claim = oneLine(cleanText(said ?? ''));
  if (!claim) return { ...finding, isRepaired: false };
  const cited = [{ quote: page.text.slice(span.start, span.end), context: finding.context }];
  const ruling = screen({ text: claim, cited }, question);
  if (!ruling.passed) return { ...finding, isRepaired: true };
  return { ...finding, claim, support: ruling.support === 'verbatim' ? 'verbatim' : 'matched', isRepaired: false };
}

export const quoteAt = <Found extends Finding>(finding: Found, page: StoredPage, source: Source): Found & Citable => ({
  ...finding,
  quote: page.text.slice(finding.start, finding.end),
  form: formOf(page, finding),
  page,
  source,
});

/** By the hash of their text, most relevant first. Copies are one source, under the address with the best score. */
function rankSources(record: RunRecord, pages: Map<number, StoredPage>, now: Date): Map<string, Source> {
  const byText = new Map<string, Omit<Source, 'id'>>();
  for (const { pageId, relevance, baseScore } of record.sources) {
    const page = pages.get(pageId);
    if (!page) continue;
    const { url, title, publishedAt, fetchedAt, partial } = page;
    const source = {
      ...{ url, title, publishedAt, fetchedAt, relevance, ...sourceScore(baseScore, publishedAt, now) },
      ...{ pageId, partial, transcribed: isTranscribed(page), ...(page.paper ?? NO_PAPER) },
    };
    const copy = byText.get(page.hash) ?? source;
    const best = copy.score >= source.score ? copy : source;
    byText.set(page.hash, { ...best, relevance: Number(Math.max(relevance, copy.relevance).toFixed(3)) });
  }
  const ranked = [...byText].sort(([, a], [, b]) => b.relevance - a.relevance);
  return new Map(ranked.map(([hash, source], at) => [hash, { id: at + 1, ...source }]));
}

/** Equal for one stretch of one text, at whichever address it was read. */
export const placeKey = ({ page, start, end }: Span & { page: StoredPage }): string => `${page.hash}:${start}:${end}`;

export function evidenceOf(record: RunRecord, storedPages: StoredPage[], now: Date): Evidence {
  const pages = new Map(storedPages.map((page) => [page.id, page]));
  const sources = rankSources(record, pages, now);
  const order = new Map(record.nodes.map(({ path }, at) => [path, at]));
  const findings = new Map<string, QuotedFinding>();
  const inOrder = (a: StoredFinding, b: StoredFinding): number =>
    (order.get(a.nodePath) ?? 0) - (order.get(b.nodePath) ?? 0) || a.id - b.id;
  for (const finding of record.findings.toSorted(inOrder)) {
    const page = pages.get(finding.pageId);
    const source = page && sources.get(page.hash);
    if (!page || !source || findings.has(placeKey({ ...finding, page }))) continue;
    findings.set(placeKey({ ...finding, page }), { ...quoteAt(finding, page, source), findingId: finding.id });
  }
  const visitedUrls = [...new Set(record.sources.flatMap(({ pageId }) => pages.get(pageId)?.url ?? []))];
  return { findings: [...findings.values()], sources: [...sources.values()], visitedUrls };
}

/** What a finding counts for when not all fit: its source's relevance, weighed by its tier. */
export const worthOf = ({ source }: Pick<Citable, 'source'>): number => source.relevance * TIER_WEIGHTS[source.tier];

/** The items of most worth that fit in `room`, in their given order, and always one. */
export function bestThatFit<Item>(
  items: Item[],
  room: number,
  { size, worth }: { size(item: NoInfer<Item>): number; worth(item: NoInfer<Item>): number },
): Item[] {
  let used = 0;
  const kept = new Set(
    items
      .toSorted((a, b) => worth(b) - worth(a))
      .filter((item, at) => {
        used += size(item);
        return used <= room || at === 0;
      }),
  );
  return items.filter((item) => kept.has(item));
}

export const referenced = ({ id, claim, quote, context, source, page }: QuotedFinding): Referenced<number> => ({
  ...{ id, claim, quote, context },
  ...{ url: source.url, tier: source.tier, hash: page.hash },
});

export interface Numbered {
  learnings: Quoted[];
  disagreements: [number, number][];
  plan: Outcome['plan'];
}

const overlap = (a: PageSpan, b: PageSpan): boolean => a.pageId === b.pageId && a.start < b.end && b.start < a.end;

/** Findings as learnings: numbered with those in `cited` first and in that order, and without uncited repeats. */
export function numberFindings(
  findings: QuotedFinding[],
  plan: Plan | null,
  { cited = [], rulings = [] }: { cited?: QuotedFinding[]; rulings?: PairRuling<number>[] } = {},
): Numbered {
  const { duplicateOf, corroboratedBy, confidence, disagreements } = crossReference(findings.map(referenced), rulings);
  const kept = [...new Set([...cited, ...findings.filter(({ id }) => !duplicateOf.has(id))])];
  const numbers = new Map(kept.map(({ id }, at) => [id, at + 1]));
  const numbersOf = (ids: number[]): number[] => [
    ...new Set(ids.flatMap((id) => numbers.get(id) ?? numbers.get(duplicateOf.get(id) ?? 0) ?? [])),
  ];
  const withCitedParts = (ids: number[]): number[] => {
    const noted = findings.filter(({ id }) => ids.includes(id));
    return [...ids, ...cited.filter((part) => noted.some((finding) => overlap(part, finding))).map(({ id }) => id)];
  };
  return {
    learnings: kept.map(({ id, claim, quote, context, source, page, support, reused, start, end, form }, at) => ({
      ...{ id: at + 1, claim, quote, context, sourceId: source.id, location: locationOf(page, { start, end }) },
      ...{ corroboratedBy: numbersOf(corroboratedBy.get(id) ?? []), support, confidence: confidence.get(id) ?? 'low' },
      ...{ reused, start, end, form },
    })),
    disagreements: disagreements.map(numbersOf).filter((pair): pair is [number, number] => pair.length === 2),
    plan: plan && {
      questions: plan.questions.map(({ id, text, status, findingIds }) => ({
        ...{ id, text, status },
        learningIds: numbersOf(withCitedParts(findingIds)).sort((a, b) => a - b),
      })),
      deliverables: plan.deliverables.map(({ description }) => description),
    },
  };
}

export const publicLearnings = (learnings: Quoted[]): Outcome['learnings'] =>
  learnings.map(({ form: _form, ...learning }) => learning);

/** The evidence fields of a result, for a run that has no report. */
export function presentEvidence(
  record: RunRecord,
  pages: StoredPage[],
  now: Date,
): Pick<Outcome, 'plan' | 'learnings' | 'sources' | 'visitedUrls'> {
  const { findings, sources, visitedUrls } = evidenceOf(record, pages, now);
  const { learnings, plan } = numberFindings(findings, record.plan);
  return { plan, learnings: publicLearnings(learnings), sources, visitedUrls };
}
