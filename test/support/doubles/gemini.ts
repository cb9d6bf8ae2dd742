// The Gemini API, and Vertex AI with the token service that it signs in through.
import { z } from 'zod';
import { tokensIn, vectorOf } from './model.ts';
import { API_KEY, type Call, hasBearerKey, type Route, STATUS, searchAndSpeak, speak } from './protocol.ts';

export const SEARCH_SUGGESTIONS =
  '<style>.chip{color:#1a73e8}</style><a class="chip" href="https://search.example/?q=a">a</a>';

const any = z.unknown().optional();
const jsonSchema: z.ZodType = z.lazy(() =>
  z.strictObject({
    ...Object.fromEntries(
      '$id $ref $anchor type format title description enum minItems maxItems minimum maximum required'
        .split(' ')
        .map((key) => [key, any]),
    ),
    ...Object.fromEntries(['properties', '$defs'].map((key) => [key, z.record(z.string(), jsonSchema).optional()])),
    ...Object.fromEntries(['prefixItems', 'anyOf', 'oneOf'].map((key) => [key, z.array(jsonSchema).optional()])),
    items: jsonSchema.optional(),
    additionalProperties: z.union([z.boolean(), jsonSchema]).optional(),
  }),
);
const part = z.union([
  z.strictObject({ text: z.string().min(1) }),
  z.strictObject({ inlineData: z.strictObject({ mimeType: z.string().startsWith('image/'), data: z.base64() }) }),
]);
const content = z.strictObject({ role: z.enum(['user', 'model']).optional(), parts: z.array(part).min(1) });
const generateSchema = (googleSearch: z.ZodType) =>
  z.strictObject({
    contents: z.array(content).min(1),
    systemInstruction: content.optional(),
    tools: z.array(z.strictObject({ googleSearch })).optional(),
    generationConfig: z
      .strictObject({
        maxOutputTokens: z.int().min(1).max(65_536),
        responseMimeType: z.literal('application/json'),
        responseJsonSchema: jsonSchema,
        thinkingConfig: z.strictObject({
          thinkingLevel: z.enum(['LOW', 'MEDIUM', 'HIGH']),
          includeThoughts: z.boolean().optional(),
        }),
      })
      .partial()
      .refine((config) => !config.responseJsonSchema || config.responseMimeType, 'a schema needs responseMimeType'),
  });
const taskType = z.enum(['RETRIEVAL_QUERY', 'RETRIEVAL_DOCUMENT']);
const embedSchema = z.strictObject({
  requests: z
    .array(z.strictObject({ model: z.string(), content, taskType, outputDimensionality: z.int().max(3072) }))
    .min(1)
    .max(100),
});
const predictSchema = z.strictObject({
  instances: z.array(z.strictObject({ content: z.string().min(1), task_type: taskType })).length(1),
  parameters: z.strictObject({ outputDimensionality: z.int() }),
});

const textOf = (...contents: { parts: { text?: string }[] }[]): string =>
  contents.flatMap(({ parts }) => parts.flatMap(({ text }) => text ?? [])).join('\n');
const modelOf = ({ path }: Call): string => path.match(/models\/([^:]+):/)![1]!;

const refuse: Route['refuse'] = (trouble, { call, waitSeconds, reason }) => {
  const detail = (type: string, fields: object) => ({ '@type': `type.googleapis.com/google.rpc.${type}`, ...fields });
  const quota = (period: string) => [
    detail('QuotaFailure', {
      violations: [{ quotaId: `GenerateRequestsPer${period}PerProjectPerModel-FreeTier`, quotaValue: '20' }],
    }),
    detail('RetryInfo', { retryDelay: `${waitSeconds}s` }),
  ];
  const exhausted = {
    status: 'RESOURCE_EXHAUSTED',
    message: 'You exceeded your current quota, please check your plan and billing details.',
  };
  const errors: Partial<Record<typeof trouble, object>> = {
    'rate-limit': { ...exhausted, details: quota('Minute') },
    'daily-quota': { ...exhausted, details: quota('Day') },
    crowded: { ...exhausted, message: 'Resource exhausted. Please try again later.' },
    overloaded: { status: 'UNAVAILABLE', message: 'This model is currently experiencing high demand.' },
    'no-credit': { ...exhausted, code: 429, message: 'Your project has exceeded its monthly spending cap.' },
    'not-found': { status: 'NOT_FOUND', message: `models/${modelOf(call)} is not found for API version v1beta.` },
    ...(call.provider === 'gemini' && {
      'bad-key': {
        code: 400,
        message: 'API key not valid.',
        details: [detail('ErrorInfo', { reason: 'API_KEY_INVALID' })],
      },
    }),
  };
  const error = { code: STATUS[trouble], message: reason, ...errors[trouble] };
  return { status: error.code, body: { error } };
};

