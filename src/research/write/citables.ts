import type { StoredPage } from '../../domain/pages.ts';
import type { Source } from '../../domain/result.ts';
import { splitSentences } from '../../text/sentences.ts';
import { type Citable, type Evidence, quoteAt, verbatimFinding } from '../findings.ts';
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
