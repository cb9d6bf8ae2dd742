import { createMcpHandler } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { App } from '../app.ts';
import { buildMcpServer } from '../mcp/server.ts';
import { defaultBackend } from '../providers/settings.ts';
import { bodyText, type WebContext } from './context.ts';
import type { Downloads } from './downloads.ts';
import type { Charge } from './rate-limit.ts';

const toolCall = z.object({ method: z.literal('tools/call'), params: z.object({ name: z.string() }) });

function kindOf(message: unknown): 'work' | 'read' {
  const tool = toolCall.safeParse(message).data?.params.name;
  return tool && tool !== 'get-research' ? 'work' : 'read';
}

function jsonIn(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** Streamable HTTP for both protocol eras. It keeps no sessions: each request gets a server of its own caller's. */
export function createMcpEndpoint(
  app: App,
  downloads: Downloads,
  charge: Charge,
): { handle(c: WebContext): Promise<Response>; close(): Promise<void> } {
  const handler = createMcpHandler(
    ({ authInfo }) => {
      const c = authInfo?.extra?.context as WebContext;
      return buildMcpServer({
        app: async () => app,
        caller: c.var.caller,
        placement: 'shared',
        lacksModel: defaultBackend(app.settings.providers) === 'none',
        exportLink: async (file) => downloads.keep(c, file),
      });
    },
    {
      maxRequestBodySize: app.settings.http.maxBodyBytes,
      onerror: (error) => app.log.warn({ reason: error.message }, 'An MCP request was refused'),
    },
  );

  async function handle(c: WebContext): Promise<Response> {
    const { owner } = c.var.caller;
    const { raw } = c.req;
    // Read once, since a copy of a large body costs as much again.
    const body = raw.method === 'POST' ? await bodyText(c) : undefined;
    const parsedBody = body === undefined ? undefined : jsonIn(body);
    for (const message of [parsedBody].flat()) charge(c, owner, kindOf(message));
    // `authInfo` is the SDK's one way to hand something from a request to the factory above.
    const authInfo = { token: '', clientId: owner, scopes: [], extra: { context: c } };
    // A body that is not JSON is left to the SDK, which answers with the protocol's own parse error.
    const { url, method, headers, signal } = raw;
    const request = new Request(url, { method, headers, signal, body: parsedBody === undefined ? body : undefined });
    return handler.fetch(request, { parsedBody, authInfo });
  }
  return { handle, close: handler.close };
}
