// Which findings repeat, confirm or dispute each other. Code knows only sameness; the rest takes a judge.
import type { Confidence, Learning, Tier } from '../domain/result.ts';
import { termsOf } from '../text/terms.ts';
import type { Judge, Relation } from './judge.ts';
import { siteOf, TIER_WEIGHTS } from './source-score.ts';
import { spelling } from './verbatim.ts';
import { countShared } from './wording.ts';

export interface Referenced<Id> {
  id: Id;
  claim: string;
  quote: string;
  /** Tells apart findings whose own words have no subject, such as "The default is 5". */
  context?: string;
  url: string;
  /** Of the page's text. */
  hash: string;
  tier: Tier;
}

export interface CrossReference<Id> {
  /** The findings of other, independent sources that say the same. Every finding has an entry. */
  corroboratedBy: Map<Id, Id[]>;
  /** A finding that only repeats another, from the same site or a copy of its text, and the one to keep. */
  duplicateOf: Map<Id, Id>;
  confidence: Map<Id, Confidence>;
  disagreements: [Id, Id][];
}

export interface PairRuling<Id> {
  ids: [Id, Id];
  relation: Relation;
}

interface Entry<Id> extends Referenced<Id> {
  /** The claim and the quote, each in one spelling. */
  said: string;
  quoted: string;
  terms: Set<string>;
  /** The context's first line, and the others. */
  place: string;
  neighbours: string[];
  site: string;
  /** Sites that publish copies of one page are one voice. */
  voice: string;
}

const MOST_PAIRS = 20;
/** So that one much-repeated fact does not take every place. */
const MOST_PAIRS_A_FINDING = 3;
/** The share of their terms that two claims must have in common to be worth a judge's look. */
const RELATED = 0.4;
const NAMES_NO_SUBJECT =
  /^(?:it|its|this|that|these|those|they|their|he|she|his|her|the (?:default|value|maximum|minimum|limit))\b(?! (?:value |setting )?(?:of|for)\b)|^\|/i;

/** The best tier first. */
function entriesOf<Id>(items: Referenced<Id>[]): Entry<Id>[] {
  const voices = new Map<string, string>();
  return items
    .toSorted((a, b) => TIER_WEIGHTS[b.tier] - TIER_WEIGHTS[a.tier])
    .map((item) => {
      const site = siteOf(item.url);
      const voice = voices.get(item.hash) ?? site;
      voices.set(item.hash, voice);
      const [place = '', ...neighbours] = (item.context ?? '').split('\n');
      const [said, quoted] = [spelling(item.claim), spelling(item.quote)];
      return { ...item, said, quoted, terms: new Set(termsOf(item.claim)), place, neighbours, site, voice };
    });
}

/** The same words among the same neighbours: one passage, wherever it is printed. */
function samePassage<Id>(a: Entry<Id>, b: Entry<Id>): boolean {
  if (a.quoted !== b.quoted) return false;
  if (a.hash === b.hash) return a.place === b.place && a.neighbours.join() === b.neighbours.join();
  return a.neighbours.some((line) => line && b.neighbours.includes(line));
}

const dependent = <Id>(a: Entry<Id>, b: Entry<Id>): boolean =>
  a.site === b.site || a.voice === b.voice || samePassage(a, b);

/** "The default is 5" says the same twice only under the same headings. */
const sameSentence = <Id>(a: Entry<Id>, b: Entry<Id>): boolean =>
  a.said === b.said && (!NAMES_NO_SUBJECT.test(a.said) || (a.place !== '' && a.place === b.place));

/** Whether dropping `later` loses nothing. */
function repeats<Id>(later: Entry<Id>, earlier: Entry<Id>): boolean {
  if (later.said !== earlier.said) return false;
  if (later.hash === earlier.hash) return samePassage(later, earlier);
  return sameSentence(later, earlier) && later.site !== earlier.site && samePassage(later, earlier);
}

/** Each pair of entries that make their claim in the same words, the earlier first. */
function* samePairs<Id>(entries: Entry<Id>[]): Generator<[Entry<Id>, Entry<Id>]> {
  const bySentence = new Map<string, Entry<Id>[]>();
  for (const entry of entries) {
    const earlier = bySentence.get(entry.said) ?? [];
    for (const other of earlier) yield [other, entry];
    bySentence.set(entry.said, [...earlier, entry]);
  }
}

function duplicatesAmong<Id>(entries: Entry<Id>[]): Map<Id, Id> {
  const duplicateOf = new Map<Id, Id>();
  for (const [a, b] of samePairs(entries)) {
    if (!duplicateOf.has(a.id) && !duplicateOf.has(b.id) && repeats(b, a)) duplicateOf.set(b.id, a.id);
  }
  return duplicateOf;
}

