// Bundles the entry points into dist/. Most packages stay external, and each dynamic import becomes its own chunk.
import { copyFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { context } from 'esbuild';
import { writeDeclarations } from './declarations.mjs';
import { emptyDatabase } from './empty-database.mjs';

// Loading these as hundreds of small files took much of every command's start-up.
const BUNDLED = ['zod', '@modelcontextprotocol/server', 'drizzle-orm'];
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/** Half of zod is translations of its messages, which esbuild cannot tell are unused. English is imported apart. */
const withoutZodLocales = {
  name: 'without-zod-locales',
  setup: (build) =>
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({ contents: 'export {}' })),
};

const entryPoints = {
  index: 'src/index.ts',
  cli: 'src/cli/main.ts',
  'mcp-server': 'src/mcp/main.ts',
  'jobs-process': 'src/jobs-process.ts',
  'embedded-host': 'src/database/embedded/main.ts',
  'embedded-worker': 'src/database/embedded/worker.ts',
  'parse-worker': 'src/documents/worker.ts',
};
const watch = process.argv.includes('--watch');

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
const declarations = writeDeclarations('dist/types');
copyFileSync(await emptyDatabase(), 'dist/empty-database.zip');

const bundler = await context({
  entryPoints,
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  plugins: [withoutZodLocales],
  logLevel: watch ? 'info' : 'warning',
});
if (watch) {
  await bundler.watch();
} else {
  await bundler.rebuild();
  await bundler.dispose();
}
await declarations;
