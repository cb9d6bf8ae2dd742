// How long /healthz takes, and how much memory `serve` holds, beside the worst requests that it permits.
//   npm run bench:healthz -- [part of a case's name]
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { deflateSync } from 'node:zlib';
import { request } from 'undici';
import { MB } from '../src/documents/limits.ts';
import { packagePath } from '../src/domain/package-info.ts';
import { sum } from '../src/domain/usage.ts';
import { docxOf, xlsxOf } from '../test/documents/office.ts';
import { pdfOf, typed } from '../test/documents/support.ts';
import { freshDatabase } from '../test/support/database.ts';
import { generateWeb, startDoubles } from '../test/support/doubles/index.ts';
import { percentile } from './figures.ts';
import { ledgerOf } from './ledger.ts';
import { addressOf } from './server-address.ts';

const GOAL = { p95Ms: 200, megabytes: 1024 };
const PROBE_MS = 50;
const LIST_MS = 200;
/** A quick request is repeated until there are this many probes, or its 95th percentile would be its slowest. */
const LEAST_PROBES = 100;
const MEMORY_MS = 500;
const MARKDOWN_CHARACTERS = 990_000;
const INVOICE = 'What is the amount of invoice INV-199998?';

const filled = (unit: string, length = MARKDOWN_CHARACTERS): string => unit.repeat(Math.floor(length / unit.length));
const { pages } = generateWeb({ pageCount: 400 });
const prose = pages.map(({ markdown }) => markdown).join('\n\n');
const table = `| a | b | c | d |\n|---|---|---|---|\n${filled('| 1 | 22 | three | 4 |\n')}`;
const exporting = (markdown: string, format: string): [string, object] => [
  'export-report',
  { markdown, outputPath: `report.${format}` },
];
const attaching = (name: string, content: string | Buffer, query = 'What is the price?'): [string, object] => [
  'deep-research',
  {
    query,
    attachments: [{ name, base64: Buffer.from(content).toString('base64') }],
    waitSeconds: 600,
  },
];

const CASES: Record<string, () => [string, object]> = {
  'verify 50,000 unclosed links on a line': () => ['verify-report', { markdown: '[a]('.repeat(50_000) }],
  'verify 1 MB of unclosed links on many lines': () => [
    'verify-report',
    { markdown: filled(`${'[a]('.repeat(4000)}\n`), waitSeconds: 600 },
  ],
  'export a 1 MB table to DOCX': () => exporting(table, 'docx'),
  'export 1 MB of prose to PDF': () => exporting(filled(prose.slice(0, 99_000)), 'pdf'),
  'export a long report to PDF': () => exporting(prose.slice(0, 150_000), 'pdf'),
  'attach 500 KB of nested HTML': () =>
    attaching('page.html', `<html><body>${filled('<div><p>It has a price. ', 500_000)}`),
  'attach an XLSX of 100,000 rows': () => attaching('ledger.xlsx', xlsxOf(ledgerOf(100_000)), INVOICE),
  'attach a CSV of 100,000 rows': () => attaching('ledger.csv', ledgerOf(100_000).join('\n'), INVOICE),
  'attach a DOCX that unpacks to 49 MB': () =>
    attaching(
      'lease.docx',
      docxOf(filled(`<w:p>${'<w:r><w:rPr><w:b/></w:rPr><w:t>price </w:t></w:r>'.repeat(40)}</w:p>`, 49 * MB)),
    ),
  'attach an XLSX that unpacks to 245 MB': () =>
    attaching('prices.xlsx', xlsxOf(Array(25_000).fill(['Price', 5, filled('<c s="0" t="n"></c>', 10_240)]))),
  'attach a PDF that unpacks to 245 MB': () =>
    attaching(
      'prices.pdf',
      pdfOf([deflateSync(typed(['It has a price.']).padEnd(245 * MB))], { filter: '/Filter/FlateDecode' }),
    ),
  'attach a PDF of 10 million shapes': () =>
    attaching('map.pdf', pdfOf([deflateSync('1 1 9 9 re f\n'.repeat(10e6))], { filter: '/Filter/FlateDecode' })),
  'attach 45 MB of HTML': () =>
    attaching('book.html', `<html><body>${filled('<p>It has a <b>price</b>.</p>', 45 * MB)}`),
  'attach 45 MB of Markdown': () => attaching('book.md', filled(prose, 45 * MB)),
};

