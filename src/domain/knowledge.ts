import type { Page, Span, StoredPage } from './pages.ts';
import type { CallContext, SearchHit, SearchQuery } from './providers.ts';
import type { StoredFinding } from './run.ts';

/** Which pages a look-up may see: the public web, that and one owner's documents, or just these. */
export type Scope = { kind: 'public' } | { kind: 'owner'; owner: string } | { kind: 'pages'; pageIds: number[] };

export interface RecallQuery {
  text: string;
  scope: Scope;
  limit: number;
}

export interface RecalledPassage extends Span {
  pageId: number;
  url: string;
  title: string;
  fetchedAt: string;
  text: string;
  /** Higher is better. Comparable within one reply. */
  score: number;
}

/** What the research loop needs of the knowledge base. Every write is safe to repeat. */
export interface KnowledgeBase {
  /** Stores and indexes pages, and returns them in order. Unchanged text only moves `fetchedAt`. */
  savePages(pages: Page[], owner: string | null): Promise<StoredPage[]>;
  /** The newest public version of the URL, in any spelling, if it was fetched since then. */
  findPage(url: string, since: Date): Promise<StoredPage | undefined>;
  /** The newest stored version of this page, which may be the same one. */
  latestVersion(page: StoredPage): Promise<StoredPage>;
  getPages(ids: number[]): Promise<StoredPage[]>;

  /** The hits of the same or a near-identical query, with the same provider, mode and filters. */
  findSearch(provider: string, query: SearchQuery, since: Date): Promise<SearchHit[] | undefined>;
  saveSearch(provider: string, query: SearchQuery, hits: SearchHit[]): Promise<void>;

  /** Best first. Outside a `pages` scope, only each URL's newest version is searched. */
  recallPassages(query: RecallQuery, context: CallContext): Promise<RecalledPassage[]>;
  /**
   * Best first, each span once: findings on current pages fetched since then. Those of a private run are
   * returned only in its owner's scope.
   */
  recallFindings(query: RecallQuery, since: Date, context: CallContext): Promise<StoredFinding[]>;
  /** BM25's inverse document frequency of each term from `termsOf`, over all stored passages. */
  termWeights(terms: string[]): Promise<Map<string, number>>;
  /** Embeds what a run found on public pages. A failure is a warning. */
  embedFindings(runId: string, context: CallContext): Promise<void>;
}

/** What forgetting would delete. */
export interface ForgetPreview {
  /** Those that were asked for, and those that read or cite a page that goes. */
  runs: { runId: string; query: string }[];
  /** One entry for each stored version. */
  pages: { url: string; title: string }[];
  searches: number;
}
