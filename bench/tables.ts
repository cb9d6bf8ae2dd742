// Time, pages and memory of a table through the built CLI, against the doubles: npm run bench:tables
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '../src/domain/package-info.ts';
import type { ResearchResult } from '../src/domain/result.ts';
import { freshDatabase } from '../test/support/database.ts';
import { generateWeb, startDoubles } from '../test/support/doubles/index.ts';

const COLUMNS = ['cost', 'capacity', 'safety', 'staffing', 'emissions'];
const DOCUMENTS = { count: 50, words: 12_000 };
const PRINT_USE = 'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

const { pages } = generateWeb();
const doubles = await startDoubles({ pages });
const repeated = (flag: string, values: string[]): string[] => values.flatMap((value) => [flag, value]);

async function measure(flags: string[], latency: 'none' | 'typical'): Promise<object> {
  const database = await freshDatabase();
  doubles.reset();
  doubles.configure({ latency });
  const args = [packagePath('dist/cli.js'), 'Compare them.', ...flags, ...repeated('--columns', COLUMNS)];
  const env = { DEEP_RESEARCH_ENV_FILES: 'home', ...doubles.env, ...database.env };
  const start = performance.now();
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ['--import', PRINT_USE, ...args, '--json', '--no-save'],
    { env, maxBuffer: 2 ** 28 },
  );
  const seconds = (performance.now() - start) / 1000;
  await database.close();
  const { table, usage }: ResearchResult = JSON.parse(stdout);
  const used: NodeJS.ResourceUsage = JSON.parse(stderr.trim().split('\n').at(-1) ?? '');
  const cells = table?.rows.flatMap((row) => row.cells) ?? [];
  const scraped = doubles.served().flatMap((call) => (call.service === 'scrape' ? call.input : []));
  return {
    filled: `${cells.filter(({ value }) => value !== null).length} of ${cells.length}`,
    seconds: Number(seconds.toFixed(1)),
    'CPU seconds': Number(((used.userCPUTime + used.systemCPUTime) / 1e6).toFixed(1)),
    'peak MB': Math.round(used.maxRSS / 1024),
    searches: usage.searches,
    pages: scraped.length,
    'fetched twice': scraped.length - new Set(scraped).size,
    tokens: usage.totalTokens,
  };
}

const folder = mkdtempSync(join(tmpdir(), 'bench-tables-'));
const documents = generateWeb({ pageCount: DOCUMENTS.count, words: DOCUMENTS.words }).pages;
for (const [at, { markdown }] of documents.entries()) writeFileSync(join(folder, `${at}.md`), markdown);
const subjects = [...new Set(pages.flatMap(({ markdown }) => /The (\p{Lu}\w+ \w+) spent/u.exec(markdown)?.[1] ?? []))];

console.log("The doubles' latencies are assumed, not measured. Memory is the command's, apart from the database.");
console.table({
  '10 rows on the web': await measure(repeated('--rows', subjects.slice(0, 10)), 'typical'),
  '50 documents': await measure(['--from', folder], 'none'),
  '50 documents, no model': await measure(['--from', folder, '--backend', 'none'], 'none'),
});
rmSync(folder, { recursive: true });
await doubles.close();
