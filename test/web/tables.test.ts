// Tables through the server: the form, the page in a browser, the downloads, MCP, and a refresh.
import { parse } from 'csv-parse/sync';
import { strFromU8, unzipSync } from 'fflate';
import { chromium } from 'playwright-core';
import { beforeAll, describe, expect, it } from 'vitest';
import { runReply } from '../../src/mcp/run-reply.ts';
import { HOSTS, statusesOf } from '../research/tables.ts';
import { requires } from '../support/requires.ts';
import { type Server, testServers } from './server.ts';

const executablePath = requires('chromium');
const servers = testServers();
let server: Server;
beforeAll(async () => {
  server = await servers.start({ BACKEND: 'none' });
});

const attached = (name: string, text: string) => ({ name, base64: Buffer.from(text).toString('base64') });
const attachments = HOSTS.map(({ title, markdown }) => attached(`${title}.md`, `# ${title}\n\n${markdown}`));
const call = (name: string, args: object) => server.callTool({}, name, { ...args, waitSeconds: 50 });
const research = async (args: object) =>
  (await call('deep-research', { query: 'Compare.', ...args })).structuredContent;

describe.skipIf(!executablePath)('in a browser', () => {
  it('fills a table from the form, and a click on a cell opens its quote', async () => {
    const browser = await chromium.launch({
      executablePath,
      args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    });
    try {
      const page = await browser.newPage({ baseURL: server.url });
      page.setDefaultTimeout(60_000);
      await page.goto('/');
      await page.getByLabel('Question', { exact: true }).fill('Compare the hosts.');
      const files = attachments.map(({ name, base64 }) => ({
        name,
        mimeType: 'text/markdown',
        buffer: Buffer.from(base64, 'base64'),
      }));
      await page.locator('input[type=file]').setInputFiles(files);
      await page.getByText('Fill a table').click();
      await page.locator('[name=rows]').fill('Aldmoor\n\nBirchley\n');
      const send = () => page.getByRole('button', { name: 'Research', exact: true }).click();
      await send();
      expect(await page.getByRole('alert').textContent()).toContain('“Rows” needs “Columns”');
      await page.locator('[name=columns]').fill('monthly price\tbackups');
      await send();

      const cell = page.getByRole('cell', { name: '22 crowns' });
      // The table shows before the script that answers a click has run.
      await cell.waitFor();
      await page.waitForLoadState();
      await cell.click({ position: { x: 4, y: 4 } });
      expect(await page.locator('#panel mark').textContent()).toBe('The monthly price of Birchley is 22 crowns.');
      expect(await page.getByRole('cell', { name: 'not found' }).count()).toBe(1);
      const [download] = await Promise.all([
        page.waitForEvent('download'),
        page.getByRole('link', { name: 'XLSX' }).click(),
      ]);
      expect(download.suggestedFilename()).toMatch(/compare-the-hosts-\w+\.xlsx$/);
    } finally {
      await browser.close();
    }
  });
});

