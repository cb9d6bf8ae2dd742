import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { announceWait } from '../../src/domain/waits.ts';
import { exportReport } from '../../src/operations/export.ts';
import { reportText } from '../../src/operations/report-text.ts';
import { claimsIn } from '../../src/report/citations.ts';
import { installation } from '../support/cli.ts';
import { requires } from '../support/requires.ts';
import { JWT_MODE, type Server, testServers } from '../web/server.ts';

const FACT = 'The ferry to Vesk carries 200 cars on each crossing.';

test.each(['docx', 'html', 'pdf'] as const)('a report saved as %s keeps its claims and sources', async (format) => {
  const markdown = `# Ferries\n\n${FACT}[^1]\n\nThe [harbour](https://b.example/harbour) opened in 1990.\n\n[^1]: [Timetable](https://a.example/ferry)`;
  const { bytes } = await exportReport(markdown, format);
  const { cited } = claimsIn(await reportText({ bytes, name: `report.${format}`, url: 'attachment:report' }));
  expect(cited).toMatchObject([
    { text: FACT, sources: [{ address: 'https://a.example/ferry' }] },
    { text: 'The harbour opened in 1990.', sources: [{ address: 'https://b.example/harbour' }] },
  ]);
});

test('--strict exits 3 for an unconfirmed claim, and for none at all', async () => {
  const me = installation({ BACKEND: 'none' });
  writeFileSync(join(me.cwd, 'ferry.txt'), FACT);
  const codeOf = async (claim: string, ...flags: string[]) => {
    writeFileSync(join(me.cwd, 'report.md'), claim);
    return (await me.run('verify', 'report.md', ...flags)).code;
  };
  const reworded = 'On each crossing, the Vesk ferry carries 200 cars. [source](ferry.txt)';
  expect(await codeOf(`${FACT} [source](ferry.txt)`, '--strict')).toBe(0);
  expect([await codeOf(reworded), await codeOf(reworded, '--strict'), await codeOf(FACT, '--strict')]).toEqual([
    0, 3, 3,
  ]);
});

describe('on a shared server', () => {
  const servers = testServers();
  const executablePath = requires('chromium');
  let server: Server;
  let path: string;
  beforeAll(async () => {
    server = await servers.start(JWT_MODE);
    const { cwd } = installation();
    mkdirSync(join(cwd, 'notes'));
    path = join(cwd, 'notes/the ferry.md');
    writeFileSync(path, `# Ferry notes\n\n${FACT} It sails twice a day.`);
    await server.app.add({ sources: [path], embed: false, caller: { owner: 'user:ada', remote: false } });
  });

  test("a report on files is audited against the caller's own stored copies, and nobody else's", async () => {
    const markdown = `${FACT}[^1]\n\n${FACT}[^2]\n\n${FACT}[^3]

[^1]: [Notes](${pathToFileURL(path)}#:~:text=ferry)
[^2]: [Notes](notes/the%20ferry.md)
[^3]: “${FACT}” — Ferry notes, Timetable`;
    const audit = async (owner: string) => (await server.app.verify({ markdown }, { owner, remote: true })).claims;
    expect(await audit('user:ada')).toMatchObject(Array(3).fill({ verdict: 'supported' }));
    expect(await audit('user:bob')).toMatchObject(Array(3).fill({ verdict: 'unreachable', quote: null }));
  });

  test.skipIf(!executablePath)(
    'a pasted or uploaded report is shown claim by claim, worst first',
    async ({ onTestFinished }) => {
      const browser = await chromium.launch({
        executablePath,
        args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
      });
      onTestFinished(() => browser.close());
      const page = await browser.newPage({ baseURL: server.url });
      await page.goto('/');
      await page.getByLabel('Token').fill(await server.tokenFor('ada'));
      await page.keyboard.press('Enter');
      await page.getByRole('link', { name: 'Verify' }).click();
      const send = () => page.getByRole('button', { name: 'Verify' }).click();
      await send();
      expect(await page.getByRole('alert').textContent()).toContain('Paste a report');

      const link = '[source](the%20ferry.md)';
      const report = `${FACT} ${link}\n\n${FACT.replace('200', '730')} ${link}\n\nIt is \\<b>new\\</b>. [source](javascript:alert(1))`;
      await page.getByLabel('Report').fill(report);
      await send();
      await page.getByRole('heading', { name: /3 cited claims/ }).waitFor();
      const items = await page.locator('.audit li').allTextContents();
      expect(items).toEqual([
        expect.stringMatching(/730 cars.*200 cars/s),
        expect.stringContaining('<b>new</b>'),
        expect.stringContaining('word for word'),
      ]);
      expect(await page.locator('.audit li b, .audit a[href^="javascript"]').count()).toBe(0);

      const buffer = Buffer.from((await exportReport(`${FACT}[^1]\n\n[^1]: “${FACT}” — Ferry notes`, 'docx')).bytes);
      const storageState = await page.context().storageState();
      for (const javaScriptEnabled of [true, false]) {
        const tab = await browser.newPage({ baseURL: server.url, storageState, javaScriptEnabled });
        await tab.goto('/verify');
        await tab.getByLabel('Or its file').setInputFiles({ name: 'report.docx', mimeType: 'application/zip', buffer });
        await tab.getByRole('textbox').fill('A slip');
        await tab.getByRole('button', { name: 'Verify' }).click();
        expect(await tab.getByRole('alert').textContent()).toContain('Give one report');
        // The refusal has not lost the file.
        await tab.getByRole('textbox').clear();
        await tab.getByRole('button', { name: 'Verify' }).click();
        await tab.getByRole('heading', { name: '1 cited claim checked, 1 supported' }).waitFor();
      }

      await page.goto('/verify');
      await page.route('**/verify', () => {});
      await send();
      const until = new Date(Date.now() + 60_000).toISOString();
      announceWait({ owner: 'user:ada', remote: true }, { on: 'Gemini', until, reason: 'it is overloaded' });
      await page.getByRole('status').getByText('Waiting for Gemini until').waitFor();
    },
  );
});
