import { expect, test, vi } from 'vitest';
import { blocksOf } from '../../src/text/blocks.ts';
import { readAhead } from '../../src/text/sentences.ts';

const SECTION = '# Tides\n\nThe Moon pulls the sea.\n\n- Spring\n- Neap\n\n';

test('a large page is parsed beside other work, once, and into the same blocks', async () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now++);
  const page = { text: SECTION.repeat(21_000), format: 'markdown' as const };
  const other = vi.fn();
  setImmediate(other);
  await readAhead(page).finally(() => clock.mockRestore());
  expect(other).toHaveBeenCalled();

  const blocks = blocksOf(page.text, page.format);
  expect(blocks).toHaveLength(4 * 21_000);
  expect(blocks.slice(0, 4)).toEqual(blocksOf(SECTION, page.format));
  for (let small = 0; small < 20; small++) blocksOf(`Page ${small}`, 'text');
  expect(blocksOf(page.text, page.format) === blocks).toBe(true);
});

test('so is a large page of one line cut into passages', async () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now++);
  const other = vi.fn();
  setImmediate(other);
  await readAhead({ text: 'tide '.repeat(210_000), format: 'text' }).finally(() => clock.mockRestore());
  expect(other).toHaveBeenCalled();
});
