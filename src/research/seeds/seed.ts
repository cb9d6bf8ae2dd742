// Each kind of task is a seed: what the run starts from, and how far it may go. Nothing later asks what kind it is.
import type { Plan } from '../../domain/plan.ts';
import type { Learning, Outcome } from '../../domain/result.ts';
import type { PlannedSearch } from '../../domain/run.ts';
import type { Changes } from '../../report/compose.ts';
import type { Reach } from '../analysts/analyst.ts';
import type { Evidence } from '../findings.ts';
import type { Ports } from '../ports.ts';
import { questionSeed } from './question.ts';
import { refreshSeed } from './refresh.ts';
import { synthesisSeed } from './synthesize.ts';

export interface Sown {
  /** Reading that needs no planner. */
  searches: PlannedSearch[];
  /** Claims for the planner. Where it writes web queries, they are all public. */
  known: string[];
  /** With this, no planner is asked. */
  plan?: Plan;
}

export interface Seed {
  rounds: number;
  /** Searches in the first round. */
  breadth: number;
  /** Where planned searches go, the web first. */
  reaches: Reach[];
  /** Addresses that searches pass over. */
  passedOver: Set<string>;
  /** Stores the findings that the run starts with. It is called until the run has a plan, and is safe to repeat. */
  sow(): Promise<Sown>;
  /** Sets the run's learnings against those that it was seeded with. */
  compare?(now: Evidence & { learnings: Learning[] }): { report: Changes; lists: Outcome['changes'] };
}

/** A quick answer makes this many searches at most. */
const QUICK_BREADTH = 2;

export function seedOf(ports: Ports): Promise<Seed> {
  const { task, request } = ports.run;
  switch (task.kind) {
    case 'refresh':
      return refreshSeed(ports, task.runId);
    case 'synthesize':
      return synthesisSeed(ports, task);
    case 'research':
      return questionSeed(ports, { rounds: request.depth, breadth: request.breadth });
    default:
      return questionSeed(ports, { rounds: 1, breadth: Math.min(QUICK_BREADTH, request.breadth) });
  }
}
