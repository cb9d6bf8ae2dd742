// Work whose time and memory depend on a caller's text. A server does it in other processes, so that it stalls nobody.
import type { Span, StoredPage } from './domain/pages.ts';
import { exportReport } from './operations/export.ts';
import { VERIFY_JOBS } from './operations/verify-jobs.ts';
import type { Draft } from './research/write/draft.ts';
import type { Viewer } from './web/pages/layout.ts';

export const JOBS = {
  ...VERIFY_JOBS,
  exportReport,
  parseDraft: async (markdown: string, letter: string): Promise<Draft> =>
    (await import('./research/write/draft.ts')).parseDraft(markdown, letter),
  reportArticle: async (report: string, links: Record<string, string>): Promise<string> =>
    (await import('./web/pages/article.ts')).reportArticle(report, links),
  sourcePage: async (viewer: Viewer, page: StoredPage, quote: Span, cited?: Cited): Promise<string> =>
    String(await (await import('./web/pages/source.ts')).sourcePage(viewer, page, quote, cited)),
};

type Cited = Parameters<typeof import('./web/pages/source.ts').sourcePage>[3];
