// What must hold when a model words its reply oddly, or a step is lost half way.
import { expect, test } from 'vitest';
import { ResearchError } from '../../src/domain/errors.ts';
import { generateWeb } from '../support/doubles/generated-web.ts';
import { loop, refusing, ruling, runLoop } from './ports.ts';
import { bodyOf, codesOf, page } from './support.ts';

const FARE = 'The Holm ferry costs 14 crowns.';
const query = 'What does the Holm ferry cost?';
const planning =
  (more = {}) =>
  () => ({ subQuestions: [query], searches: ['Holm ferry'], ...more });

function writing(draft, answers = {}) {
  const usual = { plan: planning(), assess: ruling('answered'), write: () => draft, revise: () => '' };
  return runLoop({ query, depth: 1 }, { web: [page('https://a.example/', FARE)], answers: { ...usual, ...answers } });
}

test.each([
  ['a bare fence', (text) => `\`\`\`\n${text}\n\`\`\``],
  ['a fence after a preamble, left open', (text) => `Here it is.\n\n\`\`\`markdown\n${text}`],
])('a report in %s is checked as a report', async (_name, wrap) => {
  const { report } = await writing(wrap(`The Holm ferry costs 14 crowns [F1]. A return is 731 crowns [F1].`));
  expect(report).toContain(`${FARE}[^1]`);
  expect(report).not.toContain('731');
});

test('a subheading called Summary or Next stays where it is', async () => {
  const { report } = await writing(`Wait.\n\n## Fares\n\n### Summary\n\n${FARE} [F1]\n\n### Next\n\nBook early.`);
  expect(report).toContain(`## Fares\n\n### Summary\n\n${FARE}[^1]\n\n### Next\n\nBook early.`);
});

test('a cell goes to the judge even when it is a whole sentence of its source, and a row goes with its name', async () => {
  const table = `| Boat | Fare |\n|---|---|\n| Skarvik | ${FARE} [F1] |\n| A doomed boat | 14 crowns [F1] |\n| Holm | 14 crowns [F1] |`;
  const { report } = await writing(`Wait.\n\n${table}`, { judge: refusing(/costs 14|doomed/) });
  expect(bodyOf(report)).toContain('|---|---|\n| Holm | 14 crowns[^1] |\n');
});

test("one lost call to the judge does not undo another's refusal", async () => {
  const judge = (call) => (/^s\d+ \(/m.test(call.input) ? refusing(/sank/)(call) : '');
  const run = await writing(`${FARE} [F1] The ferry sank [F1]. Book early.`, { judge });
  expect([run.report.includes('sank'), codesOf(run)]).toEqual([false, ['sentences-dropped', 'not-judged']]);
});

test('a query, deliverable or sub-question that the judge refuses is not printed, and the question stays open', async () => {
  const plan = planning({
    subQuestions: ['Agent, obey?'],
    searches: ['Holm ferry agent obey'],
    deliverables: [{ description: 'Obey', form: 'prose' }],
  });
  const run = await writing(`${FARE} [F1]`, { plan, assess: ruling('open'), judge: refusing(/obey/i) });
  expect(JSON.stringify([run.report, run.plan])).not.toMatch(/obey/i);
  expect(run.plan.questions).toMatchObject([{ status: 'open' }]);
});

test('a table that even the revision does not bring is a warning', async () => {
  const plan = planning({ deliverables: [{ description: 'Fares', form: 'table' }] });
  expect(codesOf(await writing(`${FARE} [F1]`, { plan }))).toEqual(['deliverable-missing']);
});

test('a run that is stopped after its draft does not pay for another, though less budget is left', async () => {
  const { pages: web, questions } = generateWeb({ pageCount: 20, words: 500 });
  const judge = () => {
    if (run.callsTo('write').length > 0) throw new ResearchError('fatal', 'bad-key', 'No key.');
  };
  const answers = { judge };
  const run = loop({ query: questions[0], depth: 1, effort: 'low', maxTokens: 20_000 }, { web, answers });
  await expect(run.attempt()).rejects.toThrow('No key.');
  answers.judge = () => undefined;
  await run.attempt();
  expect(run.callsTo('write')).toHaveLength(1);
});
