import type { Confidence, Learning, Tier } from '../domain/result.ts';
import { termsOf } from '../text/terms.ts';
import { senseFault } from './claims.ts';
import { figureFault } from './figures/compare.ts';
import { nameFault } from './names.ts';
import { synonymsOf } from './opposites.ts';
import { siteOf, TIER_WEIGHTS } from './source-score.ts';
import { countShared, type Fault, type Reading, read } from './wording.ts';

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

interface Entry<Id> extends Referenced<Id> {
  reading: Reading;
  /** The claim's terms, with one for all the words that point the same way. */
  terms: Set<string>;
  /** Runs of three terms of the quote. */
  shingles: Set<string>;
  site: string;
}

/** The share of their terms that two claims must have in common to say the same thing. */
const SAME_POINT = 0.6;
const NEAR_COPY = 0.7;
/** Two authors may well write the same short sentence. */
const SHORTEST_COPY = 5;
const NAMES_NO_SUBJECT =
  /^(?:it|its|this|that|these|those|they|their|he|she|his|her|the (?:default|value|maximum|minimum|limit))\b(?! (?:value |setting )?(?:of|for)\b)|^\|/i;

function entryOf<Id>(item: Referenced<Id>): Entry<Id> {
  const reading = read(item.claim);
  const quoted = termsOf(item.quote);
  return {
    ...item,
    reading,
    terms: new Set(
      reading.words.filter(({ term, figure }) => term && !figure).map((word) => synonymsOf(word)[0] ?? word.term),
    ),
    shingles: new Set(quoted.slice(2).map((term, index) => `${quoted[index]} ${quoted[index + 1]} ${term}`)),
    site: siteOf(item.url),
  };
}

/** Each entry with the earlier ones that share enough of its terms, found through an index of the terms. */
function* similarPairs<Id>(entries: Entry<Id>[]): Generator<[Entry<Id>, Entry<Id>]> {
  const holders = new Map<string, number[]>();
  for (const [index, entry] of entries.entries()) {
    const shared = new Uint16Array(index);
    for (const term of entry.terms) {
      const earlier = holders.get(term) ?? [];
      for (const other of earlier) shared[other] = (shared[other] ?? 0) + 1;
      earlier.push(index);
      holders.set(term, earlier);
    }
    for (let other = 0; other < index; other++) {
      const earlier = entries[other] as Entry<Id>;
      if (2 * (shared[other] ?? 0) >= SAME_POINT * (entry.terms.size + earlier.terms.size) && shared[other])
        yield [earlier, entry];
    }
  }
}

function isCopy<Id>(a: Entry<Id>, b: Entry<Id>): boolean {
  const shorter = Math.min(a.shingles.size, b.shingles.size);
  return a.hash === b.hash || (shorter >= SHORTEST_COPY && countShared(a.shingles, b.shingles) >= NEAR_COPY * shorter);
}

function sameSubject<Id>(a: Entry<Id>, b: Entry<Id>): boolean {
  if (![a, b].some(({ reading }) => NAMES_NO_SUBJECT.test(reading.text))) return true;
  return a.hash === b.hash ? a.context === b.context : Boolean(a.context) && a.context === b.context;
}

const EMPTY = read('');

/** Why `other` does not bear out `claim`, if it does not. */
function faultAgainst(claim: Reading, other: Reading): Fault | undefined {
  return (
    nameFault(claim, [other], [other]) ??
    figureFault(claim, [{ quote: other, context: EMPTY }]) ??
    senseFault(claim, [other])
  );
}

