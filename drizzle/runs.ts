import { sql } from 'drizzle-orm';
import { boolean, doublePrecision, index, integer, jsonb, primaryKey, text, unique, uuid } from 'drizzle-orm/pg-core';
import type { Notice } from '../src/domain/errors.ts';
import type { Image } from '../src/domain/pages.ts';
import type { Plan } from '../src/domain/plan.ts';
import type { Wait } from '../src/domain/providers.ts';
import type { ResolvedRequest, Task } from '../src/domain/request.ts';
import type { Outcome, RunStatus, Support } from '../src/domain/result.ts';
import type { Phase, StoredSearch } from '../src/domain/run.ts';
import type { Spend } from '../src/domain/usage.ts';
import { pages } from './pages.ts';
import { deepResearch, moment } from './schema.ts';

export const runs = deepResearch.table(
  'runs',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    query: text('query').notNull(),
    task: jsonb('task').$type<Task>().notNull(),
    request: jsonb('request').$type<ResolvedRequest>().notNull(),
    /** Equal for "the same request". */
    fingerprint: text('fingerprint').notNull(),
    owner: text('owner').notNull(),
    /** Its owner's alone, by the rule in `src/domain/privacy.ts`. */
    private: boolean('private').notNull(),
    /** False until that rule has been applied to a run that an older release stored. */
    vetted: boolean('vetted').notNull().default(false),
    status: text('status').$type<RunStatus>().notNull(),
    phase: text('phase').$type<Phase>(),
    plan: jsonb('plan').$type<Plan>(),
    /** Pictures for a hosted answer, which takes them as they are. */
    images: jsonb('images').$type<Image[]>().notNull().default([]),
    /** For a run that searches the knowledge base: the state of the pages that it saw. */
    knowledgeVersion: text('knowledge_version'),
    queue: text('queue').notNull().default(''),
    /** Goes up each time the run is queued. A job with an older number does nothing. */
    ticket: integer('ticket').notNull().default(0),
    /** Goes up at each pickup, and when the run is taken away. A write under an older number is refused. */
    lease: integer('lease').notNull().default(0),
    /** The process that last picked it up. */
    workerId: uuid('worker_id'),
    /** Workers that died holding it since it last stored a step. */
    crashes: integer('crashes').notNull().default(0),
    /** While a run is continued, this is still its earlier report. */
    outcome: jsonb('outcome').$type<Outcome>(),
    warnings: jsonb('warnings').$type<Notice[]>().notNull().default([]),
    /** Whom its calls were last waiting for. Those that are past mean nothing. */
    waits: jsonb('waits').$type<Wait[]>().notNull().default([]),
    createdAt: moment('created_at').notNull().defaultNow(),
    updatedAt: moment('updated_at').notNull().defaultNow(),
  },
  (table) => [
    index('runs_fingerprint').on(table.fingerprint),
    index('runs_created_at').on(table.createdAt),
    index('runs_unvetted').on(table.id).where(sql`not ${table.vetted}`),
    index('runs_active').on(table.queue).where(sql`${table.status} IN ('queued', 'running')`),
  ],
);

const runId = () =>
  uuid('run_id')
    .notNull()
    .references(() => runs.id, { onDelete: 'cascade' });
const pageId = () =>
  integer('page_id')
    .notNull()
    .references(() => pages.id, { onDelete: 'cascade' });
const serialId = () => integer('id').primaryKey().generatedByDefaultAsIdentity();

export const runDocuments = deepResearch.table('run_documents', { runId: runId(), pageId: pageId() }, (table) => [
  primaryKey({ columns: [table.runId, table.pageId] }),
  index('run_documents_by_page').on(table.pageId),
]);

export const nodes = deepResearch.table(
  'nodes',
  {
    id: serialId(),
    runId: runId(),
    path: text('path').notNull(),
    query: text('query').notNull(),
    goal: text('goal').notNull(),
    reach: text('reach').$type<StoredSearch['reach']>().notNull(),
    passages: jsonb('passages').$type<StoredSearch['passages']>(),
    questionId: integer('question_id'),
    repaired: integer('repaired').notNull().default(0),
    status: text('status').$type<StoredSearch['status']>().notNull().default('pending'),
    error: jsonb('error').$type<Notice>(),
  },
  (table) => [unique('nodes_path').on(table.runId, table.path)],
);

export const findings = deepResearch.table(
  'findings',
  {
    id: serialId(),
    runId: runId(),
    nodePath: text('node_path').notNull(),
    pageId: pageId(),
    /** UTF-16 offsets into the page's snapshot. */
    start: integer('start_offset').notNull(),
    end: integer('end_offset').notNull(),
    claim: text('claim').notNull(),
    context: text('context').notNull(),
    support: text('support').$type<Support>().notNull(),
    reused: boolean('reused').notNull(),
  },
  (table) => [
    unique('findings_span').on(table.runId, table.pageId, table.start, table.end),
    index('findings_page').on(table.pageId),
  ],
);

export const runSources = deepResearch.table(
  'run_sources',
  {
    id: serialId(),
    runId: runId(),
    pageId: pageId(),
    relevance: doublePrecision('relevance').notNull(),
    baseScore: doublePrecision('base_score').notNull(),
  },
  (table) => [unique('run_sources_page').on(table.runId, table.pageId), index('run_sources_by_page').on(table.pageId)],
);

/** Results of the steps outside the tree: the plan, the outline, each section. */
export const steps = deepResearch.table(
  'steps',
  { runId: runId(), key: text('key').notNull(), value: jsonb('value').notNull() },
  (table) => [primaryKey({ columns: [table.runId, table.key] })],
);

export const spends = deepResearch.table(
  'spends',
  { id: uuid('id').primaryKey(), runId: runId(), entry: jsonb('entry').$type<Spend>().notNull() },
  (table) => [index('spends_run').on(table.runId)],
);

/** A process that listens on a queue says so here every few seconds. */
export const workers = deepResearch.table('workers', {
  id: uuid('id').primaryKey(),
  queue: text('queue').notNull(),
  host: text('host').notNull(),
  pid: integer('pid').notNull(),
  seenAt: moment('seen_at').notNull().defaultNow(),
});

/** When each provider that asked one process to wait may be called again, by any. */
export const providerWaits = deepResearch.table('provider_waits', {
  key: text('key').primaryKey(),
  until: moment('until').notNull(),
});

/** Who is fetching a page or a search, so that others wait for it rather than pay for it too. */
export const locks = deepResearch.table('locks', {
  key: text('key').primaryKey(),
  holder: uuid('holder').notNull(),
  /** A live holder keeps moving this on. */
  until: moment('until').notNull(),
});
