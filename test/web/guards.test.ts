import { once } from 'node:events';
import { get, request } from 'node:http';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { installation } from '../support/cli.ts';
import { QUESTION } from '../support/doubles/index.ts';
import { bearer, JWT_MODE, type Server, testServers } from './server.ts';

const servers = testServers();
const ALLOWED = 'https://app.example';
let server: Server;
beforeAll(async () => {
  server = await servers.start({ MCP_ALLOWED_ORIGINS: `${ALLOWED}/`, MCP_MAX_BODY_MB: '0.1' });
});

/** `fetch` will not send a Host of its caller's choosing. */
async function statusForHost({ url }: Server, host: string, path: string): Promise<number> {
  const [response] = await once(get(url + path, { headers: { host } }), 'response');
  return response.resume().statusCode;
}

describe('hosts and origins', () => {
  it('answers to loopback names only, apart from its health', async () => {
    expect(await statusForHost(server, 'localhost:3010', '/runs')).toBe(200);
    expect(await statusForHost(server, 'rebound.example', '/runs')).toBe(403);
    expect(await statusForHost(server, 'localhost.rebound.example', '/mcp')).toBe(403);
    expect(await statusForHost(server, 'pod.example', '/healthz')).toBe(200);
  });

  it('answers to its public address behind a proxy, with a cookie for HTTPS only', async () => {
    const origin = 'https://research.example';
    const proxied = await servers.start({ ...JWT_MODE, MCP_PUBLIC_URL: origin });
    expect(await statusForHost(proxied, 'research.example', '/sign-in')).toBe(200);
    expect(await statusForHost(proxied, 'other.example', '/sign-in')).toBe(403);
    const body = new URLSearchParams({ token: await proxied.tokenFor('ada') });
    const response = await proxied.request('/sign-in', { method: 'POST', headers: { origin }, body });
    expect(response.headers.getSetCookie()[0]).toContain('Secure');
  });

  it.each(['https://other.example', 'null', 'http://127.0.0.1:1', ALLOWED])(
    'refuses a form sent from %s',
    async (origin) => {
      const body = new URLSearchParams({ query: QUESTION });
      expect((await server.request('/runs', { method: 'POST', headers: { origin }, body })).status).toBe(403);
      expect(await (await server.request('/runs')).text()).not.toContain('Skerry');
    },
  );

  it('shares the MCP endpoint with allowed origins alone', async () => {
    const preflight = await server.request('/mcp', {
      method: 'OPTIONS',
      headers: {
        origin: ALLOWED,
        'access-control-request-method': 'POST',
        'access-control-request-headers': 'mcp-method',
      },
    });
    expect(preflight.headers.get('access-control-allow-headers')).toBe('mcp-method');
    expect((await server.rpc({ origin: ALLOWED })).headers.get('access-control-allow-origin')).toBe(ALLOWED);
    expect((await server.rpc({ origin: 'https://other.example' })).status).toBe(403);
  });
});

describe('limits', () => {
  const stream = (text: string) => ({ body: Readable.toWeb(Readable.from([Buffer.from(text)])), duplex: 'half' });
  const post = (path: string, init: object) =>
    server.request(path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      ...init,
    });

  it.each(['/mcp', '/runs'])(
    'answers 413 to an oversized body at %s, whether or not it states its length',
    async (path) => {
      const body = 'a'.repeat(110_000);
      for (const response of [await post(path, { body }), await post(path, stream(body))]) {
        expect([response.status, (await response.json()).error.message]).toEqual([
          413,
          expect.stringContaining('MCP_MAX_BODY_MB'),
        ]);
      }
    },
  );

  it('takes a small body of unstated length, and refuses one that it cannot read', async () => {
    expect((await post('/mcp', stream('{"jsonrpc":"2.0","id":1,"method":"ping"}'))).status).toBe(200);
    expect((await (await post('/mcp', { body: '{"jsonrpc":' })).json()).error.code).toBe(-32700);
    expect((await post('/runs', { body: '{}' })).status).toBe(400);
  });

  it('takes a POST with no body and no length, as curl sends one', async () => {
    const bare = request(`${server.url}/api/v1/runs/abc/cancel`, { method: 'POST' });
    for (const header of ['content-length', 'transfer-encoding']) bare.removeHeader(header);
    const [response] = await once(bare.end(), 'response');
    expect(await json(response)).toMatchObject({ error: { code: 'run-not-found' } });
  });

  it("limits each user's work and each address's bad tokens, and lets polling through", async () => {
    const limited = await servers.start({ ...JWT_MODE, MCP_RATE_LIMIT: '2' });
    const [ada, bo] = [bearer(await limited.tokenFor('ada')), bearer(await limited.tokenFor('bo'))];
    const search = (headers: Record<string, string>) =>
      limited.rpc(headers, 'tools/call', { name: 'search-knowledge', arguments: { query: 'tides' } });
    const thrice = async (headers: Record<string, string>) => [
      await search(headers),
      await search(headers),
      await search(headers),
    ];

    const responses = await thrice(ada);
    expect(responses.map(({ status }) => status)).toEqual([200, 200, 429]);
    expect(Number(responses[2].headers.get('retry-after'))).toBeGreaterThan(0);
    expect((await thrice(bearer('bad'))).map(({ status }) => status)).toEqual([401, 401, 429]);
    expect((await search(bo)).status).toBe(200);
    for (let poll = 0; poll < 5; poll++) {
      expect((await limited.rpc(ada, 'tools/call', { name: 'get-research', arguments: {} })).status).toBe(200);
    }
  });
});

describe('its life', () => {
  it('says which setting to change when its port is taken', async () => {
    await expect(servers.start({ MCP_HTTP_PORT: new URL(server.url).port })).rejects.toThrow('MCP_HTTP_PORT');
  });

  it('is unhealthy once its database is gone', async () => {
    const orphan = await servers.start();
    await orphan.app.close();
    expect((await orphan.request('/healthz')).status).toBe(503);
  });

  it('stops on SIGTERM in the middle of a run, and the next server finishes the run', async () => {
    const queue = { DEEP_RESEARCH_QUEUE: 'restarted' };
    const doubles = servers.doubles();
    doubles.script(({ service }) => (service === 'search' ? 'hang' : undefined));
    const { child, output, done } = installation(servers.environment({ ...queue, MCP_TRANSPORT_TYPE: 'http' })).start(
      'mcp',
    );
    const url = await vi.waitUntil(() => /http:\/\/[\d.:]+/.exec(output.stdout + output.stderr)?.[0], 60_000);
    const started = await fetch(`${url}/runs`, {
      method: 'POST',
      body: new URLSearchParams({ query: QUESTION, depth: '1' }),
    });
    await vi.waitUntil(() => doubles.calls.some(({ service }) => service === 'search'), 60_000);

    child.kill('SIGTERM');
    expect((await done).code).toBe(0);
    doubles.script();
    const next = await servers.start(queue);
    const { structuredContent } = await next.callTool({}, 'get-research', {
      runId: started.url.split('/').at(-1),
      waitSeconds: 45,
    });
    expect(structuredContent.status).toBe('completed');
  });
});
