import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { strToU8, zipSync } from 'fflate';
import { afterAll, afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createPopularity, type Popularity } from '../../src/providers/popularity/tranco.ts';
import { buildIndex, rankIn } from '../../src/providers/popularity/tranco-index.ts';
import { silentLog } from '../support/database.ts';

const CSV = '1,first.com\r\n2,second.co.uk\r\n';
const zipped = (csv: string) => zipSync({ 'top-1m.csv': strToU8(csv) });
const PATIENT = { timeout: 60_000 };

const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/list`;
const waiting: ServerResponse[] = [];
server.on('request', (_, response) => waiting.push(response));
afterAll(() => void server.close());

let home: string;
const opened: Popularity[] = [];
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'deep-research-tranco-'));
});
afterEach(() => {
  vi.useRealTimers();
  for (const popularity of opened.splice(0)) popularity.close();
  server.closeAllConnections();
  waiting.length = 0;
  rmSync(home, { recursive: true, maxRetries: 3 });
});

/** `logged` resolves when the first refresh has ended: to its warning, or to the line that says it is saved. */
async function open(source = url) {
  let record = (_: unknown, _message?: string) => {};
  const logged = new Promise<string | undefined>((resolve) => {
    record = (_, message) => resolve(message);
  });
  const popularity = createPopularity({ source, home, log: { ...silentLog, warn: record, debug: record } });
  opened.push(popularity);
  await popularity.ready;
  return { logged, rank: (host: string) => popularity.popularityOf(`https://${host}/page`) };
}

async function answer(body: string | Uint8Array, status = 200) {
  await vi.waitUntil(() => waiting.length > 0, PATIENT);
  waiting.shift()?.writeHead(status).end(body);
}

async function fillCache() {
  const { logged } = await open();
  await answer(CSV);
  await logged;
}

const advanceHours = (hours: number) => vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + hours * 3_600_000 });

test.each([
  ['CSV', CSV],
  ['zip', zipped(CSV)],
  ["spreadsheet's CSV", '\ufeff"rank";"domain"\n"1";"First.com"\n"2";"second.co.uk"'],
])('is ready before a %s has arrived, and then ranks by site', async (_, body) => {
  const { rank, logged } = await open();
  expect(rank('first.com')).toBe('unknown');
  await answer(body);
  await logged;
  expect(['first.com', 'news.second.co.uk', 'third.co.uk'].map(rank)).toEqual([1, 2, 'unlisted']);
});

test('reads a file, by path or URL, and nothing when it is off', async () => {
  const file = join(home, 'my list.zip');
  writeFileSync(file, zipped(CSV));
  for (const source of [file, pathToFileURL(file).href]) {
    const { rank, logged } = await open(source);
    await logged;
    expect(rank('second.co.uk')).toBe(2);
  }
  expect((await open('off')).rank('first.com')).toBe('unknown');
});

test('serves the cache at once, and refreshes it in the background after a day', async () => {
  await fillCache();
  advanceHours(23);
  const { rank, logged } = await open();
  expect(rank('first.com')).toBe(1);
  advanceHours(2);
  expect([rank('first.com'), rank('first.com')]).toEqual([1, 1]);
  await answer('7,first.com\n');
  await logged;
  expect([rank('first.com'), waiting.length]).toEqual([7, 0]);
});

test.each([
  ['an error', 'Try later', 503, 'answered 503'],
  ['a web page', '<html>Sign in</html>', 200, 'no "rank,domain" rows'],
  ['half a zip', zipped('7,first.com\n'.repeat(500)).subarray(0, 60), 200, 'The Tranco list failed'],
])('keeps the old list when a refresh brings %s', async (_, body, status, reason) => {
  await fillCache();
  advanceHours(25);
  const { rank, logged } = await open();
  await answer(body, status);
  expect(await logged).toContain(reason);
  expect(rank('first.com')).toBe(1);
});

test('a missing file costs a warning, and a damaged cache is fetched again', async () => {
  const missing = await open(join(home, 'missing.csv'));
  expect(await missing.logged).toContain('Hosts are scored without it. Check TRANCO_URL');
  expect(missing.rank('first.com')).toBe('unknown');

  await fillCache();
  writeFileSync(join(home, 'cache', readdirSync(join(home, 'cache'))[0]), 'abc');
  const { rank, logged } = await open();
  expect(await logged).toContain('damaged');
  await answer(CSV);
  await vi.waitUntil(() => rank('first.com') === 1, PATIENT);
});

test('no row is lost where the chunks of a long list meet', async () => {
  const ranks = Array.from({ length: 30_000 }, (_, at) => at + 1);
  const list = zipped(ranks.map((rank) => `${rank},site-${rank}.com`).join('\n'));
  const index = await buildIndex(Readable.from([list]), new AbortController().signal);
  expect(ranks.filter((rank) => rankIn(index, `site-${rank}.com`) !== rank)).toEqual([]);
});
