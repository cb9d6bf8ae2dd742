// Works out all that has to go with what the user asked to forget.
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { eq, sql } from 'drizzle-orm';
import { pages, searches } from '../../drizzle/pages.ts';
import { findings, nodes, runDocuments, runSources, runs } from '../../drizzle/runs.ts';
import { usageError } from '../domain/errors.ts';
import { covers, DAY_MS, isUrl } from '../domain/filters.ts';
import { normalUrl } from '../domain/normal-url.ts';
import { normalDomains } from '../domain/parse-request.ts';
import type { RunStatus } from '../domain/result.ts';
import { type Queries, rowsOf } from './sql.ts';

/** What any one of these selects is forgotten. */
export interface ForgetSelection {
  /** Ids, or unambiguous starts of them. */
  runs?: string[];
  /** URLs in any spelling, or absolute paths of files and folders. */
  urls?: string[];
  /** Each covers its subdomains. */
  domains?: string[];
  olderThanDays?: number;
  /** Only this owner's runs and documents go. Public pages stay, since teammates' runs may be reading them. */
  owner?: string;
}

interface StoredRun {
  id: string;
  owner: string;
  query: string;
  status: RunStatus;
  old: boolean;
  /** The run that this one refreshes. */
  refreshes: string | null;
  pageIds: number[];
  /** What its result names. A hosted answer cites pages that were never stored. */
  urls: string[];
  queries: string[];
}

export interface ForgetPlan {
  runs: StoredRun[];
  /** The ids of the runs that were asked for by id. */
  named: string[];
  pages: { id: number; url: string; title: string }[];
  searchKeys: string[];
}

function keyOfPlace(place: string): string {
  if (isAbsolute(place)) return pathToFileURL(place).href.replace(/\/$/, '');
  if (isUrl(place) && URL.canParse(place)) return normalUrl(place);
  if (/^[a-z]+:\S/.test(place)) return place.replace(/\/$/, '');
  throw usageError(`"${place}" is neither a URL nor an absolute path. For a web page, start with https://.`);
}

function urlMatcher({ urls = [], domains = [] }: ForgetSelection): (url: string) => boolean {
  const keys = urls.map(keyOfPlace);
  const folders = keys.filter((key) => key.startsWith('file:')).map((key) => `${key}/`);
  const hosts = normalDomains(domains, 'domains');
  return (url) =>
    (keys.length > 0 && keys.includes(normalUrl(url))) ||
    folders.some((folder) => url.startsWith(folder)) ||
    (isUrl(url) && URL.canParse(url) && hosts.some((host) => covers(host, url)));
}

function cutoffOf({ olderThanDays }: ForgetSelection, now: Date): Date {
  if (olderThanDays === undefined) return new Date(0);
  if (!(olderThanDays >= 0)) throw usageError(`The age must be 0 days or more, not ${olderThanDays}.`);
  return new Date(Math.max(0, now.getTime() - olderThanDays * DAY_MS));
}

function loadRuns(db: Queries, cutoff: Date): Promise<StoredRun[]> {
  return rowsOf(
    db,
    sql`
      select id, owner, query, status, updated_at < ${cutoff} as old, task ->> 'runId' as refreshes,
        array(
          select page_id from ${findings} where run_id = r.id
          union select page_id from ${runSources} where run_id = r.id
          union select page_id from ${runDocuments} where run_id = r.id) as "pageIds",
        coalesce(
          jsonb_path_query_array(outcome, '$.sources[*].url') || jsonb_path_query_array(outcome, '$.visitedUrls[*]'),
          '[]') as urls,
        array(select query from ${nodes} where run_id = r.id) as queries
      from ${runs} r order by created_at`,
  );
}

function runNamed(prefix: string, all: StoredRun[]): StoredRun {
  const [run, other] = all.filter(({ id }) => prefix !== '' && id.startsWith(prefix.toLowerCase()));
  if (!run) throw usageError(`There is no run "${prefix}". \`deep-research runs\` lists them.`, 'run-not-found');
  if (other) throw usageError(`Several runs start with "${prefix}". Give more of the id.`);
  return run;
}

export async function planForgetting(db: Queries, selection: ForgetSelection, now: Date): Promise<ForgetPlan> {
  const { runs: prefixes = [], urls = [], domains = [], olderThanDays, owner } = selection;
  if (prefixes.length + urls.length + domains.length === 0 && olderThanDays === undefined) {
    throw usageError('Say what to forget: a run, a URL or path, a domain, or an age.');
  }
  const isNamed = urlMatcher(selection);
  const cutoff = cutoffOf(selection, now);
  const { id, url, title, fetchedAt, kept } = pages;
  const allPages = await db
    .select({ id, url, title, fetchedAt, kept })
    .from(pages)
    .where(owner === undefined ? undefined : eq(pages.owner, owner))
    .orderBy(id);
  const allRuns = await loadRuns(db, cutoff);

  const namedPages = new Set(allPages.filter((page) => isNamed(page.url)).map((page) => page.id));
  const namedRuns = prefixes.map((prefix) => runNamed(prefix, allRuns));
  const quoting = allRuns.filter((run) => run.pageIds.some((page) => namedPages.has(page)) || run.urls.some(isNamed));
  const lost = new Set([...namedRuns, ...quoting].map((run) => run.id));
  // A refresh quotes the run before it. Runs are in order of creation, so this follows a chain of them.
  for (const run of allRuns) if (run.refreshes && lost.has(run.refreshes)) lost.add(run.id);
  const goes = (run: StoredRun): boolean => (run.old || lost.has(run.id)) && (owner ?? run.owner) === run.owner;
  const [going, staying] = [allRuns.filter(goes), allRuns.filter((run) => !goes(run))];

  const needed = new Set(staying.flatMap((run) => run.pageIds));
  const readByNamedRuns = new Set(namedRuns.flatMap((run) => run.pageIds));
  const unwanted = (page: (typeof allPages)[number]): boolean =>
    page.fetchedAt < cutoff || (readByNamedRuns.has(page.id) && !page.kept);

  const lostQueries = new Set(going.flatMap((run) => run.queries));
  for (const query of staying.flatMap((run) => run.queries)) lostQueries.delete(query);
  const hitUrls = sql<string[]>`jsonb_path_query_array(${searches.hits}, '$[*].url')`;
  const allSearches = await db
    .select({ key: searches.key, query: searches.query, searchedAt: searches.searchedAt, hitUrls })
    .from(searches);

  return {
    runs: going,
    named: namedRuns.map((run) => run.id),
    pages: allPages.filter((page) => namedPages.has(page.id) || (unwanted(page) && !needed.has(page.id))),
    searchKeys: allSearches
      .filter(
        ({ query, searchedAt, hitUrls }) => searchedAt < cutoff || lostQueries.has(query) || hitUrls.some(isNamed),
      )
      .map(({ key }) => key),
  };
}
