import { PACKAGE_NAME, PACKAGE_VERSION } from '../../domain/package-info.ts';
import type { ProxySettings } from '../settings.ts';

export type Fetch = typeof fetch;

export const userAgent = (contact?: string): string =>
  `${PACKAGE_NAME}/${PACKAGE_VERSION}${contact ? ` (${contact})` : ''}`;

/** A `fetch` that honours the proxy settings, which Node's own ignores. It has no time limit: callers set one. */
export async function proxiedFetch(proxy: ProxySettings = {}): Promise<Fetch> {
  const { EnvHttpProxyAgent, fetch: send } = await import('undici');
  // Many proxies tunnel only to port 443, so plain HTTP is not tunnelled.
  const dispatcher = new EnvHttpProxyAgent({ ...proxy, proxyTunnel: false, headersTimeout: 0, bodyTimeout: 0 });
  // undici declares its own copies of the fetch types.
  return ((url: string, init?: object) => send(url, { ...init, dispatcher })) as unknown as Fetch;
}

/** `path` under `baseUrl`, with the parameters that are set. Spaces become `%20`, since EDGAR fails on `+`. */
export function urlOf(baseUrl: string, path: string, query: Record<string, string | number | undefined> = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, String(value)] as [string, string]],
  );
  const search = new URLSearchParams(pairs).toString().replaceAll('+', '%20');
  return `${baseUrl.replace(/\/+$/, '')}${path}${search && `?${search}`}`;
}
