// The words in which the CLI and the MCP server both show passages and objections to a calling agent.
import type { CitablePassage, Found, Objection } from '../domain/guided.ts';
import { describeLocation } from './links.ts';

export const HOW_TO_CITE =
  'End every sentence, list item and table cell that states a fact with the ids that it rests on: [S12], [S12][S14] or [S12-S14]. Follow a figure that you computed with its arithmetic, which readers do not see: 40% less {{(50-30)/50*100 = 40}} [S2][S5]. Put your own reasoning, estimates and totals of cited figures in uncited sentences. Your own code is labelled as not run by us. Write no links or source list: footnotes are added for you.';

/** It comes with the passages, since an agent that knows only the tools sees neither the skill nor the prompt. */
export const HOW_TO_WRITE =
  "When you write a report, do it as a senior analyst, in the user's language. Open with the answer, commit to it, and say what would change it. Answer every part, and hand over all that was asked for. Explain the mechanism behind each deciding point. Apply it to the user's own situation and numbers, with a worked estimate, in sentences that name your assumptions and have no ids. Set each key figure beside its earlier value, and where an adjustment turns a trend round, say so with both values. Give each risk its remedy and what that costs. Compare options on the same points in one table. Give each point one home besides the summary. The summary carries the recommendation and its reasons, so no section argues for it anew. Explain a cell right beside its table, and leave that point out of later lists of risks, steps and remarks on code. Before you submit, read each section against the others, and strike every second mention. Call nothing missing that you have not searched for.";

export function passageText({ sourceId, url, publishedAt, location, context, text }: CitablePassage): string {
  const published = publishedAt ? `, published ${publishedAt.slice(0, 10)}` : '';
  return `sourceId ${sourceId} <${url}>${describeLocation(location)}${published}\n${context.replace(/^/gm, '> ')}\n${text}`;
}

/** What the passages of a reply do not show. `listed` may shorten a list to fit. */
export function notesOnFinding(
  { returnedEarlier, unmatched, unread }: Pick<Found, 'returnedEarlier' | 'unmatched' | 'unread'>,
  listed = (items: string[]): string[] => items,
): string[] {
  const notes: [string, string[]][] = [
    ['An earlier call returned the best match of some searches', returnedEarlier],
    ['Nothing that was found has these words, so some passages may be beside the point', unmatched],
    ['You have seen nothing yet of', unread],
  ];
  return notes.flatMap(([note, items]) => (items.length > 0 ? `${note}: ${listed(items).join(', ')}.` : []));
}

export const objectionText = (kind: 'Fault' | 'Doubt', { text, reason, quote }: Objection): string =>
  [`${kind}: “${text}”`, `  ${reason}`, ...(quote ? [`  It cites: ${quote}`] : [])].join('\n');
