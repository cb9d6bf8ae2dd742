import { beforeAll, expect, it } from 'vitest';
import { createProcessPool } from '../../src/domain/process-pool.ts';
import { type Server, testServers } from './server.ts';

const servers = testServers();
let server: Server;
beforeAll(async () => {
  server = await servers.start();
});
const refusalOf = async (tool: string, args: object) => (await server.callTool({}, tool, args)).structuredContent.error;

it.each([
  ['[a]('.repeat(50_000), /Line 1 .* more than 5,000 opening brackets/],
  [`Title\n\n${'>'.repeat(20_000)} deep`, /Line 3 .* more than 100 deep/],
  ['- '.repeat(20_000), /more than 100 deep/],
])('refuses Markdown that no report has, by its line (%#)', async (markdown, message) => {
  const refusal = { code: 'too-large', message: expect.stringMatching(message) };
  expect(await refusalOf('verify-report', { markdown })).toEqual(refusal);
  expect(await refusalOf('export-report', { markdown, outputPath: 'a.docx' })).toEqual(refusal);
});

it('refuses lists that are too long for a prompt', async () => {
  const error = await refusalOf('deep-research', {
    query: 'Tides?',
    existingLearnings: Array(5000).fill('x'.repeat(1000)),
  });
  expect(error.message).toMatch(/^existingLearnings must have at most 100,000 characters in all/);
});

it('ends a job that passes a limit of time, memory or nesting, and serves the next', async () => {
  const entry = { source: '../test/web/unruly-jobs.ts', bundle: '' };
  const run = createProcessPool({ entry, processes: 1, seconds: 120, megabytes: 200 });
  await expect(run('fillHeap')).rejects.toThrow('more than 200 MB');
  await expect(run('fillBuffers')).rejects.toThrow('more than 200 MB');
  await expect(run('recurse')).rejects.toThrow('nested too deeply');
  await expect(run('refuse')).rejects.toMatchObject({ kind: 'usage', message: 'No.' });
  expect(await run('processId')).not.toBe(process.pid);
  await expect(createProcessPool({ entry, processes: 1, seconds: 1, megabytes: 200 })('spin')).rejects.toThrow(
    'more than 1 seconds',
  );
});

it("does not count a process's start against its first job", async () => {
  const entry = { source: '../test/web/slow-starting-jobs.ts', bundle: '' };
  expect(await createProcessPool({ entry, processes: 1, seconds: 2, megabytes: 200 })('processId')).toBeGreaterThan(0);
});
