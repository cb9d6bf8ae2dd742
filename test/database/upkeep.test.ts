import { expect, onTestFinished, test, vi } from 'vitest';
import type { Engine } from '../../src/database/embedded/engine.ts';
import { upkeepOf } from '../../src/database/embedded/upkeep.ts';

test('a table that is always due is vacuumed only after a rest, and checkpoints go on meanwhile', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const done: string[] = [];
  let bytes = 0;
  async function query(statement: string) {
    if (statement.includes('select')) return [{ bytes, name: 'terms' }];
    done.push(statement);
    vi.advanceTimersByTime(100);
    bytes = 0;
    return [];
  }
  const maintain = upkeepOf({ query } as Engine);
  expect([await maintain(), await maintain()]).toEqual([true, true]);
  bytes = 2 ** 30;
  await maintain();
  expect(done).toEqual(['VACUUM (ANALYZE) terms', 'CHECKPOINT']);
  vi.advanceTimersByTime(5000);
  await maintain();
  expect(done.at(-1)).toBe('VACUUM (ANALYZE) terms');
});
