// Each kind of task is a seed: what the run starts from, and how far it may go. Nothing later asks what kind it is.

import type { StoredPage } from '../../domain/pages.ts';
import type { Plan } from '../../domain/plan.ts';
import type { SearchHit } from '../../domain/providers.ts';
import type { Outcome } from '../../domain/result.ts';
import type { PlannedSearch, RunRecord } from '../../domain/run.ts';
import type { Changes } from '../../report/changes.ts';
import type { Labels } from '../../report/labels.ts';
import type { Reach } from '../analysts/analyst.ts';
import type { Loss } from '../outcome.ts';
import type { assess, Gathered } from '../plan.ts';
import type { Ports } from '../ports.ts';
import type { RunState } from '../research.ts';
import { asTable } from '../table/seed.ts';
import type { Written } from '../write/write.ts';
import { followUpSeed } from './follow-up.ts';
import { questionSeed } from './question.ts';
import { refreshSeed } from './refresh.ts';
import { synthesisSeed } from './synthesize.ts';

export interface Sown {
  /** Reading that needs no planner. */
  searches: PlannedSearch[];
  /** Claims for the planner. Where it writes web queries, they are all public. */
  known: string[];
  /** Claims that only a planner that writes no web queries may see. */
  knownPrivately?: string[];
  /** Whether what is known may be all that the question needs. If `perhaps`, the planner decides. */
  suffices?: 'surely' | 'perhaps';
  /** With this, no planner is asked. */
  plan?: Plan;
}

export interface Seed {
  rounds: number;
  /** Searches in the first round. */
  breadth: number;
  /** The most of a later round, where breadth does not decide that. */
  mostSearches?: number;
  /** Where planned searches go, the web first. */
  reaches: Reach[];
  /** Whether searches pass over this hit or stored page, because the seed has dealt with it. */
  passesOver?(offer: SearchHit | StoredPage): boolean;
  /** What it had to go without. This replaces the run's own account of the URLs of `from`. */
  losses?: Loss[];
  /** Stores the findings that the run starts with. It is called until the run has a plan, and is safe to repeat. */
  sow(): Promise<Sown>;
  /** In place of the assessor, and of the writer. */
  assess?: typeof assess;
  write?(gathered: Gathered, labels: Promise<Labels>): Promise<Written>;
  /** For a run that is continued: takes in what earlier attempts could not get, and returns the reading for it. */
  catchUp?(record: RunRecord): Promise<PlannedSearch[]>;
  /** The outcome, if the research has left nothing for a writer to do. */
  conclude?(state: RunState): Promise<Outcome | undefined>;
  /** Sets the run's learnings against those that it was seeded with. */
  compare?(now: Pick<Outcome, 'learnings' | 'sources'>, isCutShort: boolean): Changes;
}

/** A quick answer makes this many searches at most. */
const QUICK_BREADTH = 2;

async function askedSeed(ports: Ports, size: Pick<Seed, 'rounds' | 'breadth'>): Promise<Seed> {
  const seed = await questionSeed(ports, size);
  return ports.earlier ? followUpSeed(ports, ports.earlier, seed) : seed;
}

function seedOfTask(ports: Ports): Promise<Seed> {
  const { task, request } = ports.run;
  switch (task.kind) {
    case 'refresh':
      return refreshSeed(ports, task);
    case 'synthesize':
      return synthesisSeed(ports, task);
    case 'research':
      return askedSeed(ports, { rounds: request.depth, breadth: request.breadth });
    default:
      return askedSeed(ports, { rounds: 1, breadth: Math.min(QUICK_BREADTH, request.breadth) });
  }
}

export async function seedOf(ports: Ports): Promise<Seed> {
  const seed = await seedOfTask(ports);
  const { columns } = ports.run.request;
  return columns ? asTable(ports, seed, columns) : seed;
}
