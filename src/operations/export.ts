import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { messageOf, ResearchError, usageError } from '../domain/errors.ts';
import { shown } from '../domain/parse-options.ts';
import { FORMATS, type Format } from '../domain/request.ts';
import type { ResearchResult } from '../domain/result.ts';
import { isTableFormat } from '../domain/table.ts';
import { type Exported, exportDocument } from '../report/export/index.ts';
import { exportResult } from '../report/save.ts';
import { refuseAwkwardMarkdown } from './markdown-limits.ts';

/** `option` is the face's name for the path. */
export function formatOf(path: string, option: string): Format {
  const format = FORMATS.find((name) => extname(path).toLowerCase() === `.${name}`);
  if (format) return format;
  const endings = FORMATS.map((name) => `.${name}`).join(', ');
  throw usageError(`${option} must end in one of ${endings}, which picks the format, not ${shown(path)}.`);
}

/** Exports a run, or any Markdown. */
export async function exportReport(source: ResearchResult | string, format: Format, title?: string): Promise<Exported> {
  if (title !== undefined && !['pdf', 'docx', 'html'].includes(format)) {
    throw usageError(`A title applies to .pdf, .docx and .html. Leave it out for .${format}.`);
  }
  if (typeof source === 'string') {
    if (format === 'json' || format === 'bib' || format === 'ris') {
      throw usageError(`Only a run can be exported as ${format.toUpperCase()}. Choose .pdf, .docx or .html.`);
    }
    if (isTableFormat(format)) throw usageError(`Only a run with columns can be exported as .${format}.`);
    if (format !== 'md') refuseAwkwardMarkdown(source);
    return exportDocument(source, format, { title });
  }
  if (format === 'json' || source.report) return exportResult(source, format, title);
  throw usageError(`Run ${source.runId} has no report to export: its status is ${source.status}.`, 'no-report');
}

/** Replaces a file that is there. */
export async function writeExport(path: string, bytes: Uint8Array): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, bytes);
  } catch (error) {
    const message = `Cannot write ${path} (${messageOf(error)}). Choose a place that you can write to.`;
    throw new ResearchError('failed', 'save-failed', message, { cause: error });
  }
}
