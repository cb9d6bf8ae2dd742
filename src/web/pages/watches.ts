import { html } from 'hono/html';
import type { Spell } from '../../domain/parse-options.ts';
import type { Watch, WatchCheck, WatchOptions } from '../../domain/watch.ts';
import { CHANGE_NAMES, describeChanges, describeCheck, describeFailure, warningsOf } from '../../report/watch-text.ts';
import { plainText } from '../../text/text.ts';
import { type Html, layout, moment, noticeList, problemBox, type Viewer } from './layout.ts';

const LABELS: Record<string, string> = { every: 'Check every', webhook: 'Webhook' };

export const spellWatchField: Spell = (option) => `“${LABELS[option] ?? option}”`;

export const watchFormPage = (
  viewer: Viewer,
  { runId, query }: { runId: string; query: string },
  { every = '1d', webhook }: Partial<WatchOptions> = {},
  problem?: string,
): Html =>
  layout(
    { title: 'Watch for changes', viewer, section: '/watches' },
    html`<div class="column">
      <h1>Watch for changes</h1>
      <p class="lead clamp"><a href="/runs/${runId}" dir="auto">${query}</a></p>
      <form class="card ask" method="post" action="/runs/${runId}/watch">
        ${problemBox(problem)}
        <p class="muted">Each check reads the sources and searches again, at your cost. Only you see the watch.</p>
        <label>${LABELS.every} <span class="muted">such as 30m, 6h, 1d or 2w</span>
          <input name="every" value="${every}" autocapitalize="none" required></label>
        <label>${LABELS.webhook} <span class="muted">optional; told when something changed or could not be checked</span>
          <input name="webhook" value="${webhook}" inputmode="url" autocapitalize="none" placeholder="https://"></label>
        <div class="actions"><button class="primary">Start watching</button></div>
      </form>
    </div>`,
  );

const linked = ({ runId }: WatchCheck, text: string): Html =>
  runId ? html`<a href="/runs/${runId}">${text}</a>` : html`${text}`;

function watchCard({
  watchId,
  runId,
  query,
  every,
  webhook,
  nextCheckAt,
  lastCheck,
  lastChange,
  delivery,
}: Watch): Html {
  const quotes = lastChange?.quotes.map(
    ({ kind, quote }) =>
      html`<li><span class="badge">${CHANGE_NAMES[kind]}</span> <q dir="auto">${plainText(quote)}</q></li>`,
  );
  return html`<section class="card watch">
    <h2 class="clamp"><a href="/runs/${runId}" dir="auto">${query}</a></h2>
    <p class="facts"><span>Every ${every}</span><span>Next ${moment(nextCheckAt)}</span>${webhook && html`<span>Tells ${new URL(webhook).host}</span>`}</p>
    <p>${lastCheck ? html`Last check, ${moment(lastCheck.at)}: ${linked(lastCheck, describeCheck(lastCheck))}` : 'Not checked yet.'}</p>
    ${lastCheck?.problem && noticeList([lastCheck.problem])}
    ${lastChange && lastChange.at !== lastCheck?.at && html`<p>Last change, ${moment(lastChange.at)}: ${linked(lastChange, describeChanges(lastChange))}</p>`}
    ${quotes && html`<ul>${quotes}</ul>`}
    ${problemBox(describeFailure(delivery))}
    <form method="post" action="/watches/${watchId}/stop"><button>Stop watching</button></form>
  </section>`;
}

export const watchesPage = (viewer: Viewer, watches: Watch[]): Html =>
  layout(
    { title: 'Watches', viewer, section: '/watches' },
    html`<div class="column">
      <h1>Watches</h1>
      ${noticeList(warningsOf(watches))}
      ${watches.length ? watches.map(watchCard) : html`<p class="lead">There are none yet. Open one of the <a href="/runs">runs</a> and choose Watch.</p>`}
    </div>`,
  );
