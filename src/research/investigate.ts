// One search: search → read → rank → note.

import { isBudgetReached, noticeOf, type ResearchError } from '../domain/errors.ts';
import { isUrl } from '../domain/filters.ts';
import type { Scope } from '../domain/knowledge.ts';
import type { PageSpan, StoredPage } from '../domain/pages.ts';
import type { Plan } from '../domain/plan.ts';
import type { SearchHit, SearchProvider, SearchQuery } from '../domain/providers.ts';
import type { PlannedSearch, SearchResult } from '../domain/run.ts';
import { searchPrices } from '../domain/search-prices.ts';
import { sum } from '../domain/usage.ts';
import { searchIdentity } from '../text/search-identity.ts';
import { findingOf } from './findings.ts';
import { keepOffers } from './offers.ts';
import type { Excerpt, RankedPassage } from './passages.ts';
import { publicQuestions } from './plan.ts';
import { during, type Ports, type SearchPorts, unlessLost } from './ports.ts';
import type { Seed } from './seeds/seed.ts';

/** Ten hits cost what five do, and leave spares for those that the filters remove. */
const HITS_ASKED = 10;
const PASSAGES_RECALLED = 30;

export interface Round {
  plan: Plan;
  passesOver?: Seed['passesOver'];
  /** Fires when another search has met an error that ends the run. No paid call starts after that. */
  halted: AbortSignal;
}

interface Gathered {
  excerpts: Excerpt[];
  /** The pages that it ranked, whether or not anything of them is read. */
  ranked: StoredPage[];
  /** Set when a budget kept some of its pages from being fetched. */
  cutShortBy?: ResearchError;
}

export const scopeOf = ({ run, documentIds }: SearchPorts): Scope =>
  run.request.search.includes('knowledge')
    ? { kind: 'owner', owner: run.owner }
    : { kind: 'pages', pageIds: documentIds };

export const webQuery = ({ run, pages }: SearchPorts, text: string): SearchQuery => ({
  text,
  limit: HITS_ASKED,
  mode: run.request.mode,
  filters: pages.filters,
});

export function hitsOf(ports: SearchPorts, provider: SearchProvider, text: string): Promise<SearchHit[]> {
  const { knowledge, pages, budget, run } = ports;
  const context = during(ports, 'research');
  const query = webQuery(ports, text);
  const key = JSON.stringify(['search', provider.name, searchIdentity(text), query.mode, query.filters]);
  return ports.exclusively(key, context.signal, async () => {
    const stored = await knowledge.findSearch(provider.name, query, pages.since);
    if (stored) return stored;
    let whole = true;
    const warn: typeof context.warn = (warning) => {
      whole = false;
      context.warn(warning);
    };
    const usd = sum(searchPrices(run.request.search, provider).map((price) => price.usd));
    const hits = await budget.search(usd, () => provider.search(query, { ...context, warn }));
    // A provider that failed beside others must be asked again next time.
    if (whole && hits.length > 0) await knowledge.saveSearch(provider.name, query, hits);
    return hits;
  });
}

/** Reads a search's first hits, and scores every passage of the web pages that the run holds. */
export async function searchWeb(
  ports: SearchPorts,
  provider: SearchProvider,
  search: PlannedSearch,
  round: Pick<Round, 'passesOver'>,
  hitsRead: number,
): Promise<Omit<Gathered, 'excerpts'> & { scored: RankedPassage[] }> {
  const { pages, passages, run } = ports;
  const hits = await hitsOf(ports, provider, search.query);
  await keepOffers(ports, search, hits);
  const admitted = hits.filter((hit) => isUrl(hit.url) && URL.canParse(hit.url) && pages.admits(hit));
  const wanted = admitted.slice(0, hitsRead).filter((hit) => !round.passesOver?.(hit));
  const reads = await Promise.allSettled(wanted.map((hit) => pages.readHit(hit)));
  const reasons = reads.flatMap((read) => (read.status === 'rejected' ? [read.reason] : []));
  const errors = reasons.map(unlessLost(ports, (error) => error));
  const cutShortBy = errors.find(isBudgetReached);
  const worthRetrying = cutShortBy ?? errors.find(({ kind }) => kind === 'transient');
  if (errors.length === wanted.length && worthRetrying) throw worthRetrying;

  // Its own hits come first, for when no passage has a word of the query.
  const urls = wanted.map(({ url }) => url);
  const place = ({ url }: StoredPage): number => (urls.includes(url) ? urls.indexOf(url) : urls.length);
  const ranked = [...pages.found.values()].sort((a, b) => place(a) - place(b) || a.url.localeCompare(b.url));
  const scored = await passages.rank({ query: search.query, purpose: `${search.goal} ${run.request.query}` }, ranked);
  return { scored, ranked, cutShortBy };
}

