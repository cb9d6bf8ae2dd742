import { type Database, retryOnDisconnect } from '../database/connect.ts';
import type { KnowledgeBase, Scope } from '../domain/knowledge.ts';
import type { StoredPage } from '../domain/pages.ts';
import type { CallContext, Embedder } from '../domain/providers.ts';
import { savePublicPages } from './group-save.ts';
import {
  findFiles,
  findPage,
  finishIndexing,
  getPages,
  keepPages,
  latestVersion,
  type NewPage,
  type StoredFile,
  savePages,
  versionOf,
} from './pages.ts';
import { createRecall } from './recall.ts';
import { findSearch, saveSearch } from './searches.ts';
import { embedFindings, embedPages } from './vectors/embedding.ts';

/** The knowledge base, with what storing documents and reusing runs need beyond the research loop. */
export interface KnowledgeStore extends KnowledgeBase {
  savePages(pages: NewPage[], owner: string | null): Promise<StoredPage[]>;
  /** The owner's current pages that were made from files with these fingerprints, at any URL. */
  findFiles(fingerprints: string[], owner: string): Promise<StoredFile[]>;
  /** Marks pages as added on purpose: forgetting a run that read them leaves them. */
  keepPages(ids: number[]): Promise<void>;
  /** Embeds their passages. This is the only way that private text reaches the embedder. A failure is a warning. */
  embedPages(ids: number[], context: CallContext): Promise<void>;
  /** Changes when the pages in this scope do. */
  version(scope: Scope): Promise<string>;
}

export function createKnowledgeBase(database: Database, embedder: Embedder | null): KnowledgeStore {
  const { db } = database;
  return {
    ...createRecall(database, embedder),
    savePages: (pages, owner) =>
      owner === null ? savePublicPages(database, pages) : retryOnDisconnect(() => savePages(db, pages, owner)),
    findPage: (url, since) => retryOnDisconnect(() => findPage(db, url, since)),
    latestVersion: (page) => retryOnDisconnect(() => latestVersion(db, page)),
    getPages: (ids) => retryOnDisconnect(() => getPages(db, ids)),
    findFiles: (fingerprints, owner) =>
      retryOnDisconnect(() => finishIndexing(db).then(() => findFiles(db, fingerprints, owner))),
    keepPages: (ids) => retryOnDisconnect(() => keepPages(db, ids)),
    version: (scope) => retryOnDisconnect(() => versionOf(db, scope)),
    findSearch: (provider, query, since) => retryOnDisconnect(() => findSearch(db, provider, query, since)),
    saveSearch: (provider, query, hits) => retryOnDisconnect(() => saveSearch(db, provider, query, hits)),

    async embedFindings(runId, context) {
      if (embedder) await embedFindings(database, embedder, runId, context);
    },
    async embedPages(ids, context) {
      if (embedder) return embedPages(database, embedder, ids, context);
      context.warn({
        code: 'embedding-failed',
        message:
          'Nothing was embedded, since no embedding model is set up. Give a back end its key, or set EMBEDDING_MODEL, and add the documents again.',
      });
    },
  };
}
