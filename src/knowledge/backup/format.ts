// A backup is gzipped lines of JSON: a header, each table's name followed by its rows, and a footer.

import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getTableName } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';
import { z } from 'zod';
import { pages, searches, snapshots } from '../../../drizzle/pages.ts';
import { embeddings } from '../../../drizzle/recall.ts';
import { findings, nodes, runDocuments, runSources, runs, spends, steps } from '../../../drizzle/runs.ts';
import { watchChecks, watches } from '../../../drizzle/watches.ts';
import { messageOf, ResearchError, usageError } from '../../domain/errors.ts';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../domain/package-info.ts';

export const FORMAT = `${PACKAGE_NAME} backup`;
/** Raise it when an older release could no longer restore what this one writes. */
export const FORMAT_VERSION = 2;

/** Each after those that it refers to. The text index is rebuilt instead, so that it fits the release that restores. */
const TABLES = [
  snapshots,
  pages,
  searches,
  runs,
  runDocuments,
  nodes,
  findings,
  runSources,
  steps,
  spends,
  embeddings,
  watches,
  watchChecks,
];
export const BACKED_UP = new Map<string, PgTable>(TABLES.map((table) => [getTableName(table), table]));

/** How many rows of each table. */
export type RowCounts = Record<string, number>;

const headerSchema = z.object({ format: z.literal(FORMAT), version: z.number(), createdAt: z.string() });
const entrySchema = z.union([
  z.strictObject({ table: z.string(), columns: z.array(z.string()) }),
  z.strictObject({ rows: z.record(z.string(), z.number()) }),
]);

export type Header = z.output<typeof headerSchema>;
export type Entry = Header | { table: string; columns: string[] } | { row: unknown[]; size: number };

const refusal = (file: string, problem: string): ResearchError =>
  usageError(`${file} ${problem} Nothing was restored.`, 'bad-backup');

export const tooNew = (file: string): ResearchError =>
  refusal(file, `was made by a newer ${PACKAGE_NAME} than ${PACKAGE_VERSION}. Upgrade this copy, and try again.`);

export const damaged = (file: string, reason: string): ResearchError =>
  refusal(file, `is cut short or damaged (${reason}). Copy it again, or make a new backup.`);

const notABackup = (file: string): ResearchError =>
  refusal(file, 'is not a backup. Give the file as `deep-research backup` wrote it, still compressed.');

/** Splits at line feeds only: `readline` may also split at U+2028, which JSON strings can hold. */
async function* linesOf(file: string): AsyncGenerator<string> {
  // The pipeline's errors reach the loop below through its last stream.
  const text = pipeline(createReadStream(file), createGunzip(), () => {}).setEncoding('utf8');
  let rest = '';
  for await (const chunk of text as AsyncIterable<string>) {
    const [first, ...others] = chunk.split('\n');
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? '';
    yield* lines;
  }
  if (rest) yield rest;
}

function headerOf(line: string, file: string): Header {
  const header = headerSchema.safeParse(line.startsWith('{') && JSON.parse(line));
  if (!header.success) throw notABackup(file);
  if (header.data.version > FORMAT_VERSION) throw tooNew(file);
  return header.data;
}

async function* entriesOf(file: string): AsyncGenerator<Entry> {
  const counts: RowCounts = {};
  let header: Header | undefined;
  let table: string | undefined;
  let footer: RowCounts | undefined;
  for await (const line of linesOf(file)) {
    if (footer) throw damaged(file, 'it goes on after its last line');
    if (!header) {
      header = headerOf(line, file);
      yield header;
    } else if (table && line.startsWith('[')) {
      (counts[table] as number)++;
      yield { row: JSON.parse(line), size: line.length };
    } else {
      const entry = entrySchema.safeParse(JSON.parse(line)).data;
      if (!entry) throw damaged(file, 'a line is neither a table nor a row');
      if ('rows' in entry) footer = entry.rows;
      else {
        table = entry.table;
        counts[table] = 0;
        yield entry;
      }
    }
  }
  if (JSON.stringify(footer) !== JSON.stringify(counts)) throw damaged(file, 'rows are missing');
}

/** The entries in order. It ends without an error only if the whole file is sound. */
export async function* readBackup(file: string): AsyncGenerator<Entry> {
  try {
    yield* entriesOf(file);
  } catch (error) {
    if (error instanceof ResearchError) throw error;
    if ((error as NodeJS.ErrnoException).syscall) throw refusal(file, `cannot be read (${messageOf(error)}).`);
    throw messageOf(error) === 'incorrect header check' ? notABackup(file) : damaged(file, messageOf(error));
  }
}
