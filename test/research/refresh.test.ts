import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { citedIds } from '../../src/report/compose.ts';
import { describeUsage } from '../../src/report/status-text.ts';
import { QUESTION, SMALL_WEB, stepOf } from '../support/doubles/index.ts';
import { startResearch } from './product.ts';
import { codesOf, page } from './support.ts';

const { app, database, doubles, home, research, refresh, callsTo, setWeb } = await startResearch();

const [was, now] = [310, 355].map(
  (millions) => `Building the Skerry Sound tidal array cost ${millions} million euros.`,
);
const stays = 'The Skerry Sound tidal array produces power for 38,000 homes.';
const goes = 'The tidal array at Skerry Sound will produce no power on Sundays.';
const comes = 'A battery now stores the power that the Skerry Sound tidal array produces at night.';
const [A, B, C] = ['https://a.example/', 'https://b.example/', 'https://c.example/'];
const before = [page(A, `${was}\n\n${stays}`), page(B, goes)];
const NONE = { added: [], changed: [], removed: [] };

const quotesOf = ({ added, changed, removed }) =>
  Object.fromEntries(
    Object.entries({ added, changed, removed }).map(([name, list]) => [name, list.map(({ quote }) => quote)]),
  );
const modelCalls = () => doubles.served().filter(({ service }) => service !== 'search' && service !== 'scrape');
const textOf = (report: string) => report.slice(report.indexOf('## Summary'), report.indexOf('## Sources'));

