/** Consecutive groups whose weight is at most `limit`, unless one item alone is heavier. */
export function* batches<Item>(
  items: Iterable<Item>,
  limit: number,
  weightOf: (item: Item) => number = () => 1,
): Generator<Item[]> {
  let batch: Item[] = [];
  let weight = 0;
  for (const item of items) {
    const added = weightOf(item);
    if (batch.length > 0 && weight + added > limit) {
      yield batch;
      [batch, weight] = [[], 0];
    }
    batch.push(item);
    weight += added;
  }
  if (batch.length > 0) yield batch;
}
