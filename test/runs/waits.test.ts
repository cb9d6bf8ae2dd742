import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { Progress } from '../../src/cli/progress.ts';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { waitsOf } from '../../src/domain/waits.ts';
import { defineTool, reply, waitLines } from '../../src/mcp/tool.ts';
import { createMeter } from '../../src/runs/meter.ts';
import { silentLog } from '../support/database.ts';

const [ada, bo] = ['user:ada', 'user:bo'].map((owner) => ({ owner, remote: true }));
const parts = { policy: { ceilings: {} }, log: silentLog, scrub: (value) => value };

/** A model's call outside a run, under a context that knows nothing of waits. */
function callThatWaits(caller, on: string, ms = 60_000) {
  const wait = { on, until: new Date(Date.now() + ms).toISOString(), reason: 'its rate limit was reached' };
  const model = { price: () => 0, generate: async (_request, context) => context.waiting(wait) };
  return createMeter({}, parts, { caller }).model(model).generate({}, {});
}

test('a command says once whom it waits for', async () => {
  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await Progress.during('Reading', async () => {
    await callThatWaits(LOCAL_CALLER, 'Gemini');
    await callThatWaits(LOCAL_CALLER, 'Gemini', 60_100);
  });
  const said = written.mock.calls.map(([text]) => String(text));
  written.mockRestore();
  expect(said).toEqual([expect.stringMatching(/Waiting for Gemini until [\d:]{8} UTC: its rate limit/)]);
});

test("a tool tells of its caller's waits that are not over, and of nobody else's", async () => {
  async function run(_args, call) {
    await callThatWaits(bo, 'intranet.example');
    await callThatWaits(ada, 'Gemini');
    return reply(waitLines(call).join(' '), {});
  }
  await callThatWaits(ada, 'arXiv', -1);
  const progress = vi.fn();
  const { content } = await defineTool({ schema: z.object({}), run }).run({}, { caller: ada, progress });
  expect(progress.mock.calls).toEqual([[expect.stringContaining('Waiting for Gemini')]]);
  expect(content[0].text).toMatch(/^Waiting for Gemini until [\d:]{8} UTC: its rate limit was reached\.$/);
  expect(waitsOf(bo)).toMatchObject([{ on: 'intranet.example' }]);
});
