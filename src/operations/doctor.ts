// Tries each thing that a run depends on, with the smallest call that proves it, and says what to fix.

import { mkdir, mkdtemp, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Database } from '../database/connect.ts';
import { reasonOf } from '../database/failures.ts';
import { createHeartbeats } from '../database/heartbeats.ts';
import type { Check, Diagnosis } from '../domain/diagnosis.ts';
import { ResearchError } from '../domain/errors.ts';
import type { Backend, WebSearchName } from '../domain/provider-names.ts';
import type { CallContext, LanguageModel, Logger, ModelRole, Wait } from '../domain/providers.ts';
import type { ResolvedRequest } from '../domain/request.ts';
import type { Providers } from '../providers/registry.ts';

interface Setup {
  home: string;
  /** The settings files that were read. */
  files: string[];
  queue: string;
  backend: Backend;
  search: ResolvedRequest['search'];
}

interface Tools {
  database(): Promise<Database>;
  /** The queue has tables and connections of its own, so it can fail where the database works. */
  tryQueue(database: Database): Promise<void>;
  providers: Providers;
  log: Logger;
}

type Finding = Omit<Check, 'name'>;

const DEADLINE_SECONDS = 20;

const ok = (message: string): Finding => ({ status: 'ok', message });
const warning = (message: string): Finding => ({ status: 'warning', message });

async function checkHome({ home, files }: Setup): Promise<Finding> {
  try {
    await mkdir(home, { recursive: true, mode: 0o700 });
    // Asking would not do: on Windows, `access` ignores who may write.
    await rmdir(await mkdtemp(join(home, 'doctor-')));
  } catch (error) {
    const message = `${home} cannot be written (${reasonOf(error)}). Set DEEP_RESEARCH_HOME to a folder of your own.`;
    return { status: 'failed', message };
  }
  return ok(`${home}. Settings come from ${['the environment', ...files].join(', then ')}.`);
}

async function checkDatabase({ queue }: Setup, tools: Tools): Promise<Finding> {
  const database = await tools.database();
  try {
    await tools.tryQueue(database);
  } catch (error) {
    const fix = 'Check that the user may create and use the schema deep_research_queue.';
    return {
      status: 'failed',
      message: `The database answers, but the queue does not open (${reasonOf(error)}). ${fix}`,
    };
  }
  const { rows } = await database.pool.query<{ version: string; size: string }>(
    `SELECT split_part(current_setting('server_version'), ' ', 1) AS version,
      pg_size_pretty(pg_database_size(current_database())) AS size`,
  );
  const workers = (await createHeartbeats(database).live(queue)).length;
  return ok(
    `PostgreSQL ${rows[0]?.version} (${database.embedded ? 'embedded' : 'DATABASE_URL'}), ${rows[0]?.size}, ` +
      `${database.hasPgvector ? 'with' : 'without'} pgvector. Workers on the queue "${queue}": ${workers}.`,
  );
}

async function checkModel(model: LanguageModel, role: ModelRole, context: CallContext): Promise<string> {
  const request = { system: 'This is a connection test.', prompt: 'Reply with OK.', maxOutputTokens: 256 };
  await model.generate({ ...request, role, effort: 'low' }, context);
  const unpriced = model.price(role, 1, 1) === null ? ', and has no known price (see DEEP_RESEARCH_PRICES)' : '';
  return `${model.names[role]} answers${unpriced}.`;
}

async function checkModels({ backend }: Setup, providers: Providers, context: CallContext): Promise<Finding> {
  const model = providers.model({ backend });
  if (!model) {
    return warning(
      'No model is set up, so reports are digests of quotes. Set GEMINI_API_KEY, or BACKEND and its key: see docs/providers.md.',
    );
  }
  const roles: ModelRole[] = model.names.fast === model.names.main ? ['main'] : ['main', 'fast'];
  const answers = await Promise.all(roles.map((role) => checkModel(model, role, context)));
  return ok(`${backend}: ${answers.join(' ')}`);
}

async function checkEmbeddings({ backend }: Setup, providers: Providers, context: CallContext): Promise<Finding> {
  const embedder = providers.embedder(backend);
  if (!embedder) return ok('None. Recall matches words only.');
  await embedder.embed(['connection test'], 'query', context);
  return ok(`${embedder.name} answers.`);
}

async function checkSearch(name: WebSearchName, providers: Providers, context: CallContext): Promise<Finding> {
  const query = { text: 'energy', limit: 1, mode: 'web' as const, filters: { allow: [], deny: [] } };
  const hits = await providers.search([name])?.search(query, context);
  if (hits?.length) return ok('It answers.');
  return warning('It answers, but found nothing for a common word. If you host it yourself, check its search engines.');
}

export async function diagnose(setup: Setup, tools: Tools): Promise<Diagnosis> {
  const { providers, log } = tools;
  async function check(
    name: string,
    attempt: (context: CallContext) => Promise<Finding>,
    onError: Check['status'] = 'failed',
  ): Promise<Check> {
    const deadline = Date.now() + DEADLINE_SECONDS * 1000;
    const held = new AbortController();
    const signal = AbortSignal.any([held.signal, AbortSignal.timeout(DEADLINE_SECONDS * 1000)]);
    // A service that asks for a wait has answered, so the network is not to blame.
    let lastWait: Wait | undefined;
    function waiting(wait: Wait): void {
      lastWait = wait;
      if (Date.parse(wait.until) > deadline) held.abort();
    }
    const warnings: string[] = [];
    try {
      const found = await attempt({
        signal,
        log,
        waiting,
        spend: () => {},
        warn: ({ message }) => void warnings.push(message),
      });
      return { name, ...(warnings.length > 0 ? warning([found.message, ...warnings].join(' ')) : found) };
    } catch (error) {
      const silence = lastWait
        ? `${lastWait.on} cannot be used just now: ${lastWait.reason}. Try again after ${lastWait.until}.`
        : `No answer in ${DEADLINE_SECONDS} s. Check its address, the network and HTTPS_PROXY.`;
      return {
        name,
        status: onError,
        message: signal.aborted && !(error instanceof ResearchError) ? silence : reasonOf(error),
      };
    }
  }

  const checks = await Promise.all([
    check('home', () => checkHome(setup)),
    check('database', () => checkDatabase(setup, tools)),
    check('model', (context) => checkModels(setup, providers, context)),
    // Without embeddings a run still works.
    check('embeddings', (context) => checkEmbeddings(setup, providers, context), 'warning'),
    ...setup.search
      .filter((name) => name !== 'knowledge')
      .map((name) => check(`search: ${name}`, (context) => checkSearch(name, providers, context))),
  ]);
  return { ok: checks.every(({ status }) => status !== 'failed'), checks };
}
