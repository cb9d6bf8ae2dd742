// What earlier runs found.
import type { Scope } from '../../domain/knowledge.ts';
import type { StoredPage } from '../../domain/pages.ts';
import type { PlannedSearch, RunRecord, StoredFinding } from '../../domain/run.ts';
import { sum } from '../../domain/usage.ts';
import { contextOf } from '../../text/context.ts';
import { termsOf } from '../../text/terms.ts';
import { during, type Ports } from '../ports.ts';

const FINDINGS_RECALLED = 40;
const FINDINGS_REUSED = 15;
/** A stored finding bears on the question when it has two of its terms, and this share of their weight. */
const BEARING_SHARE = 0.2;

export interface Adopted {
  finding: StoredFinding;
  page: StoredPage;
  relevance: number;
}

/** Another run's findings, as far as their pages are still stored. */
export async function findingsOf({ pages }: Ports, { findings, sources }: RunRecord): Promise<Adopted[]> {
  const held = await pages.get(findings.map(({ pageId }) => pageId));
  return findings.flatMap((finding) => {
    const page = held.find(({ id }) => id === finding.pageId);
    const relevance = sources.find(({ pageId }) => pageId === finding.pageId)?.relevance ?? 0;
    return page ? { finding, page, relevance } : [];
  });
}

/** Stores findings of earlier runs as this run's own, under a search that needs no work. Its path starts with 0. */
export async function adopt(
  { journal, pages, passages }: Ports,
  { path = '0', goal, reach }: Pick<PlannedSearch, 'goal' | 'reach'> & { path?: string },
  adopted: Adopted[],
): Promise<void> {
  if (adopted.length === 0) return;
  const findings = adopted.map(({ finding: { start, end, claim, support }, page }) => {
    return { pageId: page.id, start, end, claim, context: contextOf(page, { start, end }), support, reused: true };
  });
  const sources = adopted.map(({ page, relevance }) => pages.asSource(page, relevance));
  passages.quote(findings);
  await journal.addSearches([{ path, query: goal, goal, reach }]);
  await journal.finishSearch({ path, status: 'done', findings, sources });
}

/** Adopts the stored findings that bear on the question, and returns their claims. */
export async function recall(ports: Ports, scope: Scope): Promise<string[]> {
  const { knowledge, pages, run } = ports;
  if (run.request.maxAgeDays === 0) return [];
  const query = { text: run.request.query, scope, limit: FINDINGS_RECALLED };
  const recalled = await knowledge.recallFindings(query, pages.since, during(ports, 'research'));
  if (recalled.length === 0) return [];

  const held = await pages.get(recalled.map(({ pageId }) => pageId));
  const usable = held.filter((page) => scope.kind !== 'public' || !pages.isPrivate(page));
  const questionTerms = [...new Set(termsOf(query.text))];
  const weights = await knowledge.termWeights(questionTerms);
  const weightOf = (terms: string[]): number => sum(terms.map((term) => weights.get(term) ?? 0));
  // The few weightiest terms stand for a long question, which no one finding could cover.
  const wholeWeight = weightOf(questionTerms.toSorted((a, b) => weightOf([b]) - weightOf([a])).slice(0, 8));
  const bearing = recalled
    .flatMap((finding) => {
      const page = usable.find(({ id }) => id === finding.pageId);
      const terms = new Set(termsOf(`${finding.claim} ${finding.context}`));
      const shared = questionTerms.filter((term) => terms.has(term));
      const relevance = Math.min(1, weightOf(shared) / wholeWeight);
      const bears = shared.length >= Math.min(2, questionTerms.length) && relevance >= BEARING_SHARE;
      return page && bears && pages.admits(page) ? { finding, page, relevance } : [];
    })
    .slice(0, FINDINGS_REUSED);
  await adopt(ports, { goal: 'What earlier runs found', reach: scope.kind === 'public' ? 'known' : 'given' }, bearing);
  return bearing.map(({ finding }) => finding.claim);
}
