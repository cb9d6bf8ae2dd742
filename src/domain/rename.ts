import { rename } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const IN_USE = ['EPERM', 'EACCES', 'EBUSY'];
const PAUSES_MS = [10, 40, 150, 400, 1000, 2000, 4000];

/** Windows refuses a rename while anything has either name open, as a virus scanner has each new file for a moment. */
export async function renameWhenFree(from: string, to: string): Promise<void> {
  for (const pauseMs of process.platform === 'win32' ? PAUSES_MS : []) {
    try {
      return await rename(from, to);
    } catch (error) {
      if (!IN_USE.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      await sleep(pauseMs);
    }
  }
  return rename(from, to);
}
