// The phrases in which every face describes an audit.
import type { Audit, Verdict } from '../domain/audit.ts';
import { counted } from './status-text.ts';

/** What to do about each verdict, the worst first. */
export const VERDICT_ADVICE: Record<Verdict, string> = {
  contradicted: 'The source says otherwise. Correct or remove the claim.',
  'not-found': 'It was not found in the source. Read the quote, then find another source or remove the claim.',
  unreachable: 'The source could not be read. Check the link, or check the claim yourself.',
  likely: 'No model judged it, and a false claim can share the words of a true one. Read the quote.',
  supported: 'The source says this.',
};

export const VERDICT_NAMES: Record<Verdict, string> = {
  contradicted: 'contradicted',
  'not-found': 'not-found',
  unreachable: 'unreachable',
  likely: 'likely but unconfirmed',
  supported: 'supported',
};

export const needsAttention = (verdict: Verdict): boolean => verdict !== 'supported' && verdict !== 'likely';

/** The verdicts that occur, the worst first, each with its claims in the report's order. */
export const byVerdict = (claims: Audit['claims']): [Verdict, Audit['claims']][] =>
  (Object.keys(VERDICT_ADVICE) as Verdict[])
    .map((verdict): [Verdict, Audit['claims']] => [verdict, claims.filter((claim) => claim.verdict === verdict)])
    .filter(([, group]) => group.length > 0);

export const describeAudit = (claims: Audit['claims']): string =>
  [
    `${counted(claims.length, 'cited claim')} checked`,
    ...byVerdict(claims).map(([verdict, group]) => `${group.length} ${VERDICT_NAMES[verdict]}`),
  ].join(', ');
