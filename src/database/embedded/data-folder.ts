import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packagePath } from '../../domain/package-info.ts';
import { renameWhenFree } from '../../domain/rename.ts';

/**
 * Unpacks the empty database that the build made, which spares each first start the seconds and 800 MB of initdb.
 * The folder gets its name only when it is whole, so a kill on the way leaves nothing that is opened later.
 */
export async function ensureDataFolder(folder: string): Promise<void> {
  if (existsSync(folder)) return;
  const { unzipSync } = await import('fflate');
  const entries = Object.entries(unzipSync(await readFile(packagePath('dist/empty-database.zip'))));
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true, maxRetries: 5 });
  for (const [path] of entries) {
    if (path.endsWith('/')) await mkdir(join(draft, path), { recursive: true, mode: 0o700 });
  }

  // A few writers share one iterator: syncs overlap, and open files stay under any system's limit.
  const files = entries.filter(([path]) => !path.endsWith('/')).values();
  const write = async (): Promise<void> => {
    for (const [path, bytes] of files) await writeFile(join(draft, path), bytes, { mode: 0o600, flush: true });
  };
  await Promise.all(Array.from({ length: 8 }, write));
  await renameWhenFree(draft, folder);
}
