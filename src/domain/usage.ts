/** One paid, or spared, thing. `usd` is null when its price is unknown, and 0 only when it is free. */
export interface Spend {
  kind: 'model' | 'embedding' | 'search' | 'page' | 'page-reused' | 'fee';
  provider: string;
  /** The model's name, or the unit that is billed, such as `credits`. */
  item: string;
  /** How many of that unit. For a model, all its tokens. */
  quantity: number;
  usd: number | null;
  inputTokens?: number;
  /** The part of `inputTokens` that the provider read from its cache, at a lower price. */
  cachedTokens?: number;
  /** Without the reasoning tokens. */
  outputTokens?: number;
  reasoningTokens?: number;
}

export interface Usage {
  modelCalls: number;
  inputTokens: number;
  /** The part of `inputTokens` that providers read from their caches. */
  cachedTokens: number;
  outputTokens: number;
  reasoningTokens: number;
  totalTokens: number;
  searches: number;
  pagesFetched: number;
  pagesReused: number;
  costUsd: number | null;
  costBreakdown: Pick<Spend, 'provider' | 'item' | 'quantity' | 'usd'>[];
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

const knownCost = (spends: Spend[]): number => Number(sum(spends.map(({ usd }) => usd ?? 0)).toFixed(8));

/**
 * `costUsd` is null when a model's price is unknown, or when nothing that was paid for has a price.
 * Credits, whose price depends on the user's plan, appear in the breakdown with a null `usd`.
 */
export function summariseUsage(spends: Spend[]): Usage {
  const ofKind = (kind: Spend['kind']): Spend[] => spends.filter((spend) => spend.kind === kind);
  const calls = ofKind('model');
  const inputTokens = sum(calls.map((call) => call.inputTokens ?? 0));
  const outputTokens = sum(calls.map((call) => call.outputTokens ?? 0));
  const reasoningTokens = sum(calls.map((call) => call.reasoningTokens ?? 0));

  const lines = new Map<string, Spend[]>();
  for (const spend of spends.filter(({ kind, quantity }) => kind !== 'page-reused' && quantity > 0)) {
    const key = `${spend.provider} ${spend.item}`;
    lines.set(key, [...(lines.get(key) ?? []), spend]);
  }
  const unpriced = (list: Spend[]): boolean => list.some(({ usd }) => usd === null);
  const cost = knownCost(spends);
  return {
    modelCalls: calls.length,
    inputTokens,
    cachedTokens: sum(calls.map((call) => call.cachedTokens ?? 0)),
    outputTokens,
    reasoningTokens,
    totalTokens: inputTokens + outputTokens + reasoningTokens,
    searches: ofKind('search').length,
    pagesFetched: ofKind('page').length,
    pagesReused: ofKind('page-reused').length,
    costUsd: unpriced(calls) || (cost === 0 && unpriced(spends)) ? null : cost,
    costBreakdown: [...lines.values()].map((line) => {
      const [{ provider, item }] = line as [Spend];
      const quantity = sum(line.map((spend) => spend.quantity));
      return { provider, item, quantity, usd: unpriced(line) ? null : knownCost(line) };
    }),
  };
}

export const modelsUsed = (spends: Spend[]): string[] => [
  ...new Set(spends.filter(({ kind }) => kind === 'model').map(({ item }) => item)),
];
