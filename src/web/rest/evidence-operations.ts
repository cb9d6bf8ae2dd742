// The operations with which a calling agent does the research itself. They need no model.
import { findSchema, readSchema, submitSchema } from '../../domain/guided.ts';
import { HOW_TO_CITE } from '../../report/evidence-text.ts';
import { defineOperation, type Operation } from './operation.ts';
import { withDownloads } from './present.ts';
import * as replies from './replies.ts';
import { FROM_URLS, ofRun, SAVING } from './run-operations.ts';

export const EVIDENCE_OPERATIONS: Operation[] = [
  defineOperation({
    id: 'findEvidence',
    method: 'POST',
    path: '/evidence',
    summary: 'Search, and get the best passages with ids to cite',
    description:
      'Start with query, and go on with runId. What earlier requests returned is left out, but an identical request gets the same reply.',
    body: replies.named('FindRequest', findSchema.extend({ from: findSchema.shape.from.describe(FROM_URLS) })),
    reply: replies.evidence,
    run: ({ body, app, caller }) => app.runs.guided.find(body, caller),
  }),
  defineOperation({
    id: 'readSource',
    method: 'POST',
    path: '/runs/{runId}/read',
    summary: 'Read a source of a findEvidence run, or any URL, with ids to cite',
    params: ofRun,
    body: replies.named('ReadRequest', readSchema.omit({ runId: true })),
    reply: replies.sourcePage,
    run: ({ params, body, app, caller }) => app.runs.guided.read({ ...params, ...body }, caller),
  }),
  defineOperation({
    id: 'submitReport',
    method: 'POST',
    path: '/runs/{runId}/report',
    summary: 'Have your report checked against the quotes that it cites, and stored',
    description: `${HOW_TO_CITE} With any fault the reply is still a 200, and nothing is published.`,
    params: ofRun,
    body: replies.named('SubmitRequest', submitSchema.omit({ runId: true }).extend(SAVING)),
    reply: replies.reviewedRun,
    run: async ({ params, body, app, caller, c }) =>
      withDownloads(await app.runs.guided.submit({ ...params, ...body }, caller), c),
  }),
];
