import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { packagePath } from '../../src/domain/package-info.ts';
import { openResearcher, ResearchError, type ResearchProgress } from '../../src/index.ts';
import { freshDatabase } from '../support/database.ts';
import { QUESTION } from '../support/doubles/index.ts';
import { startServices } from '../support/services.ts';
import { opener, SMALL } from './support.ts';

const { user, hold } = await startServices();
const { cwd, env } = user();
const { PATH, HOME, NODE_OPTIONS, ...settings } = env;
const open = opener(settings);
const FACT = 'Spring tides occur when the Sun and the Moon are in line with the Earth.';
const tides = join(cwd, 'tides.md');
writeFileSync(tides, `# Tides\n\n${FACT}\n`);
const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => expect.unreachable(),
    (error: ResearchError) => error,
  );

test("a run's whole life", async () => {
  const researcher = await open();
  const planned = await researcher.research({ ...SMALL, query: QUESTION, reviewPlan: true });
  expect(planned.status).toBe('needs-approval');
  const { runId } = planned;

  const heard: ResearchProgress[] = [];
  const result = await researcher.resume(
    runId.slice(0, 8),
    { outputDir: cwd },
    { onProgress: (each) => heard.push(each) },
  );
  expect(heard.at(-1)).toMatchObject({ runId, status: 'completed' });
  expect(readFileSync(result.files[0]!, 'utf8')).toContain(result.report.trim());
  const { quote, start, end, sourceId } = result.learnings[0]!;
  const page = await researcher.page(result.sources.find(({ id }) => id === sourceId)!.pageId!);
  expect(page.text.slice(start, end)).toBe(quote);

  expect(await researcher.get(runId)).toMatchObject({ status: 'completed', files: [] });
  expect(await researcher.list({ limit: 1 })).toMatchObject([{ runId }]);
  expect(await researcher.synthesize({ runIds: [runId], save: false })).toMatchObject({
    query: QUESTION,
    status: 'completed',
  });
  expect(await researcher.refresh(runId)).toMatchObject({ parentRunId: runId, files: [] });
  const { watchId } = await researcher.watch(runId, { every: '2h' });
  expect(await researcher.watches()).toMatchObject([{ watchId, every: '2h' }]);
  await researcher.unwatch(watchId);

  expect(await researcher.forget({ runIds: [runId] }, { confirm: () => false })).toMatchObject({ deleted: false });
  expect(await researcher.forget({ runIds: [runId] })).toMatchObject({ deleted: true });
  await expect(researcher.get(runId)).rejects.toMatchObject({ code: 'run-not-found' });
});

test("documents, a caller's own report, and a backup into a second researcher's database", async () => {
  const researcher = await open({ settings: { BACKEND: 'none' } });
  expect(await researcher.add({ sources: [tides] })).toMatchObject({ added: 1 });
  expect((await researcher.read({ sources: [tides] })).pages[0]?.text).toContain(FACT);

  const { runId, passages } = await researcher.findEvidence({ query: 'When do spring tides occur?', from: [tides] });
  expect((await researcher.readSource({ runId, source: 'tides.md' })).pageCount).toBe(1);
  const [id] = passages[0]!.text.match(/\[S\d+\](?= Spring)/)!;
  expect(await researcher.submitReport({ runId, markdown: `${FACT} ${id}`, save: false })).toMatchObject({
    status: 'completed',
    faults: [],
  });
  const audit = await researcher.verify({ markdown: `${FACT} [Tides](tides.md)`, folder: cwd });
  expect(audit.claims).toMatchObject([{ verdict: 'supported' }]);
  const questions = [{ prompt: 'When do spring tides occur?' }];
  expect((await researcher.evaluate({ questions, budget: 1, from: [tides] })).rows).toMatchObject([
    { status: 'completed' },
  ]);

  const { file } = await researcher.backup({ file: join(cwd, 'all.backup') });
  await expect(researcher.backup({ file })).rejects.toThrow('Give another name, or force to replace it.');
  const empty = await freshDatabase();
  const second = await open({ settings: { ...empty.env, BACKEND: 'none' } });
  await second.restore({ file });
  await researcher.close();
  expect((await second.recall({ query: 'spring tides' })).matches[0]?.text).toContain(FACT);
  await second.close();
  await empty.close();
});

