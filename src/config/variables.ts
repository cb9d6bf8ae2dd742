import { z } from 'zod';
import { BACKENDS, type ProviderName, WEB_SEARCHES } from '../domain/provider-names.ts';

const text = z.string().optional();
/** Sent in a header, where a space, a curly quote or an invisible character from a paste cannot go. */
const key = z
  .string()
  .regex(/^[!-~]+$/, 'must be the key alone, with no spaces or unusual characters; copy it again')
  .optional();
const webUrl = z
  .url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' })
  .transform((url) => url.replace(/\/+$/, ''))
  .optional();
const list = z.string().transform((value) => value.split(/[\s,]+/).filter(Boolean));

const oneOf = <const Values extends readonly string[]>(values: Values) =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(values, `must be one of ${values.join(', ')}`));

const numberFrom = (min: number, max: number, error: string) => z.coerce.number(error).min(min, error).max(max, error);
const wholeNumber = (min: number, max: number) => {
  const error = `must be a whole number from ${min} to ${max}`;
  return numberFrom(min, max, error).int(error);
};

const PRICE = /^(.+)=(\d*\.?\d+)\/(\d*\.?\d+)(?:\/(\d*\.?\d+))?$/;
const PRICE_HINT =
  'must look like my-model=0.30/2.50/0.03: US dollars per million tokens in, out and, optionally, cached';
const prices = list.pipe(z.array(z.string().regex(PRICE, PRICE_HINT))).transform((entries) =>
  Object.fromEntries(
    entries.map((entry) => {
      const [, model = '', input, output, cached] = PRICE.exec(entry) ?? [];
      return [model, { input: Number(input), output: Number(output), ...(cached && { cached: Number(cached) }) }];
    }),
  ),
);

const SEARCHES = [...WEB_SEARCHES, 'knowledge'] as const;
const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;

/** These have settings of other names, or fewer. They are spelled out below. */
const UNUSUAL = ['none', 'gemini', 'vertex', 'firecrawl', 'searxng', 'wikipedia', 'arxiv', 'sec'];
export const USUAL_PROVIDERS = [...new Set([...BACKENDS, ...WEB_SEARCHES])].filter(
  (name): name is ProviderName => !UNUSUAL.includes(name),
);

/** NAME_API_KEY and NAME_BASE_URL for each of the others, and a back end's NAME_MODEL and NAME_FAST_MODEL. */
const usualVariables: object = Object.fromEntries(
  USUAL_PROVIDERS.flatMap((name) => {
    const models = BACKENDS.some((backend) => backend === name) && { MODEL: text, FAST_MODEL: text };
    const schemas = Object.entries({ API_KEY: key, BASE_URL: webUrl, ...models });
    return schemas.map(([suffix, schema]) => [`${name.toUpperCase()}_${suffix}`, schema]);
  }),
);

