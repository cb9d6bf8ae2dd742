// A real app behind the real HTTP server, on a database and provider doubles of its own.
import { afterAll, afterEach, beforeAll } from 'vitest';
import { type App, createApp } from '../../src/app.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { lazy } from '../../src/domain/lazy.ts';
import { serve } from '../../src/web/serve.ts';
import { mintToken } from '../../src/web/tokens.ts';
import { freshDatabase, type TestDatabase } from '../support/database.ts';
import { type Doubles, startDoubles } from '../support/doubles/index.ts';

export const SECRET = 'a secret that is long enough to sign with';
export const JWT_MODE = { MCP_AUTH_MODE: 'jwt', MCP_AUTH_SECRET_KEY: SECRET };

export type Server = Awaited<ReturnType<ReturnType<typeof testServers>['start']>>;

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** One database and one set of doubles for a test file, and any number of servers on them. */
export function testServers() {
  let database: TestDatabase;
  let doubles: Doubles;
  const apps: App[] = [];
  const listeners: { close(): Promise<void> }[] = [];

  beforeAll(async () => {
    [database, doubles] = await Promise.all([freshDatabase(), startDoubles()]);
  });
  afterEach(() => doubles.reset());
  afterAll(async () => {
    await Promise.all(listeners.map((listener) => listener.close()));
    await Promise.all(apps.map((app) => app.close()));
    await Promise.all([doubles.close(), database.close()]);
  });

  const environment = (settings: Record<string, string> = {}) => ({
    ...database.env,
    ...doubles.env,
    DEEP_RESEARCH_ENV_FILES: 'off',
    LOG_LEVEL: 'silent',
    MCP_HTTP_PORT: '0',
    ...settings,
  });

  /** As the face `cli`, its log stays off stderr. */
  async function start(settings: Record<string, string> = {}, face: 'http' | 'cli' = 'http') {
    const app = await createApp(loadSettings({ environment: environment(settings) }), { face });
    apps.push(app);
    const listener = await serve(app);
    const stop = lazy(listener.close);
    listeners.push({ close: stop });
    const { url } = listener;

    const request = (path: string, init: RequestInit = {}) =>
      fetch(new URL(path, url), { redirect: 'manual', ...init });
    /** One JSON-RPC request, as a client of the 2025 protocol sends it. */
    const rpc = (headers: Record<string, string> = {}, method = 'tools/list', params = {}) =>
      request('/mcp', {
        method: 'POST',
        headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
      });
    async function callTool(headers: Record<string, string>, name: string, args: object) {
      const text = await (await rpc(headers, 'tools/call', { name, arguments: args })).text();
      return JSON.parse(/^data: (.*)$/m.exec(text)?.[1] ?? text).result;
    }
    const tokenFor = async (subject: string) => (await mintToken(app.settings.http, { subject })).token;
    return { app, url, request, rpc, callTool, tokenFor, stop };
  }

  return { start, environment, doubles: () => doubles };
}
