// What a follow-up keeps of the run before it, where its own request says nothing else.
import { isUrl } from '../domain/filters.ts';
import type { RequestOptions, ResolvedRequest } from '../domain/request.ts';
import type { StoredRun } from './store/reads.ts';

/** A run on documents alone stays off the web. One that had no sources of its own leaves the choice to the settings. */
function searchAfter({ task, request, private: isPrivate }: StoredRun): RequestOptions['search'] {
  const hadSources = request.search.length + request.from.length + request.attachments.length > 0;
  return hadSources || (isPrivate && task.kind !== 'hosted') ? request.search : undefined;
}

export function followUpOptions(given: RequestOptions, parent: StoredRun): RequestOptions {
  const { request } = parent;
  const { recency, after, before } = (given.recency ?? given.after ?? given.before) ? given : request;
  // Private text goes to no model but the one that its owner chose for it.
  const keepsModel = parent.private && parent.task.kind !== 'hosted' && !given.backend;
  return {
    ...given,
    ...{ followUp: parent.id, recency, after, before },
    ...(keepsModel && { backend: request.backend, model: given.model ?? request.model }),
    search: given.search ?? searchAfter(parent),
    from: [...request.from.filter(isUrl), ...given.from],
    mode: given.mode === 'web' ? request.mode : given.mode,
    domains: given.domains.length > 0 ? given.domains : request.domains,
    language: given.language ?? request.language,
    goal: given.goal ?? request.goal,
    systemPrompt: given.systemPrompt ?? request.systemPrompt,
  };
}

/** The request names the documents that it keeps, so that it can be refreshed and followed up in its turn. */
export function withDocumentsOf({ request: earlier }: StoredRun, request: ResolvedRequest): ResolvedRequest {
  const names = new Set([...earlier.attachments, ...request.attachments].map(({ name }) => name));
  return {
    ...request,
    from: [...new Set([...earlier.from, ...request.from])],
    attachments: [...names].map((name) => ({ name })),
  };
}
