// The recursion: node = search → read → rank → extract → check → child nodes, until `depth`.
// The stored tree is the checkpoint, so walking it again skips what is done.
import { costsOneStep, noticeOf } from '../domain/errors.ts';
import type { PlannedSearch, SearchResult } from '../domain/run.ts';
import type { ExtractionInput, Lead } from './analyst.ts';
import { BUDGET_REACHED } from './budget.ts';
import { gather } from './gather.ts';
import { type Inquiry, searchKey } from './inquiry.ts';

type Ancestors = ExtractionInput['ancestors'];

/** Makes nodes of the first `count` leads that the run has not searched for yet. */
export function plant(
  { asked }: Inquiry,
  leads: Lead[],
  { prefix, reach, count }: { prefix: string; reach: PlannedSearch['reach']; count: number },
): PlannedSearch[] {
  const nodes: PlannedSearch[] = [];
  for (const { query, goal } of leads) {
    const key = searchKey({ query, reach });
    if (nodes.length === count || query.trim() === '' || asked.has(key)) continue;
    asked.add(key);
    nodes.push({ path: `${prefix}${nodes.length + 1}`, query: query.trim(), goal, reach });
  }
  return nodes;
}

/** Each level has half the breadth of the one above, rounded up. Searches that fill a gap (`g1`…) go no deeper. */
function childCount({ run, depth }: Inquiry, node: PlannedSearch, level: number): number {
  const isLeaf = level >= depth || node.reach === 'given' || node.path.startsWith('g');
  return isLeaf ? 0 : Math.ceil(run.request.breadth / 2 ** level);
}

async function research(inquiry: Inquiry, node: PlannedSearch, ancestors: Ancestors): Promise<SearchResult> {
  const { analyst, reading, shelf } = inquiry;
  const { path, reach } = node;
  const { passages, cutShortBy } = await gather(inquiry, node);
  if (inquiry.halt) throw inquiry.halt;

  const excerpts = reading.choose(passages, reach === 'given' ? Number.POSITIVE_INFINITY : analyst.readingTokens);
  const followUpCount = childCount(inquiry, node, ancestors.length + 1);
  const input = { node, ancestors, excerpts, followUpCount, isOnlyLevel: inquiry.depth === 1 };
  const extraction = excerpts.length > 0 ? await analyst.extract(input) : null;
  const findings = reading.quote(extraction?.findings ?? []);

  // A branch that finds nothing new stops. Children keep their parent's reach, so that a query drawn
  // from private documents never goes to the web.
  const count = findings.length > 0 && !cutShortBy ? followUpCount : 0;
  const children = plant(inquiry, extraction?.followUps ?? [], { prefix: `${path}.`, reach, count });
  const pagesRead = new Set((reach === 'web' ? passages : excerpts).map(({ page }) => page));
  const sources = [...pagesRead].map(({ id, url }) => ({
    pageId: id,
    relevance: extraction?.relevance.get(id) ?? 0,
    baseScore: shelf.baseScoreOf(url),
  }));
  const ending = cutShortBy ? { status: 'skipped' as const, error: noticeOf(cutShortBy) } : { status: 'done' as const };
  return { path, ...ending, findings, sources, children, repaired: extraction?.repaired };
}

async function visit(inquiry: Inquiry, node: PlannedSearch, ancestors: Ancestors): Promise<void> {
  const { record, journal, context } = inquiry;
  const { path } = node;
  let findings: SearchResult['findings'] = record.findings.filter(({ nodePath }) => nodePath === path);
  let children: SearchResult['children'] = record.nodes.filter(
    (other) => other.path.replace(/\d+$/, '') === `${path}.`,
  );

  if (!record.nodes.some((stored) => stored.path === path && stored.status === 'done')) {
    if (inquiry.halt) return;
    const result = await research(inquiry, node, ancestors).catch((error: unknown): SearchResult => {
      if (context.signal.aborted || !costsOneStep(error)) throw error;
      return { path, status: error.code === BUDGET_REACHED ? 'skipped' : 'failed', error: noticeOf(error) };
    });
    await journal.finishSearch(result);
    ({ findings = [], children = [] } = result);
    context.log.debug({ path, status: result.status, findings: findings.length, error: result.error }, 'node ended');
  }
  await explore(inquiry, children, [...ancestors, { node, findings }]);
}

/** Researches the nodes and all below them, in parallel. When one ends the run, the others still store what they have. */
export async function explore(inquiry: Inquiry, nodes: PlannedSearch[], ancestors: Ancestors = []): Promise<void> {
  const halt = (error: unknown): void => {
    inquiry.halt ??= error;
  };
  await Promise.all(nodes.map((node) => visit(inquiry, node, ancestors).catch(halt)));
  if (inquiry.halt) throw inquiry.halt;
}
