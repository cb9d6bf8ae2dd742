// Reads options as people and agents really send them, against any flat schema, and says what is wrong in their words.
import { z } from 'zod';
import { messageOf, usageError } from './errors.ts';
import { storable } from './storable.ts';

/** How a face writes an option's name: `--max-cost` on the command line, `maxCost` over MCP. */
export type Spell = (option: string) => string;

export const asWritten: Spell = (option) => option;

/** A field's type, without its default or optionality. */
export const valueTypeOf = (field: z.core.$ZodType): z.core.$ZodType =>
  field instanceof z.ZodDefault || field instanceof z.ZodOptional ? valueTypeOf(field.unwrap()) : field;

/** The names that an enum, or a list of them, allows. */
export function choicesOf(field: z.core.$ZodType): string[] | undefined {
  const type = valueTypeOf(field);
  if (type instanceof z.ZodArray) return choicesOf(type.element);
  return type instanceof z.ZodEnum ? type.options.map(String) : undefined;
}

function listFromText(text: string): unknown[] {
  try {
    const parsed: unknown = JSON.parse(text);
    if (Array.isArray(parsed)) return parsed;
  } catch {
    // Not JSON, so the text is the list's one item.
  }
  return text.trim() ? [text] : [];
}

const withoutDollarSign = (value: unknown): unknown =>
  typeof value === 'string' ? value.replace(/^\s*(?:us ?\$|\$|usd)|(?:us ?\$|\$|usd)\s*$/i, '') : value;

/** An agent may send JSON itself where its text is asked for. */
function asJsonText(value: unknown): unknown {
  try {
    return isRecord(value) ? JSON.stringify(value) : value;
  } catch (error) {
    throw usageError(`schema cannot be written as JSON (${messageOf(error)}). Give a simpler one.`);
  }
}

const FIRST_STEPS = new Map([
  ['maxCost', withoutDollarSign],
  ['budget', withoutDollarSign],
  ['schema', asJsonText],
]);

/** Reads `0.5`, `0,50` and `20,000`. Three digits after a lone comma could be either, unless the number is whole. */
function numberIn(text: string, whole: boolean): number | undefined {
  if (/^-?(\d+(\.\d*)?|\.\d+)$/.test(text)) return Number(text);
  if (/^(0,\d+|\d+,\d\d?)$/.test(text)) return Number(text.replace(',', '.'));
  return whole && /^\d{1,3}([,\s]\d{3})+$/.test(text) ? Number(text.replace(/\D/g, '')) : undefined;
}

function coerce(field: z.core.$ZodType, value: unknown): unknown {
  const type = valueTypeOf(field);
  if (type instanceof z.ZodArray) {
    const list = typeof value === 'string' ? listFromText(value) : value;
    if (!Array.isArray(list)) return value;
    const items = choicesOf(type) ? list.flatMap((item) => (typeof item === 'string' ? item.split(',') : item)) : list;
    return items.map((item) => coerce(type.element, item));
  }
  if (type instanceof z.ZodObject && isRecord(value)) return coerceFields(type, value);
  if (type instanceof z.ZodString && typeof value === 'number') return String(value);
  if (typeof value !== 'string') return value;
  if (type instanceof z.ZodString) return storable(value);
  const word = value.trim().toLowerCase();
  if (type instanceof z.ZodNumber) return numberIn(word, type.format === 'safeint') ?? value;
  if (type instanceof z.ZodBoolean) return word === 'true' || word === 'false' ? word === 'true' : value;
  return type instanceof z.ZodEnum ? word : storable(value);
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Null, and blank text, mean unset. A blank number does not: a budget must never vanish silently. */
function isUnset(field: z.core.$ZodType, value: unknown): boolean {
  const type = valueTypeOf(field);
  const optionalText = type !== field && (type instanceof z.ZodString || type instanceof z.ZodEnum);
  return value === null || value === undefined || (optionalText && typeof value === 'string' && !value.trim());
}

function coerceFields(schema: z.ZodObject, input: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(input).flatMap(([name, value]) => {
    if (!Object.hasOwn(schema.shape, name)) return value === undefined ? [] : [[name, value]];
    return isUnset(schema.shape[name], value)
      ? []
      : [[name, coerce(schema.shape[name], FIRST_STEPS.get(name)?.(value) ?? value)]];
  });
  return Object.fromEntries(entries);
}

/** A program can pass what JSON cannot hold, such as NaN, a function or a cycle. */
function spelled(value: unknown): string {
  if (typeof value === 'number') return String(value);
  // As JSON these would look like the very text that is asked for.
  if (value instanceof Date || value instanceof URL) return `a ${value.constructor.name} object`;
  try {
    return JSON.stringify(value) ?? `a ${typeof value}`;
  } catch {
    return `that ${typeof value}`;
  }
}

/** A value as a message shows it: quoted, and short whatever was sent. */
export function shown(value: unknown): string {
  const text = spelled(value);
  return text.length > 80 ? `${text.slice(0, 77)}…` : text;
}

const TYPE_NAMES: Record<string, string> = {
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  string: 'text',
  array: 'a list',
  object: 'an object',
};

function limitMissed(issue: z.core.$ZodIssueTooBig | z.core.$ZodIssueTooSmall): string {
  const [side, limit] = issue.code === 'too_big' ? ['at most', issue.maximum] : ['at least', issue.minimum];
  const amount = limit.toLocaleString('en');
  if (typeof issue.input !== 'string' && !Array.isArray(issue.input)) {
    return `must be ${issue.inclusive ? side : 'more than'} ${amount}, not ${issue.input}`;
  }
  const unit = `${typeof issue.input === 'string' ? 'character' : 'item'}${limit === 1 ? '' : 's'}`;
  return `must have ${side} ${amount} ${unit}, but has ${issue.input.length.toLocaleString('en')}`;
}

function explain(issue: z.core.$ZodIssue, schema: z.ZodObject, spell: Spell): string {
  const [option, ...inside] = issue.path;
  const name = [spell(String(option)), ...inside.filter((step) => typeof step === 'string')].join('.');
  switch (issue.code) {
    case 'unrecognized_keys': {
      const keys = issue.keys.slice(0, 5).map(shown).join(', ');
      if (option) return `${name} has an unknown field ${keys}. Remove it.`;
      const known = Object.keys(schema.shape).map(spell).join(', ');
      return `Unknown option ${keys}. ${known ? `The options are: ${known}.` : 'Remove it.'}`;
    }
    case 'invalid_type':
      if (issue.input === undefined) return `${name} is required.`;
      return `${name} must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, not ${shown(issue.input)}.`;
    case 'invalid_value':
      return `${name} must be one of ${issue.values.join(', ')}, not ${shown(issue.input)}.`;
    case 'too_big':
    case 'too_small':
      return `${name} ${limitMissed(issue)}.`;
    default:
      return `${name}: ${issue.message}.`;
  }
}

/** Converts "3", "true" and lists sent as JSON text, then validates. Throws a usage error that names each bad option. */
export function parseOptions<Schema extends z.ZodObject>(
  schema: Schema,
  input: unknown,
  spell: Spell = asWritten,
): z.output<Schema> {
  if (!isRecord(input)) throw usageError('The options must be an object of names and values.');
  const parsed = schema.safeParse(coerceFields(schema, input), { reportInput: true });
  if (parsed.success) return parsed.data;
  const problems = new Set(parsed.error.issues.slice(0, 10).map((issue) => explain(issue, schema, spell)));
  throw usageError([...problems].join(' '));
}
