// Turns a caller's options into the request that a run stores. It needs no database, so a refusal comes at once.

import { resolve } from 'node:path';
import { usageError } from '../domain/errors.ts';
import { isUrl } from '../domain/filters.ts';
import { isCustom } from '../domain/provider-names.ts';
import type { LanguageModel } from '../domain/providers.ts';
import type { RequestOptions, ResolvedRequest, Task } from '../domain/request.ts';
import type { Submission } from '../domain/service.ts';
import { underCeilings } from './budgets.ts';
import type { Policy, RunsOptions } from './parts.ts';

type Resolver = Pick<RunsOptions, 'policy' | 'providers'>;
type ModelChoice = Pick<RequestOptions, 'backend' | 'model' | 'maxCost'>;

const MOST_CHARACTERS = { existingLearnings: 100_000, answers: 20_000, notes: 1_000_000, from: 200_000 };
export const MOST_ATTACHMENTS = 1000;

export interface Resolved {
  request: ResolvedRequest;
  /** The models that it will use, which the request names only when the caller chose one. */
  models: string[];
}

export const webSearchesOf = ({ search }: ResolvedRequest): Exclude<ResolvedRequest['search'][number], 'knowledge'>[] =>
  search.filter((name) => name !== 'knowledge');

function refuseUnlisted(names: string[], { allowedModels }: Policy): void {
  const refused = allowedModels.length > 0 && names.find((name) => !allowedModels.includes(name));
  if (!refused) return;
  throw usageError(
    `The model "${refused}" is not in DEEP_RESEARCH_ALLOWED_MODELS. Choose one of ${allowedModels.join(', ')}.`,
    'model-not-allowed',
  );
}

export function refuseUnpriced(name: string, options: Pick<RequestOptions, 'maxCost'>, { ceilings }: Policy): void {
  if (options.maxCost === undefined && ceilings.maxCost === undefined) return;
  const limit = options.maxCost === undefined ? 'DEEP_RESEARCH_MAX_COST' : 'maxCost (--max-cost)';
  throw usageError(
    `${limit} cannot be kept, because ${name} has no known price. Give its price in DEEP_RESEARCH_PRICES, ` +
      'choose another model, or limit tokens instead.',
    'unpriced-model',
  );
}

/** The model for a call. The operator's own default is always allowed; a caller's choice must be on the list. */
export function chooseModel(
  choice: Pick<RequestOptions, 'backend' | 'model'>,
  { policy, providers }: Resolver,
): LanguageModel | null {
  const backend = choice.backend ?? policy.backend;
  if (backend === 'none' && choice.model) {
    throw usageError(
      `The model "${choice.model}" needs a back end. Set a key such as GEMINI_API_KEY, or name a backend.`,
    );
  }
  const model = providers.model({ backend, model: choice.model });
  if (model && (choice.model || backend !== policy.backend)) refuseUnlisted([model.names.main], policy);
  return model;
}

/** Throws for a model that the operator does not allow, or whose cost cannot be held to a limit. */
export function modelsFor(task: Task, options: ModelChoice, resolver: Resolver): string[] {
  if (task.kind === 'hosted') {
    const hosted = resolver.providers.hosted(task.provider, options.model);
    refuseUnlisted([options.model ?? task.provider], resolver.policy);
    if (hosted.price(1, 1) === null) refuseUnpriced(`a hosted answer from ${task.provider}`, options, resolver.policy);
    return [hosted.name];
  }
  const model = chooseModel(options, resolver);
  if (!model) return [];
  for (const role of ['main', 'fast'] as const) {
    if (model.price(role, 1, 1) === null) refuseUnpriced(`the model "${model.names[role]}"`, options, resolver.policy);
  }
  return [model.names.main, model.names.fast];
}

