import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WEB_SEARCHES } from '../../src/domain/provider-names.ts';
import type { SharedWaits } from '../../src/domain/providers.ts';
import type { Providers } from '../../src/providers/registry.ts';
import { API_KEY, SMALL_WEB } from '../support/doubles/index.ts';
import { inTurn, memoryWaits, modelRequest, recordingContext, searchQuery, turnedAway, useDoubles } from './harness.ts';

const { doubles, providers } = await useDoubles();
const search = (all: Providers, text = 'tidal turbines', context = recordingContext()) =>
  all.search(['firecrawl'])!.search(searchQuery({}, { text }), context);
const times = <Value>(count: number, make: (at: number) => Value) => Array.from({ length: count }, (_, at) => make(at));
const gapBefore = (at: number) => doubles.calls[at]!.start - doubles.calls[at - 1]!.start;

async function listen(server: ReturnType<typeof createServer>) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

describe('rate limits', () => {
  test('five searches a window: every query is answered, and few are refused twice', async () => {
    doubles.configure({ limits: { search: { perWindow: 5, windowMs: 300 } } });
    const all = providers({}, { tries: 1 });
    const results = await Promise.all(times(20, (at) => search(all, `tidal ${at}`)));
    expect(results.every((hits) => hits.length > 0)).toBe(true);
    expect(new Set(doubles.served('search').map(({ input }) => input)).size).toBe(20);
    expect(doubles.calls.length).toBeLessThanOrEqual(50);
  });

  test('two scrapes at once: it starts wide, finds the limit, and loses no page', async () => {
    doubles.configure({ latency: 'typical', timeScale: 0.03, limits: { scrape: { atOnce: 2 } } });
    const reader = providers({}, { tries: 1 }).hitReader(['firecrawl'], turnedAway);
    const read = () => Promise.all(SMALL_WEB.map(({ url }) => reader.read(url, { fresh: false }, recordingContext())));
    await read();
    expect(doubles.calls.length).toBeGreaterThan(SMALL_WEB.length);
    doubles.calls.length = 0;
    expect(await read()).toHaveLength(SMALL_WEB.length);
    expect(doubles.calls.filter(({ status }) => status === 429).length).toBeLessThan(SMALL_WEB.length / 2);
  });

  test('the limit climbs back once calls succeed', async () => {
    const all = providers({ firecrawl: { ...doubles.settings.firecrawl, concurrency: 4 } });
    doubles.script(inTurn('crowded', 'crowded', 'crowded'));
    for (let at = 0; at < 12; at++) await search(all);
    doubles.reset();
    doubles.script(() => 'hang');
    const controller = new AbortController();
    const held = Promise.allSettled(times(6, () => search(all, 'tidal', recordingContext(controller.signal))));
    await vi.waitFor(() => expect(doubles.calls).toHaveLength(4), 30_000);
    controller.abort();
    await held;
    expect(doubles.calls).toHaveLength(4);
  });

  test.each([
    ['a header', { status: 429, headers: { 'retry-after': '0.3' }, body: { error: 'Slow down' } }],
    ["Firecrawl's text", { status: 429, body: { error: 'Rate limit exceeded, please retry after 0.3s, resets at' } }],
    ["Google's details", { status: 429, body: { error: { message: 'Quota', details: [{ retryDelay: '0.3s' }] } } }],
    ['a header of a 503', { status: 503, headers: { 'retry-after': '0.3' }, body: 'Busy' }],
  ])('a wait stated in %s is obeyed', async (_, reply) => {
    doubles.script(inTurn(reply));
    await search(providers());
    expect(gapBefore(1)).toBeGreaterThanOrEqual(295);
  });

  test('a wait that one worker is told holds back another with the same key, and no other', async () => {
    const waits = memoryWaits();
    const extend = vi.spyOn(waits, 'extend');
    doubles.configure({ retryAfterSeconds: 30 });
    doubles.script(inTurn('rate-limit'));
    const controller = new AbortController();
    const told = search(providers({}, {}, waits), 'told', recordingContext(controller.signal));
    await vi.waitFor(() => expect(extend).toHaveBeenCalledWith(expect.not.stringContaining(API_KEY), 30_000), 30_000);
    const held = search(providers({}, {}, waits), 'held', recordingContext(controller.signal));
    await search(providers({ firecrawl: { baseUrl: doubles.url } }, {}, waits), 'keyless');
    controller.abort(new Error('stopped'));
    await Promise.all([told, held].map((call) => expect(call).rejects.toThrow('stopped')));
    expect(doubles.calls.map(({ input }) => input)).toEqual(['told', 'keyless']);
  });

  test('a wait is announced to the calls in the queue, and to those of other workers', async () => {
    const waits = memoryWaits();
    const worker = () => providers({ firecrawl: { ...doubles.settings.firecrawl, concurrency: 1 } }, {}, waits);
    doubles.configure({ retryAfterSeconds: 30 });
    doubles.script(inTurn('rate-limit'));
    const controller = new AbortController();
    const contexts = times(4, () => recordingContext(controller.signal));
    const first = worker();
    const calls = contexts.slice(0, 3).map((context) => search(first, 'tidal', context));
    await vi.waitFor(() => expect(contexts[0]?.waits).not.toEqual([]), 30_000);
    calls.push(search(worker(), 'tidal', contexts[3]));
    await vi.waitFor(() =>
      expect(contexts.map((context) => context.waits[0]?.on)).toEqual(times(4, () => 'Firecrawl')),
    );
    controller.abort();
    await Promise.allSettled(calls);
    expect(doubles.calls).toHaveLength(1);
  });

  test('calls do not each read the shared waits', async () => {
    const waits = memoryWaits();
    const remaining = vi.spyOn(waits, 'remaining');
    const all = providers({}, {}, waits);
    await Promise.all(times(30, () => search(all)));
    expect(remaining.mock.calls.length).toBeLessThan(4);
  });

  test.each<[string, () => Promise<never>]>([
    ['fails', () => Promise.reject(new Error('gone'))],
    ['never answers', () => new Promise(() => {})],
  ])('a database that %s does not stop a call', async (_, broken) => {
    doubles.script(inTurn('rate-limit'));
    const waits: SharedWaits = { remaining: broken, extend: broken };
    expect(await search(providers({}, {}, waits))).not.toEqual([]);
  });

  test('a wait of hours, or refusals without end, are a spent quota', async () => {
    doubles.script(
      inTurn({ status: 429, headers: { 'retry-after': new Date(Date.now() + 7_200_000).toUTCString() }, body: '' }),
    );
    await expect(search(providers())).rejects.toMatchObject({
      kind: 'quota',
      message: expect.stringContaining('120 min'),
    });
    doubles.script(() => 'crowded');
    await expect(search(providers({}, { patienceMs: 100 }))).rejects.toMatchObject({ kind: 'quota' });
  });

  test('a fixed interval holds between workers', async () => {
    const waits = memoryWaits();
    for (const worker of times(2, () => providers({}, {}, waits)))
      await worker.search(['sec'])!.search(searchQuery(), recordingContext());
    const extend = vi.spyOn(waits, 'extend');
    const sec = providers({}, {}, waits).search(['sec'])!;
    const start = Date.now();
    await Promise.all(times(3, () => sec.search(searchQuery(), recordingContext())));
    expect(extend).toHaveBeenCalledTimes(3);
    expect(Date.now() - start).toBeGreaterThanOrEqual(400);
  });
});

