// Lists the files in a folder that a person would call its documents.
import { existsSync, type Stats } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decodeText } from './decode.ts';

export interface FoundFile {
  path: string;
  size: number;
}

interface IgnoreFile {
  folder: string;
  rules: Ignore;
}

/** Dotfiles, dependencies, what tools generate, keys, and Word's lock files. */
const SKIPPED =
  /^(\.|~\$)|^(node_modules|__pycache__|desktop\.ini|thumbs\.db|package-lock\.json|pnpm-lock\.yaml|go\.sum)$|\.(lock|map|min\.(js|css)|svg|pem|key)$/i;

async function ignoreFileIn(folder: string): Promise<IgnoreFile[]> {
  const path = join(folder, '.gitignore');
  if (!existsSync(path)) return [];
  return [{ folder, rules: ignore().add(decodeText({ bytes: await readFile(path) })) }];
}

/** As in Git, the innermost file that has a say decides. */
function isIgnored(ignoreFiles: IgnoreFile[], path: string, isFolder: boolean): boolean {
  const verdicts = ignoreFiles.map(({ folder, rules }) =>
    rules.test(relative(folder, path).replaceAll(sep, '/') + (isFolder ? '/' : '')),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/** Those between the folder and the top of its repository, less any that would hide the very folder that was asked for. */
async function ignoreFilesAbove(root: string): Promise<IgnoreFile[]> {
  const above: string[] = [];
  for (let folder = root; !existsSync(join(folder, '.git')); above.unshift(folder)) {
    if (folder === dirname(folder)) return [];
    folder = dirname(folder);
  }
  const files = (await Promise.all(above.map(ignoreFileIn))).flat();
  return files.filter((file) => !isIgnored([file], root, true));
}

/** In name order. Links are followed, but nothing is listed twice. What cannot be opened goes to `onError`. */
export async function walkFolder(root: string, onError: (path: string, error: unknown) => void): Promise<FoundFile[]> {
  const found: FoundFile[] = [];
  const seen = new Set<string>();
  const realRoot = await realpath(root);

  /** Null for a link to something that the walk reaches anyway, or to a folder above it. */
  async function statOf(path: string, isLink: boolean): Promise<Stats | null> {
    if (!isLink) return stat(path);
    const [target, top] = [join(await realpath(path), sep), join(realRoot, sep)];
    return target.startsWith(top) || top.startsWith(target) ? null : stat(path);
  }

  async function visit(folder: string, outer: IgnoreFile[]): Promise<void> {
    const real = await realpath(folder);
    if (seen.has(real)) return;
    seen.add(real);
    const ignoreFiles = [...outer, ...(await ignoreFileIn(folder))];
    const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (SKIPPED.test(entry.name) || isIgnored(ignoreFiles, path, entry.isDirectory())) continue;
      try {
        const stats = await statOf(path, entry.isSymbolicLink());
        if (stats?.isDirectory()) await visit(path, ignoreFiles);
        else if (stats?.isFile()) found.push({ path, size: stats.size });
      } catch (error) {
        onError(path, error);
      }
    }
  }

  await visit(root, await ignoreFilesAbove(root)).catch((error) => onError(root, error));
  return found;
}
