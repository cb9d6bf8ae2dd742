import {
  type CallToolResult,
  LOG_LEVEL_META_KEY,
  type LoggingLevel,
  McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { LogRecord } from '../config/logs.ts';
import { noticeOf } from '../domain/errors.ts';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../domain/package-info.ts';
import { SHARING_RULE } from '../domain/privacy.ts';
import { DOCUMENT_TOOLS } from './document-tools.ts';
import { EVIDENCE_TOOLS } from './evidence-tools.ts';
import { registerPrompts } from './prompts.ts';
import { registerResources } from './resources.ts';
import { RUN_TOOLS } from './run-tools.ts';
import type { McpHost, Tool } from './tool.ts';
import { WATCH_TOOL } from './watch-tool.ts';

export const TOOLS: Tool[] = [...RUN_TOOLS, WATCH_TOOL, ...EVIDENCE_TOOLS, ...DOCUMENT_TOOLS];

const INSTRUCTIONS =
  'Research with citations that can be checked. search-knowledge looks through what is already stored, quick-research answers a focused question, and deep-research writes a report. A run outlives the call that started it: collect it with get-research. Keep the footnotes when you pass a report on. To plan and write a report yourself, use find-evidence and submit-report.';

const INSTRUCTIONS_WITHOUT_MODEL =
  'Research with citations that can be checked. This server has no model, so you do the thinking, and it searches, stores and checks. List what a complete answer needs. Call find-evidence with the question and a few searches, and go on with its runId until each part is settled. Search for evidence against your view too, and use read-source where a passage is cut short or a short document matters. Then write a report that cites the sentences by their ids, send it to submit-report, and mend its faults. Keep the footnotes when you pass it on. deep-research and quick-research can only return a digest of quotes here.';

const HEARTBEAT_MS = 10_000;
const SEVERITY: LoggingLevel[] = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

const levelOf = ({ level }: LogRecord): LoggingLevel => (level === 'warn' ? 'warning' : level);

/** A notification fails only when its client has gone, which the transport reports by itself. */
const ignoreGoneClient = (): void => {};

async function runTool(tool: Tool, args: unknown, { mcpReq }: ServerContext, host: McpHost): Promise<CallToolResult> {
  const progressToken = mcpReq._meta?.progressToken;
  const wantsLogs = LOG_LEVEL_META_KEY in (mcpReq.envelope ?? {});
  let open = true;
  let stopLogs: (() => void) | undefined;
  let progress = 0;
  let message = 'Working';

  function notify(): void {
    if (progressToken === undefined || !open || mcpReq.signal.aborted) return;
    // The tree grows as it is explored, so there is no total to count towards.
    const params = { progressToken, progress: ++progress, message };
    mcpReq.notify({ method: 'notifications/progress', params }).catch(ignoreGoneClient);
  }
  // Some clients restart their time-out at each notification.
  const heartbeat = setInterval(notify, HEARTBEAT_MS);

  const result = await tool.run(args, {
    ...host,
    signal: mcpReq.signal,
    progress(latest) {
      if (latest === message) return;
      message = latest;
      notify();
    },
    forwardLogs(app, runId) {
      if (!wantsLogs || !open) return;
      stopLogs = app.onLog((record) => {
        if (record.runId === runId()) mcpReq.log(levelOf(record), record, PACKAGE_NAME).catch(ignoreGoneClient);
      });
    },
  });
  open = false;
  clearInterval(heartbeat);
  stopLogs?.();
  return result;
}

/** A legacy client asks for logs once for its whole connection. They cover every run, so only a local caller gets them. */
function forwardLogsOnRequest({ server }: McpServer, host: McpHost): void {
  let threshold: LoggingLevel | undefined;
  async function subscribe(): Promise<void> {
    server.onclose = (await host.app()).onLog((record) => {
      const level = levelOf(record);
      if (!threshold || SEVERITY.indexOf(level) < SEVERITY.indexOf(threshold)) return;
      server.sendLoggingMessage({ level, logger: PACKAGE_NAME, data: record }).catch(ignoreGoneClient);
    });
  }
  server.setRequestHandler('logging/setLevel', ({ params }) => {
    if (!threshold && !host.caller.remote) {
      const tell = (error: unknown): Promise<void> =>
        server.sendLoggingMessage({ level: 'error', logger: PACKAGE_NAME, data: noticeOf(error) });
      subscribe().catch(tell).catch(ignoreGoneClient);
    }
    threshold = params.level;
    return {};
  });
}

/** A server for one connection on stdio, or one request over HTTP. Building it is quick and opens nothing. */
export function buildMcpServer(host: McpHost): McpServer {
  const fixed = { listChanged: false };
  const instructions = host.lacksModel ? INSTRUCTIONS_WITHOUT_MODEL : INSTRUCTIONS;
  const server = new McpServer(
    { name: PACKAGE_NAME, title: 'Deep Research', version: PACKAGE_VERSION },
    {
      instructions: host.caller.remote ? `${instructions} ${SHARING_RULE}` : instructions,
      capabilities: { logging: {}, tools: fixed, resources: fixed, prompts: fixed },
    },
  );
  for (const tool of TOOLS) {
    const { name, run, withoutModel, ...about } = tool;
    const description = (host.lacksModel && withoutModel) || about.description;
    server.registerTool(name, { ...about, description }, (args, context) => runTool(tool, args, context, host));
  }
  registerResources(server, host);
  registerPrompts(server);
  forwardLogsOnRequest(server, host);
  return server;
}
