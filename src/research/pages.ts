import { baseScore } from '../checks/source-score.ts';
import { costsOneStep } from '../domain/errors.ts';
import type { Execution } from '../domain/execution.ts';
import { allowsDate, allowsUrl, covers, filtersOf, freshSince, isUrl, type SourceFilters } from '../domain/filters.ts';
import { normalUrl } from '../domain/normal-url.ts';
import type { StoredPage } from '../domain/pages.ts';
import { mergePapers, workKeys } from '../domain/papers.ts';
import type { PageReader, SearchHit } from '../domain/providers.ts';
import type { RunSource } from '../domain/run.ts';
import { readAhead } from '../text/sentences.ts';
import type { Budget } from './budget.ts';

/** The pages of one run: which it may read, and one fetch of each at most, however many searches want it. */
export class RunPages {
  readonly filters: SourceFilters;
  /** Anything stored before this is too old to reuse. */
  readonly since: Date;
  /** The pages that web searches have led to. Every web search ranks them all. */
  readonly found = new Map<number, StoredPage>();
  /** Addresses that searches have offered, and what became of them. They tell why a run found little. */
  readonly offered = new Map<string, 'admitted' | 'wrong date' | 'refused'>();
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

  asSource({ id, url }: StoredPage, relevance: number): RunSource {
    return { pageId: id, relevance, baseScore: this.#baseScoreOf(url) };
  }

  /** Its text must not reach a prompt that writes web queries. */
  isPrivate({ owner, url }: StoredPage): boolean {
    return owner !== null || this.#execution.isIntranet(url);
  }

  /** Whether the filters and the quality threshold let this run use a source. */
  admits(source: { url: string; publishedAt: string | null }): boolean {
    const ruling = this.#ruleOn(source);
    this.offered.set(source.url, ruling);
    return ruling === 'admitted';
  }

  /** The stored page if it is fresh enough, or else a new fetch. A page that cannot be read is a warning, and throws. */
  read(url: string, reader: PageReader, hit?: SearchHit): Promise<StoredPage> {
    const address = url.replace(/#.*/s, '');
    // One paper is read once, at whichever of its addresses came first.
    const keys = workKeys({ title: '', ...hit, url: address });
    const [begun] = keys.flatMap((key) => this.#fetches.get(key) ?? []);
    const fetch = begun ?? this.#fetch(address, reader, hit);
    for (const key of keys) this.#fetches.set(key, fetch);
    return fetch;
  }

  /** Reads a hit into `found`, unless its date, which may be known only now, rules it out. */
  async readHit(hit: SearchHit): Promise<void> {
    const page = await this.read(hit.url, this.#execution.hitReader, hit);
    if (this.admits(page)) this.found.set(page.id, page);
  }

  /** By id, in the order asked. A page that has been forgotten meanwhile is left out. */
  async get(ids: number[]): Promise<StoredPage[]> {
    const distinct = [...new Set(ids)];
    const missing = distinct.filter((id) => !this.#pages.has(id));
    if (missing.length > 0) {
      for (const page of await this.#execution.knowledge.getPages(missing)) await this.#hold(page);
    }
    return distinct.flatMap((id) => this.#pages.get(id) ?? []);
  }

  /** Gives up on pages that are still loading. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#fetches.values());
  }

  async #hold(page: StoredPage): Promise<void> {
    await readAhead(page);
    this.#pages.set(page.id, page);
  }

  #baseScoreOf(url: string): number {
    return baseScore(url, this.#execution.popularityOf(url));
  }

  #ruleOn({ url, publishedAt }: { url: string; publishedAt: string | null }): 'admitted' | 'wrong date' | 'refused' {
    const { run, qualityThreshold } = this.#execution;
    const byDate = allowsDate(this.filters, publishedAt, new Date()) ? 'admitted' : 'wrong date';
    if (!isUrl(url)) return byDate;
    const names = (entries: string[]): boolean => entries.some((entry) => covers(entry, url));
    if (names(run.request.from.filter(isUrl))) return 'admitted';
    const score = this.#baseScoreOf(url);
    const goodEnough = (score > 0 && score >= qualityThreshold) || names(this.filters.allow);
    return goodEnough && allowsUrl(this.filters, url) ? byDate : 'refused';
  }

  async #fetch(url: string, reader: PageReader, hit: SearchHit | undefined): Promise<StoredPage> {
    const { knowledge, context, run, exclusively } = this.#execution;
    const signal = AbortSignal.any([context.signal, this.#closing.signal, this.#budget.deadline('research')]);

    const fetchAnew = async (): Promise<StoredPage> => {
      this.#budget.takePage();
      const fresh = run.request.maxAgeDays < 2 || run.request.recency === 'hour' || run.request.recency === 'day';
      const read = await reader.read(url, { fresh, hit }, { ...context, signal }).catch((error: unknown) => {
        if (costsOneStep(error)) {
          const message = error.message.includes(url) ? error.message : `${url}: ${error.message}`;
          context.warn({ code: 'page-unreadable', message });
        }
        throw error;
      });
      const dated = { ...read, publishedAt: read.publishedAt ?? hit?.publishedAt ?? null };
      return (await knowledge.savePages([dated], null))[0] as StoredPage;
    };
    const reuse = async (held: StoredPage): Promise<StoredPage> => {
      if (held.fetchedAt < run.createdAt) {
        context.spend({ kind: 'page-reused', provider: 'knowledge', item: 'pages', quantity: 1, usd: 0 });
      }
      const isNews = hit?.paper && (!held.paper || (hit.paper.retracted && !held.paper.retracted));
      if (!isNews) return held;
      return (
        await knowledge.savePages([{ ...held, paper: mergePapers(held.paper, hit.paper) }], null)
      )[0] as StoredPage;
    };
    const page = await exclusively(`page ${normalUrl(url)}`, signal, async () => {
      const held = await knowledge.findPage(url, this.since);
      return held ? reuse(held) : fetchAnew();
    });
    await this.#hold(page);
    // Its own metadata may show it to be a paper that the run has already.
    const [, ...paperKeys] = workKeys(page);
    const twin = [...this.found.values()].find((other) => workKeys(other).some((key) => paperKeys.includes(key)));
    return (hit && twin) || page;
  }
}
