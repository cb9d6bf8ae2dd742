import { z } from 'zod';
import { listOf, shownId } from '../../../domain/ask-json.ts';
import type { Scalar, Shape } from '../../../domain/data-shape.ts';
import { cleanText } from '../../../text/text.ts';
import type { Clerk, Value } from '../clerk.ts';
import { languageRule } from './brief.ts';
import type { Desk } from './desk.ts';
import { askToFill, EVIDENCE_RULES } from './filling.ts';

const ANSWER_TOKENS = 8000;
/** How many of an object's texts tell the judge which thing it is. */
const NAMING_FIELDS = 2;

const SYSTEM = `You are an expert researcher, filling the user's data structure from quotes. ${EVIDENCE_RULES}
Each value stands in an object of its own, after findingIds: the one to three quotes that state it best.
- Where the evidence does not give a value, or its sources contradict each other on it, the value is null with no findingIds: never a guess, a placeholder or "unknown".
- A number is in the unit that its field names, at its full size: 1.9 billion is 1900000000.
- A text is as short as its field allows, with no citation marks.
- A list holds each thing that the evidence gives, once, and may be empty.`;

const SCALARS = { string: z.string(), number: z.number(), boolean: z.boolean() };
const orEmpty = (schema: z.ZodType): z.ZodType => z.preprocess((given) => given ?? {}, schema);

/** The user's structure, with each value beside its evidence. Its other rules are told in words, and checked later. */
function replyFor(shape: Shape): z.ZodType {
  const described = (schema: z.ZodType, more?: string | false): z.ZodType => {
    const description = [shape.description, more].filter(Boolean).join('; ');
    return description ? schema.describe(description) : schema;
  };
  switch (shape.kind) {
    case 'constant':
      return z.never();
    case 'value': {
      const types = shape.types.map((type) => SCALARS[type]);
      const value = z.preprocess((given) => given ?? null, z.union([...types, z.null()]));
      const choices = shape.choices && `one of ${JSON.stringify(shape.choices)}`;
      return orEmpty(z.object({ findingIds: listOf(shownId).describe('at most 3'), value: described(value, choices) }));
    }
    case 'list':
      return described(listOf(replyFor(shape.item)), shape.most !== undefined && `at most ${shape.most}`);
    case 'map':
      return described(listOf(z.object({ name: z.string(), entry: replyFor(shape.item) })));
    default: {
      const asked = shape.fields.filter((field) => field.shape.kind !== 'constant');
      return described(orEmpty(z.object(Object.fromEntries(asked.map(({ name, shape }) => [name, replyFor(shape)])))));
    }
  }
}

type Place = Pick<Value, 'path' | 'subject' | 'property'>;
type Given = { findingIds: number[]; value: Scalar | null };

const within = (place: Place, step: string | number, label?: string): Place => ({
  ...place,
  path: [...place.path, step],
  property: [place.property, label].filter(Boolean).join(' > '),
});

/** `reply` has passed `replyFor(shape)`. */
function valuesIn(shape: Shape, reply: unknown, above: Place): Value[] {
  const isNamed = shape.description && above.path.length > 0;
  const place = isNamed ? { ...above, property: `${above.property} (${shape.description})`.trim() } : above;
  switch (shape.kind) {
    case 'constant':
      return [];
    case 'value': {
      const { findingIds: ids, value: given } = reply as Given;
      const value = typeof given === 'string' ? cleanText(given).trim() : given;
      return value === null || value === '' ? [] : [{ ...place, value, ids }];
    }
    case 'list':
      return (reply as unknown[]).flatMap((item, at) => valuesIn(shape.item, item, within(place, at)));
    case 'map':
      return (reply as { name: string; entry: unknown }[]).flatMap(({ name, entry }) =>
        valuesIn(shape.item, entry, within(place, name, name)),
      );
    default: {
      const fields = reply as Record<string, Partial<Given> | undefined>;
      const texts = shape.fields.flatMap(({ name, shape: { kind } }) => {
        const value = kind === 'value' && fields[name]?.value;
        return typeof value === 'string' && value ? { name, value: value.slice(0, 80) } : [];
      });
      return shape.fields.flatMap(({ name, shape: inner }) => {
        // Only the texts before it, so that a wrong one costs no value that names the thing rightly.
        const own = texts.findIndex((text) => text.name === name);
        const naming = texts.slice(0, own < 0 ? NAMING_FIELDS : Math.min(own, NAMING_FIELDS));
        const subject = [place.subject, ...naming.map(({ value }) => value)].filter(Boolean).join(', ');
        return valuesIn(inner, fields[name], { ...within(place, name, name), subject });
      });
    }
  }
}

export const dataClerk = (desk: Desk): Pick<Clerk, 'fillData'> => ({
  async fillData({ shape, ...request }) {
    const { data } = await askToFill(desk, {
      ...request,
      system: SYSTEM,
      task: `Fill "data". For its texts: ${languageRule(desk.run)}`,
      schema: z.object({ data: replyFor(shape) }),
      answerTokens: ANSWER_TOKENS,
    });
    return valuesIn(shape, data, { path: [], subject: '', property: '' });
  },
});
