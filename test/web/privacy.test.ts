// Every kind of input against every way of reading.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { QUESTION } from '../support/doubles/index.ts';
import { bearer, JWT_MODE, type Server, testServers } from './server.ts';

type User = Record<string, string>;

const servers = testServers();
const SMALL = { query: QUESTION, depth: 1, breadth: 1 };
const site = createServer((request, response) => {
  const name = /^\/(\w+)/.exec(request.url)?.[1];
  response.writeHead(name === 'robots' ? 404 : 200, { 'content-type': 'text/plain' });
  response.end(`The ${name} crossing on the Skarvik ferry costs 36 crowns for each passenger, all year round.`);
});
await once(site.listen(0, '127.0.0.1'), 'listening');
afterAll(() => void site.close());
const host = `127.0.0.1:${site.address().port}`;

let server: Server;
let ada: User;
let bo: User;
const logged: unknown[] = [];
beforeAll(async () => {
  const settings = { DEEP_RESEARCH_ALLOWED_HOSTS: host, MCP_RATE_LIMIT: '10000', LOG_LEVEL: 'info' };
  server = await servers.start({ ...JWT_MODE, ...servers.doubles().fullEnv, ...settings }, 'cli');
  server.app.onLog((record) => logged.push(record));
  [ada, bo] = [bearer(await server.tokenFor('ada')), bearer(await server.tokenFor('bo'))];
});

const call = async (user: User, tool: string, args: object) =>
  (await server.callTool(user, tool, args)).structuredContent;
const research = (args: object) => call(ada, 'deep-research', { ...SMALL, ...args });
const page = async (user: User, path: string) => (await server.request(path, { headers: user })).text();
const fare = (url: string) => research({ query: 'What does the Skarvik ferry crossing cost?', from: [url] });
const attached = () =>
  research({
    query: 'What is the codename?',
    attachments: [{ name: 'a.md', base64: btoa('The codename is Quince.') }],
  });

const INPUTS = {
  'a question': ['team', () => research({})],
  'a question with filters and a budget': ['team', () => research({ domains: ['-x.example'], maxTokens: 900_000 })],
  'a public address': ['team', () => fare(`http://${host}/open?page=2`)],
  'a refresh of a shared run': [
    'team',
    async () => call(ada, 'refresh-research', { runId: (await research({})).runId }),
  ],
  'a goal': ['private', () => research({ goal: 'The merger' })],
  'earlier learnings': ['private', () => research({ existingLearnings: ['The merger is late.'] })],
  'a system prompt': ['private', () => research({ systemPrompt: 'Write for the board.' })],
  answers: ['private', () => research({ answers: ['For the merger'] })],
  'answers that come later': [
    'private',
    async () => {
      servers.doubles().script(({ schema }) => schema?.properties?.questions && { json: { questions: ['Why?'] } });
      const { runId, status } = await research({ breadth: 2, clarify: true });
      servers.doubles().script();
      expect(status).toBe('needs-answers');
      const body = new URLSearchParams({ answers: 'For the merger' });
      await server.request(`/runs/${runId}/answers`, { method: 'POST', headers: ada, body });
      return call(ada, 'get-research', { runId });
    },
  ],
  'an address with a token': ['private', () => fare(`http://${host}/winter?access_token=hunter22`)],
  'an address with a password': ['private', () => fare(`http://ada:hunter22@${host}/summer`)],
  'a token in the question': ['private', () => research({ query: `${QUESTION} See http://${host}/?key=hunter22` })],
  'an attachment': ['private', attached],
  'stored pages': ['private', () => research({ search: ['knowledge'] })],
  'a hosted answer': ['private', () => call(ada, 'quick-research', { query: QUESTION, hosted: 'gemini' })],
  notes: [
    'private',
    async () =>
      call(ada, 'synthesize', { query: QUESTION, runIds: [(await research({})).runId], notes: ['It is late.'] }),
  ],
  'a synthesis of a private run': [
    'private',
    async () => call(ada, 'synthesize', { query: QUESTION, runIds: [(await research({ goal: 'The merger' })).runId] }),
  ],
  'a refresh of a private run': [
    'private',
    async () => call(ada, 'refresh-research', { runId: (await attached()).runId }),
  ],
};

