// The three ways documents come in: a run's `from` and `attachments`, `add`, and `read`.
import pLimit from 'p-limit';
import { attachmentInput, type Input, inputsAt, isOwnReport, isWorthReporting } from '../documents/inputs.ts';
import { parseDocument } from '../documents/parse.ts';
import { imageOf, transcribe } from '../documents/transcribe.ts';
import { costsOneStep, type Notice, noticeOf, ResearchError } from '../domain/errors.ts';
import { isUrl } from '../domain/filters.ts';
import type { Image, Page, ReadPage } from '../domain/pages.ts';
import type { CallContext, PageReader } from '../domain/providers.ts';
import type { Attachment } from '../domain/request.ts';
import type { Caller, OnCount } from '../domain/service.ts';
import { sum } from '../domain/usage.ts';
import { giveWay } from '../text/slices.ts';
import { type FileStore, type PageRef, storeFiles } from './store-files.ts';

type Tools = FileStore & { reader: PageReader };

const AT_ONCE = 8;
const CAUSES_SHOWN = 5;

/** Keeps the warnings given through it, to explain an empty result. */
function collectingWarnings(context: CallContext): CallContext & { warnings: Notice[] } {
  const warnings: Notice[] = [];
  function warn(warning: Notice): void {
    warnings.push(warning);
    context.warn(warning);
  }
  return { ...context, warnings, warn };
}

function nothingReadable(sources: string[], warnings: Notice[], kind: 'usage' | 'failed' = 'usage'): ResearchError {
  const causes = warnings.slice(0, CAUSES_SHOWN).map(({ message }) => message);
  if (warnings.length > CAUSES_SHOWN) causes.push(`${warnings.length - CAUSES_SHOWN} more could not be read.`);
  const none = `Found no documents in ${sources.join(', ')}. Dotfiles, ignored files and binaries are skipped unless named.`;
  return new ResearchError(kind, 'nothing-readable', causes.join('\n') || none);
}

async function filesIn(sources: string[], caller: Caller, canSee: boolean, context: CallContext): Promise<Input[]> {
  const inputs = new Map<string, Input>();
  for (const source of sources.filter((source) => !isUrl(source))) {
    if (caller.remote) {
      const message = `"${source}" is not a URL, and remote callers cannot read the server's files. Send it in attachments.`;
      throw new ResearchError('usage', 'remote-file', message);
    }
    for (const input of await inputsAt(source, canSee, context.warn)) {
      if (!input.found || !inputs.has(input.url)) inputs.set(input.url, input);
    }
  }
  return [...inputs.values()];
}

async function attached(attachments: Attachment[]): Promise<Input[]> {
  await giveWay(sum(attachments.map(({ base64 }) => base64.length)));
  return attachments.map(attachmentInput);
}

/** Stores a run's files and attachments. Its URLs are left to the run. With `keepImages`, images are not transcribed. */
export async function storeInputs(
  request: { from: string[]; attachments: Attachment[]; caller: Caller; keepImages?: boolean; onCount?: OnCount },
  tools: FileStore,
): Promise<{ pages: PageRef[]; images: Image[] }> {
  const { from, attachments, caller, keepImages = false, onCount } = request;
  const context = collectingWarnings(tools.context);
  const files = await filesIn(from, caller, keepImages || tools.model !== null, context);
  const inputs = [...files, ...(await attached(attachments))];
  const { pages, images } = await storeFiles(
    { inputs, owner: caller.owner, keepImages, onCount },
    { ...tools, context },
  );
  const asked = from.length + attachments.length > 0;
  if (asked && pages.length + images.length === 0 && !from.some(isUrl)) throw nothingReadable(from, context.warnings);
  return { pages: pages.map(({ id, hash, url }) => ({ id, hash, url })), images };
}

async function addUrl(url: string, { knowledge, reader, context }: Tools): Promise<{ id: number; changed: boolean }[]> {
  try {
    const page = await reader.read(url, { fresh: true }, context);
    const before = await knowledge.findPage(url, new Date(0));
    return (await knowledge.savePages([page], null)).map(({ id }) => ({ id, changed: id !== before?.id }));
  } catch (error) {
    if (!costsOneStep(error)) throw error;
    context.warn(noticeOf(error));
    return [];
  }
}

export async function addDocuments(
  request: { sources: string[]; attachments?: Attachment[]; embed: boolean; caller: Caller; onCount?: OnCount },
  tools: Tools,
): Promise<{ added: number; unchanged: number; failed: number }> {
  const { sources, attachments = [], embed, caller, onCount } = request;
  const context = collectingWarnings(tools.context);
  const urls = [...new Set(sources.filter(isUrl))];
  const inputs = [...(await filesIn(sources, caller, tools.model !== null, context)), ...(await attached(attachments))];
  const total = inputs.length + urls.length;
  const files = await storeFiles(
    { inputs, owner: caller.owner, keepImages: false, onCount: (done) => onCount?.(done, total) },
    { ...tools, context },
  );
  let done = inputs.length;
  const fetched = await pLimit(AT_ONCE).map(urls, (url) =>
    addUrl(url, { ...tools, context }).finally(() => onCount?.(++done, total)),
  );

  const pages = [...files.pages, ...fetched.flat()];
  if (pages.length === 0) throw nothingReadable(sources, context.warnings, urls.length > 0 ? 'failed' : 'usage');
  const ids = pages.map(({ id }) => id);
  await tools.knowledge.keepPages(ids);
  if (embed) await tools.knowledge.embedPages(ids, context);
  const added = pages.filter(({ changed }) => changed).length;
  return { added, unchanged: pages.length - added, failed: files.failed + urls.length - fetched.flat().length };
}

/** The text as a run would see it, in the order of the sources. Nothing is stored. */
export async function readDocuments(sources: string[], tools: Omit<Tools, 'knowledge'>): Promise<ReadPage[]> {
  const { model, reader } = tools;
  const context = collectingWarnings(tools.context);

  async function pagesOf(source: string | Input): Promise<Page[]> {
    if (typeof source === 'string') return [await reader.read(source, { fresh: true }, context)];
    const document = await source.load();
    const image = imageOf(document);
    const page = await (image
      ? transcribe(document, image, model, context)
      : parseDocument(document, { model, context }));
    return isOwnReport(source, page) ? [] : [page];
  }

  function explain(source: string | Input, error: unknown): ReadPage[] {
    if (!costsOneStep(error)) throw error;
    if (typeof source === 'string' || isWorthReporting(source, error)) context.warn(noticeOf(error));
    const { url, found } = typeof source === 'string' ? { url: source, found: false } : source;
    const blank = { url, title: '', text: '', format: 'text', publishedAt: null, partial: false } as const;
    return found ? [] : [{ ...blank, error: noticeOf(error) }];
  }

  const listed = await Promise.all(sources.map((it) => (isUrl(it) ? it : inputsAt(it, model !== null, context.warn))));
  const read = await pLimit(AT_ONCE).map(listed.flat(), (source) => {
    context.signal.throwIfAborted();
    return pagesOf(source).catch((error) => explain(source, error));
  });
  const pages: ReadPage[] = read.flat();
  if (pages.every(({ error }) => error))
    throw nothingReadable(sources, context.warnings, sources.some(isUrl) ? 'failed' : 'usage');
  return pages;
}
