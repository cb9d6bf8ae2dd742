/** Keeps the latest results. A failure or an `undefined` is not kept. */
export function remembering<Value>(size: number): (key: string, compute: () => Promise<Value>) => Promise<Value> {
  const kept = new Map<string, Value>();
  return async (key, compute) => {
    const value = kept.get(key) ?? (await compute());
    kept.delete(key);
    if (value !== undefined) kept.set(key, value);
    if (kept.size > size) kept.delete(kept.keys().next().value as string);
    return value;
  };
}