/** Throws unless this process has the run's custom model and search. Tried without them, it would lose its ending. */
export function refuseMissingCustom(
  { task, request }: { task: Task; request: ResolvedRequest },
  { providers }: Resolver,
): void {
  // Neither kind of run uses the model that it was stored with.
  if (isCustom(request.backend) && task.kind !== 'hosted' && task.kind !== 'guided') providers.model(request);
  providers.search(request.search.filter(isCustom));
}

function searchesFor(task: Task, options: RequestOptions, { policy, providers }: Resolver): ResolvedRequest['search'] {
  if (task.kind === 'synthesize' || task.kind === 'hosted') return [];
  if (task.kind === 'refresh') return options.search ?? [];
  if (options.followUp && options.search?.length === 0) return [];
  const chosen = options.search?.length ? options.search : undefined;
  if (!chosen && options.from.length + options.attachments.length > 0) return [];
  return [...new Set(providers.searchesFor({ ...options, search: chosen ?? policy.search }))];
}

function refuseWithoutModel(
  task: Task,
  { schema, rows, columns, from, attachments }: RequestOptions,
  models: string[],
): void {
  if (schema && task.kind === 'hosted')
    throw usageError('schema cannot be filled by a hosted answer. Leave out one of them.');
  if (models.length > 0 || task.kind === 'refresh') return;
  const getOne = 'Set a key such as GEMINI_API_KEY';
  if (schema) throw usageError(`schema needs a model to fill it. ${getOne}, or name a backend.`, 'needs-model');
  if (columns && !rows && from.length + attachments.length === 0) {
    throw usageError(`Finding a table's rows needs a model. ${getOne}, or give rows or documents.`, 'needs-model');
  }
}

function refuseRemoteInputs({ from, attachments, outputDir }: RequestOptions): void {
  refuseLongList('from', from);
  if (attachments.length > MOST_ATTACHMENTS) {
    throw usageError(`This server takes at most ${MOST_ATTACHMENTS} attachments in a request. Send fewer.`);
  }
  const path = from.find((source) => !isUrl(source));
  if (path !== undefined) {
    throw usageError(
      `from can hold only http(s) URLs on this server, and "${path}" is not one. Send the document in attachments.`,
      'remote-file',
    );
  }
  if (outputDir) throw usageError('outputDir cannot be used on this server. Export the report instead.', 'remote-file');
}

/** Such lists go into prompts, and into every reply about their run. */
export function refuseLongList(name: keyof typeof MOST_CHARACTERS, texts: string[] = []): void {
  const [length, limit] = [texts.join('\n').length, MOST_CHARACTERS[name]];
  if (length <= limit) return;
  throw usageError(
    `${name} must have at most ${limit.toLocaleString('en')} characters in all, but has ${length.toLocaleString('en')}. Give long texts as documents.`,
  );
}

export function resolveRequest({ task, options, caller }: Submission, resolver: Resolver): Resolved {
  refuseLongList('existingLearnings', options.existingLearnings);
  refuseLongList('answers', options.answers);
  if (task.kind === 'synthesize') refuseLongList('notes', task.notes);
  if (caller.remote) refuseRemoteInputs(options);
  if (task.kind === 'synthesize' && task.runIds.length + options.from.length + options.attachments.length === 0) {
    throw usageError('There is nothing to synthesize. Name earlier runs, or give notes together with their sources.');
  }
  const request: ResolvedRequest = {
    ...options,
    backend: options.backend ?? resolver.policy.backend,
    search: searchesFor(task, options, resolver),
    // Absolute, so that a refresh finds the files from any folder.
    from: [
      ...new Set(
        options.from.map((source) => (isUrl(source) || source.startsWith('file:') ? source : resolve(source))),
      ),
    ],
    attachments: options.attachments.map(({ name }) => ({ name })),
  };
  const models = modelsFor(task, options, resolver);
  refuseWithoutModel(task, options, models);
  // Throws when a provider's key or address is missing.
  resolver.providers.search(webSearchesOf(request));
  return { request: underCeilings(request, resolver.policy.ceilings), models };
}
