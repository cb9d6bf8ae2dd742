// Clients that poll runs in progress on one `serve` process, over a PostgreSQL server, with the doubles as providers.
//   TEST_DATABASE_URL=postgresql://… npm run bench:polling -- [clients]
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { loadSettings } from '../src/config/settings.ts';
import { messageOf } from '../src/domain/errors.ts';
import { packagePath } from '../src/domain/package-info.ts';
import { mintToken } from '../src/web/tokens.ts';
import { freshDatabase } from '../test/support/database.ts';
import { generateWeb, startDoubles } from '../test/support/doubles/index.ts';
import { percentile } from './figures.ts';
import { addressOf } from './server-address.ts';

const CLIENTS = Number(process.argv[2] ?? 200);
const RUNS = 10;
const ROUND_MS = 30_000;
const GOAL_MS = 250;
/** Slow enough that the runs last through a round. */
const TIME_SCALE = 3;

if (!process.env.TEST_DATABASE_URL) throw new Error('Set TEST_DATABASE_URL to a server on which to create a database.');
const { pages, questions } = generateWeb({ pageCount: 800 });
const doubles = await startDoubles({ pages, latency: 'typical', timeScale: TIME_SCALE });
const database = await freshDatabase();
const environment = {
  ...doubles.env,
  ...database.env,
  DEEP_RESEARCH_ENV_FILES: 'off',
  LOG_LEVEL: 'error',
  MCP_HTTP_PORT: '0',
  MCP_AUTH_MODE: 'jwt',
  MCP_AUTH_SECRET_KEY: randomUUID(),
};
const server = spawn(process.execPath, [packagePath('dist/cli.js'), 'serve', '--json'], {
  env: environment,
  stdio: ['ignore', 'pipe', 'inherit'],
});
const exited = once(server, 'exit');

const url = await addressOf(server);
const { http } = loadSettings({ environment });
const tokens = await Promise.all(
  Array.from({ length: CLIENTS }, async (_, user) => (await mintToken(http, { subject: `user ${user}` })).token),
);

async function send(token: string, path: string, message?: object): Promise<string> {
  const headers = {
    authorization: `Bearer ${token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  const post = message && { method: 'POST', body: JSON.stringify(message) };
  const { statusCode, body } = await request(url + path, { headers, ...post });
  const text = await body.text();
  if (statusCode !== 200) throw new Error(`HTTP ${statusCode}: ${text}`);
  return text;
}

async function callTool(token: string, name: string, input: object): Promise<{ runId: string; status: string }> {
  const params = { name, arguments: input };
  const text = await send(token, '/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  const { result } = JSON.parse(/^data: (.*)$/m.exec(text)?.[1] ?? text);
  if (!result || result.isError) throw new Error(text);
  return result.structuredContent;
}

/** Gives the run's status. */
type Poll = (token: string, runId: string) => Promise<string | undefined>;

async function round(name: string, everyMs: number, poll: Poll): Promise<void> {
  const [owner = ''] = tokens;
  const runs = await Promise.all(
    questions
      .splice(0, RUNS)
      .map((query) => callTool(owner, 'deep-research', { query, depth: 3, breadth: 3, waitSeconds: 0 })),
  );
  // Untimed: each client connects, and the new process loads its code.
  for (const [client, token] of tokens.entries()) await poll(token, runs[client % RUNS]?.runId ?? '');
  const times: number[] = [];
  const errors: string[] = [];
  let running = 0;
  const start = performance.now();

  // Timed from when a poll was due, so that a slow reply cannot hide the polls that it delays.
  async function watch(token: string, client: number): Promise<void> {
    for (let due = start + (everyMs * client) / CLIENTS; due < start + ROUND_MS; due += everyMs) {
      await sleep(Math.max(0, due - performance.now()));
      try {
        const status = await poll(token, runs[client % RUNS]?.runId ?? '');
        if (status === 'running') running++;
        else if (status !== 'queued' && status !== 'completed') errors.push(`The run is ${status}`);
      } catch (error) {
        errors.push(messageOf(error));
      }
      times.push(performance.now() - due);
    }
  }
  await Promise.all(tokens.map(watch));
  await Promise.all(runs.map(({ runId }) => callTool(owner, 'cancel-research', { runId })));

  const [median, p95, slowest] = [0.5, 0.95, 1].map((share) => Math.round(percentile(times, share)));
  console.log(
    `${name}, ${CLIENTS} clients every ${everyMs / 1000} s: ${times.length} polls (${running} of a running run), ` +
      `${errors.length} errors; median ${median} ms, p95 ${p95} ms, slowest ${slowest} ms`,
  );
  for (const error of new Set(errors)) console.error(error);
  if (errors.length > 0 || percentile(times, 0.95) >= GOAL_MS) process.exitCode = 1;
}

try {
  await round("A run's page", 1000, async (token, runId) => {
    return /data-status="([\w-]+)"/.exec(await send(token, `/runs/${runId}/progress`))?.[1];
  });
  await round(
    'get-research',
    5000,
    async (token, runId) => (await callTool(token, 'get-research', { runId, waitSeconds: 0 })).status,
  );
} finally {
  server.kill();
  await exited;
  await Promise.all([doubles.close(), database.close()]);
}
