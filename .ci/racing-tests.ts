// The only tests that CI tries twice. Each races real processes against a lock's or a lease's time limit, which a
// starved machine can lose. The report shows a second try. Any other failure is a fault: mend it, do not list it.
import { beforeAll, type RunnerTask } from 'vitest';

/** The starts of the tests' names, by file. */
const RACING: Record<string, string[]> = {
  'test/database/host.test.ts': [
    'eight processes that start at once',
    'no acknowledged row is lost to kills',
    'a frozen host keeps its lock',
    'a long, non-ASCII home works after a killed first start',
  ],
  'test/runs/crashes.test.ts': ["a frozen worker's run is taken over", 'a killed command shows as paused'],
  'test/runs/embedded.test.ts': ['a run goes on by itself when the host is killed'],
  'test/runs/workers.test.ts': ['a worker that stops hands its run to another', 'cancelling from another process'],
};

const testsIn = (task: RunnerTask): RunnerTask[] => (task.type === 'suite' ? task.tasks.flatMap(testsIn) : [task]);

// biome-ignore lint/correctness/noEmptyPattern: Vitest reads the fixtures that a hook wants from this pattern
beforeAll(({}, file) => {
  for (const start of RACING[file.name] ?? []) {
    const named = testsIn(file).filter(({ name }) => name.startsWith(start));
    if (named.length === 0) throw new Error(`No test starts with "${start}" any more. Update .ci/racing-tests.ts.`);
    for (const test of named) test.retry = 1;
  }
});
