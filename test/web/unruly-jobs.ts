import { setTimeout as sleep } from 'node:timers/promises';
import { usageError } from '../../src/domain/errors.ts';
import { serveJobs } from '../../src/domain/process-pool.ts';

const held: unknown[] = [];
const recurse = (): number => recurse() + 1;

serveJobs({
  recurse,
  processId: () => process.pid,
  refuse: () => Promise.reject(usageError('No.')),
  spin() {
    for (;;);
  },
  fillHeap() {
    for (;;) held.push(Array(1e6).fill(0.5));
  },
  async fillBuffers() {
    for (let step = 0; step < 40; step++) await sleep(20, held.push(Buffer.alloc(2 ** 24, 1)));
  },
});