/** Independent claims that share enough of their terms, the most alike first. */
function relatedPairs<Id>(entries: Entry<Id>[]): [Entry<Id>, Entry<Id>][] {
  const related: { pair: [Entry<Id>, Entry<Id>]; likeness: number }[] = [];
  for (const [at, b] of entries.entries()) {
    for (const a of entries.slice(0, at)) {
      if (dependent(a, b) || sameSentence(a, b)) continue;
      const shared = countShared(a.terms, b.terms);
      const likeness = (2 * shared) / (a.terms.size + b.terms.size);
      if (shared >= 2 && likeness >= RELATED) related.push({ pair: [a, b], likeness });
    }
  }
  return related.sort((a, b) => b.likeness - a.likeness).map(({ pair }) => pair);
}

/** Asks, in one call, about the pairs from different sites that are likeliest to agree or disagree. */
export async function judgePairs<Id>(items: Referenced<Id>[], judge: Judge): Promise<PairRuling<Id>[]> {
  const entries = entriesOf(items);
  const duplicateOf = duplicatesAmong(entries);
  const pairs: [Entry<Id>, Entry<Id>][] = [];
  for (const pair of relatedPairs(entries.filter(({ id }) => !duplicateOf.has(id)))) {
    const hasRoom = (entry: Entry<Id>): boolean =>
      pairs.filter((chosen) => chosen.includes(entry)).length < MOST_PAIRS_A_FINDING;
    if (pairs.length < MOST_PAIRS && pair.every(hasRoom)) pairs.push(pair);
  }
  if (pairs.length === 0) return [];
  const shown = ({ claim, said, place }: Entry<Id>): string =>
    place && NAMES_NO_SUBJECT.test(said) ? `(${place}) ${claim}` : claim;
  const relations = await judge.compare(pairs.map(([a, b]) => [shown(a), shown(b)]));
  return pairs.map(([a, b], at) => ({ ids: [a.id, b.id], relation: relations[at] ?? 'different' }));
}

function confidenceOf(tiers: Tier[]): Confidence {
  const authoritative = tiers.filter((tier) => tier === 'authoritative').length;
  if (authoritative >= 2) return 'high';
  return authoritative === 1 || tiers.filter((tier) => tier === 'reputable').length >= 2 ? 'medium' : 'low';
}

/**
 * Compares a run's findings with each other. Of duplicates, the one from the best tier is kept, and then the first.
 * Rulings on findings that are not among `items` are ignored.
 */
export function crossReference<Id>(items: Referenced<Id>[], rulings: PairRuling<Id>[] = []): CrossReference<Id> {
  const entries = entriesOf(items);
  const duplicateOf = duplicatesAmong(entries);
  const kept = new Map(entries.filter(({ id }) => !duplicateOf.has(id)).map((entry) => [entry.id, entry]));
  const ruled = (wanted: Relation): [Entry<Id>, Entry<Id>][] =>
    rulings.flatMap(({ ids, relation }) => {
      const [a, b] = ids.map((id) => kept.get(duplicateOf.get(id) ?? id));
      return relation === wanted && a && b && a !== b ? [[a, b]] : [];
    });

  const voices = new Map(entries.map((entry) => [entry, [entry]]));
  const confirm = (claim: Entry<Id>, other: Entry<Id>): void => {
    const heard = voices.get(claim) ?? [];
    if (!heard.some((voice) => dependent(voice, other))) heard.push(other);
  };
  const identical = [...samePairs([...kept.values()])].filter(([a, b]) => sameSentence(a, b));
  for (const [a, b] of [...identical, ...ruled('agree')]) {
    confirm(a, b);
    confirm(b, a);
  }
  return {
    corroboratedBy: new Map([...voices].map(([{ id }, [, ...others]]) => [id, others.map((other) => other.id)])),
    duplicateOf,
    confidence: new Map([...voices].map(([{ id }, heard]) => [id, confidenceOf(heard.map(({ tier }) => tier))])),
    disagreements: ruled('disagree').map(([a, b]) => [a.id, b.id]),
  };
}

/** The level that at least half of a section's findings reach. */
export function sectionConfidence(learnings: Pick<Learning, 'confidence'>[]): Confidence {
  const reached = (...levels: Confidence[]): boolean =>
    learnings.length > 0 &&
    2 * learnings.filter(({ confidence }) => levels.includes(confidence)).length >= learnings.length;
  if (reached('high')) return 'high';
  return reached('high', 'medium') ? 'medium' : 'low';
}
