// What a user's JSON Schema asks to be found. Whether data fits the schema is for the validator to say.
export type Scalar = string | number | boolean;
export type Json = Scalar | null | Json[] | { [name: string]: Json };

export interface Field {
  name: string;
  shape: Shape;
  required: boolean;
}

export type Shape = { description: string; nullable: boolean } & (
  | { kind: 'value'; types: ('string' | 'number' | 'boolean')[]; choices?: Scalar[] }
  | { kind: 'constant'; value: Json }
  | { kind: 'object' | 'tuple'; fields: Field[] }
  | { kind: 'list'; item: Shape; most?: number; distinct: boolean }
  /** An object whose names are not known beforehand. */
  | { kind: 'map'; item: Shape }
);

/** The keywords that matter here, of a schema that its dialect's meta-schema has passed. */
interface Schema {
  $ref?: string;
  type?: string | string[];
  title?: string;
  description?: string;
  nullable?: boolean;
  enum?: Json[];
  const?: Json;
  properties?: Record<string, Part>;
  additionalProperties?: Part;
  required?: string[];
  items?: Part | Part[];
  prefixItems?: Part[];
  maxItems?: number;
  uniqueItems?: boolean;
  allOf?: Part[];
  anyOf?: Part[];
  oneOf?: Part[];
}
type Part = Schema | boolean;

const MOST_PARTS = 500;
const DEEPEST = 8;
const SCALARS = ['string', 'number', 'boolean'] as const;
const RULES_TOLD = ['format', 'pattern', 'minimum', 'maximum', 'maxLength'];

export const pointerOf = (path: (string | number)[]): string =>
  path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

const typesOf = ({ type }: Schema): string[] => [type ?? []].flat().map((name) => name.replace('integer', 'number'));

const merged = (a: Schema, b: Schema): Schema => ({
  ...b,
  ...a,
  ...((a.properties ?? b.properties) && { properties: { ...b.properties, ...a.properties } }),
  required: [...(a.required ?? []), ...(b.required ?? [])],
});

/** Alternatives that are all plain values become one. Of any others, the first is filled. */
function oneOfThese(options: Schema[]): Schema {
  const real = options.filter((option) => String(option.type) !== 'null');
  const nullable = real.length < options.length;
  const choices = real.map((option) => option.enum ?? (option.const === undefined ? undefined : [option.const]));
  if (real.length > 1 && choices.every(Boolean)) return { nullable, enum: choices.flatMap((some) => some ?? []) };
  const types = real.flatMap(typesOf);
  const arePlain = real.length > 1 && types.length > 0 && types.every((type) => SCALARS.some((one) => one === type));
  return arePlain ? { nullable, type: types } : { ...real[0], nullable };
}

function describe(schema: Schema): string {
  const rules = Object.entries(schema).filter(([keyword]) => RULES_TOLD.includes(keyword));
  const told = [schema.description ?? schema.title, ...rules.map(([keyword, rule]) => `${keyword}: ${rule}`)];
  return [...told, schema.type === 'integer' && 'a whole number'].filter(Boolean).join('; ');
}

