// What recall searches. All but the embeddings can be rebuilt from the pages and findings.
import { sql } from 'drizzle-orm';
import { bigint, bit, customType, index, integer, primaryKey, text, unique } from 'drizzle-orm/pg-core';
import { pages, termsVersion } from './pages.ts';
import { findings } from './runs.ts';
import { deepResearch } from './schema.ts';

const bytea = customType<{ data: Buffer }>({ dataType: () => 'bytea' });
const pageId = () =>
  integer('page_id')
    .notNull()
    .references(() => pages.id, { onDelete: 'cascade' });

export const passages = deepResearch.table(
  'passages',
  {
    id: integer('id').primaryKey().generatedByDefaultAsIdentity(),
    pageId: pageId(),
    start: integer('start_offset').notNull(),
    /** A copy, since cutting a span out of a large snapshot means decompressing all before it. */
    text: text('text').notNull(),
    /** Its terms and stems, and those of its title and headings, with spaces between. */
    terms: text('terms').notNull(),
  },
  (table) => [unique('passages_place').on(table.pageId, table.start)],
);

/** The index has one shelf for each owner, and one named '' for the public web. These are each shelf's totals. */
export const shelves = deepResearch.table('shelves', {
  shelf: text('shelf').primaryKey(),
  passages: integer('passages').notNull(),
  length: bigint('length', { mode: 'number' }).notNull(),
  termsVersion: termsVersion(),
});

export const terms = deepResearch.table(
  'terms',
  {
    term: text('term').notNull(),
    shelf: text('shelf').notNull(),
    /** How many passages hold the term. */
    passages: integer('passages').notNull(),
    /** The newest postings, packed. They move to `postings` when they fill a chunk. */
    recent: bytea('recent').notNull(),
  },
  (table) => [primaryKey({ columns: [table.term, table.shelf] })],
);

export const postings = deepResearch.table(
  'postings',
  {
    term: text('term').notNull(),
    shelf: text('shelf').notNull(),
    /** The chunk's passage ids are at most this, and above the previous chunk's. */
    upTo: integer('up_to').notNull(),
    packed: bytea('packed').notNull(),
  },
  (table) => [primaryKey({ columns: [table.term, table.shelf, table.upTo] })],
);

export const findingTerms = deepResearch.table(
  'finding_terms',
  {
    findingId: integer('finding_id')
      .primaryKey()
      .references(() => findings.id, { onDelete: 'cascade' }),
    terms: text('terms').array().notNull(),
    termsVersion: termsVersion(),
  },
  (table) => [index('finding_terms_terms').using('gin', table.terms)],
);

export const SKETCH_BITS = 768;

/** One model's vector for a finding or, without one, for the passage that starts there. */
export const embeddings = deepResearch.table(
  'embeddings',
  {
    model: text('model').notNull(),
    pageId: pageId(),
    start: integer('start_offset').notNull(),
    findingId: integer('finding_id').references(() => findings.id, { onDelete: 'cascade' }),
    /** Of the text that was embedded, so that no text is paid for twice. */
    textHash: text('text_hash').notNull(),
    /** The vector's signs, by which the nearest are found. */
    sketch: bit('sketch', { dimensions: SKETCH_BITS }).notNull(),
    /** The vector at one signed byte a dimension, by which they are re-ranked. */
    vector: bytea('vector').notNull(),
  },
  (table) => [
    unique('embeddings_subject').on(table.pageId, table.start, table.model, table.findingId).nullsNotDistinct(),
    index('embeddings_text').on(table.model, table.textHash),
    index('embeddings_finding').on(table.findingId).where(sql`${table.findingId} is not null`),
  ],
);
