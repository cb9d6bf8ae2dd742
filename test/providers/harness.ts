import { afterAll, beforeEach } from 'vitest';
import { type Notice, ResearchError } from '../../src/domain/errors.ts';
import type { SourceFilters } from '../../src/domain/filters.ts';
import type {
  CallContext,
  ModelRequest,
  PageReader,
  SearchQuery,
  SharedWaits,
  Wait,
} from '../../src/domain/providers.ts';
import type { Spend } from '../../src/domain/usage.ts';
import type { RetryPolicy } from '../../src/providers/net/network.ts';
import { createProviders } from '../../src/providers/registry.ts';
import type { ProviderSettings } from '../../src/providers/settings.ts';
import { type Call, type Script, startDoubles } from '../support/doubles/index.ts';

const quiet = { debug() {}, info() {}, warn() {}, error() {} };

export function memoryWaits(): SharedWaits {
  const until = new Map<string, number>();
  return {
    remaining: async (key) => Math.max(0, (until.get(key) ?? 0) - Date.now()),
    extend: async (key, waitMs) => void until.set(key, Math.max(until.get(key) ?? 0, Date.now() + waitMs)),
  };
}

export function recordingContext(signal = new AbortController().signal) {
  const spends: Spend[] = [];
  const warnings: Notice[] = [];
  const waits: Wait[] = [];
  const context: CallContext = {
    signal,
    log: quiet,
    spend: (entry) => spends.push(entry),
    warn: (notice) => warnings.push(notice),
    waiting: (wait) => waits.push(wait),
  };
  return { ...context, spends, warnings, waits };
}

/** Doubles for one test file, reset before each test, and providers that call them with short back-offs. */
export async function useDoubles() {
  const doubles = await startDoubles({ retryAfterSeconds: 0.05 });
  beforeEach(() => doubles.reset());
  afterAll(() => doubles.close());
  const providers = (changes: ProviderSettings = {}, policy: Partial<RetryPolicy> = {}, waits = memoryWaits()) =>
    createProviders(
      { ...doubles.settings, ...changes },
      { waits, log: quiet, policy: { firstBackoffMs: 2, longestBackoffMs: 10, ...policy } },
    );
  return { doubles, providers };
}

/** A script that gives these actions to the first calls that are not housekeeping, and lets the rest through. */
export function inTurn(...actions: Awaited<ReturnType<Script>>[]): Script {
  return (call: Call) => (call.service === 'other' ? undefined : actions.shift());
}

export const modelRequest = (changes: Partial<ModelRequest> = {}): ModelRequest => ({
  role: 'main',
  system: 'Be brief.',
  prompt: '[F1] The array has 24 turbines.',
  effort: 'medium',
  maxOutputTokens: 1000,
  ...changes,
});

export const searchQuery = (filters: Partial<SourceFilters> = {}, changes: Partial<SearchQuery> = {}): SearchQuery => ({
  text: 'tidal turbines',
  limit: 5,
  mode: 'web',
  filters: { allow: [], deny: [], ...filters },
  ...changes,
});

/** An own reader that every site turns away, so that a hit reader is left with its other ways. */
export const turnedAway: PageReader = {
  read: (url) => Promise.reject(new ResearchError('failed', 'page-blocked', `Could not read ${url}: a bot check.`)),
};

export const PIXEL = { mediaType: 'image/png', base64: 'iVBORw0KGgo=' } as const;
