import { Writable } from 'node:stream';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { App } from '../app.ts';
import type { Settings } from '../config/settings.ts';
import { messageOf } from '../domain/errors.ts';
import { lazy } from '../domain/lazy.ts';
import { LOCAL_CALLER } from '../domain/service.ts';
import { buildMcpServer } from './server.ts';

/** Loading the app would hold up the handshake, so an idle server looks for interrupted runs only after this. */
const WARM_UP_MS = 1000;
/** Room for a 50 MB attachment in base64. */
const MAX_MESSAGE_BYTES = 72 * 2 ** 20;

const report = (error: unknown): void => console.error(`deep-research: ${messageOf(error)}`);

/** Returns the only way to stdout. Whatever else is written there, by any dependency, goes to stderr. */
function reserveStdout(): Writable {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const reserved = new Writable({ write: (chunk, _encoding, done) => void write(chunk, done) });
  process.stdout.on('error', (error) => reserved.destroy(error));
  return reserved;
}

/** Serves until the client goes or the signal fires, then hands running runs back. Bad settings become tool errors. */
export async function serveOnStdio(
  readSettings: () => Settings,
  signal: AbortSignal,
  lacksModel: boolean,
): Promise<void> {
  const stdout = reserveStdout();
  // Neither failure is remembered: once the settings are fixed or the database is back, the next call works.
  const opened = lazy(async () => {
    const settings = readSettings();
    return (await import('../app.ts')).createApp(settings, { face: 'mcp' });
  });
  const work = lazy(async () => (await opened()).runs.work('session'));
  async function app(): Promise<App> {
    const ready = await opened();
    work().catch((error: unknown) => ready.log.error({ reason: messageOf(error) }, 'Cannot execute runs yet'));
    return ready;
  }

  const transport = new StdioServerTransport(process.stdin, stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  const server = serveStdio(() => buildMcpServer({ app, caller: LOCAL_CALLER, placement: 'session', lacksModel }), {
    transport,
    onerror: report,
  });
  const warmUp = setTimeout(() => app().catch(report), WARM_UP_MS);

  await new Promise((resolve) => {
    const closeConnection = transport.onclose;
    transport.onclose = () => resolve(closeConnection?.());
    signal.addEventListener('abort', resolve);
    if (signal.aborted) resolve(undefined);
  });
  clearTimeout(warmUp);
  await server.close();
  await (await opened.ifMade())?.close();
}
