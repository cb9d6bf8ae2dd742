import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scores } from '../../src/knowledge/index/scores.ts';

test('gives the best sums, as sorting them all would', () => {
  const id = fc.oneof(fc.integer({ min: 1, max: 30 }), fc.integer({ min: 1, max: 2 ** 31 - 1 }));
  const postings = fc.array(fc.tuple(id, fc.integer({ min: 1, max: 5 })), { maxLength: 200, size: 'max' });
  fc.assert(
    fc.property(postings, fc.integer({ min: 1, max: 40 }), (given, count) => {
      const sums = new Map<number, number>();
      const scores = new Scores(given.length);
      for (const [id, score] of given) {
        sums.set(id, (sums.get(id) ?? 0) + score);
        scores.add(id, score);
      }
      expect(scores.best(count)).toEqual([...sums].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, count));
    }),
    { seed: 11, numRuns: 300 },
  );
});
