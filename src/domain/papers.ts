// Scholarly papers. All of this comes from a catalogue's record or a page's own metadata, and never from a model.
import { normalUrl } from './normal-url.ts';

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

const ARXIV_PATH = /^\/(?:abs|pdf|html)\/(\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?\/\d{7})/i;
/** Resolvers and publishers that put the DOI at the end of the path. */
const DOI_PATH = /^(?:\/(?:doi(?:\/(?:abs|full|e?pdf|pdfdirect))?|articles?|chapter))?\/(10\.\d{4,9}\/.+)/i;
/** Papers share short titles, such as "Editorial". */
const SHORTEST_DISTINCT_TITLE = 25;

/** The DOI in `doi:10.1000/XYZ` or `https://doi.org/10.1000/XYZ`. */
export const doiIn = (text: string | null | undefined): string | null =>
  text?.match(/\b10\.\d{4,9}\/[^\s"]{1,200}/)?.[0].toLowerCase() ?? null;

/** The DOI that an address itself gives away. arXiv registers one for each paper, whatever its version. */
export function doiOfUrl(url: string): string | null {
  if (!URL.canParse(url)) return null;
  const { hostname, pathname } = new URL(url);
  const arxivId = /(^|\.)arxiv\.org$/.test(hostname) && ARXIV_PATH.exec(pathname)?.[1];
  return doiIn(arxivId ? `10.48550/arxiv.${arxivId}` : DOI_PATH.exec(pathname.replace(/%2f/gi, '/'))?.[1]);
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
