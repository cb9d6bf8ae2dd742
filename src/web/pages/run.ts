import { html, raw } from 'hono/html';
import type { Code } from '../../domain/codes.ts';
import { FORMATS, type Format } from '../../domain/request.ts';
import { isUnderWay, isWaiting, type RunStatus, UNDER_WAY, WAITING } from '../../domain/result.ts';
import type { RunProgress, RunResult } from '../../domain/service.ts';
import { isTableFormat } from '../../domain/table.ts';
import { budgetThatStopped } from '../../runs/budgets.ts';
import { BUDGET_LABELS, inFormWords } from './fields.ts';
import {
  count,
  type Html,
  layout,
  noticeList,
  problemBox,
  statusBadge,
  type Viewer,
  visibilityBadge,
} from './layout.ts';
import { childList, followUpForm, parentLink, planForm, type Relatives } from './next.ts';
import { progressView } from './progress.ts';

const RESUMABLE: RunStatus[] = ['paused', 'partial', 'failed', 'cancelled'];
const CANCELLABLE: RunStatus[] = [...UNDER_WAY, 'paused', ...WAITING];
const TITLE_CHARACTERS = 80;
/** A longer question would push a run's progress off a phone's screen. */
const HEADING_CHARACTERS = 140;
/** A document that was left out changes what the report rests on, so these warnings are never folded away. */
const OF_DOCUMENTS: Code[] = [
  'encrypted',
  'scanned',
  'corrupt',
  'too-large',
  'no-text',
  'unsupported-format',
  'unreadable-file',
  'file-gone',
  'needs-model',
  'images-skipped',
];

/** `article` is the report as HTML, or empty. `suggestion` is the number of the related question that was chosen, or 0. */
type ShownRun = RunResult & Relatives & { article: string; suggestion: number };

export const reportPath = (runId: string, format: Format): string => `/runs/${runId}/report.${format}`;
const findingPath = (runId: string, id: number): string => `/runs/${runId}/findings/${id}#quote`;

function toolbar(viewer: Viewer, result: RunResult): Html {
  const { runId, status, report, learnings, yours, error } = result;
  const action = (verb: string, label: string): Html =>
    html`<form method="post" action="/runs/${runId}/${verb}"><button>${label}</button></form>`;
  const downloads = FORMATS.filter((format) => result.table || !isTableFormat(format)).map(
    (format) => html`<a href="${reportPath(runId, format)}">${format.toUpperCase()}</a>`,
  );
  const isRefreshable = report !== '' && (learnings.length > 0 || result.changes !== undefined);
  return html`<div class="toolbar">
    ${statusBadge(status)} ${visibilityBadge(viewer, result)}
    ${report && html`<div class="downloads" role="group" aria-label="Download">${downloads}</div>`}
    ${isRefreshable && action('refresh', 'Refresh')}
    ${isRefreshable && html`<a class="button" href="/runs/${runId}/watch">Watch</a>`}
    ${yours && RESUMABLE.includes(status) && !budgetThatStopped(error) && action('resume', 'Resume')}
    ${yours && CANCELLABLE.includes(status) && action('cancel', 'Cancel')}
  </div>`;
}

function budgetForm({ runId, status, error, request, yours }: RunResult): Html | '' {
  const budget = budgetThatStopped(error);
  if (!budget || !yours || !RESUMABLE.includes(status)) return '';
  return html`<form class="card ask" method="post" action="/runs/${runId}/resume" data-keep>
    <label>${BUDGET_LABELS[budget]} <span class="muted">for the whole run; it was ${request[budget]}</span>
      <input name="${budget}" value="${2 * (request[budget] ?? 0)}" inputmode="decimal" required></label>
    <div class="actions"><button class="primary">Resume</button></div>
  </form>`;
}

const questionsForm = ({ runId, questions }: RunResult, { subject }: Viewer): Html =>
  html`<form class="card ask" method="post" action="/runs/${runId}/answers" data-keep>
    <p class="muted">A few questions first. Leave any of them empty to skip it. ${subject && 'An answer makes the run yours alone.'}</p>
    ${questions.map((question, index) => html`<label dir="auto">${question} <input name="answers" ${index === 0 && 'autofocus'}></label>`)}
    <div class="actions"><button class="primary">Continue</button></div>
  </form>`;