/** Each says whether this user can tell that the run exists. */
const found = (path: string) => async (user: User, id: string) =>
  (await server.request(`/runs/${id}${path}`, { headers: user })).status !== 404;
const tool = (name: string, args: (id: string) => object) => async (user: User, id: string) =>
  (await call(user, name, args(id))).error?.code !== 'run-not-found';
const rest = (user: User, method: string, route: string, body?: object) =>
  server.request(`/api/v1${route}`, {
    method,
    headers: { ...user, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
const overRest = (method: string, path: string) => async (user: User, id: string) =>
  (await rest(user, method, `/runs/${id}${path}`)).status !== 404;
const READERS = {
  'the list': async (user: User, id: string) => (await page(user, '/runs')).includes(id),
  'the run': found(''),
  'its progress': found('/progress'),
  'its Markdown': found('/report.md'),
  'its JSON': found('/report.json'),
  'the list over MCP': async (user: User, id: string) =>
    JSON.stringify(await call(user, 'get-research', {})).includes(id),
  'get-research': tool('get-research', (runId) => ({ runId })),
  'the start of its id': tool('get-research', (id) => ({ runId: id.slice(0, 8), part: 'learnings' })),
  'export-report': tool('export-report', (runId) => ({ runId, outputPath: 'a.json' })),
  'the list over REST': async (user: User, id: string) => (await page(user, '/api/v1/runs?limit=1000')).includes(id),
  'the run over REST': overRest('GET', '?waitSeconds=1'),
  'its progress over REST': overRest('GET', '/progress'),
  'its events': overRest('GET', '/events'),
  'its export over REST': overRest('GET', '/exports/json'),
  'the resource': async (user: User, id: string) =>
    !(await (await server.rpc(user, 'resources/read', { uri: `deep-research://reports/${id}` })).text()).includes(
      'There is no run',
    ),
};
const USES = {
  'refresh-research': tool('refresh-research', (runId) => ({ runId })),
  synthesize: tool('synthesize', (id) => ({ query: QUESTION, runIds: [id] })),
  'the list of resources': async (user: User, id: string) =>
    (await (await server.rpc(user, 'resources/list')).text()).includes(id),
  'a refresh over REST': overRest('POST', '/refresh'),
  'a synthesis over REST': async (user: User, id: string) =>
    (await rest(user, 'POST', '/syntheses', { query: QUESTION, runIds: [id] })).status !== 404,
  'a finding': found('/findings/1'),
};
const CONTROLS = [
  ['cancel-research', {}],
  ['forget-research', {}],
  ['get-research', { resume: true }],
  ['get-research', { maxCost: 5 }],
] as const;
const REST_CONTROLS = [
  ['POST', '/cancel'],
  ['POST', '/resume'],
  ['DELETE', ''],
];

it.each(Object.entries(INPUTS))('%s', async (_input, [visibility, start]) => {
  const { runId, ...result } = await start();
  expect(result).toMatchObject({ visibility, yours: true });
  for (const [reader, sees] of Object.entries(READERS)) {
    expect([await sees(ada, runId), await sees(bo, runId)], reader).toEqual([true, visibility === 'team']);
  }
  for (const [use, sees] of Object.entries(USES)) expect(await sees(bo, runId), use).toBe(visibility === 'team');
  for (const [name, args] of CONTROLS) {
    const { error } = await call(bo, name, { runId, ...args });
    expect(error.code, name).toBe(visibility === 'team' ? 'not-owner' : 'run-not-found');
  }
  for (const [method, path] of REST_CONTROLS) {
    const { status } = await rest(bo, method, `/runs/${runId}${path}`);
    expect(status, `${method} ${path}`).toBe(visibility === 'team' ? 403 : 404);
  }
  expect(await page(ada, `/runs/${runId}`)).toContain(`class="visibility ${visibility}"`);
});

it("never serves a private run for a teammate's same request", async () => {
  for (const notes of [{ goal: 'The merger' }, { answers: ['For the merger'] }]) {
    const [mine, theirs] = [await research(notes), await call(bo, 'deep-research', { ...SMALL, ...notes })];
    expect(theirs).toMatchObject({ status: 'completed', yours: true, runId: expect.not.stringMatching(mine.runId) });
  }
});

it("shows a teammate a shared run's evidence, but not its budget or its bill", async () => {
  const { runId, usage, report } = await research({ language: 'English', maxCost: 7.25 });
  expect(usage.costUsd).toBeGreaterThan(0);
  const seen = await call(bo, 'deep-research', { ...SMALL, language: 'English' });
  expect(seen).toMatchObject({ runId, report, yours: false, usage: { costUsd: 0, totalTokens: 0, costBreakdown: [] } });
  expect(seen.usage.searches).toBe(usage.searches);
  const refreshed = await call(bo, 'refresh-research', { runId });
  expect([seen.request.maxCost, refreshed.request.maxCost]).toEqual([undefined, undefined]);
  expect((await call(bo, 'get-research', {})).runs.find((run) => run.runId === runId).costUsd).toBeNull();
});

describe('an address with a secret', () => {
  it("gives a page that is its sender's alone, whether a run or a verification read it", async () => {
    const { sources } = await fare(`http://${host}/autumn?token=hunter22`);
    const markdown = `The crossing costs [36 crowns](http://${host}/spring?sig=hunter22).`;
    await call(ada, 'verify-report', { markdown, backend: 'none' });
    for (const query of ['autumn crossing', 'spring crossing']) {
      const address = query.split(' ')[0];
      expect(JSON.stringify(await call(ada, 'search-knowledge', { query }))).toContain(`/${address}?`);
      expect(JSON.stringify(await call(bo, 'search-knowledge', { query }))).not.toContain('hunter22');
    }
    expect((await server.request(`/pages/${sources[0].pageId}`, { headers: bo })).status).toBe(404);
  });

  it('is never logged', async () => {
    await fare(`http://ada:hunter22@${host}/robots?api_key=hunter22&page=2`);
    server.app.log.warn({ reason: `"http://ada:hunter22@${host}/a?api_key=hunter22&page=2" failed` }, 'Lost a page');
    expect(JSON.stringify(logged)).toContain(`http://[redacted]@${host}/a?api_key=[redacted]&page=2`);
    expect(JSON.stringify(logged)).not.toContain('hunter22');
  });
});

it('finds both of two attachments with one name, sent together or apart', async () => {
  const send = (...texts: string[]) =>
    research({
      query: 'What do otters eat?',
      attachments: texts.map((text) => ({ name: 'n.md', base64: btoa(text) })),
    });
  const { sources } = await send('Otters eat urchins.', 'Otters eat crabs.');
  expect(sources.map(({ url }) => decodeURIComponent(url)).sort()).toEqual(['attachment:n (2).md', 'attachment:n.md']);
  await send('Otters eat eels.');
  const matches = JSON.stringify(await call(ada, 'search-knowledge', { query: 'otters eat', limit: 20 }));
  for (const food of ['urchins', 'crabs', 'eels']) expect(matches).toContain(food);
});

it("deletes an owner's run and its documents, and leaves a teammate's refresh of it", async () => {
  const own = await attached();
  expect(await call(ada, 'forget-research', { runId: own.runId })).toMatchObject({ pages: 1 });
  expect(JSON.stringify(await call(ada, 'search-knowledge', { query: 'codename' }))).not.toContain('Quince');

  const { runId } = await research({ effort: 'low' });
  const theirs = await call(bo, 'refresh-research', { runId });
  expect(await call(ada, 'forget-research', { runId })).toEqual({ runIds: [runId], pages: 0 });
  expect((await call(bo, 'get-research', { runId: theirs.runId })).report).toBe(theirs.report);
});
