import { z } from 'zod';
import { ResearchError } from './errors.ts';
import type { CallContext, LanguageModel, ModelReply, ModelRequest } from './providers.ts';

const TRIES = 5;
/** Asking again rarely lifts a block or a filter. */
const TRIES_WHEN_EMPTY = 3;

const STRING_OR_TRAILING_COMMA = /("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])/g;

export type JsonRequest<Value> = Omit<ModelRequest, 'schema'> & { schema: z.ZodType<Value> };
type Reading<Value> = { value: Value } | { fault: string };

/** A list that a model may also send as its one item, or leave out. */
export const listOf = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.preprocess((value) => (value === undefined || value === null ? [] : [value].flat()), z.array(item));

/** An id that a model may also spell as it was shown: `"F3"` or `"[12]"`. */
export const shownId: z.ZodType<number> = z.preprocess(
  (value) => (typeof value === 'string' ? Number(/\d+/.exec(value)?.[0]) : value),
  z.number(),
);

function readJson<Value>(text: string, schema: z.ZodType<Value>): Reading<Value> {
  let json: unknown;
  try {
    const object = text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1);
    json = JSON.parse(object.replace(STRING_OR_TRAILING_COMMA, (_, string = '') => string));
  } catch {
    return { fault: 'it was not one whole JSON object' };
  }
  const parsed = schema.safeParse(json);
  if (!parsed.success) return { fault: z.prettifyError(parsed.error).replace(/\s+/g, ' ').slice(0, 300) };
  // Lenient lists would otherwise turn an object of another shape into "nothing found".
  const understood = Object.keys(json as object).some((key) => key in (parsed.data as object));
  return understood ? { value: parsed.data } : { fault: 'it had none of the fields that were asked for' };
}

async function askUntilUsable<Value>(
  model: LanguageModel,
  request: ModelRequest,
  context: CallContext,
  read: (reply: ModelReply) => Reading<Value>,
): Promise<Value> {
  let attempt = request;
  for (let tries = 1; ; tries++) {
    const reply = await model.generate(attempt, context);
    const isEmpty = reply.text.trim() === '';
    const reading = isEmpty ? { fault: 'it was empty' } : read(reply);
    if ('value' in reading) return reading.value;
    const fault = `${reading.fault} (finish reason ${reply.finishReason})`;
    if (tries >= (isEmpty ? TRIES_WHEN_EMPTY : TRIES)) {
      const message = `The model's reply was unusable ${tries} times: ${fault}. Resume the run, or choose another model.`;
      throw new ResearchError('failed', 'bad-model-reply', message);
    }
    context.log.debug({ tries, fault }, 'asking the model again');
    attempt = {
      ...request,
      prompt: `${request.prompt}\n\nYour last reply could not be used: ${fault}. Reply again, complete and concise.`,
      // Reasoning can use up the allowance before the answer starts.
      maxOutputTokens: request.maxOutputTokens * (reply.complete ? 1 : 2),
    };
  }
}

/** Asks for an object of this schema, again if need be, a bounded number of times. */
export function askJson<Value>(
  model: LanguageModel,
  { schema, ...request }: JsonRequest<Value>,
  context: CallContext,
): Promise<Value> {
  const { $schema: _dialect, ...jsonSchema } = z.toJSONSchema(schema);
  return askUntilUsable(model, { ...request, schema: jsonSchema }, context, ({ text }) => readJson(text, schema));
}

/** Asks for prose, of which `wanted` is the part to keep. The reply has such text, unless it was cut short. */
export const askText = (
  model: LanguageModel,
  request: ModelRequest,
  context: CallContext,
  wanted = (text: string): string => text,
): Promise<ModelReply> =>
  askUntilUsable(model, request, context, (reply): Reading<ModelReply> => {
    const text = wanted(reply.text).trim();
    return text || !reply.complete ? { value: { ...reply, text } } : { fault: 'it ended before the text began' };
  });

/** Lines of text, which a model may also send as a list, or leave out. */
export const textLines = z.preprocess((value) => [value ?? ''].flat().join('\n'), z.string());
