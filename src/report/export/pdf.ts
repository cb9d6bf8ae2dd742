import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { messageOf, type Notice, ResearchError } from '../../domain/errors.ts';
import { packagePath } from '../../domain/package-info.ts';
import type { Document } from './document.ts';
import type { Exported } from './index.ts';

/** Each compiler loads its own fonts, so a server's many downloads take turns. */
const oneAtATime = pLimit(1);

async function typeset(document: Document): Promise<{ bytes: Uint8Array; objection: string }> {
  const input = { ...document, language: document.language ?? 'en' };
  const workerData = JSON.stringify(input, (key, value) => (key === 'position' ? undefined : value));
  try {
    // A program that uses the library may have been started with flags that a thread refuses, such as --input-type.
    const worker = new Worker(packagePath('assets/export/typeset.mjs'), { workerData, execArgv: [] });
    const [reply] = await once(worker, 'message');
    return reply;
  } catch (cause) {
    const message = `The PDF could not be typeset (${messageOf(cause)}). Export to DOCX or HTML instead.`;
    throw new ResearchError('failed', 'export-failed', message, { cause });
  }
}

/** The compiler names the first such character only, inside a Rust debug string that escapes the unprintable ones. */
function missingGlyphs(objection: string): Notice[] {
  const [, quoted] = /the text `\\"(.+?)\\"` could not be displayed/.exec(objection) ?? [];
  if (!quoted) return [];
  const escaped = /^\\\\u\{(\w+)\}/.exec(quoted)?.[1];
  const code = escaped ? Number.parseInt(escaped, 16) : (quoted.codePointAt(0) ?? 0);
  const example = `${String.fromCodePoint(code)} (U+${code.toString(16).toUpperCase().padStart(4, '0')})`;
  const message =
    `No installed font has some of this text's characters, such as ${example}, so the PDF shows boxes for them. ` +
    'Install a font for that script (on Debian or Ubuntu: apt install fonts-noto-core fonts-noto-cjk ' +
    'fonts-noto-color-emoji) and export again, or export to DOCX or HTML.';
  return [{ code: 'missing-font', message }];
}

export async function renderPdf(document: Document): Promise<Exported> {
  const { bytes, objection } = await oneAtATime(typeset, document);
  return { bytes, warnings: missingGlyphs(objection) };
}
