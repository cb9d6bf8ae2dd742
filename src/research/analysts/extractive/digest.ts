// The evidence digest: the best quotes first, then the rest under the headings that they stand under, in reading order.
import type { RequestOptions } from '../../../domain/request.ts';
import type { Learning } from '../../../domain/result.ts';
import { sum } from '../../../domain/usage.ts';
import { statedClaim } from '../../../report/compose.ts';
import { codeBlock, inert, markers } from '../../../report/inline.ts';
import { termsOf } from '../../../text/terms.ts';
import { plainText } from '../../../text/text.ts';
import type { Evidence, Outline } from '../../analyst.ts';
import { sourceRelevanceOf, tierWeightOf } from '../../weights.ts';
import type { Question } from './question.ts';
import { bearingOf, standsAlone } from './quotes.ts';

const SIZES = {
  answer: { words: 0, sections: 0 },
  brief: { words: 300, sections: 3 },
  standard: { words: 1200, sections: 7 },
  long: { words: 8000, sections: 30 },
};
const SUMMARY_QUOTES = 3;
const LEAST_SHARE_OF_BEST = 0.3;
/** The most relevant pages keep their best quote, however few of the question's words it has. */
const PAGES_ALWAYS_HEARD = 4;
/** A quote on one part of the question, such as one of two things compared, counts for this much. */
const PART_CREDIT = 0.6;
/** A term that the summary has already counts for this much in the choice of its next quote. */
const REPEAT_CREDIT = 0.35;
/** So does a quote that makes sense only in its place. */
const LEANING_CREDIT = 0.5;
/** Small, so that a tier settles close calls and never puts a mention before the answer. */
const TIER_SAY = 0.2;

type Weighed = { learning: Learning; worth: number };

const placeOf = ({ context }: Learning): string[] => (context.split('\n')[0] ?? '').split(' > ');
const withoutNumbering = (heading: string): string => heading.replace(/^(?:Chapter |[A-Z]\.)?\d+(?:\.\d+)*\.\s+/, '');
const topicOf = (learning: Learning): string => withoutNumbering(placeOf(learning).at(-1) ?? '');

const overlap = (a: Learning, b: Learning): boolean =>
  (a.sourceId === b.sourceId && a.start < b.end && b.start < a.end) ||
  a.quote.includes(b.quote) ||
  b.quote.includes(a.quote);

/** Best first, without the weak ones and those that repeat part of a better one. */
function rankQuotes({ learnings, sources }: Evidence, question: Question, leastShare: number): Weighed[] {
  const parts = question.parts();
  const weighed = learnings
    .map((learning) => {
      const bearingOn = bearingOf(learning.quote, placeOf(learning));
      const bearing = Math.max(bearingOn(question), ...parts.map((part) => PART_CREDIT * bearingOn(part)));
      const trust = 1 - TIER_SAY + TIER_SAY * tierWeightOf(learning, sources);
      // The last hop of a chain may share no word with the question, and counts by its page.
      return { learning, worth: (0.15 + bearing) * Math.sqrt(sourceRelevanceOf(learning, sources)) * trust };
    })
    .sort((a, b) => b.worth - a.worth);
  const kept: Weighed[] = [];
  for (const one of weighed) {
    const { sourceId } = one.learning;
    const speaksForPage =
      sourceId <= PAGES_ALWAYS_HEARD && !kept.some(({ learning }) => learning.sourceId === sourceId);
    const isWeak = !speaksForPage && one.worth < (weighed[0]?.worth ?? 0) * leastShare;
    if (!isWeak && !kept.some(({ learning }) => overlap(learning, one.learning))) kept.push(one);
  }
  return kept;
}

/** Quotes that between them cover as much of the question as they can. */
function summarise(ranked: Weighed[], question: Question): Learning[] {
  const chosen: Learning[] = [];
  const said = new Set<string>();
  while (chosen.length < Math.min(SUMMARY_QUOTES, ranked.length)) {
    const offers = ranked
      .filter(({ learning }) => !chosen.includes(learning))
      .map(({ learning, worth }) => {
        const terms = new Set(termsOf(learning.quote));
        const all = question.share((term) => terms.has(term));
        const fresh = question.share((term) => terms.has(term) && !said.has(term));
        const novelty = REPEAT_CREDIT + ((1 - REPEAT_CREDIT) * fresh) / (all || 1);
        return { learning, terms, worth: worth * novelty * (standsAlone(learning.quote) ? 1 : LEANING_CREDIT) };
      });
    const best = offers.reduce((a, b) => (b.worth > a.worth ? b : a));
    chosen.push(best.learning);
    for (const term of best.terms) said.add(term);
  }
  return chosen;
}

export function outlineDigest(
  evidence: Evidence,
  question: Question,
  size: RequestOptions['length'] | 'answer',
): Omit<Outline, 'title'> {
  const ranked = rankQuotes(evidence, question, size === 'long' ? 0 : LEAST_SHARE_OF_BEST);
  const summary = summarise(ranked, question);

  const groups = new Map<string, Weighed[]>();
  let room = SIZES[size].words;
  for (const { learning, worth } of ranked.filter((one) => !summary.includes(one.learning))) {
    const place = placeOf(learning).map(withoutNumbering);
    const heading = [...new Set([place[0], place.at(-1)])].join(': ');
    if (room <= 0 || (!groups.has(heading) && groups.size === SIZES[size].sections)) continue;
    groups.set(heading, [...(groups.get(heading) ?? []), { learning, worth }]);
    room -= plainText(learning.quote).length / 6;
  }

  const worthOf = (group: Weighed[]): number => sum(group.map(({ worth }) => worth));
  const sections = [...groups].sort(([, a], [, b]) => worthOf(b) - worthOf(a));

  const quoted = new Set(evidence.learnings.flatMap(({ quote, context }) => termsOf(`${quote} ${context}`)));
  const missing = question.wordsMissing((term) => quoted.has(term));
  const topics = [...new Set(ranked.map(({ learning }) => topicOf(learning)))];
  return {
    summaryIds: summary.map(({ id }) => id),
    sections: sections.map(([heading, group]) => ({
      heading,
      learningIds: group
        .map(({ learning }) => learning)
        .sort((a, b) => a.sourceId - b.sourceId || a.start - b.start)
        .map(({ id }) => id),
    })),
    translated: false,
    openQuestions:
      missing.length > 0 ? [`No quote uses these words of the question: ${missing.slice(0, 12).join(', ')}.`] : [],
    relatedQuestions: topics.slice(0, 3).map((topic) => `What else do the sources say about “${topic}”?`),
  };
}

/** Outside a section, each quote is led by the heading that it stands under. */
export function listQuotes({ learnings, codeIds }: Evidence, isInSection: boolean): string {
  const items = learnings.map((learning) => {
    if (codeIds.has(learning.id)) return `\n${codeBlock(learning.quote)}\n\n${markers([learning.id])}\n`;
    const topic = isInSection ? '' : inert(topicOf(learning));
    return `- ${topic && `**${topic}:** `}${statedClaim(learning)}`;
  });
  return items.join('\n').trim();
}
