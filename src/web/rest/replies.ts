// The shapes of the API's replies. The compiler holds the domain's types to them. They are open, since releases add fields.
import { z } from 'zod';
import { BUDGETS } from '../../domain/errors.ts';
import { requestSchema } from '../../domain/request.ts';
import { UNDER_WAY, WAITING } from '../../domain/result.ts';

/** The schemas that the OpenAPI document names, and so generated clients too. */
export const NAMED = z.registry<{ id: string }>();

export function named<Schema extends z.ZodType>(id: string, schema: Schema): Schema {
  NAMED.add(schema, { id });
  return schema;
}

const text = z.string();
const texts = z.array(text);
const whole = z.int();
const ids = z.array(whole);
const flag = z.boolean();
const moment = z.iso.datetime();
const dollars = z.number().nullable().describe('US dollars. Null when a price is unknown');
const span = { start: whole.describe("A UTF-16 offset into the stored page's text"), end: whole };
const access = { visibility: z.enum(['team', 'private']), yours: flag.describe('Only its owner can control a run') };

const status = named(
  'RunStatus',
  z.enum([...UNDER_WAY, ...WAITING, 'paused', 'completed', 'partial', 'no-evidence', 'failed', 'cancelled']),
);
const notice = named(
  'Notice',
  z.object({
    code: text.describe('Match on this, not on the message'),
    message: text,
    budget: z.enum(BUDGETS).optional().describe('Of an error with budget-reached: the option to raise'),
  }),
);
const warnings = z.array(notice);

export const refusal = named('Refusal', z.object({ error: notice }));

const usage = named(
  'Usage',
  z.object({
    modelCalls: whole,
    inputTokens: whole,
    cachedTokens: whole,
    outputTokens: whole,
    reasoningTokens: whole,
    totalTokens: whole,
    searches: whole,
    pagesFetched: whole,
    pagesReused: whole,
    costUsd: dollars,
    costBreakdown: z.array(z.object({ provider: text, item: text, quantity: z.number(), usd: dollars })),
  }),
);

const location = named(
  'Location',
  z.union([
    z.object({ page: whole }),
    z.object({ line: whole }),
    z.object({ sheet: text, row: whole.optional() }),
    z.object({ slide: whole }),
  ]),
).nullable();

const learnings = z.array(
  named(
    'Learning',
    z.object({
      id: whole,
      claim: text,
      quote: text,
      context: text,
      sourceId: whole,
      location,
      corroboratedBy: ids,
      support: z.enum(['verbatim', 'matched', 'judged']),
      confidence: z.enum(['high', 'medium', 'low']),
      reused: flag,
      ...span,
    }),
  ),
);

const paper = z.object({
  authors: texts,
  doi: text.nullable(),
  venue: text.nullable(),
  retracted: flag,
  abstractOnly: flag,
});

const cited = { url: text, title: text, publishedAt: text.nullable() };

const source = named(
  'Source',
  paper.extend({
    id: whole,
    ...cited,
    fetchedAt: moment,
    relevance: z.number(),
    score: z.number(),
    tier: z.enum(['authoritative', 'reputable', 'neutral', 'questionable']),
    pageId: whole.nullable().describe("The stored page. Null for a hosted answer's citations"),
    partial: flag,
    transcribed: flag,
  }),
);

const subQuestion = z.object({ id: whole, text, status: z.enum(['open', 'partial', 'answered']) });

const cell = z.object({
  value: text.nullable(),
  status: z.enum(['found', 'not-found', 'conflict', 'not-researched']),
  learningIds: ids,
  sides: z.array(z.object({ value: text, learningIds: ids })).optional(),
});

const table = named(
  'Table',
  z.object({ columns: texts, rows: z.array(z.object({ name: text, cells: z.array(cell) })) }),
);

/** A program on the same database may have used a provider of its own, which is on no list of choices. */
const request = z.object({
  ...requestSchema.shape,
  backend: text,
  search: texts,
  attachments: z.array(z.object({ name: text })),
});

export const run = named(
  'Run',
  z.object({
    runId: text,
    parentRunId: text.nullable(),
    query: text,
    createdAt: moment,
    status,
    error: notice.nullable().describe('Why it stopped early'),
    report: text.describe('Markdown with footnotes. Empty until there is one'),
    plan: z.object({ questions: z.array(subQuestion.extend({ learningIds: ids })), deliverables: texts }).nullable(),
    estimate: z
      .object({ searches: whole, pages: whole, tokens: whole, costUsd: dollars, credits: z.number() })
      .optional()
      .describe('With needs-approval: the most that it should take'),
    questions: texts.describe('With needs-answers: the clarifying questions'),
    learnings,
    sources: z.array(source),
    visitedUrls: texts,
    relatedQuestions: texts,
    changes: z.object({ added: learnings, changed: learnings, removed: learnings }).optional().describe('Of a refresh'),
    table: table.optional(),
    data: z.unknown().optional().describe("Fits the request's schema"),
    basis: z.record(text, ids).optional().describe('The learnings behind each value of data, by its JSON Pointer'),
    finishReason: text.nullable(),
    thinking: text.nullable(),
    searchSuggestions: text.optional().describe("Google's HTML, to be shown unmodified with a grounded answer"),
    request,
    models: texts,
    files: texts.describe('Where to download each of the formats that the request named'),
    warnings,
    usage,
    ...access,
  }),
);

