import { readFileSync } from 'node:fs';
import { STATUS_CODES } from 'node:http';
import { Hono } from 'hono';
import { etag } from 'hono/etag';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { App } from '../app.ts';
import { ResearchError } from '../domain/errors.ts';
import { packagePath } from '../domain/package-info.ts';
import { waitsOf } from '../domain/waits.ts';
import { describeWait } from '../report/status-text.ts';
import { authentication } from './auth.ts';
import { isFromScript, MCP_PATH, type WebContext, type WebEnv, wantsPage } from './context.ts';
import { createDownloads } from './downloads.ts';
import { checkHostAndOrigin, limitBody, protectiveHeaders } from './guards.ts';
import { knowledgeRoutes } from './knowledge-routes.ts';
import { createMcpEndpoint } from './mcp-endpoint.ts';
import { VISIBILITY_PATH } from './pages/ask.ts';
import { inFormWords } from './pages/fields.ts';
import { errorPage } from './pages/messages.ts';
import { createRateLimit } from './rate-limit.ts';
import { runRoutes } from './run-routes.ts';
import { verifyRoutes } from './verify-routes.ts';
import { watchRoutes } from './watch-routes.ts';

const ASSETS = {
  'app.css': {
    type: 'text/css',
    files: [
      'export/report.css',
      'web/base.css',
      'web/forms.css',
      'web/run.css',
      'web/source.css',
      'web/verify.css',
      'web/watches.css',
    ],
  },
  'app.js': { type: 'text/javascript', files: ['web/app.js'] },
  'icon.svg': { type: 'image/svg+xml', files: ['web/icon.svg'] },
};
const JSON_RPC_SERVER_ERROR = -32000;

function statusOf(error: Error): ContentfulStatusCode {
  if (error instanceof HTTPException) return error.status;
  if (!(error instanceof ResearchError)) return 500;
  if (error.code.endsWith('-not-found')) return 404;
  if (error.kind === 'usage') return 400;
  return error.kind === 'failed' || error.kind === 'budget' ? 422 : 503;
}

function refuse(c: WebContext, status: ContentfulStatusCode, message: string): Response | Promise<Response> {
  const title = STATUS_CODES[status] ?? 'Error';
  if (wantsPage(c)) return c.html(errorPage(c.var, title, message, c.req.method === 'POST'), status);
  if (c.req.path === MCP_PATH) {
    return c.json({ jsonrpc: '2.0', id: null, error: { code: JSON_RPC_SERVER_ERROR, message } }, status);
  }
  return c.json(
    {
      error: {
        code: title.toLowerCase().replaceAll(' ', '-'),
        message: isFromScript(c) ? inFormWords(message) : message,
      },
    },
    status,
  );
}

/** The whole HTTP surface. Order matters: each `use` guards only what is mounted after it. */
export function createRoutes(app: App): { routes: Hono<WebEnv>; closeStreams(): Promise<void> } {
  const settings = app.settings.http;
  const charge = createRateLimit(settings.rateLimit);
  const downloads = createDownloads(app, charge);
  const mcp = createMcpEndpoint(app, downloads, charge);
  const routes = new Hono<WebEnv>();

  routes.notFound((c) => refuse(c, 404, `There is nothing at ${c.req.path}. The MCP endpoint is ${MCP_PATH}.`));
  routes.onError((error, c) => {
    const status = statusOf(error);
    if (status >= 500) app.log.error({ err: error, path: c.req.path }, 'A request failed');
    return refuse(
      c,
      status,
      status === 500 ? "Something went wrong. The server's log has the cause." : app.redact(error.message),
    );
  });

  // Ahead of the Host check, since orchestrators probe by address. It tells a stranger nothing but up or down.
  routes.get('/healthz', async (c) => {
    try {
      await app.health();
      return c.json({ status: 'ok' });
    } catch (error) {
      app.log.warn({ err: error }, 'The health check failed');
      return c.json({ status: 'database-unavailable' }, 503);
    }
  });

  routes.use(protectiveHeaders);
  routes.use(checkHostAndOrigin(settings));
  for (const [name, { type, files }] of Object.entries(ASSETS)) {
    const text = files.map((file) => readFileSync(packagePath('assets', file), 'utf8')).join('\n');
    const headers = { 'Content-Type': `${type}; charset=utf-8`, 'Cache-Control': 'no-cache' };
    routes.get(`/assets/${name}`, etag(), (c) => c.body(text, 200, headers));
  }

  routes.route('/', authentication(app.settings, charge));
  routes.post('*', limitBody(settings.maxBodyBytes, 'Send fewer or smaller attachments, or raise MCP_MAX_BODY_MB.'));
  routes.all(MCP_PATH, mcp.handle);
  routes.use((c, next) => {
    charge(c, c.var.caller.owner, c.req.method === 'POST' && c.req.path !== VISIBILITY_PATH ? 'work' : 'read');
    return next();
  });
  routes.get('/waits', (c) => c.text(waitsOf(c.var.caller).map(describeWait).join('. ')));
  routes.route('/', downloads.routes);
  routes.route('/', runRoutes(app));
  routes.route('/', watchRoutes(app));
  routes.route('/', knowledgeRoutes(app, charge));
  routes.route('/', verifyRoutes(app));
  return { routes, closeStreams: mcp.close };
}
