import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf, type Notice, usageError } from '../domain/errors.ts';
import { renameWhenFree } from '../domain/rename.ts';
import type { Format } from '../domain/request.ts';
import type { ResearchResult } from '../domain/result.ts';
import { isTableFormat } from '../domain/table.ts';
import { type Exported, exportDocument } from './export/index.ts';

/** At four bytes a character, the whole name still fits the 255 bytes that file systems allow. */
const SLUG_CHARACTERS = 50;

/** Lower-case words of any script, joined by hyphens and cut between words where it can be. */
function slugOf(text: string): string {
  const words = text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ['report'];
  const characters = [...words.join('-')];
  if (characters.length <= SLUG_CHARACTERS) return characters.join('');
  return characters
    .slice(0, SLUG_CHARACTERS + 1)
    .join('')
    .replace(/-[^-]*$|.$/u, '');
}

/**
 * `YYYY-MM-DD-slug.ext`. The slug ends with the start of the run's id, so a name belongs to one run
 * without any look at the folder: runs that save at once cannot race, and a run always gets its own name back.
 */
export const reportFileName = ({ createdAt, query, runId }: ResearchResult, format: Format): string =>
  `${createdAt.slice(0, 10)}-${slugOf(query)}-${runId.slice(0, 8)}.${format}`;

const SUGGESTIONS_OMITTED: Notice = {
  code: 'suggestions-omitted',
  message:
    "Google's terms require its search suggestions beside this answer, and only .md and .json can hold them. Hand on one of those.",
};

/** A run's report in any format, or with `json` its whole result. */
export async function exportResult(result: ResearchResult, format: Format, title?: string): Promise<Exported> {
  if (format === 'json') return { bytes: Buffer.from(`${JSON.stringify(result, null, 2)}\n`), warnings: [] };
  const { report, searchSuggestions, table } = result;
  if (format === 'bib' || format === 'ris') {
    const { citedSources, renderBibliography } = await import('./export/bibliography.ts');
    const bytes = Buffer.from(renderBibliography(citedSources(result), format));
    return { bytes, warnings: searchSuggestions ? [SUGGESTIONS_OMITTED] : [] };
  }
  if (isTableFormat(format)) {
    if (!table) throw usageError(`Only a run with columns has a table to save as .${format}. Choose another format.`);
    const { exportTable } = await import('./export/sheets.ts');
    return { bytes: await exportTable({ ...result, table }, format), warnings: [] };
  }
  if (!searchSuggestions) return exportDocument(report, format, { title });
  if (format === 'md') return exportDocument(`${report.trimEnd()}\n\n${searchSuggestions}\n`, format);
  const { bytes, warnings } = await exportDocument(report, format, { title });
  return { bytes, warnings: [...warnings, SUGGESTIONS_OMITTED] };
}

/** Readers, and a second process that saves the same run, never see half a file. */
async function writeWhole(folder: string, name: string, bytes: Uint8Array): Promise<void> {
  await mkdir(folder, { recursive: true });
  const draft = join(folder, `.${randomUUID()}.part`);
  try {
    await writeFile(draft, bytes);
    await renameWhenFree(draft, join(folder, name));
  } finally {
    await rm(draft, { force: true });
  }
}

/** Saves the report in each format, and nothing when there is no report. A format that fails is a warning. */
export async function saveReport(
  result: ResearchResult,
  { outputDir, formats }: { outputDir: string; formats: Format[] },
): Promise<{ files: string[]; warnings: Notice[] }> {
  const files: string[] = [];
  const warnings = new Map<string, Notice>();
  for (const format of result.report ? new Set(formats) : []) {
    const name = reportFileName(result, format);
    const path = resolve(outputDir, name);
    try {
      const exported = await exportResult(result, format);
      await writeWhole(outputDir, name, exported.bytes);
      files.push(path);
      for (const warning of exported.warnings) warnings.set(warning.message, warning);
    } catch (error) {
      const retry = `deep-research export ${result.runId.slice(0, 8)} -o FILE.${format}`;
      const message = `Could not save ${path} (${messageOf(error)}). The run is stored: write it elsewhere with "${retry}".`;
      warnings.set(message, { code: 'save-failed', message });
    }
  }
  return { files, warnings: [...warnings.values()] };
}
