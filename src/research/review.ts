// A plan that waits for its user. It is stored with no round started and none of its searches, so an edit undoes nothing.
import type { Plan } from '../domain/plan.ts';
import { emptyOutcome, type Outcome } from '../domain/result.ts';
import { estimateOf } from './estimate.ts';
import { numberFindings } from './findings.ts';
import { makePlan, type Planned } from './plan.ts';
import { type Ports, remembered } from './ports.ts';
import type { Seed } from './seeds/seed.ts';

/** The plan that was shown, with its searches. It is made anew only for other sub-questions, or other documents. */
export async function reviewedPlan(ports: Ports, seed: Seed, shown: Plan | null): Promise<Planned> {
  const basis = [ports.run.request.plan ?? null, ports.documentIds];
  const { plan, searches } = await remembered(ports, 'plan', basis, () => makePlan(ports, seed, shown));
  return { plan: { ...plan, isFixed: true }, searches };
}

export async function awaitApproval(ports: Ports, seed: Seed): Promise<Outcome> {
  const { journal } = ports;
  const planned = await reviewedPlan(ports, seed, (await journal.load()).plan);
  await journal.savePlan({ ...planned.plan, round: 0 }, []);
  return {
    ...emptyOutcome('needs-approval'),
    plan: numberFindings([], planned.plan).plan,
    estimate: estimateOf(ports, seed, planned, (await journal.load()).findings.length),
  };
}
