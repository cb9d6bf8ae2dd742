// No Docker engine is needed: Compose resolves the file, and its services run as plain processes on the image's files.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { loadSettings } from '../../src/config/settings.ts';
import { installation } from '../support/cli.ts';
import { dropDatabase, newDatabaseUrl } from '../support/database.ts';
import { QUESTION, startDoubles } from '../support/doubles/index.ts';
import { freePort } from '../support/ports.ts';
import { requires } from '../support/requires.ts';

const compose = requires('compose')!;
const pgvector = requires('pgvector')!;
const SECRET = 'a-secret-of-at-least-thirty-two-characters';

const finalStage = readFileSync('Dockerfile', 'utf8')
  .split(/^FROM /m)
  .at(-1)!;
const instructions = (name: string) =>
  [...finalStage.matchAll(new RegExp(`^${name} (.*)`, 'gm'))].map(([, rest]) => rest!);

/** The services as Compose resolves them in a checkout that holds these settings files. */
function servicesWith(files: Record<string, string>) {
  const { cwd, env } = installation();
  cpSync('docker-compose.yml', join(cwd, 'docker-compose.yml'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return JSON.parse(execFileSync(compose, ['config', '--format', 'json'], { cwd, env, encoding: 'utf8' })).services;
}

/** Lays out what the image holds, and runs commands there with its settings, the service's, and then `local`. */
function container(environment: Record<string, string>, local: Record<string, string>) {
  const imageSettings = instructions('ENV').flatMap((line) => line.split(' ').map((pair) => pair.split('=')));
  const box = installation({ ...Object.fromEntries(imageSettings), ...environment, ...local });
  box.env.DEEP_RESEARCH_HOME = join(box.cwd, 'data');
  for (const copy of instructions('COPY')) {
    const [, from, to] = /^--from=build \/app\/(\S+) (\S+)$/.exec(copy)!;
    if (from === 'node_modules') symlinkSync(resolve(from), join(box.cwd, to!));
    else cpSync(from!, join(box.cwd, to!), { recursive: true });
  }
  const exec = ([program, ...args]: string[]) => box.launch(program!, args);
  return { exec, run: (command: string[]) => exec([...JSON.parse(instructions('ENTRYPOINT')[0]!), ...command]) };
}

describe.skipIf(!compose)('docker-compose.yml', () => {
  test('with no settings at all it is valid, publishes only on loopback, and lets workers scale', () => {
    const { postgres, server, worker } = servicesWith({});
    expect([...postgres.ports, ...server.ports].map((port) => port.host_ip)).toEqual(['127.0.0.1', '127.0.0.1']);
    expect(postgres.volumes).toMatchObject([{ type: 'volume' }]);
    expect(worker.ports ?? worker.container_name).toBeUndefined();
    expect(instructions('USER')).toEqual(['node']);
  });

  test("the app reaches the database service, whatever a developer's own settings say", () => {
    const { postgres, server, worker } = servicesWith({
      '.env': 'POSTGRES_PASSWORD=p@ss/word',
      '.env.local': 'DATABASE_URL=postgresql://localhost/mine\nGEMINI_API_KEY=key',
    });
    const { POSTGRES_USER, POSTGRES_DB, POSTGRES_PASSWORD } = postgres.environment;
    expect(POSTGRES_PASSWORD).toBe('p@ss/word');
    for (const { environment } of [server, worker]) {
      expect(environment).toMatchObject({
        DATABASE_URL: `postgresql://${POSTGRES_USER}@postgres:5432/${POSTGRES_DB}`,
        PGPASSWORD: POSTGRES_PASSWORD,
        GEMINI_API_KEY: 'key',
      });
    }
  });

  test("a developer's localhost leads to their machine, not to the container", () => {
    const mine = [
      'OPENAI_BASE_URL=http://localhost:11434/v1',
      'SEARXNG_URL=http://me:pw@127.0.0.1:8080',
      'HTTPS_PROXY=http://[::1]:3128',
      'NO_PROXY=localhost',
      'EXA_BASE_URL=https://localhost.example',
      'MCP_PUBLIC_URL=http://localhost:3010',
    ];
    const { worker } = servicesWith({ '.env.local': mine.join('\n') });
    const { providers, http } = loadSettings({
      environment: { ...worker.environment, DEEP_RESEARCH_ENV_FILES: 'off' },
    });
    expect(worker.extra_hosts.join()).toMatch(/^host\.docker\.internal.host-gateway$/);
    expect(providers).toMatchObject({
      openai: { baseUrl: 'http://host.docker.internal:11434/v1' },
      searxng: { baseUrl: 'http://me:pw@host.docker.internal:8080' },
      proxy: { httpsProxy: 'http://host.docker.internal:3128', noProxy: 'localhost,host.docker.internal' },
      exa: { baseUrl: 'https://localhost.example' },
    });
    expect(http.publicUrl).toBe('http://localhost:3010');
  });

  test.skipIf(!pgvector)('its server and workers, as plain processes, finish a run and stop cleanly', async () => {
    const doubles = await startDoubles();
    const url = newDatabaseUrl(pgvector);
    onTestFinished(() => doubles.close());
    onTestFinished(() => dropDatabase(pgvector, url));
    const settings = Object.entries({ ...doubles.env, MCP_AUTH_SECRET_KEY: SECRET }).map((pair) => pair.join('='));
    const services = servicesWith({ '.env.local': settings.join('\n') });
    const local = {
      DATABASE_URL: url,
      MCP_HTTP_HOST: '127.0.0.1',
      MCP_HTTP_PORT: String(await freePort()),
      DEEP_RESEARCH_LOCALHOST: '127.0.0.1',
    };
    const [server, worker] = [
      container(services.server.environment, local),
      container(services.worker.environment, local),
    ];
    const isHealthy = async () => (await server.exec(services.server.healthcheck.test.slice(1)).done).code === 0;

    expect(await isHealthy()).toBe(false);
    const running = [
      server.run(services.server.command),
      worker.run(services.worker.command),
      worker.run(services.worker.command),
    ];
    await vi.waitUntil(isHealthy, { timeout: 60_000, interval: 500 });
    await vi.waitUntil(() => running.every(({ output }) => output.stdout), 60_000);

    const page = (headers = {}) => fetch(`http://127.0.0.1:${local.MCP_HTTP_PORT}/`, { headers, redirect: 'manual' });
    const token = (await server.run(['token', '--subject', 'ada']).done).stdout.trim();
    expect((await page()).ok).toBe(false);
    expect((await page({ authorization: `Bearer ${token}` })).ok).toBe(true);

    const queued = await worker.run([QUESTION, '--depth=1', '--detach', '--json']).done;
    const shown = await worker.run(['show', JSON.parse(queued.stdout).runId, '--wait', '--json']).done;
    expect(JSON.parse(shown.stdout)).toMatchObject({ status: 'completed', report: expect.stringContaining('[^1]:') });

    for (const { child } of running) child.kill('SIGTERM');
    expect(await Promise.all(running.map(({ done }) => done))).toMatchObject([{ code: 0 }, { code: 0 }, { code: 0 }]);
  });
});
