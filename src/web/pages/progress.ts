import { html } from 'hono/html';
import { isUnderWay } from '../../domain/result.ts';
import type { Phase } from '../../domain/run.ts';
import type { RunProgress } from '../../domain/service.ts';
import { sum } from '../../domain/usage.ts';
import { describeCost, describeWait, nameOfSearch, searchesByQuestion } from '../../report/status-text.ts';
import { plainText } from '../../text/text.ts';
import { inFormWords } from './fields.ts';
import { count, type Html, money } from './layout.ts';

type Node = RunProgress['nodes'][number];

const PHASES: Phase[] = ['planning', 'researching', 'writing', 'checking'];
/** More of a search's findings would push the rest of the plan out of sight. */
const LIVE_CLAIMS = 3;

function searchItem(node: Node, live: boolean): Html {
  const { status, claims, error } = node;
  const state = status === 'pending' && live ? 'working' : status;
  return html`<li class="node ${state}">
    <p><bdi>${nameOfSearch(node)}</bdi> <span class="muted">${state === 'done' ? count(claims.length, 'finding') : state}</span></p>
    ${error && html`<p class="claim">${inFormWords(error.message)}</p>`}
    ${claims.slice(0, live ? LIVE_CLAIMS : undefined).map((claim) => html`<p class="claim" dir="auto">${plainText(claim)}</p>`)}
  </li>`;
}

const planView = (progress: RunProgress, live: boolean): Html[] =>
  searchesByQuestion(progress).map(
    ({ question, searches }) => html`<section class="sub-question">
      ${question && html`<h3><bdi>${question.text}</bdi> <span class="standing ${question.status}">${question.status}</span></h3>`}
      <ul>${searches.map((node) => searchItem(node, live))}</ul>
    </section>`,
  );

const phases = (current: Phase | null): Html =>
  html`<ol class="phases">${PHASES.map(
    (phase) =>
      html`<li aria-current="${phase === (current === 'outlining' ? 'writing' : current) ? 'step' : 'false'}">${phase}</li>`,
  )}</ol>`;

/** The plan, its searches and the spend. The script fetches it again and again, until it is no longer `data-live`. */
export function progressView(progress: RunProgress): Html {
  const { status, phase, nodes, usage, waits, yours } = progress;
  const live = isUnderWay(status);
  const figures = {
    Findings: sum(nodes.map(({ claims }) => claims.length)),
    Searches: usage.searches,
    'Pages read': usage.pagesFetched,
    'Pages reused': usage.pagesReused,
    ...(yours && { Tokens: usage.totalTokens, Cost: describeCost(usage, money(null)) }),
  };
  return html`<div class="progress" data-status="${status}" data-stage="${phase ?? status}" ${live && 'data-live'}>
    ${live && phases(phase)}
    <dl class="figures">
      ${Object.entries(figures).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value.toLocaleString('en')}</dd></div>`)}
    </dl>
    ${status === 'queued' && html`<p class="muted">Waiting for a worker.</p>`}
    ${waits.map((wait) => html`<p class="wait" role="status">${describeWait(wait)}</p>`)}
    <div class="tree">${planView(progress, live)}</div>
  </div>`;
}
