import { setTimeout as sleep } from 'node:timers/promises';

await sleep(3000);
await import('./unruly-jobs.ts');
