// Scholarly papers. All of this comes from a catalogue's record or a page's own metadata, and never from a model.
import { normalUrl } from './normal-url.ts';
import { storable } from './storable.ts';

export interface Paper {
  /** As the record spells them: "Ingrid Aune" or "Aune, Ingrid". */
  authors: string[];
  /** Bare and in lower case: `10.1000/xyz`. */
  doi: string | null;
  /** The journal, conference or repository. */
  venue: string | null;
  retracted: boolean;
  /** The text that was read is the abstract alone. */
  abstractOnly: boolean;
}

/** What a source that is no paper has in a paper's place. */
export const NO_PAPER: Paper = { authors: [], doi: null, venue: null, retracted: false, abstractOnly: false };

/** A search hit or a page. */
interface Copy {
  url: string;
  title: string;
  paper?: Paper;
}

type Text = string | null | undefined;

const MOST_AUTHORS = 100;
const LONGEST_NAME = 300;
/** How publishers mark the paper itself. A notice is titled "Retraction: …", and is not itself retracted. */
const RETRACTED_TITLE = /^\s*(retracted( article| chapter)?\s*:|\[retracted\])/i;
const ARXIV_PATH = /^\/(?:abs|pdf|html)\/(\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?\/\d{7})/i;
/** Resolvers and publishers that put the DOI at the end of the path. */
const DOI_PATH = /^(?:\/(?:doi(?:\/(?:abs|full|e?pdf|pdfdirect))?|articles?|chapter))?\/(10\.\d{4,9}\/.+)/i;
/** Papers share short titles, such as "Editorial". */
const SHORTEST_DISTINCT_TITLE = 25;

/** The DOI in `doi:10.1000/XYZ` or `https://doi.org/10.1000/XYZ`. */
const doiIn = (text: Text): string | null => text?.match(/\b10\.\d{4,9}\/[^\s"]{1,200}/)?.[0].toLowerCase() ?? null;

/** The DOI that an address itself gives away. arXiv registers one for each paper, whatever its version. */
export function doiOfUrl(url: string): string | null {
  if (!URL.canParse(url)) return null;
  const { hostname, pathname } = new URL(url);
  const arxivId = /(^|\.)arxiv\.org$/.test(hostname) && ARXIV_PATH.exec(pathname)?.[1];
  return doiIn(arxivId ? `10.48550/arxiv.${arxivId}` : DOI_PATH.exec(pathname.replace(/%2f/gi, '/'))?.[1]);
}

/** Tidies what a record or a page gave, so that it can be stored and shown. */
export function paperOf(given: {
  title?: Text;
  authors?: Text[];
  doi?: Text;
  venue?: Text;
  retracted?: boolean | null;
  abstractOnly?: boolean;
}): Paper {
  const tidy = (text: Text): string =>
    storable(text ?? '')
      .replace(/\s+/g, ' ')
      .trim()
      .slice(0, LONGEST_NAME);
  return {
    authors: (given.authors ?? []).map(tidy).filter(Boolean).slice(0, MOST_AUTHORS),
    doi: doiIn(tidy(given.doi)),
    venue: tidy(given.venue) || null,
    retracted: Boolean(given.retracted) || RETRACTED_TITLE.test(given.title ?? ''),
    abstractOnly: Boolean(given.abstractOnly),
  };
}

/** From the meta tags that publishers write for Google Scholar. `tags` gives the values of those of a name. */
export function paperInMetadata(tags: (name: RegExp) => Text[]): Paper | undefined {
  const first = (name: RegExp): Text => tags(name).find(Boolean);
  const title = first(/^citation_title$/i);
  const arxivId = first(/^citation_arxiv_id$/i);
  const doi =
    tags(/^(citation_doi|prism\.doi|dc\.identifier)$/i).find(doiIn) ?? (arxivId && `10.48550/arxiv.${arxivId}`);
  if (!title && !doi) return undefined;
  const authors = [/^citation_author$/i, /^citation_authors$/i, /^dc\.creator$/i]
    .map(tags)
    .find((names) => names.length);
  return paperOf({
    title: title ?? first(/^dc\.title$/i),
    authors: authors?.flatMap((names) => names?.split(';') ?? []),
    doi,
    venue: first(/^(citation_(journal|conference|inbook)_title|prism\.publicationName)$/i) ?? (arxivId && 'arXiv'),
  });
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** Two copies that share any of these keys are one source. A preprint and its article share title and first author. */
export function workKeys({ url, title, paper }: Copy): string[] {
  const [author] = paper?.authors ?? [];
  const surname = author && wordsOf(author.split(',')[0] ?? '').at(-1);
  const letters = wordsOf(title).join('');
  const byTitle = surname && letters.length >= SHORTEST_DISTINCT_TITLE ? `${surname}:${letters}` : null;
  return [...new Set([normalUrl(url), paper?.doi, doiOfUrl(url), byTitle])].filter((key) => typeof key === 'string');
}

/** What two accounts of one paper say together. The first is that of the text that was read. A retraction sticks. */
export function mergePapers(read: Paper | undefined, other: Paper | undefined): Paper | undefined {
  if (!other) return read;
  return {
    authors: read?.authors.length ? read.authors : other.authors,
    doi: read?.doi ?? other.doi,
    venue: read?.venue ?? other.venue,
    retracted: Boolean(read?.retracted) || other.retracted,
    abstractOnly: Boolean(read?.abstractOnly),
  };
}
