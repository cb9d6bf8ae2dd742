import { expect, test } from 'vitest';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { stepOf } from '../support/doubles/index.ts';
import { useRuns } from './support.ts';

const { start, doubles } = await useRuns();

const OWN = ['What does the tidal array cost?', 'How many turbines has it?', 'Are seals harmed by the turbines?'];
const textsOf = ({ plan }) => plan.questions.map(({ text }) => text);
const plannings = () => doubles.served('model').filter((call) => stepOf(call) === 'plan');
const approve = async (app, runId: string, plan?: string[]) =>
  app.wait((await app.runs.resume(runId, LOCAL_CALLER, 'foreground', { plan })).runId);

test.each([
  ['resuming', (app, { runId }) => approve(app, runId)],
  ['sending its plan back', (app, waiting) => approve(app, waiting.runId, textsOf(waiting))],
  ['asking without a review', (app) => app.ask({ depth: 2 })],
])('a plan waits with no search made, and %s approves it as it is, within its estimate', async (_name, go) => {
  const app = await start();
  const waiting = await app.ask({ reviewPlan: true, depth: 2 });
  expect(waiting.status).toBe('needs-approval');
  expect(await app.ask({ reviewPlan: true, depth: 2 })).toEqual(waiting);
  expect(doubles.served('search')).toEqual([]);

  const { runId, status, usage, ...done } = await go(app, waiting);
  expect([runId, status, textsOf(done), plannings().length]).toEqual([waiting.runId, 'completed', textsOf(waiting), 1]);
  expect(waiting.estimate).toMatchObject({ searches: 4, pages: 20, credits: 28 });
  expect(usage.searches).toBe(4);
  expect(usage.totalTokens).toBeLessThanOrEqual(waiting.estimate.tokens);
  expect(usage.costUsd).toBeLessThanOrEqual(waiting.estimate.costUsd);
});

test.each(['gemini', 'none'])('an edited plan is searched whole, and never added to (%s)', async (backend) => {
  const app = await start();
  const adding = { text: JSON.stringify({ rulings: [], newQuestions: ['Who owns the seabed?'], searches: [] }) };
  doubles.script((call) => (stepOf(call) === 'assess' ? adding : undefined));
  const { runId } = await app.ask({ reviewPlan: true, depth: 2, backend });
  expect(textsOf(await approve(app, runId, OWN))).toEqual(OWN);
  const { nodes } = await app.runs.progress(runId, LOCAL_CALLER);
  expect(nodes.flatMap(({ questionId }) => questionId ?? []).slice(0, 3)).toEqual([1, 2, 3]);

  expect((await app.ask({ depth: 2, backend, plan: OWN })).runId).toBe(runId);
  expect((await app.ask({ depth: 2, backend })).runId).not.toBe(runId);
});

test('a review is not skipped for a finished run, for clarifying questions, or by cancelling', async () => {
  const app = await start();
  await app.ask();
  const { runId, status } = await app.ask({ reviewPlan: true, clarify: true });
  expect(status).toBe('needs-answers');
  expect((await app.resume(runId)).status).toBe('needs-approval');
  expect((await app.cancel(runId)).status).toBe('cancelled');
  expect((await app.resume(runId)).status).toBe('needs-approval');
  expect(plannings()).toHaveLength(2);
});

test('an edit of a sub-question that private text shaped stays out of web queries', async () => {
  const app = await start();
  const memo = { name: 'memo.md', base64: btoa('The tidal array will be sold to Marmalade Partners.') };
  const first = await app.ask({ attachments: [memo] });
  const gossip = { text: JSON.stringify({ subQuestions: ['Who is Marmalade?'] }) };
  doubles.script((call) => (stepOf(call) === 'plan' && /marmalade/i.test(call.input) ? gossip : undefined));
  const waiting = await app.ask({ query: 'Who else?', followUp: first.runId, search: ['firecrawl'], reviewPlan: true });
  expect(textsOf(waiting)).toContain('Who is Marmalade?');
  await approve(app, waiting.runId, ['Who owns Marmalade?', OWN[0]]);
  const queries = doubles.served('search').map(({ input }) => input);
  expect(queries).not.toEqual([]);
  expect(queries.join()).not.toMatch(/marmalade/i);
});

test('a plan is refused by name when it is too long, or its run does not wait for one', async () => {
  const app = await start();
  expect(() => app.submit({ plan: Array(21).fill('Why?') })).toThrow('plan must have at most 20 items');
  const { runId } = await app.submit({}, { placement: 'shared' });
  await expect(approve(app, runId, OWN)).rejects.toThrow('does not wait for approval');
  expect(doubles.served('model')).toEqual([]);
});
