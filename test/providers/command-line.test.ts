// Every back end, search and hosted answer, through the built command and as far as the report.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { QUESTION, SMALL_WEB } from '../support/doubles/index.ts';
import { startServices } from '../support/services.ts';

/** Our own page reader needs a real site. This one also fronts the searches whose hits are on their own host. */
const server = createServer(async ({ url = '', headers }, response) => {
  if (url.includes('?')) {
    const reply = await fetch(doubles.url + url, { headers: { 'user-agent': headers['user-agent']! } });
    return response.writeHead(reply.status).end((await reply.text()).replaceAll('http://arxiv.org', `${site}/arxiv`));
  }
  const { markdown } = pages.find((page) => page.url === site + url) ?? pages[0]!;
  return response.writeHead(url === '/robots.txt' ? 404 : 200, { 'content-type': 'text/markdown' }).end(markdown);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
afterAll(() => server.close().closeAllConnections());
const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const pages = SMALL_WEB.map((page) => ({ ...page, url: page.url.replace('https:/', site) }));

const { doubles, user, hold } = await startServices({ pages });
const me = user({
  ...doubles.fullEnv,
  DEEP_RESEARCH_ALLOWED_HOSTS: '127.0.0.1',
  WIKIPEDIA_BASE_URL: `${site}/wikipedia`,
  ARXIV_BASE_URL: `${site}/arxiv`,
  SEC_BASE_URL: `${site}/sec`,
});

const ask = (...flags: string[]) => me.json('ask', QUESTION, '--max-age-days', '0', '--no-save', ...flags);
const used = (service: 'model' | 'search') => [...new Set(doubles.served(service).map((call) => call.provider))].sort();

test.each([
  ['gemini', 'firecrawl'],
  ['vertex', 'searxng'],
  ['openrouter', 'perplexity'],
  ['openai', 'wikipedia'],
  ['anthropic', 'tavily'],
  ['none', 'openrouter'],
  ['none', 'arxiv'],
  ['none', 'sec'],
])('the back end %s answers from a search of %s', async (backend, search) => {
  const { code, result } = await ask('--backend', backend, '--search', search);
  expect({ code, ...result }).toMatchObject({ code: 0, status: 'completed', error: null });
  // A digest's text is the quote, so its footnote does not repeat it.
  const quote = backend === 'none' ? '' : '“.+” — ';
  expect(result.report).toMatch(new RegExp(String.raw`^\[\^\d+\]: ${quote}\[.+\]\(http://127`, 'm'));
  const billed = result.usage.costBreakdown.map(({ provider }: { provider: string }) => provider);
  expect(billed).toEqual(expect.arrayContaining([backend, search].filter((name) => name !== 'none')));
  expect(result.relatedQuestions.length).toBeGreaterThan(0);
});

test.each([
  ['--mode academic', ['arxiv', 'firecrawl', 'openalex', 'pubmed']],
  ['--mode sec', ['firecrawl', 'sec']],
  ['--domains sec', ['firecrawl', 'sec']],
])('%s searches %j', async (flags, providers) => {
  await ask('--backend', 'none', ...flags.split(' '));
  expect(used('search')).toEqual(providers);
});

test('one search of several that fails is a warning', async () => {
  doubles.script(({ provider }) => (provider === 'perplexity' ? 'bad-key' : undefined));
  const { result } = await ask('--backend', 'none', '--search', 'perplexity', '--search', 'searxng');
  expect(result.status).toBe('completed');
  expect(result.warnings).toContainEqual({
    code: 'search-failed',
    message: expect.stringContaining('PERPLEXITY_API_KEY'),
  });
});

test.each(['gemini', 'vertex', 'openrouter', 'perplexity'])('a hosted answer from %s', async (provider) => {
  writeFileSync(join(me.cwd, 'notes.md'), 'The gauge on Orra read 4.2 metres.');
  writeFileSync(join(me.cwd, 'chart.png'), Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'));
  const from = ['--from', 'notes.md', '--from', 'chart.png'];
  const { code, result } = await ask('--hosted', provider, '--system-prompt', 'Be terse.', '--effort', 'high', ...from);
  expect({ code, ...result }).toMatchObject({ code: 0, status: 'completed', learnings: [] });
  expect(result.report).toContain('is unchecked');
  expect(result.sources.length).toBeGreaterThan(0);
  expect(result.finishReason).toMatch(/^(stop|completed)$/i);
  expect(result.models).toEqual([result.usage.costBreakdown[0].item.replace(/ (input |output )?tokens$/, '')]);
  expect(result.usage.costUsd).toBeGreaterThan(0);
  expect('searchSuggestions' in result).toBe(['gemini', 'vertex'].includes(provider));
  const sent = JSON.stringify(doubles.served('model').map(({ body }) => body));
  for (const part of ['Be terse.', 'The gauge on Orra', 'iVBORw0KGgo=']) expect(sent).toContain(part);
});

test("cancelling a run stops Perplexity's deep research", async () => {
  const { reached } = hold(({ path }) => /responses\/[^/]+$/.test(path));
  const asking = ask('--hosted', 'perplexity', '--effort', 'high');
  await reached;
  const { runs } = (await me.json('runs')).result;
  await me.run('cancel', runs[0].runId);
  expect((await asking).result.status).toBe('cancelled');
  expect(doubles.calls.at(-1)).toMatchObject({ path: expect.stringMatching(/\/cancel$/), status: 200 });
});
