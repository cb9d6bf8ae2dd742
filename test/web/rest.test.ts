import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { QUESTION } from '../support/doubles/index.ts';
import { eventsIn, type RestClient, restClient } from './rest-client.ts';
import { bearer, JWT_MODE, type Server, testServers } from './server.ts';

const FARE = 'The crossing on the Skarvik ferry costs 36 crowns for each passenger, all year round.';
const site = createServer((request, response) => {
  response.writeHead(request.url === '/robots.txt' ? 404 : 200, { 'content-type': 'text/plain' }).end(FARE);
});
await once(site.listen(0, '127.0.0.1'), 'listening');
afterAll(() => void site.close());
const host = `127.0.0.1:${site.address().port}`;

const servers = testServers();
const SMALL = { query: QUESTION, depth: 1, breadth: 1 };
const ALLOWED = 'https://app.example';
const attached = (name: string, text: string) => [{ name, base64: btoa(text) }];
let server: Server;
let ada: RestClient;
let bo: RestClient;
beforeAll(async () => {
  server = await servers.start({
    ...JWT_MODE,
    ...servers.doubles().fullEnv,
    DEEP_RESEARCH_ALLOWED_HOSTS: host,
    MCP_ALLOWED_ORIGINS: ALLOWED,
    MCP_MAX_BODY_MB: '0.5',
  });
  ada = await restClient(server, bearer(await server.tokenFor('ada')));
  bo = await restClient(server, bearer(await server.tokenFor('bo')));
});

/** Starts a run whose searches wait until they are let go. */
async function heldRun(client: RestClient, goal: string) {
  const gate = new AbortController();
  const doubles = servers.doubles();
  const opened = once(gate.signal, 'abort').then(() => undefined);
  doubles.script(({ service }) => (service === 'search' ? opened : undefined));
  const { runId } = (await client.send('POST', '/runs', { ...SMALL, goal, maxAgeDays: 0 })).json;
  await vi.waitUntil(() => doubles.calls.some(({ service }) => service === 'search'), 60_000);
  return { runId, letGo: () => gate.abort() };
}

