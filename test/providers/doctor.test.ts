import { afterAll, expect, test } from 'vitest';
import { diagnose } from '../../src/operations/doctor.ts';
import { freshDatabase, silentLog } from '../support/database.ts';
import { useDoubles } from './harness.ts';

const { doubles, providers } = await useDoubles();
const { database, home, close } = await freshDatabase();
afterAll(close);

async function doctor(tryQueue = async () => {}) {
  const { ok, checks } = await diagnose(
    { home, files: [], queue: 'research', backend: 'gemini', search: ['firecrawl', 'tavily'] },
    { database: async () => database, tryQueue, providers: providers(), log: silentLog },
  );
  return { ok, ...Object.fromEntries(checks.map(({ name, message }) => [name, message])) };
}

test('all is well when everything answers', async () => {
  doubles.web.set({ url: 'https://a.example/', title: 'Energy', markdown: 'Tidal energy.' });
  expect(await doctor()).toMatchObject({ ok: true, 'search: tavily': 'It answers.' });
});

test('a queue that does not open fails, though the database answers', async () => {
  const diagnosis = await doctor(() => Promise.reject(new Error('permission denied for schema')));
  expect(diagnosis).toMatchObject({ ok: false, database: expect.stringMatching(/queue.*permission denied/) });
});

test('a spending cap and a rate limit are each named, and the network is not blamed', async () => {
  doubles.configure({ retryAfterSeconds: 55 });
  doubles.script(({ provider }) => (({ gemini: 'no-credit', firecrawl: 'rate-limit' }) as const)[provider]);
  expect(await doctor()).toMatchObject({
    ok: false,
    model: expect.stringMatching(/billing.*spending cap/),
    'search: firecrawl': expect.stringMatching(/^Firecrawl .*rate limit.*Try again after/),
  });
});
