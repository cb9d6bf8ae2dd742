// How slow, how limited and how unreliable the doubles are.
import type { Call, Service, Trouble } from './protocol.ts';
import { seededRandom } from './random.ts';

export interface Conditions {
  /** `typical` is an assumption, not a measurement: see `typicalMs`. */
  latency?: 'none' | 'typical';
  /** Multiplies every latency. */
  timeScale?: number;
  seed?: number;
  /** Shares of calls, from 0 to 1. */
  faults?: { rateLimit?: number; serverError?: number; hang?: number };
  /** The wait that a random or scripted rate limit states. 1 unless set. */
  retryAfterSeconds?: number;
  /** A plan's limits, such as Firecrawl's free one: `{ scrape: { perWindow: 10, atOnce: 2 } }`. A model's name is a key too. */
  limits?: Partial<Record<Service | (string & {}), { atOnce?: number; perWindow?: number; windowMs?: number }>>;
  /** How many calls each named model has left today. */
  dailyQuota?: Record<string, number>;
  /** Models that answer 404. */
  retiredModels?: string[];
}

function typicalMs({ service, inputTokens, outputTokens, reasoningTokens }: Call): number {
  const model = 600 + inputTokens * 0.02 + (outputTokens + reasoningTokens) * 5;
  return { search: 800, scrape: 1500, model, embed: 150, site: 1500, other: 100 }[service];
}

/** Draws depend on the request and how often it has come, not on the order in which calls arrive. */
export function randomFor(call: Call, earlier: Map<string, number>, { seed = 1 }: Conditions): () => number {
  const request = `${seed} ${call.path} ${call.input.replace(/^Today is .*/m, '')}`;
  const key = String(seededRandom(request)());
  earlier.set(key, (earlier.get(key) ?? 0) + 1);
  return seededRandom(`${key} ${earlier.get(key)}`);
}

/** Log-normal jitter of a quarter, and one call in 33 three times slower still. */
export function latencyMs(call: Call, random: () => number, { latency, timeScale = 1 }: Conditions): number {
  if (latency !== 'typical') return 0;
  const bell = Array.from({ length: 12 }, random).reduce((total, value) => total + value, -6);
  return typicalMs(call) * Math.exp(bell / 4) * (random() < 0.03 ? 3 : 1) * timeScale;
}

export function troubleFor(
  call: Call,
  calls: Call[],
  random: () => number,
  { faults = {}, limits, dailyQuota, retiredModels }: Conditions,
): { trouble: Trouble | 'hang'; waitSeconds?: number } | undefined {
  if (retiredModels?.includes(call.model ?? '')) return { trouble: 'not-found' };
  if (call.service === 'other' || call.service === 'site') return undefined;
  const ownLimit = limits?.[call.model ?? ''];
  const accepted = () =>
    calls.filter(
      ({ service, status, model }) => service === call.service && status === 200 && (!ownLimit || model === call.model),
    );
  const quota = dailyQuota?.[call.model ?? ''];
  if (quota !== undefined && accepted().filter(({ model }) => model === call.model).length >= quota)
    return { trouble: 'daily-quota' };

  const { atOnce, perWindow, windowMs = 60_000 } = ownLimit ?? limits?.[call.service] ?? {};
  if (atOnce && accepted().filter(({ end }) => !end).length >= atOnce) return { trouble: 'crowded' };
  const blocking = perWindow ? accepted().at(-perWindow) : undefined;
  const waitMs = blocking ? blocking.start + windowMs - call.start : 0;
  if (waitMs > 0) return { trouble: 'rate-limit', waitSeconds: Math.ceil(waitMs / 100) / 10 };

  if (random() < (faults.rateLimit ?? 0)) return { trouble: 'rate-limit' };
  if (random() < (faults.serverError ?? 0)) return { trouble: 'server-error' };
  return random() < (faults.hang ?? 0) ? { trouble: 'hang' } : undefined;
}
