import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { beforeEach, expect, it, vi } from 'vitest';
import { MB } from '../../src/documents/limits.ts';
import { parseInWorker, parseSparingly } from '../../src/documents/worker-pool.ts';

/** The jobs that threads have been given and have not answered. */
const working = new Map<string, Thread>();

class Thread extends EventEmitter {
  heapMb: number;
  constructor(_entry: string, { resourceLimits }: any) {
    super();
    this.heapMb = resourceLimits.maxOldGenerationSizeMb;
  }
  postMessage = ({ document }: any) => working.set(document.name, this);
  terminate = vi.fn();
  ref() {}
  unref() {}
}
vi.mock('node:worker_threads', () => ({
  get Worker() {
    return Thread;
  },
}));
beforeEach(parseSparingly);

const parse = (name: string, size: number) =>
  parseInWorker({ document: { name, url: name, bytes: new Uint8Array(size) }, kind: 'docx' });

async function heaps() {
  await setImmediate();
  return Object.fromEntries([...working].map(([name, { heapMb }]) => [name, heapMb]));
}

function end(name: string, how: 'parsed' | 'out of heap' = 'parsed') {
  const thread = working.get(name)!;
  working.delete(name);
  if (how === 'parsed') thread.emit('message', { result: { text: name } });
  else thread.emit('error', Object.assign(new Error(), { code: 'ERR_WORKER_OUT_OF_MEMORY' }));
  return thread;
}

it('parses files over 10 MB in turn, each in a thread of its own, and smaller ones beside them', async () => {
  const parsed = [parse('first', 10 * MB + 1), parse('second', 10 * MB + 1), parse('small', 10 * MB)];
  expect(await heaps()).toEqual({ first: 256, small: 128 });
  end('small');
  expect(await heaps()).toEqual({ first: 256 });
  const thread = end('first');
  expect(await heaps()).toEqual({ second: 256 });
  expect(thread.terminate).toHaveBeenCalled();
  end('second');
  expect(await Promise.all(parsed)).toEqual([{ text: 'first' }, { text: 'second' }, { text: 'small' }]);
});

it('gives a small file that needs much memory a turn too, and names the limit if that is not enough', async () => {
  const parsed = Promise.allSettled([parse('dense', 100), parse('denser', 100)]);
  expect(await heaps()).toEqual({ dense: 128, denser: 128 });
  end('dense', 'out of heap');
  end('denser', 'out of heap');
  expect(await heaps()).toEqual({ dense: 256 });
  end('dense');
  expect(await heaps()).toEqual({ denser: 256 });
  end('denser', 'out of heap');
  expect(await parsed).toMatchObject([
    { value: { text: 'dense' } },
    { reason: { code: 'too-large', message: expect.stringContaining('denser needs more than 256 MB') } },
  ]);
});
