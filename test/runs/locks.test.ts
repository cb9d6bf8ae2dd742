import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from 'vitest';
import { hashOf } from '../../src/domain/hash.ts';
import { createLocks } from '../../src/runs/store/locks.ts';
import { freshDatabase, silentLog } from '../support/database.ts';
import { eventually } from './support.ts';

const { database, close } = await freshDatabase();
afterAll(close);
const worker = () => createLocks(database, silentLog).exclusively;
const never = new AbortController().signal;
setMaxListeners(0, never);
const stored = async () => (await database.pool.query('select until from deep_research.locks')).rows;

test('what many runs on several workers want at once is fetched once, and no lock is left', async () => {
  const fetched: number[] = [];
  const want = (exclusively: ReturnType<typeof worker>, page: number) =>
    exclusively(`page ${page}`, never, async () => {
      if (fetched.includes(page)) return;
      await sleep(20);
      fetched.push(page);
    });
  const pages = [...Array(20).keys()];
  const wanted = [...pages, ...pages.toReversed()];
  await Promise.all([worker(), worker(), worker()].flatMap((one) => wanted.map((page) => want(one, page))));
  expect(fetched.toSorted((a, b) => a - b)).toEqual(pages);
  await eventually(async () => expect(await stored()).toEqual([]));
});

test('a live holder renews its lock, a waiter can give up, and a failure lets the next one in', async () => {
  const holding = worker()('slow', never, async () => {
    const [first] = await stored();
    await expect(worker()('slow', AbortSignal.timeout(200), async () => 'got in')).rejects.toThrow(/timeout/);
    await eventually(async () => expect((await stored())[0].until > first.until).toBe(true));
    throw new Error('The page is gone');
  });
  await expect(holding).rejects.toThrow('The page is gone');
  expect(await worker()('slow', never, async () => 'got in')).toBe('got in');
});

test("a dead holder's lock expires", async () => {
  await database.pool.query(
    "insert into deep_research.locks values ($1, gen_random_uuid(), now() + interval '0.3 seconds')",
    [hashOf('orphan')],
  );
  expect(await worker()('orphan', never, async () => 'got in')).toBe('got in');
});
