import { html } from 'hono/html';
import type { RunStatus } from '../../domain/result.ts';
import type { Phase } from '../../domain/run.ts';
import type { RunProgress } from '../../domain/service.ts';
import { sum } from '../../domain/usage.ts';
import { plainText } from '../../text/text.ts';
import { count, type Html, money } from './layout.ts';

type Node = RunProgress['nodes'][number];

const PHASES: Phase[] = ['planning', 'researching', 'outlining', 'writing', 'checking'];
/** More of a node's findings would push the growing tree out of sight. */
const LIVE_CLAIMS = 3;

export const isLive = (status: RunStatus): boolean => status === 'queued' || status === 'running';

const parentOf = ({ path }: Node): string => path.split('.').slice(0, -1).join('.');

function branches(nodes: Node[], parent: string, live: boolean): Html | '' {
  const children = nodes
    .filter((node) => parentOf(node) === parent)
    .sort((a, b) => a.path.localeCompare(b.path, 'en', { numeric: true }));
  if (children.length === 0) return '';
  return html`<ul>${children.map(({ path, query, status, claims, error }) => {
    const state = status === 'pending' && live ? 'working' : status;
    return html`<li class="node ${state}">
      <p><bdi>${query}</bdi> <span class="muted">${state === 'done' ? count(claims.length, 'finding') : state}</span></p>
      ${error && html`<p class="claim">${error.message}</p>`}
      ${claims.slice(0, live ? LIVE_CLAIMS : undefined).map((claim) => html`<p class="claim" dir="auto">${plainText(claim)}</p>`)}
      ${branches(nodes, path, live)}
    </li>`;
  })}</ul>`;
}

const phases = (current: Phase | null): Html =>
  html`<ol class="phases">${PHASES.map(
    (phase) => html`<li aria-current="${phase === current ? 'step' : 'false'}">${phase}</li>`,
  )}</ol>`;

/** The tree and the spend. The script fetches it again and again, until it is no longer `data-live`. */
export function progressView({ status, phase, nodes, usage }: RunProgress): Html {
  const live = isLive(status);
  const figures = {
    Findings: sum(nodes.map(({ claims }) => claims.length)),
    Searches: usage.searches,
    'Pages read': usage.pagesFetched,
    'Pages reused': usage.pagesReused,
    Tokens: usage.totalTokens,
    Cost: money(usage.costUsd),
  };
  return html`<div class="progress" data-status="${status}" data-stage="${phase ?? status}" ${live && 'data-live'}>
    ${live && phases(phase)}
    <dl class="figures">
      ${Object.entries(figures).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value.toLocaleString('en')}</dd></div>`)}
    </dl>
    ${status === 'queued' && html`<p class="muted">Waiting for a worker.</p>`}
    <div class="tree">${branches(nodes, '', live)}</div>
  </div>`;
}
