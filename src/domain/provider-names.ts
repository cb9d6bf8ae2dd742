// A name here becomes a request's option, and gets the settings NAME_API_KEY and NAME_BASE_URL.
export const BACKENDS = ['gemini', 'vertex', 'openrouter', 'openai', 'anthropic', 'none'] as const;
export const WEB_SEARCHES = [
  'firecrawl',
  'searxng',
  'perplexity',
  'openrouter',
  'wikipedia',
  'arxiv',
  'sec',
  'brave',
  'tavily',
  'exa',
  'openalex',
  'pubmed',
] as const;
export const HOSTED_PROVIDERS = ['gemini', 'vertex', 'openrouter', 'perplexity'] as const;

export type Backend = (typeof BACKENDS)[number];
export type WebSearchName = (typeof WEB_SEARCHES)[number];
export type HostedProvider = (typeof HOSTED_PROVIDERS)[number];
export type ProviderName = Exclude<Backend, 'none'> | WebSearchName | HostedProvider;
