// A name here becomes a request's option, and gets the settings NAME_API_KEY and NAME_BASE_URL.
export const BACKENDS = ['gemini', 'vertex', 'openrouter', 'openai', 'anthropic', 'none'] as const;
export const HOSTED_PROVIDERS = ['gemini', 'vertex', 'openrouter', 'perplexity'] as const;

export type SearchPrice = { usd: number; credits?: number; creditsPerPage?: number };

/** Each web search, with the price of one. Exa and OpenRouter report their own afterwards, so theirs are generous guesses. */
export const SEARCH_PRICES = {
  firecrawl: { usd: 0, credits: 2, creditsPerPage: 1 },
  searxng: { usd: 0 },
  perplexity: { usd: 0.005 },
  openrouter: { usd: 0.05 },
  wikipedia: { usd: 0 },
  arxiv: { usd: 0 },
  sec: { usd: 0 },
  brave: { usd: 0.005 },
  tavily: { usd: 0, credits: 1 },
  exa: { usd: 0.02 },
  openalex: { usd: 0.001 },
  pubmed: { usd: 0 },
} satisfies Record<string, SearchPrice>;

export const WEB_SEARCHES = Object.keys(SEARCH_PRICES) as (keyof typeof SEARCH_PRICES)[];

/** A model or a search that a program gave to the library. Its name goes with each run, so none is taken for another. */
export type CustomName = `custom:${string}`;

export const customName = (name: string): CustomName => `custom:${name.toLowerCase()}`;
export const isCustom = (name: unknown): name is CustomName => typeof name === 'string' && name.startsWith('custom:');

export type Backend = (typeof BACKENDS)[number] | CustomName;
export type WebSearchName = (typeof WEB_SEARCHES)[number] | CustomName;
export type HostedProvider = (typeof HOSTED_PROVIDERS)[number];
export type ProviderName = Exclude<Backend | WebSearchName | HostedProvider, 'none' | CustomName>;
