// Stores files in batches. Bytes that are stored in full are neither parsed nor transcribed again.
import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { imageTypeOf, type NamedDocument } from '../documents/document.ts';
import { pageOf } from '../documents/extract.ts';
import { kindOf, PARSER_VERSION } from '../documents/formats.ts';
import { type Input, isImage, isOwnReport, isWorthReporting } from '../documents/inputs.ts';
import { MB } from '../documents/limits.ts';
import { parseDocument } from '../documents/parse.ts';
import { imageOf, transcribe } from '../documents/transcribe.ts';
import { batches } from '../domain/batches.ts';
import { costsOneStep, type Notice, noticeOf } from '../domain/errors.ts';
import type { Image, Page, StoredPage } from '../domain/pages.ts';
import type { CallContext, LanguageModel } from '../domain/providers.ts';
import type { OnCount } from '../domain/service.ts';
import type { KnowledgeStore } from '../knowledge/knowledge-base.ts';

export interface FileStore {
  knowledge: KnowledgeStore;
  model: LanguageModel | null;
  context: CallContext;
}

export type PageRef = Pick<StoredPage, 'id' | 'hash' | 'url'>;

type NewFile = Page & { fingerprint: string };

interface StoredFiles {
  pages: (PageRef & { changed: boolean })[];
  images: Image[];
  failed: number;
}

const BATCH = { files: 200, bytes: 2 * MB };
/** One batch is parsed while another is written. */
const BATCHES_AT_ONCE = 2;
/** Ends the fingerprint of a file that was read with a warning. It is read again, to warn again or to do better. */
const INCOMPLETE = '-incomplete';

/** An image is a batch of its own, so that its transcription is stored as soon as it is paid for. */
const weightOf = (input: Input): number =>
  isImage(input) ? Number.POSITIVE_INFINITY : Math.max(input.size, BATCH.bytes / BATCH.files);

/** A newer parser may read a file better, so its version counts. It does not for images, which cost money to read. */
const fingerprintOf = ({ bytes }: NamedDocument): string =>
  createHash('sha256')
    .update(imageTypeOf(bytes) ? '' : `parsers ${PARSER_VERSION}`)
    .update(bytes)
    .digest('hex');

export async function storeFiles(
  request: { inputs: Input[]; owner: string; keepImages: boolean; onCount?: OnCount },
  { knowledge, model, context }: FileStore,
): Promise<StoredFiles> {
  const { inputs, owner, keepImages, onCount } = request;
  const transcriptions = new Map<string, Page | Promise<Page>>();
  let done = 0;
  let failed = 0;

  function skip(input: Input, error: unknown): [] {
    if (!costsOneStep(error)) throw error;
    if (isWorthReporting(input, error)) {
      failed++;
      context.warn(noticeOf(error));
    }
    return [];
  }

  /** `twin` is a stored page that was made from the same bytes under another name. */
  async function pageFrom(document: NamedDocument, fingerprint: string, twin?: PageRef): Promise<NewFile> {
    const image = imageOf(document);
    const [stored] = twin && (image || kindOf(document) === 'pdf') ? await knowledge.getPages([twin.id]) : [];
    if (!image) {
      let mark = '';
      function warn(warning: Notice): void {
        mark = INCOMPLETE;
        context.warn(warning);
      }
      const reader = { model, context: { ...context, warn }, earlierText: stored?.text };
      const page = await parseDocument(document, reader);
      return { ...page, fingerprint: fingerprint + mark };
    }
    const pending = stored ?? transcriptions.get(fingerprint) ?? transcribe(document, image, model, context);
    transcriptions.set(fingerprint, pending);
    const { text, format, partial } = await pending;
    return { ...pageOf(document, { text, format, partial }), fingerprint };
  }

  async function storeBatch(batch: Input[]): Promise<Omit<StoredFiles, 'failed'>> {
    context.signal.throwIfAborted();
    const loading = batch.map((input) =>
      input.load().then(
        (document) => [{ input, document, fingerprint: fingerprintOf(document) }],
        (error) => skip(input, error),
      ),
    );
    const files = (await Promise.all(loading)).flat();
    const known = await knowledge.findFiles(
      files.flatMap(({ fingerprint }) => [fingerprint, fingerprint + INCOMPLETE]),
      owner,
    );
    const unchanged: PageRef[] = [];
    const fresh: NewFile[] = [];
    const images: Image[] = [];
    for (const { input, document, fingerprint } of files) {
      const twins = known.filter((page) => page.fingerprint.startsWith(fingerprint));
      const same = twins.find(({ url }) => url === input.url);
      try {
        const image = keepImages && imageOf(document);
        if (image) images.push(image);
        else if (same?.fingerprint === fingerprint) unchanged.push(same);
        else {
          // Small files are parsed on this thread, which has locks to renew and other callers to answer.
          await setImmediate();
          const page = await pageFrom(document, fingerprint, same ?? twins[0]);
          if (!isOwnReport(input, page)) fresh.push(page);
        }
      } catch (error) {
        skip(input, error);
      }
    }
    const saved = fresh.length > 0 ? await knowledge.savePages(fresh, owner) : [];
    done += batch.length;
    onCount?.(done, inputs.length);
    const before = new Set(known.map(({ id }) => id));
    const pages = [...unchanged, ...saved].map(({ id, hash, url }) => ({ id, hash, url, changed: !before.has(id) }));
    return { images, pages };
  }

  const limit = pLimit(BATCHES_AT_ONCE);
  const stored = await limit.map(batches(inputs, BATCH.bytes, weightOf), storeBatch).finally(limit.clearQueue);
  const pages = stored.flatMap((batch) => batch.pages).sort((a, b) => (a.url < b.url ? -1 : 1));
  return { pages, images: stored.flatMap((batch) => batch.images), failed };
}