describe('the operations', () => {
  it('starts a run, gives its whole result, and reuses it for a teammate', async () => {
    const { json, headers } = await ada.send('POST', '/runs', { ...SMALL, formats: ['md', 'docx'] });
    expect(headers.get('location')).toBe(`/api/v1/runs/${json.runId}`);
    const run = (await ada.send('GET', `/runs/${json.runId}?waitSeconds=100`)).json;
    const stored = await server.app.runs.get(run.runId, { owner: 'user:ada', remote: true });
    const files = ['md', 'docx'].map((format) => `${server.url}/api/v1/runs/${run.runId}/exports/${format}`);
    expect(run).toEqual({ ...stored, status: 'completed', report: expect.stringContaining('[^1]:'), files });
    expect(existsSync(join(server.app.settings.home, 'reports'))).toBe(false);

    const again = (await bo.send('POST', '/runs', SMALL)).json;
    expect(again).toMatchObject({ runId: run.runId, status: 'completed', warnings: [{ code: 'run-reused' }] });
    expect((await bo.send('GET', '/runs?mine=true')).json.runs).toEqual([]);
    expect((await ada.send('GET', '/runs?words=skerry&limit=1')).json.runs).toMatchObject([{ runId: run.runId }]);

    const [{ quote, sourceId, start, end }] = run.learnings;
    const { pageId } = run.sources.find(({ id }) => id === sourceId);
    expect((await ada.send('GET', `/pages/${pageId}`)).json.text.slice(start, end)).toBe(quote);
  });

  it('answers quickly, synthesizes, refreshes and follows up', async () => {
    const { runId } = await ada.finish('/runs', SMALL);
    const runs = [
      await ada.finish('/answers', { query: QUESTION }),
      await ada.finish('/answers', { query: QUESTION, hosted: 'gemini' }),
      await ada.finish('/syntheses', { query: QUESTION, runIds: [runId] }),
      await ada.finish(`/runs/${runId}/refresh`),
      await ada.finish('/runs', { ...SMALL, query: 'Make it a table', followUp: runId }),
    ];
    expect(runs.map(({ status }) => status)).toEqual(Array(5).fill('completed'));
    expect(runs.map(({ parentRunId }) => parentRunId)).toEqual([null, null, null, runId, runId]);
    const kinds = (await ada.send('GET', '/runs?limit=5')).json.runs.map(({ kind }) => kind);
    expect(kinds).toEqual(['research', 'refresh', 'synthesize', 'hosted', 'ask']);
  });

  it('continues a run with a plan, with answers, and with a larger budget', async () => {
    const planned = await ada.finish('/runs', { ...SMALL, goal: 'A plan', reviewPlan: true });
    expect(planned).toMatchObject({ status: 'needs-approval', estimate: { searches: expect.any(Number) } });
    const approved = await ada.finish(`/runs/${planned.runId}/resume`, { plan: [QUESTION] });
    expect(approved).toMatchObject({ status: 'completed', plan: { questions: [{ text: QUESTION }] } });

    servers.doubles().script(({ schema }) => schema?.properties?.questions && { json: { questions: ['Why?'] } });
    const asking = await ada.finish('/runs', { ...SMALL, goal: 'Answers', clarify: true });
    servers.doubles().script();
    expect(asking).toMatchObject({ status: 'needs-answers', questions: ['Why?'] });
    const answered = await ada.finish(`/runs/${asking.runId}/resume`, { answers: ['For a talk'] });
    expect(answered).toMatchObject({ status: 'completed', request: { answers: ['For a talk'] } });

    const capped = await ada.finish('/runs', { ...SMALL, goal: 'A budget', maxTokens: 100 });
    expect(capped.error).toMatchObject({ code: 'budget-reached', budget: 'maxTokens' });
    expect((await ada.finish(`/runs/${capped.runId}/resume`, { maxTokens: 900_000 })).status).toBe('completed');
  });

  it('deletes a run only once it is cancelled, and cancelling keeps it', async () => {
    const { runId } = await heldRun(ada, 'To cancel');
    expect((await ada.send('GET', `/runs/${runId}?waitSeconds=0.2`)).json.status).toBe('running');
    expect((await ada.send('GET', `/runs/${runId}/progress`)).json.phase).toBe('researching');
    expect((await ada.send('GET', `/runs/${runId}/exports/pdf`)).json.error.code).toBe('no-report');
    expect((await ada.send('DELETE', `/runs/${runId}`)).json.error.message).toContain('cancel it');
    expect((await ada.send('POST', `/runs/${runId}/cancel`)).json.status).toBe('cancelled');
    expect((await ada.send('DELETE', `/runs/${runId}`)).json.runIds).toEqual([runId]);
    expect(await ada.send('GET', `/runs/${runId}`)).toMatchObject({
      status: 404,
      json: { error: { code: 'run-not-found' } },
    });
  });

  it('exports a table, a report and any Markdown as downloads', async () => {
    const table = { columns: ['fare'], attachments: attached('ferry.md', FARE) };
    const { runId } = await ada.finish('/runs', { query: 'What does the ferry cost?', ...table });
    const csv = await ada.send('GET', `/runs/${runId}/exports/csv`);
    expect(csv.headers.get('content-disposition')).toMatch(/^attachment; filename=".*\.csv"/);
    expect(await csv.response.text()).toContain('fare');
    const html = await ada.send('GET', `/runs/${runId}/exports/html?title=Fares`);
    expect(await html.response.text()).toContain('<title>Fares</title>');
    const own = await ada.send('POST', '/exports', { markdown: '# Tides\n\n![A chart](chart.png)', format: 'html' });
    expect(own.headers.get('export-warning')).toMatch(/^images-omitted; /);
    expect(await own.response.text()).toContain('<title>Tides</title>');
  });

  it('lets a caller find, read and submit', async () => {
    const request = { query: 'What does the ferry cost?', attachments: attached('fares.md', FARE) };
    const { runId, passages } = (await ada.send('POST', '/evidence', request)).json;
    expect(passages[0].text).toBe(`[S1] ${FARE}`);
    const read = await ada.send('POST', `/runs/${runId}/read`, { source: passages[0].sourceId });
    expect(read.json.passages[0].text).toContain(FARE);
    const submit = async (text: string) =>
      (await ada.send('POST', `/runs/${runId}/report`, { markdown: `# Fares\n\n${text} [S1]` })).json;
    expect(await submit('It costs 99 crowns.')).toMatchObject({ status: 'needs-report', faults: [{}], files: [] });
    expect(await submit(FARE)).toMatchObject({ status: 'completed', faults: [] });
  });

  it('adds pages for the team and attachments for their sender, and recalls them', async () => {
    const documents = { sources: [`http://${host}/fares`], attachments: attached('o.md', 'Otters ride the ferry.') };
    expect((await ada.send('POST', '/documents', documents)).json).toMatchObject({ added: 2, failed: 0 });
    const recalled = async (client: RestClient) =>
      (await client.send('GET', '/knowledge?query=otters+Skarvik+ferry&limit=50')).json.matches;
    const own = (await recalled(ada)).find(({ url }) => url === 'attachment:o.md');
    const theirs = (await recalled(bo)).map(({ url }) => url);
    expect([theirs.includes(documents.sources[0]), theirs.includes(own.url)]).toEqual([true, false]);
    expect((await bo.send('GET', `/pages/${own.pageId}`)).json.error.code).toBe('page-not-found');
  });

  it('audits a report once, however often it is sent', async () => {
    const verify = vi.spyOn(server.app, 'verify');
    const audit = () => ada.send('POST', '/audits', { markdown: `${FARE} [Fares](http://${host}/fares)` });
    const [first, second] = await Promise.all([audit(), audit()]);
    expect(first.json.claims).toMatchObject([{ verdict: 'supported' }]);
    expect([second.json, verify.mock.calls.length]).toEqual([first.json, 1]);
  });

  it('starts, lists and stops a watch, for its owner alone', async () => {
    const { runId } = await ada.finish('/runs', SMALL);
    const { watchId } = (await ada.send('POST', '/watches', { runId, every: '2w' })).json;
    expect((await ada.send('GET', '/watches')).json.watches).toMatchObject([{ watchId, every: '2w' }]);
    expect((await bo.send('GET', '/watches')).json.watches).toEqual([]);
    expect((await bo.send('DELETE', `/watches/${watchId}`)).status).toBe(404);
    expect((await ada.send('DELETE', `/watches/${watchId}`)).json).toEqual({ watchId });
  });

  it('streams progress, and then the result', async () => {
    const { runId, letGo } = await heldRun(ada, 'To stream');
    const { response } = await ada.send('GET', `/runs/${runId}/events`);
    let stream = '';
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
      stream += text;
      letGo();
    }
    const events = eventsIn(stream);
    expect(events[0]).toMatchObject({ event: 'progress', data: { status: 'running', nodes: [{ status: 'pending' }] } });
    expect(events.at(-1)).toEqual({ event: 'result', data: (await ada.send('GET', `/runs/${runId}`)).json });
    for (const { event, data } of events) ada.expectToFit(event === 'result' ? 'Run' : 'Progress', data);
  });

  it('describes the operations that were tried above, with the limits that it enforces', async () => {
    const { paths, components } = (await ada.send('GET', '/openapi.json')).json;
    const ids = Object.values(paths).flatMap((path) => Object.values(path).map(({ operationId }) => operationId));
    expect(ids.sort()).toEqual([...ada.used].sort());
    for (const name of Object.keys(components.schemas)) expect(ada.validatorOf(name), name).toBeTypeOf('function');
    const requests = [SMALL, {}, { ...SMALL, depth: 9 }, { ...SMALL, dept: 1 }];
    expect(requests.map((request) => ada.validatorOf('ResearchRequest')(request))).toEqual([true, false, false, false]);
  });
});

