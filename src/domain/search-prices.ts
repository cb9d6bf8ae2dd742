import { isCustom, SEARCH_PRICES, type SearchPrice, type WebSearchName } from './provider-names.ts';
import type { SearchProvider } from './providers.ts';

/** The price of each web search among `names`, which `provider` stands for. */
export const searchPrices = (names: (WebSearchName | 'knowledge')[], provider: SearchProvider | null): SearchPrice[] =>
  names
    .filter((name) => name !== 'knowledge')
    .map((name) => (isCustom(name) ? { usd: provider?.customUsd ?? 0 } : SEARCH_PRICES[name]));
