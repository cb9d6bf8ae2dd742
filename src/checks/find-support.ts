// What a page has on a claim, and what code alone can say of it.
import { blockIndexAt, blocksOf } from '../text/blocks.ts';
import { coverage, partsOf, substitution } from './coverage.ts';
import { chooseExcerpts, quotedAt } from './excerpts.ts';
import { figureFault } from './figures/compare.ts';
import { hasNegator, negationFault, overstatementFault } from './negation.ts';
import { directionFault } from './opposites.ts';
import { type Candidate, pageSearch, type Searched } from './page-search.ts';
import { examine, LIFTED, type Quoted, type Statement } from './statements.ts';
import { spelling } from './verbatim.ts';
import { isForeign, type Reading, read, readEvidence, type Word } from './wording.ts';

export interface Sought extends Pick<Statement, 'text' | 'paragraph'> {
  /** What the report says that the page says. */
  quoted: string[];
}

export interface Support {
  excerpts: Quoted[];
  /** How well the best sentence fits, to choose among copies of a document. */
  fit: number;
  /** Code's own verdict. `supported` is for the page's whole sentences alone. */
  verdict: 'supported' | 'likely' | 'contradicted' | 'not-found';
  reason: string;
}

type Finding = Pick<Support, 'verdict' | 'reason'>;

const SENTENCES_TRIED = 3;
/** A sentence that fits much less than the best does not outweigh it. */
const CLOSE_TO_BEST = 0.85;
/** A sentence with less of the claim than this may be about something else, whatever else differs. */
const CONTRADICTS_FROM = 0.8;
/** In a claim of so few words, one word in place of the source's may be the whole point. */
const SHORT_CLAIM = 8;
const LEAST_IN_QUOTE = 0.2;
/** The word rules hold every word against every other, and mean little for a longer claim and passage. */
const MOST_WORD_PAIRS = 10_000;

/** Most of a short claim must be there. A long one has more room for its own words. */
const leastCoverage = (claim: Reading): number => Math.max(0.45, 0.7 - 0.02 * partsOf(claim).length);

const notFound = (reason: string): Finding => ({ verdict: 'not-found', reason });

/** A name or an identifier of the claim that the evidence lacks. */
function strangeName({ words }: Reading, evidence: Reading[]): Word | undefined {
  const isName = ({ raw, opens, term, figure }: Word): boolean =>
    Boolean(term) && !figure && (/.\p{Lu}|_/u.test(raw) || (!opens && /^\p{Lu}/u.test(raw)));
  return words.find((word) => isName(word) && !evidence.some(({ terms }) => terms.has(word.term)));
}

/**
 * Whether one sentence or row, with its context, bears the whole claim. These rules know only words, and honest
 * rewordings set them off, so a model overrules them.
 */
function weigh({ text, paragraph }: Sought, claim: Reading, quoted: Quoted): Finding {
  const evidence = readEvidence(quoted);
  const { quote, context } = evidence;
  if (isForeign(claim.text) !== isForeign(quote.text) && coverage(claim, [quote]) < CONTRADICTS_FROM) {
    return notFound('The source is in another language, which takes a model to compare.');
  }
  const shared = coverage(claim, [quote, context]);
  // The context may supply a subject, but the quote must carry the claim.
  if (shared < leastCoverage(claim) || coverage(claim, [quote]) < LEAST_IN_QUOTE) {
    return notFound('No one sentence or row of the source has most of its words.');
  }
  if (claim.words.length * quote.words.length > MOST_WORD_PAIRS)
    return notFound('It is too long to compare without a model.');
  const name = strangeName(claim, [quote, context]);
  if (name) return notFound(`The closest passage does not mention "${name.raw}".`);
  const fault =
    figureFault(claim, [evidence]) ??
    directionFault(claim, [quote]) ??
    negationFault(claim, [quote]) ??
    overstatementFault(claim, quote);
  if (fault?.kind === 'contradicted' && shared >= CONTRADICTS_FROM)
    return { verdict: 'contradicted', reason: fault.reason };
  const { veto, lifted } = examine({ text, paragraph, cited: [quoted] }, '');
  const doubt = lifted ? LIFTED : (fault?.reason ?? veto);
  if (doubt) return notFound(doubt);
  if (hasNegator(claim) !== hasNegator(quote))
    return notFound('Only one of it and the closest passage has a negation.');
  const swap = partsOf(claim).length <= SHORT_CLAIM && substitution(claim, quote);
  if (swap) return notFound(`It says "${swap[0].raw}" where the source says "${swap[1].raw}".`);
  return {
    verdict: 'likely',
    reason: 'One passage has most of its words, but words alone cannot show that it says the same.',
  };
}

/** A heading states nothing, and an item finishes the sentence that leads into its list: "These are myths:". */
function standsAlone({ text, format }: Searched, { start, kind }: Candidate): boolean {
  const blocks = blocksOf(text, format);
  const index = blockIndexAt(blocks, start);
  const lead = kind === 'item' ? blocks[index]?.lead : blocks[index]?.start === start ? blocks[index - 1] : undefined;
  const isLedInto =
    (kind === 'item' || kind === 'prose') && lead && /[:：]\W{0,2}$/.test(text.slice(lead.end - 3, lead.end));
  return kind !== 'heading' && !isLedInto;
}

/** Indexes a page once, for any number of claims. */
export function supportFinder(page: Searched): (sought: Sought) => Support {
  const search = pageSearch(page);

  return (sought) => {
    const { text, paragraph = '', quoted } = sought;
    const ranking = search(text, paragraph.replace(text, ''));
    const fit = ranking.candidates[0]?.score ?? 0;
    const wanted = spelling(text);
    const same = ranking.candidates.find(({ shown }) => spelling(shown) === wanted);
    if (same && standsAlone(page, same)) {
      return {
        excerpts: [quotedAt(page, same)],
        fit,
        verdict: 'supported',
        reason: 'The source says so word for word.',
      };
    }

    const claim = read(text);
    const named = quoted.flatMap((words) => {
      const { candidates } = search(words);
      const within = candidates.filter(({ shown }) => shown.length > 20 && spelling(words).includes(spelling(shown)));
      return within.length > 0 ? within : candidates.slice(0, 1);
    });
    const excerpts = chooseExcerpts(page, ranking, claim.figures, named);
    const closest = ranking.candidates.slice(0, SENTENCES_TRIED).filter(({ score }) => score >= CLOSE_TO_BEST * fit);
    const [first, ...others] = [...closest, ...named.slice(0, SENTENCES_TRIED)];
    if (!first) return { excerpts, fit, ...notFound('Nothing in the source bears on it.') };
    const weighed = (candidate: Candidate): Finding => weigh(sought, claim, quotedAt(page, candidate));
    const finding = weighed(first);
    const bearing =
      finding.verdict === 'likely' ? undefined : others.map(weighed).find(({ verdict }) => verdict === 'likely');
    if (bearing && finding.verdict === 'contradicted') {
      return {
        excerpts,
        fit,
        ...notFound('One passage of the source has most of its words, and a closer one differs.'),
      };
    }
    return { excerpts, fit, ...(bearing ?? finding) };
  };
}
