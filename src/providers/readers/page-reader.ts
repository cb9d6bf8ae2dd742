// Our own page reader. It is a polite visitor: it obeys robots.txt and paces itself on each site.
import pLimit, { type LimitFunction } from 'p-limit';
import { parseDocument } from '../../documents/parse.ts';
import type { Code } from '../../domain/codes.ts';
import { ResearchError } from '../../domain/errors.ts';
import { lazy } from '../../domain/lazy.ts';
import { PACKAGE_NAME } from '../../domain/package-info.ts';
import type { Page } from '../../domain/pages.ts';
import type { CallContext, PageReader, SharedWaits } from '../../domain/providers.ts';
import type { DownloadSettings, Reply } from '../net/download.ts';
import { SETBACKS, Setback } from '../net/failures.ts';
import { Pacer } from '../net/pacer.ts';
import { assertReadable } from './error-pages.ts';

export interface PageReaderSettings extends DownloadSettings {
  /** Shares each site's waits with other workers. */
  waits?: SharedWaits;
  firstBackoffMs?: number;
}

interface Robots {
  isDisallowed(url: string, agent: string): boolean | undefined;
  getCrawlDelay(agent: string): number | undefined;
}

interface Site {
  pacer: Pacer;
  robots?: Robots;
  /** Reads that start together wait here for one fetch of robots.txt. */
  gate: LimitFunction;
  since: number;
}

const PACE = { concurrency: 4, intervalMs: 150 };
/** One page is not worth a long wait: there are other sources. */
const TRIES = { 'rate-limit': 4, busy: 4, server: 4, connection: 2, timeout: 1 };
const LONGEST_WAIT_MS = 30_000;
const MAX_REDIRECTS = 8;
const MAX_ROBOTS_BYTES = 512 * 1024;
const FORGET_SITE_MS = 3_600_000;
const UNSHARED: SharedWaits = { remaining: async () => 0, extend: async () => undefined };

const refusal = (url: string | URL, code: Code, reason: string): ResearchError =>
  new ResearchError('failed', code, `Could not read ${url}: ${reason}.`);

function webAddress(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw refusal(text, 'page-unreadable', 'it is not an http or https URL');
  if (url.username || url.password) throw refusal(url.origin, 'page-unreadable', 'the URL holds a name or password');
  return url;
}

async function pageFrom(
  url: string,
  { status, bytes, contentType }: Reply,
  landed: URL,
  context: CallContext,
): Promise<Page> {
  const page = await parseDocument({ bytes, contentType, url: landed.href }, { context }).catch((error) => {
    if (status < 400 && error.code !== 'no-text') throw error;
    return null;
  });
  assertReadable({ url, title: page?.title ?? '', text: page?.text ?? '' }, status);
  return { ...(page as Page), url };
}

export function createPageReader(settings: PageReaderSettings): PageReader {
  const { waits = UNSHARED, firstBackoffMs = 500 } = settings;
  const loadDownload = lazy(async () => (await import('../net/download.ts')).createDownload(settings));
  const sites = new Map<string, Site>();

  function siteOf({ origin, host }: URL, { log }: CallContext): Site {
    for (const [key, { since }] of sites) {
      if (Date.now() - since < FORGET_SITE_MS) break;
      sites.delete(key);
    }
    const site = sites.get(origin) ?? {
      pacer: new Pacer(`site:${origin}`, { ...PACE, name: host }, { waits, log }),
      gate: pLimit(1),
      since: Date.now(),
    };
    sites.set(origin, site);
    return site;
  }

  async function get(url: URL, context: CallContext): Promise<Reply> {
    const { signal } = context;
    const download = await loadDownload();
    const { pacer } = siteOf(url, context);

    async function send(): Promise<Reply> {
      return download(url, signal).catch((error) => {
        if (error instanceof Setback && error.reason === 'rate-limit') pacer.slowDown();
        if (error instanceof Setback && error.waitMs) {
          pacer.hold(Math.min(error.waitMs, LONGEST_WAIT_MS), SETBACKS[error.reason].because);
        }
        throw error;
      });
    }

    for (let tries = 1; ; tries++) {
      try {
        return await pacer.run(send, context);
      } catch (error) {
        if (!(error instanceof Setback)) throw error;
        if (tries >= TRIES[error.reason] || (error.waitMs ?? 0) > LONGEST_WAIT_MS) {
          throw new ResearchError('transient', 'page-unreadable', error.message);
        }
        const waitMs = firstBackoffMs * 2 ** (tries - 1) * (0.5 + Math.random() / 2);
        await pacer.backOff(waitMs, SETBACKS[error.reason].because, context);
      }
    }
  }

  /** Every hop is a request of its own, so it is guarded and paced like the first. */
  async function follow(start: URL, visit: (url: URL) => Promise<Reply>): Promise<[Reply, URL]> {
    for (let url = start, hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const reply = await visit(url);
      if (!reply.location) return [reply, url];
      url = webAddress(reply.location, url);
    }
    throw refusal(start, 'page-unreadable', `it redirects more than ${MAX_REDIRECTS} times`);
  }

  /** As RFC 9309 has it, a missing file allows everything, and a server error nothing. */
  async function fetchRobots(url: URL, context: CallContext): Promise<Robots> {
    const address = new URL('/robots.txt', url);
    const [{ status, bytes }] = await follow(address, (hop) => get(hop, context));
    const rules = status < 300 ? new TextDecoder().decode(bytes.subarray(0, MAX_ROBOTS_BYTES)) : '';
    // Its typings describe an ES module, which it is not.
    const parse = (await import('robots-parser')).default as unknown as (url: string, rules: string) => Robots;
    return parse(address.href, rules);
  }

  async function checkRobots(url: URL, context: CallContext): Promise<void> {
    const site = siteOf(url, context);
    await site.gate(async () => {
      site.robots ??= await fetchRobots(url, context);
      const crawlDelayMs = Math.min((site.robots.getCrawlDelay(PACKAGE_NAME) ?? 0) * 1000, LONGEST_WAIT_MS);
      site.pacer.intervalMs = Math.max(PACE.intervalMs, crawlDelayMs);
    });
    if (site.robots?.isDisallowed(url.href, PACKAGE_NAME)) {
      throw refusal(url, 'page-blocked', "the site's robots.txt forbids it. Save it from a browser and pass the file");
    }
  }

  return {
    async read(url, _options, context) {
      const start = webAddress(url);
      const [reply, landed] = await follow(start, async (hop) => {
        await checkRobots(hop, context);
        if (hop === start) context.spend({ kind: 'page', provider: 'direct', item: 'pages', quantity: 1, usd: 0 });
        return get(hop, context);
      });
      return pageFrom(url, reply, landed, context);
    },
  };
}
