// How long an audit takes, and how much memory, for claims against stored pages with no model.
// Usage: npm run bench:verify [-- CLAIMS…]. Each size runs in a process of its own.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { pino } from 'pino';
import type { StoredPage } from '../src/domain/pages.ts';
import { auditReport } from '../src/operations/verify.ts';
import { seededRandom } from '../test/support/doubles/random.ts';

const CLAIMS_A_PAGE = 5;
const SENTENCES_A_PAGE = 300;
const VOCABULARY = 5000;

const random = seededRandom('verify');
const SYLLABLES = 'ba ce di fo gu ha ki lo mu ne pa re si to vu'.split(' ');
/** Common words are far more frequent than rare ones, as in real text. */
const word = (): string =>
  [...Math.floor(15 + VOCABULARY ** random()).toString(15)]
    .map((digit) => SYLLABLES[Number.parseInt(digit, 15)])
    .join('');
const words = (count: number): string => Array.from({ length: count }, word).join(' ');
const sentence = (): string =>
  `The ${words(6)} of ${words(5)} is ${10 + Math.floor(random() * 900)} MB in the ${words(4)}.`;

/** In turn: a copy, a rewording, a wrong figure, and something that the page does not say. */
function claimFrom(source: string, at: number): string {
  const reworded = source.replace(/^The (.*) of (.*) is /, 'For $2, the $1 comes to ');
  return [source, reworded, reworded.replace(/\d+/, '1234'), sentence()][at % 4] as string;
}

async function measure(count: number): Promise<object> {
  const pages = new Map<string, StoredPage>();
  const claims: string[] = [];
  for (let id = 0; claims.length < count; id++) {
    const sentences = Array.from({ length: SENTENCES_A_PAGE }, sentence);
    const text = sentences
      .map((one, at) => (at % 20 ? (at % 4 ? ' ' : '\n\n') : `\n\n## ${words(3)}\n\n`) + one)
      .join('');
    const url = `https://site.example/${id}`;
    const stored = { id, hash: url, fetchedAt: '', owner: null };
    pages.set(url, { ...stored, url, title: words(3), text, format: 'markdown', publishedAt: null, partial: false });
    for (let at = 0; at < CLAIMS_A_PAGE; at++) {
      const source = sentences[Math.floor(random() * sentences.length)] as string;
      claims.push(`${claimFrom(source, claims.length)} [source](${url})`);
    }
  }
  const offline = (): never => {
    throw new Error('The benchmark reads only stored pages.');
  };
  const knowledge = { findPage: async (url: string) => pages.get(url), savePages: offline };
  const [started, cpu] = [performance.now(), process.cpuUsage()];
  const audit = await auditReport(
    { markdown: claims.join('\n\n') },
    { model: null, reader: { read: offline }, knowledge, log: pino({ enabled: false }) },
  );
  const { user, system } = process.cpuUsage(cpu);
  return {
    claims: audit.claims.length,
    pages: pages.size,
    passed: audit.claims.filter(({ verdict }) => verdict === 'supported' || verdict === 'likely').length,
    seconds: Number(((performance.now() - started) / 1000).toFixed(2)),
    'CPU seconds': Number(((user + system) / 1e6).toFixed(2)),
    'peak MB': Math.round(process.resourceUsage().maxRSS / 1024),
  };
}

const [mode, ...sizes] = process.argv.slice(2);
if (mode === '--one') {
  console.log(JSON.stringify(await measure(Number(sizes[0]))));
} else {
  const apart = (size: string): unknown =>
    JSON.parse(
      execFileSync(process.execPath, [...process.execArgv, fileURLToPath(import.meta.url), '--one', size], {
        encoding: 'utf8',
      }),
    );
  console.table((mode ? [mode, ...sizes] : ['200', '2000']).map(apart));
}
