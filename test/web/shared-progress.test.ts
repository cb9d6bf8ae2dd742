import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { summariseUsage } from '../../src/domain/usage.ts';
import { createSharedProgress } from '../../src/web/shared-progress.ts';

const [ada, bob] = ['user:ada', 'user:bob'].map((owner) => ({ owner, remote: true }));
const standing = (status: string, yours = false) => ({
  status,
  yours,
  phase: null,
  plan: null,
  waits: [],
  nodes: [],
  usage: summariseUsage([]),
});

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

it('shares one look at a live run for a moment, and none at a run that has ended', async () => {
  const progress = vi.fn().mockResolvedValue(standing('running'));
  const watch = createSharedProgress({ progress });
  for (const caller of [ada, bob, ada, bob]) expect(await watch('run', caller)).toContain('data-live');
  expect(progress).toHaveBeenCalledTimes(2);

  progress.mockResolvedValue(standing('cancelled'));
  vi.advanceTimersByTime(500);
  expect(await watch('run', ada)).toContain('data-status="cancelled"');
  progress.mockResolvedValue(standing('queued'));
  expect(await watch('run', ada)).toContain('data-status="queued"');
});

it("never shows one user's look to another who may not see the run", async () => {
  const progress = vi.fn().mockResolvedValueOnce(standing('running')).mockRejectedValue(new Error('No such run'));
  const watch = createSharedProgress({ progress });
  await watch('run', ada);
  await expect(watch('run', bob)).rejects.toThrow('No such run');
  await expect(watch('run', bob)).rejects.toThrow('No such run');
});

it("never shows a teammate the owner's look, which has the bill", async () => {
  const progress = vi.fn(async (_run, caller) => standing(caller === ada ? 'running' : 'queued', caller === ada));
  const watch = createSharedProgress({ progress });
  for (const caller of [bob, ada]) await watch('run', caller);
  expect(await watch('run', bob)).toContain('data-status="queued"');
});