async function withPages({ pages }: SearchPorts, spans: (PageSpan & { score?: number })[]): Promise<RankedPassage[]> {
  const held = await pages.get(spans.map(({ pageId }) => pageId));
  const best = spans[0]?.score || 1;
  return spans.flatMap(({ pageId, start, end, score = 1 }) => {
    const page = held.find(({ id }) => id === pageId);
    return page ? { page, start, end, score: score / best } : [];
  });
}

/** The best stored passages that the filters admit, best first. */
export async function searchStore(
  ports: SearchPorts,
  search: PlannedSearch,
  passesOver: Round['passesOver'],
  limit: number,
): Promise<RankedPassage[]> {
  const { knowledge, pages } = ports;
  const { allow, deny, recency, after, before } = pages.filters;
  const isFiltered = allow.length + deny.length > 0 || Boolean(recency ?? after ?? before);
  const pageIds = search.passages?.map(({ pageId }) => pageId);
  const scope: Scope = pageIds ? { kind: 'pages', pageIds } : scopeOf(ports);
  const query = { text: search.query, scope, limit: limit * (isFiltered ? 5 : 1) };
  const recalled = await withPages(ports, await knowledge.recallPassages(query, during(ports, 'research')));
  if (scope.kind === 'owner') await keepOffers(ports, search, [...new Set(recalled.map(({ page }) => page))]);
  return recalled.filter(({ page }) => pages.admits(page) && !passesOver?.(page)).slice(0, limit);
}

async function gather(ports: Ports, search: PlannedSearch, round: Round): Promise<Gathered> {
  const { webSearch, pages, passages, analyst } = ports;
  if (search.reach === 'web' && webSearch) {
    const { scored, ...rest } = await searchWeb(ports, webSearch, search, round, analyst.reading.pages);
    return { ...rest, excerpts: passages.choose(scored, analyst.reading) };
  }
  if (search.reach === 'web' || search.reach === 'local') {
    const excerpts = passages.choose(
      await searchStore(ports, search, round.passesOver, PASSAGES_RECALLED),
      analyst.reading,
    );
    const pageIds = search.passages?.map(({ pageId }) => pageId) ?? excerpts.map(({ page }) => page.id);
    return { excerpts, ranked: await pages.get(pageIds) };
  }
  const given = await withPages(ports, search.passages ?? []);
  return { excerpts: passages.take(given), ranked: [...new Set(given.map(({ page }) => page))] };
}

export async function investigate(ports: Ports, search: PlannedSearch, round: Round): Promise<SearchResult> {
  const { analyst, pages, passages, run } = ports;
  const { excerpts, ranked, cutShortBy } = await gather(ports, search, round);
  round.halted.throwIfAborted();

  // What a web search notes of public pages goes on to write web queries, so that prompt sees nothing private.
  const mustStayPublic = ({ page }: Excerpt): boolean => search.reach === 'web' && !pages.isPrivate(page);
  const requests = [
    { search, isPublic: true, excerpts: excerpts.filter(mustStayPublic), questions: publicQuestions(round.plan) },
    {
      search,
      isPublic: false,
      excerpts: excerpts.filter((one) => !mustStayPublic(one)),
      questions: round.plan.questions,
    },
  ].filter((request) => request.excerpts.length > 0);
  const taken = await Promise.all(requests.map((request) => analyst.note(request)));

  const noted = taken.flatMap(({ notes }) => notes).map((note) => findingOf(note, run.request.query));
  const relevance = new Map(taken.flatMap((notes) => [...notes.relevance]));
  return {
    path: search.path,
    ...(cutShortBy ? { status: 'skipped', error: noticeOf(cutShortBy) } : { status: 'done' }),
    findings: passages.quote(noted),
    sources: ranked.map((page) => pages.asSource(page, relevance.get(page.id) ?? 0)),
    repaired: noted.filter(({ isRepaired }) => isRepaired).length + sum(taken.map(({ groundless }) => groundless)),
  };
}
