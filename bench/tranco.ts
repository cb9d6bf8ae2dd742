// Time and memory of a Tranco list of a million generated rows: from the zip, and then from the cache.
//   npm run bench:tranco
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { strToU8, zipSync } from 'fflate';
import { createPopularity } from '../src/providers/popularity/tranco.ts';

const ROWS = 1_000_000;
const LIST = 'top-1m.csv.zip';
const domainAt = (rank: number): string => `${(Math.imul(rank, 0x9e3779b1) >>> 0).toString(36)}-site.com`;

async function measure(home: string): Promise<void> {
  const fail = (_: unknown, message?: string): never => {
    console.error(message);
    process.exit(1);
  };
  const log = { debug() {}, info() {}, warn: fail, error: fail };
  const [before, started] = [process.memoryUsage.rss(), performance.now()];
  let peak = before;
  const { popularityOf } = createPopularity({ source: join(home, LIST), home, log });
  while (popularityOf(`https://${domainAt(ROWS)}/`) === 'unknown') {
    await setTimeout(2);
    peak = Math.max(peak, process.memoryUsage.rss());
  }
  const rank = popularityOf(`https://${domainAt(ROWS)}/`);
  const [ms, megabytes] = [performance.now() - started, (peak - before) / 2 ** 20].map(Math.round);
  console.log(`${ms} ms, ${megabytes} MB more memory at the peak; the last row has rank ${rank}`);
}

const [given] = process.argv.slice(2);
if (given) await measure(given);
else {
  const home = mkdtempSync(join(tmpdir(), 'bench-tranco-'));
  const csv = Array.from({ length: ROWS }, (_, at) => `${at + 1},${domainAt(at + 1)}\r\n`).join('');
  writeFileSync(join(home, LIST), zipSync({ 'top-1m.csv': strToU8(csv) }));
  // Each in a process of its own, which has not held the rows before.
  for (const from of ['zip', 'cache']) {
    const figures = execFileSync(process.execPath, [...process.execArgv, fileURLToPath(import.meta.url), home]);
    process.stdout.write(`From the ${from}: ${figures}`);
  }
  rmSync(home, { recursive: true });
}
