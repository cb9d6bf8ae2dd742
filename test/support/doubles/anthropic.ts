// Anthropic's Messages API, under /anthropic.
import { z } from 'zod';
import { hasBearerKey, type Route, STATUS, speak, type Trouble } from './protocol.ts';

const any = z.unknown().optional();
/** Structured outputs take no bounds, and only closed objects. */
const jsonSchema: z.ZodType = z.lazy(() =>
  z
    .strictObject({
      ...Object.fromEntries(
        '$ref type format title description enum const required'.split(' ').map((key) => [key, any]),
      ),
      type: any,
      properties: z.record(z.string(), jsonSchema).optional(),
      $defs: z.record(z.string(), jsonSchema).optional(),
      anyOf: z.array(jsonSchema).optional(),
      items: jsonSchema.optional(),
      minItems: z.int().max(1).optional(),
      additionalProperties: z.literal(false).optional(),
    })
    .refine((schema) => schema.type !== 'object' || schema.additionalProperties === false),
);
const text = { type: z.literal('text'), text: z.string().min(1) };
const source = z.strictObject({
  type: z.literal('base64'),
  media_type: z.string().startsWith('image/'),
  data: z.base64(),
});
const block = z.union([z.strictObject(text), z.strictObject({ type: z.literal('image'), source })]);
const requestSchema = z.strictObject({
  model: z.string().min(1),
  max_tokens: z.int().min(1).max(128_000),
  system: z
    .array(z.strictObject({ ...text, cache_control: z.strictObject({ type: z.literal('ephemeral') }).optional() }))
    .optional(),
  messages: z.array(z.strictObject({ role: z.literal('user'), content: z.array(block).min(1) })).min(1),
  thinking: z.strictObject({ type: z.literal('adaptive'), display: z.enum(['summarized', 'omitted']) }).optional(),
  output_config: z
    .strictObject({
      effort: z.enum(['low', 'medium', 'high']),
      format: z.strictObject({ type: z.literal('json_schema'), schema: jsonSchema }),
    })
    .partial()
    .optional(),
});

const ERRORS: Partial<Record<Trouble, { status: number; message: string }>> = {
  overloaded: { status: 529, message: 'Overloaded' },
  'no-credit': { status: 400, message: 'Your credit balance is too low to access the Anthropic API.' },
};

export const anthropicRoute: Route = {
  provider: 'anthropic',
  service: 'model',
  pattern: /^POST \/anthropic\/v1\/messages$/,
  isAuthorised: (headers) => hasBearerKey(headers) && headers['anthropic-version'] === '2026-10-21',
  refuse(trouble, { reason, waitSeconds }) {
    const { status, message } = ERRORS[trouble] ?? { status: STATUS[trouble], message: reason };
    const headers = trouble === 'rate-limit' ? { 'retry-after': String(waitSeconds) } : undefined;
    return { status, headers, body: { type: 'error', error: { type: 'api_error', message } } };
  },
  read({ body }) {
    requestSchema.parse(body);
    if (body.model.includes('haiku-4-5') && body.thinking)
      throw new Error('adaptive thinking is not supported on this model');
    const input = body.messages[0].content.at(-1).text;
    const spelledOut = input.match(/schema: (\{.*\})$/m)?.[1];
    const schema = body.output_config?.format?.schema ?? (spelledOut && JSON.parse(spelledOut));
    return { model: body.model, system: body.system?.[0].text, input, schema };
  },
  serve(call, _web, speech) {
    const { text, isCut } = speak(call, speech, call.body.max_tokens);
    const shown = call.body.thinking?.display === 'summarized' ? speech.thinking : '';
    const cached = speech.cachedTokens ?? 0;
    const body = {
      id: 'msg_1',
      type: 'message',
      role: 'assistant',
      model: call.model,
      content: [
        ...(speech.thinking ? [{ type: 'thinking', thinking: shown, signature: 's' }] : []),
        ...(text ? [{ type: 'text', text }] : []),
      ],
      stop_reason: speech.blockReason ? 'refusal' : (speech.finishReason ?? (isCut ? 'max_tokens' : 'end_turn')),
      usage: {
        input_tokens: call.inputTokens - cached,
        cache_read_input_tokens: cached,
        cache_creation_input_tokens: 0,
        output_tokens: call.outputTokens + call.reasoningTokens,
        output_tokens_details: { thinking_tokens: call.reasoningTokens },
      },
    };
    return { body };
  },
};
