// What a run needs from its submitter's side: documents are stored now, so that workers need no shared disk.
import { existsSync } from 'node:fs';
import { usageError } from '../domain/errors.ts';
import { isUrl } from '../domain/filters.ts';
import { hashOf } from '../domain/hash.ts';
import { readsOwnMaterial, visibilityOf } from '../domain/privacy.ts';
import type { CallContext } from '../domain/providers.ts';
import { type Attachment, isQuick, type RequestOptions, type ResolvedRequest, type Task } from '../domain/request.ts';
import { isWaiting } from '../domain/result.ts';
import type { Caller, Submission } from '../domain/service.ts';
import { refuseTooManyDocuments } from '../domain/table.ts';
import type { Spend } from '../domain/usage.ts';
import { createMeter } from './meter.ts';
import type { Parts } from './parts.ts';
import { requestFor } from './results.ts';
import { isActive, onlyRun } from './standing.ts';
import type { StoredRun } from './store/reads.ts';
import type { NewRun } from './store/states.ts';

export interface Inputs extends Pick<NewRun, 'task' | 'documentIds' | 'images' | 'warnings' | 'private'> {
  /** It reads what its owner alone has stored, so the same request from another user is another request. */
  ownMaterial: boolean;
  /** Equal when the documents, images and earlier runs are. */
  content: string[];
  /** On transcribing images. */
  spends: Spend[];
}

type Document = { id: number; hash: string; url: string };

export function refuseUnfinished(run: StoredRun, step: string): void {
  if (!isActive(run) && !isWaiting(run.status)) return;
  throw usageError(`Run ${run.id} has not finished (it is ${run.status}). Let it finish, then ${step}.`);
}

function refuseAsSource(run: StoredRun, use: string): void {
  if (run.task.kind === 'hosted') {
    throw usageError(`Run ${run.id} is a provider's own answer, with no stored evidence to ${use}. Ask again instead.`);
  }
  refuseUnfinished(run, `${use} it`);
}

/** The options of a run's refresh. Its files are found again when it is submitted. */
export function refreshOptions(run: StoredRun, caller: Caller): RequestOptions {
  refuseAsSource(run, 'refresh');
  const request = requestFor(run, caller);
  return {
    ...request,
    from: request.from.filter(isUrl),
    attachments: [],
    outputDir: undefined,
    clarify: false,
    reviewPlan: undefined,
    maxAgeDays: 0,
  };
}

async function earlierRuns(task: Task, caller: Caller, { reads }: Parts): Promise<StoredRun[]> {
  const ids = task.kind === 'synthesize' ? task.runIds : task.kind === 'refresh' ? [task.runId] : [];
  const found = await Promise.all(ids.map(async (id) => onlyRun(id, await reads.whole(id, caller.owner))));
  for (const run of found) refuseAsSource(run, task.kind);
  return [...new Map(found.map((run) => [run.id, run])).values()];
}

/** A local caller's files are read from disk again. Attachments, which are on no disk, stay as they were. */
async function documentsOfRefresh(
  old: StoredRun,
  caller: Caller,
  warn: CallContext['warn'],
  { knowledge }: Parts,
): Promise<{ paths: string[]; kept: Document[] }> {
  const paths = caller.remote ? [] : old.request.from.filter((source) => !isUrl(source));
  const gone = paths.filter((path) => !existsSync(path.startsWith('file:') ? new URL(path) : path));
  for (const path of gone) warn({ code: 'file-gone', message: `${path} no longer exists, so it was not read again.` });
  const pages = old.request.attachments.length > 0 ? await knowledge.getPages(old.documentIds) : [];
  return {
    paths: paths.filter((path) => !gone.includes(path)),
    kept: pages.filter(({ url }) => !url.startsWith('file:')),
  };
}

/** The old run's files that were not read again though they may still exist: a remote caller's, and damaged ones. */
async function unreadFiles(
  old: StoredRun,
  read: Document[],
  caller: Caller,
  { knowledge }: Parts,
): Promise<Document[]> {
  const [ids, urls] = [new Set(read.map(({ id }) => id)), new Set(read.map(({ url }) => url))];
  const missed = await knowledge.getPages(old.documentIds.filter((id) => !ids.has(id)));
  return missed.filter(
    ({ url }) => url.startsWith('file:') && !urls.has(url) && (caller.remote || existsSync(new URL(url))),
  );
}

/** Citations must tell two attachments apart, so a second `notes.md` becomes `notes (2).md`. */
function namedApart(attachments: Attachment[]): Attachment[] {
  const contents = new Map<string, string>();
  for (const { name, base64 } of attachments) {
    let free = name;
    for (let copy = 2; (contents.get(free) ?? base64) !== base64; copy++)
      free = name.replace(/(\.\w+)?$/, ` (${copy})$1`);
    contents.set(free, base64);
  }
  return [...contents].map(([name, base64]) => ({ name, base64 }));
}

/** A follow-up keeps the documents as they were stored, apart from those that it was given anew. */
async function documentIdsKept({ documentIds }: StoredRun, given: Document[], { knowledge }: Parts): Promise<number[]> {
  if (given.length === 0) return documentIds;
  const urls = new Set(given.map(({ url }) => url));
  return (await knowledge.getPages(documentIds)).flatMap(({ id, url }) => (urls.has(url) ? [] : id));
}

export async function gatherInputs(
  submission: Submission,
  request: ResolvedRequest,
  parts: Parts,
  followed?: StoredRun,
): Promise<Inputs> {
  const { task, options, caller, signal } = submission;
  const meter = createMeter(request, parts, { caller, signal });
  const { context, spends, warnings } = meter;

  const earlier = followed ? [followed] : await earlierRuns(task, caller, parts);
  const [old] = task.kind === 'refresh' ? earlier : [];
  const { paths, kept } = old
    ? await documentsOfRefresh(old, caller, context.warn, parts)
    : { paths: request.from.filter((source) => !isUrl(source)), kept: [] };

  const hosted = task.kind === 'hosted';
  const { pages, images } =
    paths.length + options.attachments.length === 0
      ? { pages: [], images: [] }
      : await (await import('../operations/documents.ts')).storeInputs(
          {
            from: paths,
            attachments: namedApart(options.attachments),
            caller,
            keepImages: hosted,
            onCount: submission.onStoring,
          },
          { knowledge: parts.knowledge, model: hosted ? null : meter.model(parts.providers.model(request)), context },
        );

  const unread = old ? await unreadFiles(old, pages, caller, parts) : [];
  const documents: Document[] = [...kept, ...unread, ...pages];
  if (task.kind !== 'refresh') refuseTooManyDocuments(request, documents.length + request.from.filter(isUrl).length);
  const particulars = {
    ...(task.kind === 'synthesize' && { runIds: earlier.map(({ id }) => id) }),
    ...(old && isQuick(old.task) && { quick: true }),
    ...(unread.length > 0 && { unreadIds: unread.map(({ id }) => id) }),
  };
  return {
    task: parts.scrub({ ...task, ...particulars }),
    documentIds: [...(followed ? await documentIdsKept(followed, pages, parts) : []), ...documents.map(({ id }) => id)],
    images,
    warnings,
    spends,
    private: visibilityOf(task, request, earlier) === 'private',
    ownMaterial: readsOwnMaterial(task, request) || earlier.some((run) => run.private),
    content: [
      ...documents.map(({ url, hash }) => `${url} ${hash}`),
      ...images.map(hashOf),
      // A run that was continued since has more to give.
      ...earlier.map(({ id, ticket }) => `${id} ${ticket}`),
    ].sort(),
  };
}
