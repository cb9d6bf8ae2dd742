// The run that a refresh is set against.
import { ResearchError } from '../../domain/errors.ts';
import type { StoredPage } from '../../domain/pages.ts';
import { NO_PAPER } from '../../domain/papers.ts';
import type { Outcome } from '../../domain/result.ts';
import type { PlannedSearch, StoredFinding } from '../../domain/run.ts';
import { ENGLISH_LABELS, type Labels } from '../../report/labels.ts';
import { presentEvidence } from '../findings.ts';
import { webQuery } from '../investigate.ts';
import { offerKey, offersStep } from '../offers.ts';
import { isQuery } from '../outcome.ts';
import { type Ports, stepKey } from '../ports.ts';

type Loaded = Awaited<ReturnType<Ports['loadRun']>>;

/** What each refresh of a chain hands to the next. */
interface Heritage {
  /** What the first run's searches offered. */
  offers: string[];
  /** The report's labels, if they were translated. */
  labels?: Labels;
}

export interface Earlier extends Loaded, Pick<Outcome, 'learnings' | 'sources'>, Required<Heritage> {
  /** All that it read, the quoted ones first. */
  pages: StoredPage[];
  /** Each on the page that its source names, where several addresses had one text. */
  findings: StoredFinding[];
  /** Those that it finished, since one that it never made has nothing to be compared with. With no findings, all. */
  searches: PlannedSearch[];
}

const HERITAGE = 'heritage';

/** A refresh that did not complete may hold changes that it never reported, so the run before it stands in. */
async function lastComplete(ports: Ports, runId: string): Promise<Loaded> {
  const loaded = await ports.loadRun(runId);
  const { task } = loaded.run;
  if (task.kind !== 'refresh' || loaded.outcome?.status === 'completed') return loaded;
  return lastComplete(ports, task.runId).catch((error: unknown) => {
    if (error instanceof ResearchError && error.code === 'run-not-found') return loaded;
    throw error;
  });
}

/** Release 0.1.0 kept no offers with a run. The stored search has them, unless it was repeated since. */
async function offersOf(ports: Ports, { run }: Loaded, search: PlannedSearch): Promise<string[]> {
  const kept = await ports.journal.stepOfRun<string[]>(run.id, offersStep(search));
  if (kept || search.reach !== 'web' || !ports.webSearch) return kept ?? [];
  const hits = await ports.knowledge.findSearch(ports.webSearch.name, webQuery(ports, search.query), new Date(0));
  return (hits ?? []).map(({ url }) => offerKey({ url }));
}

async function heritageOf(
  ports: Ports,
  loaded: Loaded,
  searches: PlannedSearch[],
  pages: StoredPage[],
): Promise<Heritage> {
  const inherited = await ports.journal.stepOfRun<Heritage>(loaded.run.id, HERITAGE);
  const translated = await ports.journal.stepOfRun<Labels>(
    loaded.run.id,
    stepKey('labels', [loaded.record.plan?.language, ENGLISH_LABELS]),
  );
  const offers =
    inherited?.offers ?? (await Promise.all(searches.map((search) => offersOf(ports, loaded, search)))).flat();
  // A page that was read is compared instead. If it goes and comes back, that is news.
  const read = new Set(pages.map(({ url }) => offerKey({ url })));
  return { offers: offers.filter((key) => !read.has(key)), labels: translated ?? inherited?.labels };
}

export async function loadEarlier(ports: Ports, runId: string): Promise<Earlier> {
  const loaded = await lastComplete(ports, runId);
  const { record, outcome } = loaded;
  const pages = await ports.pages.get([...record.findings, ...record.sources].map(({ pageId }) => pageId));
  const { learnings, sources } = outcome?.report ? outcome : presentEvidence(record, pages, new Date());

  const hashes = new Map(pages.map(({ id, hash }) => [id, hash]));
  const homes = new Map(sources.map(({ pageId }) => [hashes.get(pageId ?? 0), pageId]));
  const findings = record.findings.map((one) => ({ ...one, pageId: homes.get(hashes.get(one.pageId)) ?? one.pageId }));
  const searches = record.nodes.filter(
    (search) => isQuery(search) && (search.status === 'done' || learnings.length === 0),
  );
  const { offers, labels } = await ports.journal.step(HERITAGE, () => heritageOf(ports, loaded, searches, pages));
  return {
    ...{ ...loaded, pages, findings, searches, learnings, offers },
    sources: sources.map((source) => ({ ...NO_PAPER, ...source })),
    labels: { ...ENGLISH_LABELS, ...labels },
  };
}
