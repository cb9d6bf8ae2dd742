import {
  createRemoteJWKSet,
  customFetch,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
  SignJWT,
} from 'jose';
import { z } from 'zod';
import type { HttpSettings, Settings } from '../config/settings.ts';
import { messageOf, ResearchError, usageError } from '../domain/errors.ts';
import { PACKAGE_NAME } from '../domain/package-info.ts';
import { proxiedFetch } from '../providers/net/http.ts';
import type { ProxySettings } from '../providers/settings.ts';

export interface Identity {
  subject: string;
  /** In seconds since the epoch. */
  expiresAt: number;
}

/** Throws `invalid-token` for a token that is no good, and `issuer-unavailable` when there is no telling. */
export type VerifyToken = (token: string) => Promise<Identity>;

const SECONDS_A_DAY = 86_400;
const MAX_DAYS = 3650;
const ISSUER_TIMEOUT_MS = 5000;
const REMEMBER_MS = 60_000;
const ASYMMETRIC = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
];

const subjectSchema = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,255}$/u);
const claimsSchema = z.object({ sub: subjectSchema, exp: z.number() });
const issuerSchema = z.object({ issuer: z.string(), jwks_uri: z.url() });

function sharedSecret({ secretKey }: HttpSettings): Uint8Array {
  if (secretKey) return new TextEncoder().encode(secretKey);
  throw usageError('Set MCP_AUTH_SECRET_KEY to sign and check tokens. `openssl rand -hex 32` makes a good one.');
}

export async function mintToken(
  settings: HttpSettings,
  { subject, days = 30 }: { subject: string; days?: number },
): Promise<{ token: string; expiresAt: string }> {
  const sub = subjectSchema.safeParse(subject.trim()).data;
  if (!sub) throw usageError("A token's subject is its user's name: 1 to 255 characters on one line.");
  if (!(days > 0 && days <= MAX_DAYS)) throw usageError(`A token lasts more than 0 and at most ${MAX_DAYS} days.`);
  if (settings.authMode === 'oauth') throw usageError('With MCP_AUTH_MODE=oauth, tokens come from your issuer.');
  const exp = Math.ceil(Date.now() / 1000 + days * SECONDS_A_DAY);
  const token = await new SignJWT({ sub, exp, aud: settings.audience ?? PACKAGE_NAME })
    .setProtectedHeader({ alg: 'HS256', typ: 'JWT' })
    .setIssuedAt()
    .sign(sharedSecret(settings));
  return { token, expiresAt: new Date(exp * 1000).toISOString() };
}

const invalidToken = (reason: string): ResearchError =>
  new ResearchError('usage', 'invalid-token', `The token ${reason}.`);

const issuerUnavailable = (cause: unknown): ResearchError =>
  new ResearchError(
    'transient',
    'issuer-unavailable',
    `The signing keys of OAUTH_ISSUER_URL could not be loaded (${messageOf(cause)}). Check that setting and the issuer.`,
    { cause },
  );

async function identityFrom(verification: Promise<{ payload: JWTPayload }>): Promise<Identity> {
  const { payload } = await verification.catch((error: unknown) => {
    if (error instanceof errors.JWTExpired) throw invalidToken('has expired');
    if (error instanceof errors.JWTClaimValidationFailed)
      throw invalidToken(`has a wrong or missing ${error.claim} claim`);
    throw error instanceof errors.JOSEError ? invalidToken('is malformed or wrongly signed') : error;
  });
  const claims = claimsSchema.safeParse(payload).data;
  if (!claims) throw invalidToken('needs a sub and an exp claim');
  return { subject: claims.sub, expiresAt: claims.exp };
}

/** Unless OAUTH_AUDIENCE demands one, a token need name no audience. One that is meant for another is refused. */
function sharedSecretVerifier(settings: HttpSettings): VerifyToken {
  const secret = sharedSecret(settings);
  const { audience } = settings;
  return async (token) => {
    const verification = jwtVerify(token, secret, { algorithms: ['HS256'], audience });
    const identity = await identityFrom(verification);
    const { aud = PACKAGE_NAME } = (await verification).payload;
    if (!audience && ![aud].flat().includes(PACKAGE_NAME)) throw invalidToken('is meant for another audience');
    return identity;
  };
}

/** Reads the issuer's OAuth metadata (RFC 8414), or else its OpenID Connect metadata. */
async function discoverKeys(issuer: string, proxy?: ProxySettings): Promise<JWTVerifyGetKey> {
  const fetch = await proxiedFetch(proxy);
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  for (const url of [
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]) {
    const response = await fetch(url, { signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS) });
    if (!response.ok) continue;
    const metadata = issuerSchema.safeParse(await response.json()).data;
    if (metadata?.issuer !== issuer) throw new Error(`${url} gives the issuer as ${metadata?.issuer ?? 'nothing'}`);
    return createRemoteJWKSet(new URL(metadata.jwks_uri), { timeoutDuration: ISSUER_TIMEOUT_MS, [customFetch]: fetch });
  }
  throw new Error('it publishes no metadata under /.well-known');
}

function issuerVerifier({ issuerUrl: issuer, audience }: HttpSettings, proxy?: ProxySettings): VerifyToken {
  if (!issuer || !audience) throw usageError('MCP_AUTH_MODE=oauth needs both OAUTH_ISSUER_URL and OAUTH_AUDIENCE.');
  // Found at the first request, and again after a failure, so the server may start before its issuer does.
  let discovery: Promise<JWTVerifyGetKey> | undefined;
  const keyFor: JWTVerifyGetKey = async (header, token) => {
    try {
      discovery ??= discoverKeys(issuer, proxy).catch((error: unknown) => {
        discovery = undefined;
        throw error;
      });
      return await (await discovery)(header, token);
    } catch (error) {
      const tokensFault = error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys;
      throw tokensFault ? error : issuerUnavailable(error);
    }
  };
  return (token) => identityFrom(jwtVerify(token, keyFor, { algorithms: ASYMMETRIC, issuer, audience }));
}

/** A client that polls sends one token every second, and checking its signature is much of what a poll costs. */
function cachingAccepted(verify: VerifyToken): VerifyToken {
  const accepted = new Map<string, Identity>();
  return async (token) => {
    const known = accepted.get(token);
    if (known && known.expiresAt * 1000 > Date.now()) return known;
    const identity = await verify(token);
    accepted.set(token, identity);
    setTimeout(() => accepted.delete(token), REMEMBER_MS).unref();
    return identity;
  };
}

/** Throws a usage error when the mode lacks one of its settings. */
export const createVerifier = ({ http, providers }: Settings): VerifyToken =>
  cachingAccepted(http.authMode === 'oauth' ? issuerVerifier(http, providers.proxy) : sharedSecretVerifier(http));
