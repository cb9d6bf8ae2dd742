// A refresh reads an earlier run's sources again, repeats its searches, and extracts only from what changed.
import { isUrl } from '../../domain/filters.ts';
import type { PageSpan, Span, StoredPage } from '../../domain/pages.ts';
import type { Learning } from '../../domain/result.ts';
import type { Changes } from '../../report/compose.ts';
import { splitSentences } from '../../text/sentences.ts';
import { termsOf } from '../../text/terms.ts';
import { type Evidence, presentEvidence } from '../findings.ts';
import type { Passage } from '../passages.ts';
import { plainPlan } from '../plan.ts';
import { type Ports, unlessLost } from '../ports.ts';
import { readingOf, wholeReading } from './documents.ts';
import { adopt } from './known.ts';
import type { Seed, Sown } from './seed.ts';

/** A new quote replaces a lost one of the same page when they have this share of their terms in common. */
const SAME_SUBJECT_SHARE = 0.5;

type Earlier = Awaited<ReturnType<Ports['loadRun']>> & { pages: StoredPage[] };

/** The page as it is now, or null if it is gone. One that cannot be reached stands as it was, with a warning. */
async function readAgain(ports: Ports, earlier: Earlier, old: StoredPage): Promise<StoredPage | null> {
  const { run, pages, directReader, hitReader } = ports;
  if (!isUrl(old.url)) {
    if (run.documentIds.includes(old.id) || !earlier.run.documentIds.includes(old.id)) return old;
    const replaced = run.documentIds.filter((id) => !earlier.run.documentIds.includes(id));
    return (await pages.get(replaced)).find(({ url }) => url === old.url) ?? null;
  }
  const reader = run.request.from.includes(old.url) ? directReader : hitReader;
  const hit = { url: old.url, title: old.title, snippet: '', publishedAt: old.publishedAt };
  return pages
    .read(old.url, reader, hit)
    .catch(unlessLost(ports, (error) => (error.code === 'page-gone' ? null : old)));
}

/** The runs of sentences that the old text did not have, or had only in a quote that is now broken. */
function newPassages(old: StoredPage, page: StoredPage, findings: PageSpan[]): Passage[] {
  const passages: Passage[] = [];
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

async function sow(ports: Ports, earlier: Earlier): Promise<Sown> {
  const { record } = earlier;
  const versions = await Promise.all(
    earlier.pages.map(async (old) => ({ old, page: await readAgain(ports, earlier, old) })),
  );
  const standing = record.findings.flatMap((finding) => {
    const { old, page } = versions.find((version) => version.old.id === finding.pageId) ?? {};
    if (!old || !page) return [];
    const quote = old.text.slice(finding.start, finding.end);
    const start = page.hash === old.hash ? finding.start : page.text.indexOf(quote);
    const relevance = record.sources.find(({ pageId }) => pageId === old.id)?.relevance ?? 0;
    return start < 0 ? [] : { finding: { ...finding, start, end: start + quote.length }, page, relevance };
  });
  await adopt(ports, { goal: 'What still stands', reach: 'given' }, standing);

  const changed = versions.flatMap(({ old, page }) => (page ? newPassages(old, page, record.findings) : []));
  const searches = record.nodes
    .filter(({ reach, passages }) => reach === 'web' || (reach === 'local' && !passages))
    .map(({ query, goal, reach, questionId }, at) => ({ path: `${at + 1}`, query, goal, reach, questionId }));
  // Searches find the documents that are new. Where the earlier run made none, they are read whole.
  const addedIds = ports.run.documentIds.filter(
    (id) => !earlier.run.documentIds.includes(id) && !versions.some(({ page }) => page?.id === id),
  );
  const added = searches.some(({ reach }) => reach === 'local') ? [] : await wholeReading(ports, addedIds, 'n');
  const { questions, ...plan } = record.plan ?? plainPlan(ports.run.request.query);
  const reopened = questions.map((question) => ({
    ...question,
    status: 'open' as const,
    findingIds: [],
    missing: undefined,
  }));
  return {
    plan: { ...plan, questions: reopened, round: 1 },
    searches: [...readingOf(ports, changed, 'd', 'Read what changed'), ...(added ?? []), ...searches],
    known: [],
  };
}

function sharedShare(a: string, b: string): number {
  const [first, second] = [new Set(termsOf(a)), new Set(termsOf(b))];
  return [...first].filter((term) => second.has(term)).length / Math.max(1, first.size, second.size);
}

function changesSince(
  earlier: Earlier,
  now: Evidence & { learnings: Learning[] },
): ReturnType<Required<Seed>['compare']> {
  const standing = new Set(now.findings.map(({ quote }) => quote));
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

export async function refreshSeed(ports: Ports, runId: string): Promise<Seed> {
  const loaded = await ports.loadRun(runId);
  const earlier = { ...loaded, pages: await ports.pages.get(loaded.record.sources.map(({ pageId }) => pageId)) };
  return {
    rounds: 1,
    breadth: 0,
    reaches: [],
    // These are compared with their old versions instead.
    passedOver: new Set(earlier.pages.map(({ url }) => url)),
    sow: () => sow(ports, earlier),
    compare: (now) => changesSince(earlier, now),
  };
}
