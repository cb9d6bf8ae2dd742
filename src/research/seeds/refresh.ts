// A refresh reads an earlier run's sources again, repeats its searches, and extracts only from what changed.
import { normalUrl } from '../../domain/normal-url.ts';
import type { StoredPage } from '../../domain/pages.ts';
import type { Plan } from '../../domain/plan.ts';
import type { Task } from '../../domain/request.ts';
import type { Outcome } from '../../domain/result.ts';
import type { Finding, PlannedSearch, RunRecord } from '../../domain/run.ts';
import { isUnchanged } from '../../report/changes.ts';
import { ENGLISH_LABELS, filled } from '../../report/labels.ts';
import { contextOf } from '../../text/context.ts';
import { numberFindings, verbatimFinding } from '../findings.ts';
import { offerKey } from '../offers.ts';
import { type Loss, named, shortfallOf } from '../outcome.ts';
import { plainPlan } from '../plan.ts';
import type { Ports } from '../ports.ts';
import { changesSince, fateOf } from '../refresh/changes.ts';
import { newSpans } from '../refresh/diff.ts';
import { type Earlier, loadEarlier } from '../refresh/earlier.ts';
import { endUnchanged, endWithNothingLeft } from '../refresh/kept.ts';
import { isWhole, readAgain, type Version } from '../refresh/versions.ts';
import type { RunState } from '../research.ts';
import { NAMED_PAGES, readingOf, searchWithin, wholeReading } from './documents.ts';
import type { Seed } from './seed.ts';

const STANDING = 'What still stands';

/** The earlier findings that their pages still hold, by their earlier ids. One that moved loses its paraphrase. */
function carriedOver({ findings }: Earlier, versions: Version[]): Map<number, Finding> {
  const carried = new Map<number, Finding>();
  for (const { id, claim, support, ...quote } of findings) {
    const version = versions.find(({ old }) => old.id === quote.pageId);
    const fate = version && fateOf(version, quote);
    if (!fate) continue;
    const { page, start, end } = fate;
    const standing = { pageId: page.id, start, end, claim, support, context: contextOf(page, fate), reused: true };
    carried.set(id, fate.moved ? verbatimFinding(page, fate) : standing);
  }
  return carried;
}

/** The documents and named pages that the earlier run did not have, or had in another version and never read. */
async function newDocuments(ports: Ports, earlier: Earlier, versions: Version[]): Promise<StoredPage[]> {
  const namedNow = ports.documentIds.filter((id) => !ports.run.documentIds.includes(id));
  const namedThen =
    earlier.run.task.kind === 'refresh'
      ? []
      : ((await ports.journal.stepOfRun<number[]>(earlier.run.id, NAMED_PAGES)) ?? namedNow);
  const known = new Set([...earlier.run.documentIds, ...namedThen, ...versions.map(({ page }) => page?.id)]);
  return ports.pages.get(ports.documentIds.filter((id) => !known.has(id)));
}

/** An unreadable source or two leave a refresh complete. All of them, or a spent budget, do not. */
function lossesOf(versions: Version[]): Loss[] {
  const missed = versions.flatMap(({ old, unchecked }) => (unchecked ? { url: old.url, cause: unchecked } : []));
  const cutShort = missed.filter(({ cause }) => cause.code === 'budget-reached');
  if (cutShort[0]) return [{ what: `Not checked: ${named(cutShort.map(({ url }) => url))}`, cause: cutShort[0].cause }];
  if (!missed[0] || missed.length < versions.length) return [];
  return [{ what: 'No source could be checked', cause: { code: 'not-checked', message: missed[0].cause.message } }];
}

/** The earlier statuses, which rest on the same findings under their new ids. */
function settledPlan(plan: Plan, { findings }: RunRecord, carried: Map<number, Finding>): Plan {
  const idOf = (earlierId: number): number[] => {
    const { pageId, start, end } = carried.get(earlierId) ?? {};
    return findings
      .filter((one) => one.pageId === pageId && one.start === start && one.end === end)
      .map(({ id }) => id);
  };
  return { ...plan, questions: plan.questions.map((one) => ({ ...one, findingIds: one.findingIds.flatMap(idOf) })) };
}

