// The host's life: listen, open the database, serve until nobody needs it, close.
import { existsSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { createServer } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../domain/errors.ts';
import { ensureDataFolder } from './data-folder.ts';
import type { Layout } from './layout.ts';
import { Pooler } from './pooler.ts';
import { Session } from './session.ts';
import { upkeepOf } from './upkeep.ts';

export interface HostOptions {
  layout: Layout;
  idleSeconds: number;
}

/** Also the least time that a host waits for clients: whoever started it is about to connect. */
const TICK_MS = 1000;
const SOCKET_IS_FILE = process.platform !== 'win32';

const { layout, idleSeconds } = workerData as HostOptions;
const sessions = new Set<Session>();
let pooler: Pooler | undefined;
let lastClientAt = performance.now();
let stopping = false;

// Listening comes first: clients then wait here for the database, instead of starting hosts of their own.
const server = createServer((socket) => {
  const session = new Session(socket);
  sessions.add(session);
  socket.on('close', () => {
    sessions.delete(session);
    lastClientAt = performance.now();
  });
  starting.then(
    (ready) => ready.serve(session),
    (error) => session.refuse(messageOf(error)),
  );
});
if (SOCKET_IS_FILE) rmSync(layout.socket, { force: true });
server.listen(layout.socket);

const starting = start();
starting.catch((error) => {
  // Stays long enough to give the reason to everyone who is connecting.
  setTimeout(() => exitWith(messageOf(error)), TICK_MS);
});

async function start(): Promise<Pooler> {
  writeFileSync(layout.pid, String(process.pid));
  const [{ openEngine }] = await Promise.all([import('./engine.ts'), ensureDataFolder(layout.data)]);
  const engine = await openEngine(layout.data, crash);
  const ready = new Pooler(engine);
  pooler = ready;
  lastClientAt = performance.now();

  async function stop(): Promise<void> {
    if (stopping) return;
    stopping = true;
    server.close();
    for (const session of sessions) session.socket.destroy();
    await ready.betweenTransactions(async () => {
      await engine.close();
      rmSync(layout.pid, { force: true });
      process.exit(0);
    });
  }

  const maintain = upkeepOf(engine);
  let maintainedAtTurn = 0;
  parentPort?.on('message', stop);
  parentPort?.postMessage('alive');
  setInterval(async () => {
    parentPort?.postMessage('alive');
    const idle = sessions.size === 0 && performance.now() - lastClientAt > Math.max(idleSeconds * 1000, TICK_MS);
    // Without its socket nobody new can reach this host, and its lock keeps any other from starting.
    if (idle || (SOCKET_IS_FILE && !existsSync(layout.socket))) return stop();
    if (maintainedAtTurn === ready.turns) return;
    maintainedAtTurn = ready.turns;
    const more = await ready.betweenTransactions(maintain).catch(report);
    if (more) maintainedAtTurn = -1;
  }, TICK_MS);
  return ready;
}

/** Only the client whose statement it was gets an error. The others see a lost connection, and try again. */
function crash(reason: string): never {
  pooler?.holder?.refuse(`the embedded database crashed and will restart: ${reason}`);
  return exitWith(reason);
}

function exitWith(reason: string): never {
  report(reason);
  process.exit(1);
}

function report(problem: unknown): void {
  try {
    writeSync(2, `${new Date().toISOString()} ${messageOf(problem)}\n`);
  } catch {
    // The log is on the disk that is full, and clients have been told.
  }
}
