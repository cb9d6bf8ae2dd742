// A default run through the built CLI, against the doubles under the free tiers' limits. Their latencies are assumed.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { newHome, removeHome } from '../test/support/database.ts';
import { generateWeb, startDoubles } from '../test/support/doubles/index.ts';

const FREE_LIMITS = {
  search: { perWindow: 10 },
  scrape: { perWindow: 10, atOnce: 2 },
  'gemini-3.8-flash': { perWindow: 5 },
  'gemini-3.5-flash-lite': { perWindow: 15 },
};

async function measure(title: string, sitesRefuse: boolean): Promise<object> {
  const {
    pages,
    questions: [question = ''],
  } = generateWeb();
  const plain = pages.map((page) => ({ ...page, url: page.url.replace('https:', 'http:') }));
  const doubles = await startDoubles({ pages: plain, latency: 'typical', limits: FREE_LIMITS });
  const refuses = (url: string): boolean => sitesRefuse && plain.findIndex((page) => page.url === url) % 5 === 0;
  doubles.script(({ service, input }) =>
    service === 'site' && refuses(input) ? { status: 403, body: 'Forbidden' } : undefined,
  );
  const home = newHome();
  const env = { ...doubles.env, ...doubles.sitesEnv, DEEP_RESEARCH_HOME: home, DEEP_RESEARCH_ENV_FILES: 'off' };
  const start = performance.now();
  try {
    const { stdout } = await promisify(execFile)(process.execPath, ['dist/cli.js', question, '--json', '--no-save'], {
      env,
      maxBuffer: 2 ** 26,
    });
    const { status, usage } = JSON.parse(stdout);
    const count = (model: string): number => doubles.served('model').filter((call) => call.model === model).length;
    return {
      title,
      status,
      seconds: Math.round((performance.now() - start) / 1000),
      searches: usage.searches,
      pages: usage.pagesFetched,
      byFirecrawl: doubles.served('scrape').length,
      mainCalls: count('gemini-3.8-flash'),
      fastCalls: count('gemini-3.5-flash-lite'),
      refused: doubles.calls.filter((call) => call.status === 429).length,
    };
  } finally {
    await doubles.close();
    removeHome(home);
  }
}

console.table(
  await Promise.all([measure('Every site lets our reader in', false), measure('One page in five does not', true)]),
);
