import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { App } from '../app.ts';
import { ResearchError, usageError } from '../domain/errors.ts';
import { reportText } from '../operations/report-text.ts';
import type { WebEnv } from './context.ts';
import { auditPage, verifyPage } from './pages/verify.ts';

async function markdownOf(pasted: string, upload: File | undefined): Promise<string> {
  if (upload && pasted.trim()) throw usageError('Give one report: clear the text, or choose no file.');
  if (!upload && !pasted.trim()) throw usageError('Paste a report, or choose its file.');
  if (!upload) return pasted;
  const { name } = upload;
  return reportText({
    bytes: new Uint8Array(await upload.arrayBuffer()),
    name,
    url: `attachment:${encodeURIComponent(name)}`,
  });
}

export function verifyRoutes(app: App): Hono<WebEnv> {
  const routes = new Hono<WebEnv>();

  routes.get('/verify', (c) => c.html(verifyPage(c.var)));

  routes.post('/verify', async (c) => {
    const { markdown: text, file } = await c.req.parseBody().catch((cause: unknown) => {
      throw new HTTPException(400, { message: 'The form could not be read. Send it again.', cause });
    });
    const pasted = typeof text === 'string' ? text : '';
    // With no file chosen, a browser sends one that has no name.
    const upload = typeof file === 'object' && file.name ? file : undefined;
    try {
      const markdown = await markdownOf(pasted, upload);
      // It goes on if the browser gives up, and what it paid for is kept, so that sending it again is quick and free.
      return c.html(auditPage(c.var, await app.verify({ markdown }, c.var.caller), markdown));
    } catch (error) {
      if (!(error instanceof ResearchError)) throw error;
      const problem = `${app.redact(error.message)}${upload ? ` The file ${upload.name} was not kept.` : ''}`;
      return c.html(verifyPage(c.var, pasted, problem), error.kind === 'usage' ? 400 : 422);
    }
  });
  return routes;
}
