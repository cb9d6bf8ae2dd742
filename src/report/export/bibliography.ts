// Sources as BibTeX or RIS, for a reference manager. Citation.js writes both from CSL items.
import { plugins } from '@citation-js/core';
import '@citation-js/plugin-bibtex';
import '@citation-js/plugin-ris';
import { isUrl } from '../../domain/filters.ts';
import type { Paper } from '../../domain/papers.ts';
import type { Outcome, Source } from '../../domain/result.ts';
import { fold, oneLine } from '../../text/text.ts';

export type Reference = Pick<Source, 'id' | 'url' | 'title' | 'publishedAt' | 'fetchedAt'> & Partial<Paper>;

interface Name {
  family: string;
  given?: string;
}

// The plugin's own escaping deletes every letter that has no TeX command, which is all of Chinese or Russian.
plugins.config.get('@bibtex').format.asciiOnly = false;

const TEX_NAMES: Record<string, string> = {
  '\\': 'textbackslash',
  '{': 'textbraceleft',
  '}': 'textbraceright',
  '<': 'textless',
  '>': 'textgreater',
  '~': 'textasciitilde',
  '^': 'textasciicircum',
};
const asTex = (text: string): string =>
  oneLine(text).replace(/[\\{}<>~^&%$#_]/g, (sign) => (TEX_NAMES[sign] ? `\\${TEX_NAMES[sign]}{}` : `\\${sign}`));

/** BibTeX takes an address as it is, so it must hold nothing that ends the field. */
const asAddress = (text: string): string => text.replace(/[\s\\{}]/g, encodeURIComponent);

const ORGANISATION = /\b(and|group|consortium|collaborat\w+|committee|investigators|network|organi[sz]ation|team)\b/i;
const FAMILY_FIRST = /[\p{sc=Han}\p{sc=Hangul}]/u;

/** A name that cannot be told apart stays whole. A particle, such as "van", belongs to the family name. */
function nameOf(author: string): Name {
  if (ORGANISATION.test(author) || FAMILY_FIRST.test(author)) return { family: author };
  const parts =
    /^(?<family>[^,]+), ?(?<given>.+)$/.exec(author) ?? /^(?<given>.+?) (?<family>\p{Ll}.*|\S+)$/u.exec(author);
  return { family: parts?.groups?.family ?? author, given: parts?.groups?.given };
}

/** Such as `aune2025_3`. The source's id makes it unique. */
function keyOf({ id, title, publishedAt, authors: [first] = [] }: Reference): string {
  const word = fold(first ? nameOf(first).family.replaceAll(' ', '') : title).match(/[a-z]{2,20}/)?.[0];
  return `${word ?? 'source'}${publishedAt?.slice(0, 4) ?? ''}_${id}`;
}

function itemOf(source: Reference, spell: (text: string) => string): object {
  const { url, title, publishedAt, fetchedAt, authors = [], doi, venue, retracted, abstractOnly } = source;
  const dateOf = (time: string, parts: number): object => ({
    'date-parts': [time.slice(0, 10).split('-', parts).map(Number)],
  });
  const notes = [retracted && 'Retracted', abstractOnly && 'Only the abstract was read'].filter(Boolean);
  const fields = {
    id: keyOf(source),
    'citation-key': keyOf(source),
    type: venue ? 'article-journal' : isUrl(url) && !doi ? 'webpage' : 'document',
    // Most citation styles print no note, and a retraction must be seen.
    title: spell(retracted && !/^\W*retracted/i.test(title) ? `RETRACTED: ${title}` : title),
    author: authors.length > 0 && authors.map((author) => nameOf(spell(author))),
    'container-title': venue && spell(venue),
    // A catalogue that knows only the year gives the first of January, and BibTeX has no field for a day.
    issued: publishedAt && dateOf(publishedAt, venue || doi ? 1 : 2),
    accessed: dateOf(fetchedAt, 3),
    DOI: doi && asAddress(doi),
    URL: asAddress(url),
    note: notes.join('. '),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}

/** Those with a footnote in the report. A hosted answer has no findings, and cites all its sources. */
export function citedSources({
  report,
  learnings,
  sources,
}: Pick<Outcome, 'report' | 'learnings' | 'sources'>): Source[] {
  const footnoted = new Set(report.match(/(?<=^\[\^)\d+(?=\]:)/gm)?.map(Number));
  const cited = new Set(learnings.filter(({ id }) => footnoted.has(id)).map(({ sourceId }) => sourceId));
  return sources.filter(({ id }) => learnings.length === 0 || cited.has(id));
}

export function renderBibliography(sources: Reference[], format: 'bib' | 'ris'): string {
  const items = sources.map((source) => itemOf(source, format === 'bib' ? asTex : oneLine));
  return plugins.output.format(format === 'bib' ? 'bibtex' : 'ris', items).replace(/\n*$/, '\n');
}
