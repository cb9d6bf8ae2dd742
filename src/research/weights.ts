// What a learning counts for when a report is made.

import { TIER_WEIGHTS } from '../checks/source-score.ts';
import type { Learning, Source } from '../domain/result.ts';

/** The weight of its source's tier, from 0 to 1. */
export const tierWeightOf = ({ sourceId }: Learning, sources: Source[]): number =>
  TIER_WEIGHTS[sources[sourceId - 1]?.tier ?? 'questionable'];

export const sourceRelevanceOf = ({ sourceId }: Learning, sources: Source[]): number =>
  sources[sourceId - 1]?.relevance ?? 0;

const weighedRelevanceOf = (learning: Learning, sources: Source[]): number =>
  sourceRelevanceOf(learning, sources) * tierWeightOf(learning, sources);

/** The learnings of most weighed relevance that fit in `room`, in their given order, and always one. */
export function bestThatFit(
  { learnings, sources }: { learnings: Learning[]; sources: Source[] },
  room: number,
  sizeOf: (learning: Learning) => number,
): Learning[] {
  const ranked = learnings.toSorted((a, b) => weighedRelevanceOf(b, sources) - weighedRelevanceOf(a, sources));
  let used = 0;
  const kept = new Set(
    ranked.filter((learning, at) => {
      used += sizeOf(learning);
      return used <= room || at === 0;
    }),
  );
  return learnings.filter((learning) => kept.has(learning));
}
