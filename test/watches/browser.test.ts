import { chromium } from 'playwright-core';
import { afterAll, describe, expect, it, vi } from 'vitest';
import { createApp } from '../../src/app.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { parseRequest } from '../../src/domain/parse-request.ts';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { serve } from '../../src/web/serve.ts';
import { freshDatabase } from '../support/database.ts';
import { requires } from '../support/requires.ts';
import { FERRY, fareOf, startSite } from './site.ts';

const executablePath = requires('chromium');

describe.runIf(executablePath)('refreshes and watches on the pages', () => {
  const closers: (() => unknown)[] = [];
  afterAll(async () => {
    for (const close of closers.reverse()) await close();
  });
  function closed<Thing extends { close(): unknown }>(thing: Thing): Thing {
    closers.push(() => thing.close());
    return thing;
  }

  it('shows a changed quote, starts a watch, lists its change and failed webhook, and stops it', async () => {
    const { database, env } = closed(await freshDatabase());
    const site = closed(await startSite());
    const settings = { TRANCO_URL: 'off', DEEP_RESEARCH_ENV_FILES: 'off', MCP_HTTP_PORT: '0' };
    const environment = { ...env, ...settings, DEEP_RESEARCH_ALLOWED_HOSTS: site.host };
    const app = closed(await createApp(loadSettings({ environment }), { face: 'cli' }));
    const { url } = closed(await serve(app));
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
    const page = await closed(await chromium.launch({ executablePath, args })).newPage({ baseURL: url });
    page.setDefaultTimeout(60_000);
    const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
    async function expectToFitAPhone() {
      await page.setViewportSize({ width: 360, height: 740 });
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);
      await page.setViewportSize({ width: 1280, height: 800 });
    }

    const options = parseRequest({ query: FERRY, from: [`${site.url}/fares`] });
    const first = await app.runs.submit({
      task: { kind: 'research' },
      options,
      caller: LOCAL_CALLER,
      placement: 'shared',
    });
    await app.runs.wait(first.runId, LOCAL_CALLER);
    await page.goto(`/runs/${first.runId}`);
    site.fare = 76;
    await press('Refresh');
    const change = page.locator('article li', { hasText: `It used to say: “${fareOf(36)}”` });
    await change.waitFor();
    await expectToFitAPhone();
    await change.locator('a.citation').click();
    expect(await page.locator('#panel mark').innerText()).toBe(fareOf(76));

    await page.getByRole('link', { name: 'Watch', exact: true }).click();
    await page.getByLabel('Check every').fill('10s');
    await page.getByLabel('Webhook').fill(`${site.url}/hook`);
    await press('Start watching');
    expect(await page.getByRole('alert').innerText()).toMatch(/^“Check every” must be/);
    await expectToFitAPhone();
    await page.getByLabel('Check every').fill('1d');
    await press('Start watching');
    await page.getByText('Not checked yet.').waitFor();

    Object.assign(site, { fare: 80, hookStatuses: [503, 503, 503] });
    await database.pool.query(
      `update deep_research.watches set created_at = now() - interval '1 day', every_ms = 3600000`,
    );
    const isFailing = async () => expect((await app.runs.watches(LOCAL_CALLER))[0].delivery?.error).toBeTruthy();
    await vi.waitFor(isFailing, { timeout: 60_000, interval: 200 });
    await page.reload();
    expect(await page.locator('.watch q').innerText()).toBe(fareOf(80));
    expect(await page.getByRole('alert').innerText()).toMatch(/answered HTTP 503\. It will be tried again/);
    await expectToFitAPhone();
    await page.getByRole('link', { name: '1 changed' }).click();
    await page.getByText(`It used to say: “${fareOf(76)}”`).waitFor();

    await page.getByRole('link', { name: 'Watches' }).click();
    await press('Stop watching');
    await page.getByText('There are none yet.').waitFor();
  }, 120_000);
});
