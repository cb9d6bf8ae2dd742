// Turns paths and attachments into documents that can be loaded one at a time.
import { readFile, stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { messageOf, type Notice, noticeOf, type ResearchError, usageError } from '../domain/errors.ts';
import type { Page } from '../domain/pages.ts';
import type { Attachment } from '../domain/request.ts';
import { giveWay } from '../text/slices.ts';
import { cleanText } from '../text/text.ts';
import type { NamedDocument } from './document.ts';
import { kindOfName } from './formats.ts';
import { MAX_DOCUMENT_BYTES, tooLarge, unreadable } from './limits.ts';
import { type FoundFile, walkFolder } from './walk.ts';

export interface Input {
  url: string;
  name: string;
  size: number;
  /** It was found in a folder, not named by the user. */
  found: boolean;
  load(): Promise<NamedDocument>;
}

/** Each image costs a model call, and a project's folder may hold hundreds of icons. */
const MAX_FOLDER_IMAGES = 20;
const REPORT_NAME = /^\d{4}-\d\d-\d\d-.*[\da-f]{8}\.(md|pdf|docx|html|json)$/;
const REPORT_TEXT = /^(#+ )?Sources$|"runId":/m;
const OFFICE_FILE = /\.(ppt|pps|xlsb|pages|numbers|one|pst|wpd|mobi|azw3?)$/i;

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

function cannotOpen(path: string, error: unknown): ResearchError {
  const reasons: Record<string, string> = {
    EACCES: 'permission denied',
    EPERM: 'permission denied',
    EBUSY: 'another program has it locked',
    ENOENT: 'it, or what it links to, is missing',
  };
  return unreadable(path, 'unreadable-file', `cannot be opened: ${reasons[codeOf(error)] ?? messageOf(error)}.`, error);
}

function fileInput({ path, size }: FoundFile, found: boolean): Input {
  const url = pathToFileURL(path).href;
  async function load(): Promise<NamedDocument> {
    if (size > MAX_DOCUMENT_BYTES) throw tooLarge(path);
    const bytes = await readFile(path).catch((error) => Promise.reject(cannotOpen(path, error)));
    return { bytes, url, name: path };
  }
  return { url, name: path, size, found, load };
}

export const isImage = ({ name }: Input): boolean => kindOfName(name) === 'image';

/** The file that a path or `file:` URL names, or the documents in that folder. */
export async function inputsAt(source: string, canSee: boolean, warn: (warning: Notice) => void): Promise<Input[]> {
  if (!source.trim()) throw usageError('A path is empty. Name a file, a folder or a URL.');
  const path = source.startsWith('file://') ? fileURLToPath(source) : resolve(source);
  const stats = await stat(path).catch((error) => {
    const missing = `No such file or folder: ${path}. Check the path; a URL must start with http:// or https://.`;
    throw usageError(codeOf(error) === 'ENOENT' ? missing : cannotOpen(path, error).message);
  });
  if (stats.isFile()) return [fileInput({ path, size: stats.size }, false)];
  if (!stats.isDirectory()) throw usageError(`${path} is a device or a pipe. Save its content to a file first.`);

  const files = await walkFolder(path, (failed, error) => warn(noticeOf(cannotOpen(failed, error))));
  const inputs = files.map((file) => fileInput(file, true));
  const images = inputs.filter(isImage).length;
  if (images === 0 || (canSee && images <= MAX_FOLDER_IMAGES)) return inputs;
  const fix = canSee
    ? `Over ${MAX_FOLDER_IMAGES} are read only when named one by one.`
    : 'Reading images needs a model.';
  warn({
    code: 'images-skipped',
    message: `Skipped ${images === 1 ? '1 image' : `${images} images`} in ${path}. ${fix}`,
  });
  return inputs.filter((input) => !isImage(input));
}

/** Without a prefix, white space or padding. Undefined if anything else is left. Plain base64 takes one pass. */
function digitsOf(base64: string): string | undefined {
  const unpadded = (text: string): string =>
    text.slice(0, text.length - Number(text.endsWith('=')) - Number(text.endsWith('==')));
  const isDigits = (text: string): boolean => !/[^\w+/-]/.test(text);
  const body = base64.replace(/^data:[^,]{0,200};base64,/, '');
  if (isDigits(unpadded(body))) return unpadded(body);
  const joined = unpadded(body.replace(/\s+/g, ''));
  return isDigits(joined) ? joined : undefined;
}

export function attachmentInput({ name, base64 }: Attachment): Input {
  const digits = digitsOf(base64);
  if (digits === undefined || digits.length % 4 === 1) {
    throw usageError(`The attachment "${name}" is not valid base64. Send the file's bytes, base64-encoded.`);
  }
  const url = `attachment:${encodeURIComponent(cleanText(name))}`;
  const size = Math.floor(digits.length * 0.75);
  const load = async (): Promise<NamedDocument> => {
    if (size > MAX_DOCUMENT_BYTES) throw tooLarge(name);
    await giveWay(size);
    return { bytes: Buffer.from(digits, 'base64'), url, name };
  };
  return { url, name, size, found: false, load };
}

/** A report that was read back as a source would corroborate itself. */
export const isOwnReport = ({ found, name }: Input, { text }: Page): boolean =>
  found && REPORT_NAME.test(basename(name)) && REPORT_TEXT.test(text);

/** Nobody needs telling that a folder's programs, archives and empty source files were not read. */
export function isWorthReporting({ found, name }: Input, { code }: Notice): boolean {
  const kind = kindOfName(name);
  if (!found || code === 'unreadable-file' || OFFICE_FILE.test(name)) return true;
  return kind !== undefined && !(kind === 'code' && code === 'no-text');
}
