import { Hono } from 'hono';
import type { App } from '../app.ts';
import { ResearchError } from '../domain/errors.ts';
import { parseOptions } from '../domain/parse-options.ts';
import { watchSchema } from '../domain/watch.ts';
import type { WebEnv } from './context.ts';
import { spellWatchField, watchesPage, watchFormPage } from './pages/watches.ts';

export function watchRoutes({ runs, redact }: App): Hono<WebEnv> {
  const routes = new Hono<WebEnv>();

  routes.get('/watches', async (c) => c.html(watchesPage(c.var, await runs.watches(c.var.caller))));

  routes.get('/runs/:id/watch', async (c) =>
    c.html(watchFormPage(c.var, await runs.get(c.req.param('id'), c.var.caller))),
  );

  routes.post('/runs/:id/watch', async (c) => {
    const run = await runs.get(c.req.param('id'), c.var.caller);
    const values = await c.req.parseBody();
    try {
      await runs.watch(run.runId, parseOptions(watchSchema, values, spellWatchField), c.var.caller, spellWatchField);
      return c.redirect('/watches', 303);
    } catch (error) {
      if (!(error instanceof ResearchError) || error.kind !== 'usage') throw error;
      return c.html(watchFormPage(c.var, run, values, redact(error.message)), 400);
    }
  });

  routes.post('/watches/:id/stop', async (c) => {
    await runs.unwatch(c.req.param('id'), c.var.caller);
    return c.redirect('/watches', 303);
  });
  return routes;
}
