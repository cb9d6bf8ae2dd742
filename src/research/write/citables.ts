import type { Span, StoredPage } from '../../domain/pages.ts';
import type { Source } from '../../domain/result.ts';
import { neighboursOf } from '../../text/context.ts';
import { splitSentences } from '../../text/sentences.ts';
import { type Citable, type Evidence, placeKey, quoteAt, verbatimFinding } from '../findings.ts';
import type { Ports } from '../ports.ts';
import { smallDocuments } from '../seeds/documents.ts';

const everySentenceOf = (page: StoredPage, source: Source, noted: Citable[]): Citable[] =>
  splitSentences(page.text, page.format)
    .filter(({ kind }) => kind !== 'heading')
    .map((span) => ({
      ...quoteAt(verbatimFinding(page, span), page, source),
      findingId: noted.find(({ start, end }) => start < span.end && span.start < end)?.findingId,
    }));

/**
 * All that a writer may cite, source by source and in reading order. Small documents are there sentence by sentence,
 * so that nothing in them can be missed for want of a note.
 */
export async function citablesOf(ports: Ports, { findings, sources }: Evidence): Promise<Citable[]> {
  const whole = await smallDocuments(ports);
  return sources.flatMap((source) => {
    const noted = findings.filter((finding) => finding.source === source).sort((a, b) => a.start - b.start);
    const page = whole.find(({ id }) => id === source.pageId);
    return page ? everySentenceOf(page, source, noted) : noted;
  });
}

/**
 * A writer reads the sentences around each quote too, and a footnote prints only what it cites. So those sentences get
 * ids of their own, which follow the quotes'.
 */
export function withNeighbours(citables: Citable[]): { quotes: Citable[]; neighbours: Citable[] } {
  const ids = new Map(citables.map((citable, at) => [placeKey(citable), at + 1]));
  const neighbours: Citable[] = [];
  function idOf({ page, source, reused }: Citable, span: Span): number {
    const key = placeKey({ ...span, page });
    if (!ids.has(key)) {
      neighbours.push(quoteAt({ ...verbatimFinding(page, span), reused, isUnpicked: true }, page, source));
      ids.set(key, citables.length + neighbours.length);
    }
    return ids.get(key) as number;
  }
  const quotes = citables.map((citable) => {
    const readWhole = neighboursOf(citable.page, citable).filter(({ isWhole }) => isWhole);
    return { ...citable, idsAround: new Map(readWhole.map((around) => [around.line, idOf(citable, around)])) };
  });
  return { quotes, neighbours };
}
