// The commands that serve, and that help to set up.

import { z } from 'zod';
import type { Settings } from '../../config/settings.ts';
import { messageOf } from '../../domain/errors.ts';
import { localPath } from '../../operations/local-paths.ts';
import { defaultBackend } from '../../providers/settings.ts';
import { REQUESTS } from '../../researcher/requests.ts';
import { type CliCommand, defineCommand, EXIT, type Session } from '../command.ts';
import { Progress } from '../progress.ts';
import { stopped } from '../session.ts';
import { bold, errorLine, note, styled } from '../terminal.ts';

const envFile = z.string().optional().describe('Read settings from this file too');

const CHECK_MARKS = {
  ok: styled('green', 'ok     '),
  warning: styled('yellow', 'warning'),
  failed: styled('red', 'failed '),
};

async function settingsReader(file?: string): Promise<() => Settings> {
  const { loadSettings } = await import('../../config/settings.ts');
  return () => loadSettings({ envFile: file && localPath(file) });
}

async function serveHttp(settings: Settings, session: Session): Promise<undefined> {
  const { serve } = await import('../../web/serve.ts');
  const { url, close } = await session.unlessStuck(serve(await session.app('http', settings)));
  await session.show({
    json: { url },
    lines: [`Web pages: ${url}`, `MCP:       ${new URL('mcp', url)}`, `REST:      ${new URL('api/v1', url)}`],
  });
  await stopped(session.signal);
  await close();
}

/** Undefined when they are bad. The stdio server starts all the same, to tell its client what to fix. */
function settingsIfGood(readSettings: () => Settings): Settings | undefined {
  try {
    return readSettings();
  } catch (error) {
    note(errorLine(messageOf(error)));
    return undefined;
  }
}

export const SERVICE_COMMANDS: CliCommand[] = [
  defineCommand({
    usage: 'mcp',
    summary: 'Serve MCP on stdio',
    details: 'With MCP_TRANSPORT_TYPE=http it does what serve does.',
    examples: ['mcp --env-file .env.local'],
    options: z.strictObject({ envFile }),
    lasting: true,
    async run({ options }, session) {
      const readSettings = await settingsReader(options.envFile);
      const settings = settingsIfGood(readSettings);
      if (settings?.transport === 'http') return serveHttp(settings, session);
      const lacksModel = settings !== undefined && defaultBackend(settings.providers) === 'none';
      await (await import('../../mcp/stdio.ts')).serveOnStdio(readSettings, session.signal, lacksModel);
    },
  }),
  defineCommand({
    usage: 'serve',
    summary: 'Serve MCP over HTTP, the REST API and the web pages',
    details: 'MCP_HTTP_HOST, MCP_HTTP_PORT and MCP_AUTH_MODE say where and for whom.',
    examples: ['serve'],
    options: z.strictObject({ envFile }),
    lasting: true,
    run: async ({ options }, session) => serveHttp((await settingsReader(options.envFile))(), session),
  }),
  defineCommand({
    usage: 'worker',
    summary: 'Execute queued runs',
    details: 'It takes the runs of --detach and of serve, until it is stopped.',
    examples: ['worker --concurrency 10'],
    options: REQUESTS.work.extend({ envFile }),
    lasting: true,
    async run({ options }, session) {
      const { settings } = await session.app('http', (await settingsReader(options.envFile))());
      await session.unlessStuck((await session.researcher()).work({ concurrency: options.concurrency }));
      await session.show({
        json: { queue: settings.queue },
        lines: [`Waiting for runs on the queue "${settings.queue}".`],
      });
      await stopped(session.signal);
    },
  }),
  defineCommand({
    usage: 'token',
    summary: 'Mint a token for the HTTP server',
    details: 'It is a JWT, signed with MCP_AUTH_SECRET_KEY.',
    examples: ['token --subject ci --days 7'],
    options: z.strictObject({
      subject: z.string().trim().min(1).max(200).describe('Whose token it is: the owner of the runs made with it'),
      days: z.number().positive().max(3650).default(30).describe('Days until it expires'),
    }),
    async run({ options }, session) {
      const { mintToken } = await import('../../web/tokens.ts');
      const minted = await mintToken((await session.settings()).http, options);
      return { json: minted, lines: [minted.token], notes: [`It expires at ${minted.expiresAt}.`] };
    },
  }),
  defineCommand({
    usage: 'doctor',
    summary: 'Test the database, keys and models',
    details: 'It makes one tiny call to each configured service, and says what to fix.',
    examples: ['doctor'],
    options: z.strictObject({}),
    async run(_input, session) {
      const health = await Progress.during('Testing', async () => (await session.researcher()).doctor());
      const lines = health.checks.map(({ name, status, message }) => [
        CHECK_MARKS[status],
        '  ',
        bold(name),
        `: ${message}`,
      ]);
      return { json: health, lines, exitCode: health.ok ? EXIT.done : EXIT.failed };
    },
  }),
];
