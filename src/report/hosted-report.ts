import type { Source } from '../domain/result.ts';
import type { Usage } from '../domain/usage.ts';
import { spendFacts } from './compose.ts';
import { blocks, bullets, inert, literal, under } from './inline.ts';
import { sourceLink } from './links.ts';

interface HostedContent {
  title: string;
  author: string;
  caveat: string | undefined;
  /** The provider's Markdown. */
  text: string;
  /** Google's terms allow no change to a grounded answer. */
  mustStayAsItIs: boolean;
  sources: Source[];
  usage: Usage;
  date: Date;
}

export function composeHostedReport(content: HostedContent): string {
  const { title, author, caveat, text, mustStayAsItIs, sources, usage, date } = content;
  const facts = [date.toISOString().slice(0, 10), `${sources.length} sources cited`, ...spendFacts(usage)];
  const label = `This answer is by ${author} and is unchecked: its sources were not read, and nothing in it was compared with them.`;
  const body = blocks(
    `# ${inert(title)}`,
    `*${facts.join(' · ')}*`,
    `> ${literal(label)}`,
    caveat && `> ${literal(caveat)}`,
    // A viewer would fetch an image unasked, so it becomes a link.
    mustStayAsItIs ? text : text.trim().replace(/!+\[/g, '['),
    under('## Sources', bullets(sources.map((source) => sourceLink(source)))),
  );
  return `${body}\n`;
}
