import { lazy } from '../domain/lazy.ts';
import type { Runs } from '../domain/service.ts';
import type { RunsOptions } from './parts.ts';
import { resolveRequest } from './resolve.ts';

/** The database and its libraries are loaded on first use, and not at all for a request that is refused. */
export function createRuns(options: RunsOptions): Runs & { close(): Promise<void> } {
  const open = lazy(async () => {
    const [{ openRuns }, { vetOlderRuns }, database, knowledge] = await Promise.all([
      import('./open-runs.ts'),
      import('./store/vetting.ts'),
      options.database(),
      options.knowledgeFor('none'),
    ]);
    await vetOlderRuns(database);
    return openRuns(options, database, knowledge);
  });

  return {
    async submit(submission) {
      // Its options are not known without the run before it.
      if (submission.options.followUp) return (await open()).followUp(submission);
      const resolved = resolveRequest(submission, options);
      return (await open()).submit(submission, resolved);
    },
    guided: {
      find: async (...call) => (await open()).guided.find(...call),
      read: async (...call) => (await open()).guided.read(...call),
      submit: async (...call) => (await open()).guided.submit(...call),
    },
    refresh: async (...run) => (await open()).refresh(...run),
    resume: async (...run) => (await open()).resume(...run),
    wait: async (...run) => (await open()).wait(...run),
    get: async (...run) => (await open()).get(...run),
    progress: async (...run) => (await open()).progress(...run),
    list: async (...which) => (await open()).list(...which),
    cancel: async (...run) => (await open()).cancel(...run),
    forget: async (...run) => (await open()).forget(...run),
    watch: async (...how) => (await open()).watch(...how),
    watches: async (caller) => (await open()).watches(caller),
    unwatch: async (...which) => (await open()).unwatch(...which),
    work: async (...how) => (await open()).work(...how),
    close: async () => (await open.ifMade())?.close(),
  };
}