export async function refreshSeed(ports: Ports, task: Extract<Task, { kind: 'refresh' }>): Promise<Seed> {
  const { journal, pages, passages, run, context } = ports;
  const earlier = await loadEarlier(ports, task.runId);
  const versions = await readAgain(ports, earlier, task.unreadIds ?? []);
  const carried = carriedOver(earlier, versions);
  const added = await newDocuments(ports, earlier, versions);
  // The report lists the quotes that are gone, so it is made of private text even if its sources no longer are.
  const followsPrivateText = earlier.pages.some((page) => pages.isPrivate(page));
  const plan = {
    ...(earlier.record.plan ?? plainPlan(run.request.query)),
    ...(followsPrivateText && { followsPrivateText }),
  };

  const uncheckedCount = versions.filter(({ unchecked }) => unchecked).length;
  if (uncheckedCount > 0) {
    context.warn({ code: 'not-checked', message: filled(ENGLISH_LABELS.unchecked, uncheckedCount, versions.length) });
  }

  /** Every page that was read is a source, quoted or not, so that the next refresh has it to compare with. */
  async function storeStanding(): Promise<void> {
    const relevance = new Map(earlier.record.sources.map((source) => [source.pageId, source.relevance]));
    const namedPages = await pages.get(ports.documentIds.filter((id) => !run.documentIds.includes(id)));
    const sources = [
      ...versions.flatMap(({ old, page }) => (page ? pages.asSource(page, relevance.get(old.id) ?? 0) : [])),
      ...namedPages.map((page) => pages.asSource(page, 0)),
    ];
    const findings = [...carried.values()];
    passages.quote(findings);
    await journal.addSearches([{ path: '0', query: STANDING, goal: STANDING, reach: 'given' }]);
    await journal.finishSearch({ path: '0', status: 'done', findings, sources });
  }

  /** Reading for what is new in the pages, apart from those that `planned` reads already. */
  async function readingOfChanges(planned: PlannedSearch[]): Promise<PlannedSearch[]> {
    const covered = new Set(planned.flatMap((search) => search.passages ?? []).map(({ pageId }) => pageId));
    const changed = versions.flatMap(({ old, page }) => {
      if (!page || covered.has(page.id)) return [];
      const broken = earlier.findings.filter(({ id, pageId }) => pageId === old.id && !carried.has(id));
      // The rest of a page that was known only in part is not new.
      if (!isWhole(old) && isWhole(page) && broken.length === 0) return [];
      return newSpans(old, page, broken).map((span) => ({ ...span, page }));
    });
    const unread = added.filter(({ id }) => !covered.has(id));
    const ids = unread.map(({ id }) => id);
    const whole = await wholeReading(ports, ids, `n${planned.length}-`);
    return [
      ...readingOf(ports, changed, `d${planned.length}-`, 'Read what changed'),
      ...(whole ?? (unread.length > 0 ? [searchWithin(unread, run.request.query, 'Read the new documents')] : [])),
    ];
  }

  async function conclude(state: RunState): Promise<Outcome | undefined> {
    const { record, evidence, losses } = state;
    const shortfall = shortfallOf(record, losses);
    const { learnings } = numberFindings(evidence.findings, null);
    const changes = changesSince(earlier, versions, { ...evidence, learnings }, shortfall !== null);
    const settled = { earlier, versions, changes, evidence, shortfall };
    if (earlier.outcome?.report && earlier.learnings.length > 0 && isUnchanged(changes)) {
      await journal.savePlan(settledPlan(plan, record, carried), []);
      return endUnchanged(ports, settled, earlier.outcome);
    }
    const hasPast = earlier.learnings.length > 0 || earlier.outcome?.changes !== undefined;
    return learnings.length === 0 && hasPast ? endWithNothingLeft(ports, settled) : undefined;
  }

  const compared = new Set(versions.map(({ old }) => normalUrl(old.url)));
  const offered = new Set(earlier.offers);
  const known = new Set(ports.documentIds);
  return {
    rounds: 1,
    breadth: 0,
    reaches: [],
    losses: lossesOf(versions),
    passesOver(offer) {
      if (compared.has(normalUrl(offer.url))) return true;
      if (!('id' in offer)) return offered.has(offerKey({ url: offer.url }));
      if (added.some(({ id }) => id === offer.id)) return false;
      return known.has(offer.id) || offered.has(offerKey(offer)) || offer.fetchedAt <= earlier.run.createdAt;
    },
    async sow() {
      await storeStanding();
      const questions = plan.questions.map((one) => ({
        ...one,
        status: 'open' as const,
        findingIds: [],
        missing: undefined,
      }));
      const repeated = earlier.searches.map(({ query, goal, reach, questionId }, at) => {
        return { path: `${at + 1}`, query, goal, reach, questionId };
      });
      return {
        plan: { ...plan, questions, round: 1 },
        searches: [...(await readingOfChanges([])), ...repeated],
        known: [],
      };
    },
    async catchUp({ nodes }) {
      // An earlier attempt kept the old version of each page that it could not check.
      await journal.dropPages(versions.filter(({ old, page }) => page?.id !== old.id).map(({ old }) => old.id));
      await storeStanding();
      return readingOfChanges(nodes);
    },
    conclude,
    compare: (now, isCutShort) => changesSince(earlier, versions, now, isCutShort),
  };
}