export const accepted = named('Accepted', z.object({ runId: text, status, warnings }));

const runSummary = named(
  'RunSummary',
  z.object({
    runId: text,
    parentRunId: text.nullable(),
    query: text,
    kind: z.enum(['research', 'ask', 'guided', 'hosted', 'synthesize', 'refresh']),
    status,
    createdAt: moment,
    owner: text,
    costUsd: dollars.describe("US dollars. Null when it is unknown, or a teammate's"),
    ...access,
  }),
);

export const runList = named('RunList', z.object({ runs: z.array(runSummary) }));

export const forgotten = named(
  'Forgotten',
  z.object({ runIds: texts, pages: whole.describe('How many stored pages went') }),
);

const search = z.object({
  path: text.describe('2.1 is the first search that 2 prompted'),
  query: text,
  goal: text,
  questionId: whole.optional(),
  status: z.enum(['pending', 'done', 'failed', 'skipped']),
  error: notice.nullable(),
  claims: texts,
});

export const progress = named(
  'Progress',
  z.object({
    status,
    phase: z.enum(['planning', 'researching', 'outlining', 'writing', 'checking']).nullable(),
    message: text.describe('The whole in one line, for a person'),
    plan: z.object({ questions: z.array(subQuestion) }).nullable(),
    nodes: z.array(search).describe('Its searches'),
    waits: z.array(z.object({ on: text, until: moment, reason: text })).describe('Whom it is waiting for'),
    usage,
    ...access,
  }),
);

const passages = z.array(
  named(
    'Passage',
    z.object({
      sourceId: whole,
      ...cited,
      location,
      context: text,
      text: text.describe('Each sentence follows the id to cite it by, such as [S12]'),
    }),
  ),
);

export const evidence = named(
  'Evidence',
  z.object({
    runId: text,
    status,
    passages,
    unmatched: texts.describe("The searches' words that none of the passages found holds"),
    returnedEarlier: texts.describe("The ids of a search's best match, where an earlier request returned it"),
    unread: texts.describe("The run's documents of which nothing has been returned yet"),
    warnings,
  }),
);

export const sourcePage = named('SourcePage', z.object({ runId: text, passages, page: whole, pageCount: whole }));

const objections = z.array(named('Objection', z.object({ text, reason: text, quote: text })));

export const reviewedRun = named('ReviewedRun', run.extend({ faults: objections, doubts: objections }));

const claim = z.object({
  text,
  url: text,
  verdict: z.enum(['supported', 'likely', 'contradicted', 'not-found', 'unreachable']),
  quote: text.nullable(),
  reason: text,
});

export const audit = named('Audit', z.object({ claims: z.array(claim), warnings, usage }));

export const added = named('Added', z.object({ added: whole, unchanged: whole, failed: whole, warnings }));

const match = z.object({
  kind: z.enum(['finding', 'passage']),
  text,
  url: text,
  title: text,
  fetchedAt: moment,
  pageId: whole,
  ...span,
});

export const matches = named('Matches', z.object({ matches: z.array(match), warnings }));

export const storedPage = named(
  'StoredPage',
  z.object({
    id: whole,
    ...cited,
    text,
    format: z.enum(['markdown', 'text', 'code', 'pdf', 'transcription', 'sheets', 'csv', 'slides']),
    partial: flag.describe('Only its start was read'),
    paper: paper.optional(),
    hash: text,
    fetchedAt: moment,
    owner: text.nullable().describe('Null for the public web'),
  }),
);

const changeCounts = z.object({ added: whole, changed: whole, removed: whole });
const check = z.object({
  at: moment,
  runId: text.nullable(),
  status,
  problem: notice.nullable(),
  changes: changeCounts,
});

export const watch = named(
  'Watch',
  z.object({
    watchId: text,
    runId: text.describe('The last complete run, which the next refresh is compared with'),
    query: text.nullable(),
    owner: text,
    every: text,
    webhook: text.nullable(),
    createdAt: moment,
    nextCheckAt: moment,
    lastCheck: check.nullable(),
    lastChange: check.extend({ quotes: z.array(z.object({ kind: changeCounts.keyof(), quote: text })) }).nullable(),
    delivery: z
      .object({ state: z.enum(['pending', 'delivered', 'failed']), attempts: whole, error: notice.nullable() })
      .nullable(),
    warnings,
  }),
);

export const watchList = named('WatchList', z.object({ watches: z.array(watch) }));

export const stoppedWatch = named('StoppedWatch', z.object({ watchId: text }));
