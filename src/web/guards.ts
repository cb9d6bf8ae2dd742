import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { cors } from 'hono/cors';
import { HTTPException } from 'hono/http-exception';
import ipaddr from 'ipaddr.js';
import type { HttpSettings } from '../config/settings.ts';
import { usageError } from '../domain/errors.ts';
import { isForPrograms, type WebEnv } from './context.ts';

function isLoopback(host: string): boolean {
  const address = host.replace(/^\[|\]$/g, '');
  return address === 'localhost' || (ipaddr.isValid(address) && ipaddr.process(address).range() === 'loopback');
}

const isBareOrigin = (text: string): boolean => /^[a-z][a-z-]*:\/\/[^/*?#]+\/?$/i.test(text) && URL.canParse(text);

/** As a browser spells it. `URL.origin` would be "null" for an extension's scheme. */
function originOf(url: string): string {
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`;
}

/** Refuses settings that are malformed, or that would open the server to people who have not signed in. */
export function assertSafeSettings({ host, authMode, publicUrl, allowedOrigins, issuerUrl }: HttpSettings): void {
  const malformed = allowedOrigins.find((origin) => origin !== '*' && !isBareOrigin(origin));
  if (malformed)
    throw usageError(`MCP_ALLOWED_ORIGINS takes origins such as https://app.example.org, not ${malformed}.`);
  if (publicUrl && !isBareOrigin(publicUrl)) {
    throw usageError('MCP_PUBLIC_URL must have no path: give the server a host name or a port of its own.');
  }
  if (authMode === 'oauth' && issuerUrl?.startsWith('http:') && !isLoopback(new URL(issuerUrl).hostname)) {
    throw usageError('OAUTH_ISSUER_URL must start with https://, since its signing keys are fetched from there.');
  }
  const exposure = [
    !isLoopback(host) && `MCP_HTTP_HOST=${host}`,
    publicUrl && !isLoopback(new URL(publicUrl).hostname) && `MCP_PUBLIC_URL=${publicUrl}`,
    allowedOrigins.includes('*') && 'MCP_ALLOWED_ORIGINS=*',
  ].find(Boolean);
  if (exposure && authMode === 'none') {
    throw usageError(
      `${exposure} would let others read your runs and spend your keys with no authentication. ` +
        'Set MCP_AUTH_MODE=jwt with MCP_AUTH_SECRET_KEY, or MCP_AUTH_MODE=oauth.',
    );
  }
}

/**
 * Stops DNS rebinding (Host) and cross-site requests (Origin, which browsers send with every POST and script
 * request). Allowed origins may call MCP and REST, which take no cookie, and never the pages.
 */
export function checkHostAndOrigin({ host, publicUrl, allowedOrigins }: HttpSettings): MiddlewareHandler<WebEnv> {
  const publicAddress = publicUrl ? new URL(publicUrl) : undefined;
  // Such a server has authentication, and no way to know its own names.
  const answersToAnyName = !publicAddress && !isLoopback(host);
  const allowed = new Set(allowedOrigins.map((origin) => (origin === '*' ? origin : originOf(origin))));
  const shareWithOrigin = cors({
    origin: (origin) => origin,
    exposeHeaders: ['WWW-Authenticate', 'Retry-After', 'Location', 'Content-Disposition', 'Export-Warning'],
    maxAge: 600,
  });

  return (c, next) => {
    const asked = new URL(c.req.url);
    if (!answersToAnyName && !isLoopback(asked.hostname) && asked.hostname !== publicAddress?.hostname) {
      const message = `This server does not answer to ${asked.hostname}. If it should, set MCP_PUBLIC_URL.`;
      throw new HTTPException(403, { message });
    }
    c.set('origin', (publicAddress ?? asked).origin);

    const origin = c.req.header('origin');
    if (!origin || origin === publicAddress?.origin || URL.parse(origin)?.host === asked.host) return next();
    const isApi = isForPrograms(c) || c.req.path.startsWith('/.well-known/');
    if (isApi && (allowed.has(origin) || allowed.has('*'))) return shareWithOrigin(c, next);
    const fix = isApi ? 'Add it to MCP_ALLOWED_ORIGINS.' : "Use this server's own pages.";
    throw new HTTPException(403, { message: `Requests from ${origin} are not allowed. ${fix}` });
  };
}

export function limitBody(maxSize: number, fix: string): MiddlewareHandler {
  const message = `The request is larger than ${Number((maxSize / 2 ** 20).toFixed(2))} MB. ${fix}`;
  function onError(): never {
    throw new HTTPException(413, { message });
  }
  const limit = bodyLimit({ maxSize, onError });
  return (c, next) => {
    // Hono would open the body before refusing it. A half-read body breaks the connection for the client's next request.
    if (Number(c.req.header('content-length')) > maxSize) onError();
    // Hono copies a request of unstated length as it counts it, and Node's Request cannot copy the adapter's stand-in.
    if (!c.req.header('content-length')) {
      const { url, method, headers, body, signal } = c.req.raw;
      c.req.raw = new Request(url, { method, headers, body, signal, duplex: 'half' });
    }
    return limit(c, next);
  };
}

const PROTECTIVE_HEADERS = Object.entries({
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Cross-Origin-Resource-Policy': 'same-origin',
  // Under `no-referrer`, browsers would send our own forms with `Origin: null`.
  'Referrer-Policy': 'same-origin',
  'Cache-Control': 'no-store',
});

/** Defaults, set ahead of the handler so that it can replace one. */
export const protectiveHeaders: MiddlewareHandler = (c, next) => {
  for (const [name, value] of PROTECTIVE_HEADERS) c.header(name, value);
  return next();
};
