import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { exportDocument } from '../../src/report/export/index.ts';
import { QUESTION, RELATED_QUESTION } from '../support/doubles/index.ts';
import { requires } from '../support/requires.ts';
import { bearer, JWT_MODE, type Server, testServers } from './server.ts';

const executablePath = requires('chromium');

describe.skipIf(!executablePath)('the web pages', () => {
  const servers = testServers();
  let server: Server;
  let browser: Browser;
  /** Script errors, blocked content, dialogs, and requests to anywhere but the server. */
  const surprises: string[] = [];

  beforeAll(async () => {
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
    [server, browser] = await Promise.all([servers.start(JWT_MODE), chromium.launch({ executablePath, args })]);
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(surprises.splice(0)).toEqual([]);
  });
  afterAll(() => browser.close());

  async function signIn(options: BrowserContextOptions = {}): Promise<Page> {
    const page = await browser.newPage({ baseURL: server.url, ...options });
    page.setDefaultTimeout(60_000);
    page.on('pageerror', ({ message }) => surprises.push(message));
    page.on('dialog', (dialog) => surprises.push(dialog.message()));
    page.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && surprises.push(line.text()));
    page.on('request', (request) => request.url().startsWith(server.url) || surprises.push(request.url()));
    await page.goto('/');
    await page.getByLabel('Token').fill(await server.tokenFor('ada'));
    await page.keyboard.press('Enter');
    await page.getByLabel('Question', { exact: true }).waitFor();
    return page;
  }
  const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
  async function ask(page: Page, question: string): Promise<void> {
    await page.getByLabel('Question', { exact: true }).fill(question);
    await press(page, 'Research');
  }
  const attach = (page: Page, name: string, text: string) =>
    page.getByLabel('Documents').setInputFiles({ name, mimeType: 'text/markdown', buffer: Buffer.from(text) });
  const status = (page: Page, name: string) => page.locator(`.toolbar .badge.${name}`).waitFor();

  /** Holds the searches after the first `free` ones, until the returned function is called. */
  function holdSearches(free: number): () => void {
    let release: () => void;
    const released = new Promise<undefined>((resolve) => {
      release = () => resolve(undefined);
    });
    let seen = 0;
    servers.doubles().script(({ service }) => (service === 'search' && ++seen > free ? released : undefined));
    return () => release();
  }

  it('starts a run, grows its tree, and opens a citation at its quote, all by keyboard', async () => {
    const page = await signIn();
    const release = holdSearches(1);
    await page.getByLabel('Question', { exact: true }).fill(QUESTION);
    await page.keyboard.press('Control+Enter');
    await page.locator('.node.done .claim').first().waitFor();
    expect(await page.locator('.node.working').count()).toBeGreaterThan(0);
    expect(await page.locator('.figures').innerText()).toMatch(/Cost\s+\$0\.\d*[1-9]/);
    release();

    const citation = page.locator('article a.citation').first();
    await citation.press('Enter');
    const mark = page.locator('#panel mark');
    await mark.first().waitFor();
    const { learnings } = await (await page.request.get(`${page.url()}/report.json`)).json();
    const id = Number(/findings\/(\d+)/.exec(await citation.getAttribute('href'))[1]);
    expect((await mark.allInnerTexts()).join('')).toBe(learnings.find((learning) => learning.id === id).quote);
    await page.keyboard.press('Escape');
    expect(await page.locator('#panel').isHidden()).toBe(true);
    expect(await citation.evaluate((link) => link === document.activeElement)).toBe(true);
  });

  it('cancels, resumes, downloads and refreshes a run, and signs out', async () => {
    const page = await signIn();
    const release = holdSearches(0);
    await ask(page, RELATED_QUESTION);
    await press(page, 'Cancel');
    await status(page, 'cancelled');
    release();
    await press(page, 'Resume');
    await status(page, 'completed');

    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name: 'PDF' }).click(),
    ]);
    expect(download.suggestedFilename()).toMatch(/^[\d-]{11}how-do-the-turbines.*\.pdf$/);
    expect(readFileSync(await download.path(), 'latin1')).toMatch(/^%PDF-/);

    const first = page.url();
    await press(page, 'Refresh');
    await page.waitForURL((url) => url.href !== first);
    await status(page, 'completed');
    await press(page, 'Sign out');
    await page.getByLabel('Token').waitFor();
    expect((await page.goto(first)).status()).toBe(401);
  });

  it('asks clarifying questions about an attachment, and shows its HTML as text', async () => {
    const markup = '<img src=x onerror=alert(1)>';
    const page = await signIn();
    await attach(page, 'lock.md', `# Lock ${markup}\n\nThe canal lock ${markup} lifts boats by 4 metres.\n`);
    await page.getByLabel('clarifying').check();
    await ask(page, `How far does the canal lock ${markup} lift boats?`);
    await page.locator('input[name=answers]').first().fill('In metres');
    await press(page, 'Continue');
    await page.locator('article a.citation').first().click();
    expect(await page.locator('#panel .stored').innerText()).toContain(`The canal lock ${markup} lifts`);
    const { request } = await (await page.request.get(`${page.url()}/report.json`)).json();
    expect(request.answers[0]).toBe('In metres');

    for (const path of [page.url(), '/runs', '/knowledge?q=canal+lock']) {
      await page.goto(path);
      expect(await page.locator('main').innerText()).toContain(markup);
      expect(await page.locator('main img').count()).toBe(0);
    }
  });

  it('keeps what was typed when an option is refused, and names the field', async () => {
    const page = await signIn();
    await page.getByText('More options').click();
    await page.getByLabel('Only these sites').fill('nasa.gov, -esa.int');
    await ask(page, QUESTION);
    expect(await page.getByRole('alert').innerText()).toContain('“Only these sites” mixes');
    expect(await page.getByLabel('Question', { exact: true }).inputValue()).toBe(QUESTION);
  });

  it.each([true, false])(
    'loses no file to a refusal, and reads a budget of $0.50 (script: %s)',
    async (javaScriptEnabled) => {
      const page = await signIn({ javaScriptEnabled });
      await attach(page, 'deal: 1.md', `The codename of the deal is Marmalade, with script ${javaScriptEnabled}.\n`);
      await page.getByText('More options').click();
      await page.getByLabel('Budget in US dollars').fill('cheap');
      await ask(page, 'What is the codename of the deal?');
      expect(await page.getByRole('alert').innerText()).toContain('“Budget in US dollars” must be a number');
      await page.getByLabel('Budget in US dollars').fill('$0.50');
      await press(page, 'Research');
      await status(page, 'completed');
      const { request } = await (await page.request.get(`${page.url()}/report.json`)).json();
      expect(request).toMatchObject({ maxCost: 0.5, search: [], attachments: [{ name: 'deal: 1.md' }] });
      expect(await page.locator('.toolbar .visibility').innerText()).toBe('Only you');
    },
  );

  it.each([true, false])('loses no form to an expired sign-in (script: %s)', async (javaScriptEnabled) => {
    const page = await signIn({ javaScriptEnabled });
    // A reload sends a file again from the disk.
    const file = join(server.app.settings.home, 'pier.md');
    writeFileSync(file, `The pier is 80 metres long, with script ${javaScriptEnabled}.\n`);
    await page.getByLabel('Documents').setInputFiles(file);
    const cookies = await page.context().cookies();
    await page.context().clearCookies();
    await ask(page, 'How long is the pier?');
    await page.getByText('new tab').waitFor();
    await page.context().addCookies(cookies);
    await (javaScriptEnabled ? press(page, 'Research') : page.reload());
    await status(page, 'completed');
    expect(await page.locator('article').innerText()).toContain('80 metres');
  });

  it('says who will see a run before it is sent, and names a bad file in plain sight', async () => {
    const page = await signIn();
    const audience = (text: string) => page.locator('.audience', { hasText: text }).waitFor();
    await audience('Everyone on this server');
    await page.getByText('More options').click();
    await page.getByLabel('What it is for').fill('A merger');
    await audience('Only you');
    await page.getByLabel('What it is for').fill('');
    await audience('Everyone on this server');
    const files = { 'quay.md': 'The quay has 6 cranes.', 'torn.pdf': '%PDF-1.7 and no more' };
    await page
      .getByLabel('Documents')
      .setInputFiles(Object.entries(files).map(([name, text]) => ({ name, mimeType: '', buffer: Buffer.from(text) })));
    await audience('Only you');
    await ask(page, 'How many cranes has the quay?');
    await status(page, 'completed');
    expect(await page.locator('.notice', { hasText: 'torn.pdf' }).isVisible()).toBe(true);
    await page.goto('/runs');
    expect(await page.locator('.rows li').first().innerText()).toContain('Only you');
  });

  it('asks for a larger budget to resume a run that reached one', async () => {
    const page = await signIn();
    const request = { query: QUESTION, maxPages: 2, maxAgeDays: 0 };
    const { runId } = (await server.callTool(bearer(await server.tokenFor('ada')), 'deep-research', request))
      .structuredContent;
    await page.goto(`/runs/${runId}`);
    await page.getByLabel('Budget in pages').fill('1,000');
    await press(page, 'Resume');
    await status(page, 'completed');
  });

  it('warns of a missing font before a download', async () => {
    const page = await signIn();
    await attach(page, 'seal.md', 'The harbour seal is stamped with the sign \u{10FFFD} on every crate.\n');
    await ask(page, 'What sign is the harbour seal stamped with?');
    await page.getByRole('link', { name: 'PDF' }).click();
    await page.getByText('U+10FFFD').waitFor();
    await Promise.all([page.waitForEvent('download'), page.getByText('Download anyway').click()]);
  });

  it('works with no script, in the dark, at the width of a phone', async () => {
    const page = await signIn({ javaScriptEnabled: false, colorScheme: 'dark', viewport: { width: 340, height: 700 } });
    const expectToFit = async () =>
      expect(await page.evaluate('document.documentElement.scrollWidth'), page.url()).toBe(340);
    await expectToFit();
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(20, 23, 28)');
    await ask(page, QUESTION);
    await status(page, 'completed');
    await expectToFit();
    await page.locator('article a.citation').first().click();
    await page.locator('mark#quote').waitFor();
    await expectToFit();

    await page.getByRole('link', { name: 'Knowledge' }).click();
    await page.getByLabel('Search terms').fill('turbines');
    await press(page, 'Search');
    await page.locator('.rows a').first().waitFor();
    await expectToFit();
    await page.locator('.rows a').first().click();
    expect((await page.locator('mark').allInnerTexts()).join(' ')).toMatch(/turbine/i);
  });

  const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };
  const resultOn = async (page: Page) => (await page.request.get(`${new URL(page.url()).pathname}/report.json`)).json();

  it('follows up a run on documents with a suggested question, privately, and links the two', async () => {
    const page = await signIn();
    await attach(page, 'ferry.md', 'The ferry to Skarvik costs 36 crowns. The ferry comes next at noon.\n');
    await ask(page, 'What does the ferry cost?');
    await status(page, 'completed');
    const first = await resultOn(page);
    await page.getByRole('link', { name: first.relatedQuestions[0] }).click();
    await page.waitForURL(/next=1/);
    expect(await page.getByLabel('Follow-up question').inputValue()).toBe(first.relatedQuestions[0]);
    await press(page, 'Follow up');
    await page.locator('.parent').waitFor();
    await status(page, 'completed');
    const next = await resultOn(page);
    expect(next).toMatchObject({ parentRunId: first.runId, visibility: 'private', request: { search: [] } });
    expect(servers.doubles().served('search')).toEqual([]);
    await page.locator('.parent a').click();
    await page.locator(`.rows a[href="/runs/${next.runId}"]`).waitFor();
  });

  it.each([true, false])(
    'shows a plan with its estimate, and researches it as edited (script: %s)',
    async (javaScriptEnabled) => {
      const page = await signIn({ javaScriptEnabled });
      await page.getByLabel('Show me the plan first').check();
      await ask(page, QUESTION);
      expect(await page.locator('.estimate').innerText()).toMatch(/at most: 9 searches, .*\$0\.\d+/);
      expect(servers.doubles().served('search')).toEqual([]);
      await page.getByLabel('Sub-questions').fill('Why?\n'.repeat(21));
      await press(page, 'Start the research');
      expect(await page.getByRole('alert').innerText()).toContain('“Sub-questions” must have at most 20');
      if (!javaScriptEnabled) await page.goBack();
      await page.getByLabel('Sub-questions').fill(`What does the tidal array cost?\n\n  ${RELATED_QUESTION}\n`);
      await press(page, 'Start the research');
      await status(page, 'completed');
      const { plan } = await resultOn(page);
      expect(plan.questions.map(({ text }) => text)).toEqual(['What does the tidal array cost?', RELATED_QUESTION]);
    },
  );

  it("searches the runs, narrows them to one's own, and deletes only those", async () => {
    const runIds = [];
    for (const name of ['ada', 'bo']) {
      const request = { query: `Is the ÖLAND tidal array (100%) ${name}'s?`, backend: 'none' };
      const reply = await server.callTool(bearer(await server.tokenFor(name)), 'quick-research', request);
      runIds.push(reply.structuredContent.runId);
    }
    const page = await signIn();
    await page.goto('/runs');
    await page.getByLabel('Words of the question').fill('(100% öland');
    await press(page, 'Search');
    await page.waitForURL(/q=/);
    expect([await page.locator('.rows li').count(), await page.locator('.delete').count()]).toEqual([2, 1]);
    await page.getByLabel('Mine').check();
    await press(page, 'Search');
    await page.waitForURL(/mine=/);
    expect(await page.locator('.rows li').allInnerTexts()).toEqual([expect.stringContaining("ada's")]);
    await page.getByRole('link', { name: 'Delete' }).click();
    await press(page, 'Delete');
    await page.getByText('Deleted 1 run.').waitFor();
    await page.goto(`/runs/${runIds[1]}/delete`);
    await press(page, 'Delete');
    expect(await page.getByRole('alert').innerText()).toContain('Only the user who started a run can delete it');
    const statuses = runIds.map(async (runId) => (await page.request.get(`/runs/${runId}`)).status());
    expect(await Promise.all(statuses)).toEqual([404, 200]);
  });

  it('on a phone, shows progress under a long question, has citations to tap, and closes a source on Back', async () => {
    const page = await signIn(PHONE);
    const release = holdSearches(1);
    await ask(page, `${QUESTION} ${'Say how the tidal turbines are kept up, too. '.repeat(60)}`);
    await page.locator('.node').first().waitFor();
    expect((await page.locator('.phases').boundingBox()).y).toBeLessThan(PHONE.viewport.height - 100);
    release();
    const citation = page.locator('article a.citation').first();
    const { width, height } = await citation.boundingBox();
    expect(Math.min(width, height)).toBeGreaterThanOrEqual(24);
    const address = page.url();
    for (const close of [() => page.goBack(), () => press(page, 'Close the source')]) {
      await citation.tap();
      await page.locator('#panel mark').first().waitFor();
      await close();
      await page.locator('#panel').waitFor({ state: 'hidden' });
      expect(page.url()).toBe(address);
    }
    await page.goBack();
    expect(new URL(page.url()).pathname).toBe('/');
  });

  it("names the form's fields in what it says of a reused run and of a spent budget", async () => {
    const page = await signIn();
    for (const _time of ['first', 'second']) {
      await page.goto('/');
      await ask(page, 'Who owns the tidal array?');
      await status(page, 'completed');
    }
    expect(await page.locator('.notice', { hasText: 'same request' }).innerText()).toMatch(/cost\. Press “Refresh”/);
    const request = { query: 'Who built the tidal array?', maxPages: 2, maxAgeDays: 0 };
    const reply = await server.callTool(bearer(await server.tokenFor('ada')), 'deep-research', request);
    await page.goto(`/runs/${reply.structuredContent.runId}`);
    expect(await page.getByRole('alert').innerText()).toContain('The “Budget in pages” of 2 was reached.');
    expect(await page.locator('main').textContent()).not.toMatch(/maxPages|--max/);
  });

  it('opens a quote from its citation in an exported HTML file', async () => {
    const file = join(server.app.settings.home, 'report.html');
    writeFileSync(file, (await exportDocument('Tides rise.[^7]\n\n[^7]: “The Moon pulls.”', 'html')).bytes);
    const page = await browser.newPage({ javaScriptEnabled: false });
    await page.goto(pathToFileURL(file).href);
    await press(page, 'Note 1');
    expect(await page.locator(':popover-open').innerText()).toBe('“The Moon pulls.”');
  });
});