describe('a wait', () => {
  it.each(['/events', '?waitSeconds=3600'])('at %s ends when its client goes, and the run goes on', async (ending) => {
    const { runId, letGo } = await heldRun(ada, `To leave ${ending}`);
    const wait = vi.spyOn(server.app.runs, 'wait').mockClear();
    const leaving = new AbortController();
    const asked = Promise.allSettled([
      ada.send('GET', `/runs/${runId}${ending}`, undefined, { signal: leaving.signal }),
    ]);
    await vi.waitUntil(() => wait.mock.calls.length > 0, 60_000);
    leaving.abort();
    await asked;
    expect((await wait.mock.results[0].value).status).toBe('running');
    letGo();
    expect((await ada.send('GET', `/runs/${runId}?waitSeconds=100`)).json.status).toBe('completed');
  });

  it('is not begun for a HEAD request', async () => {
    const { runId } = await ada.finish('/runs', SMALL);
    const wait = vi.spyOn(server.app.runs, 'wait').mockClear();
    const headers = bearer(await server.tokenFor('ada'));
    const { status } = await server.request(`/api/v1/runs/${runId}/events`, { method: 'HEAD', headers });
    expect([status, wait.mock.calls.length]).toEqual([200, 0]);
  });

  it('ends cleanly when the server stops: a stream with no result, a poll with the run as it stands', async () => {
    const stopping = await servers.start({ DEEP_RESEARCH_QUEUE: 'stopping' });
    const client = await restClient(stopping);
    const { runId } = await heldRun(client, 'To outlive its server');
    const wait = vi.spyOn(stopping.app.runs, 'wait');
    const { response } = await client.send('GET', `/runs/${runId}/events`);
    const poll = client.send('GET', `/runs/${runId}?waitSeconds=3600`);
    await vi.waitUntil(() => wait.mock.calls.length === 2, 60_000);
    const [stream, { json }] = await Promise.all([response.text(), poll, stopping.stop()]);
    expect([json.status, ...new Set(eventsIn(stream).map(({ event }) => event))]).toEqual(['running', 'progress']);
    await stopping.app.close();
  });
});

