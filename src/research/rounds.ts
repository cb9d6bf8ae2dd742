import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { isBudgetReached, noticeOf } from '../domain/errors.ts';
import type { PlannedSearch, SearchResult } from '../domain/run.ts';
import { investigate, type Round } from './investigate.ts';
import { type Ports, unlessLost } from './ports.ts';

/** A round can be assessed once this share of its searches has ended. */
const QUORUM = 2 / 3;
/** The others then get this share of the time that those took, by effort, and at least this long. */
const GRACE = { low: 0.1, medium: 0.3, high: 1, leastMs: 500 };
/** A table has hundreds. In order, a budget leaves whole rows done and not every cell begun. */
const SEARCHES_AT_ONCE = 12;

/** A run's searches under way. Each is stored as it ends, and a slow one goes on beside the rounds that follow. */
export class Rounds {
  readonly #ports: Ports;
  readonly #halt = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  readonly #inTurn = pLimit(SEARCHES_AT_ONCE);
  #isOutOfBudget = false;
  #isRoundLost = false;

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  get isBusy(): boolean {
    return this.#running.size > 0;
  }

  /** More searches would be wasted: the budget is spent, or all of the last round failed. */
  get isStuck(): boolean {
    return this.#isOutOfBudget || this.#isRoundLost;
  }

  /** Starts the searches in parallel, and returns when enough of them have ended to assess the round. */
  async make(searches: PlannedSearch[], round: Omit<Round, 'halted'>): Promise<void> {
    const started = performance.now();
    const quorum = Math.ceil(searches.length * QUORUM);
    let done = 0;
    let reachQuorum = (): void => {};
    const enough = new Promise<void>((resolve) => {
      reachQuorum = resolve;
    });
    const endings = searches.map(async (search) => {
      const status = await this.#track(this.#inTurn(() => this.#visit(search, round)));
      if (status === 'done' && ++done === quorum) reachQuorum();
    });
    const { run, model } = this.#ports;
    const graceMs = (): number => Math.max(GRACE.leastMs, (performance.now() - started) * GRACE[run.request.effort]);
    // Without a model an assessment takes no time, so there is nothing to overlap.
    const graceOver = model ? [enough.then(() => sleep(graceMs(), undefined, { ref: false }))] : [];
    await Promise.race([Promise.all(endings), ...graceOver]);
    this.#isRoundLost = searches.length > 0 && done === 0;
    if (this.#halt.signal.aborted) await this.finish();
  }

  /** Waits for every search. When one met an error that ends the run, the others store what they have first. */
  async finish(): Promise<void> {
    await Promise.all(this.#running);
    this.#halt.signal.throwIfAborted();
  }

  /** Lets no search start another paid call, and waits for them. */
  async halt(error: unknown): Promise<void> {
    this.#halt.abort(error);
    await Promise.all(this.#running);
  }

  #track<Value>(work: Promise<Value>): Promise<Value | undefined> {
    const tracked = work
      .catch((error: unknown) => void this.#halt.abort(error))
      .finally(() => this.#running.delete(tracked));
    this.#running.add(tracked);
    return tracked;
  }

  async #visit(search: PlannedSearch, round: Omit<Round, 'halted'>): Promise<SearchResult['status']> {
    const ports = this.#ports;
    const { path } = search;
    this.#halt.signal.throwIfAborted();
    const result = await investigate(ports, search, { ...round, halted: this.#halt.signal }).catch(
      unlessLost(ports, (error): SearchResult => {
        return { path, status: isBudgetReached(error) ? 'skipped' : 'failed', error: noticeOf(error) };
      }),
    );
    await ports.journal.finishSearch(result);
    const { status, findings, error } = result;
    ports.context.log.debug({ path, status, findings: findings?.length, error }, 'search ended');
    this.#isOutOfBudget ||= status === 'skipped';
    return status;
  }
}
