// The one way out to a provider: every call is paced, given a deadline, and tried again when that can help.
import { createHash } from 'node:crypto';
import type { z } from 'zod';
import { messageOf, ResearchError } from '../../domain/errors.ts';
import { lazy } from '../../domain/lazy.ts';
import type { CallContext, Logger, SharedWaits } from '../../domain/providers.ts';
import type { ProxySettings } from '../settings.ts';
import { ConnectionFailure, explainFailure, quotaSpent, Refusal, SETBACKS, type Service, Setback } from './failures.ts';
import { type Fetch, proxiedFetch } from './http.ts';
import { abortable, type Pace, Pacer } from './pacer.ts';

export interface RetryPolicy {
  /** For server errors and broken connections. Rate limits use up no tries. */
  tries: number;
  firstBackoffMs: number;
  longestBackoffMs: number;
  /** A rate limit that would last longer than this is a spent quota. */
  patienceMs: number;
  /** For one try. */
  deadlineMs: number;
}

const USUAL_POLICY: RetryPolicy = {
  tries: 12,
  firstBackoffMs: 200,
  longestBackoffMs: 8000,
  patienceMs: 600_000,
  deadlineMs: 30_000,
};
/** A try that times out is slow and may be billed, and a service that has never answered is likely not there. */
const FEW_TRIES = 3;

/** One part of a service that has a rate limit of its own, such as a model. */
export interface Lane extends Service, Pace, Partial<RetryPolicy> {
  lane: string;
}

export interface JsonRequest {
  url: string;
  headers: Record<string, string>;
  /** Makes it a POST. */
  body?: object;
}

/** Makes one try through the `fetch` that it is given, or else under the signal, and parses the reply. */
type Send<Value> = (fetch: Fetch, signal: AbortSignal) => Promise<Value>;

export interface Network {
  /** One call to an API that needs no SDK. */
  json<Reply>(lane: Lane, context: CallContext, request: JsonRequest, schema: z.ZodType<Reply>): Promise<Reply>;
  call<Value>(lane: Lane, context: CallContext, send: Send<Value>): Promise<Value>;
  /** The proxied `fetch` alone, for a library that signs in by itself. */
  loadFetch(): Promise<Fetch>;
}

export interface NetworkOptions {
  waits: SharedWaits;
  log: Logger;
  /** Overrides every provider's own policy. */
  policy?: Partial<RetryPolicy>;
}

/**
 * SDKs wrap errors each in their own way, and some drop the headers. So the `fetch` that they are given notes what
 * went wrong, and that note is used in place of their error.
 */
async function tryOnce<Value>(
  lane: Lane,
  { fetch, signal, deadlineMs }: { fetch: Fetch; signal: AbortSignal; deadlineMs: number },
  send: Send<Value>,
): Promise<Value> {
  const deadline = new AbortController();
  const late = (): void =>
    deadline.abort(new Setback('timeout', `${lane.name} did not answer in ${deadlineMs / 1000} s.`));
  const timer = setTimeout(late, deadlineMs);
  const either = AbortSignal.any([signal, deadline.signal]);
  let wasSent = false;
  let noted: Error | undefined;
  // Some services repeat the key in their reason. It is hidden first, or cutting the reason short would leave part of it.
  const { apiKey = '' } = lane;
  const hideKey = (text: string): string => (apiKey.length >= 8 ? text.replaceAll(apiKey, '[key]') : text);

  const notingFetch: Fetch = async (url, init) => {
    // A key that no header can hold fails here, as a bad setting rather than a lost connection.
    const headers = [...new Headers(init?.headers)];
    wasSent = true;
    try {
      const response = await fetch(url, { ...init, headers, signal: either });
      const body = await response.text();
      if (response.ok) return new Response(body, { headers: [...response.headers] });
      noted = new Refusal(response.status, hideKey(body), response.headers.get('retry-after'));
    } catch (error) {
      noted = new ConnectionFailure(error);
    }
    throw noted;
  };

  try {
    return await abortable(send(notingFetch, either), either);
  } catch (error) {
    either.throwIfAborted();
    const fix = `Check ${[lane.keySetting, lane.model?.setting].filter(Boolean).join(' and ') || lane.urlSetting}.`;
    const failure =
      wasSent || error instanceof ResearchError
        ? explainFailure(lane, noted ?? error)
        : new ResearchError('fatal', 'bad-setting', `Could not call ${lane.name} (${messageOf(error)}). ${fix}`);
    failure.message = hideKey(failure.message);
    throw failure;
  } finally {
    clearTimeout(timer);
  }
}

