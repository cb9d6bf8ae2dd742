// The evidence digest: the best quotes first, then the rest under the headings that they stand under, in reading order.
import { TIER_WEIGHTS } from '../../../checks/source-score.ts';
import type { Block, Report } from '../../../domain/report.ts';
import type { RequestOptions } from '../../../domain/request.ts';
import { sum } from '../../../domain/usage.ts';
import { literal } from '../../../report/inline.ts';
import { topicOf, withoutNumbering } from '../../../report/quotes.ts';
import { uncited } from '../../../report/structure.ts';
import { readContext } from '../../../text/context.ts';
import { termsOf } from '../../../text/terms.ts';
import { plainText } from '../../../text/text.ts';
import type { Citable } from '../../findings.ts';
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

type Quote = Citable & { id: number };
type Weighed = { finding: Quote; worth: number };

const placeOf = ({ context }: Quote): string[] => readContext(context).place;

const overlap = (a: Quote, b: Quote): boolean =>
  (a.source === b.source && a.start < b.end && b.start < a.end) ||
  a.quote.includes(b.quote) ||
  b.quote.includes(a.quote);

/** Best first, without the weak ones and those that repeat part of a better one. */
function rankQuotes(findings: Quote[], question: Question, leastShare: number): Weighed[] {
  const parts = question.parts();
  const weighed = findings
    .map((finding) => {
      const bearingOn = bearingOf(finding.quote, placeOf(finding));
      const bearing = Math.max(bearingOn(question), ...parts.map((part) => PART_CREDIT * bearingOn(part)));
      const trust = 1 - TIER_SAY + TIER_SAY * TIER_WEIGHTS[finding.source.tier];
      // The last hop of a chain may share no word with the question, and counts by its page.
      return { finding, worth: (0.15 + bearing) * Math.sqrt(finding.source.relevance) * trust };
    })
    .sort((a, b) => b.worth - a.worth);
  const kept: Weighed[] = [];
  for (const one of weighed) {
    const { source } = one.finding;
    const speaksForPage = source.id <= PAGES_ALWAYS_HEARD && !kept.some(({ finding }) => finding.source === source);
    const isWeak = !speaksForPage && one.worth < (weighed[0]?.worth ?? 0) * leastShare;
    if (!isWeak && !kept.some(({ finding }) => overlap(finding, one.finding))) kept.push(one);
  }
  return kept;
}

/** Quotes that between them cover as much of the question as they can. */
function summarise(ranked: Weighed[], question: Question): Quote[] {
  const chosen: Quote[] = [];
  const said = new Set<string>();
  while (chosen.length < Math.min(SUMMARY_QUOTES, ranked.length)) {
    const offers = ranked
      .filter(({ finding }) => !chosen.includes(finding))
      .map(({ finding, worth }) => {
        const terms = new Set(termsOf(finding.quote));
        const all = question.share((term) => terms.has(term));
        const fresh = question.share((term) => terms.has(term) && !said.has(term));
        const novelty = REPEAT_CREDIT + ((1 - REPEAT_CREDIT) * fresh) / (all || 1);
        return { finding, terms, worth: worth * novelty * (standsAlone(finding.quote) ? 1 : LEANING_CREDIT) };
      });
    const best = offers.reduce((a, b) => (b.worth > a.worth ? b : a));
    chosen.push(best.finding);
    for (const term of best.terms) said.add(term);
  }
  return chosen;
}

export function digestOf(
  citables: Citable[],
  question: Question,
  size: RequestOptions['length'] | 'answer',
): Omit<Report, 'title'> {
  const numbered = citables.map((citable, at) => ({ ...citable, id: at + 1 }));
  const ranked = rankQuotes(numbered, question, size === 'long' ? 0 : LEAST_SHARE_OF_BEST);
  const summary = summarise(ranked, question);

  const groups = new Map<string, Weighed[]>();
  let room = SIZES[size].words;
  for (const { finding, worth } of ranked.filter((one) => !summary.includes(one.finding))) {
    const place = placeOf(finding).map(withoutNumbering);
    const heading = [...new Set([place[0], place.at(-1)])].join(': ');
    if (room <= 0 || (!groups.has(heading) && groups.size === SIZES[size].sections)) continue;
    groups.set(heading, [...(groups.get(heading) ?? []), { finding, worth }]);
    room -= plainText(finding.quote).length / 6;
  }

  const worthOf = (group: Weighed[]): number => sum(group.map(({ worth }) => worth));
  const sections = [...groups].sort(([, a], [, b]) => worthOf(b) - worthOf(a));

  const quotes = (some: Quote[], withTopics: boolean): Block[] => [
    { kind: 'quotes', ids: some.map(({ id }) => id), withTopics },
  ];
  const inReadingOrder = (a: Quote, b: Quote): number => a.source.id - b.source.id || a.start - b.start;
  const topics = [...new Set(ranked.map(({ finding }) => topicOf(finding)))];
  return {
    summary: quotes(summary, true),
    sections: sections.map(([heading, group]) => ({
      heading: uncited(literal(heading)),
      blocks: quotes(group.map(({ finding }) => finding).sort(inReadingOrder), false),
    })),
    relatedQuestions: topics
      .slice(0, 3)
      .map((topic) => uncited(literal(`What else do the sources say about “${topic}”?`))),
  };
}
