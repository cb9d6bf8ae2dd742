import { randomUUID } from 'node:crypto';
import { extname } from 'node:path';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { App } from '../app.ts';
import { asideFor } from '../aside.ts';
import { FORMATS, type Format } from '../domain/request.ts';
import { sum } from '../domain/usage.ts';
import type { Exported } from '../report/export/index.ts';
import { reportFileName } from '../report/save.ts';
import { type WebContext, type WebEnv, wantsPage } from './context.ts';
import { downloadWarningPage } from './pages/messages.ts';
import { reportPath } from './pages/run.ts';
import type { Charge } from './rate-limit.ts';

export const MEDIA_TYPES: Record<Format, string> = {
  md: 'text/markdown; charset=utf-8',
  pdf: 'application/pdf',
  docx: 'application/vnd.openxmlformats-officedocument.wordprocessingml.document',
  html: 'text/html; charset=utf-8',
  json: 'application/json',
  bib: 'application/x-bibtex; charset=utf-8',
  ris: 'application/x-research-info-systems; charset=utf-8',
  csv: 'text/csv; charset=utf-8',
  xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
};
const KEEP_MS = 3_600_000;
const MAX_KEPT_BYTES = 100 * 2 ** 20;

interface ExportedFile {
  name: string;
  bytes: Uint8Array;
}

export interface Downloads {
  routes: Hono<WebEnv>;
  /** Holds a file in memory for an hour, and returns the address at which this caller alone gets it. */
  keep(c: WebContext, file: ExportedFile): string;
}

function send(c: WebContext, { name, bytes }: ExportedFile): Response {
  const asciiName = name.replace(/[^\w.-]/gu, '_');
  return c.body(new Uint8Array(bytes), 200, {
    'Content-Type': MEDIA_TYPES[extname(name).slice(1).toLowerCase() as Format] ?? 'application/octet-stream',
    'Content-Disposition': `attachment; filename="${asciiName}"; filename*=UTF-8''${encodeURIComponent(name)}`,
  });
}

/** A program finds the export's warnings in a header. */
export function sendExport(c: WebContext, name: string, { bytes, warnings }: Exported): Response {
  for (const { code, message } of warnings) {
    c.header('Export-Warning', `${code}; ${message.replace(/[^ -~]/gu, '?')}`, { append: true });
  }
  return send(c, { name, bytes });
}

export function createDownloads({ runs }: App, charge: Charge): Downloads {
  const kept = new Map<string, ExportedFile & { owner: string }>();
  const routes = new Hono<WebEnv>();

  for (const format of FORMATS) {
    routes.get(reportPath(':id', format), async (c) => {
      charge(c, c.var.caller.owner, 'work');
      const result = await runs.get(c.req.param('id') ?? '', c.var.caller);
      if (!result.report && format !== 'json') {
        throw new HTTPException(409, { message: `This run has no report: its status is ${result.status}.` });
      }
      const { bytes, warnings } = await asideFor(c.var.caller)('exportReport', result, format);
      // A person reads any warnings before getting the file.
      if (warnings.length && wantsPage(c) && !c.req.query('anyway')) {
        return c.html(downloadWarningPage(c.var, warnings, '?anyway=1'));
      }
      return sendExport(c, reportFileName(result, format), { bytes, warnings });
    });
  }

  routes.get('/downloads/:id/:name', (c) => {
    const file = kept.get(c.req.param('id'));
    if (file?.owner === c.var.caller.owner) return send(c, file);
    throw new HTTPException(404, { message: "This download has expired, or is someone else's. Export it again." });
  });

  function keep(c: WebContext, file: ExportedFile): string {
    let bytesHeld = sum([file, ...kept.values()].map(({ bytes }) => bytes.length));
    for (const [oldest, { bytes }] of kept) {
      if (bytesHeld <= MAX_KEPT_BYTES) break;
      kept.delete(oldest);
      bytesHeld -= bytes.length;
    }
    const id = randomUUID();
    kept.set(id, { ...file, owner: c.var.caller.owner });
    setTimeout(() => kept.delete(id), KEEP_MS).unref();
    return `${c.var.origin}/downloads/${id}/${encodeURIComponent(file.name)}`;
  }
  return { routes, keep };
}
