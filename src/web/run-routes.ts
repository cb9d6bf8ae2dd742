import { Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import type { App } from '../app.ts';
import { asideFor } from '../aside.ts';
import { ResearchError } from '../domain/errors.ts';
import { parseOptions } from '../domain/parse-options.ts';
import { parseRequest } from '../domain/parse-request.ts';
import { describeAccess, visibilityOf } from '../domain/privacy.ts';
import type { Attachment, Task } from '../domain/request.ts';
import { budgetsSchema, continuationSchema, type Submitted } from '../domain/service.ts';
import { storable } from '../domain/storable.ts';
import { isFromScript, queryNumber, viewerOf, type WebContext, type WebEnv } from './context.ts';
import { askPage, type FormValues, keptAttachment, VISIBILITY_PATH } from './pages/ask.ts';
import { FIELD_LABELS, inFormWords, spellField } from './pages/fields.ts';
import { runsPage } from './pages/lists.ts';
import { deletePage } from './pages/next.ts';
import { citationLinks, runPage } from './pages/run.ts';
import { createSharedProgress } from './shared-progress.ts';

const RECENT_RUNS = 5;
const CHILDREN_SHOWN = 20;
const RUNS_A_PAGE = 50;
const MAX_RUNS = 1000;
/** Carries what a submission had to say, such as the age of a reused run, across the redirect to that run. */
const NOTICE_COOKIE = 'deep_research_notice';
/** Browsers silently drop a cookie over 4,096 bytes. */
const MAX_NOTICE_BYTES = 3500;
/** Google's markup brings its own styles, and runs in an origin of its own with no script. */
const SUGGESTIONS_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'; sandbox allow-popups allow-popups-to-escape-sandbox";
/** A frame that does not declare both colour schemes is drawn on white in a dark page. */
const SUGGESTIONS_HEAD = '<meta name="color-scheme" content="light dark"><base target="_blank">';

/** Names are typed one to a line, or pasted from a spreadsheet's row. */
const NAME_BREAK = /\s*[\n\t]\s*/;

const BUDGET_CAVEAT = /^> .*The budget max.*/m;

const formOf = (c: WebContext): Promise<FormData> =>
  c.req.formData().catch((cause: unknown) => {
    throw new HTTPException(400, { message: 'The form could not be read. Send it again.', cause });
  });

/** The fields that were filled in. Browsers send a text area's line breaks as CRLF. */
const valuesOf = (form: FormData): FormValues =>
  Object.fromEntries(
    Object.keys(FIELD_LABELS).flatMap((name) => {
      const value = form.get(name);
      return typeof value === 'string' && value.trim() ? [[name, value.trim().replaceAll('\r\n', '\n')]] : [];
    }),
  );

/** The files that were chosen now, after those that a refused form carried. */
async function attachmentsOf(form: FormData): Promise<Attachment[]> {
  const carried = form.getAll('kept').map((value) => keptAttachment(String(value)));
  // With no file chosen, a browser sends one that has no name.
  const files = form
    .getAll('attachments')
    .filter((entry): entry is File => typeof entry !== 'string' && entry.name !== '');
  const chosen = files.map(async (file) => ({
    name: file.name,
    base64: Buffer.from(await file.arrayBuffer()).toString('base64'),
  }));
  return [...carried, ...(await Promise.all(chosen))];
}

/** The options that the form's fields stand for, not yet validated. */
const optionsIn = (values: FormValues, webSearches: string[]) => ({
  ...values,
  search: values.search === 'web' ? webSearches : values.search?.split(','),
  from: values.from?.split(/\s+/),
  rows: values.rows?.split(NAME_BREAK),
  columns: values.columns?.split(NAME_BREAK),
  domains: values.domains?.split(/[\s,]+/).filter(Boolean),
});

const taskOf = (form: FormData): Task => ({ kind: form.get('task') === 'ask' ? 'ask' : 'research' });

function showRun(c: WebContext, { runId, notices }: Submitted): Response {
  const path = `/runs/${runId}`;
  let text = storable(
    notices
      .map(({ message }) => message)
      .join(' ')
      .slice(0, MAX_NOTICE_BYTES),
  );
  while (encodeURIComponent(text).length > MAX_NOTICE_BYTES) text = `${[...text].slice(0, -50).join('')}…`;
  if (text) setCookie(c, NOTICE_COOKIE, text, { path, httpOnly: true, sameSite: 'Strict', maxAge: 60 });
  return isFromScript(c) ? c.body(null, 204, { Location: path }) : c.redirect(path, 303);
}

export function runRoutes({ runs, library, settings, redact }: App): Hono<WebEnv> {
  const routes = new Hono<WebEnv>();
  const progressOf = createSharedProgress(runs);

  routes.get('/', async (c) =>
    c.html(askPage(c.var, await runs.list(c.var.caller, RECENT_RUNS), { query: c.req.query('query') })),
  );

  routes.get('/runs', async (c) => {
    const limit = queryNumber(c, 'limit', RUNS_A_PAGE, MAX_RUNS);
    const filter = { words: c.req.query('q')?.trim() ?? '', mine: Boolean(c.req.query('mine')) };
    const list = await runs.list(c.var.caller, limit, filter);
    const more = new URLSearchParams({ limit: `${limit * 2}`, q: filter.words, mine: filter.mine ? 'true' : '' });
    const moreHref = list.length === limit && limit < MAX_RUNS ? `?${more}` : null;
    return c.html(
      runsPage(c.var, { runs: list, ...filter, deleted: queryNumber(c, 'deleted', 0, MAX_RUNS), moreHref }),
    );
  });

  routes.post(VISIBILITY_PATH, async (c) => {
    const form = await formOf(c);
    const told = optionsIn(valuesOf(form), settings.search);
    // As at submission, the operator's searches apply unless the form names its own sources.
    const search = told.search ?? (told.from ? [] : settings.search);
    const visibility = visibilityOf(taskOf(form), { ...told, search, attachments: form.getAll('files') });
    return c.json({ visibility, text: describeAccess({ visibility, yours: true }) });
  });

  routes.post('/runs', async (c) => {
    const form = await formOf(c);
    const values = valuesOf(form);
    const attachments = await attachmentsOf(form);
    try {
      const options = parseRequest({ ...optionsIn(values, settings.search), attachments }, spellField);
      return showRun(c, await runs.submit({ task: taskOf(form), options, caller: c.var.caller, placement: 'shared' }));
    } catch (error) {
      if (isFromScript(c) || !(error instanceof ResearchError)) throw error;
      return c.html(
        askPage(c.var, [], values, { problem: redact(error.message), attachments }),
        error.kind === 'usage' ? 400 : 422,
      );
    }
  });

  routes.get('/runs/:id', async (c) => {
    const result = await runs.get(c.req.param('id'), c.var.caller);
    const [progress, [parent], children] = await Promise.all([
      runs.progress(result.runId, c.var.caller),
      result.parentRunId ? runs.list(c.var.caller, 1, { runId: result.parentRunId }) : [],
      runs.list(c.var.caller, CHILDREN_SHOWN, { parentRunId: result.runId }),
    ]);
    const suggestion = queryNumber(c, 'next', 0, result.relatedQuestions.length);
    const report = result.error ? result.report.replace(BUDGET_CAVEAT, inFormWords) : result.report;
    const message = getCookie(c, NOTICE_COOKIE);
    if (message) deleteCookie(c, NOTICE_COOKIE, { path: c.req.path });
    const article = result.report && (await asideFor(c.var.caller)('reportArticle', report, citationLinks(result)));
    return c.html(runPage(c.var, { ...result, article, parent, children, suggestion }, progress, message));
  });

  routes.get('/runs/:id/progress', async (c) => c.html(await progressOf(c.req.param('id'), c.var.caller)));

  routes.get('/runs/:id/findings/:number', async (c) => {
    const { runId, learnings, sources } = await runs.get(c.req.param('id'), c.var.caller);
    const learning = learnings.find(({ id }) => String(id) === c.req.param('number'));
    const source = sources.find(({ id }) => id === learning?.sourceId);
    if (!learning || !source?.pageId) throw new HTTPException(404, { message: 'This run has no such finding.' });
    const page = await library.page(source.pageId, c.var.caller);
    return c.html(await asideFor(c.var.caller)('sourcePage', viewerOf(c), page, learning, { runId, learning, source }));
  });

  routes.get('/runs/:id/suggestions', async (c) => {
    const { searchSuggestions } = await runs.get(c.req.param('id'), c.var.caller);
    if (!searchSuggestions) return c.notFound();
    return c.html(SUGGESTIONS_HEAD + searchSuggestions, 200, { 'Content-Security-Policy': SUGGESTIONS_POLICY });
  });

  routes.post('/runs/:id/cancel', async (c) => {
    const { runId } = await runs.cancel(c.req.param('id'), c.var.caller);
    return showRun(c, { runId, notices: [] });
  });
  routes.post('/runs/:id/resume', async (c) => {
    const budgets = parseOptions(budgetsSchema, await c.req.parseBody(), spellField);
    return showRun(c, await runs.resume(c.req.param('id'), c.var.caller, 'shared', budgets));
  });
  routes.post('/runs/:id/refresh', async (c) =>
    showRun(c, await runs.refresh(c.req.param('id'), c.var.caller, 'shared')),
  );
  routes.post('/runs/:id/answers', async (c) => {
    const answers = (await formOf(c)).getAll('answers').map(String);
    return showRun(c, await runs.resume(c.req.param('id'), c.var.caller, 'shared', { answers }));
  });
  routes.post('/runs/:id/plan', async (c) => {
    const lines = (await formOf(c))
      .get('plan')
      ?.toString()
      .split(/[\r\n]/);
    const { plan } = parseOptions(continuationSchema, { plan: lines?.filter((line) => line.trim()) }, spellField);
    return showRun(c, await runs.resume(c.req.param('id'), c.var.caller, 'shared', { plan }));
  });
  routes.post('/runs/:id/follow-up', async (c) => {
    const form = await formOf(c);
    const { query, reviewPlan } = valuesOf(form);
    const options = parseRequest({ query, reviewPlan, followUp: c.req.param('id') }, spellField);
    return showRun(c, await runs.submit({ task: taskOf(form), options, caller: c.var.caller, placement: 'shared' }));
  });
  routes.get('/runs/:id/delete', async (c) =>
    c.html(deletePage(c.var, await runs.get(c.req.param('id'), c.var.caller))),
  );
  routes.post('/runs/:id/delete', async (c) => {
    const { runIds } = await runs.forget(c.req.param('id'), c.var.caller);
    return c.redirect(`/runs?deleted=${runIds.length}`, 303);
  });
  return routes;
}