describe('a table for a spreadsheet', () => {
  const columns = ['monthly price', '=1+1', 'a;=2+2', '@home', '007'];
  const download = async (format: string) => {
    for (const page of HOSTS) servers.doubles().web.set(page);
    const { runId } = await research({ rows: ['Aldmoor', '-Zürich'], columns });
    return Buffer.from(await (await server.request(`/runs/${runId}/report.${format}`)).arrayBuffer());
  };

  it('has its quotes and links in CSV, and no formula', async () => {
    const csv = await download('csv');
    const [first, second] = parse(csv, { bom: true, columns: true }) as Record<string, string>[];
    expect(Object.keys(first).slice(0, 6)).toEqual(['Name', 'monthly price', "'=1+1", 'a;=2+2', "'@home", '007']);
    expect(first['monthly price: quote']).toBe('The monthly price of Aldmoor is 14 crowns.');
    expect(first['monthly price: link']).toMatch(/^https:\/\/aldmoor\.example\/#:~:text=The%20monthly/);
    expect([second.Name, second['monthly price: status']]).toEqual(["'-Zürich", 'not-found']);
    expect(csv.toString()).toMatch(/^\ufeff"Name".*,"a;=2\+2",/);
  });

  it('has them in XLSX, where every cell is text', async () => {
    const parts = unzipSync(await download('xlsx'));
    const texts = strFromU8(parts['xl/sharedStrings.xml']);
    for (const text of ['>=1+1<', '>007<', '>-Zürich<', '>(not found)<', '>https://aldmoor.example/#'])
      expect(texts).toContain(text);
    const cells = [1, 2].flatMap((sheet) => strFromU8(parts[`xl/worksheets/sheet${sheet}.xml`]).match(/<c [^>]*><\w/g));
    expect(cells.filter((cell) => !/t="s".*<v$/.test(cell))).toEqual([]);
  });

  it('is refused for a run without one', async () => {
    const { runId } = await research({ query: 'What is the monthly price?', attachments });
    expect((await server.request(`/runs/${runId}/report.csv`)).status).toBe(400);
    expect(await (await server.request(`/runs/${runId}`)).text()).not.toContain('report.csv');
  });
});

describe('over MCP', () => {
  it('a table comes with the report, and as a part', async () => {
    const { runId, table } = await research({ attachments, columns: ['monthly price', 'backups'] });
    expect(statusesOf({ table })).toBe('found found found not-found');
    expect((await call('get-research', { runId, part: 'table' })).structuredContent.table).toEqual(table);
  });

  it('a large table or data is never cut: it comes in pages', async () => {
    const { runId } = await research({ attachments, columns: ['backups'] });
    const stored = await server.app.runs.get(runId, { owner: 'local', remote: false });
    const cells = [{ value: 'long '.repeat(200), status: 'found' as const, learningIds: [1] }];
    const rows = Array.from({ length: 50 }, (_, at) => ({ name: `${at}`, cells }));
    const result = { ...stored, table: { columns: ['a'], rows }, data: rows, basis: {} };
    const pagesOf = (part) => {
      const at = (page): any => runReply(result, { part, page, responseFormat: 'json' }).structuredContent;
      return Array.from({ length: at(1).pageCount }, (_, index) => at(index + 1));
    };
    expect(Object.keys(pagesOf('report')[0])).not.toEqual(expect.arrayContaining(['table']));
    expect(pagesOf('table').flatMap(({ table }) => table.rows)).toEqual(rows);
    expect(
      JSON.parse(
        pagesOf('data')
          .map(({ dataText }) => dataText)
          .join(''),
      ).data,
    ).toEqual(rows);
  });

  it('a schema may be sent as an object, and is filled through a real client of the model', async () => {
    const schema = { type: 'object', properties: { facts: { type: 'array', items: { type: ['string', 'null'] } } } };
    const { status, data, basis } = await research({
      query: 'What is the monthly price?',
      attachments,
      schema,
      backend: 'gemini',
    });
    expect(status).toBe('completed');
    expect(Object.keys(basis)).toEqual(data.facts.map((_, at) => `/facts/${at}`));
  });

  const many = Array.from({ length: 51 }, (_, at) => attached(`${at}.md`, `Document number ${at} has a price.`));
  it.each([
    [{ schema: '{"type":"string"}' }, 'schema needs a model'],
    [{ columns: ['price'] }, "Finding a table's rows needs a model"],
    [{ columns: ['price'], attachments: many, backend: 'gemini' }, 'at most 50 rows'],
    [{ formats: ['csv'] }, 'formats csv saves a table, so it needs columns'],
  ])('bad input is refused before anything is spent (%#)', async (args, message) => {
    expect((await research(args)).error.message).toContain(message);
    expect(servers.doubles().served()).toEqual([]);
  });
});

it('a refresh keeps an unchanged table, and fills a changed one anew', async () => {
  const pages = HOSTS.map((page) => ({
    ...page,
    url: `${page.url}prices`,
    title: `${page.title} prices`,
    markdown: page.markdown.replaceAll('monthly price', 'setup fee'),
  }));
  for (const page of pages) servers.doubles().web.set(page);
  const first = await research({ rows: ['Aldmoor', 'Birchley'], columns: ['setup fee'] });
  const refresh = async (runId: string) => (await call('refresh-research', { runId })).structuredContent;
  const quotesOf = ({ table, learnings }) =>
    table.rows.map(({ cells: [{ learningIds }] }) => learnings.find(({ id }) => id === learningIds[0]).quote);
  const same = await refresh(first.runId);
  expect(quotesOf(same)).toEqual(quotesOf(first));

  servers.doubles().web.set({ ...pages[1], markdown: pages[1].markdown.replace('22', '25') });
  const changed = await refresh(same.runId);
  expect(quotesOf(changed)).toEqual([
    'The setup fee of Aldmoor is 14 crowns.',
    'The setup fee of Birchley is 25 crowns.',
  ]);
  expect(changed.changes.changed).toHaveLength(1);
});

it('a follow-up searches only for the cells that the earlier evidence leaves empty', async () => {
  const markdown = 'Corwick has 40 servers.\n\nCorwick employs 12 engineers.';
  servers.doubles().web.set({ url: 'https://corwick.example/', title: 'Corwick', markdown });
  const first = await research({ rows: ['Corwick'], columns: ['servers'] });
  servers.doubles().reset();
  const next = await research({ followUp: first.runId, rows: ['Corwick'], columns: ['servers', 'engineers'] });
  expect(statusesOf(next)).toBe('found found');
  const searches = servers.doubles().served();
  expect(searches.flatMap(({ service, input }) => (service === 'search' ? input : []))).toEqual(['Corwick engineers']);
});
