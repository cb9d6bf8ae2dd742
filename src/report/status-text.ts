// The phrases in which the CLI and the MCP server both describe a run.
import type { RunStatus } from '../domain/result.ts';
import type { RunProgress } from '../domain/service.ts';
import { sum, type Usage } from '../domain/usage.ts';

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

export const dollars = (usd: number | null): string =>
  usd === null ? 'cost unknown' : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

export const isUnderWay = (status: RunStatus): boolean => status === 'queued' || status === 'running';

export function describeUsage({ searches, pagesFetched, pagesReused, totalTokens, costUsd }: Usage): string {
  const parts = [
    searches && counted(searches, 'search', 'searches'),
    pagesFetched && `${counted(pagesFetched, 'page')} fetched`,
    pagesReused && `${counted(pagesReused, 'page')} reused`,
    totalTokens && counted(totalTokens, 'token'),
    dollars(costUsd),
  ];
  return parts.filter(Boolean).join(', ');
}

export function describeProgress({ status, phase, nodes }: RunProgress): string {
  const stage = status === 'running' ? (phase ?? 'starting') : status;
  const label = stage.charAt(0).toUpperCase() + stage.slice(1);
  if (nodes.length === 0) return label;
  const ended = nodes.filter((node) => node.status !== 'pending').length;
  const findings = counted(sum(nodes.map(({ claims }) => claims.length)), 'finding');
  return `${label}: ${ended} of ${counted(nodes.length, 'query', 'queries')} done, ${findings}`;
}
