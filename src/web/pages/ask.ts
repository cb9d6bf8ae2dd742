import { html } from 'hono/html';
import { SHARING_RULE } from '../../domain/privacy.ts';
import { type Attachment, requestSchema } from '../../domain/request.ts';
import type { RunSummary } from '../../domain/service.ts';
import { FIELD_LABELS } from './fields.ts';
import { type Html, layout, problemBox, type Viewer } from './layout.ts';
import { runList } from './lists.ts';

/** Says who would see the run that a form describes. */
export const VISIBILITY_PATH = '/visibility';

/** A browser never fills in a file input, so a refused form carries its files as `BASE64:NAME`. */
export function keptAttachment(value: string): Attachment {
  const colon = value.indexOf(':');
  return { base64: value.slice(0, colon), name: value.slice(colon + 1) };
}

export const keptBox = ({ name, base64 }: Attachment): Html =>
  html`<label class="check"><input type="checkbox" name="kept" value="${base64}:${name}" checked><bdi>${name}</bdi></label>`;

const checkBox = (name: Field, value?: string): Html =>
  html`<label class="check"><input type="checkbox" name="${name}" value="true" ${value && 'checked'}>${FIELD_LABELS[name]}</label>`;

export const reviewBox = (value?: string): Html => checkBox('reviewPlan', value);

interface Refusal {
  problem: string;
  attachments: Attachment[];
}

type Field = keyof typeof FIELD_LABELS;
export type FormValues = Partial<Record<Field, string>>;

const { shape } = requestSchema;
const { query: _, ...DEFAULTS } = requestSchema.parse({ query: 'any' });
const LEVELS = ['1', '2', '3', '4', '5'];

function askForm({ subject }: Viewer, values: FormValues, refusal?: Refusal): Html {
  const current = (name: Field): string => values[name] ?? String(DEFAULTS[name as keyof typeof DEFAULTS] ?? '');
  const select = (name: Field, choices: string[], names: Record<string, string> = {}): Html =>
    html`<label>${FIELD_LABELS[name]} <select name="${name}">
      ${choices.map((value) => html`<option value="${value}" ${value === current(name) && 'selected'}>${names[value] ?? value}</option>`)}
    </select></label>`;
  const input = (name: Field, placeholder: string): Html =>
    html`<label>${FIELD_LABELS[name]} <input name="${name}" value="${current(name)}" placeholder="${placeholder}"></label>`;
  const lines = (name: Field, placeholder: string): Html =>
    html`<label>${FIELD_LABELS[name]} <textarea name="${name}" rows="3" dir="auto" placeholder="${placeholder}">${values[name]}</textarea></label>`;

  return html`<form class="card ask" method="post" action="/runs" enctype="multipart/form-data" data-keep>
    ${problemBox(refusal?.problem)}
    <textarea name="query" aria-label="${FIELD_LABELS.query}" rows="3" dir="auto" required minlength="2" maxlength="8000"
      placeholder="Ask a question that deserves more than one search" autofocus>${values.query}</textarea>
    <div class="fields">
      ${select('depth', LEVELS)} ${select('breadth', LEVELS)} ${select('length', shape.length.unwrap().options)}
      ${select('search', ['', 'web', 'knowledge'], { '': 'automatic', web: 'web as well', knowledge: 'stored pages' })}
    </div>
    <label>${FIELD_LABELS.attachments} <span class="muted">are private to you, and are read in place of the web</span>
      <input type="file" name="attachments" multiple>
    </label>
    ${refusal?.attachments.map(keptBox)}
    <details class="filling" ${(values.rows ?? values.columns ?? values.schema) && 'open'}>
      <summary>Fill a table or a schema</summary>
      <p class="muted">One name on each line. With no rows, each document is one, or the run finds them.</p>
      <div class="fields">${lines('rows', 'Norway\nSweden')} ${lines('columns', 'Population\nCapital')}</div>
      ${lines('schema', '{"type": "object", "properties": {…}}')}
    </details>
    <details ${refusal && 'open'}>
      <summary>More options</summary>
      <div class="fields">
        ${input('goal', 'A purchase')} ${input('from', 'https://…')} ${input('domains', 'nasa.gov, esa.int')}
        ${input('language', "The question's")} ${select('mode', shape.mode.unwrap().options)}
        ${select('recency', ['', ...shape.recency.unwrap().options], { '': 'any time' })}
        ${select('effort', shape.effort.unwrap().options)} ${input('maxCost', '0.50')}
      </div>
    </details>
    ${subject && html`<p class="audience" role="status" data-ask="${VISIBILITY_PATH}"></p><p class="muted">${SHARING_RULE}</p>`}
    <div class="actions">
      <button class="primary" name="task" value="research">Research</button>
      <button name="task" value="ask">Quick answer</button>
      <div>${checkBox('clarify', values.clarify)} ${reviewBox(values.reviewPlan)}</div>
    </div>
  </form>`;
}

export const askPage = (viewer: Viewer, recent: RunSummary[], values: FormValues, refusal?: Refusal): Html =>
  layout(
    { title: 'Ask', viewer, section: '/' },
    html`<div class="column">
      <h1 class="hero">What do you want to find out?</h1>
      <p class="lead">Every sentence of the report links to the quote that it rests on.</p>
      ${askForm(viewer, values, refusal)}
      ${recent.length > 0 && html`<h2>Recent runs</h2>${runList(viewer, recent)}`}
    </div>`,
  );
