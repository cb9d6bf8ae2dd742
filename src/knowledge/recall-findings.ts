// Full-text recall of what earlier runs found.
import { and, desc, eq, getTableColumns, gte, isNull, ne, not, or, type SQL, sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { pages } from '../../drizzle/pages.ts';
import { findingTerms } from '../../drizzle/recall.ts';
import { findings, runs } from '../../drizzle/runs.ts';
import { batches } from '../domain/batches.ts';
import type { RecallQuery, Scope } from '../domain/knowledge.ts';
import type { Finding, StoredFinding } from '../domain/run.ts';
import { bm25 } from '../text/rank.ts';
import { termsOf } from '../text/terms.ts';
import { asQueried, languageOf, queryStems, stemmerFor } from './index/inflections.ts';
import { TERMS_VERSION } from './index/version.ts';
import { queryStatistics, weightOf } from './recall-passages.ts';
import { inScope, type Queries, writing } from './sql.ts';

const CANDIDATES = 300;

/** A claim with the title and headings that say what it is about. */
export const searchableText = ({ claim, context }: Pick<Finding, 'claim' | 'context'>): string =>
  `${context.split('\n', 1)[0]}\n${claim}`;

export const spanKey = ({ pageId, start, end }: Pick<Finding, 'pageId' | 'start' | 'end'>): string =>
  `${pageId}:${start}:${end}`;

/** A condition on `findings`, joined with `pages` and `runs`. */
export function visibleFindings(scope: Scope, since: Date): SQL | undefined {
  const own = scope.kind === 'owner' ? eq(runs.owner, scope.owner) : undefined;
  return and(inScope(scope), pages.current, gte(pages.fetchedAt, since), or(not(runs.private), own));
}

async function termsAndStems(finding: Pick<Finding, 'claim' | 'context'>): Promise<string[]> {
  const text = searchableText(finding);
  return [...termsOf(text), ...stemmerFor(await languageOf(finding.claim))(text)];
}

/** Runs store findings without terms, so that storing stays cheap. Missing and outdated terms are made on recall. */
async function indexNewFindings(db: NodePgDatabase): Promise<void> {
  const waiting = await db
    .select({ id: findings.id, claim: findings.claim, context: findings.context })
    .from(findings)
    .leftJoin(findingTerms, eq(findingTerms.findingId, findings.id))
    .where(or(isNull(findingTerms.findingId), ne(findingTerms.termsVersion, TERMS_VERSION)));
  for (const batch of batches(waiting, 500)) {
    const given = await Promise.all(
      batch.map(async (finding) => ({ id: finding.id, terms: [...new Set(await termsAndStems(finding))] })),
    );
    await writing(db, (tx) =>
      tx.execute(sql`
        insert into ${findingTerms} (finding_id, terms, terms_version)
        select id, terms, ${TERMS_VERSION}
        from json_to_recordset(${JSON.stringify(given)}) as given (id integer, terms text[])
        join ${findings} using (id)
        on conflict (finding_id) do update set terms = excluded.terms, terms_version = excluded.terms_version`),
    );
  }
}

export function selectFindings(db: Queries, condition: SQL | undefined): Promise<StoredFinding[]> {
  return db
    .select(getTableColumns(findings))
    .from(findings)
    .innerJoin(pages, eq(pages.id, findings.pageId))
    .innerJoin(runs, eq(runs.id, findings.runId))
    .where(condition);
}

/** Each span once, as its newest finding has it. */
export async function findingsByText(db: NodePgDatabase, query: RecallQuery, since: Date): Promise<StoredFinding[]> {
  await indexNewFindings(db);
  const statistics = await queryStatistics(db, query.text);
  const weights = new Map(termsOf(query.text).map((term) => [term, weightOf(term, statistics)]));
  // A claim may be in another language than any page, so every stem is looked for.
  const stems = queryStems(query.text);
  const wanted = new Map([...weights, ...[...stems].map(([stem, term]) => [stem, weights.get(term) ?? 0] as const)]);
  const words = sql`${sql.param([...wanted.keys()])}::text[]`;
  const matchedWeight = sql`(
    select sum(weight) from unnest(${words}, ${sql.param([...wanted.values()])}::float8[]) as wanted (term, weight)
    where term = any(${findingTerms.terms}))`;
  const newest = sql`max(${findings.id})`;
  const best = db
    .select({ id: newest })
    .from(findingTerms)
    .innerJoin(findings, eq(findings.id, findingTerms.findingId))
    .innerJoin(pages, eq(pages.id, findings.pageId))
    .innerJoin(runs, eq(runs.id, findings.runId))
    .where(and(sql`${findingTerms.terms} && ${words}`, visibleFindings(query.scope, since)))
    .groupBy(findings.pageId, findings.start, findings.end)
    .orderBy(desc(sql`max(${matchedWeight})`), desc(newest))
    .limit(CANDIDATES + query.limit);
  const candidates = await selectFindings(db, sql`${findings.id} = any(array${best})`);
  const documents = await Promise.all(
    candidates.map(async (finding) => asQueried(await termsAndStems(finding), stems)),
  );
  const scores = bm25([...weights.keys()], documents, weights);
  return candidates
    .map((finding, place) => ({ finding, score: scores[place] ?? 0 }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.finding.id - b.finding.id)
    .slice(0, query.limit)
    .map(({ finding }) => finding);
}
