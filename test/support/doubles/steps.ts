import type { Call } from './protocol.ts';

export type Step = ReturnType<typeof stepOf>;

/** Which step of a run made a call, told from the shape of the reply that it asks for. */
export function stepOf({ service, schema }: Call) {
  if (service !== 'model') return service;
  const steps = {
    questions: 'clarify',
    subQuestions: 'plan',
    ready: 'trial',
    findings: 'note',
    rulings: 'assess',
    s1: 'judge',
    pair1: 'compare',
    repeats: 'repeats',
    sections: 'outline',
    r1: 'revise',
    p1: 'revise',
    addition: 'revise',
    legend: 'translate',
    topic: 'word',
    rows: 'name-rows',
    cells: 'fill-row',
    data: 'fill-data',
  } as const;
  return Object.entries(steps).find(([field]) => field in (schema?.properties ?? {}))?.[1] ?? 'write';
}
