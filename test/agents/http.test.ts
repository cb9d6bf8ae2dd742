import { expect, test } from 'vitest';
import { bearer, JWT_MODE, testServers } from '../web/server.ts';

const { start } = testServers();

test('over HTTP a run goes on through another server, and only its owner sees it', async () => {
  const settings = { ...JWT_MODE, BACKEND: 'none' };
  const [first, second] = [await start(settings, 'cli'), await start(settings, 'cli')];
  const [ada, eve] = [bearer(await first.tokenFor('ada')), bearer(await first.tokenFor('eve'))];
  const attachments = [
    { name: 'quay.md', base64: Buffer.from('# Quay\n\nThe quay is 80 metres long.').toString('base64') },
  ];
  const found = await first.callTool(ada, 'find-evidence', { query: 'How long is the quay?', attachments });
  const { runId } = found.structuredContent;
  expect(await (await first.request(`/runs/${runId}`, { headers: ada })).text()).toContain('needs report');

  const report = { runId, markdown: 'Its length is 80 metres [S1].', formats: ['html'] };
  expect((await second.callTool(eve, 'submit-report', report)).structuredContent.error.code).toBe('run-not-found');
  const refused = await second.callTool(ada, 'submit-report', { ...report, outputDir: 'reports' });
  expect(refused.structuredContent.error.code).toBe('remote-file');
  const { status, files } = (await second.callTool(ada, 'submit-report', report)).structuredContent;
  expect([status, files]).toEqual(['completed', [expect.stringMatching(/^http/)]]);
  expect((await first.request(`/runs/${runId}`, { headers: eve })).status).toBe(404);
});