describe('errors', () => {
  test('eleven 503s are outlasted, with waits that are capped and jittered', async () => {
    doubles.script(inTurn(...times(11, () => 'server-error' as const)));
    const waits: number[] = [];
    const context = recordingContext();
    context.log = { ...context.log, info: (fields: any) => void waits.push(fields.waitMs) };
    await search(providers({}, { firstBackoffMs: 4, longestBackoffMs: 64 }), 'tidal', context);
    expect(waits).toHaveLength(11);
    expect(waits[0]).toBeLessThanOrEqual(4);
    expect(waits.slice(4).every((wait) => wait >= 32 && wait <= 64)).toBe(true);
    expect(new Set(waits.slice(4)).size).toBeGreaterThan(1);
  });

  test('errors without end lose only that call', async () => {
    doubles.script(() => 'server-error');
    await expect(search(providers())).rejects.toMatchObject({ kind: 'transient', code: 'provider-error' });
    expect(doubles.calls).toHaveLength(12);
  });

  test('a call that hangs is made again', async () => {
    doubles.script(inTurn('hang'));
    expect(await search(providers({}, { deadlineMs: 500 }))).not.toEqual([]);
  });

  test('no credit fails at once', async () => {
    doubles.script(() => 'no-credit');
    await expect(search(providers())).rejects.toMatchObject({
      kind: 'fatal',
      message: expect.stringContaining('FIRECRAWL_KEY'),
    });
    expect(doubles.calls).toHaveLength(1);
  });

  test('a service that was never there fails the run, and one that goes away loses a call', async () => {
    const all = providers();
    doubles.script(() => 'drop');
    await expect(search(all)).rejects.toMatchObject({
      kind: 'fatal',
      message: expect.stringContaining('FIRECRAWL_BASE_URL'),
    });
    doubles.script();
    await search(all);
    doubles.script(() => 'drop');
    await expect(search(all)).rejects.toMatchObject({ kind: 'transient' });
  });

  test('a key that the service repeats is hidden', async () => {
    doubles.script(() => ({ status: 401, body: { error: `Incorrect key ${API_KEY}` } }));
    await expect(search(providers())).rejects.toThrow('Incorrect key [key]');
    doubles.script(() => ({ status: 401, body: { error: `${'x'.repeat(290)}${API_KEY}` } }));
    await expect(search(providers())).rejects.toThrow('x[key]');
  });

  test('a key that no header can hold is named at once', async () => {
    const call = search(providers({ firecrawl: { baseUrl: doubles.url, apiKey: '“fc-pasted-from-a-document”' } }));
    await expect(call).rejects.toMatchObject({ kind: 'fatal', message: expect.stringContaining('FIRECRAWL_KEY') });
  });
});

