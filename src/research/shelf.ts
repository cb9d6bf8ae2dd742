import { baseScore } from '../checks/source-score.ts';
import { costsOneStep } from '../domain/errors.ts';
import type { Execution } from '../domain/execution.ts';
import { allowsDate, allowsUrl, covers, filtersOf, freshSince, isUrl, type SourceFilters } from '../domain/filters.ts';
import type { StoredPage } from '../domain/pages.ts';
import type { PageReader } from '../domain/providers.ts';
import { BUDGET_REACHED, type Budget } from './budget.ts';

/** The pages of one run: which it may read, and one fetch of each at most, however many nodes want it. */
export class Shelf {
  readonly filters: SourceFilters;
  /** Anything stored before this is too old to reuse. */
  readonly since: Date;
  readonly #execution: Execution;
  readonly #budget: Budget;
  readonly #fetches = new Map<string, Promise<StoredPage>>();
  readonly #pages = new Map<number, StoredPage>();
  readonly #closing = new AbortController();

  constructor(execution: Execution, budget: Budget) {
    const { request, createdAt } = execution.run;
    this.#execution = execution;
    this.#budget = budget;
    this.filters = filtersOf(request);
    // From the run's start, so that a continued run never pays again for what it fetched itself.
    this.since = freshSince(request, new Date(createdAt));
  }

  baseScoreOf(url: string): number {
    return baseScore(url, this.#execution.popularityOf(url));
  }

  /** Its text must not reach a prompt that writes web queries. */
  isPrivate({ owner, url }: StoredPage): boolean {
    return owner !== null || this.#execution.isIntranet(url);
  }

  /** Whether the filters and the quality threshold let this run use a source. */
  admits({ url, publishedAt }: { url: string; publishedAt: string | null }): boolean {
    const { run, qualityThreshold } = this.#execution;
    if (!isUrl(url)) return allowsDate(this.filters, publishedAt, new Date());
    const names = (entries: string[]): boolean => entries.some((entry) => covers(entry, url));
    if (names(run.request.from.filter(isUrl))) return true;
    const score = this.baseScoreOf(url);
    const goodEnough = (score > 0 && score >= qualityThreshold) || names(this.filters.allow);
    return goodEnough && allowsUrl(this.filters, url) && allowsDate(this.filters, publishedAt, new Date());
  }

  /** The stored page if it is fresh enough, or else a new fetch. A page that cannot be read is a warning, and throws. */
  read(url: string, reader: PageReader, publishedAt: string | null = null): Promise<StoredPage> {
    const address = url.replace(/#.*/s, '');
    const fetch = this.#fetches.get(address) ?? this.#fetch(address, reader, publishedAt);
    this.#fetches.set(address, fetch);
    return fetch;
  }

  /** By id, in the order asked. A page that has been forgotten meanwhile is left out. */
  async pages(ids: number[]): Promise<StoredPage[]> {
    const distinct = [...new Set(ids)];
    const missing = distinct.filter((id) => !this.#pages.has(id));
    if (missing.length > 0) {
      for (const page of await this.#execution.knowledge.getPages(missing)) this.#pages.set(page.id, page);
    }
    return distinct.flatMap((id) => this.#pages.get(id) ?? []);
  }

  /** Gives up on pages that are still loading. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#fetches.values());
  }

  async #fetch(url: string, reader: PageReader, publishedAt: string | null): Promise<StoredPage> {
    const { knowledge, context, run } = this.#execution;
    let page = await knowledge.findPage(url, this.since);
    if (!page) {
      this.#budget.takePage();
      const signal = AbortSignal.any([context.signal, this.#closing.signal, this.#budget.deadline('research')]);
      const fresh = run.request.maxAgeDays < 2 || run.request.recency === 'hour' || run.request.recency === 'day';
      const read = await reader.read(url, { fresh }, { ...context, signal }).catch((error: unknown) => {
        if (costsOneStep(error) && error.code !== BUDGET_REACHED) {
          const message = error.message.includes(url) ? error.message : `${url}: ${error.message}`;
          context.warn({ code: 'page-unreadable', message });
        }
        throw error;
      });
      const dated = { ...read, publishedAt: read.publishedAt ?? publishedAt };
      [page] = (await knowledge.savePages([dated], null)) as [StoredPage];
    } else if (page.fetchedAt < run.createdAt) {
      context.spend({ kind: 'page-reused', provider: 'knowledge', item: 'pages', quantity: 1, usd: 0 });
    }
    this.#pages.set(page.id, page);
    return page;
  }
}
