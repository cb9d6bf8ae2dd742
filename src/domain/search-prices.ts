import { type CustomName, isCustom, type WebSearchName } from './provider-names.ts';
import type { SearchProvider } from './providers.ts';

type SearchPrice = { usd: number; credits?: number; creditsPerPage?: number };

/** What one search costs. Exa and OpenRouter report their own figure afterwards, so theirs are generous guesses. */
export const SEARCH_PRICES: Record<Exclude<WebSearchName, CustomName>, SearchPrice> = {
  firecrawl: { usd: 0, credits: 2, creditsPerPage: 1 },
  tavily: { usd: 0, credits: 1 },
  perplexity: { usd: 0.005 },
  brave: { usd: 0.005 },
  openalex: { usd: 0.001 },
  exa: { usd: 0.02 },
  openrouter: { usd: 0.05 },
  searxng: { usd: 0 },
  wikipedia: { usd: 0 },
  arxiv: { usd: 0 },
  sec: { usd: 0 },
  pubmed: { usd: 0 },
};

/** The price of each web search among `names`, which `provider` stands for. */
export const searchPrices = (names: (WebSearchName | 'knowledge')[], provider: SearchProvider | null): SearchPrice[] =>
  names
    .filter((name) => name !== 'knowledge')
    .map((name) => (isCustom(name) ? { usd: provider?.customUsd ?? 0 } : SEARCH_PRICES[name]));
