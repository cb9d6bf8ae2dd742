// All that the faces can do, wired to its parts. Each use case is loaded when called, so a command pays only for its own.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JudgeVerdict } from './checks/judge.ts';
import { createLogs, type Logs } from './config/logs.ts';
import { createRedactor, scrubWith } from './config/redact.ts';
import { createResources } from './config/resources.ts';
import type { Settings } from './config/settings.ts';
import type { Database } from './database/connect.ts';
import { reasonOf } from './database/failures.ts';
import type { Audit, AuditRequest } from './domain/audit.ts';
import type { Notice } from './domain/errors.ts';
import { lazy } from './domain/lazy.ts';
import type { CallContext } from './domain/providers.ts';
import type { Format } from './domain/request.ts';
import type { ResearchResult } from './domain/result.ts';
import type { Caller, Library, Runs } from './domain/service.ts';
import type { backup } from './knowledge/backup/backup.ts';
import type { restore } from './knowledge/backup/restore.ts';
import type { forget } from './knowledge/forget.ts';
import type { Diagnosis } from './operations/doctor.ts';
import type { addDocuments, ReadPage } from './operations/documents.ts';
import type { Evaluation, EvaluationRequest } from './operations/evaluate.ts';
import { keptAnswers } from './operations/kept-answers.ts';
import type { Auditor } from './operations/verify.ts';
import { chooseModel } from './runs/resolve.ts';
import { createRuns } from './runs/runs.ts';

/** A database that does not answer must not keep a stopping process alive. Its runs are then taken over. */
const CLOSE_MS = 2500;

type WithDatabase<Use> = Use extends (database: Database, ...rest: infer Rest) => infer Result
  ? (...rest: Rest) => Result
  : never;
type Warned<Result> = Promise<Awaited<Result> & { warnings: Notice[] }>;

export interface App extends Pick<Logs, 'log' | 'onLog'> {
  settings: Settings;
  runs: Runs;
  library: Library;
  add(request: Parameters<typeof addDocuments>[0] & { signal?: AbortSignal }): Warned<ReturnType<typeof addDocuments>>;
  read(sources: string[], signal?: AbortSignal): Warned<{ pages: ReadPage[] }>;
  verify(request: AuditRequest, caller: Caller): Promise<Audit>;
  evaluate(request: EvaluationRequest): Promise<Evaluation>;
  /** The result with its files, or with a warning for each that could not be saved. */
  saveReport(result: ResearchResult, options: { outputDir: string; formats: Format[] }): Promise<ResearchResult>;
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

export async function createApp(settings: Settings, { face }: { face: 'cli' | 'mcp' | 'http' }): Promise<App> {
  const { home, logLevel } = settings;
  const redact = createRedactor(settings.secrets);
  const scrub = scrubWith(redact);
  // A command's stderr belongs to its live progress, unless the user asks for detail.
  const toStderr = face !== 'cli' || logLevel === 'debug' || logLevel === 'trace';
  const logs = createLogs({ home, logLevel, toStderr, redact });
  const { log, logFor, onLog } = logs;

  const resources = createResources(settings, log, scrub);
  const { policy, providers, database, knowledgeFor, reader, popularity } = resources;
  const { backend } = policy;
  const runs = createRuns({ ...resources, log, logFor, scrub });
  const library = lazy(async () =>
    (await import('./operations/library.ts')).createLibrary(await knowledgeFor(backend), log),
  );

  async function audit(request: AuditRequest, model: Auditor['model']): Promise<Audit> {
    const rulings = keptAnswers<JudgeVerdict>(join(home, 'rulings'));
    // A report that cites only files is audited without the database.
    const knowledge: Auditor['knowledge'] = {
      findPage: async (...which) => (await knowledgeFor('none')).findPage(...which),
      savePages: async (...pages) => (await knowledgeFor('none')).savePages(...pages),
    };
    return scrub(
      await (await import('./operations/verify.ts')).auditReport(request, { model, rulings, reader, knowledge, log }),
    );
  }

  /** For work outside any run: its warnings come back with its result. */
  async function withWarnings<Result>(
    signal: AbortSignal | undefined,
    work: (context: CallContext) => Promise<Result>,
  ): Warned<Result> {
    const warnings: Notice[] = [];
    const result = await work({
      signal: signal ?? new AbortController().signal,
      log,
      spend: (entry) => log.info({ spend: entry }, 'Spent outside a run'),
      warn: ({ code, message }) => void warnings.push(scrub({ code, message })),
    });
    return { ...result, warnings };
  }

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
      withWarnings(signal, async (context) => {
        const { addDocuments } = await import('./operations/documents.ts');
        const model = providers.model({ backend });
        return addDocuments(request, { model, knowledge: await knowledgeFor(backend), reader, context });
      }),
    read: (sources, signal) =>
      withWarnings(signal, async (context) => {
        const { readDocuments } = await import('./operations/documents.ts');
        return { pages: await readDocuments(sources, { model: providers.model({ backend }), reader, context }) };
      }),
    verify: async (request, { remote }) =>
      audit({ ...request, folder: remote ? undefined : request.folder }, chooseModel(request, resources)),
    async evaluate(request) {
      const { evaluate } = await import('./operations/evaluate.ts');
      return scrub(
        await evaluate(request, {
          runs,
          log,
          model: chooseModel(request.options, resources),
          audit: (markdown, model) => audit({ markdown, signal: request.signal }, model),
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
    restore: async (file) => (await import('./knowledge/backup/restore.ts')).restore(await database(), file),
    async doctor() {
      const { diagnose } = await import('./operations/doctor.ts');
      return scrub(await diagnose({ ...settings, backend }, { database, providers, log }));
    },
    async health() {
      await (await database()).pool.query('SELECT 1');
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
