// One HTTP request to a web site: guarded, capped in size and time, and with no redirect followed.
import { isIP } from 'node:net';
import { EnvHttpProxyAgent, fetch, type Response } from 'undici';
import { MAX_DOCUMENT_BYTES, tooLarge } from '../../documents/limits.ts';
import { messageOf, ResearchError } from '../../domain/errors.ts';
import { bareHost, isAllowedHost } from '../../domain/hosts.ts';
import type { ProxySettings } from '../settings.ts';
import { publicAddresses, publicLookup } from './address-guard.ts';
import { ConnectionFailure, Refusal, Setback } from './failures.ts';
import { userAgent } from './http.ts';

export interface DownloadSettings {
  /** Private hosts that may be read. */
  allowedHosts: string[];
  /** For the User-Agent. */
  contact?: string;
  proxy?: ProxySettings;
  /** For one request, its body included. */
  deadlineMs?: number;
}

export interface Reply {
  status: number;
  location?: string;
  contentType?: string;
  bytes: Uint8Array;
}

/** Throws a Setback when another try may help. */
export type Download = (url: URL, signal: AbortSignal) => Promise<Reply>;

const ACCEPT = 'text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5';
const LASTING_FAULT = /ENOTFOUND|CERT|SSL|SELF_SIGNED|UNABLE_TO_VERIFY/;

const unreachable = (message: string): ResearchError => new ResearchError('failed', 'page-unreadable', message);

/** The cap is on what the body unpacks to, whatever its headers say. */
async function bodyOf(response: Response, url: URL): Promise<Uint8Array> {
  if (Number(response.headers.get('content-length')) > MAX_DOCUMENT_BYTES) throw tooLarge(url.href);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_DOCUMENT_BYTES) throw tooLarge(url.href);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function explain(error: unknown, url: URL): Error {
  const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
  if (error instanceof ResearchError) return error;
  if (cause instanceof ResearchError) return cause;
  const message = `Could not read ${url}: ${new ConnectionFailure(error).message}. Check the address and the network.`;
  return !cause?.code || LASTING_FAULT.test(cause.code) ? unreachable(message) : new Setback('connection', message);
}

/** A socket looks up neither a literal address nor a host that a proxy reaches for it, so those are checked here. */
async function checkBeforehand(host: string, proxied: boolean): Promise<void> {
  if (!isIP(host) && !proxied) return;
  try {
    await publicAddresses(host);
  } catch (error) {
    if (error instanceof ResearchError) throw error;
    const fix = 'If only the proxy can resolve it, add it, or *, to DEEP_RESEARCH_ALLOWED_HOSTS.';
    throw unreachable(`Could not check that ${host} is a public host (${messageOf(error)}). ${fix}`);
  }
}

export function createDownload({ allowedHosts, contact, proxy, deadlineMs = 30_000 }: DownloadSettings): Download {
  // Left undefined, these would be read from the environment.
  const { httpProxy = '', httpsProxy = '', noProxy = '' } = proxy ?? {};
  // Most proxies refuse to tunnel to port 80, so plain HTTP is forwarded.
  const route = { httpProxy, httpsProxy, noProxy, proxyTunnel: false };
  const open = new EnvHttpProxyAgent(route);
  const guarded = new EnvHttpProxyAgent({ ...route, connect: { lookup: publicLookup } });
  const headers = { 'user-agent': userAgent(contact), accept: ACCEPT };

  async function request(url: URL, signal: AbortSignal): Promise<Reply> {
    const allowed = isAllowedHost(allowedHosts, url);
    if (!allowed) await checkBeforehand(bareHost(url), Boolean(httpProxy || httpsProxy));
    const response = await fetch(url, { dispatcher: allowed ? open : guarded, redirect: 'manual', headers, signal });
    const { status } = response;
    const header = (name: string): string | undefined => response.headers.get(name) ?? undefined;
    if (status === 408 || status === 429 || status >= 500) {
      const { waitMs } = new Refusal(status, '', header('retry-after'));
      const message = `Could not read ${url}: the site answered HTTP ${status}.`;
      throw new Setback(status === 429 ? 'rate-limit' : 'server', message, waitMs);
    }
    const location = status >= 300 && status < 400 ? header('location') : undefined;
    const bytes = location ? new Uint8Array() : await bodyOf(response, url);
    return { status, location, contentType: header('content-type'), bytes };
  }

  return async (url, signal) => {
    const ending = new AbortController();
    const late = new Setback('timeout', `Could not read ${url}: it did not arrive in ${deadlineMs / 1000} s.`);
    const timer = setTimeout(() => ending.abort(late), deadlineMs);
    try {
      return await request(url, AbortSignal.any([signal, ending.signal]));
    } catch (error) {
      signal.throwIfAborted();
      throw explain(error, url);
    } finally {
      clearTimeout(timer);
      // Drops a body that was not read to its end.
      ending.abort();
    }
  };
}
