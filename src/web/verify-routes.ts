import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { App } from '../app.ts';
import { ResearchError, usageError } from '../domain/errors.ts';
import { reportText } from '../operations/report-text.ts';
import { isFromScript, type WebEnv } from './context.ts';
import { keptAttachment } from './pages/ask.ts';
import { auditPage, verifyPage } from './pages/verify.ts';

type Upload = { name: string; bytes: Buffer };

/** The file that was chosen now, or else the one that a refused form carried. */
async function uploadOf(file: unknown, kept: unknown): Promise<Upload | undefined> {
  // With no file chosen, a browser sends one that has no name.
  if (file instanceof File && file.name) return { name: file.name, bytes: Buffer.from(await file.arrayBuffer()) };
  if (typeof kept !== 'string') return undefined;
  const { name, base64 } = keptAttachment(kept);
  return { name, bytes: Buffer.from(base64, 'base64') };
}

async function markdownOf(pasted: string, upload: Upload | undefined): Promise<string> {
  if (upload && pasted.trim()) throw usageError('Give one report: clear the text, or leave out the file.');
  if (!upload && !pasted.trim()) throw usageError('Paste a report, or choose its file.');
  return upload ? reportText({ ...upload, url: `attachment:${encodeURIComponent(upload.name)}` }) : pasted;
}

export function verifyRoutes(app: App): Hono<WebEnv> {
  const routes = new Hono<WebEnv>();

  routes.get('/verify', (c) => c.html(verifyPage(c.var)));

  routes.post('/verify', async (c) => {
    const {
      markdown: text,
      file,
      kept,
    } = await c.req.parseBody().catch((cause: unknown) => {
      throw new HTTPException(400, { message: 'The form could not be read. Send it again.', cause });
    });
    const pasted = typeof text === 'string' ? text : '';
    const upload = await uploadOf(file, kept);
    try {
      const markdown = await markdownOf(pasted, upload);
      // It goes on if the browser gives up, and what it paid for is kept, so that sending it again is quick and free.
      return c.html(auditPage(c.var, await app.verify({ markdown }, c.var.caller), markdown));
    } catch (error) {
      if (isFromScript(c) || !(error instanceof ResearchError)) throw error;
      const carried = upload && { name: upload.name, base64: upload.bytes.toString('base64') };
      return c.html(verifyPage(c.var, pasted, app.redact(error.message), carried), error.kind === 'usage' ? 400 : 422);
    }
  });
  return routes;
}
