// The waits of this process's calls outside runs, for each user. A run stores its own, since any process may show them.
import type { Caller } from './privacy.ts';
import type { Wait } from './providers.ts';

type Listener = (wait: Wait) => void;

/** Calls that wait together each announce it, a moment apart. */
const SAME_WAIT_MS = 500;

let announced: { owner: string; wait: Wait }[] = [];
const listeners = new Map<Listener, string>();

export const isAhead = ({ until }: Wait): boolean => Date.parse(until) > Date.now();

export const repeats = (wait: Wait, known: Wait | undefined): boolean =>
  known !== undefined && Date.parse(wait.until) < Date.parse(known.until) + SAME_WAIT_MS;

export const waitsOf = (caller: Caller): Wait[] =>
  announced.filter(({ owner, wait }) => owner === caller.owner && isAhead(wait)).map(({ wait }) => wait);

export function announceWait(caller: Caller, wait: Wait): void {
  const known = waitsOf(caller).find(({ on }) => on === wait.on);
  if (repeats(wait, known)) return;
  announced = [...announced.filter((one) => one.wait !== known && isAhead(one.wait)), { owner: caller.owner, wait }];
  for (const [listener, owner] of listeners) if (owner === caller.owner) listener(wait);
}

/** Tells of the caller's waits that are announced while the work lasts. */
export async function hearingWaits<Value>(
  { owner }: Caller,
  listener: Listener,
  work: () => Promise<Value>,
): Promise<Value> {
  listeners.set(listener, owner);
  try {
    return await work();
  } finally {
    listeners.delete(listener);
  }
}
