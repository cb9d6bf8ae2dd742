// Time, tokens, pages and memory of a run through the built CLI, against the doubles and a generated web.
//   npm run bench
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { packagePath } from '../src/domain/package-info.ts';
import type { ResearchResult } from '../src/domain/result.ts';
import { citedIds } from '../src/report/compose.ts';
import { freshDatabase, type TestDatabase } from '../test/support/database.ts';
import { type Call, generateWeb, type Script, startDoubles, stepOf } from '../test/support/doubles/index.ts';
import { mean, percentile } from './figures.ts';

const QUESTIONS = 3;
const STARTS = 9;
const CLI = packagePath('dist/cli.js');
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

type Latency = 'none' | 'typical';

interface Measured {
  result: ResearchResult;
  start: number;
  end: number;
  calls: Call[];
  megabytes: number;
}

const { pages, questions } = generateWeb();
const doubles = await startDoubles({ pages });
const environment = { DEEP_RESEARCH_ENV_FILES: 'home', ...doubles.env };
const tree = (size: number): string[] => ['--depth', `${size}`, '--breadth', `${size}`];
const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;

/** The double never finds a sub-question answered, so every round is used. With this, it finds them all answered. */
const answeredAtOnce: Script = (call) => {
  const rulings = [...call.input.matchAll(/^\[(Q\d+)\]/gm)].map(([, questionId]) => ({
    questionId,
    status: 'answered',
  }));
  return stepOf(call) === 'assess' ? { json: { rulings } } : undefined;
};

async function measure(
  question: string,
  flags: string[],
  latency: Latency,
  database: TestDatabase,
  script?: Script,
): Promise<Measured> {
  doubles.reset();
  if (script) doubles.script(script);
  doubles.configure({ latency });
  const start = Date.now();
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ['--import', PRINT_PEAK, CLI, question, ...flags, '--json', '--no-save'],
    { env: { ...environment, ...database.env }, maxBuffer: 2 ** 26 },
  );
  const end = Date.now();
  const megabytes = Number(/peak (\d+)\s*$/.exec(stderr)?.[1]) / 1024;
  return { result: JSON.parse(stdout), start, end, calls: doubles.served(), megabytes };
}

/** The database is new, and warmed by one run. Nothing stored is reused. */
async function measureEach(flags: string[], latency: Latency, count = QUESTIONS, script?: Script): Promise<Measured[]> {
  const database = await freshDatabase();
  await measure(questions.at(-1) ?? '', tree(3), 'none', database);
  const runs: Measured[] = [];
  for (const question of questions.slice(0, count)) {
    runs.push(await measure(question, [...flags, '--max-age-days', '0'], latency, database, script));
  }
  await database.close();
  return runs;
}

/** The double always wants more research. With this, its planner finds that the earlier report is enough. */
const earlierSuffices: Script = (call) =>
  stepOf(call) === 'plan' ? { json: { research: 'none', subQuestions: ['The main points'] } } : undefined;

async function measureFollowUp(): Promise<Measured> {
  const database = await freshDatabase();
  const { result } = await measure(questions[0] ?? '', tree(3), 'none', database);
  const flags = ['--follow-up', result.runId];
  return measure('Make it shorter.', flags, 'typical', database, earlierSuffices).finally(database.close);
}

/** From the end backwards: each step is the last call to finish before the next one began. */
function criticalPath({ calls, start, end }: Measured): object[] {
  const path: object[] = [];
  let next = end;
  for (;;) {
    const [call] = calls.filter((one) => (one.end ?? end) <= next && one.start < next).sort(byLatestEnd);
    const ours = seconds(next - (call?.end ?? start));
    path.unshift({
      step: call ? stepOf(call) : 'start-up',
      waited: call && seconds((call.end ?? end) - call.start),
      ours,
    });
    if (!call) return path;
    next = call.start;
  }
}

const byLatestEnd = (a: Call, b: Call): number => (b.end ?? 0) - (a.end ?? 0);

/** The median time from starting a process to its first output. */
async function firstOutputMs(args: string[], input = ''): Promise<number> {
  const database = await freshDatabase();
  const times: number[] = [];
  while (times.length < STARTS) {
    const start = performance.now();
    const child = spawn(process.execPath, args, { env: { ...environment, ...database.env } });
    if (input) child.stdin.write(input);
    await once(child.stdout, 'data');
    times.push(performance.now() - start);
    child.stdin.end();
    await once(child, 'close');
  }
  await database.close();
  return percentile(times, 0.5);
}

const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
const initialize = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`;

const typical = await measureEach(tree(3), 'typical');
const instant = await measureEach(tree(3), 'none');
const low = await measureEach([...tree(3), '--effort', 'low'], 'typical');
const answered = await measureEach(tree(3), 'typical', QUESTIONS, answeredAtOnce);
const followUp = await measureFollowUp();
const [largest] = (await measureEach([...tree(5), '--max-pages', '1000'], 'none', 1)) as [Measured];
const average = (runs: Measured[], of: (run: Measured) => number): number => Number(mean(runs.map(of)).toFixed(1));
const scrapesOf = ({ calls }: Measured): string[] =>
  calls.flatMap((call) => (call.service === 'scrape' ? call.input : []));

console.log(
  `Depth 3, breadth 3, the mean of ${QUESTIONS} questions. The doubles' latencies are assumed, not measured.`,
);
console.table({
  'Wall time': seconds(average(typical, ({ start, end }) => end - start)),
  Searches: average(typical, ({ result }) => result.usage.searches),
  'Findings cited': average(typical, ({ result }) => citedIds(result.report).length),
  'Input tokens': Math.round(average(typical, ({ result }) => result.usage.inputTokens)),
  'Wall time at low effort': seconds(average(low, ({ start, end }) => end - start)),
  'Answered in the first round': `${seconds(average(answered, ({ start, end }) => end - start))}, ${average(answered, ({ result }) => result.usage.searches)} searches`,
  'A follow-up that needs no search': `${seconds(followUp.end - followUp.start)}, ${followUp.result.usage.searches} searches, ${scrapesOf(followUp).length} pages`,
  'Input tokens at low effort': Math.round(average(low, ({ result }) => result.usage.inputTokens)),
  'Pages scraped': average(typical, (run) => scrapesOf(run).length),
  'Pages scraped twice': average(typical, (run) => scrapesOf(run).length - new Set(scrapesOf(run)).size),
  'Our own time, start-up included': seconds(average(instant, ({ start, end }) => end - start)),
  '--help': seconds(await firstOutputMs([CLI, '--help'])),
  'MCP handshake': seconds(await firstOutputMs([packagePath('dist/mcp-server.js')], initialize)),
  'Peak memory at depth 5, breadth 5': `${Math.round(largest.megabytes)} MB (${largest.result.usage.searches} searches)`,
});
console.log("The first run's critical path: the time waited for each call, and our own time after it.");
console.table(criticalPath(typical[0] as Measured));
await doubles.close();
