// The time of a calling agent's two main calls, on a generated collection and with no model.
//   npm run bench:agent -- [PASSAGES] [--url DATABASE_URL | --home FOLDER]
// It shares its collection with bench:recall, and leaves it loaded.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { sql } from 'drizzle-orm';
import { pages } from '../drizzle/pages.ts';
import { createApp } from '../src/app.ts';
import { loadSettings } from '../src/config/settings.ts';
import { openDatabase } from '../src/database/connect.ts';
import { batches } from '../src/domain/batches.ts';
import type { Found } from '../src/domain/guided.ts';
import { LOCAL_CALLER } from '../src/domain/service.ts';
import { createKnowledgeBase } from '../src/knowledge/knowledge-base.ts';
import { STOP_WORDS } from '../src/text/terms.ts';
import { mean, percentile } from './figures.ts';
import { generatePage, PASSAGES_A_PAGE, pick, seeded } from './zipf-text.ts';

const [WARM_UP, ROUNDS] = [3, 20];
const REPORT_WORDS = 2000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { url: { type: 'string' }, home: { type: 'string' } },
});
const size = Number(positionals[0] ?? 100_000);
const pageCount = Math.ceil(size / PASSAGES_A_PAGE);
const home = values.home ?? join(tmpdir(), `deep-research-recall-${size}`);
const random = seeded(2 ** 30);

async function load(): Promise<void> {
  const log = { debug() {}, info() {}, warn: console.error, error: console.error };
  const database = await openDatabase({ url: values.url, home, idleSeconds: 5, log });
  if ((await database.db.$count(pages)) < pageCount) {
    const knowledge = createKnowledgeBase(database, null);
    const numbers = Array.from({ length: pageCount }, (_, number) => number);
    for (const batch of batches(numbers, 250)) await knowledge.savePages(batch.map(generatePage), null);
    await database.db.execute(sql`analyze`);
  }
  await database.close();
}

/** Two to eight words of one page, drawn as they occur. */
function query(): string {
  const { text } = generatePage(Math.floor(random() * pageCount));
  const words = (text.match(/\b[a-z]+/g) ?? []).filter((word) => !STOP_WORDS.has(word));
  return Array.from({ length: 2 + Math.floor(random() * 7) }, () => pick(words, random)).join(' ');
}

/** Every sentence is reworded and has a figure, so that none takes the short way of a verbatim one. */
function reportFrom({ passages }: Found): string {
  const sentences = passages.flatMap(({ text }) => [...text.matchAll(/(\[S\d+\]) The ([^[\n]+)\./g)]);
  const lines: string[] = [];
  for (let words = 0; words < REPORT_WORDS; ) {
    const [, id, said = ''] = sentences[lines.length % sentences.length] ?? [];
    const sentence = `In 3 cases ${said.split(' ').reverse().join(' ')} ${id}.`;
    lines.push(`${sentence}${lines.length % 5 === 4 ? '\n\n' : ' '}`);
    words += sentence.split(' ').length - 1;
  }
  return `# Report\n\n${lines.join('')}`;
}

type Timing = { wall: number; cpu: number };

async function timed<Value>(timings: Timing[], work: () => Promise<Value>): Promise<Value> {
  const [started, used] = [performance.now(), process.cpuUsage()];
  const value = await work();
  const { user, system } = process.cpuUsage(used);
  timings.push({ wall: performance.now() - started, cpu: (user + system) / 1000 });
  return value;
}

await load();
const environment = { DEEP_RESEARCH_HOME: home, DATABASE_URL: values.url ?? '', DEEP_RESEARCH_ENV_FILES: 'home' };
const app = await createApp(loadSettings({ environment: { ...environment, TRANCO_URL: 'off', BACKEND: 'none' } }), {
  face: 'cli',
});
const { guided } = app.runs;
const timings = { 'find-evidence, four queries': [] as Timing[], 'submit-report, 2,000 words': [] as Timing[] };
const [finding = [], submitting = []] = Object.values(timings);
for (let round = 0; round < WARM_UP + ROUNDS; round++) {
  const request = { query: query(), searches: Array.from({ length: 4 }, query), search: ['knowledge' as const] };
  const found = await timed(finding, () => guided.find(request, LOCAL_CALLER));
  const report = { runId: found.runId, markdown: reportFrom(found), save: false, formats: ['md' as const] };
  const { status, faults } = await timed(submitting, () => guided.submit(report, LOCAL_CALLER));
  if (status !== 'completed') throw new Error(`The report was refused: ${faults[0]?.reason}`);
}
await app.close();

for (const [name, all] of Object.entries(timings)) {
  const warm = all.slice(WARM_UP);
  const [median, slow] = [0.5, 0.95].map((share) =>
    percentile(
      warm.map(({ wall }) => wall),
      share,
    ).toFixed(0),
  );
  const cpu = mean(warm.map(({ cpu }) => cpu)).toFixed(0);
  console.log(
    `${name}: median ${median} ms, p95 ${slow} ms, ${cpu} ms of this process's CPU; first call ${all[0]?.wall.toFixed(0)} ms`,
  );
}