test('a detached run waits for a worker', async () => {
  const researcher = await open({ settings: { DEEP_RESEARCH_QUEUE: 'detached' } });
  const { runId, status } = await researcher.ask({ query: 'Who makes the Petrel turbine?', detach: true, save: false });
  expect(status).toBe('queued');
  await researcher.work();
  expect((await researcher.wait(runId)).status).toBe('completed');
});

test("bad input is a typed error, in the command line's words with the library's names", async () => {
  const researcher = await open();
  const error = await failureOf(researcher.research({ query: QUESTION, maxAgeDays: -1 }));
  expect(error).toBeInstanceOf(ResearchError);
  expect(error).toMatchObject({ kind: 'usage', code: 'bad-usage', message: 'maxAgeDays must be at least 0, not -1.' });
  const refusals: [Promise<unknown>, string][] = [
    [researcher.research(QUESTION as any), 'The options must be an object'],
    [researcher.research({ query: QUESTION, maxCost: Number.NaN }), 'maxCost must be a number, not NaN.'],
    [researcher.research({ query: QUESTION, depth: 1n as any }), 'depth must be a number, not that bigint.'],
    [researcher.research({ query: QUESTION }, { onProgres() {} } as any), 'Unknown option "onProgres"'],
    [researcher.research({ query: QUESTION }, null as any), 'The options must be an object'],
    [researcher.add({ sources: [tides] }, null as any), 'The options must be an object'],
    [researcher.ask({ query: QUESTION }, new AbortController().signal as any), 'as { signal }'],
    [researcher.ask({ query: QUESTION, after: new Date() as any }), 'after must be text, not a Date object.'],
    [researcher.page(undefined as any), 'pageId is required.'],
    [researcher.verify({ markdown: FACT, folder: tides }), `There is no folder ${tides}.`],
    [researcher.add({ sources: ['file://docs/tides.md'] }), '"file://docs/tides.md" names no local file'],
    [researcher.backup({ file: 'file:///100%.backup' }), 'names no local file'],
    [open({ settings: { DEEP_RESEARCH_HOME: 'file://docs/store' } }), 'DEEP_RESEARCH_HOME (in settings): "file:'],
    [researcher.get(undefined as any), 'runId must be text'],
    [researcher.forget({}), 'with runIds, url, domain or olderThan.'],
    [researcher.verify({}), 'Give exactly one of file, markdown.'],
    [researcher.export({ markdown: '# A', output: 'a.txt' }), 'output must end in'],
    [open({ settings: { QUALITY_THRESHOLD: 2 } }), 'QUALITY_THRESHOLD (in settings) must be a number from 0 to 1'],
    [open({ settings: { GEMINI_KEY: 'a' } as any }), 'There is no setting "GEMINI_KEY"'],
    [open({ settings: { GEMINI_MODEL: {} as any } }), 'GEMINI_MODEL (in settings) must be text'],
    [openResearcher({ setting: {} } as any), 'Unknown option "setting"'],
  ];
  expect(await Promise.all(refusals.map(([call]) => failureOf(call)))).toMatchObject(
    refusals.map(([, words]) => ({ kind: 'usage', message: expect.stringContaining(words) })),
  );
});

test('nothing is deleted when confirm is misspelled or misplaced', async () => {
  const researcher = await open({ settings: { BACKEND: 'none' } });
  await researcher.add({ sources: [tides] });
  const refuse = () => false;
  for (const control of [{ confrim: refuse }, refuse, { confirm: false }]) {
    await expect(researcher.forget({ url: [tides] }, control as any)).rejects.toMatchObject({ code: 'bad-usage' });
  }
  expect((await researcher.forget({ url: [tides] }, { confirm: refuse })).pages).toHaveLength(1);
});

