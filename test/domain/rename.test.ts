import { rename } from 'node:fs/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { renameWhenFree } from '../../src/domain/rename.ts';

vi.mock('node:fs/promises');
afterEach(() => vi.restoreAllMocks());

test.each([
  ['win32', 'EPERM', 'renamed'],
  ['win32', 'ENOENT', 'ENOENT'],
  ['linux', 'EPERM', 'EPERM'],
] as const)('on %s, one %s ends as %s', async (platform, code, ending) => {
  vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  vi.mocked(rename).mockReset().mockRejectedValueOnce({ code }).mockResolvedValue();
  expect(
    await renameWhenFree('a', 'b').then(
      () => 'renamed',
      (error) => error.code,
    ),
  ).toBe(ending);
});
