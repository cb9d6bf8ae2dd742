// The phrases in which every face describes a watch.

import { isUnderWay } from '../domain/result.ts';
import type { Delivery, Watch, WatchCheck } from '../domain/watch.ts';
import { oneLine, plainText } from '../text/text.ts';
import { counted } from './status-text.ts';

export const CHANGE_NAMES = { added: 'new', changed: 'changed', removed: 'gone' } as const;

export const describeChanges = ({ changes }: WatchCheck): string =>
  (['changed', 'removed', 'added'] as const)
    .flatMap((kind) => (changes[kind] > 0 ? `${changes[kind]} ${CHANGE_NAMES[kind]}` : []))
    .join(', ');

export function describeCheck(check: WatchCheck): string {
  if (isUnderWay(check.status)) return 'checking now';
  if (check.status === 'no-evidence') return 'still no evidence';
  return [describeChanges(check), check.problem && 'not fully checked'].filter(Boolean).join(', ') || 'no change';
}

/** Empty unless the last try failed. */
export function describeFailure(delivery: Delivery | null): string {
  if (!delivery?.error) return '';
  const next = delivery.state === 'pending' ? 'It will be tried again.' : 'That notice was given up.';
  return `The webhook failed ${counted(delivery.attempts, 'time')}: ${delivery.error.message} ${next}`;
}

const minuteOf = (iso: string): string => `${iso.slice(0, 16).replace('T', ' ')} UTC`;

export function watchLines(watch: Watch): string[] {
  const { watchId, query, owner, every, webhook, nextCheckAt, lastCheck, lastChange, delivery } = watch;
  const details = [
    `Every ${every}, next at ${minuteOf(nextCheckAt)}${webhook ? `, telling ${webhook}` : ''}`,
    lastCheck &&
      `Last check, ${minuteOf(lastCheck.at)}: ${describeCheck(lastCheck)}. ${lastCheck.problem?.message ?? ''}`,
    lastChange &&
      `Last change, ${minuteOf(lastChange.at)}: ${describeChanges(lastChange)}, in run ${lastChange.runId?.slice(0, 8)}`,
    ...(lastChange?.quotes ?? []).map(({ kind, quote }) => `${CHANGE_NAMES[kind]}: “${plainText(quote)}”`),
    describeFailure(delivery),
  ];
  const subject = query === null ? `a private run of ${owner}` : oneLine(query).slice(0, 200);
  return [`Watch ${watchId.slice(0, 8)}: ${subject}`, ...details.flatMap((line) => (line ? `  ${oneLine(line)}` : []))];
}

/** Each once, however many watches have it. */
export const warningsOf = (watches: Watch[]): Watch['warnings'] => [
  ...new Map(watches.flatMap(({ warnings }) => warnings).map((warning) => [warning.message, warning])).values(),
];
