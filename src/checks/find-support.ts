// Finds the passage of a page that bears most on a claim, and says how far it bears the claim out.
import type { Page, Span } from '../domain/pages.ts';
import { contextOf } from '../text/context.ts';
import { bm25 } from '../text/rank.ts';
import { splitPassages, splitSentences } from '../text/sentences.ts';
import { termsOf } from '../text/terms.ts';
import { oneLine, plainText } from '../text/text.ts';
import { type ClaimCheck, checkReading } from './claims.ts';
import { coverage, partsOf, substitution } from './coverage.ts';
import { type Reading, read, readEvidence } from './wording.ts';

export type Support = ClaimCheck & { quote: string; context: string };

type Searched = Pick<Page, 'url' | 'title' | 'text' | 'format' | 'publishedAt'>;
interface Candidate extends Span {
  shown: string;
  isRow: boolean;
  /** A row's has the table's header too. */
  reading: Reading;
}

const PASSAGES_READ = 3;
const OPENINGS_TRIED = 3;
const MOST_SENTENCES = 3;
/** A sentence with less of the claim than this is about something else, whatever else differs. */
const CONTRADICTS_FROM = 0.6;
/** In a claim of so few words, one word in place of the source's may be the whole point. */
const SHORT_CLAIM = 8;

/** With no judge to follow, most of a short claim must be there. A long one has more room for its own words. */
const leastCoverage = (claim: Reading): number => Math.max(0.45, 0.7 - 0.02 * partsOf(claim).length);

/** Checks a claim against a quote by the standard of an audit. */
export function weigh(claim: Reading, quote: string, context: string): Support {
  const evidence = readEvidence({ quote, context });
  const check = checkReading(claim, evidence, { leastCoverage: leastCoverage(claim), fullerNames: true });
  const swap =
    check.support === 'matched' && partsOf(claim).length <= SHORT_CLAIM && substitution(claim, evidence.quote);
  if (swap) {
    const reason = `It says "${swap[0].raw}" where the source says "${swap[1].raw}".`;
    return { support: null, kind: 'unclear', reason, quote, context };
  }
  const isBeside =
    check.support === null &&
    check.kind === 'contradicted' &&
    coverage(claim, [evidence.quote, evidence.context]) < CONTRADICTS_FROM;
  return { ...check, ...(isBeside && { kind: 'unclear' }), quote, context };
}

/** A row with its first cell beside each of the others, so that among several rows it is clear whose figure is whose. */
function spelledOut(row: string): string {
  const [subject, ...cells] = row.split('|').filter((cell) => cell.trim());
  return `${cells.map((cell) => `${subject} has ${cell}`).join(', ')}.`;
}

/** Whether two sentences say the same of what may be different subjects. */
function areParallel(a: Candidate, b: Candidate): boolean {
  const predicate = a.reading.words.filter(({ term, raw, figure }) => term && !figure && !/\p{Lu}/u.test(raw));
  const shared = predicate.filter(({ term }) => b.reading.terms.has(term));
  return (a.isRow && b.isRow) || shared.length > predicate.length / 2;
}

