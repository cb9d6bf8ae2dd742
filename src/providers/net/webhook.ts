// Posts to an address that a user gave: behind the address guard, and with no redirect followed.
import { EnvHttpProxyAgent, fetch } from 'undici';
import { messageOf, ResearchError } from '../../domain/errors.ts';
import { bareHost, isAllowedHost } from '../../domain/hosts.ts';
import type { Webhooks } from '../../domain/watch.ts';
import { publicAddresses, publicLookup } from './address-guard.ts';
import type { DownloadSettings } from './download.ts';
import { ConnectionFailure } from './failures.ts';
import { userAgent } from './http.ts';

/** The path and query may be secret, so messages name only the host. */
const failure = (url: URL, what: string): ResearchError =>
  new ResearchError('transient', 'webhook-failed', `${url.host} ${what}.`);

export function createWebhooks({ allowedHosts, contact, proxy, deadlineMs = 15_000 }: DownloadSettings): Webhooks {
  const route = { httpProxy: '', httpsProxy: '', noProxy: '', ...proxy, proxyTunnel: false };
  const agents = {
    allowed: new EnvHttpProxyAgent(route),
    guarded: new EnvHttpProxyAgent({ ...route, connect: { lookup: publicLookup } }),
  };

  async function vet(url: URL): Promise<void> {
    if (isAllowedHost(allowedHosts, url)) return;
    await publicAddresses(bareHost(url)).catch((error: unknown) => {
      if (!(error instanceof ResearchError)) throw failure(url, `could not be found (${messageOf(error)})`);
      const fix = 'Whoever runs this service can allow it in DEEP_RESEARCH_ALLOWED_HOSTS';
      throw new ResearchError('failed', error.code, `${url.host} is a private address. ${fix}.`);
    });
  }

  return {
    vet,
    async post(url, { id, body }, signal) {
      await vet(url);
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', 'user-agent': userAgent(contact), 'idempotency-key': id },
        body: JSON.stringify(body),
        redirect: 'manual',
        dispatcher: isAllowedHost(allowedHosts, url) ? agents.allowed : agents.guarded,
        signal: AbortSignal.any([signal, AbortSignal.timeout(deadlineMs)]),
      }).catch((error: Error) => {
        if (error.name === 'TimeoutError') throw failure(url, `did not answer in ${deadlineMs / 1000} s`);
        throw failure(url, `could not be reached: ${new ConnectionFailure(error).message}`);
      });
      await response.body?.cancel();
      if (!response.ok) throw failure(url, `answered HTTP ${response.status}`);
    },
  };
}
