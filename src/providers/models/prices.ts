import { createRequire } from 'node:module';
import type { PriceCalculationResult, Usage } from '@pydantic/genai-prices';
import { lazySync } from '../../domain/lazy.ts';
import type { Spend } from '../../domain/usage.ts';
import type { ProviderSettings } from '../settings.ts';

/** Required, not imported, so that a price can be asked for without waiting, and the table still loads only then. */
export const loadPriceTable = lazySync(
  () => createRequire(import.meta.url)('@pydantic/genai-prices') as typeof import('@pydantic/genai-prices'),
);

export interface Tokens {
  input: number;
  /** Without the reasoning tokens. */
  output: number;
  reasoning?: number;
  /** The part of `input` that the provider read from its cache. */
  cached?: number;
  /** The part of `input` that the provider wrote to its cache, where that costs extra. */
  cacheWrites?: number;
}

export interface PriceList {
  /** Null for a model with no known price. */
  usd(model: string, tokens: Tokens): number | null;
  contextTokens(model: string): number | undefined;
}

/** The user's own prices first, then the bundled table's for this provider, if there is one, on today's date. */
export function priceList(
  { prices = {} }: ProviderSettings,
  provider: { providerId: string } | { providerApiUrl: string } | null,
): PriceList {
  /** A router passes its vendors' prices on, and the table lists a new model under its vendor first. */
  function listed(usage: Usage, model: string): PriceCalculationResult {
    if (!provider) return null;
    const { calcPrice } = loadPriceTable();
    const [, providerId, name] = /^([\w-]+)\/([^:]+)$/.exec(model) ?? [];
    const isRouted = name && 'providerId' in provider && provider.providerId === 'openrouter';
    return calcPrice(usage, model, provider) ?? (isRouted ? calcPrice(usage, name, { providerId }) : null);
  }

  return {
    usd(model, { input, output, reasoning = 0, cacheWrites = 0, ...tokens }) {
      const cached = Math.min(tokens.cached ?? 0, input - cacheWrites);
      const own = prices[model];
      if (own) {
        const prompt = (input - cached) * own.input + cached * (own.cached ?? own.input);
        return (prompt + (output + reasoning) * own.output) / 1e6;
      }
      const usage = {
        input_tokens: input,
        output_tokens: output + reasoning,
        cache_read_tokens: cached,
        cache_write_tokens: cacheWrites,
      };
      return listed(usage, model)?.total_price ?? null;
    },
    contextTokens: (model) => listed({}, model)?.model.context_window,
  };
}

export function modelSpend(provider: string, model: string, tokens: Tokens, usd: number | null): Spend {
  const { input, output, reasoning = 0, cached = 0 } = tokens;
  return {
    kind: 'model',
    provider,
    item: model,
    quantity: input + output + reasoning,
    usd,
    inputTokens: input,
    cachedTokens: cached,
    outputTokens: output,
    reasoningTokens: reasoning,
  };
}

/** One entry for each search that a model made, sharing their fee. */
export const searchSpends = (provider: string, count: number, usd: number | null): Spend[] =>
  Array.from({ length: count }, () => ({
    kind: 'search',
    provider,
    item: 'searches',
    quantity: 1,
    usd: usd === null ? null : usd / count,
  }));
