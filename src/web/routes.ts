import { readFileSync } from 'node:fs';
import { Hono } from 'hono';
import { etag } from 'hono/etag';
import { HTTPException } from 'hono/http-exception';
import type { App } from '../app.ts';
import { packagePath } from '../domain/package-info.ts';
import { waitsOf } from '../domain/waits.ts';
import { describeWait } from '../report/status-text.ts';
import { authentication } from './auth.ts';
import { API_PATH, isRest, MCP_PATH, type WebEnv } from './context.ts';
import { createDownloads } from './downloads.ts';
import { checkHostAndOrigin, limitBody, protectiveHeaders } from './guards.ts';
import { knowledgeRoutes } from './knowledge-routes.ts';
import { createMcpEndpoint } from './mcp-endpoint.ts';
import { VISIBILITY_PATH } from './pages/ask.ts';
import { createRateLimit } from './rate-limit.ts';
import { refusalOf, refuse } from './refusals.ts';
import { createPatience } from './rest/patience.ts';
import { restRoutes } from './rest/routes.ts';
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

/** The whole HTTP surface. Order matters: each `use` guards only what is mounted after it. */
export function createRoutes(app: App): { routes: Hono<WebEnv>; endWaits(): void; closeStreams(): Promise<void> } {
  const settings = app.settings.http;
  const charge = createRateLimit(settings.rateLimit);
  const downloads = createDownloads(app, charge);
  const mcp = createMcpEndpoint(app, downloads, charge);
  const patience = createPatience();
  const routes = new Hono<WebEnv>();

  routes.notFound((c) => {
    const help = isRest(c) ? `${API_PATH}/openapi.json lists the operations.` : `The MCP endpoint is ${MCP_PATH}.`;
    const message = `There is nothing at ${c.req.path}. ${help}`;
    return refuse(c, refusalOf(new HTTPException(404, { message }), c, app));
  });
  routes.onError((error, c) => refuse(c, refusalOf(error, c, app)));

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
  routes.route('/', restRoutes(app, charge, patience));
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
  return { routes, endWaits: patience.end, closeStreams: mcp.close };
}
