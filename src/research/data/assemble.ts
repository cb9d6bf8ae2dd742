import { type Json, pointerOf, type Shape } from '../../domain/data-shape.ts';
import type { Value } from '../analysts/clerk.ts';

export interface Assembled {
  data: Json;
  /** The value at each JSON Pointer of `data` that has one. */
  placed: Map<string, Value>;
}

interface Built {
  data: Json;
  /** Each with its path from here, which differs from the proposed one once a list has closed its gaps. */
  placed: [(string | number)[], Value][];
}

/** What stands for a required part that no source gives. */
function blank(shape: Shape): Json {
  if (shape.kind === 'constant') return shape.value;
  if (shape.nullable || shape.kind === 'value') return null;
  return gather(shape, []).data;
}

function gather(shape: Exclude<Shape, { kind: 'value' | 'constant' }>, values: Value[], depth = 0): Built {
  const under = (step: string | number, inner: Shape): Built | undefined =>
    build(
      inner,
      values.filter(({ path }) => path[depth] === step),
      depth + 1,
    );
  let parts: [string | number, Built][];
  if ('fields' in shape) {
    parts = shape.fields.flatMap(({ name, shape: inner, required }): [string, Built][] => {
      const built = under(name, inner) ?? (required && { data: blank(inner), placed: [] });
      return built ? [[name, built]] : [];
    });
  } else {
    const steps = [...new Set(values.flatMap(({ path }) => path[depth] ?? []))];
    parts = steps.map((step) => [step, under(step, shape.item) as Built]);
  }
  if (shape.kind === 'list') {
    const texts = parts.map(([, { data }]) => JSON.stringify(data));
    const kept = parts.filter((_, at) => !shape.distinct || texts.indexOf(texts[at] as string) === at);
    parts = kept.slice(0, shape.most).map(([, built], at) => [at, built]);
  }
  const entries = parts.map(([step, { data }]) => [step, data] as const);
  return {
    data:
      shape.kind === 'list' || shape.kind === 'tuple' ? entries.map(([, data]) => data) : Object.fromEntries(entries),
    placed: parts.flatMap(([step, { placed }]) =>
      placed.map(([path, value]): Built['placed'][0] => [[step, ...path], value]),
    ),
  };
}

function build(shape: Shape, values: Value[], depth: number): Built | undefined {
  const [first] = values;
  if (!first || shape.kind === 'constant') return undefined;
  return shape.kind === 'value' ? { data: first.value, placed: [[[], first]] } : gather(shape, values, depth);
}

/** Puts values in their places. What has none is left out, or is null where it is required. With none at all, so is `data`. */
export function assemble(shape: Shape, values: Value[]): Assembled {
  const { data = null, placed = [] } = build(shape, values, 0) ?? {};
  return { data, placed: new Map(placed.map(([path, value]) => [pointerOf(path), value])) };
}
