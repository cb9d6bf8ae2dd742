// Checks, converts and grades reports.
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { usageError } from '../domain/errors.ts';
import { parseRequest } from '../domain/parse-request.ts';
import { LOCAL_CALLER } from '../domain/service.ts';
import { localPath, withLocalPaths } from '../operations/local-paths.ts';
import { readText } from '../operations/read-text.ts';
import { controlled, type Face, parse } from './face.ts';
import { REQUESTS } from './requests.ts';
import type { ReportOperations } from './researcher.ts';

/** A pipe is read as text, and that also says what is wrong with any other path. */
async function readReport(path: string): Promise<string> {
  if (!existsSync(localPath(path)) || !statSync(localPath(path)).isFile()) return readText(path);
  return (await import('../operations/report-text.ts')).reportText(localPath(path));
}

/** It takes the request as it was given, since blank Markdown counts and parsing leaves that out. */
function requireOne<Request>(request: Request, names: (keyof Request & string)[]): void {
  const given = names.filter((name) => request[name] || (name === 'markdown' && request[name] === ''));
  if (given.length !== 1) throw usageError(`Give exactly one of ${names.join(', ')}.`);
}

export function reportOperations(face: Face): ReportOperations {
  const { app, spell } = face;
  return {
    async verify(request, control = {}) {
      const { file, markdown = '', folder, ...choice } = parse(REQUESTS.verify, request, face);
      requireOne(request, ['file', 'markdown']);
      if (folder && !(existsSync(localPath(folder)) && statSync(localPath(folder)).isDirectory()))
        throw usageError(`There is no folder ${localPath(folder)}. Give the one that holds the cited files.`);
      const audit = {
        ...choice,
        markdown: file ? await readReport(file) : markdown,
        folder: folder ? localPath(folder) : file && dirname(localPath(file)),
      };
      return controlled(control, face, async (signal) =>
        (await app()).verify({ ...audit, signal, onProgress: control.onProgress }, LOCAL_CALLER),
      );
    },

    async export(request) {
      const { runId, file, markdown = '', output, title } = parse(REQUESTS.export, request, face);
      requireOne(request, ['runId', 'file', 'markdown']);
      const { exportReport, formatOf, writeExport } = await import('../operations/export.ts');
      const format = formatOf(output, spell('output'));
      if (file && localPath(file) === localPath(output))
        throw usageError(`${spell('output')} would replace ${file} itself. Give another name.`);
      const text = file ? await readText(file) : markdown;
      const report = runId ? await (await app()).runs.get(runId, LOCAL_CALLER) : text;
      const { bytes, warnings } = await exportReport(report, format, title);
      await writeExport(localPath(output), bytes);
      return { files: [localPath(output)], warnings };
    },

    async evaluate(request, control = {}) {
      const { questions: rows, budget, limit, ...shared } = parse(REQUESTS.evaluate, request, face);
      const questions = rows.slice(0, limit).map((row, index) => ({ id: `question-${index + 1}`, ...row }));
      const options = withLocalPaths(parseRequest({ ...shared, query: questions[0]?.prompt }, spell));
      const evaluation = { questions, options, budget };
      return controlled(control, face, async (signal) =>
        (await app()).evaluate({ ...evaluation, signal, onCount: control.onProgress }),
      );
    },
  };
}