const generate: Route['serve'] = (call, web, speech) => {
  const { tools, generationConfig: config } = call.body;
  const search = tools?.[0].googleSearch;
  const { text, isCut, pages } = search
    ? searchAndSpeak(call, web, speech, { deny: search.excludeDomains }, config.maxOutputTokens)
    : { ...speak(call, speech, config.maxOutputTokens), pages: undefined };
  const thoughts =
    speech.thinking && config.thinkingConfig?.includeThoughts ? [{ text: speech.thinking, thought: true }] : [];
  const candidate = {
    content: { role: 'model', ...(text && { parts: [...thoughts, { text }] }) },
    finishReason: speech.finishReason ?? (isCut ? 'MAX_TOKENS' : 'STOP'),
    groundingMetadata: pages && {
      webSearchQueries: ['first search', 'second search'],
      searchEntryPoint: { renderedContent: SEARCH_SUGGESTIONS },
      groundingChunks: pages.map(({ url }, at) => ({
        web: { uri: `https://redirect.example/${at}`, title: new URL(url).hostname },
      })),
    },
  };
  const usageMetadata = {
    promptTokenCount: call.inputTokens,
    cachedContentTokenCount: speech.cachedTokens,
    candidatesTokenCount: call.outputTokens || undefined,
    thoughtsTokenCount: call.reasoningTokens || undefined,
    totalTokenCount: call.inputTokens + call.outputTokens + call.reasoningTokens,
  };
  const outcome = speech.blockReason
    ? { promptFeedback: { blockReason: speech.blockReason } }
    : { candidates: [candidate] };
  return { body: { ...outcome, usageMetadata, modelVersion: call.model } };
};

function modelRoutes(
  platform: Pick<Route, 'provider' | 'isAuthorised' | 'refuse'>,
  models: string,
  googleSearch: z.ZodType,
): Route[] {
  const schema = generateSchema(googleSearch);
  return [
    {
      ...platform,
      service: 'model',
      pattern: new RegExp(`^POST ${models}/[^/]+:generateContent$`),
      read(call) {
        schema.parse(call.body);
        const { contents, systemInstruction, generationConfig } = call.body;
        const system = systemInstruction && textOf(systemInstruction);
        return {
          model: modelOf(call),
          input: textOf(...contents),
          system,
          schema: generationConfig.responseJsonSchema,
        };
      },
      serve: generate,
    },
    {
      ...platform,
      service: 'other',
      pattern: new RegExp(`^POST ${models}/[^/]+:countTokens$`),
      read: (call) => ({ model: modelOf(call), input: textOf(...call.body.contents) }),
      serve: ({ input }) => ({ body: { totalTokens: tokensIn(input) } }),
    },
  ];
}

const gemini = {
  provider: 'gemini',
  refuse,
  isAuthorised: (headers: Call['headers']) => headers['x-goog-api-key'] === API_KEY,
};
const vertex = { provider: 'vertex', refuse, isAuthorised: hasBearerKey };
const VERTEX_MODELS = '/v1beta1/projects/[^/]+/locations/global/publishers/google/models';
const timeRangeFilter = z.strictObject({ startTime: z.iso.datetime(), endTime: z.iso.datetime() }).optional();

export const geminiRoutes: Route[] = [
  ...modelRoutes(gemini, '/v1beta/models', z.strictObject({ timeRangeFilter })),
  ...modelRoutes(vertex, VERTEX_MODELS, z.strictObject({ excludeDomains: z.array(z.string()).optional() })),
  {
    ...gemini,
    service: 'embed',
    pattern: /^POST \/v1beta\/models\/[^/]+:batchEmbedContents$/,
    read(call) {
      embedSchema.parse(call.body);
      return { model: modelOf(call), input: textOf(...call.body.requests.map((request: any) => request.content)) };
    },
    serve: ({ body }) => ({
      body: {
        embeddings: body.requests.map((request: any) => ({
          values: vectorOf(textOf(request.content), request.outputDimensionality),
        })),
      },
    }),
  },
  {
    ...vertex,
    service: 'embed',
    pattern: new RegExp(`^POST ${VERTEX_MODELS}/[^/]+:predict$`),
    read: (call) => ({ model: modelOf(call), input: predictSchema.parse(call.body).instances[0]!.content }),
    serve({ body, input }) {
      const embeddings = {
        values: vectorOf(input, body.parameters.outputDimensionality),
        statistics: { token_count: tokensIn(input) },
      };
      return { body: { predictions: [{ embeddings }] } };
    },
  },
  {
    provider: 'google-sign-in',
    service: 'other',
    pattern: /^POST \/sts\/token$/,
    isAuthorised: () => true,
    refuse: (trouble, { reason }) => ({
      status: STATUS[trouble],
      body: { error: 'invalid_grant', error_description: reason },
    }),
    read: () => ({}),
    serve: () => ({ body: { access_token: API_KEY, token_type: 'Bearer', expires_in: 3600 } }),
  },
];
