// The phrases in which the CLI and the MCP server both describe a run.
import type { SubQuestion } from '../domain/plan.ts';
import type { Wait } from '../domain/providers.ts';
import type { Estimate } from '../domain/result.ts';
import type { RunProgress } from '../domain/service.ts';
import { sum, type Usage } from '../domain/usage.ts';

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

export const dollars = (usd: number | null): string =>
  usd === null ? 'cost unknown' : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

/** Credits have no price in dollars, but where nothing else was paid for, they are the whole cost. */
export function describeCost({ costUsd, costBreakdown }: Usage, unknown = dollars(null)): string {
  if (costUsd !== null) return dollars(costUsd);
  const paid = costBreakdown.filter(({ usd }) => usd !== 0);
  const isCredits = paid.length > 0 && paid.every(({ item }) => item === 'credits');
  return isCredits ? counted(sum(paid.map(({ quantity }) => quantity)), 'search credit') : unknown;
}

export const DIGEST_TITLE = 'Evidence digest:';

export const isDigest = ({ report }: { report: string }): boolean => report.startsWith(`# ${DIGEST_TITLE}`);

export function describeUsage(usage: Usage): string {
  const { searches, pagesFetched, pagesReused, totalTokens } = usage;
  const parts = [
    searches && counted(searches, 'search', 'searches'),
    pagesFetched && `${counted(pagesFetched, 'page')} fetched`,
    pagesReused && `${counted(pagesReused, 'page')} reused`,
    totalTokens && counted(totalTokens, 'token'),
    describeCost(usage),
  ];
  return parts.filter(Boolean).join(', ');
}

export function describeEstimate({ searches, pages, tokens, costUsd, credits }: Estimate): string {
  const parts = [
    counted(searches, 'search', 'searches'),
    pages && counted(pages, 'page'),
    tokens && counted(tokens, 'token'),
    credits && counted(credits, 'search credit'),
    dollars(costUsd),
  ];
  return `It should take at most: ${parts.filter(Boolean).join(', ')}.`;
}

type Search = RunProgress['nodes'][number];

/** A reading of documents has the whole question for its query, so it goes by what it reads. */
export const nameOfSearch = ({ reach, query, goal }: Search): string => (reach === 'given' ? goal : query);

/** Each sub-question with its searches. Searches for the whole question come first, under no sub-question. */
export function searchesByQuestion({
  plan,
  nodes,
}: Pick<RunProgress, 'plan' | 'nodes'>): { question?: SubQuestion; searches: Search[] }[] {
  const groups = (plan?.questions ?? []).map((question) => ({
    question,
    searches: nodes.filter(({ questionId }) => questionId === question.id),
  }));
  const others = nodes.filter((node) => !groups.some(({ searches }) => searches.includes(node)));
  return [...(others.length > 0 ? [{ searches: others }] : []), ...groups];
}

export const describeWait = ({ on, until, reason }: Wait): string =>
  `Waiting for ${on} until ${until.slice(11, 19)} UTC: ${reason}`;

/** One line, for where there is room for no more. */
export const describeProgress = (progress: RunProgress): string =>
  [describeStage(progress), describePlan(progress), ...progress.waits.map(describeWait)].filter(Boolean).join('. ');

export function describeStage({ status, phase, nodes }: RunProgress): string {
  const stage = status === 'running' ? (phase ?? 'starting') : status;
  const label = stage.charAt(0).toUpperCase() + stage.slice(1);
  if (nodes.length === 0) return label;
  const ended = nodes.filter((node) => node.status !== 'pending').length;
  const findings = counted(sum(nodes.map(({ claims }) => claims.length)), 'finding');
  return `${label}: ${ended} of ${counted(nodes.length, 'query', 'queries')} done, ${findings}`;
}

function describePlan({ plan, nodes }: RunProgress): string {
  if (!plan) return '';
  const answered = plan.questions.filter((question) => question.status === 'answered').length;
  const searching = nodes.find((node) => node.status === 'pending' && node.questionId !== undefined);
  const current = plan.questions.find(({ id }) => id === searching?.questionId);
  return `${answered} of ${counted(plan.questions.length, 'sub-question')} answered${current ? `. Now: ${current.text}` : ''}`;
}
