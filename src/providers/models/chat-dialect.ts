// Servers accept different parts of the chat completions protocol, and say which only by refusing the others.
import type { HostedRequest, ModelRequest } from '../../domain/providers.ts';
import { dataUrl, portableSchema } from './models.ts';

export interface ChatDialect {
  /** How JSON is asked for: by a schema that the server enforces, by JSON mode, or by the prompt alone. */
  json: 'schema' | 'mode' | 'prompt';
  /** Local servers turn a schema into a grammar, and never show its descriptions to the model. */
  showsSchemaToModel: boolean;
  /** `off` asks for no thinking at all, in the words of Ollama and of llama.cpp and vLLM. */
  effortField: 'reasoning_effort' | 'reasoning' | 'off' | null;
  limitField: 'max_tokens' | 'max_completion_tokens';
  hasSystemRole: boolean;
  /** OpenRouter may pick a host that ignores the schema, unless told not to. */
  isRouter: boolean;
}

export const FULL_DIALECT: ChatDialect = {
  json: 'schema',
  showsSchemaToModel: true,
  effortField: 'reasoning_effort',
  limitField: 'max_tokens',
  hasSystemRole: true,
  isRouter: false,
};

type Request = ModelRequest | HostedRequest;
const schemaOf = (request: Request): ModelRequest['schema'] => ('schema' in request ? request.schema : undefined);

/** Strict mode is refused unless every object is closed and has no optional field. */
function isStrict(schema: unknown): boolean {
  if (typeof schema !== 'object' || schema === null) return true;
  const { type, properties = {}, required = [], additionalProperties } = schema as Record<string, object | undefined>;
  const isClosed =
    (additionalProperties as unknown) === false && Object.keys(properties).length === Object.keys(required).length;
  return (String(type) !== 'object' || isClosed) && Object.values(schema).every(isStrict);
}

export function chatBody(request: Request, dialect: ChatDialect): object {
  const { images = [], effort, maxOutputTokens } = request;
  const asked = schemaOf(request);
  const schema = asked && portableSchema(asked);
  const spellsOut = schema && (dialect.json !== 'schema' || !dialect.showsSchemaToModel);
  const system = [request.system, spellsOut && `Reply with JSON only, to this schema: ${JSON.stringify(schema)}`]
    .filter(Boolean)
    .join('\n\n');
  const hasSystemMessage = dialect.hasSystemRole && system !== '';
  const text = hasSystemMessage ? request.prompt : `${system}\n\n${request.prompt}`.trimStart();
  const pictures = images.map((image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } }));
  const formats = {
    schema: { type: 'json_schema', json_schema: { name: 'reply', strict: isStrict(schema), schema } },
    mode: { type: 'json_object' },
    prompt: undefined,
  };
  const format = schema && formats[dialect.json];
  const efforts = {
    reasoning_effort: { reasoning_effort: effort },
    reasoning: { reasoning: { effort } },
    off: { reasoning_effort: 'none', chat_template_kwargs: { enable_thinking: false } },
  };
  return {
    messages: [
      ...(hasSystemMessage ? [{ role: 'system', content: system }] : []),
      { role: 'user', content: pictures.length > 0 ? [{ type: 'text', text }, ...pictures] : text },
    ],
    response_format: format,
    provider: format && dialect.isRouter ? { require_parameters: true } : undefined,
    [dialect.limitField]: maxOutputTokens,
    ...(dialect.effortField && efforts[dialect.effortField]),
  };
}

const ABOUT_EFFORT =
  /reasoning[ _.]?effort|["'`]reasoning\b|support (thinking|reasoning)|(think|reasoning) value|chat_template_kwargs/i;

/** The dialect without what this refusal complains of, or nothing when it complains of something else. */
export function plainerDialect(dialect: ChatDialect, request: Request, complaint: string): ChatDialect | undefined {
  // OpenRouter does not say which parameter no host takes.
  const isVague = /requested parameters/i.test(complaint);
  if (dialect.limitField === 'max_tokens' && /use\W+max_completion_tokens/i.test(complaint)) {
    return { ...dialect, limitField: 'max_completion_tokens' };
  }
  if (dialect.effortField && (isVague || ABOUT_EFFORT.test(complaint))) return { ...dialect, effortField: null };
  if (
    dialect.hasSystemRole &&
    /system (role|message|prompt)|roles must alternate|developer instruction/i.test(complaint)
  ) {
    return { ...dialect, hasSystemRole: false };
  }
  const isAboutJson =
    isVague || /response[_ ]format|json[_ ](object|mode)|schema|grammar|structured output/i.test(complaint);
  if (schemaOf(request) && dialect.json !== 'prompt' && isAboutJson) {
    return { ...dialect, json: dialect.json === 'schema' ? 'mode' : 'prompt' };
  }
  return undefined;
}
