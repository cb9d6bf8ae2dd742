import { html } from 'hono/html';
import { isUnderWay } from '../../domain/result.ts';
import type { Library, Match, RunSummary } from '../../domain/service.ts';
import { plainText } from '../../text/text.ts';
import {
  count,
  type Html,
  layout,
  moment,
  money,
  noticeList,
  placeOf,
  statusBadge,
  type Viewer,
  visibilityBadge,
} from './layout.ts';

const KINDS: Record<RunSummary['kind'], string> = {
  research: 'Research',
  ask: 'Quick answer',
  guided: "An agent's research",
  hosted: 'Hosted answer',
  synthesize: 'Synthesis',
  refresh: 'Refresh',
};

/** An excerpt is one paragraph, in which a heading would run into its first sentence. */
const HEADING = /^#+ (.+)$/gm;

/** A run that is under way is cancelled first. */
const deleteLink = ({ runId, status, yours }: Pick<RunSummary, 'runId' | 'status' | 'yours'>): Html | '' =>
  yours && !isUnderWay(status) ? html`<a class="delete" href="/runs/${runId}/delete">Delete</a>` : '';

export const runList = (viewer: Viewer, runs: RunSummary[], { withDelete = false } = {}): Html =>
  html`<ul class="card rows">${runs.map(
    ({ runId, parentRunId, query, kind, status, createdAt, owner, costUsd, ...access }) => html`<li>
      <a class="clamp" href="/runs/${runId}" dir="auto">${query}</a>
      ${statusBadge(status)}
      <p class="facts">
        <span>${KINDS[kind]}${parentRunId && kind !== 'refresh' && ', follow-up'}</span>${moment(createdAt)}
        ${owner.startsWith('user:') && html`<bdi>${owner.slice('user:'.length)}</bdi>`}
        ${visibilityBadge(viewer, access)}
        ${costUsd !== null && html`<span>${money(costUsd)}</span>`}
        ${withDelete && deleteLink({ runId, status, ...access })}
      </p>
    </li>`,
  )}</ul>`;

export interface RunsView {
  runs: RunSummary[];
  words: string;
  mine: boolean;
  /** How many runs were deleted just now. */
  deleted: number;
  moreHref: string | null;
}

export function runsPage(viewer: Viewer, { runs, words, mine, deleted, moreHref }: RunsView): Html {
  const none =
    words || mine
      ? html`<p class="lead">No run matches. <a href="/runs">Show them all.</a></p>`
      : html`<p class="lead">There are none yet. <a href="/">Ask a question.</a></p>`;
  return layout(
    { title: 'Runs', viewer, section: '/runs' },
    html`<div class="column">
      <h1>Runs</h1>
      ${deleted > 0 && html`<p class="notice" role="status">Deleted ${count(deleted, 'run')}.</p>`}
      <form class="search" action="/runs" role="search">
        <input type="search" name="q" value="${words}" aria-label="Words of the question" placeholder="Any words" dir="auto">
        ${viewer.subject && html`<label class="check"><input type="checkbox" name="mine" value="true" ${mine && 'checked'}>Mine</label>`}
        <button class="primary">Search</button>
      </form>
      ${runs.length ? runList(viewer, runs, { withDelete: true }) : none}
      ${moreHref && html`<a class="button" href="${moreHref}">Show older runs</a>`}
    </div>`,
  );
}

const matchRow = ({ kind, text, url, title, fetchedAt, pageId, start, end }: Match): Html => html`<li>
  <a href="/pages/${pageId}?start=${start}&end=${end}#quote" dir="auto">${title || url}</a>
  <span class="badge">${kind}</span>
  <p class="clamp excerpt" dir="auto">${plainText(text.replace(HEADING, '$1:'))}</p>
  <p class="facts"><span>${placeOf(url)}</span>${moment(fetchedAt)}</p>
</li>`;

type Recalled = Awaited<ReturnType<Library['recall']>>;

const results = ({ matches, warnings }: Recalled): Html => html`${noticeList(warnings)}
  ${matches.length ? html`<ul class="card rows">${matches.map(matchRow)}</ul>` : html`<p class="lead">Nothing stored matches those words.</p>`}`;

export const knowledgePage = (viewer: Viewer, query: string, recalled: Recalled | null): Html =>
  layout(
    { title: query || 'Knowledge', viewer, section: '/knowledge' },
    html`<div class="column">
      <h1>Knowledge</h1>
      <p class="lead">Search everything that earlier runs read and found.</p>
      <form class="search" action="/knowledge" role="search">
        <input type="search" name="q" value="${query}" aria-label="Search terms" dir="auto" required ${!recalled && 'autofocus'}>
        <button class="primary">Search</button>
      </form>
      ${recalled && results(recalled)}
    </div>`,
  );
