import { html } from 'hono/html';
import { isUrl } from '../../domain/filters.ts';
import type { Span, StoredPage } from '../../domain/pages.ts';
import type { Learning, Source, Support } from '../../domain/result.ts';
import { describeLocation, fragmentAt } from '../../report/links.ts';
import { excerptAround, highlighted } from './highlight.ts';
import { count, type Html, layout, moment, placeOf, type Viewer } from './layout.ts';

const SUPPORT: Record<Support, string> = {
  verbatim: 'word for word',
  matched: 'wording checked',
  judged: 'checked, and judged by a model',
};

interface Cited {
  runId: string;
  learning: Learning;
  source: Source;
}

/** What a run concluded from the quote, and how far to trust it. */
function findingCard({ runId, learning, source }: Cited): Html {
  const { claim, support, confidence, corroboratedBy, location, reused } = learning;
  const labels = [
    SUPPORT[support],
    `${confidence} confidence`,
    `${source.tier} source, ${source.score.toFixed(2)}`,
    corroboratedBy.length > 0 && `backed by ${count(corroboratedBy.length, 'other finding')}`,
    describeLocation(location).slice(2),
    reused && 'from an earlier run',
  ];
  return html`<div class="finding">
    ${support !== 'verbatim' && html`<p dir="auto">${claim}</p>`}
    <p class="labels">${labels.map((label) => label && html`<span class="badge">${label}</span>`)}</p>
    <a class="back" href="/runs/${runId}">Back to the run</a>
  </div>`;
}

/** A stored page. The script lifts its `#source` into the panel beside a report. */
export function sourcePage(viewer: Viewer, page: StoredPage, quote: Span, cited?: Cited): Html {
  const { id, url, title, text, fetchedAt, publishedAt, partial, format } = page;
  const excerpt = excerptAround(text, quote);
  const original = cited ? `${url.split('#')[0]}#${fragmentAt(cited.learning, url)}` : url;
  const caveats = [
    excerpt.end - excerpt.start < text.length &&
      html`This is an excerpt. <a href="/pages/${id}/text">Read all of it.</a>`,
    partial && 'Only the start of this document was read.',
    format === 'transcription' && "This is a model's transcription of an image.",
  ];
  return layout(
    { title: title || url, viewer },
    html`<div class="column"><section id="source">
      <header>
        <h1 dir="auto">${title || url}</h1>
        <p class="facts">
          ${isUrl(url) ? html`<a href="${original}" rel="noreferrer">${placeOf(url)}</a>` : html`<span>${placeOf(url)}</span>`}
          ${publishedAt && html`<span>published ${publishedAt.slice(0, 10)}</span>`}
          <span>stored ${moment(fetchedAt)}</span>
        </p>
        ${cited && findingCard(cited)} ${caveats.map((caveat) => caveat && html`<p class="muted">${caveat}</p>`)}
      </header>
      <div class="report stored" dir="auto" tabindex="0">${highlighted(page, excerpt, quote)}</div>
    </section></div>`,
  );
}