const [doubles, database] = await Promise.all([startDoubles(), freshDatabase()]);
const server = spawn(process.execPath, [packagePath('dist/cli.js'), 'serve', '--json'], {
  env: {
    ...doubles.env,
    ...database.env,
    DEEP_RESEARCH_ENV_FILES: 'off',
    LOG_LEVEL: 'error',
    MCP_HTTP_PORT: '0',
    MCP_RATE_LIMIT: '100000',
  },
  stdio: ['ignore', 'pipe', 'inherit'],
});
const url = await addressOf(server);

/** Of the server and the processes that it started. The database is not among them. */
async function megabytesHeld(): Promise<number> {
  const processes = (await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=,rss='])).stdout.trim().split('\n');
  const rows = processes.map((line) => line.trim().split(/\s+/).map(Number));
  return (
    sum(rows.map(([pid, parent, kilobytes = 0]) => (pid === server.pid || parent === server.pid ? kilobytes : 0))) /
    1024
  );
}

async function callTool(body: Buffer): Promise<string> {
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const text = await (
    await request(`${url}/mcp`, { method: 'POST', headers, body, bodyTimeout: 0, headersTimeout: 0 })
  ).body.text();
  const { result, error } = JSON.parse(/^data: (.*)$/m.exec(text)?.[1] ?? text);
  return (error ?? result.structuredContent.error)?.message.slice(0, 60) ?? 'served';
}

async function measure([name, input]: [string, object]) {
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } };
  // Encoded now, or the probes would time this process's own work.
  const body = Buffer.from(JSON.stringify(call));
  const probes: Promise<number>[] = [];
  // /healthz does not wait for a busy database. A list of runs does.
  const lists: Promise<number>[] = [];
  const memory = [megabytesHeld()];
  async function probe(path: string): Promise<number> {
    const sent = performance.now();
    await (await request(`${url}${path}`)).body.dump();
    return performance.now() - sent;
  }
  // Probes go out on a clock, not one after another, so a stall counts for as long as it lasts.
  const timers = [
    setInterval(() => probes.push(probe('/healthz')), PROBE_MS),
    setInterval(() => lists.push(probe('/api/v1/runs?limit=1')), LIST_MS),
    setInterval(() => memory.push(megabytesHeld()), MEMORY_MS),
  ];
  const started = performance.now();
  const outcome = await callTool(body);
  const seconds = Number(((performance.now() - started) / 1000).toFixed(1));
  while (probes.length < LEAST_PROBES) await callTool(body);
  timers.forEach(clearInterval);
  const times = (await Promise.all(probes)).map(Math.round);
  return {
    seconds,
    probes: times.length,
    p95Ms: percentile(times, 0.95),
    longestMs: Math.max(...times),
    longestListMs: Math.round(Math.max(...(await Promise.all(lists)))),
    megabytes: Math.round(Math.max(...(await Promise.all(memory)))),
    outcome,
  };
}

try {
  const results: Record<string, Awaited<ReturnType<typeof measure>>> = {};
  for (const [name, make] of Object.entries(CASES)) {
    if (!name.includes(process.argv[2] ?? '')) continue;
    console.error(name);
    results[name] = await measure(make());
  }
  console.table(results);
  const missed = Object.values(results).some(
    ({ p95Ms, megabytes }) => p95Ms > GOAL.p95Ms || megabytes > GOAL.megabytes,
  );
  process.exitCode = missed ? 1 : 0;
} finally {
  server.kill();
  await once(server, 'exit');
  await Promise.all([doubles.close(), database.close()]);
}
