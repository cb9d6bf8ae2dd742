import { text } from 'node:stream/consumers';
import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { Caller } from '../domain/service.ts';
import { giveWay } from '../text/slices.ts';

export interface WebEnv {
  Variables: {
    /** This server as the client reaches it, such as `https://research.example.org`. */
    origin: string;
    caller: Caller;
    /** Who is signed in. Unset before authentication, and when there is none. */
    subject?: string;
  };
}

export type WebContext = Context<WebEnv>;

export const MCP_PATH = '/mcp';
export const API_PATH = '/api/v1';

/** Also under a version that is not served, whose caller is a program all the same. */
export const isRest = (c: WebContext): boolean => c.req.path.startsWith('/api/');

/** These paths take no cookie, which is what makes it safe to open them to other sites. */
export const isForPrograms = (c: WebContext): boolean => c.req.path === MCP_PATH || isRest(c);

/** Decoded as it arrives: `text()` would hold the bytes twice, and then decode them all in one go. */
export async function bodyText(c: WebContext): Promise<string> {
  const { body } = c.req.raw;
  const whole = await (body ? text(body) : Promise.resolve('')).catch((cause: unknown) => {
    throw new HTTPException(400, { message: 'The request could not be read. Send it again.', cause });
  });
  await giveWay(whole.length);
  return whole;
}

/** A person in a browser gets pages and redirects. Programs get JSON and status codes. */
export const wantsPage = (c: WebContext): boolean =>
  !isForPrograms(c) && (c.req.header('accept')?.includes('text/html') ?? false);

/** A whole number from the query string, brought within its bounds. Anything else is `min`. */
export const queryNumber = (c: WebContext, name: string, min: number, max: number): number =>
  Math.min(Math.max(Math.trunc(Number(c.req.query(name))) || 0, min), max);

export const viewerOf = (c: WebContext): { subject?: string } => ({ subject: c.var.subject });

/** The pages' script sends a form this way, and stays on its page to show a refusal there. */
export const isFromScript = (c: WebContext): boolean =>
  !isForPrograms(c) && c.req.header('prefer') === 'return=minimal';
