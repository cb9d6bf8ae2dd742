// The quotes as the writer sees them: source by source, in reading order, with each piece of context once.
import { TIER_WEIGHTS } from '../../../checks/source-score.ts';
import type { Source } from '../../../domain/result.ts';
import { AFTER, readContext } from '../../../text/context.ts';
import { tagged } from '../../../text/prompt.ts';
import { oneLine, plainText } from '../../../text/text.ts';
import { type Citable, wordsAt } from '../../findings.ts';

/** A quote with the id that the writer cites it by. */
export type Offered = Citable & { id: number };

/** How many quotes back a caption or a header may have been shown. */
const LOOK_BACK = 5;

const withoutUrls = (text: string): string => text.replace(/\b(?:https?:\/\/|www\.)[^\s"'`)]+/gi, '(link)');

function showSource({ title, publishedAt, tier, retracted, abstractOnly }: Source): string {
  const facts = [
    `weight ${TIER_WEIGHTS[tier]}`,
    publishedAt?.slice(0, 10),
    retracted && 'RETRACTED',
    abstractOnly && 'abstract only',
  ];
  return `# ${oneLine(title)} (${facts.filter(Boolean).join(', ')})`;
}

const headingOf = ({ context }: Citable): string => readContext(context).place.slice(1).slice(-2).join(' > ');

function showQuote(quote: Offered, at: number, all: Offered[]): string[] {
  const previous = all[at - 1]?.source === quote.source ? all[at - 1] : undefined;
  const heading = headingOf(quote);
  const opensPlace = !previous || headingOf(previous) !== heading;
  const near = all
    .slice(Math.max(0, at - LOOK_BACK), at + 2)
    .filter((other) => other !== quote && other.source === quote.source && headingOf(other) === heading);
  const said = [...near.map((other) => plainText(other.quote)), opensPlace ? '' : plainText(previous.context)].join(
    '\n',
  );
  const news = readContext(quote.context).lines.filter((line) => !said.includes(plainText(line.replace(AFTER, ''))));
  const aside = (lines: string[]): string[] =>
    lines.map((line) => {
      const ownId = quote.idsAround?.get(line);
      return `‹${ownId ? `[F${ownId}] ` : ''}${line.replace(AFTER, '')}›`;
    });
  const [before, after] = [
    news.filter((line) => !line.startsWith(AFTER)),
    news.filter((line) => line.startsWith(AFTER)),
  ];
  const words = wordsAt(quote.page, quote);
  const id = `[F${quote.id}]`;
  const forms = {
    prose: [[id, words, ...aside(after)].join(' ')],
    rows: [`${id} ${words}`],
    code: [id, '```', words, '```'],
  };
  return [
    ...(previous ? [] : [showSource(quote.source)]),
    ...(opensPlace && heading ? [`## ${heading}`] : []),
    ...aside(before),
    ...forms[quote.form],
  ];
}

export const showEvidence = (quotes: Offered[]): string =>
  tagged('evidence', withoutUrls(quotes.flatMap(showQuote).join('\n')));
