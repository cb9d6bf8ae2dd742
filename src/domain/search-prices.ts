import type { WebSearchName } from './provider-names.ts';

/** What one search costs. Exa and OpenRouter report their own figure afterwards, so theirs are generous guesses. */
export const SEARCH_PRICES: Record<WebSearchName, { usd: number; credits?: number; creditsPerPage?: number }> = {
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
