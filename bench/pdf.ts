// Time and memory of reading PDFs with the built parser, each in a new process:
// npx tsx bench/pdf.ts [PAGES | FILE]…   (by default, generated filings of 100 and 1,000 pages)
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { packagePath } from '../src/domain/package-info.ts';
import { lines, makePdf, rows, rule, text } from '../test/documents/pdf-maker.ts';

const SENTENCE =
  'the company sells freight services under contracts that run for several years and are renewed each spring';
const ROWS = 20;

/** Plain JavaScript, so that no TypeScript loader is measured. The clock starts with the process. */
const MEASURE = `
  const [, entry, name] = process.argv;
  const worker = new (require('node:worker_threads').Worker)(entry, { execArgv: [] });
  worker.postMessage({ kind: 'pdf', document: { name, url: 'file:///a.pdf', bytes: require('node:fs').readFileSync(name) } });
  worker.once('message', ({ result, error }) => {
    if (error) throw new Error(error.message);
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    const pages = result.text.split('\\f').length - 1;
    console.log(JSON.stringify([pages, performance.now() / 1e3, (userCPUTime + systemCPUTime) / 1e6, maxRSS / 1024]));
    worker.terminate();
  });`;

/** Each page has a running header, 30 lines of text and a statement. */
function filingPage(page: number): string {
  const figures = (row: number): string[] =>
    [1, 2, 3].map((n) => ((page + 7) * (row + 3) * n * 37).toLocaleString('en'));
  const statement = Array.from({ length: ROWS }, (_, row) => [`Cost of service ${row + 1}`, ...figures(row)]);
  return [
    text(50, 24, `Annual report, page ${page + 1}`),
    lines(50, 56, Array(30).fill(SENTENCE)),
    text(50, 430, '(in thousands)'),
    rows([50, 320, 400, 480], 450, [['', '2031', '2030', '2029'], ...statement]),
    rule(320, 454, 540, 454),
  ].join('');
}

const scratch = mkdtempSync(join(tmpdir(), 'bench-pdf-'));
try {
  for (const subject of process.argv.length > 2 ? process.argv.slice(2) : ['100', '1000']) {
    const generated = /^\d+$/.test(subject);
    const file = generated ? join(scratch, 'generated.pdf') : subject;
    if (generated) writeFileSync(file, makePdf(Array.from({ length: Number(subject) }, (_, page) => filingPage(page))));
    const output = execFileSync(process.execPath, ['-e', MEASURE, packagePath('dist', 'parse-worker.js'), file]);
    const [pages, seconds, cpu, memory] = JSON.parse(String(output)) as [number, number, number, number];
    console.log(
      `${basename(file)}: ${pages} pages in ${seconds.toFixed(1)} s (${cpu.toFixed(1)} s of CPU), ${Math.round(memory)} MB`,
    );
  }
} finally {
  rmSync(scratch, { recursive: true });
}
