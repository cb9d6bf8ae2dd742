import { checkStatements } from '../checks/statements.ts';
import type { Plan, SubQuestion } from '../domain/plan.ts';
import type { StoredSearch } from '../domain/run.ts';
import { type Ports, remembered, unlessLost } from './ports.ts';

/**
 * What the planner and the assessor wrote for the reader is checked like all else that is printed: the deliverables,
 * and each open question's advice and queries. Advice that no judge saw is left out.
 */
export async function withCheckedAdvice(ports: Ports, plan: Plan, searches: StoredSearch[]): Promise<Plan> {
  const open = plan.questions.filter(({ status, missing }) => status !== 'answered' && missing !== undefined);
  const wordsFor = ({ id, missing }: SubQuestion): string => {
    const queries = searches.filter(({ reach, questionId = id }) => reach !== 'given' && questionId === id);
    return `${missing} Searched for: ${queries.map(({ query }) => query).join('; ')}`;
  };
  const texts = [...open.map(wordsFor), ...plan.deliverables.map(({ description }) => description)];
  if (texts.length === 0) return plan;
  const statements = texts.map((text) => ({ text, cited: [] }));
  const options = {
    question: ports.run.request.query,
    background: open.map(({ text }) => text),
    judge: ports.judges.research,
  };
  const rulings = await remembered(ports, 'advice', statements, () => checkStatements(statements, options)).catch(
    unlessLost(ports, (error) => {
      ports.context.log.warn({ reason: error.message }, 'the open questions go without advice');
      return [];
    }),
  );
  const questions = plan.questions.map((one) => {
    const ruling = rulings[open.indexOf(one)];
    return !open.includes(one) || ruling?.passed ? one : { ...one, missing: '', hidesQueries: ruling !== undefined };
  });
  const deliverables = plan.deliverables.filter((_, at) => rulings[open.length + at]?.passed !== false);
  return { ...plan, questions, deliverables };
}
