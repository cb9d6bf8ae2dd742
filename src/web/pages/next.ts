// What can be done with a run next: approving its plan, following it up, going to its relatives, deleting it.
import { html } from 'hono/html';
import { MOST_SUB_QUESTIONS } from '../../domain/plan.ts';
import type { RunResult, RunSummary } from '../../domain/service.ts';
import { describeEstimate } from '../../report/status-text.ts';
import { reviewBox } from './ask.ts';
import { PLAN_LABEL } from './fields.ts';
import { count, type Html, layout, type Viewer } from './layout.ts';
import { runList } from './lists.ts';

/** Those of a run's relatives that its reader may see. */
export interface Relatives {
  parent?: RunSummary;
  children: RunSummary[];
}

export function planForm({ runId, plan, estimate, request }: RunResult): Html {
  const lines = (plan?.questions ?? []).map(({ text }) => text);
  const editable = html`<label>${PLAN_LABEL} <span class="muted">one on each line. Change, add or remove any</span>
    <textarea class="lines" name="plan" rows="${Math.min(20, 2 * lines.length + 1)}" dir="auto" required>${lines.join('\n')}</textarea>
  </label>`;
  // A table's plan follows from its rows and columns, so it cannot be edited.
  const cells = html`<details ${lines.length <= MOST_SUB_QUESTIONS && 'open'}>
    <summary>${count(lines.length, 'sub-question')}</summary>
    <ol>${lines.map((line) => html`<li dir="auto">${line}</li>`)}</ol>
  </details>`;
  return html`<form class="card ask" method="post" action="/runs/${runId}/plan" data-keep>
    ${request.columns ? cells : editable}
    <p class="estimate">Nothing has been searched yet. ${estimate && describeEstimate(estimate)}</p>
    <div class="actions"><button class="primary">Start the research</button></div>
  </form>`;
}

/** A suggestion is put into the box, and not sent: that would spend money on one click. */
export function followUpForm(
  { runId, relatedQuestions, visibility }: RunResult,
  { subject }: Viewer,
  suggestion: number,
): Html {
  const suggestions = relatedQuestions.map(
    (query, at) => html`<li><a href="/runs/${runId}?next=${at + 1}#follow-up" dir="auto">${query}</a></li>`,
  );
  const chosen = relatedQuestions[suggestion - 1];
  const audience = visibility === 'private' ? 'Only you will see it.' : 'Everyone on this server will see it.';
  return html`<h2>Ask next</h2>
    ${suggestions.length > 0 && html`<ul class="card rows">${suggestions}</ul>`}
    <form class="card ask" id="follow-up" method="post" action="/runs/${runId}/follow-up" data-keep>
      <textarea name="query" aria-label="Follow-up question" rows="2" dir="auto" required minlength="2" maxlength="8000"
        placeholder="Go deeper on section 2, or make it a table">${chosen}</textarea>
      <p class="muted">It starts from this run's evidence, and keeps its documents and filters. ${subject && audience}</p>
      <div class="actions">
        <button class="primary" name="task" value="research">Follow up</button>
        <button name="task" value="ask">Quick answer</button>
        ${reviewBox()}
      </div>
    </form>`;
}

export const parentLink = ({ runId, query }: RunSummary, { request }: RunResult): Html =>
  html`<p class="muted clamp parent">${request.followUp === runId ? 'Follows up' : 'Refreshes'}
    <a href="/runs/${runId}" dir="auto">${query}</a></p>`;

export const childList = (viewer: Viewer, children: RunSummary[]): Html | '' =>
  children.length > 0 ? html`<h2>Follow-ups and refreshes</h2>${runList(viewer, children)}` : '';

export const deletePage = (viewer: Viewer, { runId, query }: RunResult): Html =>
  layout(
    { title: 'Delete this run?', viewer, section: '/runs' },
    html`<form class="card dialog" method="post" action="/runs/${runId}/delete">
      <h1>Delete this run?</h1>
      <p class="clamp excerpt" dir="auto">${query}</p>
      <p>Its report and findings go for good, with your refreshes of it and the documents that no other run read. Its follow-ups stay.</p>
      <div class="actions"><button class="primary">Delete</button> <a href="/runs/${runId}">Keep it</a></div>
    </form>`,
  );