function folderWith(files: Record<string, string>): string {
  const folder = mkdtempSync(join(home, 'documents-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

async function researched(web = before, options = {}) {
  setWeb(web);
  const old = await research({ depth: 1, ...options });
  doubles.reset();
  return old;
}

/** Every marker has one footnote, whose learning's quote is where it says in its stored page. */
async function expectSoundFootnotes({ report, learnings, sources }) {
  const defined = [...report.matchAll(/^\[\^(\d+)\]:/gm)].map(([, id]) => Number(id));
  expect(defined.length).toBeGreaterThan(0);
  expect(defined).toEqual(citedIds(report).sort((a, b) => a - b));
  for (const { id, quote, start, end, sourceId } of learnings) {
    const { text } = await app.library.page(sources.find((source) => source.id === sourceId).pageId, LOCAL_CALLER);
    expect(text.slice(start, end), `learning ${id}`).toBe(quote);
  }
}

describe('an unchanged web', () => {
  test('gives no changes and calls no model, also when a refresh is refreshed', async () => {
    const old = await researched(SMALL_WEB, { depth: 2 });
    const first = await refresh(old.runId);
    const second = await refresh(first.runId);
    expect([first.changes, second.changes, modelCalls()]).toEqual([NONE, NONE, []]);
    expect([old.parentRunId, first.parentRunId, second.parentRunId]).toEqual([null, old.runId, first.runId]);
    expect([second.status, second.usage.totalTokens]).toEqual(['completed', 0]);
    expect(second.usage.pagesFetched).toBe(old.visitedUrls.length);
    expect(second.report.match(/What changed since|Nothing new was found|^## Summary/gm)).toHaveLength(3);
    expect(textOf(second.report)).toBe(textOf(first.report));
    expect(old.report).toContain(textOf(second.report).replace('## Summary', '').trim());
    expect(second.plan).toEqual(old.plan);
    expect(second.learnings.map(({ id, quote }) => [id, quote])).toEqual(
      old.learnings.map(({ id, quote }) => [id, quote]),
    );
    await expectSoundFootnotes(second);
  });

  test('names the credits that it cost, which have no price in dollars', async () => {
    const { report, usage } = await refresh((await researched()).runId);
    const credits = `${usage.costBreakdown.find(({ item }) => item === 'credits').quantity} search credits`;
    expect(report).toContain(`· 0 tokens · ${credits}*`);
    expect(describeUsage(usage)).toContain(`fetched, ${credits}`);
    expect(usage.costUsd).toBeNull();
    const unpriced = { provider: 'openai', item: 'new-model', quantity: 9, usd: null };
    expect(describeUsage({ ...usage, costBreakdown: [...usage.costBreakdown, unpriced] })).toContain('cost unknown');
  });

  const asReleased = () =>
    database.pool.query(`delete from deep_research.steps; update deep_research.runs set plan = null`);

  test.each([
    ['this release', async () => {}],
    ['release 0.1.0, which kept no offers', asReleased],
  ])('has no news in a page that was offered to a run of %s and not read', async (_stored, age) => {
    const old = await researched([...before, page(C, comes, { status: 403 })]);
    await age();
    setWeb([...before, page(C, comes)]);
    const first = await refresh(old.runId);
    expect([first.changes, (await refresh(first.runId)).changes, modelCalls()]).toEqual([NONE, NONE, []]);
    expect(callsTo('scrape').map(({ input }) => input)).not.toContain(C);
  });

  test('keeps the text of a report whose footnotes follow each section', async () => {
    const old = await researched();
    const notes = old.report.match(/^\[\^\d+\]:.*$/gm).join('\n');
    const report = old.report
      .replace(notes, '')
      .replace('## Sources', `${notes}\n\n## More\n\nAgain.[^1]\n\n## Sources`);
    const set = `update deep_research.runs set outcome = jsonb_set(outcome - 'plan', '{report}', $1)`;
    await database.pool.query(set, [JSON.stringify(report)]);
    const result = await refresh(old.runId);
    expect([result.status, modelCalls()]).toEqual(['completed', []]);
    expect(textOf(result.report)).toContain('## More\n\nAgain.[^1]');
    await expectSoundFootnotes(result);
  });

  test('is not changed by markup or line breaks', async () => {
    const old = await researched();
    setWeb([page(A, `${was.replace('310 million', '**310\nmillion**')}\n\n${stays}`), before[1]]);
    const result = await refresh(old.runId);
    expect([result.changes, modelCalls()]).toEqual([NONE, []]);
    await expectSoundFootnotes(result);
  });

  test('keeps its footnotes right when the quotes have slid down their file', async () => {
    const folder = folderWith({ 'a.txt': `${was}\n\n${stays}` });
    const old = await research({ from: [folder] });
    writeFileSync(join(folder, 'a.txt'), `${stays}\n\n${was}`);
    doubles.reset();
    const result = await refresh(old.runId);
    expect([result.changes, modelCalls()]).toEqual([NONE, []]);
    const footnoteOf = ({ report }) => report.split('\n').find((line) => line.startsWith('[^') && line.includes(was));
    expect([footnoteOf(old), footnoteOf(result)]).toEqual([
      expect.stringMatching(/line 1$/),
      expect.stringMatching(/line 3$/),
    ]);
    await expectSoundFootnotes(result);
  });

  test('has no news in the documents that the earlier searches ranked lower', async () => {
    const files = Array.from({ length: 45 }, (_, at) => [
      `${at}.md`,
      `Turbine ${at} of the Skerry Sound tidal array produces ${at + 100} kW.`,
    ]);
    const old = await research({
      from: [folderWith(Object.fromEntries(files))],
      backend: 'none',
      depth: 1,
      breadth: 1,
    });
    expect(old.sources.length).toBeLessThan(files.length);
    expect((await refresh(old.runId)).changes).toEqual(NONE);
  });

  test("keeps the report's language with no translator", async () => {
    setWeb(before);
    const labels = { changedSince: 'Seit {0} geändert', noChange: 'Nichts Neues.' };
    doubles.script((call) => {
      if (stepOf(call) === 'plan') return { json: { subQuestions: [], searches: [], language: 'de' } };
      return call.input.includes('BCP 47 tag: de') ? { json: labels } : undefined;
    });
    const old = await research({ depth: 1 });
    doubles.reset();
    const { report } = await refresh((await refresh(old.runId)).runId);
    expect([report.match(/Seit .* geändert|Nichts Neues/g).length, modelCalls()]).toEqual([2, []]);
  });
});

describe('a changed web', () => {
  const after = [page(A, `${now}\n\n${stays}`), { ...before[1], status: 404 }, page(C, comes)];

  test.each(['gemini', 'none'])(
    'opens with what is new, changed and gone, once, and keeps the old run (%s)',
    async (backend) => {
      const old = await researched(before, { backend });
      setWeb(after);
      const result = await refresh(old.runId);
      expect(result.status).toBe('completed');
      expect(quotesOf(result.changes)).toEqual({ added: [comes], changed: [now], removed: [goes] });
      expect(result.learnings.find(({ quote }) => quote === stays).reused).toBe(true);
      expect(result.report.match(/^##.*/gm).slice(0, 4).join()).toMatch(/What changed since.*New.*Changed.*gone/);
      expect(
        callsTo('note')
          .map(({ input }) => input)
          .join(),
      ).not.toContain(stays);

      const next = await refresh(result.runId);
      expect(next.changes).toEqual(NONE);
      expect(next.report).not.toMatch(/used to say|Sundays/);
      await expectSoundFootnotes(next);

      expect((await app.runs.get(old.runId, LOCAL_CALLER)).report).toBe(old.report);
      expect((await app.library.page(old.sources.find(({ url }) => url === A).pageId, LOCAL_CALLER)).text).toContain(
        was,
      );
    },
  );

  test('lists the lost quotes when every source is gone, and sees one come back', async () => {
    const old = await researched();
    setWeb(before.map((one) => ({ ...one, status: 404 })));
    const { runId, status, report, changes } = await refresh(old.runId);
    expect([status, modelCalls()]).toEqual(['completed', []]);
    expect(quotesOf(changes).removed.sort()).toEqual([was, stays, goes].sort());
    for (const quote of [was, stays, goes]) expect(report).toContain(quote);
    setWeb([before[1]]);
    expect(quotesOf((await refresh(runId)).changes)).toEqual({ ...NONE, added: [goes] });
  });

  test('counts a quote that moved under another heading as changed', async () => {
    const under = (first, second) => [page(A, `## Confirmed\n\n${first}\n\n## Withdrawn\n\n${second}`)];
    const old = await researched(under(`${was}\n\n${stays}`, goes));
    setWeb(under(stays, `${goes}\n\n${was}`));
    const { changes, report } = await refresh(old.runId);
    expect(quotesOf(changes)).toEqual({ ...NONE, changed: [was] });
    expect(report).toContain('It now stands under “Withdrawn”. It used to stand under “Confirmed”.');
  });

  test('does not take words inside another sentence for the quote', async () => {
    const old = await researched();
    const denial = `It is no longer true that: ${stays}`;
    setWeb([page(A, `${was}\n\n${denial}`), before[1]]);
    expect(quotesOf((await refresh(old.runId)).changes)).toEqual({ ...NONE, changed: [denial] });
  });

  test('keeps the sentences that shared a quote with one that changed', async () => {
    const lease = (days) => `The tenant's notice period is ${days} days. It is 90 days for the landlord.`;
    const folder = folderWith({ 'lease.md': lease(60) });
    const old = await research({ query: 'What is the notice period?', from: [folder], backend: 'none' });
    expect(old.learnings).toMatchObject([{ quote: lease(60) }]);
    writeFileSync(join(folder, 'lease.md'), lease(30));
    expect((await refresh(old.runId)).learnings).toMatchObject([{ quote: lease(30) }]);
  });

  test('sees a folder as it is now', async () => {
    const folder = folderWith({ 'a.md': was, 'b.md': goes, 'c.md': stays });
    const old = await research({ from: [folder] });
    writeFileSync(join(folder, 'a.md'), now);
    writeFileSync(join(folder, 'd.md'), comes);
    rmSync(join(folder, 'b.md'));
    expect(quotesOf((await refresh(old.runId)).changes)).toEqual({ added: [comes], changed: [now], removed: [goes] });
  });

  test('sees a stored document that was added again', async () => {
    const folder = folderWith({ 'a.md': `${was}\n\n${stays}` });
    const add = () => app.add({ sources: [folder], embed: false, caller: LOCAL_CALLER });
    await add();
    const old = await research({ search: ['knowledge'], backend: 'none' });
    writeFileSync(join(folder, 'a.md'), `${now}\n\n${stays}`);
    await add();
    expect(quotesOf((await refresh(old.runId)).changes)).toEqual({ ...NONE, changed: [now] });
  });

  test('keeps a quick answer quick, however often it is refreshed', async () => {
    const lengthAsked = () => /\b\d+ words/.exec(callsTo('write')[0].input)?.[0];
    setWeb(before);
    const old = await research({ query: QUESTION }, { kind: 'ask' });
    const quick = lengthAsked();
    const unchanged = await refresh(old.runId);
    setWeb(after);
    doubles.reset();
    await refresh(unchanged.runId);
    expect([quick, lengthAsked()]).toEqual([expect.any(String), quick]);
  });
});

describe('what cannot be checked', () => {
  const blocked = (one) => ({ ...one, status: 403 });

  test('is counted in the report, and keeps its quotes', async () => {
    const old = await researched();
    setWeb([before[0], blocked(before[1])]);
    const result = await refresh(old.runId);
    expect([result.status, result.changes, modelCalls()]).toEqual(['completed', NONE, []]);
    expect(codesOf(result)).toContain('not-checked');
    expect(result.report).toMatch(/1 of 2 sources could not be checked.*\n\n- \[.*\(https:\/\/b\.example\/\)/);
    expect(result.report).not.toContain('Nothing new was found');
    expect(result.learnings.map(({ quote }) => quote)).toContain(goes);

    setWeb([before[0], page(B, comes)]);
    const next = await refresh(result.runId);
    expect(next.report).not.toContain('could not be checked');
    expect(next.learnings.map(({ quote }) => quote)).not.toContain(goes);
  });

  test('makes the run partial when it is everything, and resuming checks it', async () => {
    const old = await researched();
    setWeb(before.map(blocked));
    const { runId, status, error, report } = await refresh(old.runId);
    expect([status, error.code]).toEqual(['partial', 'not-checked']);
    expect(report).toContain('2 of 2 sources could not be checked');
    expect(report).not.toMatch(/Nothing new|No change/);

    setWeb([page(A, `${now}\n\n${stays}`), before[1]]);
    await app.runs.resume(runId, LOCAL_CALLER, 'foreground');
    const resumed = await app.runs.wait(runId, LOCAL_CALLER);
    expect([resumed.status, quotesOf(resumed.changes)]).toEqual(['completed', { ...NONE, changed: [now] }]);
    expect(resumed.learnings.map(({ quote }) => quote)).not.toContain(was);
  });

  test('makes the run partial when a budget is the cause', async () => {
    const old = await researched();
    await database.pool.query(`update deep_research.runs set request = request || '{"maxPages": 1}'`);
    const { status, error, report } = await refresh(old.runId);
    expect([status, error.code]).toEqual(['partial', 'budget-reached']);
    expect(report).toContain('1 of 2 sources could not be checked');
    expect(report).not.toContain('Nothing new was found');
  });

  test('is not lost to the next refresh when a change could not be read', async () => {
    const old = await researched();
    setWeb([page(A, `${now}\n\n${stays}`), before[1]]);
    doubles.script((call) => (stepOf(call) === 'note' ? { text: 'No JSON.' } : undefined));
    const cut = await refresh(old.runId);
    expect(cut.status).toBe('partial');
    doubles.reset();
    expect(quotesOf((await refresh(cut.runId)).changes)).toEqual({ ...NONE, changed: [now] });
  });

  test('includes a damaged file, and the files of a remote caller', async () => {
    const folder = folderWith({ 'a.md': was, 'b.md': goes });
    const old = await research({ from: [folder], backend: 'none' });
    writeFileSync(join(folder, 'b.md'), '');
    const local = await refresh(old.runId);
    expect([local.changes, local.report]).toEqual([
      NONE,
      expect.stringContaining('1 of 2 sources could not be checked'),
    ]);
    const remote = { ...LOCAL_CALLER, remote: true };
    const { runId } = await app.runs.refresh(old.runId, remote, 'foreground');
    expect(await app.runs.wait(runId, remote)).toMatchObject({ status: 'partial', changes: NONE });
  });
});
