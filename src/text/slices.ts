// Long work on the main thread is done in slices, so that a server goes on answering beside it.
import { setImmediate, setTimeout } from 'node:timers/promises';

/** A request needs several turns of the event loop, and each may wait for a slice. */
const SLICE_MS = 5;

/** One pass over this many bytes or characters takes longer than a slice. */
const LONG_PASS = 4_000_000;
const GIVE_WAY_MS = 20;

/** Await it before a pass that cannot be sliced: waiting requests are then answered between two such passes. */
export async function giveWay(length: number): Promise<void> {
  if (length > LONG_PASS) await setTimeout(GIVE_WAY_MS);
}

/** Work that yields wherever it may be interrupted. */
export type Steps<Result> = Generator<void, Result>;

/** Returns a function to await between steps. It lets other work in once a slice is over. */
export function slicer(): () => Promise<void> {
  let began = performance.now();
  return async () => {
    if (performance.now() - began < SLICE_MS) return;
    await setImmediate();
    began = performance.now();
  };
}

export async function inSlices<Result>(steps: Steps<Result>): Promise<Result> {
  for (const pause = slicer(); ; await pause()) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export function atOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
