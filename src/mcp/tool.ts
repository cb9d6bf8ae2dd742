// What every tool shares: a flat published schema, lenient parsing, progress, and errors that an agent can act on.
import type { CallToolResult, StandardSchemaWithJSON, ToolAnnotations } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { App } from '../app.ts';
import { type Notice, noticeOf, usageError } from '../domain/errors.ts';
import { parseOptions } from '../domain/parse-options.ts';
import type { Caller, Placement } from '../domain/service.ts';
import { hearingWaits, waitsOf } from '../domain/waits.ts';
import { describeWait } from '../report/status-text.ts';
import { DETAILS_ROOM, shrink } from './fit.ts';

export interface McpHost {
  /** Called only when a request needs it, so that the handshake waits on neither settings nor database. */
  app(): Promise<App>;
  caller: Caller;
  placement: Placement;
  /** No model is configured, so the server leads its callers to the tools that need none. */
  lacksModel?: boolean;
  /** A download URL, which a remote caller gets in place of a file. */
  exportLink?(file: { name: string; bytes: Uint8Array }): Promise<string>;
}

export interface Call extends McpHost {
  /** The client stopped waiting. Over HTTP it also fires after every reply, so no lasting work may use it. */
  signal: AbortSignal;
  progress(message: string): void;
  /** Sends this run's log to the client until the call ends, if the call asked for logs. */
  forwardLogs(app: App, runId: () => string): void;
}

interface Definition<Schema extends z.ZodObject> {
  name: string;
  title: string;
  description: string;
  /** Its description on a server with no model, if that differs. */
  withoutModel?: string;
  annotations: ToolAnnotations;
  schema: Schema;
  run(args: z.output<Schema>, call: Call): Promise<CallToolResult>;
}

export interface Tool
  extends Pick<Definition<z.ZodObject>, 'name' | 'title' | 'description' | 'withoutModel' | 'annotations'> {
  inputSchema: StandardSchemaWithJSON;
  run(args: unknown, call: Call): Promise<CallToolResult>;
}

/** The tool list is in every prompt of the caller's. A limit on length is enforced all the same, by a message that names it. */
function dropNoise({ jsonSchema: field }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  delete field.minLength;
  delete field.maxLength;
  if (field.maximum === Number.MAX_SAFE_INTEGER) delete field.maximum;
  if (Array.isArray(field.default) && field.default.length === 0) delete field.default;
}

/** Publishes the schema without `$schema`, and lets every value through to `parseOptions`, which enforces it. */
function published(schema: z.ZodObject): StandardSchemaWithJSON {
  const convert = (): Record<string, unknown> => {
    const { $schema, ...flat } = z.toJSONSchema(schema, { io: 'input', override: dropNoise });
    return flat;
  };
  return {
    '~standard': {
      version: 1,
      vendor: 'deep-research',
      validate: (value) => ({ value }),
      jsonSchema: { input: convert, output: convert },
    },
  };
}

export const reply = (text: string, structuredContent: object, isError = false): CallToolResult => ({
  content: [{ type: 'text', text }],
  structuredContent,
  ...(isError && { isError }),
});

export const defineTool = <Schema extends z.ZodObject>({ schema, run, ...about }: Definition<Schema>): Tool => ({
  ...about,
  inputSchema: published(schema),
  async run(args, call) {
    let app: App | undefined;
    const remembered = async (): Promise<App> => {
      app = await call.app();
      return app;
    };
    try {
      return await hearingWaits(
        call.caller,
        (wait) => call.progress(describeWait(wait)),
        () => run(parseOptions(schema, args), { ...call, app: remembered }),
      );
    } catch (thrown) {
      const { code, message } = noticeOf(thrown);
      const error = shrink({ code, message: app?.redact(message) ?? message }, DETAILS_ROOM);
      return reply(error.message, { error }, true);
    }
  },
});

export const warningLines = (warnings: Notice[]): string[] => warnings.map(({ message }) => `Warning: ${message}`);

/** For a reply that says its work is still going, since many clients show no progress. */
export const waitLines = ({ caller }: Call): string[] => waitsOf(caller).map((wait) => `${describeWait(wait)}.`);

export const pageField = z.number().int().min(1).default(1).describe('Which page of a long reply, from 1');

export function pageAt<Page>(pages: Page[], page: number): Page {
  const found = pages[page - 1];
  if (found === undefined) throw usageError(`page must be at most ${pages.length}, not ${page}.`);
  return found;
}

export function downloadLink({ exportLink }: McpHost, file: { name: string; bytes: Uint8Array }): Promise<string> {
  if (!exportLink) throw usageError('This server offers no downloads. Use get-research for the Markdown.');
  return exportLink(file);
}
