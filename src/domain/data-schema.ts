// The user's own JSON Schema: read from its text, refused if it is not one, and held against data.
import { createRequire } from 'node:module';
import { runInNewContext } from 'node:vm';
import type { Ajv, ValidateFunction } from 'ajv';
import { type Json, type Shape, shapeOf } from './data-shape.ts';
import { messageOf, ResearchError, usageError } from './errors.ts';

/** A pattern is the caller's, and may take for ever to match. */
const PATIENCE_MS = 2000;

export interface Misfit {
  pointer: string;
  /** Completes "The value …". */
  problem: string;
}

export interface DataSchema {
  shape: Shape;
  misfitsOf(data: Json): Misfit[];
}

/** Ajv takes longer to load than most commands take to start, and requests are parsed without awaiting. */
const load = createRequire(import.meta.url);

/** The Unicode mode refuses escapes that people often write, such as `\-`, so only patterns that need it get it. */
const regExp = Object.assign((pattern: string) => new RegExp(pattern, /\\[pPu]\{/.test(pattern) ? 'u' : ''), {
  code: 'new RegExp',
});

function compile({ $schema: dialect, $async: _, ...schema }: Record<string, unknown>, text: string): ValidateFunction {
  const isOld = dialect === undefined ? /"items"\s*:\s*\[/.test(text) : /draft-0\d/.test(String(dialect));
  const Validator: typeof Ajv = load(isOld ? 'ajv' : `ajv/dist/${/2019/.test(String(dialect)) ? 2019 : 2020}.js`);
  const ajv = new Validator({ strict: false, allErrors: true, logger: false, inlineRefs: false, code: { regExp } });
  load('ajv-formats')(ajv);
  if (ajv.validateSchema(schema)) return ajv.compile(schema);
  const [{ instancePath = '', message = '', params = {} } = {}] = ajv.errors ?? [];
  throw new Error(`${instancePath} ${message}${params.allowedValues ? `: ${params.allowedValues.join(', ')}` : ''}`);
}

function misfitsOf(validate: ValidateFunction, data: Json): Misfit[] {
  try {
    runInNewContext('check()', { check: () => validate(data) }, { timeout: PATIENCE_MS });
  } catch (cause) {
    const message = `The data could not be held against the schema (${messageOf(cause)}). Simplify its patterns.`;
    throw new ResearchError('failed', 'schema-unmet', message, { cause });
  }
  return (validate.errors ?? []).map(({ instancePath, message = '' }) => ({ pointer: instancePath, problem: message }));
}

/** Throws a usage error that names `option`. */
export function readDataSchema(text: string, option = 'schema'): DataSchema {
  const orRefuse = <Value>(what: string, read: () => Value): Value => {
    try {
      return read();
    } catch (error) {
      throw usageError(`${option} ${what}${messageOf(error).trim()}.`);
    }
  };
  const json: unknown = orRefuse('is not JSON: ', () => JSON.parse(text));
  if (typeof json !== 'object' || json === null || Array.isArray(json)) {
    throw usageError(
      `${option} must be a JSON Schema, which is an object such as {"type": "object", "properties": …}.`,
    );
  }
  const validate = orRefuse('is not a valid JSON Schema: ', () => compile({ ...json }, text));
  return { shape: orRefuse('', () => shapeOf(json)), misfitsOf: (data) => misfitsOf(validate, data) };
}
