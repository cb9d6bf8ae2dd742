import { costsOneStep } from '../domain/errors.ts';
import { isUrl } from '../domain/filters.ts';
import type { PageSpan } from '../domain/pages.ts';
import type { SearchHit, SearchProvider } from '../domain/providers.ts';
import type { PlannedSearch } from '../domain/run.ts';
import type { RankedPassage } from './analyst.ts';
import { BUDGET_REACHED } from './budget.ts';
import type { Inquiry } from './inquiry.ts';
import { readHits } from './stragglers.ts';

/** Ten hits cost what five do, and leave spares for those that the filters remove. */
const HITS_ASKED = 10;
const PAGES_READ = 5;
const PASSAGES_RECALLED = 30;

export interface Gathered {
  passages: RankedPassage[];
  /** Set when a budget kept some of the node's pages from being fetched. */
  cutShortBy?: Error;
}

async function search(inquiry: Inquiry, provider: SearchProvider, text: string): Promise<SearchHit[]> {
  const { knowledge, shelf, run, researchContext } = inquiry;
  const query = { text, limit: HITS_ASKED, mode: run.request.mode, filters: shelf.filters };
  const stored = await knowledge.findSearch(provider.name, query, shelf.since);
  if (stored) return stored;
  inquiry.budget.assertResearchGoesOn();
  let whole = true;
  const hits = await provider.search(query, {
    ...researchContext,
    warn: (warning) => {
      whole = false;
      researchContext.warn(warning);
    },
  });
  // A provider that failed beside others must be asked again next time.
  if (whole && hits.length > 0) await knowledge.saveSearch(provider.name, query, hits);
  return hits;
}

async function fromWeb(inquiry: Inquiry, provider: SearchProvider, node: PlannedSearch): Promise<Gathered> {
  const hits = await search(inquiry, provider, node.query);
  const admitted = hits.filter((hit) => isUrl(hit.url) && URL.canParse(hit.url) && inquiry.shelf.admits(hit));
  inquiry.tally.hits += hits.length;
  const wanted = admitted.slice(0, PAGES_READ).filter(({ url }) => !inquiry.settledUrls.has(url));
  inquiry.tally.admitted += Math.min(PAGES_READ, admitted.length);
  const { pages, errors } = await readHits(inquiry, wanted);

  const stepErrors = errors.map((error) => {
    if (!costsOneStep(error)) throw error;
    return error;
  });
  const cutShortBy = stepErrors.find(({ code }) => code === BUDGET_REACHED);
  const worthRetrying = cutShortBy ?? stepErrors.find(({ kind }) => kind === 'transient');
  if (pages.length === 0 && worthRetrying) throw worthRetrying;
  return { passages: await inquiry.reading.rank(node, [...pages, ...inquiry.latePages.splice(0)]), cutShortBy };
}

async function withPages(inquiry: Inquiry, spans: (PageSpan & { score?: number })[]): Promise<RankedPassage[]> {
  const pages = await inquiry.shelf.pages(spans.map(({ pageId }) => pageId));
  const best = spans[0]?.score || 1;
  return spans.flatMap(({ pageId, start, end, score = 1 }) => {
    const page = pages.find(({ id }) => id === pageId);
    return page ? { page, start, end, score: score / best } : [];
  });
}

async function fromStore(inquiry: Inquiry, { query }: PlannedSearch): Promise<Gathered> {
  const { knowledge, localScope: scope, shelf, researchContext } = inquiry;
  const { allow, deny, recency, after, before } = shelf.filters;
  const isFiltered = allow.length + deny.length > 0 || Boolean(recency ?? after ?? before);
  const limit = PASSAGES_RECALLED * (isFiltered ? 5 : 1);
  const recalled = await knowledge.recallPassages({ text: query, scope, limit }, researchContext);
  const admitted = (await withPages(inquiry, recalled)).filter(({ page }) => shelf.admits(page));
  inquiry.tally.hits += recalled.length;
  inquiry.tally.admitted += admitted.length;
  return { passages: admitted.filter(({ page }) => !inquiry.settledUrls.has(page.url)).slice(0, PASSAGES_RECALLED) };
}

/** Search and read: the passages that a node may draw on, scored against its query. */
export async function gather(inquiry: Inquiry, node: PlannedSearch): Promise<Gathered> {
  if (node.reach === 'given') return { passages: await withPages(inquiry, node.passages ?? []) };
  if (node.reach === 'web' && inquiry.webSearch) return fromWeb(inquiry, inquiry.webSearch, node);
  return fromStore(inquiry, node);
}