test('an error shows no key', async () => {
  const researcher = await open({ settings: { BRAVE_API_KEY: 'secret-1234' } });
  const { message, stack } = await failureOf(researcher.get('secret-1234'));
  expect(message).toContain('[redacted]');
  expect(stack).not.toContain('secret-1234');
});

test('a caller who gives up leaves no run going', async () => {
  const researcher = await open();
  const before = await researcher.list();
  const signal = AbortSignal.abort();
  await expect(researcher.ask({ query: 'Too late?' }, { signal })).rejects.toMatchObject({ code: 'cancelled' });
  expect(await researcher.list()).toEqual(before);

  hold();
  const mistake = new Error('mine');
  const onProgress = () => {
    throw mistake;
  };
  await expect(researcher.ask({ query: 'Do seals mind turbines?' }, { onProgress })).rejects.toBe(mistake);
  expect(await researcher.list({ limit: 1 })).toMatchObject([{ status: 'cancelled' }]);

  const stopAtSearch = () => {
    const stop = new AbortController();
    hold().reached.then(() => stop.abort());
    return { signal: stop.signal };
  };
  const questions = [{ prompt: 'Do fish mind turbines?' }];
  expect((await researcher.evaluate({ questions, budget: 1 }, stopAtSearch())).stopped?.code).toBe('cancelled');
  expect(await researcher.list({ limit: 1 })).toMatchObject([{ status: 'cancelled' }]);
  await expect(researcher.findEvidence({ query: 'Do birds mind?' }, stopAtSearch())).rejects.toMatchObject({
    code: 'cancelled',
  });
});

test('closing pauses the run in hand, and refuses later calls', async () => {
  const [researcher, other] = await Promise.all([open(), open()]);
  const search = hold();
  const onProgress = vi.fn();
  const running = failureOf(researcher.ask({ query: 'How deep is Skerry Sound?', save: false }, { onProgress }));
  await search.reached;
  await researcher.close();
  expect((await running).code).toBe('interrupted');
  await expect(researcher.list()).rejects.toMatchObject({ kind: 'usage', message: expect.stringContaining('closed') });
  search.release();
  const [{ runId }] = onProgress.mock.calls[0]!;
  expect((await other.get(runId)).status).toBe('paused');
  expect((await other.resume(runId)).status).toBe('completed');
});

test('the built library prints nothing, leaves the process as it was, and lets it end', async () => {
  const me = user({ GOOGLE_API_KEY: 'another', LOG_LEVEL: 'debug' });
  const program = `
    import assert from 'node:assert';
    const state = () => [{ ...process.env }, { ...console }, ['SIGINT', 'SIGTERM', 'uncaughtException', 'unhandledRejection'].map((name) => process.listenerCount(name))];
    const before = state();
    const { openResearcher } = await import(${JSON.stringify(packagePath('dist/index.js'))});
    const [researcher, refused] = [await openResearcher(), await openResearcher({ settings: { GEMINI_API_KEY: 'wrong' } })];
    const { runId } = await researcher.ask({ query: 'What did the Skerry Sound array cost?' });
    await researcher.export({ runId, output: 'report.pdf' });
    assert((await researcher.verify({ file: 'report.pdf' })).claims.length > 0);
    assert.equal((await refused.ask({ query: 'Who pays?' })).status, 'failed');
    const { signal } = new AbortController();
    await Promise.all(Array.from({ length: 12 }, () => researcher.wait(runId, { save: false }, { signal })));
    const stop = new AbortController();
    const cancelled = await researcher.ask({ query: 'Who gains?' }, { signal: stop.signal, onProgress: () => stop.abort() });
    assert.equal(cancelled.status, 'cancelled');
    await Promise.all([researcher.close(), refused[Symbol.asyncDispose]()]);
    assert.deepEqual(state(), before);`;
  const ended = await me.launch(process.execPath, ['--input-type=module', '--eval', program]).done;
  expect(ended).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(existsSync(join(me.cwd, 'research'))).toBe(true);
});
