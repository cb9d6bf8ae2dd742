export const BACKENDS = ['gemini', 'vertex', 'openrouter', 'openai', 'none'] as const;
export const WEB_SEARCHES = ['firecrawl', 'searxng', 'perplexity', 'openrouter', 'wikipedia', 'arxiv', 'sec'] as const;
export const HOSTED_PROVIDERS = ['gemini', 'vertex', 'openrouter', 'perplexity'] as const;

export type Backend = (typeof BACKENDS)[number];
export type WebSearchName = (typeof WEB_SEARCHES)[number];
export type HostedProvider = (typeof HOSTED_PROVIDERS)[number];
