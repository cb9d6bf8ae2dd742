import { EventEmitter } from 'node:events';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { healthCheckOf } from '../../src/database/health.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

function poolThatHasJustAnswered() {
  const pool: any = Object.assign(new EventEmitter(), { query: () => Promise.reject(new Error('asked')) });
  const check = healthCheckOf(pool);
  pool.emit('release');
  return { pool, check };
}

it('does not queue a question behind the work of a database that has just answered', async () => {
  await expect(poolThatHasJustAnswered().check()).resolves.toBeUndefined();
});

it.each([
  ['time has passed', () => vi.advanceTimersByTime(1500)],
  ['a statement has failed', (pool) => pool.emit('release', new Error())],
  ['a connection is lost', (pool) => pool.emit('error', new Error())],
  ['the pool is closed', (pool) => Object.assign(pool, { ending: true })],
])('asks again once %s', async (_name, happen) => {
  const { pool, check } = poolThatHasJustAnswered();
  happen(pool);
  await expect(check()).rejects.toThrow('asked');
});
