// How the pages that a run has met hang together. A question of several hops is answered by a chain:
// one page that the question names, and another that the first one names.
import type { Mention, MetPage } from './met-page.ts';
import type { Phrase, Question } from './question.ts';

/** What makes a page worth its place, given the pages ranked above it. */
const WORTH = {
  /** Per share of the question that it covers. */
  cover: 0.22,
  /** Per share of the question that no page above it covers. */
  fresh: 0.5,
  /** The question names its subject. */
  named: 0.6,
  /** The share of that for a name that a page above has accounted for. */
  namedAgain: 0.3,
  /** The share of that when the question has the subject's words, but not as a name: "place of birth". */
  commonWords: 0.4,
  /** The share of that when the page only uses one of the question's names. */
  usesName: 0.4,
  /** A name made of common words is still this sure. */
  leastName: 0.6,
  /** The strength of the page that covers the question best, whether or not the question names it. */
  unnamed: 1.5,
  /** A page above names its subject. */
  linked: 0.7,
  /** It names the subject of a page above. */
  linksBack: 0.25,
  /** It shares a rare name with a page above. */
  shares: 0.3,
  /** Per share of the question that it adds to the page it is linked with. */
  completes: 1.5,
  /** A mention's strength where no word of the question is near it. */
  uncued: 0.45,
  /** Each page that follows from another makes the next from the same one worth this much. */
  siblingFade: 0.7,
  /** A page that follows from another leads on this much less strongly. */
  hopFade: 0.9,
  /** Terms of this weight in all surely pick out one thing. */
  rare: 9,
};
const RANKED_BY_CHAIN = 15;

export interface Ranked {
  met: MetPage;
  /** How far it can be trusted to lead on. */
  strength: number;
  followers: number;
}

/** The terms by which the question names a page, and how surely, from 0 to 1. */
interface Naming {
  terms: string[];
  sureness: number;
}

interface Candidate {
  met: MetPage;
  /** How strongly it follows from each ranked page. */
  links: number[];
  naming: Naming;
}

/** How surely these terms pick out one thing, from 0 to 1. */
const rarity = (terms: string[], question: Question): number => Math.min(1, question.weightOf(terms) / WORTH.rare);

/** How much a name is worth following, from 0 to 1. */
export const pullOf = ({ terms, cue }: Pick<Mention, 'terms' | 'cue'>, question: Question): number =>
  rarity(terms, question) * (WORTH.uncued + (1 - WORTH.uncued) * cue);

/** Whether the question asks about this page: by its title, or else by a name that the page uses. */
function namingOf(met: MetPage, question: Question): Naming {
  const { spaced, terms } = met.subject;
  const asName = ({ terms }: Phrase): number => Math.max(WORTH.leastName, rarity(terms, question));
  if (terms.length > 0 && question.spaced.includes(spaced)) {
    const isName =
      question.names.length === 0 || question.names.some((name) => name.terms.every((term) => terms.includes(term)));
    return { terms, sureness: isName ? asName(met.subject) : WORTH.commonWords * rarity(terms, question) };
  }
  const [used] = question.names.filter((name) => met.says(name)).sort((a, b) => asName(b) - asName(a));
  return { terms: used?.terms ?? [], sureness: used ? WORTH.usesName * rarity(used.terms, question) : 0 };
}

/** How strongly `to` follows from `from`. */
function linkOf(from: MetPage, to: MetPage, question: Question): number {
  const { subject } = to;
  let tie = 0;
  if (subject.spaced !== from.subject.spaced && from.says(subject) && !question.spaced.includes(subject.spaced)) {
    const mention = [...from.mentions.values()].find(({ spaced }) => spaced.includes(subject.spaced));
    // Part of a longer name, as "York" is of "New York", is a weak sign.
    const whole = mention ? subject.spaced.length / mention.spaced.length : 0.7;
    tie = WORTH.linked * whole * pullOf({ terms: subject.terms, cue: mention?.cue ?? 0 }, question);
  }
  if (to.says(from.subject)) tie = Math.max(tie, WORTH.linksBack * rarity(from.subject.terms, question));
  for (const mention of from.mentions.values()) {
    if (to.says(mention)) tie = Math.max(tie, WORTH.shares * pullOf(mention, question));
  }
  const adds = tie && question.share((term) => to.terms.has(term) && !from.terms.has(term));
  return tie * (1 + (WORTH.completes * adds) / WORTH.linked);
}

/** Greedy: each next page is the one that is worth most beside those chosen. The rest follow by their cover. */
export function rankByChain(pages: MetPage[], question: Question): { ranked: Ranked[]; rest: MetPage[] } {
  const covered = new Set<string>();
  const named = new Set<string>();
  const ranked: Ranked[] = [];
  const candidates = pages.map((met): Candidate => ({ met, links: [], naming: namingOf(met, question) }));
  const bestCover = Math.max(...pages.map(({ cover }) => cover), Number.EPSILON);

  function appraise({ met, links, naming: name }: Candidate): { worth: number; strength: number; from?: Ranked } {
    const naming = name.sureness * (name.terms.every((term) => named.has(term)) ? WORTH.namedAgain : 1);
    const fresh = question.share((term) => !covered.has(term) && met.terms.has(term));
    let [pull, from] = [0, ranked[0]];
    ranked.forEach((above, at) => {
      const offered = links[at] && above.strength * links[at] * WORTH.siblingFade ** above.followers;
      if (offered && offered > pull) [pull, from] = [offered, above];
    });
    const own = WORTH.cover * met.cover + WORTH.fresh * Math.min(fresh, met.cover) + WORTH.named * naming;
    const strength = Math.max(
      naming,
      (WORTH.unnamed * (met.cover / bestCover) ** 2) / (1 + ranked.length / 4),
      Math.min(1, pull / WORTH.linked) * WORTH.hopFade,
    );
    return { worth: own + pull, strength, from: pull > own / 2 ? from : undefined };
  }

  while (ranked.length < RANKED_BY_CHAIN && candidates.length > 0) {
    const appraisals = candidates.map(appraise);
    const worths = appraisals.map(({ worth }) => worth);
    const at = worths.indexOf(Math.max(...worths));
    const [{ met, naming }] = candidates.splice(at, 1) as [Candidate];
    const { strength = 0, from } = appraisals[at] ?? {};
    if (from) from.followers++;
    ranked.push({ met, strength, followers: 0 });
    for (const term of question.terms) if (met.terms.has(term)) covered.add(term);
    for (const term of naming.terms) named.add(term);
    for (const candidate of candidates) candidate.links.push(linkOf(met, candidate.met, question));
  }
  return { ranked, rest: candidates.map(({ met }) => met).sort((a, b) => b.cover - a.cover) };
}
