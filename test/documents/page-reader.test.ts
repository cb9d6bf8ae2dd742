import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { isAllowedHost } from '../../src/domain/hosts.ts';
import { isPublicAddress } from '../../src/providers/net/address-guard.ts';
import { createPageReader, type PageReaderSettings } from '../../src/providers/readers/page-reader.ts';
import { fixture, recordingContext } from './support.ts';

type Route = (response: ServerResponse) => unknown;

const reply =
  (status: number, headers = {}, body: string | Buffer = ''): Route =>
  (response) =>
    response.writeHead(status, headers).end(body);
const page = reply(200, { 'content-type': 'text/html' }, '<title>Tides</title><p>High water is at noon.</p>');
const redirect = (location: string) => reply(302, { location });

/** A list of routes answers one request each. */
async function site(routes: Record<string, Route | Route[]>) {
  const requests: (IncomingMessage & { at: number })[] = [];
  const server = createServer((request, response) => {
    requests.push(Object.assign(request, { at: Date.now() }));
    const route = routes[request.url!] ?? reply(404);
    (Array.isArray(route) ? route.shift()! : route)(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}`, requests, paths: () => requests.map(({ url }) => url) };
}

function reader(settings: Partial<PageReaderSettings> = {}, context = recordingContext()) {
  const { read } = createPageReader({ allowedHosts: ['127.0.0.1'], firstBackoffMs: 1, ...settings });
  return (url: string) => read(url, { fresh: false }, context);
}

describe('reading', () => {
  it('follows a redirect, keeps the URL as asked, says who it is and spends one page', async () => {
    const { url, requests } = await site({ '/old': redirect('/new'), '/new': page });
    const context = recordingContext();
    const read = await reader({ contact: 'Ann ann@example.org' }, context)(`${url}/old`);
    expect(read).toMatchObject({ url: `${url}/old`, title: 'Tides', text: 'High water is at noon.' });
    expect(requests.at(-1)!.headers['user-agent']).toMatch(/^deep-research-kb\/\S+ \(Ann ann@example.org\)$/);
    expect(context.spends).toMatchObject([{ kind: 'page', quantity: 1, usd: 0 }]);
  });

  it('reads a PDF with no telling name or type', async () => {
    const { url } = await site({ '/get': reply(200, {}, fixture('harbour.pdf')) });
    expect(await reader()(`${url}/get`)).toMatchObject({ format: 'pdf', title: 'Harbour survey' });
  });

  it('fetches robots.txt once, and obeys it after a redirect too', async () => {
    const robots = reply(200, {}, 'User-agent: deep-research-kb\nDisallow: /closed');
    const { url, paths } = await site({ '/robots.txt': robots, '/open': page, '/via': redirect('/closed') });
    const outcomes = await Promise.allSettled(
      ['/open', '/closed', '/via'].map((path) => `${url}${path}`).map(reader()),
    );
    const refused = { reason: { message: expect.stringContaining('robots.txt') } };
    expect(outcomes).toMatchObject([{ status: 'fulfilled' }, refused, refused]);
    expect(paths().sort()).toEqual(['/open', '/robots.txt', '/via']);
  });

  it('tries again after a server error, and waits as long as a 429 asks', async () => {
    const { url, requests } = await site({ '/': [reply(503), reply(429, { 'retry-after': '1' }), page] });
    expect((await reader()(url)).title).toBe('Tides');
    expect(requests.at(-1)!.at - requests.at(-2)!.at).toBeGreaterThanOrEqual(990);
  });

  it('stops when the caller aborts', async () => {
    const controller = new AbortController();
    const { url } = await site({ '/': () => controller.abort(new Error('Stopped')) });
    await expect(reader({}, recordingContext(controller.signal))(url)).rejects.toThrow('Stopped');
  });

  const bomb: Route = (response) =>
    reply(200, { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(51 * 2 ** 20), { level: 1 }))(response);
  it.each<[string, Route, object]>([
    ['a missing page', reply(404, {}, 'Sorry'), { kind: 'failed', code: 'page-gone' }],
    ['a refusal', reply(403), { kind: 'failed', message: expect.stringContaining('403') }],
    [
      'a bot check',
      reply(200, {}, '<html><title>Just a moment...</title>Checking your browser'),
      { code: 'page-blocked' },
    ],
    ['an empty page', reply(200), { message: expect.stringContaining('no text') }],
    ['a lasting server error', reply(500), { kind: 'transient', message: expect.stringContaining('500') }],
    ['a wait of an hour', reply(429, { 'retry-after': '3600' }), { kind: 'transient' }],
    ['a redirect loop', redirect('/'), { message: expect.stringContaining('redirects more than') }],
    [
      'a redirect to another scheme',
      redirect('data:text/plain,hello'),
      { message: expect.stringContaining('not an http') },
    ],
    ['a body that unpacks past the cap', bomb, { code: 'too-large' }],
  ])('refuses %s', async (_, route, error) => {
    await expect(reader()((await site({ '/': route })).url)).rejects.toMatchObject(error);
  });

  it('gives up on a body that never ends', async () => {
    const { url } = await site({ '/': (response) => response.write('<p>') });
    await expect(reader({ deadlineMs: 500 })(url)).rejects.toThrow('did not arrive in 0.5 s');
  });
});

describe('private addresses', () => {
  const refusal = { code: 'private-address', message: expect.stringContaining('DEEP_RESEARCH_ALLOWED_HOSTS') };

  it.each(['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]'])('makes no request to %s', async (host) => {
    const { port, requests } = await site({ '/': page });
    await expect(reader({ allowedHosts: [] })(`http://${host}:${port}/`)).rejects.toMatchObject(refusal);
    expect(requests).toEqual([]);
  });

  it.each(['127.0.0.1', 'localhost'])('does not follow an allowed host to %s', async (host) => {
    const inner = await site({ '/': page });
    const outer = await site({ '/': redirect(`http://${host}:${inner.port}/`) });
    await expect(reader({ allowedHosts: [`127.0.0.1:${outer.port}`] })(outer.url)).rejects.toMatchObject(refusal);
    expect(inner.requests).toEqual([]);
  });

  it('uses the proxy, except for hosts in NO_PROXY, and never for a private address', async () => {
    const direct = await site({ '/': page });
    const proxy = await site({ [`${direct.url}/`]: reply(200, {}, 'Through the proxy.') });
    const through = { httpProxy: proxy.url };
    await expect(
      reader({ allowedHosts: [], proxy: through })(`http://localhost:${direct.port}/`),
    ).rejects.toMatchObject(refusal);
    expect((await reader({ proxy: { ...through, noProxy: '127.0.0.1' } })(direct.url)).title).toBe('Tides');
    expect(proxy.requests).toEqual([]);
    expect((await reader({ proxy: through })(direct.url)).text).toBe('Through the proxy.');
  });

  it('classifies addresses', () => {
    const closed = '0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 172.16.0.1 192.168.1.1 224.0.0.1 :: ::1 fd00::1 fe80::1';
    const wrapped = '::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 2002:a00:1::';
    const open = ['93.184.216.34', '172.32.0.1', '2606:2800:220:1::1', '64:ff9b::5db8:d822'];
    expect([...`${closed} ${wrapped}`.split(' '), ...open].filter(isPublicAddress)).toEqual(open);
  });

  it.each([
    ['Wiki.corp', true],
    ['wiki.corp:443', true],
    ['*.corp', true],
    ['*', true],
    ['wiki.corp:8080', false],
    ['corp', false],
    ['*ki.corp', false],
  ])('the entry %s allows https://wiki.corp: %s', (entry, allowed) => {
    expect(isAllowedHost([entry], new URL('https://wiki.corp/'))).toBe(allowed);
  });
});
