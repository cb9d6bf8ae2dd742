import type { AnyNode, Element, ParentNode } from 'domhandler';
import { type Paper, paperInMetadata } from '../../../domain/papers.ts';
import { dateIn } from '../../../text/dates.ts';
import { oneLine } from '../../../text/text.ts';
import { elementsIn, isBlock, isDataTable, isElement, isHeading, labelsOf, textOf } from './tree.ts';

export interface Metadata {
  titles: string[];
  language: string;
  /** What the markup calls the publication date. */
  publishedAt: string | null;
  /** Weaker evidence, for when the page shows no date either. */
  likelyDate: string | null;
  paper: Paper | undefined;
}

const PUBLISHED = /publi(sh|cation)|pub_?-?date|issued|citation_(online_)?date/i;
const DATED = /(^|[.:_-])date$|created/i;
const MODIFIED = /modified|updated/i;
const DATE_LABEL = / (date\w*|datum|fecha|time|timestamp|published|posted|byline|meta|pubdate) /;
const DATE_CAPTION =
  /\b(publi[scéz]|posted|veröffentlich|geschrieben|erstellt|gepubliceerd|opublikowan)|发布|發佈|公開日/i;
const DATELINE_LENGTH = 120;
/** How many lines before and after the headline a dateline may be. */
const DATELINE_REACH = { before: 15, after: 60 };

const isBlockNode = (node: AnyNode): boolean => isElement(node) && isBlock(node);

function firstDate(texts: (string | undefined)[], language: string): string | null {
  for (const text of texts) {
    const date = text && dateIn(text, language);
    if (date) return date;
  }
  return null;
}

/** Call it before scripts and the head are pruned. */
export function readMetadata(root: ParentNode, url: string): Metadata {
  const elements = elementsIn(root);
  const named = (name: string): Element[] => elements.filter((element) => element.name === name);
  const tagged = elements.filter(({ name, attribs }) => name === 'meta' || attribs.itemprop || attribs.property);
  const declared = (key: RegExp): (string | undefined)[] =>
    tagged
      .filter(({ attribs }) => [attribs.property, attribs.name, attribs.itemprop].some((it) => it && key.test(it)))
      .map((element) => element.attribs.content ?? element.attribs.datetime ?? textOf(element).slice(0, 200));
  // JSON-LD is too often invalid to parse, and sites keep the same fields in other scripts.
  const scripted = (key: string): (string | undefined)[] =>
    named('script').map((script) => new RegExp(`"${key}"\\s*:\\s*"([^"]{8,40})"`).exec(textOf(script))?.[1]);
  const canonical = named('link').find(({ attribs }) => attribs.rel === 'canonical')?.attribs.href;
  const addresses = [canonical, ...declared(/^og:url$/), url.startsWith('http') ? url : undefined];
  const language = named('html')[0]?.attribs.lang ?? '';

  return {
    titles: [...declared(/^(og:title|citation_title)$/), ...named('title').slice(0, 1).map(textOf)]
      .map((title) => oneLine(title ?? ''))
      .filter(Boolean),
    language,
    paper: paperInMetadata(declared),
    publishedAt: firstDate(
      [
        ...declared(/^article:published_time$/),
        ...scripted('datePublished'),
        ...declared(PUBLISHED),
        ...declared(DATED),
        ...addresses.map((address) => address?.match(/\/\d{4}[/-]\d\d[/-]\d\d(?!\d)/)?.[0]),
      ],
      language,
    ),
    likelyDate: firstDate([...scripted('(?:dateCreated|uploadDate)'), ...declared(MODIFIED)], language),
  };
}

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** The heading that says most of what the page's title says, else the first `h1`. */
export function findHeadline(root: ParentNode, titles: string[]): Element | undefined {
  const headings = elementsIn(root).filter(isHeading);
  const wanted = titles.map(lettersOf);
  const matches = headings
    .map((heading) => ({ heading, letters: lettersOf(textOf(heading)) }))
    .filter(({ letters }) => wanted.some((title) => title.includes(letters) && letters.length > title.length / 4))
    .sort((a, b) => b.letters.length - a.letters.length || a.heading.name.localeCompare(b.heading.name));
  return matches[0]?.heading ?? headings.find((heading) => heading.name === 'h1' && textOf(heading).trim() !== '');
}

/** Dates in examples, data and navigation are about something else. */
function isBesideTheText(element: Element): boolean {
  for (let node: ParentNode | null = element; node && isElement(node); node = node.parent) {
    if (/^(pre|code|nav|aside)$/.test(node.name) || isDataTable(node)) return true;
  }
  return false;
}

/** A date on a short line near the headline or, failing that, further down where it is labelled as one. */
export function findDateline(root: ParentNode, headline: Element | undefined, language: string): string | null {
  const lines = elementsIn(root).filter((element) => element === headline || !element.children.some(isBlockNode));
  const at = headline ? lines.indexOf(headline) : 0;
  const near = [
    ...lines.slice(at + 1, at + DATELINE_REACH.after),
    ...lines.slice(Math.max(0, at - DATELINE_REACH.before), at).reverse(),
  ];
  const shown = (element: Element): string | undefined => {
    const text = element.attribs.datetime ?? textOf(element);
    const line = /\d\d/.test(text) ? oneLine(text) : '';
    return line && line.length <= DATELINE_LENGTH && !isBesideTheText(element) ? line : undefined;
  };
  const isLabelled = (element: Element): boolean =>
    element.name === 'time' || DATE_LABEL.test(labelsOf(element)) || DATE_CAPTION.test(shown(element) ?? '');
  return (
    firstDate([...near.filter(isLabelled), ...near].map(shown), language) ??
    firstDate(
      lines
        .slice(at)
        .filter((element) => shown(element) && isLabelled(element))
        .map(shown),
      language,
    )
  );
}