describe('proxies', () => {
  /** Passes plain requests on to the doubles, and refuses tunnels. */
  async function startProxy() {
    const seen: string[] = [];
    const server = createServer((request, response) => {
      const { pathname, search: query } = new URL(request.url!);
      seen.push(pathname);
      const { method, headers } = request;
      request.pipe(
        forward(doubles.url + pathname + query, { method, headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
        ),
      );
    }).on('connect', (request, socket) => {
      seen.push(`CONNECT ${request.url}`);
      socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
    return { seen, url: await listen(server) };
  }

  async function useEach(all: Providers) {
    const context = recordingContext();
    for (const backend of ['gemini', 'vertex', 'openai', 'anthropic'] as const)
      await all.model({ backend })!.generate(modelRequest(), context);
    await all.search([...WEB_SEARCHES])!.search(searchQuery(), context);
    expect(context.warnings).toEqual([]);
  }

  test("every provider's requests go through the proxy", async () => {
    const proxy = await startProxy();
    await useEach(providers({ proxy: { httpProxy: proxy.url, noProxy: '' } }));
    // Google's library makes the exchange of a federated token with a client of its own, which reads the environment.
    const paths = doubles.calls.map(({ path }) => path).filter((path) => path !== '/sts/token');
    expect(proxy.seen.sort()).toEqual(paths.sort());
  });

  test('NO_PROXY exempts a host', async () => {
    const proxy = await startProxy();
    await useEach(providers({ proxy: { httpProxy: proxy.url, noProxy: 'other.example,127.0.0.1' } }));
    expect(proxy.seen).toEqual([]);
  });

  test('HTTPS_PROXY takes https addresses, and its refusal names it', async () => {
    const proxy = await startProxy();
    const baseUrl = doubles.url.replace('http:', 'https:');
    const all = providers({ firecrawl: { baseUrl }, proxy: { httpsProxy: proxy.url, noProxy: '' } });
    await expect(search(all)).rejects.toThrow(/403.*HTTPS_PROXY/);
    expect(proxy.seen[0]).toBe(`CONNECT ${new URL(baseUrl).host}`);
  });
});
