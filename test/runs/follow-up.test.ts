import { expect, onTestFinished, test } from 'vitest';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { asksOnlyForForm } from '../../src/research/follow-up-words.ts';
import { type Call, QUESTION, stepOf } from '../support/doubles/index.ts';
import { startSite } from '../watches/site.ts';
import { useRuns } from './support.ts';

const { start, doubles } = await useRuns();

const SECRET = 'The Skerry Sound tidal array will be sold to Marmalade Partners, at a cost of 5 euros.';
const attachments = [{ name: 'memo.md', base64: btoa(SECRET) }];
const [ADA, BO] = ['ada', 'bo'].map((name) => ({ owner: `user:${name}`, remote: true }));
const sawSecret = ({ input }: Call) => /marmalade/i.test(input);
const promptsOf = (step: string) => doubles.served('model').filter((call) => stepOf(call) === step);
const promptsForWeb = () => doubles.served('model').filter(({ input }) => input.includes('web search engine'));
type App = Awaited<ReturnType<typeof start>>;
const refresh = async (app: App, runId: string) =>
  app.wait((await app.runs.refresh(runId, LOCAL_CALLER, 'foreground')).runId);
const saying = (reply: object) => ({ text: JSON.stringify(reply) });

/** A planner that passes on the secret whenever its prompt has shown it. */
const gossip = (call: Call) =>
  stepOf(call) === 'plan' && sawSecret(call)
    ? saying({ subQuestions: ['Who is Marmalade?'], searches: [{ questionId: 1, query: 'Marmalade array' }] })
    : undefined;

test('a follow-up knows the questions and the report, starts from their evidence, and keeps the filters', async () => {
  const app = await start();
  const first = await app.ask({ domains: ['-spam.example'], after: '2001-01-01', language: 'English' });
  doubles.reset();
  const next = await app.ask({ query: 'What about the tidal turbines?', followUp: first.runId.slice(0, 8) });
  expect(next).toMatchObject({ status: 'completed', parentRunId: first.runId, visibility: 'team' });
  expect(next.request).toMatchObject({ domains: ['-spam.example'], after: '2001-01-01', language: 'English' });
  expect(next.learnings.filter(({ reused }) => reused).length).toBe(first.learnings.length);
  for (const step of ['plan', 'write']) {
    expect(promptsOf(step)[0].input).toContain(QUESTION);
    expect(promptsOf(step)[0].input).toContain('# Notes on the question');
    expect(promptsOf(step)[0].input).not.toContain('[^1]');
  }

  doubles.reset();
  await app.ask({ query: 'And who pays?', followUp: next.runId }, { task: { kind: 'ask' } });
  expect(promptsOf('plan')[0].input).toContain(`- ${QUESTION}\n- What about the tidal turbines?`);
});

test.each([
  ['a form alone', 'Make it a table', {}],
  ['a form alone, with no model', 'Make it shorter, please.', { backend: 'none' }],
  ['what its planner finds in the evidence', 'Mach daraus eine Tabelle', {}],
])('a follow-up that asks for %s makes no search', async (_name, query, more) => {
  const app = await start();
  const first = await app.ask();
  doubles.reset();
  const enough = saying({ research: 'none', subQuestions: ['What does it cost?'], searches: ['tidal cost'] });
  doubles.script((call) => (stepOf(call) === 'plan' && query.startsWith('Mach') ? enough : undefined));
  const next = await app.ask({ query, followUp: first.runId, depth: 3, ...more });
  expect(next).toMatchObject({ status: 'completed', usage: { searches: 0, pagesFetched: 0, pagesReused: 0 } });
  expect(next.report).toContain('[^1]');
  expect(promptsOf('note')).toEqual([]);
});

test.each(['Make a table of the prices', 'Go deeper on section 2', 'A timeline to 2030', 'Tell me more'])(
  '“%s” asks for more than a form',
  (query) => expect(asksOnlyForForm(query)).toBe(false),
);

test('with no model, “go deeper” searches for the subject and not for its own words', async () => {
  const app = await start();
  const first = await app.ask({ backend: 'none' });
  const next = await app.ask({ query: 'Go deeper on section 2', followUp: first.runId, backend: 'none' });
  const { nodes } = await app.runs.progress(next.runId, LOCAL_CALLER);
  const queries = nodes.filter(({ reach }) => reach === 'web').map(({ query }) => query);
  expect(queries.join()).toMatch(/tidal/i);
  expect(queries.join()).not.toMatch(/deeper|section/i);
});

test('a follow-up of documents keeps them, stays off the web, and is as private as its parent', async () => {
  const app = await start();
  const first = await app.ask({ attachments }, { caller: ADA });
  const next = await app.ask({ query: 'Who buys the array?', followUp: first.runId }, { caller: ADA });
  expect(next).toMatchObject({ visibility: 'private', request: { search: [], attachments: [{ name: 'memo.md' }] } });
  expect(next.report).toContain('Marmalade');
  expect(doubles.served('search')).toEqual([]);

  doubles.reset();
  await expect(app.submit({ followUp: first.runId }, { caller: BO })).rejects.toMatchObject({ code: 'run-not-found' });
  expect(doubles.served('model')).toEqual([]);
});

test('a document that is given again replaces its old version, with the findings from that', async () => {
  const app = await start();
  const first = await app.ask({ attachments });
  const newer = [{ name: 'memo.md', base64: btoa(SECRET.replace('Marmalade', 'Quince')) }];
  const next = await app.ask({ query: 'Who buys the tidal array?', followUp: first.runId, attachments: newer });
  expect(next.learnings.map(({ quote }) => quote)).toEqual([SECRET.replace('Marmalade', 'Quince')]);
});