/** Every setting, under its public name. Each error completes the sentence "NAME …". */
export const variablesSchema = z.object({
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must look like postgresql://user:password@host:5432/database')
    .optional(),
  DEEP_RESEARCH_HOME: text,
  DEEP_RESEARCH_DB_IDLE_SECONDS: numberFrom(0.1, 1_000_000, 'must be a number of seconds, such as 60').default(60),
  DEEP_RESEARCH_QUEUE: z
    .string()
    .regex(/^[\w.-]{1,40}$/, 'must be at most 40 letters, digits, dots, dashes or underscores')
    .default('research'),
  DEEP_RESEARCH_ENV_FILES: oneOf(['all', 'home', 'off']).default('all'),

  BACKEND: oneOf(BACKENDS).optional(),
  EMBEDDING_MODEL: text,
  ...usualVariables,
  GEMINI_API_KEY: key,
  GEMINI_MODEL: text,
  GEMINI_FAST_MODEL: text,
  GOOGLE_GEMINI_BASE_URL: webUrl,
  VERTEX_PROJECT_ID: text,
  VERTEX_LOCATION: z.string().default('global'),
  VERTEX_MODEL: text,
  VERTEX_FAST_MODEL: text,
  GOOGLE_APPLICATION_CREDENTIALS: text,
  GOOGLE_VERTEX_BASE_URL: webUrl,
  OPENAI_CONTEXT_TOKENS: wholeNumber(1024, 100_000_000).optional(),
  DEEP_RESEARCH_PRICES: prices.optional(),

  DEEP_RESEARCH_SEARCH: list
    .pipe(z.array(oneOf(SEARCHES)).min(1, `must be one of ${SEARCHES.join(', ')}`))
    .default(['firecrawl']),
  FIRECRAWL_KEY: key,
  FIRECRAWL_API_KEY: key,
  FIRECRAWL_BASE_URL: webUrl,
  FIRECRAWL_API_URL: webUrl,
  FIRECRAWL_CONCURRENCY: wholeNumber(1, 1000).optional(),
  SEARXNG_URL: webUrl,
  WIKIPEDIA_BASE_URL: webUrl,
  ARXIV_BASE_URL: webUrl,
  SEC_BASE_URL: webUrl,

  QUALITY_THRESHOLD: numberFrom(0, 1, 'must be a number from 0 to 1, such as 0.4').default(0.4),
  TRANCO_URL: z.string().default('https://tranco-list.eu/top-1m.csv.zip'),

  MCP_TRANSPORT_TYPE: oneOf(['stdio', 'http']).default('stdio'),
  MCP_HTTP_HOST: z.string().default('127.0.0.1'),
  MCP_HTTP_PORT: wholeNumber(0, 65_535).default(3010),
  MCP_AUTH_MODE: oneOf(['none', 'jwt', 'oauth']).default('none'),
  MCP_AUTH_SECRET_KEY: z
    .string()
    .min(32, 'must be at least 32 characters; `openssl rand -hex 32` makes a good one')
    .optional(),
  OAUTH_ISSUER_URL: z
    .url({ protocol: /^https?$/, error: "must be the issuer's URL, as its tokens spell it" })
    .optional(),
  OAUTH_AUDIENCE: text,
  MCP_ALLOWED_ORIGINS: list.default([]),
  MCP_PUBLIC_URL: webUrl,
  MCP_MAX_BODY_MB: numberFrom(0.01, 400, 'must be a number of megabytes up to 400, such as 70').default(70),
  MCP_RATE_LIMIT: wholeNumber(0, 1_000_000).default(600),

  DEEP_RESEARCH_MAX_COST: numberFrom(0.000001, 1_000_000, 'must be a number of US dollars, such as 0.50').optional(),
  DEEP_RESEARCH_MAX_TOKENS: wholeNumber(1, 1_000_000_000).optional(),
  DEEP_RESEARCH_MAX_SECONDS: wholeNumber(1, 1_000_000).optional(),
  DEEP_RESEARCH_MAX_PAGES: wholeNumber(1, 1_000_000).optional(),
  DEEP_RESEARCH_ALLOWED_MODELS: list.default([]),
  DEEP_RESEARCH_ALLOWED_HOSTS: list.default([]),
  DEEP_RESEARCH_CONTACT: z
    .string()
    .regex(/^[ -~]+$/, 'must be plain ASCII, such as "Your Name you@example.org", since it is sent in a header')
    .optional(),

  HTTP_PROXY: text,
  HTTPS_PROXY: text,
  NO_PROXY: text,
  DEEP_RESEARCH_LOCALHOST: z
    .string()
    .regex(/^[\w.-]+$/, 'must be a host alone, such as host.docker.internal')
    .optional(),

  LOG_LEVEL: oneOf(LOG_LEVELS).default('info'),
});

export type Variables = z.output<typeof variablesSchema> &
  Partial<Record<`${Uppercase<ProviderName>}_${'API_KEY' | 'BASE_URL' | 'MODEL' | 'FAST_MODEL'}`, string>>;

/** Settings from a program, under their public names. */
export type GivenSettings = { [Name in keyof Variables]?: string | number | readonly string[] };
