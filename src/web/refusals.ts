// What an error becomes over HTTP: a page, a JSON-RPC error, or `{ error: { code, message } }`.
import { STATUS_CODES } from 'node:http';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { App } from '../app.ts';
import type { Code } from '../domain/codes.ts';
import { ResearchError } from '../domain/errors.ts';
import { isFromScript, isRest, MCP_PATH, type WebContext, wantsPage } from './context.ts';
import { inFormWords } from './pages/fields.ts';
import { errorPage } from './pages/messages.ts';

interface Refusal {
  status: ContentfulStatusCode;
  error: { code: string; message: string };
}

const JSON_RPC_SERVER_ERROR = -32000;
/** The statuses that mean what one of the product's own codes does. Any other goes by its name. */
const CODES_OF_STATUSES: Record<number, Code> = {
  400: 'bad-usage',
  401: 'invalid-token',
  413: 'too-large',
  500: 'internal-error',
};

const titleOf = (status: number): string => STATUS_CODES[status] ?? 'Error';

function statusOf(error: Error, c: WebContext): ContentfulStatusCode {
  if (error instanceof HTTPException) return error.status;
  if (!(error instanceof ResearchError)) return 500;
  if (error.kind !== 'usage') return error.kind === 'failed' || error.kind === 'budget' ? 422 : 503;
  if (error.code.endsWith('-not-found')) return 404;
  return error.code === 'not-owner' && isRest(c) ? 403 : 400;
}

/** Logs the server's own faults, and keeps a bug's details from the client. */
export function refusalOf(error: Error, c: WebContext, { log, redact }: App): Refusal {
  const status = statusOf(error, c);
  if (status >= 500) log.error({ err: error, path: c.req.path }, 'A request failed');
  const message = status === 500 ? "Something went wrong. The server's log has the cause." : redact(error.message);
  const ownCode = error instanceof ResearchError ? error.code : CODES_OF_STATUSES[status];
  // The pages' routes were released with the statuses' names for codes.
  const code = (isRest(c) && ownCode) || titleOf(status).toLowerCase().replaceAll(' ', '-');
  return { status, error: { code, message } };
}

export function refuse(c: WebContext, { status, error: { code, message } }: Refusal): Response | Promise<Response> {
  if (wantsPage(c)) return c.html(errorPage(c.var, titleOf(status), message, c.req.method === 'POST'), status);
  if (c.req.path === MCP_PATH) {
    return c.json({ jsonrpc: '2.0', id: null, error: { code: JSON_RPC_SERVER_ERROR, message } }, status);
  }
  return c.json({ error: { code, message: isFromScript(c) ? inFormWords(message) : message } }, status);
}
