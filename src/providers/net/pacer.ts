import { setTimeout as delay } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf } from '../../domain/errors.ts';
import type { CallContext, Logger, SharedWaits } from '../../domain/providers.ts';
import { SETBACKS } from './failures.ts';

export interface Pace {
  /** Who is being waited for, as users are told. */
  name: string;
  /** The most calls at once. Rate limits lower it for a while. */
  concurrency: number;
  /** The least time between the starts of two calls, across all workers. */
  intervalMs?: number;
}

/** What other workers were told is read this often, in the background. */
const POLL_MS = 1000;
/** An older reading is not trusted, so a call waits for a new one, but no longer than `READ_MS`. */
const STALE_MS = 5000;
const READ_MS = 3000;
const SUCCESSES_PER_SLOT = 4;
const FORGET_REFUSALS_MS = 120_000;
const SHORTEST_ANNOUNCED_MS = 1000;

/** Rejects with the signal's reason as soon as it fires, whatever the promise does. */
export function abortable<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export const sleep = (ms: number, signal: AbortSignal): Promise<void> =>
  abortable(delay(ms, undefined, { signal }), signal);

const RATE_LIMITED = SETBACKS['rate-limit'].because;

const spacedBy = (intervalMs: number): string => `it allows one request every ${intervalMs / 1000} s`;

function announce(context: CallContext, on: string, untilMs: number, reason: string): void {
  if (untilMs - Date.now() < SHORTEST_ANNOUNCED_MS) return;
  context.waiting?.({ on, until: new Date(untilMs).toISOString(), reason });
}

/**
 * The result of `work`, or undefined as soon as it is told to wait longer than `patienceMs`.
 * Only a call that is not in flight is told to wait, so nothing that was paid for is dropped.
 */
export async function unlessHeld<Value>(
  patienceMs: number,
  context: CallContext,
  work: (context: CallContext) => Promise<Value>,
): Promise<Value | undefined> {
  const held = new AbortController();
  const waiting: CallContext['waiting'] = (wait) =>
    Date.parse(wait.until) - Date.now() > patienceMs ? held.abort() : context.waiting?.(wait);
  try {
    return await work({ ...context, signal: AbortSignal.any([context.signal, held.signal]), waiting });
  } catch (error) {
    if (held.signal.aborted && error === held.signal.reason) return undefined;
    throw error;
  }
}

/** Decides when each call to one rate-limited thing may start. A slot is held for one try, never across retries. */
export class Pacer {
  /** Starts as the pace's own. A site may ask for more. */
  intervalMs: number;
  readonly #key: string;
  readonly #pace: Pace;
  readonly #waits: SharedWaits;
  readonly #log: Logger;
  readonly #limit: LimitFunction;
  /** The calls that have not been sent yet. */
  readonly #queued = new Set<{ context: CallContext }>();
  #inFlight = 0;
  #successes = 0;
  #closedUntil = 0;
  #closedBecause: string = RATE_LIMITED;
  #reading: { at: number; done: Promise<unknown> } = { at: 0, done: Promise.resolve() };
  #lastRefusal = 0;
  #firstRefusal: number | undefined;
  #hasSucceeded = false;

  constructor(key: string, pace: Pace, { waits, log }: { waits: SharedWaits; log: Logger }) {
    this.#key = key;
    this.#pace = pace;
    this.intervalMs = pace.intervalMs ?? 0;
    this.#waits = waits;
    this.#log = log;
    this.#limit = pLimit(pace.concurrency);
  }

  get hasSucceeded(): boolean {
    return this.#hasSucceeded;
  }

  /** For how long every answer has been a refusal. */
  get refusedForMs(): number {
    return this.#firstRefusal === undefined ? 0 : Date.now() - this.#firstRefusal;
  }

