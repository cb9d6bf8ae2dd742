import type { LanguageModel } from '../../../domain/providers.ts';
import type { Stage } from '../../budget.ts';
import { during, type Ports, type Staged } from '../../ports.ts';

/** The model as each stage may use it. `onThought` gets the reasoning of the calls that ask to show it. */
export function stagesOf(
  ports: Pick<Ports, 'context' | 'budget'> & { model: LanguageModel },
  onThought: (thought: string) => void,
): Record<Stage, Staged> {
  const model: LanguageModel = {
    ...ports.model,
    async generate(request, context) {
      const reply = await ports.model.generate(request, context);
      if (request.showThinking && reply.thinking) onThought(reply.thinking);
      return reply;
    },
  };
  const heldTo = (stage: Stage): Staged => ({ model: ports.budget.meter(model, stage), context: during(ports, stage) });
  return { research: heldTo('research'), report: heldTo('report') };
}