/** Indexes a page once, for any number of claims. `hint` is what the report says that the page says. */
export function supportFinder(page: Searched): (claim: Reading, hint?: string) => Support | undefined {
  const { text, format } = page;
  const passages = splitPassages(text, format);
  const passageTerms = passages.map(({ start, end }) => termsOf(text.slice(start, end)));
  const pageTerms = new Set([...passageTerms.flat(), ...termsOf(page.publishedAt?.slice(0, 4) ?? '')]);
  const sentences = new Map<Span, Candidate[]>();
  const publisher = URL.parse(page.url)?.hostname.replaceAll('.', ' ') ?? '';

  function sentencesOf(passage: Span): Candidate[] {
    const found =
      sentences.get(passage) ??
      splitSentences(text, format, passage).map(({ start, end, kind }) => {
        const shown = (kind === 'code' ? oneLine : plainText)(text.slice(start, end));
        const isRow = kind === 'row';
        const [, header = ''] = isRow ? contextOf(page, { start, end }).split('\n') : [];
        return { start, end, shown, isRow, reading: read(`${header} ${shown}`) };
      });
    sentences.set(passage, found);
    return found;
  }

  function bestOf<Item>(items: Item[], scores: number[], count: number): Item[] {
    const ranked = items.map((item, at) => ({ item, score: scores[at] ?? 0 })).filter(({ score }) => score > 0);
    return ranked
      .sort((a, b) => b.score - a.score)
      .slice(0, count)
      .map(({ item }) => item);
  }

  /**
   * A page names its subject and its year once, and then goes on without them. A name that has a like sentence of its
   * own is not the subject of the chosen ones.
   */
  function subjectsOf({ words }: Reading, chosen: Candidate[], candidates: Candidate[]): string {
    const siblings = candidates.filter(
      (other) => !chosen.includes(other) && chosen.some((one) => areParallel(one, other)),
    );
    const taken = new Set(siblings.flatMap(({ shown }) => termsOf(shown)));
    const subjects = words.filter(({ raw, figure }) =>
      figure ? figure.kind === 'year' && !figure.bound : /\p{Lu}/u.test(raw),
    );
    return subjects
      .flatMap(({ raw }) => (termsOf(raw).every((term) => pageTerms.has(term) && !taken.has(term)) ? raw : []))
      .join(', ');
  }

  function weighTogether(claim: Reading, chosen: Candidate[], candidates: Candidate[]): Support {
    const inOrder = chosen.toSorted((a, b) => a.start - b.start);
    const gapBefore = (at: number): string =>
      at === 0 ? '' : text.slice(inOrder[at - 1]?.end, inOrder[at]?.start).trim() ? ' … ' : ' ';
    const quote = inOrder.map(({ shown }, at) => gapBefore(at) + shown).join('');
    const context = `${publisher} ${contextOf(page, inOrder[0] as Candidate)}`.trim();
    const checked =
      chosen.filter(({ isRow }) => isRow).length > 1
        ? inOrder.map(({ shown, isRow }) => (isRow ? spelledOut(shown) : shown)).join(' ')
        : quote;
    return { ...weigh(claim, checked, `${subjectsOf(claim, chosen, candidates)} . ${context}`), quote, context };
  }

  /** Starts from one sentence, and adds those that bring most of what is missing. */
  function grow(claim: Reading, opening: Candidate, candidates: Candidate[]): Support {
    const chosen = [opening];
    let support = weighTogether(claim, chosen, candidates);
    while (support.support === null && chosen.length < MOST_SENTENCES) {
      const readings = chosen.map(({ reading }) => reading);
      const covered = coverage(claim, readings, { exact: true });
      const gains = candidates.map(({ reading }) => coverage(claim, [...readings, reading], { exact: true }) - covered);
      const [next] = bestOf(candidates, gains, 1);
      if (!next) break;
      chosen.push(next);
      const wider = weighTogether(claim, chosen, candidates);
      if (wider.support !== null || support.kind !== 'contradicted') support = wider;
    }
    return support;
  }

  return (claim, hint) => {
    const query = termsOf(`${claim.text} ${hint ?? ''}`);
    const candidates = bestOf(passages, bm25(query, passageTerms), PASSAGES_READ).flatMap(sentencesOf);
    const quoted = candidates.find(({ reading }) => reading.text === claim.text);
    if (quoted) return weighTogether(claim, [quoted], candidates);
    const hinted = hint ? read(hint) : claim;
    const fit = candidates.map(({ reading }) => {
      const shared = coverage(claim, [reading], { exact: true }) + coverage(hinted, [reading], { exact: true });
      // Of two sentences that hold as much of the claim, the one with less else is closer to it.
      return shared && shared + 0.01 / (1 + reading.words.length);
    });
    const [first, ...others] = bestOf(candidates, fit, OPENINGS_TRIED);
    const closest = first && grow(claim, first, candidates);
    if (closest?.support !== null) return closest;
    // Against a contradiction, only a sentence that is as close to the claim counts.
    const fitOf = (candidate: Candidate): number => fit[candidates.indexOf(candidate)] ?? 0;
    const least = fitOf(first as Candidate) * (closest.kind === 'contradicted' ? 0.98 : 0.7);
    const retried = others
      .filter((opening) => fitOf(opening) >= least)
      .map((opening) => grow(claim, opening, candidates));
    return retried.find(({ support }) => support !== null) ?? closest;
  };
}