/** The same words about the same names, with one figure, direction or negation that differs. */
function disagree<Id>(a: Entry<Id>, b: Entry<Id>): boolean {
  const [first, second] = [a.reading, b.reading];
  const only = (mine: Entry<Id>, theirs: Entry<Id>): number => mine.terms.size - countShared(mine.terms, theirs.terms);
  const differing = Math.max(only(a, b), only(b, a));
  if (differing > 1 || countShared(a.terms, b.terms) < 2) return false;
  if (nameFault(first, [second], [second]) ?? nameFault(second, [first], [first])) return false;
  const unshared = (mine: Reading, theirs: Reading): Reading['words'] =>
    mine.words.filter(({ term, figure }) => figure && !theirs.words.some((word) => word.term === term));
  const [mine, theirs] = [unshared(first, second), unshared(second, first)];
  if (mine.length + theirs.length === 0) {
    // One different word must be the opposite itself: "cats may" and "dogs may not" do not disagree.
    const sense = senseFault(first, [second]);
    return Boolean(sense) && (differing === 0 || /where the source says/.test(sense?.reason ?? ''));
  }
  // Another year or version makes it another fact, unless the year is all that is stated.
  const kinds = [mine[0]?.figure?.kind, theirs[0]?.figure?.kind];
  const isTheFact =
    kinds[0] === 'amount' ||
    (kinds[0] === 'year' &&
      first.figures.length === 1 &&
      /\b(?:founded|born|died|established|built|opened|invented|launched|released)\b/.test(first.text));
  if (differing > 0 || mine.length !== 1 || theirs.length !== 1 || kinds[0] !== kinds[1] || !isTheFact) return false;
  if (mine[0]?.figure?.bound && theirs[0]?.figure?.bound) return false;
  return [faultAgainst(first, second), faultAgainst(second, first)].every((fault) => fault?.kind === 'contradicted');
}

/** Sites that publish copies of one page are one voice. */
function voicesOf<Id>(entries: Entry<Id>[]): (entry: Entry<Id>) => string {
  const firstSite = new Map<string, string>();
  for (const { hash, site } of entries) if (!firstSite.has(hash)) firstSite.set(hash, site);
  return ({ hash, site }) => firstSite.get(hash) ?? site;
}

function confidenceOf(tiers: Tier[]): Confidence {
  const authoritative = tiers.filter((tier) => tier === 'authoritative').length;
  if (authoritative >= 2) return 'high';
  return authoritative === 1 || tiers.filter((tier) => tier === 'reputable').length >= 2 ? 'medium' : 'low';
}

/** Compares a run's findings with each other. Of duplicates, the one from the best tier is kept, and then the first. */
export function crossReference<Id>(items: Referenced<Id>[]): CrossReference<Id> {
  const entries = items.map(entryOf).sort((a, b) => TIER_WEIGHTS[b.tier] - TIER_WEIGHTS[a.tier]);
  const voiceOf = voicesOf(entries);
  const dependent = (a: Entry<Id>, b: Entry<Id>): boolean =>
    a.site === b.site || voiceOf(a) === voiceOf(b) || isCopy(a, b);
  const support = new Map(entries.map((entry) => [entry, [entry]]));
  const duplicateOf = new Map<Id, Id>();
  const disputes: [Entry<Id>, Entry<Id>][] = [];

  for (const [a, b] of similarPairs(entries)) {
    if (duplicateOf.has(a.id) || duplicateOf.has(b.id) || !sameSubject(a, b)) continue;
    const shared = countShared(a.terms, b.terms);
    const bearsOut = (claim: Entry<Id>, other: Entry<Id>, share: number): boolean =>
      shared >= share * claim.terms.size && !faultAgainst(claim.reading, other.reading);
    if (dependent(a, b) && bearsOut(b, a, 0.9)) {
      duplicateOf.set(b.id, a.id);
    } else if (a.site !== b.site && disagree(a, b)) {
      disputes.push([a, b]);
    } else {
      for (const [claim, other] of [
        [a, b],
        [b, a],
      ] as const) {
        const voices = support.get(claim) ?? [];
        if (!voices.some((voice) => dependent(voice, other)) && bearsOut(claim, other, 0.7)) voices.push(other);
      }
    }
  }

  const isKept = ({ id }: Entry<Id>): boolean => !duplicateOf.has(id);
  const standing = [...support].map(([{ id }, [self, ...others]]) => ({ id, self, others: others.filter(isKept) }));
  return {
    corroboratedBy: new Map(standing.map(({ id, others }) => [id, others.map((other) => other.id)])),
    duplicateOf,
    confidence: new Map(
      standing.map(({ id, self, others }) => [
        id,
        confidenceOf([self as Entry<Id>, ...others].map(({ tier }) => tier)),
      ]),
    ),
    disagreements: disputes.filter((pair) => pair.every(isKept)).map(([a, b]) => [a.id, b.id]),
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
