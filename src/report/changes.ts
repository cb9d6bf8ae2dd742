// The section that opens a refresh.
import type { Learning, Outcome, Source } from '../domain/result.ts';
import { readContext } from '../text/context.ts';
import { blocks, bullets, inert, literal, markers, under } from './inline.ts';
import { filled, type Labels } from './labels.ts';
import { sourceLink } from './links.ts';

export interface Changes {
  since: string;
  added: Learning[];
  changed: { learning: Learning; was: Learning; isRetracted: boolean }[];
  /** As the earlier run had them. */
  removed: { learning: Learning; source: Source | undefined }[];
  /** How many sources the earlier run had, and those of them that could not be read again. */
  sourceCount: number;
  unchecked: Pick<Source, 'url' | 'title'>[];
  /** A search or a reading was lost. */
  isCutShort: boolean;
}

export const listsOf = ({ added, changed, removed }: Changes): Outcome['changes'] => ({
  added,
  changed: changed.map(({ learning }) => learning),
  removed: removed.map(({ learning }) => learning),
});

export const isUnchanged = ({ added, changed, removed }: Changes): boolean =>
  added.length + changed.length + removed.length === 0;

export const statedClaim = ({ id, claim }: Learning): string => `${inert(claim)}${markers([id])}`;

/** The headings above a quote, or where those are as they were, the head of its table. */
function settingOf({ context }: Learning, other: Learning): string {
  const { place, lines } = readContext(context);
  const headings = place.slice(Math.min(1, place.length - 1)).join(' > ');
  return literal(readContext(other.context).place.join() === place.join() ? lines.join(' ') : headings);
}

function changeLine({ learning, was, isRetracted }: Changes['changed'][number], labels: Labels): string {
  if (isRetracted) return `**${labels.retracted}:** ${statedClaim(learning)}`;
  const before =
    inert(was.quote) === inert(learning.quote)
      ? filled(labels.moved, `“${settingOf(learning, was)}”`, `“${settingOf(was, learning)}”`)
      : filled(labels.usedToSay, `“${inert(was.quote)}”`);
  return `${statedClaim(learning)} ${before}`;
}

/** It says that nothing changed only of what was read. */
function verdictOf(changes: Changes, labels: Labels): string {
  const { unchecked, sourceCount, isCutShort } = changes;
  if (!isUnchanged(changes) || (unchecked.length > 0 && unchecked.length === sourceCount)) return '';
  return `*${unchecked.length > 0 || sourceCount === 0 || isCutShort ? labels.noChangeInPart : labels.noChange}*`;
}

export function changeList(changes: Changes, labels: Labels): string {
  const { since, added, changed, removed, unchecked, sourceCount } = changes;
  const gone = removed.map(
    ({ learning, source }) => `“${inert(learning.quote)}”${source ? ` — ${sourceLink(source)}` : ''}`,
  );
  return blocks(
    `## ${filled(labels.changedSince, since.slice(0, 10))}`,
    verdictOf(changes, labels),
    under(`### ${labels.added}`, bullets(added.map(statedClaim))),
    under(`### ${labels.changed}`, bullets(changed.map((change) => changeLine(change, labels)))),
    under(`### ${labels.removed}`, bullets(gone)),
    under(
      `### ${labels.notChecked}\n\n${filled(labels.unchecked, unchecked.length, sourceCount)}`,
      bullets(unchecked.map((source) => sourceLink(source))),
    ),
  );
}
