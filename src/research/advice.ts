import { checkStatements } from '../checks/statements.ts';
import type { Plan } from '../domain/plan.ts';
import { type Ports, remembered, unlessLost } from './ports.ts';

/** The assessor's words on what is missing are printed, so they are checked like any others. Unjudged, they are left out. */
export async function withCheckedAdvice(ports: Ports, plan: Plan): Promise<Plan> {
  const advised = plan.questions.filter(({ missing }) => missing);
  if (advised.length === 0) return plan;
  const statements = advised.map(({ missing = '' }) => ({ text: missing, cited: [] }));
  const options = {
    question: ports.run.request.query,
    background: advised.map(({ text }) => text),
    judge: ports.judges.research,
  };
  const rulings = await remembered(ports, 'advice', statements, () => checkStatements(statements, options)).catch(
    unlessLost(ports, (error) => {
      ports.context.log.warn({ reason: error.message }, 'the open questions go without advice');
      return [];
    }),
  );
  const unfit = advised.filter((_, at) => !rulings[at]?.passed);
  return { ...plan, questions: plan.questions.map((one) => (unfit.includes(one) ? { ...one, missing: '' } : one)) };
}