/** Between half and all of a wait that doubles up to its cap. */
const backoffMs = (policy: RetryPolicy, failures: number): number =>
  Math.min(policy.longestBackoffMs, policy.firstBackoffMs * 2 ** (failures - 1)) * (0.5 + Math.random() / 2);

/** The error to give up with after `count` setbacks of this one's reason, if it is time to. */
function finalError(setback: Setback, count: number, policy: RetryPolicy & Lane, pacer: Pacer): Error | undefined {
  const { reason, message, waitMs = 0 } = setback;
  if (waitMs + (reason === 'rate-limit' ? pacer.refusedForMs : 0) > policy.patienceMs) {
    const when = waitMs ? `in ${Math.ceil(waitMs / 60_000)} min` : 'later';
    return quotaSpent(`${message.replace(/\.?$/, '.')} The limit is not lifting soon: try again ${when}.`);
  }
  if (reason === 'rate-limit') return undefined;
  const isAbsent = reason === 'connection' && !pacer.hasSucceeded;
  const isBrief = isAbsent || reason === 'timeout' || (reason === 'busy' && policy.model?.hasStandIn);
  const tries = isBrief ? Math.min(FEW_TRIES, policy.tries) : policy.tries;
  if (count < tries) return undefined;
  return new ResearchError(isAbsent ? 'fatal' : 'transient', setback.code, `${message} (${count} tries)`);
}

export function createNetwork(proxy: ProxySettings | undefined, options: NetworkOptions): Network {
  const loadFetch = lazy(() => proxiedFetch(proxy));
  const pacers = new Map<string, Pacer>();

  function pacerOf(lane: Lane): Pacer {
    // Limits belong to an account, and workers on one database may hold different keys.
    const account = createHash('sha256').update(`${lane.baseUrl} ${lane.apiKey}`).digest('hex').slice(0, 12);
    const key = `${lane.name}:${lane.lane}:${account}`;
    const name = lane.model ? `${lane.name} (${lane.model.name})` : lane.name;
    const pacer = pacers.get(key) ?? new Pacer(key, { ...lane, name }, options);
    pacers.set(key, pacer);
    return pacer;
  }

  async function call<Value>(lane: Lane, context: CallContext, send: Send<Value>): Promise<Value> {
    const { signal, log } = context;
    const policy = { ...USUAL_POLICY, ...lane, ...options.policy };
    const pacer = pacerOf(lane);
    const fetch = await loadFetch();
    const counts = { 'rate-limit': 0, busy: 0, timeout: 0, server: 0, connection: 0 };

    // The pacer hears of a setback before the slot is freed, or the next call would run into it too.
    const pacedTry = (): Promise<Value> =>
      tryOnce(lane, { fetch, signal, deadlineMs: policy.deadlineMs }, send).catch((error: unknown) => {
        if (!(error instanceof Setback)) throw error;
        const { reason, waitMs } = error;
        if (reason === 'rate-limit' || reason === 'busy' || reason === 'timeout') pacer.slowDown();
        if (reason === 'rate-limit' && waitMs && waitMs <= policy.patienceMs)
          pacer.hold(waitMs, SETBACKS[reason].because);
        throw error;
      });

    for (;;) {
      try {
        return await pacer.run(pacedTry, context);
      } catch (error) {
        if (!(error instanceof Setback)) throw error;
        const count = ++counts[error.reason];
        const final = finalError(error, count, policy, pacer);
        if (final) throw final;
        const waitMs = Math.round(error.waitMs ?? backoffMs(policy, count));
        log.info({ provider: lane.name, lane: lane.lane, waitMs, reason: error.message }, 'Waiting to try again');
        await pacer.backOff(waitMs, SETBACKS[error.reason].because, context);
      }
    }
  }

  const json: Network['json'] = (lane, context, { url, headers, body }, schema) => {
    const init = body
      ? { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, body: JSON.stringify(body) }
      : { headers };
    return call(lane, context, async (fetch) => schema.parse(await (await fetch(url, init)).json()));
  };

  return { call, json, loadFetch };
}
