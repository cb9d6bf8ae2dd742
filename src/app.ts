// All that the faces can do, wired to its parts. Each use case is loaded when called, so a command pays only for its own.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { asideFor } from './aside.ts';
import { createLogs, type Logs } from './config/logs.ts';
import { createRedactor, scrubWith } from './config/redact.ts';
import { createResources } from './config/resources.ts';
import type { Settings } from './config/settings.ts';
import type { Database } from './database/connect.ts';
import { reasonOf } from './database/failures.ts';
import type { Audit, AuditRequest } from './domain/audit.ts';
import type { Diagnosis } from './domain/diagnosis.ts';
import type { Warned } from './domain/errors.ts';
import type { Evaluation } from './domain/evaluation.ts';
import { lazy } from './domain/lazy.ts';
import type { ReadPage } from './domain/pages.ts';
import type { CallContext, LanguageModel } from './domain/providers.ts';
import type { Format } from './domain/request.ts';
import type { ResearchResult } from './domain/result.ts';
import { type Caller, type Library, LOCAL_CALLER, type Runs } from './domain/service.ts';
import { announceWait } from './domain/waits.ts';
import type { backup } from './knowledge/backup/backup.ts';
import type { restore } from './knowledge/backup/restore.ts';
import type { forget } from './knowledge/forget.ts';
import { keepingSecretsOf } from './knowledge/secret-urls.ts';
import type { addDocuments } from './operations/documents.ts';
import type { EvaluationRequest } from './operations/evaluate.ts';
import { keptAnswers } from './operations/kept-answers.ts';
import { refuseAwkwardMarkdown } from './operations/markdown-limits.ts';
import type { Auditor, KeptRuling } from './operations/verify.ts';
import type { Meter } from './runs/meter.ts';
import { chooseModel } from './runs/resolve.ts';
import { createRuns } from './runs/runs.ts';

/** A database that does not answer must not keep a stopping process alive. Its runs are then taken over. */
const CLOSE_MS = 2500;

type WithDatabase<Use> = Use extends (database: Database, ...rest: infer Rest) => infer Result
  ? (...rest: Rest) => Result
  : never;

export interface App extends Pick<Logs, 'log' | 'onLog'> {
  settings: Settings;
  runs: Runs;
  library: Library;
  add(request: Parameters<typeof addDocuments>[0] & { signal?: AbortSignal }): Warned<ReturnType<typeof addDocuments>>;
  read(sources: string[], signal?: AbortSignal): Warned<{ pages: ReadPage[] }>;
  verify(request: AuditRequest, caller: Caller): Promise<Audit>;
  evaluate(request: EvaluationRequest): Promise<Evaluation>;
  /** The result with its files, or with a warning for each that could not be saved. */
  saveReport<Result extends ResearchResult>(
    result: Result,
    options: { outputDir: string; formats: Format[] },
  ): Promise<Result>;
  forget: WithDatabase<typeof forget>;
  backup: WithDatabase<typeof backup>;
  restore: WithDatabase<typeof restore>;
  doctor(): Promise<Diagnosis>;
  /** Throws when the database does not answer. */
  health(): Promise<void>;
  /** Hides keys and passwords. Pass an error's message through this before showing it. */
  redact(text: string): string;
  /** Hands back the runs in hand, then lets go of everything. */
  close(): Promise<void>;
}

