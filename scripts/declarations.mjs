// The library's types: the declarations that its entry reaches, and none of the rest, which name dev dependencies.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

const OWN_IMPORT = /(?<=(?:from |import\()['"])(\.[^'"]*)\.ts(?=['"])/g;

export async function writeDeclarations(folder) {
  const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');
  const emitted = mkdtempSync(join(tmpdir(), 'declarations-'));
  try {
    await promisify(execFile)(process.execPath, [tsc, '--project', 'tsconfig.types.json', '--outDir', emitted]);
    const reached = new Set(['index']);
    for (const name of reached) {
      const text = readFileSync(join(emitted, 'src', `${name}.d.ts`), 'utf8').replace(OWN_IMPORT, (_, path) => {
        reached.add(join(dirname(name), path));
        return `${path}.js`;
      });
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, `${name}.d.ts`), text);
    }
  } finally {
    rmSync(emitted, { recursive: true, force: true });
  }
}
