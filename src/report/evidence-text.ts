// The words in which the CLI and the MCP server both show passages and objections to a calling agent.
import type { CitablePassage, Objection } from '../domain/guided.ts';
import { describeLocation } from './links.ts';

export const HOW_TO_CITE =
  'End every sentence, list item and table cell that states a fact with the ids that it rests on: [S12], [S12][S14] or [S12-S14]. Follow a figure that you computed with its arithmetic, which readers do not see: 40% less {{(50-30)/50*100 = 40}} [S2][S5]. Put your own reasoning in uncited sentences. Write no links or source list: footnotes are added for you.';

export function passageText({ sourceId, url, publishedAt, location, context, text }: CitablePassage): string {
  const published = publishedAt ? `, published ${publishedAt.slice(0, 10)}` : '';
  return `Source ${sourceId} <${url}>${describeLocation(location)}${published}\n${context.replace(/^/gm, '> ')}\n${text}`;
}

export const objectionText = (kind: 'Fault' | 'Doubt', { text, reason, quote }: Objection): string =>
  [`${kind}: “${text}”`, `  ${reason}`, ...(quote ? [`  It cites: ${quote}`] : [])].join('\n');
