import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, usageError } from '../domain/errors.ts';
import { shown } from '../domain/parse-options.ts';
import type { RequestOptions } from '../domain/request.ts';

/** An absolute path. `~` is expanded here, since no shell does it inside quotes or for an MCP client. */
export function localPath(path: string, relativeTo = '.'): string {
  if (!path.startsWith('file://'))
    return resolve(
      relativeTo,
      path.replace(/^~(?=$|[\\/])/, () => homedir()),
    );
  try {
    return fileURLToPath(path);
  } catch (error) {
    throw usageError(
      `${shown(path)} names no local file (${messageOf(error)}). Give a path, or a URL that starts with file:///.`,
    );
  }
}

/** A URL as it is, and anything else as an absolute path. */
export const localSource = (source: string): string =>
  /^(?!file:)\w\w+:\/\//.test(source) ? source : localPath(source);

/** A run may be continued from another folder, so its request holds no relative path. */
export const withLocalPaths = (options: RequestOptions): RequestOptions => ({
  ...options,
  from: options.from.map(localSource),
  outputDir: options.outputDir && localPath(options.outputDir),
});
