import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { App } from '../app.ts';
import { parseSparingly } from '../documents/worker-pool.ts';
import { messageOf, usageError } from '../domain/errors.ts';
import { assertSafeSettings } from './guards.ts';
import { createRoutes } from './routes.ts';

/** How long requests in flight get to finish. A client that is waiting on a run collects it later by its id. */
const GRACE_MS = 2000;
/** Longer than proxies keep an idle connection, so that they never reuse one as it closes. */
const KEEP_ALIVE_MS = 65_000;

/** Serves MCP, REST and the web pages, and executes the shared queue. Close it before the app. */
export async function serve(app: App): Promise<{ url: string; close(): Promise<void> }> {
  const { host, port } = app.settings.http;
  assertSafeSettings(app.settings.http);
  parseSparingly();
  const { routes, endWaits, closeStreams } = createRoutes(app);
  // The providers' SDKs share this process, and must keep Node's own Request and Response.
  const listener = getRequestListener(routes.fetch, { overrideGlobalObjects: false });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, listener);

  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    const fix = 'Stop what is using it, or change MCP_HTTP_HOST or MCP_HTTP_PORT.';
    throw usageError(`Cannot listen on ${host}, port ${port} (${messageOf(error)}). ${fix}`);
  });

  async function close(): Promise<void> {
    const closed = once(server.close(), 'close');
    endWaits();
    const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
    await closed;
    clearTimeout(deadline);
    await closeStreams();
  }

  await app.runs.work('shared').catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return { url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`, close };
}
