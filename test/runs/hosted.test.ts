import { describe, expect, test } from 'vitest';
import type { HostedProvider } from '../../src/domain/provider-names.ts';
import type { Call } from '../support/doubles/index.ts';
import { eventually, useRuns } from './support.ts';

const { doubles, start, hold, rows, tablesHolding } = await useRuns();
const by = (provider: HostedProvider) => ({ task: { kind: 'hosted', provider }, placement: 'shared' }) as const;

async function startWorker() {
  const worker = await start();
  await worker.runs.work('shared');
  return worker;
}

test.each([
  ['gemini', 2],
  ['vertex', 2],
  ['openrouter', 1],
  ['perplexity', 1],
] as const)(
  "%s's answer stays out of the knowledge base, and calls for two requests number %i",
  async (provider, calls) => {
    const app = await startWorker();
    doubles.script(({ service }) => (service === 'model' ? { text: 'Marmalade drives the turbines.' } : undefined));
    const result = await app.ask({}, by(provider));
    expect(result).toMatchObject({ status: 'completed', learnings: [], report: expect.stringContaining('Marmalade') });
    expect(result.usage.costUsd).toBeGreaterThan(0);
    for (const text of ['Marmalade', result.sources[0]!.url]) {
      expect(await tablesHolding(text)).toEqual(['deep_research.runs']);
    }
    expect(await rows('select from deep_research.pages')).toEqual([]);

    await expect(app.runs.get(result.runId, { owner: 'user:ada', remote: true })).rejects.toThrow('no run');
    const synthesis = app.submit({}, { task: { kind: 'synthesize', runIds: [result.runId], notes: [] } });
    await expect(synthesis).rejects.toThrow('no stored evidence');
    await app.ask({}, by(provider));
    expect(doubles.served('model')).toHaveLength(calls);
  },
);

describe("Perplexity's background job", () => {
  const isPoll = ({ path }: Call) => /responses\/[\w-]+$/.test(path);
  const cancels = () => doubles.calls.filter(({ path }) => path.endsWith('/cancel'));

  async function startJob() {
    const worker = await startWorker();
    const poll = hold(isPoll);
    const { runId } = await worker.submit({ effort: 'high' }, by('perplexity'));
    await poll.reached;
    doubles.script();
    return { worker, runId };
  }

  async function leaveJob() {
    const { worker, runId } = await startJob();
    await worker.close();
    await eventually(async () => expect(await rows('select from deep_research.workers')).toEqual([]));
    return runId;
  }

  test('is collected by the next worker, and paid for once', async () => {
    const runId = await leaveJob();
    expect((await (await startWorker()).wait(runId)).status).toBe('completed');
    expect([doubles.served('model').length, cancels().length]).toEqual([1, 0]);
  });

  test('is cancelled by its worker, for a caller who has no key', async () => {
    const { worker, runId } = await startJob();
    const client = await start({ PERPLEXITY_API_KEY: '' });
    expect(await client.cancel(runId)).toMatchObject({ status: 'cancelled', warnings: [] });
    await worker.logged('Run stopped');
    expect(cancels()).toHaveLength(1);
  });

  test('is cancelled by the caller when no worker has it, or else the caller is told', async () => {
    const runId = await leaveJob();
    const { warnings } = await (await start({ PERPLEXITY_API_KEY: '' })).cancel(runId);
    expect(warnings).toMatchObject([{ message: expect.stringMatching(/billed.*PERPLEXITY_API_KEY/) }]);
    const client = await start();
    for (let round = 0; round < 2; round++) {
      expect(await client.cancel(runId)).toMatchObject({ status: 'cancelled', warnings: [] });
    }
    expect(cancels()).toHaveLength(1);
  });
});
