import { getConnInfo } from '@hono/node-server/conninfo';
import { Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import type { Settings } from '../config/settings.ts';
import { ResearchError } from '../domain/errors.ts';
import { PACKAGE_NAME } from '../domain/package-info.ts';
import { LOCAL_CALLER } from '../domain/service.ts';
import { isForPrograms, MCP_PATH, type WebContext, type WebEnv, wantsPage } from './context.ts';
import { limitBody } from './guards.ts';
import { signInPage } from './pages/messages.ts';
import type { Charge } from './rate-limit.ts';
import { createVerifier, type Identity, type VerifyToken } from './tokens.ts';

const COOKIE = 'deep_research_token';
/** Browsers silently drop a cookie over 4,096 bytes, and keep none for more than 400 days. */
const MAX_COOKIE_CHARACTERS = 4000;
const MAX_COOKIE_SECONDS = 400 * 86_400;
const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Where to go after signing in: only ever a path on this server. */
const pathOnThisSite = (path: unknown): string =>
  typeof path === 'string' && /^\/(?![/\\])[!-~]*$/.test(path) ? path : '/';

/** The token's identity, or the reason for refusing it. Refusals count against the address that they come from. */
async function identify(c: WebContext, token: string, verify: VerifyToken, charge: Charge): Promise<Identity | string> {
  try {
    return await verify(token);
  } catch (error) {
    if (!(error instanceof ResearchError && error.code === 'invalid-token')) throw error;
    charge(c, `address:${getConnInfo(c).remote.address}`, 'work');
    return error.message;
  }
}

/** The sign-in routes, and then a gate that sets `caller` for every route that is mounted after these. */
export function authentication(settings: Settings, charge: Charge): Hono<WebEnv> {
  const routes = new Hono<WebEnv>();
  const { authMode, issuerUrl } = settings.http;
  if (authMode === 'none') {
    return routes.use((c, next) => {
      c.set('caller', { owner: LOCAL_CALLER.owner, remote: true });
      return next();
    });
  }
  const verify = createVerifier(settings);

  if (authMode === 'oauth') {
    routes.on('GET', [METADATA_PATH, METADATA_PATH + MCP_PATH], (c) =>
      c.json({
        resource: c.var.origin + MCP_PATH,
        resource_name: PACKAGE_NAME,
        authorization_servers: [issuerUrl],
        bearer_methods_supported: ['header'],
      }),
    );
  }
  // Clients probe for other metadata, and must learn that there is none rather than that they need a token.
  routes.get('/.well-known/*', (c) => c.notFound());

  routes.get('/sign-in', (c) => c.html(signInPage({ authMode, next: pathOnThisSite(c.req.query('next')) })));
  routes.post('/sign-in', limitBody(2 ** 16, 'Paste the token alone.'), async (c) => {
    const form = await c.req.parseBody();
    const next = pathOnThisSite(form.next);
    // Copied from a terminal, a token often arrives wrapped over lines or with its scheme.
    const token = String(form.token).replace(/^\s*Bearer\s|\s/gi, '');
    const identity =
      token.length > MAX_COOKIE_CHARACTERS
        ? 'The token is too long for a cookie. Ask its issuer for one with fewer claims.'
        : await identify(c, token, verify, charge);
    if (typeof identity === 'string') return c.html(signInPage({ authMode, next, problem: identity }), 401);
    setCookie(c, COOKIE, token, {
      httpOnly: true,
      sameSite: 'Lax',
      secure: (c.req.header('origin') ?? c.var.origin).startsWith('https:'),
      maxAge: Math.min(identity.expiresAt - Date.now() / 1000, MAX_COOKIE_SECONDS),
    });
    return c.redirect(next, 303);
  });
  routes.post('/sign-out', (c) => {
    deleteCookie(c, COOKIE);
    return c.redirect('/sign-in', 303);
  });

  return routes.use(async (c, next) => {
    const bearer = /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
    const token = bearer ?? (isForPrograms(c) ? undefined : getCookie(c, COOKIE));
    const identity = token
      ? await identify(c, token, verify, charge)
      : 'Send a token as "Authorization: Bearer TOKEN".';
    if (typeof identity !== 'string') {
      c.set('subject', identity.subject);
      c.set('caller', { owner: `user:${identity.subject}`, remote: true });
      return next();
    }
    const challenge = [
      `realm="${PACKAGE_NAME}"`,
      token && `error="invalid_token", error_description="${identity}"`,
      authMode === 'oauth' && `resource_metadata="${c.var.origin}${METADATA_PATH}${MCP_PATH}"`,
    ];
    c.header('WWW-Authenticate', `Bearer ${challenge.filter(Boolean).join(', ')}`);
    if (!wantsPage(c)) throw new HTTPException(401, { message: identity });
    const { pathname, search } = new URL(c.req.url);
    const wanted = c.req.method === 'GET' ? pathOnThisSite(pathname + search) : '/';
    return c.html(
      signInPage({ authMode, next: wanted, problem: token && identity, unsent: c.req.method === 'POST' }),
      401,
    );
  });
}
