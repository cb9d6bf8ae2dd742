const K1 = 1.2;
const B = 0.75;

export const inverseFrequency = (holding: number, total: number): number =>
  Math.log(1 + (total - holding + 0.5) / (holding + 0.5));

/** BM25's share of a term's weight for a document that has it this many times, and is this many times the mean length. */
export const saturation = (times: number, relativeLength: number): number =>
  (times * (K1 + 1)) / (times + K1 * (1 - B + B * relativeLength));

/**
 * Each document's BM25 score, in order. A term's weight is its inverse frequency among these documents, unless
 * `weights` has one from a larger collection.
 */
export function bm25(queryTerms: string[], documents: string[][], weights?: Map<string, number>): number[] {
  const wanted = new Set(queryTerms);
  const holding = new Map<string, number>();
  let totalLength = 0;
  const counts = documents.map((terms) => {
    const count = new Map<string, number>();
    for (const term of terms) if (wanted.has(term)) count.set(term, (count.get(term) ?? 0) + 1);
    for (const term of count.keys()) holding.set(term, (holding.get(term) ?? 0) + 1);
    totalLength += terms.length;
    return { count, length: terms.length };
  });
  return counts.map(({ count, length }) => {
    let score = 0;
    for (const [term, times] of count) {
      const weight = weights?.get(term) ?? inverseFrequency(holding.get(term) ?? 0, documents.length);
      score += weight * saturation(times, (length * documents.length) / totalLength);
    }
    return score;
  });
}

/** Reciprocal rank fusion of lists that are each best first. Items are compared by identity. Best first. */
export function fuseRanks<Item>(rankings: Item[][], smoothing = 60): { item: Item; score: number }[] {
  const scores = new Map<Item, number>();
  for (const ranking of rankings) {
    for (const [rank, item] of ranking.entries())
      scores.set(item, (scores.get(item) ?? 0) + 1 / (smoothing + rank + 1));
  }
  return [...scores].map(([item, score]) => ({ item, score })).sort((a, b) => b.score - a.score);
}
