// The operations that store, search and read documents, and that check or export any report.
import { z } from 'zod';
import { asideFor } from '../../aside.ts';
import {
  embedField,
  markdownField,
  pageSchema,
  recallSchema,
  titleField,
  verifySchema,
} from '../../domain/arguments.ts';
import { usageError } from '../../domain/errors.ts';
import { requestSchema } from '../../domain/request.ts';
import { sharedAudit } from '../../operations/shared-audit.ts';
import { MOST_ATTACHMENTS } from '../../runs/resolve.ts';
import { MEDIA_TYPES, sendExport } from '../downloads.ts';
import { defineOperation, type Operation } from './operation.ts';
import * as replies from './replies.ts';

/** No run's budget of pages holds here. */
const MOST_URLS = 100;
const DOCUMENT_FORMATS = ['pdf', 'docx', 'html'] as const;

export const DOCUMENT_OPERATIONS: Operation[] = [
  defineOperation({
    id: 'addDocuments',
    method: 'POST',
    path: '/documents',
    summary: 'Store web pages and documents in the knowledge base',
    description: 'Attachments are yours alone. Public pages are shared with the team.',
    body: replies.named(
      'AddRequest',
      z.strictObject({
        sources: z.array(z.string().trim().min(1).max(4096)).max(MOST_URLS).default([]).describe('URLs to read'),
        attachments: requestSchema.shape.attachments
          .unwrap()
          .max(MOST_ATTACHMENTS)
          .default([])
          .describe('Documents sent inline'),
        embed: embedField,
      }),
    ),
    reply: replies.added,
    run({ body, app, caller }) {
      if (body.sources.length + body.attachments.length === 0) throw usageError('Give sources or attachments to add.');
      return app.add({ ...body, caller });
    },
  }),
  defineOperation({
    id: 'recall',
    method: 'GET',
    path: '/knowledge',
    summary: 'Search stored findings and passages',
    costly: true,
    query: recallSchema,
    reply: replies.matches,
    run: ({ query: { query, limit }, app, caller }) => app.library.recall(query, limit, caller),
  }),
  defineOperation({
    id: 'getPage',
    method: 'GET',
    path: '/pages/{pageId}',
    summary: 'Get a stored page as the researcher read it',
    params: pageSchema,
    reply: replies.storedPage,
    run: ({ params, app, caller }) => app.library.page(params.pageId, caller),
  }),
  defineOperation({
    id: 'verifyReport',
    method: 'POST',
    path: '/audits',
    summary: 'Audit any Markdown against the pages that it cites',
    description: 'The audit goes on if the connection is lost, and a repeat within ten minutes gets the same one.',
    body: replies.named('AuditRequest', verifySchema),
    reply: replies.audit,
    run: ({ body, app, caller }) => sharedAudit(body, { app: async () => app, caller }, (audit) => audit),
  }),
  defineOperation({
    id: 'exportMarkdown',
    method: 'POST',
    path: '/exports',
    summary: 'Turn any Markdown into a document with real footnotes',
    description: 'Warnings come in Export-Warning headers.',
    body: replies.named(
      'ExportRequest',
      z.strictObject({ markdown: markdownField, format: z.enum(DOCUMENT_FORMATS), title: titleField }),
    ),
    reply: { mediaTypes: DOCUMENT_FORMATS.map((format) => MEDIA_TYPES[format]) },
    run: async ({ body: { markdown, format, title }, caller, c }) =>
      sendExport(c, `report.${format}`, await asideFor(caller)('exportReport', markdown, format, title)),
  }),
];
