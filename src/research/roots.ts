// Where a run's tree starts: what is known already, the user's own documents, and the plan.
import type { Scope } from '../domain/knowledge.ts';
import type { StoredPage } from '../domain/pages.ts';
import type { Finding, PlannedSearch } from '../domain/run.ts';
import { sum } from '../domain/usage.ts';
import { termsOf } from '../text/terms.ts';
import type { Inquiry } from './inquiry.ts';
import { wholeReading } from './seeds/documents.ts';
import { plant } from './tree.ts';

const FINDINGS_RECALLED = 40;
const FINDINGS_REUSED = 15;
/** A stored finding bears on the question when it has two of its terms, and this share of their weight. */
const BEARING_SHARE = 0.2;

/** Stores findings of earlier runs as this run's own, in a node that needs no work. */
export async function adopt(
  { journal, shelf, reading }: Inquiry,
  goal: string,
  adopted: { finding: Finding; page: StoredPage; relevance: number }[],
): Promise<void> {
  if (adopted.length === 0) return;
  const findings = adopted.map(({ finding: { start, end, claim, context, support }, page }) => {
    return { pageId: page.id, start, end, claim, context, support, reused: true };
  });
  const sources = adopted.map(({ page, relevance }) => {
    return { pageId: page.id, relevance, baseScore: shelf.baseScoreOf(page.url) };
  });
  reading.quote(findings);
  await journal.addSearches([{ path: '0', query: goal, goal, reach: 'given' }]);
  await journal.finishSearch({ path: '0', status: 'done', findings, sources });
}

/** Adopts the stored findings that bear on the question, and returns their claims. */
async function recall(inquiry: Inquiry, scope: Scope): Promise<string[]> {
  const { knowledge, shelf, run, researchContext } = inquiry;
  if (run.request.maxAgeDays === 0) return [];
  const query = { text: run.request.query, scope, limit: FINDINGS_RECALLED };
  const recalled = await knowledge.recallFindings(query, shelf.since, researchContext);
  if (recalled.length === 0) return [];

  const held = await shelf.pages(recalled.map(({ pageId }) => pageId));
  const pages = held.filter((page) => scope.kind !== 'public' || !shelf.isPrivate(page));
  const questionTerms = [...new Set(termsOf(query.text))];
  const weights = await knowledge.termWeights(questionTerms);
  const weightOf = (terms: string[]): number => sum(terms.map((term) => weights.get(term) ?? 0));
  // The few weightiest terms stand for a long question, which no one finding could cover.
  const wholeWeight = weightOf(questionTerms.toSorted((a, b) => weightOf([b]) - weightOf([a])).slice(0, 8));
  const bearing = recalled
    .flatMap((finding) => {
      const page = pages.find(({ id }) => id === finding.pageId);
      const terms = new Set(termsOf(`${finding.claim} ${finding.context}`));
      const shared = questionTerms.filter((term) => terms.has(term));
      const relevance = Math.min(1, weightOf(shared) / wholeWeight);
      const bears = shared.length >= Math.min(2, questionTerms.length) && relevance >= BEARING_SHARE;
      return page && bears && shelf.admits(page) ? { finding, page, relevance } : [];
    })
    .slice(0, FINDINGS_REUSED);
  await adopt(inquiry, 'What earlier runs found', bearing);
  return bearing.map(({ finding }) => finding.claim);
}

/** Recall, then plan: the first level of the tree. */
export async function planRoots(inquiry: Inquiry, breadth: number): Promise<PlannedSearch[]> {
  const { analyst, webSearch, localScope, documentIds, model, run } = inquiry;
  const given = await wholeReading(inquiry, documentIds);
  const searchesStore = run.request.search.includes('knowledge');
  const searchesLocally = searchesStore || (documentIds.length > 0 && !given);
  const searchesWeb = webSearch !== null;
  if (!searchesWeb && !searchesLocally) return given ?? [];

  // The planner of web queries is shown public findings only. With no model and no web, nothing is saved by reuse.
  const recalls = searchesWeb || (searchesStore && model !== null);
  const known = recalls ? await recall(inquiry, searchesWeb ? { kind: 'public' } : localScope) : [];
  const leads = await analyst.plan({ count: breadth, known, searchesWeb });
  return [
    ...(given ?? []),
    ...plant(inquiry, leads, { prefix: '', reach: 'web', count: searchesWeb ? breadth : 0 }),
    ...plant(inquiry, leads, { prefix: searchesWeb ? 'k' : '', reach: 'local', count: searchesLocally ? breadth : 0 }),
  ];
}
