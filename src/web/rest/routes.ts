// Serves the table of operations.
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { App } from '../../app.ts';
import { messageOf, usageError } from '../../domain/errors.ts';
import { parseOptions, shown } from '../../domain/parse-options.ts';
import { API_PATH, bodyText, type WebContext, type WebEnv } from '../context.ts';
import type { Charge } from '../rate-limit.ts';
import { DOCUMENT_OPERATIONS } from './document-operations.ts';
import { EVIDENCE_OPERATIONS } from './evidence-operations.ts';
import { openApiDocument } from './openapi.ts';
import { defineOperation, type Operation } from './operation.ts';
import type { Patience } from './patience.ts';
import { named } from './replies.ts';
import { RUN_OPERATIONS } from './run-operations.ts';
import { WATCH_OPERATIONS } from './watch-operations.ts';

const OPERATIONS: Operation[] = [
  ...RUN_OPERATIONS,
  ...EVIDENCE_OPERATIONS,
  ...DOCUMENT_OPERATIONS,
  ...WATCH_OPERATIONS,
  defineOperation({
    id: 'getOpenApi',
    method: 'GET',
    path: '/openapi.json',
    summary: 'Get this document',
    reply: named('OpenApiDocument', z.record(z.string(), z.unknown())),
    run: async ({ app }) => openApiDocument(OPERATIONS, { needsToken: app.settings.http.authMode !== 'none' }),
  }),
];

const routeOf = ({ path }: Operation): string => API_PATH + path.replace(/\{(\w+)\}/g, ':$1');

/** No body is no options. */
async function bodyOf(c: WebContext): Promise<unknown> {
  const text = c.req.method === 'POST' ? await bodyText(c) : '';
  if (!text) return {};
  const type = c.req.header('content-type') ?? '';
  if (!/^application\/json\s*(;|$)/i.test(type)) {
    throw usageError(`Send the body as JSON, with "Content-Type: application/json", not ${shown(type)}.`);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw usageError(`The body is not valid JSON: ${messageOf(error)}.`);
  }
}

/** A repeated parameter stays a list, and so is refused rather than half read. */
const queryOf = (c: WebContext): object =>
  Object.fromEntries(
    Object.entries(c.req.queries()).map(([name, values]) => [name, values.length > 1 ? values : values[0]]),
  );

export function restRoutes(app: App, charge: Charge, patience: Patience): Hono<WebEnv> {
  const routes = new Hono<WebEnv>();

  for (const operation of OPERATIONS) {
    routes.on(operation.method, routeOf(operation), async (c) => {
      const { caller } = c.var;
      charge(c, caller.owner, operation.method === 'GET' && !operation.costly ? 'read' : 'work');
      const params = parseOptions(operation.params, c.req.param());
      const query = parseOptions(operation.query, queryOf(c));
      const body = parseOptions(operation.body, await bodyOf(c));
      const reply = await operation.run({ params, query, body, app, caller, c, patience });
      return reply instanceof Response ? reply : c.json(reply as object, operation.status ?? 200);
    });
  }

  for (const route of new Set(OPERATIONS.map(routeOf))) {
    const allowed = OPERATIONS.filter((operation) => routeOf(operation) === route).map(({ method }) => method);
    routes.all(route, (c) => {
      charge(c, c.var.caller.owner, 'read');
      c.header('Allow', allowed.join(', '));
      throw new HTTPException(405, { message: `${c.req.path} takes ${allowed.join(' or ')}, not ${c.req.method}.` });
    });
  }
  return routes;
}
