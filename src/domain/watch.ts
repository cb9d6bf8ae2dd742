// A watch refreshes a run on a schedule. It is its owner's alone: its webhook's address may be a secret.
import { z } from 'zod';
import { type Notice, usageError } from './errors.ts';
import { asWritten, type Spell, shown } from './parse-options.ts';
import type { Caller } from './privacy.ts';
import type { RunStatus } from './result.ts';

const MINUTE_MS = 60_000;
const UNIT_MS = { w: 7 * 1440 * MINUTE_MS, d: 1440 * MINUTE_MS, h: 60 * MINUTE_MS, m: MINUTE_MS };
const LONGEST_MS = 366 * UNIT_MS.d;
/** A capital M is refused, since it may mean months. */
const INTERVAL = /^(\d+(?:\.\d+)?) ?(m|[Mm]in(?:ute)?s?|[Hh](?:ours?)?|[Dd](?:ays?)?|[Ww](?:eeks?)?)$/;

export const watchSchema = z.strictObject({
  every: z.string().trim().default('1d').describe('How often, such as 30m, 6h, 1d or 2w'),
  webhook: z
    .string()
    .trim()
    .max(2000)
    .optional()
    .describe('Gets a POST with the result when something changed or could not be checked'),
});

export type WatchOptions = z.output<typeof watchSchema>;

export function intervalOf(every: string, spell: Spell = asWritten): number {
  const [, amount, unit = 'm'] = INTERVAL.exec(every) ?? [];
  const ms = Math.round((Number(amount) * UNIT_MS[unit[0]?.toLowerCase() as keyof typeof UNIT_MS]) / 1000) * 1000;
  if (ms >= MINUTE_MS && ms <= LONGEST_MS) return ms;
  throw usageError(
    `${spell('every')} must be a number with m, h, d or w, such as 6h or 1d, from a minute to a year, not ${shown(every)}.`,
  );
}

/** In the largest unit that it is a whole number of. */
export function describeInterval(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).find(([, size]) => ms % size === 0) ?? ['m', MINUTE_MS];
  return `${Number((ms / size).toFixed(2))}${unit}`;
}

export function webhookOf(address: string, spell: Spell = asWritten): URL {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw usageError(`${spell('webhook')} must be an address that starts with https:// or http://.`);
  }
  if (url.username || url.password) {
    throw usageError(`${spell('webhook')} cannot hold a name or password. Put a token in its path or query instead.`);
  }
  return url;
}

export interface Webhooks {
  /** Throws for an address that `post` would not call. */
  vet(url: URL): Promise<void>;
  /** Throws unless the answer has a 2xx status. `id` is the same in every try. */
  post(url: URL, notice: { id: string; body: object }, signal: AbortSignal): Promise<void>;
}

export interface Delivery {
  /** `pending` after a failure means that it will be tried again. */
  state: 'pending' | 'delivered' | 'failed';
  attempts: number;
  /** Why the last try failed. */
  error: Notice | null;
}

/** One period's refresh. */
export interface WatchCheck {
  at: string;
  /** Null if the refresh could not start. */
  runId: string | null;
  status: RunStatus;
  /** Why all or some of it could not be checked. */
  problem: Notice | null;
  changes: { added: number; changed: number; removed: number };
}

export interface Watch {
  watchId: string;
  /** The last complete run, which the next refresh is compared with. */
  runId: string;
  /** Null when the operator sees another user's watch of a private run. */
  query: string | null;
  owner: string;
  every: string;
  webhook: string | null;
  createdAt: string;
  nextCheckAt: string;
  lastCheck: WatchCheck | null;
  /** The last check that found a change, with its first quotes. */
  lastChange: (WatchCheck & { quotes: { kind: keyof WatchCheck['changes']; quote: string }[] }) | null;
  /** Of the last notice to the webhook. */
  delivery: Delivery | null;
  /** Such as that no worker is listening. */
  warnings: Notice[];
}

/** An id may be any unambiguous start of one. The operator's own command line also lists and stops other users' watches. */
export interface Watches {
  /** Watching a run again changes the caller's watch of it. `spell` names the options in a refusal. */
  watch(runId: string, options: WatchOptions, caller: Caller, spell?: Spell): Promise<Watch>;
  /** Newest first. */
  watches(caller: Caller): Promise<Watch[]>;
  /** Its runs stay. */
  unwatch(watchId: string, caller: Caller): Promise<{ watchId: string }>;
}