/** Throws an `Error` whose message completes "The schema …". A part that refers to itself is filled one level deep. */
export function shapeOf(root: object): Shape {
  let parts = 0;

  function referredTo(reference: string): Part {
    const steps = decodeURIComponent(reference).split('/');
    const found = steps.slice(1).reduce<unknown>((node, step) => {
      return (node as Record<string, unknown> | undefined)?.[step.replaceAll('~1', '/').replaceAll('~0', '~')];
    }, root);
    if (steps[0] === '#' && found !== undefined) return found as Part;
    throw new Error(`refers to ${JSON.stringify(reference)}. Refer only to its own parts, as in "#/$defs/name"`);
  }

  /** With its references and alternatives worked in. Undefined if a reference in `above` comes round a second time. */
  function flat(part: Part, above: string[], followed: Set<string>): Schema | undefined {
    if (++parts > MOST_PARTS) throw new Error(`has more than ${MOST_PARTS} parts. Ask for fewer fields`);
    if (typeof part === 'boolean') return part ? {} : undefined;
    const { $ref, allOf = [], anyOf, oneOf, ...own } = part;
    if ($ref && above.filter((earlier) => earlier === $ref).length > 1) return undefined;
    if ($ref) followed.add($ref);
    const inner = (other: Part): Schema | undefined => flat(other, $ref ? [...above, $ref] : above, followed);
    const options = (anyOf ?? oneOf)?.flatMap((option) => inner(option) ?? []);
    const others = [...($ref ? [referredTo($ref)] : []), ...allOf].map(inner);
    if (others.includes(undefined) || options?.every(({ type }) => type === 'null')) return undefined;
    return [...(others as Schema[]), ...(options ? [oneOfThese(options)] : [])].reduce(merged, own);
  }

  function shapeAt(part: Part, path: string[], before: string[]): Shape | undefined {
    if (path.length > DEEPEST) throw new Error(`is nested more than ${DEEPEST} deep at ${pointerOf(path)}. Flatten it`);
    const references = new Set<string>();
    const schema = flat(part, before, references);
    const followed = [...before, ...references];
    if (!schema || String(schema.type) === 'null') return undefined;
    const types = typesOf(schema);
    const nullable = schema.nullable === true || types.includes('null') || Boolean(schema.enum?.includes(null));
    const base = { description: describe(schema), nullable };
    const fieldsOf = (entries: [string, Part][], required: string[]): Field[] =>
      entries.flatMap(([name, inner]) => {
        if (name === '__proto__') throw new Error('has a field named "__proto__". Rename it');
        const shape = shapeAt(inner, [...path, name], followed);
        return shape ? { name, shape, required: required.includes(name) } : [];
      });

    if (schema.const !== undefined) return { ...base, kind: 'constant', value: schema.const };
    const tuple = schema.prefixItems ?? (Array.isArray(schema.items) ? schema.items : undefined);
    if (tuple) return { ...base, kind: 'tuple', fields: fieldsOf(Object.entries(tuple), Object.keys(tuple)) };
    if (types.includes('array') || schema.items !== undefined) {
      const item = shapeAt((schema.items as Part | undefined) ?? true, [...path, '*'], followed);
      return item && { ...base, kind: 'list', item, most: schema.maxItems, distinct: schema.uniqueItems === true };
    }
    const properties = Object.entries(schema.properties ?? {});
    if (properties.length > 0) return { ...base, kind: 'object', fields: fieldsOf(properties, schema.required ?? []) };
    if (types.includes('object')) {
      const item = shapeAt(schema.additionalProperties ?? true, [...path, '*'], followed);
      return item && { ...base, kind: 'map', item };
    }
    const choices = schema.enum?.filter((choice): choice is Scalar => typeof choice !== 'object');
    const allowed = SCALARS.filter((type) => types.includes(type) || choices?.some((choice) => typeof choice === type));
    if (path.length === 0 && allowed.length === 0) return undefined;
    return { ...base, kind: 'value', types: allowed.length > 0 ? allowed : ['string'], choices };
  }

  const shape = shapeAt(root, [], ['#']);
  if (shape) return shape;
  throw new Error('names nothing to fill. Write it as {"type": "object", "properties": {"name": {"type": "string"}}}');
}

/** A line for each value that the shape asks for, such as `/plans/*\/price (US dollars a month)`. */
export function fieldLines(shape: Shape, path: string[] = [], above: string[] = []): string[] {
  const about = [...above, shape.description].filter(Boolean);
  if (shape.kind === 'constant') return [];
  if (shape.kind === 'value') return [`${pointerOf(path)}${about.length > 0 ? ` (${about.join('; ')})` : ''}`.trim()];
  if ('item' in shape) return fieldLines(shape.item, [...path, '*'], about);
  return shape.fields.flatMap(({ name, shape: inner }, at) =>
    fieldLines(inner, [...path, name], at === 0 ? about : []),
  );
}