test('a new document is read, though the follow-up asks only for a form', async () => {
  const app = await start();
  const first = await app.ask();
  const next = await app.ask({ query: 'Make it a table', followUp: first.runId, attachments });
  expect(next.learnings.map(({ quote }) => quote)).toContain(SECRET);
});

test('a report on private text informs its follow-ups, and theirs, and none of their web queries', async () => {
  const app = await start();
  let { runId } = await app.ask({ attachments });
  for (const query of ['Go deeper on the tidal array', 'And what does its power cost?']) {
    doubles.reset();
    doubles.script(gossip);
    ({ runId } = await app.ask({ query, followUp: runId, search: ['firecrawl'], depth: 2 }));
    const forWeb = promptsForWeb();
    expect(promptsOf('plan').filter(sawSecret)).toHaveLength(1);
    expect(forWeb.map(stepOf)).toEqual(['plan', 'assess']);
    expect([...forWeb, ...doubles.served('search')].filter(sawSecret)).toEqual([]);
    expect(doubles.served('search')).not.toEqual([]);
  }
});

test('a question that such a report suggested goes to no web search, then or later', async () => {
  const app = await start();
  const text = '# The sale\n\n## SUMMARY\n\nThe array will be sold [F1].\n\n## NEXT\n\n- Who is Marmalade Partners?';
  doubles.script((call) => (stepOf(call) === 'write' ? { text } : undefined));
  const first = await app.ask({ attachments, search: ['firecrawl'] });
  doubles.reset();
  const next = await app.ask({ query: first.relatedQuestions[0], followUp: first.runId });
  expect(next.query).toContain('Marmalade');
  expect(next.warnings.map(({ code }) => code)).toContain('kept-off-the-web');
  expect(doubles.served('search')).toEqual([]);

  await app.ask({ query: 'What does tidal power cost?', followUp: next.runId });
  const forWeb = promptsForWeb();
  expect(forWeb.map(sawSecret)).toEqual([false]);
});

/** Follows a run up on the web, with a planner that would pass the secret on. */
async function expectNoLeakAfter(app: App, followUp: string) {
  doubles.reset();
  doubles.script(gossip);
  const next = await app.ask({ query: 'What does tidal power cost?', followUp, search: ['firecrawl'] });
  expect(next.status).toBe('completed');
  expect(promptsForWeb()).not.toEqual([]);
  expect([...promptsForWeb(), ...doubles.served('search')].filter(sawSecret)).toEqual([]);
}

test('nor does it go to one when its follow-up was stopped before it had a plan', async () => {
  const app = await start();
  const text = '# The sale\n\n## SUMMARY\n\nThe array will be sold [F1].\n\n## NEXT\n\n- Who is Marmalade Partners?';
  doubles.script((call) => (stepOf(call) === 'write' ? { text } : undefined));
  const first = await app.ask({ attachments, search: ['firecrawl'] });
  const suggested = { query: first.relatedQuestions[0], followUp: first.runId };
  const { runId } = await app.submit(suggested, { placement: 'shared' });
  expect(await app.cancel(runId)).toMatchObject({ status: 'cancelled', query: 'Who is Marmalade Partners?' });
  await expectNoLeakAfter(app, runId);
});

/** A run whose report holds the secret, as a lost quote, though it has no document and no private source. */
async function refreshOfLostIntranetPage() {
  const site = Object.assign(await startSite(), { text: SECRET });
  onTestFinished(site.close);
  const app = await start({ DEEP_RESEARCH_ALLOWED_HOSTS: site.host });
  const first = await app.ask({ from: [`${site.url}/memo`] });
  site.pageStatus = 404;
  const refreshed = await refresh(app, first.runId);
  expect(refreshed).toMatchObject({ report: expect.stringContaining('Marmalade'), sources: [] });
  return { app, runId: refreshed.runId };
}

test('the lost quotes of a private page, which a refresh lists, go to no web search', async () => {
  const { app, runId } = await refreshOfLostIntranetPage();
  await expectNoLeakAfter(app, runId);
});

test('a refresh of a follow-up of private text is private text, also once the run with that text is deleted', async () => {
  const { app, runId: followUp } = await refreshOfLostIntranetPage();
  const text = '# What Marmalade gets\n\n## SUMMARY\n\nThe array is tidal [F1].';
  doubles.script((call) => (stepOf(call) === 'write' ? { text } : undefined));
  const next = await app.ask({ query: 'How do tidal arrays work?', followUp, search: ['firecrawl'], maxAgeDays: 0 });
  await app.runs.forget(followUp, LOCAL_CALLER);
  const refreshed = await refresh(app, next.runId);
  expect(refreshed.report).toContain('Marmalade');
  await expectNoLeakAfter(app, refreshed.runId);
});

test('a run that is unknown or has not finished is refused, as is a hosted follow-up, before anything is spent', async () => {
  const app = await start();
  const { runId } = await app.submit({}, { placement: 'shared' });
  await expect(app.submit({ followUp: 'feedface' })).rejects.toThrow('There is no run "feedface"');
  await expect(app.submit({ followUp: runId })).rejects.toThrow('has not finished (it is queued)');
  const task = { kind: 'hosted', provider: 'perplexity' } as const;
  await expect(app.submit({ followUp: runId }, { task })).rejects.toThrow('hosted or followUp');
  expect(doubles.served('model')).toEqual([]);
});

test('a follow-up outlives its parent, and says so when it is refreshed', async () => {
  const app = await start();
  const first = await app.ask();
  const next = await app.ask({ query: 'Make it a table', followUp: first.runId });
  await app.runs.forget(first.runId, LOCAL_CALLER);
  const refreshed = await refresh(app, next.runId);
  expect(refreshed).toMatchObject({ status: 'completed', parentRunId: next.runId });
  expect(refreshed.warnings.map(({ code }) => code)).toContain('earlier-run-gone');
});
