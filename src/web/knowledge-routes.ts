import { Hono } from 'hono';
import type { App } from '../app.ts';
import { asideFor } from '../aside.ts';
import { queryNumber, viewerOf, type WebEnv } from './context.ts';
import { knowledgePage } from './pages/lists.ts';
import type { Charge } from './rate-limit.ts';

const MATCHES = 20;
/** Only what fits the database's integer. */
const PAGE_PATH = '/pages/:id{[0-9]{1,9}}';
/** A passage is far shorter. The cap keeps a made-up address from having megabytes of Markdown parsed. */
const MAX_SPAN = 20_000;

export function knowledgeRoutes({ library }: App, charge: Charge): Hono<WebEnv> {
  const routes = new Hono<WebEnv>();

  routes.get('/knowledge', async (c) => {
    const query = c.req.query('q')?.trim() ?? '';
    if (query) charge(c, c.var.caller.owner, 'work');
    return c.html(knowledgePage(c.var, query, query ? await library.recall(query, MATCHES, c.var.caller) : null));
  });

  routes.get(PAGE_PATH, async (c) => {
    const page = await library.page(Number(c.req.param('id')), c.var.caller);
    const start = queryNumber(c, 'start', 0, page.text.length);
    const end = queryNumber(c, 'end', start, Math.min(start + MAX_SPAN, page.text.length));
    return c.html(await asideFor(c.var.caller)('sourcePage', viewerOf(c), page, { start, end }));
  });

  routes.get(`${PAGE_PATH}/text`, async (c) =>
    c.text((await library.page(Number(c.req.param('id')), c.var.caller)).text),
  );
  return routes;
}
