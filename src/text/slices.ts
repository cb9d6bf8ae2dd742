// Long work on the main thread is done in slices, so that a server goes on answering beside it.
import { setImmediate } from 'node:timers/promises';

/** A request needs several turns of the event loop, and each may wait for a slice. */
const SLICE_MS = 5;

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
