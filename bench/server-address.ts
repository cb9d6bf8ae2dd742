import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

/** Where a `serve` process says that it listens. */
export async function addressOf(server: { stdout: Readable }): Promise<string> {
  for await (const line of createInterface(server.stdout)) {
    const address = /http:\/\/[\d.:]+/.exec(line)?.[0];
    if (address) return address;
  }
  throw new Error('The server did not start. Run `npm run build` first.');
}
