// A refresh reads an earlier run's sources again, repeats its searches, and extracts only from what changed.
import { costsOneStep } from '../../domain/errors.ts';
import { isUrl } from '../../domain/filters.ts';
import type { PageSpan, Span, StoredPage } from '../../domain/pages.ts';
import type { Learning, Outcome } from '../../domain/result.ts';
import type { PlannedSearch, RunRecord } from '../../domain/run.ts';
import type { Changes } from '../../report/compose.ts';
import { splitSentences } from '../../text/sentences.ts';
import { termsOf } from '../../text/terms.ts';
import type { Evidence } from '../analyst.ts';
import type { Inquiry } from '../inquiry.ts';
import { presentEvidence } from '../learnings.ts';
import { adopt } from '../roots.ts';
import { givenNodes, wholeReading } from './documents.ts';

/** A new quote replaces a lost one of the same page when they have this share of their terms in common. */
const SAME_SUBJECT_SHARE = 0.5;

export type Earlier = Awaited<ReturnType<Inquiry['loadRun']>> & { pages: StoredPage[] };

export async function loadEarlier(inquiry: Inquiry, runId: string): Promise<Earlier> {
  const earlier = await inquiry.loadRun(runId);
  const pages = await inquiry.shelf.pages(earlier.record.sources.map(({ pageId }) => pageId));
  for (const { url } of pages) inquiry.settledUrls.add(url);
  return { ...earlier, pages };
}

/** The page as it is now, or null if it is gone. One that cannot be reached stands as it was, with a warning. */
async function readAgain(inquiry: Inquiry, earlier: Earlier, old: StoredPage): Promise<StoredPage | null> {
  const { run, shelf, directReader, hitReader } = inquiry;
  if (!isUrl(old.url)) {
    if (run.documentIds.includes(old.id) || !earlier.run.documentIds.includes(old.id)) return old;
    const replaced = run.documentIds.filter((id) => !earlier.run.documentIds.includes(id));
    return (await shelf.pages(replaced)).find(({ url }) => url === old.url) ?? null;
  }
  const reader = run.request.from.includes(old.url) ? directReader : hitReader;
  return shelf.read(old.url, reader, old.publishedAt).catch((error: unknown) => {
    if (!costsOneStep(error)) throw error;
    return error.code === 'page-gone' ? null : old;
  });
}

/** The runs of sentences that the old text did not have, or had only in a quote that is now broken. */
function newPassages(old: StoredPage, page: StoredPage, findings: PageSpan[]): (Span & { page: StoredPage })[] {
  const passages: (Span & { page: StoredPage })[] = [];
  if (page.hash === old.hash) return passages;
  const textOf = ({ start, end }: Span): string => old.text.slice(start, end);
  const broken = findings.filter((quote) => quote.pageId === old.id && !page.text.includes(textOf(quote)));
  const isSettled = ({ start, end }: Span): boolean => !broken.some((quote) => quote.start < end && start < quote.end);
  const known = new Set(splitSentences(old.text, old.format).filter(isSettled).map(textOf));
  let open: Span | undefined;
  for (const { start, end } of splitSentences(page.text, page.format)) {
    if (known.has(page.text.slice(start, end))) open = undefined;
    else if (open && end - open.start < 1200) open.end = end;
    else open = passages[passages.push({ page, start, end }) - 1];
  }
  return passages;
}

export async function refreshRoots(inquiry: Inquiry, earlier: Earlier): Promise<PlannedSearch[]> {
  const { record } = earlier;
  const versions = await Promise.all(
    earlier.pages.map(async (old) => ({ old, page: await readAgain(inquiry, earlier, old) })),
  );
  const standing = record.findings.flatMap((finding) => {
    const { old, page } = versions.find((version) => version.old.id === finding.pageId) ?? {};
    if (!old || !page) return [];
    const quote = old.text.slice(finding.start, finding.end);
    const start = page.hash === old.hash ? finding.start : page.text.indexOf(quote);
    const relevance = record.sources.find(({ pageId }) => pageId === old.id)?.relevance ?? 0;
    return start < 0 ? [] : { finding: { ...finding, start, end: start + quote.length }, page, relevance };
  });
  await adopt(inquiry, 'What still stands', standing);

  const changed = versions.flatMap(({ old, page }) => (page ? newPassages(old, page, record.findings) : []));
  const searches = record.nodes
    .filter(({ reach }) => reach !== 'given')
    .map(({ query, goal, reach }, at) => ({ path: `${at + 1}`, query, goal, reach }));
  // Searches find the documents that are new. Where the earlier run made none, they are read whole.
  const addedIds = inquiry.run.documentIds.filter(
    (id) => !earlier.run.documentIds.includes(id) && !versions.some(({ page }) => page?.id === id),
  );
  const added = searches.some(({ reach }) => reach === 'local') ? [] : await wholeReading(inquiry, addedIds);
  return [
    ...givenNodes(inquiry, changed, 'Read what changed'),
    ...(added ?? []).map((node) => ({ ...node, path: `n${node.path}` })),
    ...searches,
  ];
}

function sharedShare(a: string, b: string): number {
  const [first, second] = [new Set(termsOf(a)), new Set(termsOf(b))];
  return [...first].filter((term) => second.has(term)).length / Math.max(1, first.size, second.size);
}

/** Sets the refreshed run's learnings against the earlier run's. */
export async function changesSince(
  { shelf }: Inquiry,
  earlier: Earlier,
  { record, evidence: now }: { record: RunRecord; evidence: Evidence },
): Promise<{ report: Changes; lists: Outcome['changes'] }> {
  const pages = await shelf.pages(record.findings.map(({ pageId }) => pageId));
  const standing = new Set(
    record.findings.map(({ pageId, start, end }) => pages.find(({ id }) => id === pageId)?.text.slice(start, end)),
  );
  const before = earlier.outcome?.learnings.length
    ? earlier.outcome
    : presentEvidence(earlier.record, earlier.pages, new Date());
  const urlOf = ({ sources }: Pick<Evidence, 'sources'>, { sourceId }: Learning): string =>
    sources.find(({ id }) => id === sourceId)?.url ?? '';
  const lost = new Set(before.learnings.filter(({ quote }) => !standing.has(quote)));

  const changes: Changes = { since: earlier.run.createdAt, added: [], changed: [], removed: [] };
  for (const learning of now.learnings.filter(({ reused }) => !reused)) {
    const was = [...lost].find(
      (old) =>
        urlOf(before, old) === urlOf(now, learning) && sharedShare(old.quote, learning.quote) >= SAME_SUBJECT_SHARE,
    );
    if (was && lost.delete(was)) changes.changed.push({ learning, was });
    else changes.added.push(learning);
  }
  changes.removed = [...lost].map((learning) => ({
    learning,
    source: before.sources.find(({ id }) => id === learning.sourceId),
  }));
  const changed = changes.changed.map(({ learning }) => learning);
  return { report: changes, lists: { added: changes.added, changed, removed: [...lost] } };
}
