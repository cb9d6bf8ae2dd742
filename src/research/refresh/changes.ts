// Sets a refresh's learnings against the earlier run's. Pure.
import type { Span, StoredPage } from '../../domain/pages.ts';
import type { Learning, Source } from '../../domain/result.ts';
import type { Changes } from '../../report/changes.ts';
import { termsOf } from '../../text/terms.ts';
import { type Located, locate } from './diff.ts';
import type { Earlier } from './earlier.ts';
import type { Version } from './versions.ts';

/** A new quote replaces a lost one of the same page when their terms are this alike, from 0 to 1. */
const SAME_SUBJECT = 0.5;

export interface Learned {
  learnings: Learning[];
  sources: Source[];
}

/** Where an earlier quote is now. A retraction changes what it is worth, as a new heading changes what it means. */
export function fateOf({ old, page }: Version, quote: Span): (Located & { page: StoredPage }) | undefined {
  const found = page && locate(old, quote, page);
  if (!page || !found) return undefined;
  return { ...found, page, moved: found.moved || Boolean(page.paper?.retracted && !old.paper?.retracted) };
}

function likeness(a: Learning, b: Learning): number {
  if (a.quote === b.quote) return Number.POSITIVE_INFINITY;
  const [first, second] = [new Set(termsOf(a.quote)), new Set(termsOf(b.quote))];
  return [...first].filter((term) => second.has(term)).length / Math.sqrt(first.size * second.size || 1);
}

export const sourceOf = ({ sources }: Learned, { sourceId }: Learning): Source | undefined =>
  sources.find(({ id }) => id === sourceId);

export function changesSince(earlier: Earlier, versions: Version[], now: Learned, isCutShort: boolean): Changes {
  const versionOfOld = (was: Learning): Version | undefined =>
    versions.find(({ old }) => old.id === sourceOf(earlier, was)?.pageId);
  const versionOfNew = (learning: Learning): Version | undefined =>
    versions.find(({ page }) => page?.id === sourceOf(now, learning)?.pageId);
  const lost = earlier.learnings.filter((was) => {
    const version = versionOfOld(was);
    return (version && fateOf(version, was))?.moved !== false;
  });
  const noted = now.learnings.filter(({ reused }) => !reused);
  /** False for what is left of a broken quote, which had to be noted again. */
  const isNews = (learning: Learning): boolean => {
    const { old, page } = versionOfNew(learning) ?? {};
    return !old || !page || locate(page, learning, old)?.moved !== false;
  };
  const news = new Set(noted.filter(isNews));

  const candidates = lost.flatMap((was) =>
    noted
      .filter((learning) => versionOfNew(learning)?.page?.hash === (versionOfOld(was)?.page?.hash ?? null))
      .map((learning) => ({ was, learning, alike: likeness(was, learning) }))
      .filter(({ alike }) => alike >= SAME_SUBJECT),
  );
  candidates.sort((a, b) => Number(news.has(b.learning)) - Number(news.has(a.learning)) || b.alike - a.alike || 0);
  const changed: Changes['changed'] = [];
  for (const { was, learning } of candidates) {
    if (changed.some((pair) => pair.was === was || pair.learning === learning)) continue;
    const isRetracted = Boolean(sourceOf(now, learning)?.retracted && !sourceOf(earlier, was)?.retracted);
    changed.push({ was, learning, isRetracted });
  }

  return {
    since: earlier.run.createdAt,
    added: [...news].filter((learning) => !changed.some((pair) => pair.learning === learning)),
    changed: changed.sort((a, b) => a.learning.id - b.learning.id),
    removed: lost
      .filter((was) => !changed.some((pair) => pair.was === was))
      .map((was) => ({ learning: was, source: sourceOf(earlier, was) })),
    sourceCount: versions.length,
    unchecked: versions.filter(({ unchecked }) => unchecked).map(({ old }) => old),
    isCutShort,
  };
}
