import pLimit, { type LimitFunction } from 'p-limit';
import { createProcessPool, inThisProcess, type RunJob } from './domain/process-pool.ts';
import type { Caller } from './domain/service.ts';
import type { JOBS } from './jobs.ts';

type Aside = RunJob<typeof JOBS>;

const inPool = createProcessPool<typeof JOBS>({
  entry: { source: 'jobs-process.ts', bundle: 'jobs-process.js' },
  processes: 2,
  seconds: 20,
  megabytes: 320,
});
const turns = new Map<string, LimitFunction>();

/** Runs the jobs of `jobs.ts`. A remote caller's go to the pool one at a time, which leaves a process for the others. */
export function asideFor({ owner, remote }: Caller): Aside {
  if (!remote)
    return (async (name, ...args) => inThisProcess((await import('./jobs.ts')).JOBS)(name, ...args)) as Aside;
  return ((name, ...args) => {
    const turn = turns.get(owner) ?? pLimit(1);
    turns.set(owner, turn);
    return turn(() => inPool(name, ...args));
  }) as Aside;
}
