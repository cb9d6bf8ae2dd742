import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually, searchesAfter, useRuns } from './support.ts';

const { doubles, user, start, hold, rows, paidTwice, storedFindings } = await useRuns();
const DEEP = { depth: 2, breadth: 1, maxAgeDays: 0 };

test("a frozen worker's run is taken over, and the worker writes nothing once it wakes", async () => {
  const frozen = user().start('worker');
  const other = await start();
  const search = hold(searchesAfter(1));
  const { runId } = await other.submit(DEEP, { placement: 'shared' });
  await search.reached;
  frozen.child.kill('SIGSTOP');
  const found = await storedFindings(runId);
  doubles.script();
  await other.runs.work('shared');
  const result = await other.wait(runId);
  expect(result.status).toBe('completed');
  expect(paidTwice('search', 'model')).toEqual([]);
  const findings = await storedFindings(runId);
  expect(findings).toEqual(expect.arrayContaining(found));

  const stored = () => rows('select outcome, lease, updated_at from deep_research.runs');
  const before = await stored();
  search.release();
  frozen.child.kill('SIGCONT');
  await eventually(() => expect(frozen.output.stderr).toContain('Run stopped'));
  expect([await stored(), await storedFindings(runId)]).toEqual([before, findings]);
  frozen.child.kill('SIGTERM');
  expect((await frozen.done).code).toBe(0);
});

test('a process that is given its own job again, as after a suspension, goes on and counts all that it spent', async () => {
  const app = await start();
  const call = hold(({ service }) => service === 'model');
  const { runId } = await app.submit();
  await call.reached;
  const job = `${runId}.0`;
  await rows('update deep_research_queue.job set locked_until_ms = 0, lock_token = null where id = $1', [job]);
  await eventually(async () =>
    expect(
      await rows('select from deep_research_queue.job where id = $1 and attempts_started = 2', [job]),
    ).toHaveLength(1),
  );
  call.release();
  const { status, usage } = await app.wait(runId);
  expect([status, usage.modelCalls]).toEqual(['completed', doubles.served('model').length]);
  expect(await rows('select lease from deep_research.runs')).toEqual([{ lease: 1 }]);
});

test('a killed command shows as paused, and the same request continues it', async () => {
  const search = hold(searchesAfter(1));
  const query = 'Who makes the Petrel turbine?';
  const killed = user().start(query, '--depth', '2', '--breadth', '1', '--max-age-days', '0');
  await search.reached;
  killed.child.kill('SIGKILL');
  await killed.done;
  doubles.script();
  const [{ id }] = await rows('select id from deep_research.runs');
  await rows("update deep_research.workers set seen_at = now() - interval '11 seconds'");
  const app = await start();
  expect(await app.get(id)).toMatchObject({ status: 'paused', error: { code: 'interrupted' } });
  expect(await app.ask({ ...DEEP, query })).toMatchObject({ runId: id, status: 'completed' });
  expect(paidTwice('search', 'model')).toEqual([]);
});

test('every write is safe to repeat: a run ends the same when each kind of commit goes unacknowledged once', async () => {
  const app = await start();
  const send = pg.Client.prototype.query;
  const [lost, written] = [new Set<string>(), new WeakMap<object, string>()];
  const spy = vi.spyOn(pg.Client.prototype, 'query').mockImplementation(function (this: any, ...args: any[]) {
    const text: string = args[0].text ?? args[0];
    // What a transaction wrote is noted until its commit. Any other write is a commit of its own.
    if (text === 'begin') written.set(this, '');
    const isWrite = /\b(insert into|update|delete from) "deep_research"/i.test(text);
    if (isWrite && written.has(this)) written.set(this, written.get(this) + text.slice(0, 60));
    const commit = text === 'commit' ? written.get(this) : isWrite && !written.has(this) && text.slice(0, 120);
    if (text === 'commit' || text === 'rollback') written.delete(this);
    if (!commit || lost.has(commit)) return Reflect.apply(send, this, args);
    lost.add(commit);
    const done = typeof args.at(-1) === 'function' ? args.pop() : undefined;
    const reply = Reflect.apply(send, this, args).then(() => Promise.reject(new Error('Connection terminated')));
    return done ? void reply.catch(done) : reply;
  } as any);
  onTestFinished(() => spy.mockRestore());

  const { runId, status } = await app.ask({ ...DEEP, maxPages: 2 });
  const result = await app.ask(DEEP);
  expect([status, result.status, result.runId]).toEqual(['partial', 'completed', runId]);
  expect(lost.size).toBeGreaterThan(10);
  expect(paidTwice('search', 'scrape')).toEqual([]);
  const [modelCalls, searches] = [doubles.served('model').length, doubles.served('search').length];
  expect(result.usage).toMatchObject({ modelCalls, searches });
  expect(await rows('select crashes from deep_research.runs')).toEqual([{ crashes: 0 }]);
});

test.each([
  ['start', "deep_research_queue.job for each row when (new.state = 'active')"],
  ['end', "deep_research.runs for each row when (new.status = 'completed')"],
])('a disk too full for a run to %s ends the wait with the reason', async (_, where) => {
  const app = await start();
  await app.submit({ query: 'Makes the tables of the queue' }, { placement: 'shared' });
  const makeRoom = () => rows('drop function if exists refuse cascade');
  onTestFinished(async () => void (await makeRoom()));
  await rows(`create function refuse() returns trigger language plpgsql
                as $$ begin raise 'No space left on device' using errcode = 'disk_full'; end $$;
              create trigger full_disk before update on ${where} execute function public.refuse()`);
  const { runId } = await app.submit();
  await expect(app.wait(runId)).rejects.toMatchObject({ code: 'disk-full' });
  await makeRoom();
  await app.close();
  expect((await (await start()).resume(runId)).status).toBe('completed');
});
