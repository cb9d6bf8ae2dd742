import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { collectGarbage } from '../../src/documents/garbage.ts';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { collect } from '../../src/mcp/collect.ts';

async function refusedCall(): Promise<WeakRef<object>> {
  const { signal } = new AbortController();
  const call: any = { app: async () => ({}), caller: LOCAL_CALLER, signal, progress() {}, forwardLogs() {} };
  const ticket = { id: 'run', submitted: Promise.reject('unreadable') };
  await collect(ticket, { waitSeconds: 600 } as any, call).catch((reason) => expect(reason).toBe('unreadable'));
  return new WeakRef(call);
}

test('a call that ends early is not held in memory for the rest of its wait', async () => {
  const call = await refusedCall();
  await setImmediate();
  collectGarbage();
  expect(call.deref()).toBeUndefined();
});
