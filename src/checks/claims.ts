import { coverage } from './coverage.ts';
import { figureFault } from './figures/compare.ts';
import { nameFault } from './names.ts';
import { negationFault, overstatementFault, qualifies } from './negation.ts';
import { directionFault } from './opposites.ts';
import { type Evidence, type Fault, normalised, type Reading, read, readEvidence } from './wording.ts';

export type ClaimCheck = { support: 'verbatim' } | { support: 'matched' } | ({ support: null } & Fault);

/** The share of a claim's words that must be its evidence's. A judge looks at the rest. */
const LEAST_COVERAGE = 0.4;

/** Without case, quotation marks, spaces around punctuation or the last full stop. */
const wording = (text: string): string =>
  text
    .toLowerCase()
    .replaceAll('"', '')
    .replace(/ (?=[.,;:!?)%])|(?<=[($]) /g, '')
    .replace(/[.!。\s]+$/, '')
    .trim();

export const sameWording = (a: string, b: string): boolean => wording(normalised(a)) === wording(normalised(b));

/** What is left of the quote's sentences around the statement, if the statement is a stretch of the quote. */
function cutFrom(statement: Reading, quote: Reading): string | undefined {
  const [part, whole] = [wording(statement.text), wording(quote.text)];
  const at = part ? whole.indexOf(part) : -1;
  if (at < 0) return undefined;
  const [before, after] = [whole.slice(0, at), whole.slice(at + part.length)];
  if (/[a-z\d-]$/.test(before) || /^(?:[a-z\d?-]|[.,]\d)/.test(after)) return undefined;
  return `${before.split(/(?<=\p{L}{4}|\d|\W)[.!?] |。/u).at(-1)} ${after.split(/[.!?](?: |$)|。/)[0]}`.trim();
}

/** A fault in the sense of the statement, whatever its figures and names. */
export const senseFault = (statement: Reading, quotes: Reading[]): Fault | undefined =>
  directionFault(statement, quotes) ?? negationFault(statement, quotes);

/** `checkClaim` for texts that are already read. */
export function checkReading(
  statement: Reading,
  evidence: Evidence,
  { leastCoverage = LEAST_COVERAGE, fullerNames = false } = {},
): ClaimCheck {
  const { quote, context } = evidence;
  const cut = cutFrom(statement, quote);
  if (cut === '') return { support: 'verbatim' };
  const fault =
    figureFault(statement, [evidence]) ??
    nameFault(statement, [quote], [quote, context], { fullerNames }) ??
    senseFault(statement, [quote]) ??
    overstatementFault(statement, quote);
  if (fault) return { support: null, ...fault };
  // The context may supply a subject, but the quote must carry the claim.
  if (coverage(statement, [quote, context]) < leastCoverage || coverage(statement, [quote]) < LEAST_COVERAGE / 2) {
    return { support: null, kind: 'unclear', reason: 'Too little of its wording is in the source.' };
  }
  return cut === undefined || qualifies(read(cut)) ? { support: 'matched' } : { support: 'verbatim' };
}

/**
 * Whether a claim can stand on its quote. `verbatim`: it is the quote's own words, and nothing that qualifies them
 * was cut. `matched`: its figures, dates, names, negations and directions agree with the quote's.
 */
export function checkClaim(claim: string, evidence: { quote: string; context: string }): ClaimCheck {
  if (claim.trim() && claim === evidence.quote) return { support: 'verbatim' };
  return checkReading(read(claim), readEvidence(evidence));
}