  /** Runs `send` once a slot is free and every stated wait is over. */
  run<Value>(send: () => Promise<Value>, context: CallContext): Promise<Value> {
    const { signal } = context;
    if (Date.now() - this.#lastRefusal > FORGET_REFUSALS_MS + Math.max(0, this.#closedUntil - this.#lastRefusal)) {
      this.#limit.concurrency = this.#pace.concurrency;
      this.#firstRefusal = undefined;
    }
    const call = { context };
    this.#queued.add(call);
    announce(context, this.#pace.name, this.#closedUntil, this.#closedBecause);
    const turn = this.#limit(async () => {
      await this.#waitForTurn(call);
      this.#inFlight++;
      try {
        const value = await send();
        this.#speedUp();
        return value;
      } finally {
        this.#inFlight--;
      }
    });
    return abortable(turn, signal).finally(() => this.#queued.delete(call));
  }

  /** One call's pause before its next try. */
  backOff(waitMs: number, reason: string, context: CallContext): Promise<void> {
    announce(context, this.#pace.name, Date.now() + waitMs, reason);
    return sleep(waitMs, context.signal);
  }

  /**
   * Call from inside `send` when the service says that it is crowded. The calls still in flight are those that it
   * took, so a burst of refusals brings the limit down to exactly their number.
   */
  slowDown(): void {
    this.#lastRefusal = Date.now();
    this.#firstRefusal ??= this.#lastRefusal;
    this.#successes = 0;
    const { concurrency } = this.#limit;
    this.#limit.concurrency = Math.min(concurrency, Math.max(this.#inFlight - 1, Math.ceil(concurrency / 2)));
  }

  /** No call starts for this long, in this worker or in any other on the same database. */
  hold(waitMs: number, reason: string): void {
    if (Date.now() + waitMs <= this.#closedUntil) return;
    this.#close(waitMs, reason);
    this.#waits.extend(this.#key, Math.ceil(waitMs)).catch((error) => this.#logUnshared(error));
  }

  #close(waitMs: number, reason: string): void {
    this.#closedUntil = Date.now() + waitMs;
    this.#closedBecause = reason;
    for (const { context } of this.#queued) announce(context, this.#pace.name, this.#closedUntil, reason);
  }

  #speedUp(): void {
    this.#hasSucceeded = true;
    this.#firstRefusal = undefined;
    if (++this.#successes % SUCCESSES_PER_SLOT > 0) return;
    this.#limit.concurrency = Math.min(this.#pace.concurrency, this.#limit.concurrency + 1);
  }

  async #waitForTurn(call: { context: CallContext }): Promise<void> {
    const { signal } = call.context;
    for (;;) {
      signal.throwIfAborted();
      await this.#readSharedWait();
      signal.throwIfAborted();
      const waitMs = this.#closedUntil - Date.now();
      if (waitMs <= 0) break;
      await sleep(waitMs, signal);
    }
    this.#queued.delete(call);
    if (this.intervalMs) this.hold(this.intervalMs, spacedBy(this.intervalMs));
  }

  #readSharedWait(): Promise<unknown> {
    const at = Date.now();
    const age = at - this.#reading.at;
    if (age >= POLL_MS) {
      const read = this.#waits.remaining(this.#key).then(
        (remainingMs) => {
          if (remainingMs <= 0 || Date.now() + remainingMs <= this.#closedUntil) return;
          this.#close(remainingMs, remainingMs <= this.intervalMs ? spacedBy(this.intervalMs) : RATE_LIMITED);
        },
        (error) => this.#logUnshared(error),
      );
      const isStale = age >= (this.#pace.intervalMs ?? STALE_MS);
      const done = isStale ? Promise.race([read, delay(READ_MS, undefined, { ref: false })]) : this.#reading.done;
      this.#reading = { at, done };
    }
    return this.#reading.done;
  }

  #logUnshared(error: unknown): void {
    this.#log.warn({ key: this.#key, reason: messageOf(error) }, 'Could not share a wait with other workers');
  }
}
