// The embedded host: one process that owns a home's database and serves it to every other.
// This thread holds the lock and keeps watch. The database runs in a worker, where it may block for as long as it likes.
import { fstatSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { parseArgs } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { packagePath } from '../../domain/package-info.ts';
import { prepareLayout } from './layout.ts';
import type { HostOptions } from './worker.ts';

/** Extra patience before the first sign of life: a recovery that is cut short starts over. */
const RECOVERY_ALLOWANCE_SECONDS = 600;

const { tryLock } = createRequire(import.meta.url)('fs-native-extensions') as { tryLock(file: number): boolean };

const { values } = parseArgs({
  options: {
    home: { type: 'string' },
    'idle-seconds': { type: 'string', default: '60' },
    'silence-seconds': { type: 'string', default: '120' },
  },
});
if (!values.home) throw new Error('--home is required');
const layout = prepareLayout(values.home);

// The system lets go of this lock when the process ends, however it ends, and never before.
// Windows locks only a handle that may read or write, and plain 'a' may only append.
const lock = openSync(layout.lock, 'a+', 0o600);
if (!tryLock(lock)) process.exit(0);

// Node 20 would optimise hundreds of functions that run only while PostgreSQL starts, and take a core for seconds.
setFlagsFromString('--wasm-tiering-budget=100000000');

const worker = new Worker(packagePath('dist/embedded-worker.js'), {
  workerData: { layout, idleSeconds: Number(values['idle-seconds']) } satisfies HostOptions,
  resourceLimits: { stackSizeMb: 64 },
});
worker.on('exit', (code) => process.exit(code));
for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => worker.postMessage('stop'));

/** Stops with nothing more written. The next host recovers from the log. */
function abandon(reason: string): void {
  console.error(`${new Date().toISOString()} ${reason}`);
  process.kill(process.pid, 'SIGKILL');
}

// Counted in ticks, not by the clock, so that a laptop's sleep is not taken for silence.
let silentSeconds = -RECOVERY_ALLOWANCE_SECONDS;
worker.on('message', () => {
  silentSeconds = 0;
});
setInterval(() => {
  if (++silentSeconds > Number(values['silence-seconds'])) abandon('A statement never ended');
  if (fstatSync(lock).nlink === 0) abandon('The lock file was deleted, so another host may start');
}, 1000);
