import { createMcpHandler } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { App } from '../app.ts';
import { buildMcpServer } from '../mcp/server.ts';
import { defaultBackend } from '../providers/settings.ts';
import type { WebContext } from './context.ts';
import type { Downloads } from './downloads.ts';
import type { Charge } from './rate-limit.ts';

const toolCall = z.object({ method: z.literal('tools/call'), params: z.object({ name: z.string() }) });

function kindOf(message: unknown): 'work' | 'read' {
  const tool = toolCall.safeParse(message).data?.params.name;
  return tool && tool !== 'get-research' ? 'work' : 'read';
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
    // A body that is not JSON is left to the SDK, which answers with the protocol's own parse error.
    const body = c.req.method === 'POST' ? c.req.raw.clone() : undefined;
    const parsedBody: unknown = await body?.json().catch(() => undefined);
    for (const message of [parsedBody].flat()) charge(c, owner, kindOf(message));
    // `authInfo` is the SDK's one way to hand something from a request to the factory above.
    const authInfo = { token: '', clientId: owner, scopes: [], extra: { context: c } };
    return handler.fetch(c.req.raw, { parsedBody, authInfo });
  }
  return { handle, close: handler.close };
}