describe('a refusal', () => {
  it.each([
    ['POST', '/runs', { body: '{"query":' }, /not valid JSON/],
    ['POST', '/runs', { body: '[]' }, /must be an object/],
    ['POST', '/runs', { body: `{"query":${'['.repeat(50_000)}${']'.repeat(50_000)}}` }, /^query must be text/],
    [
      'POST',
      '/runs',
      { body: `{"schema":${'{"a":'.repeat(50_000)}1${'}'.repeat(50_001)}` },
      /^schema cannot be written/,
    ],
    ['POST', '/runs', {}, /^query is required/],
    ['POST', '/runs', { body: JSON.stringify(SMALL), headers: { 'content-type': 'text/plain' } }, /Content-Type/],
    ['POST', '/runs?depth=1', { body: JSON.stringify(SMALL) }, /^Unknown option "depth". Remove it/],
    ['POST', '/runs/abc/cancel', { body: '{"now":true}' }, /^Unknown option "now"/],
    ['POST', '/documents', { body: '{}' }, /^Give sources or attachments/],
    ['GET', '/runs/abc?waitSeconds=soon', {}, /^waitSeconds must be a number/],
    ['GET', '/runs/abc?waitSeconds=1&waitSeconds=2', {}, /^waitSeconds must be a number/],
    ['GET', '/runs/abc?wait=1', {}, /The options are: waitSeconds/],
    ['GET', '/runs/abc/exports/exe', {}, /^format must be one of md/],
    ['GET', '/pages/first', {}, /^pageId must be a/],
  ])('of bad input is a 400 (%s %s, %#)', async (method, route, init, message) => {
    const { status, json } = await ada.send(method, route, undefined, init);
    expect([status, json.error]).toEqual([400, { code: 'bad-usage', message: expect.stringMatching(message) }]);
  });

  it.each([{ depth: 9 }, { after: '2025-02-30' }, { rows: ['a'] }, { followUp: 'abc' }, { from: ['notes.md'] }])(
    'of %j is the same as over MCP',
    async (options) => {
      const request = { query: QUESTION, ...options };
      const overMcp = await server.callTool(bearer(await server.tokenFor('ada')), 'deep-research', request);
      expect((await ada.send('POST', '/runs', request)).json).toEqual(overMcp.structuredContent);
    },
  );

  it("keeps a caller from the server's files", async () => {
    const own = import.meta.filename;
    for (const [route, body] of [
      ['/runs', { query: QUESTION, from: [own] }],
      ['/answers', { query: QUESTION, outputDir: server.app.settings.home }],
      ['/syntheses', { query: QUESTION, from: [import.meta.url] }],
      ['/evidence', { query: QUESTION, from: [own] }],
      ['/runs/abc/report', { markdown: 'Text', outputDir: server.app.settings.home }],
      ['/documents', { sources: [own] }],
    ] as const) {
      const { status, json } = await ada.send('POST', route, body);
      expect([status, json.error.code], route).toEqual([400, 'remote-file']);
    }
  });

  it('is JSON whatever its cause, even for a browser', async () => {
    const { runId } = await ada.finish('/runs', SMALL);
    const cookie = `deep_research_token=${await server.tokenFor('bo')}`;
    const refused = async (method: string, route: string, headers = {}, body?: unknown) => {
      const { status, json } = await bo.send(method, route, body, { headers: { accept: 'text/html', ...headers } });
      return `${status} ${json.error.code}`;
    };
    expect(await refused('GET', '/runs', { authorization: '', cookie })).toBe('401 invalid-token');
    expect(await refused('GET', '/runs', { origin: 'https://other.example' })).toBe('403 forbidden');
    expect(await refused('DELETE', `/runs/${runId}`)).toBe('403 not-owner');
    expect(await refused('GET', '/reports')).toBe('404 not-found');
    expect(await refused('GET', '/runs/%00/events')).toMatch(/^40[04] /);
    expect(await refused('PUT', '/runs')).toBe('405 method-not-allowed');
    expect((await bo.send('PUT', '/runs')).headers.get('allow')).toBe('POST, GET');
    expect(await refused('POST', '/runs', {}, { query: 'a'.repeat(600_000) })).toBe('413 too-large');
    const shared = await bo.send('GET', '/runs', undefined, { headers: { origin: ALLOWED } });
    expect(shared.headers.get('access-control-allow-origin')).toBe(ALLOWED);
  });

  it("hides the server's secrets, and a bug's details, in a stream too", async () => {
    const { json } = await ada.send('GET', `/runs?limit=${JWT_MODE.MCP_AUTH_SECRET_KEY}`);
    expect(json.error.message).toBe('limit must be a number, not "[redacted]".');
    const { runId } = await ada.finish('/runs', SMALL);
    const wait = vi.spyOn(server.app.runs, 'wait').mockRejectedValue(new Error('a detail'));
    const polled = await ada.send('GET', `/runs/${runId}?waitSeconds=1`);
    const stream = await (await ada.send('GET', `/runs/${runId}/events`)).response.text();
    wait.mockRestore();
    const error = { code: 'internal-error', message: expect.not.stringContaining('a detail') };
    expect([polled.status, polled.json]).toEqual([500, { error }]);
    expect(eventsIn(stream)).toEqual([{ event: 'error', data: { error } }]);
  });

  it('comes once the allowance that is shared with MCP is spent, but not for polling', async () => {
    const limited = await servers.start({ MCP_RATE_LIMIT: '2', DEEP_RESEARCH_QUEUE: 'limited' });
    const client = await restClient(limited);
    await limited.callTool({}, 'search-knowledge', { query: 'tides' });
    expect((await client.send('GET', '/knowledge?query=tides')).status).toBe(200);
    const { status, json, headers } = await client.send('POST', '/runs', SMALL);
    expect([status, json.error.code, headers.has('retry-after')]).toEqual([429, 'too-many-requests', true]);
    for (let poll = 0; poll < 5; poll++) expect((await client.send('GET', '/runs')).status).toBe(200);
  });
});
