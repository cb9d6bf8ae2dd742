// Opens what a report cites: web pages through the knowledge base, and files only under the report's folder.
import { realpath, stat } from 'node:fs/promises';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { inputsAt } from '../documents/inputs.ts';
import { parseDocument } from '../documents/parse.ts';
import { costsOneStep, messageOf, ResearchError } from '../domain/errors.ts';
import { DAY_MS, isUrl } from '../domain/filters.ts';
import type { KnowledgeBase } from '../domain/knowledge.ts';
import type { Page } from '../domain/pages.ts';
import type { CallContext, PageReader } from '../domain/providers.ts';

export interface PageSources {
  reader: PageReader;
  knowledge: Pick<KnowledgeBase, 'findPage' | 'savePages'>;
  /** The caller's own stored copies of a document, by its URL, path, name or title. */
  ownCopies?: (cited: string) => Promise<Page[]>;
}

const REUSE_MS = 7 * DAY_MS;

/** A URL parser takes the `C:` of a Windows path for a scheme. */
const DRIVE_LETTER = /^[a-z]:[\\/]/i;

const cannotOpen = (reason: string): ResearchError => new ResearchError('failed', 'unreadable-file', reason);

/** An address without the place within the page, and a file's as a `file:` URL where the folder is known. */
export function pageAddress(written: string, folder: string | undefined): string {
  const base = folder === undefined ? undefined : pathToFileURL(`${resolve(folder)}${sep}`).href;
  const url = URL.parse(written.replace(/^www\./, 'https://www.').replace(DRIVE_LETTER, 'file:///$&'), base);
  if (!url) return written;
  // In a single-page site, a fragment such as `#/pricing` names another page.
  url.hash = /^#[!/]/.test(url.hash) ? url.hash.replace(/:~:.*/, '') : '';
  return url.href;
}

async function openWebPage(url: string, { reader, knowledge }: PageSources, context: CallContext): Promise<Page> {
  if (!URL.canParse(url)) throw cannotOpen('The address is not a valid URL.');
  const held = await knowledge.findPage(url, new Date(Date.now() - REUSE_MS));
  if (held) {
    context.spend({ kind: 'page-reused', provider: 'knowledge', item: 'pages', quantity: 1, usd: 0 });
    return held;
  }
  const page = await reader.read(url, { fresh: false }, context);
  await knowledge.savePages([page], null);
  return page;
}

function isUnder(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

/** The file's real path. A path outside the folder gets one answer, whether or not it exists. */
async function confinedPath(url: string, folder: string): Promise<string> {
  const outside = cannotOpen(`Only files under the report's folder are opened.`);
  try {
    const [path, root] = [fileURLToPath(url), await realpath(folder)];
    if (!isUnder(resolve(folder), path) && !isUnder(root, path)) throw outside;
    const real = await realpath(path);
    if (!isUnder(root, real)) throw outside;
    if (!(await stat(real)).isFile()) throw cannotOpen('It is not a file.');
    return real;
  } catch (error) {
    if (error instanceof ResearchError) throw error;
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw cannotOpen(isMissing ? 'There is no such file.' : `The file cannot be opened: ${messageOf(error)}.`);
  }
}

async function openFile(url: string, folder: string | undefined, context: CallContext): Promise<Page> {
  if (folder === undefined) throw cannotOpen('Files are opened only by `deep-research verify`, next to the report.');
  const [file] = await inputsAt(await confinedPath(url, folder), false, context.warn);
  if (!file) throw cannotOpen('It is not a file.');
  return parseDocument(await file.load());
}

export interface CitedPlace {
  /** As `pageAddress` gives it, or a document's title. */
  url: string;
  /** As the report has it. Null for a document that it names only by title. */
  written: string | null;
}

/**
 * The page, or else the caller's own stored copies of the document. Throws a `failed` error that says why there is
 * neither. Files are not stored.
 */
export async function openCited(
  { url, written }: CitedPlace,
  folder: string | undefined,
  sources: PageSources,
  context: CallContext,
): Promise<Page[]> {
  if (written !== null && isUrl(url)) return [await openWebPage(url, sources, context)];
  const isFile = written !== null && !url.startsWith('attachment:');
  if (isFile && /^(?!file:)[a-z][\w+.-]+:/i.test(url)) throw cannotOpen('Only web pages and files can be read.');
  let failure = 'The report gives no link to it.';
  try {
    if (isFile) return [await openFile(url, folder, context)];
  } catch (error) {
    if (!costsOneStep(error)) throw error;
    failure = error.message;
  }
  for (const cited of new Set([url, written?.replace(/#.*/s, '') ?? url])) {
    const copies = (await sources.ownCopies?.(cited)) ?? [];
    if (copies.length > 0) return copies;
  }
  throw cannotOpen(`${failure} You have no stored copy of it either; \`deep-research add\` stores one.`);
}
