import { crossReference } from '../checks/corroboration.ts';
import { sourceScore } from '../checks/source-score.ts';
import type { Span, StoredPage } from '../domain/pages.ts';
import type { Learning, Outcome, Source } from '../domain/result.ts';
import type { RunRecord } from '../domain/run.ts';
import { locationOf } from '../text/location.ts';
import { splitSentences } from '../text/sentences.ts';
import type { Evidence } from './analyst.ts';

export interface WeighedEvidence extends Evidence {
  visitedUrls: string[];
  disagreements: [number, number][];
  /** The stored finding behind each learning, in the learnings' order. */
  findingIds: number[];
}

const isCode = ({ text, format }: StoredPage, span: Span): boolean =>
  splitSentences(text, format, span).every(({ kind }) => kind === 'code');

/** Most relevant first. Copies of one text are one source, under the address with the best score. */
function rankSources(record: RunRecord, pages: Map<number, StoredPage>, now: Date): Map<string, Source> {
  const byText = new Map<string, Omit<Source, 'id'>>();
  for (const { pageId, relevance, baseScore } of record.sources) {
    const page = pages.get(pageId);
    if (!page) continue;
    const { url, title, publishedAt, fetchedAt, partial } = page;
    const source = {
      ...{ url, title, publishedAt, fetchedAt, relevance, ...sourceScore(baseScore, publishedAt, now) },
      ...{ pageId, partial, transcribed: page.format === 'transcription' },
    };
    const copy = byText.get(page.hash) ?? source;
    const best = copy.score >= source.score ? copy : source;
    byText.set(page.hash, { ...best, relevance: Number(Math.max(relevance, copy.relevance).toFixed(3)) });
  }
  const ranked = [...byText].sort(([, a], [, b]) => b.relevance - a.relevance);
  return new Map(ranked.map(([hash, source], at) => [hash, { id: at + 1, ...source }]));
}

/** A run's stored findings as results show them: merged, numbered and cross-referenced, with their quotes. */
export function weighEvidence(record: RunRecord, storedPages: StoredPage[], now: Date): WeighedEvidence {
  const pages = new Map(storedPages.map((page) => [page.id, page]));
  const sources = rankSources(record, pages, now);
  const items = record.findings
    .toSorted((a, b) => a.nodePath.localeCompare(b.nodePath, 'en', { numeric: true }) || a.id - b.id)
    .flatMap((finding) => {
      const page = pages.get(finding.pageId);
      const source = page && sources.get(page.hash);
      if (!page || !source) return [];
      const quote = page.text.slice(finding.start, finding.end);
      return { ...finding, quote, page, source, url: source.url, hash: page.hash, tier: source.tier };
    });

  const { duplicateOf, corroboratedBy, confidence, disagreements } = crossReference(items);
  const kept = items.filter(({ id }) => !duplicateOf.has(id));
  const numbers = new Map(kept.map(({ id }, at) => [id, at + 1]));
  const learnings = kept.map(
    ({ id, claim, quote, context, source, page, support, reused, start, end }, at): Learning => ({
      id: at + 1,
      claim,
      quote,
      context,
      sourceId: source.id,
      location: locationOf(page, { start, end }),
      corroboratedBy: (corroboratedBy.get(id) ?? []).flatMap((other) => numbers.get(other) ?? []),
      support,
      confidence: confidence.get(id) ?? 'low',
      reused,
      start,
      end,
    }),
  );
  return {
    learnings,
    sources: [...sources.values()],
    visitedUrls: [...new Set(record.sources.flatMap(({ pageId }) => pages.get(pageId)?.url ?? []))],
    codeIds: new Set(kept.flatMap((item, at) => (isCode(item.page, item) ? at + 1 : []))),
    findingIds: kept.map(({ id }) => id),
    disagreements: disagreements.flatMap(([first, second]): [number, number][] => {
      const [a, b] = [numbers.get(first), numbers.get(second)];
      return a && b ? [[a, b]] : [];
    }),
  };
}

/** The evidence fields of a result, also for a run that has not finished. */
export function presentEvidence(
  record: RunRecord,
  pages: StoredPage[],
  now: Date,
): Pick<Outcome, 'learnings' | 'sources' | 'visitedUrls'> {
  const { learnings, sources, visitedUrls } = weighEvidence(record, pages, now);
  return { learnings, sources, visitedUrls };
}
