import { isUnderWay } from '../domain/result.ts';
import type { Caller, Runs } from '../domain/service.ts';
import { progressView } from './pages/progress.ts';

/** Half of the pages' polling interval, so a lone watcher always gets a new look. */
const FRESH_MS = 500;
const FORGET_MS = 5000;

interface Watched {
  /** The last look, as the run's owner sees it and as teammates do. */
  looks: Map<boolean, { markup: string; at: number }>;
  /** Those whom the database has let see this run, and whether it is theirs. */
  viewers: Map<string, boolean>;
  expiry?: NodeJS.Timeout;
}

/** Renders a run's progress. All who watch one live run share a look at it, so their number costs the database little. */
export function createSharedProgress(runs: Pick<Runs, 'progress'>): (runId: string, caller: Caller) => Promise<string> {
  const watched = new Map<string, Watched>();

  return async (runId, caller) => {
    const yours = watched.get(runId)?.viewers.get(caller.owner);
    const last = yours === undefined ? undefined : watched.get(runId)?.looks.get(yours);
    if (last) {
      if (Date.now() - last.at < FRESH_MS) return last.markup;
      // The others keep the last look while this one fetches the next.
      last.at = Date.now();
    }
    const progress = await runs.progress(runId, caller);
    const markup = String(await progressView(progress));
    const { looks, viewers, expiry }: Watched = watched.get(runId) ?? { looks: new Map(), viewers: new Map() };
    clearTimeout(expiry);
    watched.delete(runId);
    if (isUnderWay(progress.status)) {
      watched.set(runId, {
        looks: looks.set(progress.yours, { markup, at: Date.now() }),
        viewers: viewers.set(caller.owner, progress.yours),
        expiry: setTimeout(() => watched.delete(runId), FORGET_MS).unref(),
      });
    }
    return markup;
  };
}
