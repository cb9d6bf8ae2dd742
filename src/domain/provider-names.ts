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

/** A model or a search that a program gave to the library. Its name goes with each run, so none is taken for another. */
export type CustomName = `custom:${string}`;

export const customName = (name: string): CustomName => `custom:${name.toLowerCase()}`;
export const isCustom = (name: unknown): name is CustomName => typeof name === 'string' && name.startsWith('custom:');

export type Backend = (typeof BACKENDS)[number] | CustomName;
export type WebSearchName = (typeof WEB_SEARCHES)[number] | CustomName;
export type HostedProvider = (typeof HOSTED_PROVIDERS)[number];
export type ProviderName = Exclude<Backend | WebSearchName | HostedProvider, 'none' | CustomName>;
