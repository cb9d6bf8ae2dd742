import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type Installation, installation } from '../support/cli.ts';
import { newHome, removeHome } from '../support/database.ts';
import { QUESTION, RELATED_QUESTION } from '../support/doubles/index.ts';
import { connect, SERVER } from '../support/mcp.ts';
import { startServices } from '../support/services.ts';

const { doubles, user, hold } = await startServices();
const SMALL = { depth: 1, breadth: 2, maxAgeDays: 0 };
const SOON = { timeout: 60_000, interval: 100 };

/** A server spoken to line by line, to see all that it writes and how it ends. */
function rawServer(me: Installation, nodeArgs: string[] = []) {
  const server = me.launch(process.execPath, [...nodeArgs, SERVER]);
  const send = (message: object) => server.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const params = { protocolVersion: '2024-11-05', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  send({ id: 1, method: 'initialize', params });
  send({ method: 'notifications/initialized' });
  return { ...server, send };
}

test('a slow call returns its run in time; a repeat joins it, a cancelled call leaves it, and collecting saves it', async () => {
  const me = user();
  const { call, logs } = await connect('legacy', me);
  const search = hold();
  const request = { query: QUESTION, ...SMALL, outputDir: 'kept', waitSeconds: 0.3 };
  const first = await call('deep-research', request);
  const { runId, status } = first.data;
  expect(status).toMatch(/queued|running/);
  expect(first.text).toContain(`get-research with {"runId":"${runId}"}`);
  await search.reached;

  const impatient = call('deep-research', { ...request, waitSeconds: 60 }, { timeout: 300 });
  await expect(impatient).rejects.toThrow(/timed out/);
  expect((await call('deep-research', { ...request, waitSeconds: 0 })).data.runId).toBe(runId);
  search.release();
  const { data } = await call('get-research', { runId });
  expect(data.status).toBe('completed');
  expect(data.files[0]).toContain(join(me.cwd, 'kept'));
  expect(existsSync(data.files[0])).toBe(true);
  expect(doubles.served('search')).toHaveLength(2);
  expect(logs).toEqual([]);

  const next = hold();
  const other = (await call('deep-research', { query: RELATED_QUESTION, ...SMALL, waitSeconds: 0 })).data.runId;
  await next.reached;
  expect((await call('cancel-research', { runId: other })).data.status).toBe('cancelled');
  next.release();
  expect((await call('get-research', { runId: other, resume: true })).data).toMatchObject({
    runId: other,
    status: 'completed',
  });
});

test('a database that never answers holds up neither the handshake nor a call', async () => {
  const silent = createServer((socket) => socket.on('error', () => {})).listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const { call, client } = await connect(
    'modern',
    user({ DATABASE_URL: `postgresql://a@127.0.0.1:${(silent.address() as AddressInfo).port}/b` }),
  );
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('deep-research');
  const request = { query: QUESTION, waitSeconds: 0.2 };
  const { data } = await call('deep-research', request);
  expect(data).toMatchObject({ status: 'queued', runId: expect.any(String) });
  expect((await call('deep-research', request)).data.runId).toBe(data.runId);
  expect((await call('get-research', { runId: data.runId, waitSeconds: 0.2 })).data.status).toBe('queued');
  expect((await call('get-research', { runId: 'abcd', waitSeconds: 0.2 })).data.error.code).toBe('database-slow');
});

test('a bad setting is a tool error until its --env-file is fixed, and a late refusal reaches get-research', async () => {
  const me = user();
  writeFileSync(join(me.cwd, '.env.local'), 'QUALITY_THRESHOLD=high\n');
  const { call } = await connect('legacy', me, ['--env-file', '.env.local']);
  expect(await call('get-research')).toMatchObject({
    isError: true,
    text: expect.stringContaining('QUALITY_THRESHOLD'),
  });
  writeFileSync(join(me.cwd, '.env.local'), 'QUALITY_THRESHOLD=0.3\n');
  const early = await call('deep-research', { query: QUESTION, from: ['missing.pdf'], waitSeconds: 0.001 });
  const late = await call('get-research', { runId: early.data.runId });
  expect(late).toMatchObject({ isError: true, text: expect.stringContaining('missing.pdf') });
});

test.each(['stdin', 'SIGTERM'])('after %s ends a server, the next one continues its run unasked', async (ending) => {
  const me = user({ LOG_LEVEL: 'debug', QUALITY_THRESHOLD: ending === 'stdin' ? '0.31' : '0.32' });
  const noisy = join(me.cwd, 'noisy.mjs');
  writeFileSync(
    noisy,
    "process.stdin.once('end', () => console.log('noise')); process.once('SIGTERM', () => console.log('noise'));",
  );
  const query = `Who founded Halvard Marine, in the ${ending} test?`;
  const search = hold();
  const server = rawServer(me, ['--import', pathToFileURL(noisy).href]);
  server.send({ id: 2, method: 'tools/call', params: { name: 'deep-research', arguments: { query, ...SMALL } } });
  await search.reached;
  if (ending === 'stdin') server.child.stdin.end();
  else server.child.kill('SIGTERM');
  const { code, stdout, stderr } = await server.done;
  expect(code).toBe(0);
  expect(stderr).toContain('noise');
  for (const line of stdout.trim().split('\n')) expect(JSON.parse(line).jsonrpc).toBe('2.0');

  const plan = doubles.served('model')[0]!.input;
  doubles.reset();
  const { call } = await connect('legacy', me);
  await vi.waitFor(() => expect(doubles.served('search')).not.toEqual([]), SOON);
  const { runId } = (await call('get-research')).data.runs.find((run: any) => run.query === query);
  expect((await call('get-research', { runId })).data.status).toBe('completed');
  expect(doubles.served('model').map(({ input }) => input)).not.toContain(plan);
});

test('two servers and the CLI start at once on a fresh home, from the folder /', async () => {
  const home = newHome();
  const me = installation({ ...doubles.env, DEEP_RESEARCH_HOME: home });
  const servers = (['legacy', 'modern'] as const).map((era) => connect(era, { ...me, cwd: '/' }));
  onTestFinished(async () => {
    await Promise.all(servers.map(async (server) => (await server).client.close()));
    removeHome(home);
  });
  const results = await Promise.all([
    ...[QUESTION, RELATED_QUESTION].map(
      async (query, at) => (await (await servers[at]!).call('deep-research', { query, ...SMALL })).data,
    ),
    me.json('ask', 'Who founded Halvard Marine?').then(({ result }) => result),
  ]);
  expect(results.map(({ status, files }) => [status, files.length])).toEqual(Array(3).fill(['completed', 1]));
});

test('MCP_TRANSPORT_TYPE=http hands over to the HTTP server', async () => {
  const server = user({ MCP_TRANSPORT_TYPE: 'http', MCP_HTTP_PORT: '0' }).launch(process.execPath, [SERVER]);
  const url = await vi.waitFor(() => server.output.stdout.match(/http:\S+/)![0], SOON);
  expect((await fetch(new URL('/healthz', url))).ok).toBe(true);
  server.child.kill('SIGTERM');
  expect((await server.done).code).toBe(0);
});
