import { sql } from 'drizzle-orm';
import { bigint, boolean, index, integer, jsonb, text, unique, uuid } from 'drizzle-orm/pg-core';
import type { Notice } from '../src/domain/errors.ts';
import type { RunStatus } from '../src/domain/result.ts';
import type { Delivery, WatchCheck } from '../src/domain/watch.ts';
import { runs } from './runs.ts';
import { deepResearch, moment } from './schema.ts';

/** The queue's schedulers are made from these rows, so a backup needs nothing of the queue. */
export const watches = deepResearch.table(
  'watches',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    /** The run that it began with, which may have been forgotten for its age. */
    firstRunId: uuid('first_run_id').notNull(),
    /** The last complete run. */
    runId: uuid('run_id')
      .notNull()
      .references(() => runs.id, { onDelete: 'cascade' }),
    owner: text('owner').notNull(),
    /** It was made over HTTP, so its refreshes read no file of the server's. */
    remote: boolean('remote').notNull(),
    everyMs: bigint('every_ms', { mode: 'number' }).notNull(),
    webhook: text('webhook'),
    queue: text('queue').notNull(),
    createdAt: moment('created_at').notNull().defaultNow(),
  },
  (table) => [unique('watches_of_run').on(table.owner, table.firstRunId), index('watches_by_run').on(table.runId)],
);

export const watchChecks = deepResearch.table(
  'watch_checks',
  {
    /** Made from the watch and the period. Its run has the same. */
    id: uuid('id').primaryKey(),
    watchId: uuid('watch_id')
      .notNull()
      .references(() => watches.id, { onDelete: 'cascade' }),
    /** Null if the refresh could not start. */
    runId: uuid('run_id').references(() => runs.id, { onDelete: 'cascade' }),
    /** Null until its run has ended. */
    status: text('status').$type<RunStatus>(),
    problem: jsonb('problem').$type<Notice>(),
    changes: jsonb('changes').$type<WatchCheck['changes']>(),
    /** Null when the webhook is owed nothing. */
    delivery: text('delivery').$type<Delivery['state']>(),
    attempts: integer('attempts').notNull().default(0),
    deliveryError: jsonb('delivery_error').$type<Notice>(),
    deliverAt: moment('deliver_at').notNull().defaultNow(),
    createdAt: moment('created_at').notNull().defaultNow(),
  },
  (table) => [
    index('watch_checks_by_watch').on(table.watchId, table.createdAt),
    index('watch_checks_by_run').on(table.runId),
    index('watch_checks_open').on(table.watchId).where(sql`${table.status} IS NULL OR ${table.delivery} = 'pending'`),
  ],
);
