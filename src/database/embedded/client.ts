import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { connect, Socket } from 'node:net';
import { resolve as resolvePath } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { ResearchError } from '../../domain/errors.ts';
import { packagePath } from '../../domain/package-info.ts';
import { diskFull, driverError, isDiskFull, reasonOf, unavailable } from '../failures.ts';
import { type Layout, prepareLayout } from './layout.ts';

const POLL_MS = 10;
const START_TIMEOUT_MS = 60_000;

/** Settings for `pg` whose every connection finds the host running, because it starts the host if it must. */
export function embeddedConnection(home: string, idleSeconds: number): pg.PoolConfig {
  let reaching: Promise<string> | undefined;
  const reach = (): Promise<string> =>
    (reaching ??= reachHost(home, idleSeconds).finally(() => {
      reaching = undefined;
    }));

  class HostSocket extends Socket {
    override connect(): this {
      reach().then(
        (path) => this.destroyed || super.connect(path),
        (error) => this.destroy(explainEmbeddedFailure(error, home)),
      );
      return this;
    }
  }
  // Spelled out so that PGOPTIONS, PGSSLMODE and the like, meant for some other database, change nothing.
  return {
    user: 'postgres',
    database: 'postgres',
    ssl: false,
    sslnegotiation: 'postgres',
    options: '-c search_path=public',
    stream: () => new HostSocket(),
  } as pg.PoolConfig;
}

export function explainEmbeddedFailure(error: unknown, home: string): ResearchError {
  const cause = driverError(error);
  if (cause instanceof ResearchError) return cause;
  if (isDiskFull(error)) return diskFull(error);
  return unavailable(
    `The embedded database in ${home} cannot be used: ${reasonOf(error)}. Fix that, or set DEEP_RESEARCH_HOME to ` +
      'another folder, or DATABASE_URL to a PostgreSQL server.',
  );
}

/** Resolves to the socket's path once a host accepts connections there. */
async function reachHost(home: string, idleSeconds: number): Promise<string> {
  const layout = prepareLayout(home);
  const deadline = Date.now() + START_TIMEOUT_MS;
  let host: ChildProcess | undefined;
  while (!(await accepts(layout.socket))) {
    if (host?.exitCode) throw new Error(`its host could not start, and ${layout.log} says why`);
    if (Date.now() > deadline) throw new Error(`its host does not answer (its process id is in ${layout.pid})`);
    // A host leaves at once, with code 0, when another has the lock. That other one may be on its way out.
    if (!host || host.exitCode === 0 || host.signalCode) host = await startHost(home, layout, idleSeconds);
    await sleep(POLL_MS);
  }
  return layout.socket;
}

function accepts(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = connect(path, () => {
      probe.destroy();
      resolve(true);
    }).on('error', () => resolve(false));
  });
}

function startHost(home: string, { folder, log }: Layout, idleSeconds: number): Promise<ChildProcess> {
  const logFile = openSync(log, 'a', 0o600);
  const args = [packagePath('dist/embedded-host.js'), `--home=${resolvePath(home)}`, `--idle-seconds=${idleSeconds}`];
  const host = spawn(process.execPath, args, {
    cwd: folder,
    detached: true,
    stdio: ['ignore', 'ignore', logFile],
    windowsHide: true,
  });
  closeSync(logFile);
  host.unref();
  return new Promise((resolve, reject) => host.on('spawn', () => resolve(host)).on('error', reject));
}
