// Flags and their help are derived from the option schemas. Commander only collects the values: `parseOptions` checks them.
import { Option } from 'commander';
import { z } from 'zod';
import { usageError } from '../domain/errors.ts';
import { choicesOf, valueTypeOf } from '../domain/parse-options.ts';
import { flagName } from './command.ts';

const SHORT: Record<string, string> = { depth: 'd', breadth: 'b', yes: 'y', output: 'o' };

const VALUE_NAMES: Record<string, string> = {
  from: 'path|url',
  domains: 'host',
  after: 'date',
  before: 'date',
  outputDir: 'folder',
  output: 'file',
  envFile: 'file',
  runIds: 'id',
  followUp: 'run',
  runId: 'id',
  url: 'url|path',
  domain: 'host',
  olderThan: 'days',
  maxCost: 'usd',
  budget: 'usd',
  schema: 'file',
};

const GROUPS: Record<string, string[]> = {
  'Sources:': ['search', 'from', 'mode', 'domains', 'recency', 'after', 'before', 'maxAgeDays'],
  'Tables and data:': ['rows', 'columns', 'schema'],
  'Model:': ['backend', 'model', 'effort', 'showThinking', 'hosted'],
  'Budgets:': ['maxCost', 'maxTokens', 'maxSeconds', 'maxPages'],
  'Saving:': ['save', 'outputDir', 'formats'],
};

function flagOf(name: string, field: z.ZodType): Option {
  const type = valueTypeOf(field);
  const fallback = field instanceof z.ZodDefault ? field.def.defaultValue : undefined;
  const flag = `${SHORT[name] ? `-${SHORT[name]}, ` : ''}--${flagName(name)}`;
  const description = field.description ?? '';
  if (type instanceof z.ZodBoolean) {
    const negated = `Do not ${description.charAt(0).toLowerCase()}${description.slice(1)}`;
    return fallback ? new Option(`--no-${flagName(name)}`, negated) : new Option(flag, description);
  }
  const choices = choicesOf(field);
  const isList = type instanceof z.ZodArray;
  const value = VALUE_NAMES[name] ?? (type instanceof z.ZodNumber ? 'n' : choices ? 'name' : 'text');
  const hints = [choices?.join(', '), isList && 'repeatable', String(fallback ?? '') && `default: ${fallback}`];
  const hint = hints.filter(Boolean).join('; ');
  const option = new Option(`${flag} <${value}>`, hint ? `${description} (${hint})` : description);
  return option.argParser((item, earlier: string | string[] = []) => {
    // Commander would take the next flag as the value, and that flag may be a budget.
    if (/^--[a-z][a-z-]*$/.test(item)) throw usageError(`--${flagName(name)} needs a value before ${item}.`);
    return isList ? [...earlier, item] : item;
  });
}

/** A schema's flags, by option name. The question is an argument, and attachments are for callers with no files here. */
export function flagsOf(schema: z.ZodObject): [string, Option][] {
  return Object.entries<z.ZodType>(schema.shape)
    .filter(([name]) => name !== 'query' && name !== 'attachments')
    .map(([name, field]) => {
      const group = Object.keys(GROUPS).find((heading) => GROUPS[heading]?.includes(name));
      return [name, flagOf(name, field).helpGroup(group ?? 'Options:')];
    });
}
