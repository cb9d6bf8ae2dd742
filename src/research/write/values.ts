// propose → check → propose once more → check, for the values of cells and fields. None is kept except through here.
import type { Statement } from '../../checks/statements.ts';
import type { Scalar } from '../../domain/data-shape.ts';
import type { Notice } from '../../domain/errors.ts';
import { counted } from '../../report/status-text.ts';
import type { FillRequest, Value } from '../analysts/clerk.ts';
import { type Citable, placeKey } from '../findings.ts';
import { type Ports, remembered, unlessLost } from '../ports.ts';
import { checkerOf } from './write.ts';

export interface CheckedValues {
  values: Value[];
  dropped: number;
  /** Why no judge saw them, if none did. */
  unjudged?: Notice;
}

interface Proposer {
  /** Tells this from the run's other proposals on the same quotes. */
  name: string;
  citables: Citable[];
  propose(request: FillRequest): Promise<Value[]>;
  /** Faults of another kind than lack of support. */
  refuse?(values: Value[]): Map<Value, string>;
}

export const inWords = (value: Scalar): string => (typeof value === 'boolean' ? (value ? 'yes' : 'no') : `${value}`);

/** A value says nothing alone, so the checker gets it as the one cell of a table. */
function asStatement({ value, ids, subject, property }: Value, citables: Citable[]): Statement {
  const line = (...cells: string[]): string => `| ${cells.map((cell) => cell.replace(/[|\s]+/g, ' ')).join(' | ')} |`;
  const text = inWords(value);
  const cited = ids.flatMap((id) => citables[id - 1] ?? []).map(({ quote, context }) => ({ quote, context }));
  const paragraph = `${line('Of', property || 'Answer')}\n${line(subject || 'what the question asks about', text)}`;
  return { text, cited, paragraph };
}

export async function checkedValues(
  ports: Ports,
  { name, citables, propose, refuse }: Proposer,
): Promise<CheckedValues> {
  let unjudged: Notice | undefined;
  const checker = checkerOf(ports, (cause) => (unjudged = cause));
  /** By statement: why it failed, or null if it passed. The second attempt pays only for what is new. */
  const verdicts = new Map<string, string | null>();

  async function attempt(earlierFaults: string[]): Promise<{ values: Value[]; faults: string[] }> {
    const proposed = await remembered(ports, 'values', [name, citables.map(placeKey), earlierFaults], () =>
      propose({ citables, faults: earlierFaults }),
    );
    const reasons = refuse?.(proposed) ?? new Map<Value, string>();
    for (const value of proposed.filter(({ ids }) => ids.length === 0 || ids.some((id) => !citables[id - 1]))) {
      reasons.set(value, 'It must cite quotes of the evidence.');
    }
    const keyOf = ({ value, ids, subject, property }: Value): string => JSON.stringify([value, ids, subject, property]);
    const open = proposed.filter((value) => !reasons.has(value) && !verdicts.has(keyOf(value)));
    const statements = open.map((value) => asStatement(value, citables));
    for (const [at, ruling] of (open.length > 0 ? await checker(statements, []) : []).entries()) {
      verdicts.set(keyOf(open[at] as Value), ruling.passed ? null : ruling.reason);
    }
    const reasonOf = (value: Value): string | null => reasons.get(value) ?? verdicts.get(keyOf(value)) ?? null;
    return {
      values: proposed.filter((value) => reasonOf(value) === null),
      faults: proposed
        .filter((value) => reasonOf(value) !== null)
        .map((value) => `${value.path.join('/')} = ${JSON.stringify(value.value)}: ${reasonOf(value)}`),
    };
  }

  const first = await attempt([]);
  if (first.faults.length === 0) return { values: first.values, dropped: 0, unjudged };
  const second = await attempt(first.faults).catch(
    unlessLost(ports, (error) => {
      ports.context.log.warn({ reason: error.message }, 'no second proposal, so the faulty values are dropped');
      return first;
    }),
  );
  const { values } = second.values.length >= first.values.length ? second : first;
  return { values, dropped: Math.max(0, first.values.length + first.faults.length - values.length), unjudged };
}

export function warnOfDroppedValues({ context }: Ports, count: number, where: string): void {
  const message = `Left ${counted(count, 'value')} out of ${where}, for failing the check against the evidence.`;
  if (count > 0) context.warn({ code: 'values-dropped', message });
}
