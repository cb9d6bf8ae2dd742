import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { siteOf } from '../../checks/source-score.ts';
import { messageOf } from '../../domain/errors.ts';
import { DAY_MS, isUrl } from '../../domain/filters.ts';
import type { Logger, PopularityOf } from '../../domain/providers.ts';
import { renameWhenFree } from '../../domain/rename.ts';
import { proxiedFetch } from '../net/http.ts';
import type { ProxySettings } from '../settings.ts';
import { buildIndex, type RankIndex, rankIn } from './tranco-index.ts';

export interface PopularityOptions {
  /** A URL, a file or `off`. */
  source: string;
  home: string;
  proxy?: ProxySettings;
  log: Logger;
}

export interface Popularity {
  popularityOf: PopularityOf;
  /** Resolves once the cached list is loaded. It waits for no download, and never rejects. */
  ready: Promise<void>;
  /** Abandons a refresh, so that the process can end. */
  close(): void;
}

const RETRY_MS = DAY_MS / 24;
const DOWNLOAD_MS = 300_000;
/** A small local list is indexed within this, and so counts from the first run. */
const FILE_WAIT_MS = 300;

async function download(
  url: string,
  proxy: ProxySettings | undefined,
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array>> {
  const fetch = await proxiedFetch(proxy);
  const response = await fetch(url, { signal });
  if (response.ok && response.body) return response.body;
  await response.body?.cancel();
  throw new Error(`the server answered ${response.status}`);
}

async function readIndex(path: string): Promise<RankIndex> {
  const { buffer, byteOffset, length } = await readFile(path);
  if (length === 0 || length % BigUint64Array.BYTES_PER_ELEMENT) throw new Error(`${path} is damaged`);
  return new BigUint64Array(buffer, byteOffset, length / BigUint64Array.BYTES_PER_ELEMENT);
}

/** Other processes on this home see the old list or the new one, never half of one. */
async function writeIndex(path: string, index: RankIndex): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, index);
  await renameWhenFree(draft, path);
}

/** The Tranco list, from a cache that is refreshed in the background once it is a day old. */
export function createPopularity({ source, home, proxy, log }: PopularityOptions): Popularity {
  if (source.toLowerCase() === 'off') return { popularityOf: () => 'unknown', ready: Promise.resolve(), close() {} };

  const cache = join(home, 'cache', `tranco-${createHash('sha256').update(source).digest('hex').slice(0, 12)}.bin`);
  const file = (): string => (source.startsWith('file:') ? fileURLToPath(source) : source);
  const closing = new AbortController();
  let index: RankIndex | undefined;
  let refreshAt = Number.POSITIVE_INFINITY;

  function report(error: unknown): void {
    if (closing.signal.aborted) return;
    const effect = index ? 'The list in hand stays in use' : 'Hosts are scored without it';
    log.warn(
      { code: 'tranco-unavailable' },
      `The Tranco list failed: ${messageOf(error)}. ${effect}. Check TRANCO_URL.`,
    );
  }

  async function refresh(): Promise<void> {
    refreshAt = Date.now() + RETRY_MS;
    const signal = AbortSignal.any([closing.signal, AbortSignal.timeout(DOWNLOAD_MS)]);
    index = await buildIndex(isUrl(source) ? await download(source, proxy, signal) : createReadStream(file()), signal);
    refreshAt = Date.now() + DAY_MS;
    await writeIndex(cache, index);
    log.debug({ domains: index.length }, 'Refreshed the Tranco list');
  }

  async function loadCache(): Promise<void> {
    if (!existsSync(cache)) return;
    const savedAt = (await stat(cache)).mtimeMs;
    index = await readIndex(cache);
    if (isUrl(source) || (await stat(file())).ctimeMs < savedAt) refreshAt = savedAt + DAY_MS;
  }

  async function start(): Promise<void> {
    await loadCache().catch(report);
    if (Number.isFinite(refreshAt) && Date.now() < refreshAt) return;
    const refreshed = refresh().catch(report);
    if (!isUrl(source)) await Promise.race([refreshed, setTimeout(FILE_WAIT_MS, undefined, { ref: false })]);
  }

  return {
    ready: start(),
    popularityOf(url) {
      if (Date.now() >= refreshAt) refresh().catch(report);
      return index ? (rankIn(index, siteOf(url)) ?? 'unlisted') : 'unknown';
    },
    close: () => closing.abort(),
  };
}
