// The form that takes anyone's report, and its audit: each claim beside its quote, worst first.
import { html } from 'hono/html';
import type { Audit, Verdict } from '../../domain/audit.ts';
import { isUrl } from '../../domain/filters.ts';
import type { Attachment } from '../../domain/request.ts';
import { byVerdict, describeAudit, VERDICT_ADVICE, VERDICT_NAMES } from '../../report/audit-text.ts';
import { describeUsage } from '../../report/status-text.ts';
import { keptBox } from './ask.ts';
import { type Html, layout, noticeList, problemBox, type Viewer } from './layout.ts';

const frame = (viewer: Viewer, content: Html): Html => layout({ title: 'Verify', viewer, section: '/verify' }, content);

// A text area drops the line break that follows its tag, so the report's own first one is kept.
const reportForm = (markdown: string, problem?: string, kept?: Attachment): Html =>
  html`<form class="card ask verify" method="post" action="/verify" enctype="multipart/form-data" data-keep>
    ${problemBox(problem)}
    <textarea name="markdown" aria-label="Report" rows="10" dir="auto"
      placeholder="Paste a report with its links, footnotes or list of sources">${'\n'}${markdown}</textarea>
    <label>Or its file <span class="muted">Markdown, DOCX, PDF or HTML</span> <input type="file" name="file"></label>
    ${kept && keptBox(kept)}
    <div class="actions">
      <button class="primary">Verify</button>
      <span class="muted">Every cited page is read, which can take a few minutes.</span>
    </div>
  </form>`;

export const verifyPage = (viewer: Viewer, markdown = '', problem?: string, kept?: Attachment): Html =>
  frame(
    viewer,
    html`<div class="column">
      <h1 class="hero">Do its sources say so?</h1>
      <p class="lead">Each cited claim of a report is held against the page that it cites.</p>
      ${reportForm(markdown, problem, kept)}
    </div>`,
  );

const claimItem = ({ text, url, quote, reason }: Audit['claims'][number]): Html =>
  html`<li class="card">
    <div><p class="claim" dir="auto">${text}</p><p class="muted" dir="auto">${reason}</p></div>
    <div>
      ${quote && html`<blockquote dir="auto">${quote}</blockquote>`}
      <p class="muted">${isUrl(url) ? html`<a href="${url}" target="_blank" rel="noreferrer">${url}</a>` : url}</p>
    </div>
  </li>`;

const verdictBadge = (verdict: Verdict, claims: number): Html =>
  html`<span class="badge verdict-${verdict}">${VERDICT_NAMES[verdict]} (${claims})</span>`;

export function auditPage(viewer: Viewer, { claims, warnings, usage }: Audit, markdown: string): Html {
  const groups = byVerdict(claims).map(
    ([verdict, group]) =>
      html`<section>
        <h2>${verdictBadge(verdict, group.length)} <span class="muted">${VERDICT_ADVICE[verdict]}</span></h2>
        <ol>${group.map(claimItem)}</ol>
      </section>`,
  );
  return frame(
    viewer,
    html`<div class="column audit">
      <h1>${claims.length > 0 ? describeAudit(claims) : 'Nothing could be checked'}</h1>
      ${noticeList(warnings)} ${groups}
      <p class="muted">${describeUsage(usage)}</p>
      <details ${claims.length === 0 && 'open'}><summary>Correct it and verify again</summary>${reportForm(markdown)}</details>
    </div>`,
  );
}
