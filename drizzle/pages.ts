import { sql } from 'drizzle-orm';
import { boolean, index, integer, jsonb, text, unique } from 'drizzle-orm/pg-core';
import type { TextFormat } from '../src/domain/pages.ts';
import type { Paper } from '../src/domain/papers.ts';
import type { SearchHit, SearchQuery } from '../src/domain/providers.ts';
import { deepResearch, moment } from './schema.ts';

/** Immutable texts, keyed by their hash. */
export const snapshots = deepResearch.table('snapshots', {
  hash: text('hash').primaryKey(),
  text: text('text').notNull(),
});

/** One version of one URL. `owner` is null for the public web. */
export const pages = deepResearch.table(
  'pages',
  {
    id: integer('id').primaryKey().generatedByDefaultAsIdentity(),
    url: text('url').notNull(),
    urlHash: text('url_hash').notNull(),
    owner: text('owner'),
    hash: text('hash')
      .notNull()
      .references(() => snapshots.hash),
    title: text('title').notNull(),
    format: text('format').$type<TextFormat>().notNull(),
    partial: boolean('partial').notNull(),
    publishedAt: moment('published_at'),
    /** Null unless the page is a scholarly paper. */
    paper: jsonb('paper').$type<Paper>(),
    fetchedAt: moment('fetched_at').notNull().defaultNow(),
    /** Whether this is the URL's newest version. */
    current: boolean('current').notNull().default(true),
    /** A hash of the file's bytes, so that an unchanged file is not parsed again. */
    fingerprint: text('fingerprint'),
    /** It was stored with `add`, so it outlives the runs that read it. */
    kept: boolean('kept').notNull().default(false),
    /** All its passages are in the index. */
    indexed: boolean('indexed').notNull().default(false),
  },
  (table) => [
    unique('pages_version').on(table.urlHash, table.owner, table.hash).nullsNotDistinct(),
    index('pages_hash').on(table.hash),
    index('pages_fingerprint').on(table.fingerprint),
    index('pages_unindexed').on(table.id).where(sql`not ${table.indexed}`),
  ],
);

export type SearchSettings = Pick<SearchQuery, 'mode' | 'filters'>;

/** The `TERMS_VERSION` under which a row was made. Release 0.1.0 counts as 0. */
export const termsVersion = () => integer('terms_version').notNull().default(0);

export const searches = deepResearch.table(
  'searches',
  {
    /** A hash of the provider, the query's identity and the settings. */
    key: text('key').primaryKey(),
    provider: text('provider').notNull(),
    query: text('query').notNull(),
    /** Kept so that the key can be made anew. Null where they are not known, and then no query matches the key. */
    settings: jsonb('settings').$type<SearchSettings>(),
    termsVersion: termsVersion(),
    /** How many hits were asked for. */
    hitLimit: integer('hit_limit').notNull(),
    hits: jsonb('hits').$type<SearchHit[]>().notNull(),
    searchedAt: moment('searched_at').notNull().defaultNow(),
  },
  (table) => [index('searches_terms_version').on(table.termsVersion)],
);