export const citationLinks = ({ runId, learnings }: RunResult): Record<string, string> =>
  Object.fromEntries(learnings.map(({ id }) => [id, findingPath(runId, id)]));

const fold = (summary: string, content: Html | Html[]): Html =>
  html`<details class="fold"><summary>${summary}</summary>${content}</details>`;

function findingList({ runId, learnings }: RunResult): Html {
  const items = learnings.map(
    ({ id, claim }) =>
      html`<li dir="auto">${claim}<a class="citation" href="${findingPath(runId, id)}">source</a></li>`,
  );
  return fold(count(learnings.length, 'finding'), html`<ul class="findings">${items}</ul>`);
}

function outcome(result: ShownRun, progress: RunProgress): Html {
  const { runId, report, learnings, thinking, searchSuggestions } = result;
  const warnings = result.warnings.filter(({ code }) => !OF_DOCUMENTS.includes(code));
  return html`
    ${warnings.length > 0 && fold(count(warnings.length, 'warning'), noticeList(warnings))}
    ${report ? raw(result.article) : progressView(progress)}
    ${
      searchSuggestions &&
      html`<iframe class="suggestions" title="Google Search suggestions" src="/runs/${runId}/suggestions"></iframe>`
    }
    ${learnings.length > 0 && findingList(result)}
    ${report && fold('How it was researched', progressView(progress))}
    ${thinking && fold("The model's reasoning", html`<pre class="plain">${thinking}</pre>`)}`;
}

/** The question, unless the report's title says it already. */
const asked = ({ query, report }: RunResult): Html | '' =>
  report.split('\n', 1)[0]?.includes(query) ? '' : html`<p class="muted clamp" dir="auto">${query}</p>`;

function heading(query: string): Html {
  const characters = [...query];
  if (characters.length <= HEADING_CHARACTERS) return html`<h1 class="question" dir="auto">${query}</h1>`;
  return html`<h1 class="question" dir="auto">${characters.slice(0, HEADING_CHARACTERS).join('')}…</h1>
    ${fold('The whole question', html`<pre class="plain" dir="auto">${query}</pre>`)}`;
}

function body(viewer: Viewer, result: ShownRun, progress: RunProgress): Html {
  if (result.status === 'needs-answers' && result.yours) return questionsForm(result, viewer);
  if (result.status === 'needs-approval' && result.yours) return planForm(result);
  if (isWaiting(result.status)) return outcome(result, progress);
  if (!isUnderWay(result.status)) {
    return html`${outcome(result, progress)} ${followUpForm(result, viewer, result.suggestion)} ${childList(viewer, result.children)}`;
  }
  return html`<p class="unseen" role="status" id="stage"></p>
    <div data-poll="/runs/${result.runId}/progress">${progressView(progress)}</div>`;
}

export function runPage(viewer: Viewer, result: ShownRun, progress: RunProgress, notice?: string): Html {
  const live = isUnderWay(result.status);
  return layout(
    { title: [...result.query].slice(0, TITLE_CHARACTERS).join(''), viewer, section: '/runs', live },
    html`<div class="reading">
      <div class="column ${result.table && result.report && 'tabled'}">
        ${toolbar(viewer, result)} ${notice && html`<p class="notice">${inFormWords(notice)}</p>`}
        ${result.parent && parentLink(result.parent, result)}
        ${live || !result.report ? heading(result.query) : asked(result)}
        ${problemBox(result.error?.message)} ${budgetForm(result)}
        ${noticeList(result.warnings.filter(({ code }) => OF_DOCUMENTS.includes(code)))} ${body(viewer, result, progress)}
      </div>
      <aside id="panel" aria-label="Source" tabindex="-1" hidden>
        <button class="close" aria-label="Close the source">✕</button>
        <div></div>
      </aside>
    </div>`,
  );
}