export async function createApp(
  settings: Settings,
  { face }: { face: 'cli' | 'mcp' | 'http' | 'library' },
): Promise<App> {
  const { home, logLevel } = settings;
  const redact = createRedactor(settings.secrets);
  const scrub = scrubWith(redact);
  // A command's stderr belongs to its live progress, unless the user asks for detail. A program's is its own.
  const toStderr = face === 'cli' ? logLevel === 'debug' || logLevel === 'trace' : face !== 'library';
  const logs = createLogs({ home, logLevel, toStderr, redact });
  const { log, logFor, onLog } = logs;

  const resources = createResources(settings, log, scrub);
  const { policy, providers, database, knowledgeFor, reader, popularity } = resources;
  const { backend } = policy;
  const runs = createRuns({
    ...resources,
    log,
    logFor,
    scrub,
    parseDraft: (caller, ...text) => asideFor(caller)('parseDraft', ...text),
  });
  const library = lazy(async () =>
    (await import('./operations/library.ts')).createLibrary(
      await knowledgeFor(backend),
      async (caller) => (await openMeter(caller)).context,
    ),
  );

  /** Work outside a run has no budgets of its own, so the operator's ceilings are its limits. */
  const openMeter = async (caller: Caller, signal?: AbortSignal): Promise<Meter> =>
    (await import('./runs/meter.ts')).createMeter({}, { policy, log, scrub }, { caller, signal });

  async function audit(request: AuditRequest, chosen: Auditor['model'], caller: Caller): Promise<Audit> {
    refuseAwkwardMarkdown(request.markdown);
    const meter = await openMeter(caller);
    const model = meter.model(chosen);
    const read: typeof reader.read = (url, options, context) =>
      reader.read(url, options, { ...context, waiting: meter.context.waiting });
    const rulings = keptAnswers<KeptRuling>(join(home, 'rulings'));
    // A report that cites only files is audited without the database.
    const knowledge = keepingSecretsOf<Auditor['knowledge']>(caller.owner, {
      findPage: async (...which) => (await knowledgeFor('none')).findPage(...which),
      savePages: async (...pages) => (await knowledgeFor('none')).savePages(...pages),
    });
    const ownCopies: Auditor['ownCopies'] = async (cited) =>
      (await import('./knowledge/own-copies.ts')).findOwnCopies((await database()).db, caller.owner, cited);
    const auditor = {
      model,
      rulings,
      reader: { read },
      knowledge,
      ownCopies,
      aside: asideFor(caller) as Auditor['aside'],
      log,
    };
    return scrub(await (await import('./operations/verify.ts')).auditReport(request, auditor));
  }

  /** For work outside any run: its warnings come back with its result. */
  async function metered<Result>(
    { caller, signal }: { caller: Caller; signal?: AbortSignal },
    work: (tools: { model: LanguageModel | null; context: CallContext }) => Promise<Result>,
  ): Warned<Result> {
    const { model, context, warnings } = await openMeter(caller, signal);
    return { ...(await work({ model: model(providers.model({ backend })), context })), warnings };
  }

  /** A ceiling holds for each question of an evaluation, not for all of them together. */
  const meteredCallByCall = (model: LanguageModel | null): LanguageModel | null =>
    model && {
      ...model,
      generate: async (...call) => ((await openMeter(LOCAL_CALLER)).model(model) ?? model).generate(...call),
    };

  /** An evaluation shows no progress of its runs, so their waits count as its own. */
  const waitAloud: Runs['wait'] = (runId, caller, options) =>
    runs.wait(runId, caller, {
      ...options,
      onProgress({ waits }) {
        for (const wait of waits) announceWait(caller, wait);
      },
    });

  async function release(): Promise<void> {
    await runs.close().finally(async () => {
      (await popularity.ifMade())?.close();
      await (await database.ifMade())?.close();
    });
  }

  return {
    settings,
    log,
    onLog,
    redact,
    runs,
    library: {
      recall: async (...query) => scrub(await (await library()).recall(...query)),
      page: async (...which) => (await library()).page(...which),
    },
    add: ({ signal, ...request }) =>
      metered({ caller: request.caller, signal }, async (tools) => {
        const { addDocuments } = await import('./operations/documents.ts');
        const knowledge = keepingSecretsOf(request.caller.owner, await knowledgeFor(backend));
        return addDocuments(request, { ...tools, knowledge, reader });
      }),
    read: (sources, signal) =>
      metered({ caller: LOCAL_CALLER, signal }, async (tools) => {
        const { readDocuments } = await import('./operations/documents.ts');
        return { pages: await readDocuments(sources, { ...tools, reader }) };
      }),
    verify: async (request, caller) =>
      audit(
        { ...request, folder: caller.remote ? undefined : request.folder },
        chooseModel(request, resources),
        caller,
      ),
    async evaluate(request) {
      const { evaluate } = await import('./operations/evaluate.ts');
      return scrub(
        await evaluate(request, {
          runs: { ...runs, wait: waitAloud },
          log,
          model: meteredCallByCall(chooseModel(request.options, resources)),
          audit: (markdown, model) => audit({ markdown, signal: request.signal }, model, LOCAL_CALLER),
          folder: join(home, 'grades'),
        }),
      );
    },
    async saveReport(result, options) {
      const { files, warnings } = await (await import('./report/save.ts')).saveReport(result, options);
      return { ...result, files, warnings: [...result.warnings, ...warnings] };
    },
    forget: async (...what) => (await import('./knowledge/forget.ts')).forget(await database(), ...what),
    backup: async (...where) => (await import('./knowledge/backup/backup.ts')).backup(await database(), ...where),
    async restore(file) {
      const restored = await (await import('./knowledge/backup/restore.ts')).restore(await database(), file);
      await (await import('./runs/store/vetting.ts')).vetOlderRuns(await database());
      return restored;
    },
    async doctor() {
      const { diagnose } = await import('./operations/doctor.ts');
      // Emptying a queue that nobody uses opens it as a run would, and leaves nothing behind.
      const tryQueue = async (opened: Database): Promise<void> =>
        (await import('./runs/queue.ts')).createJobs(opened, log, () => {}).obliterate(`${settings.queue}.doctor`);
      return scrub(await diagnose({ ...settings, backend }, { database, tryQueue, providers, log }));
    },
    async health() {
      await (await database()).checkHealth();
    },
    close: lazy(async () => {
      const late = sleep(CLOSE_MS, undefined, { ref: false }).then(() => Promise.reject(new Error('it took too long')));
      await Promise.race([release(), late]).catch((error) =>
        log.warn({ reason: reasonOf(error) }, 'Could not stop cleanly'),
      );
      await logs.close();
    }),
  };
}
