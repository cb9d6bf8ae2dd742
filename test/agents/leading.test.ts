// What leads an agent to the tools that need no model.

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/server';
import { afterAll, expect, test } from 'vitest';
import { refuseMistypedCommand } from '../../src/cli/slips.ts';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { buildMcpServer } from '../../src/mcp/server.ts';
import { startProduct } from '../support/product.ts';

const product = await startProduct();
afterAll(() => product.close());

async function connect(lacksModel: boolean) {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  const host = { app: async () => product.app, caller: LOCAL_CALLER, placement: 'foreground', lacksModel } as const;
  await buildMcpServer(host).connect(ours);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(theirs as any);
  return client;
}

test.each([true, false])(
  'with lacksModel %s, the tool list is short, and says whether there is a model',
  async (lacksModel) => {
    const client = await connect(lacksModel);
    const { tools } = await client.listTools();
    expect(JSON.stringify(tools).length).toBeLessThan(26_000);
    for (const text of [client.getInstructions(), tools[0]!.description, tools[1]!.description]) {
      expect(/has no model.*find-evidence/.test(text!)).toBe(lacksModel);
    }
    const readOnly = tools.filter(({ annotations }) => annotations?.readOnlyHint).map(({ name }) => name);
    expect(readOnly).toEqual(['read-source', 'search-knowledge']);
  },
);

test('the prompt teaches the method', async () => {
  const { messages } = await (await connect(true)).getPrompt({
    name: 'guided-research',
    arguments: { question: 'Why?' },
  });
  expect(messages[0]!.content).toMatchObject({ text: expect.stringMatching(/^# Research.*counter-evidence.*Why\?$/s) });
});

test('a digest leads on to a written report, and every reply on the way fits', async () => {
  const client = await connect(true);
  async function call(name: string, input: Record<string, unknown>): Promise<any> {
    const { content, structuredContent }: any = await client.callTool({ name, arguments: input });
    expect(Math.max(content[0].text.length, JSON.stringify(structuredContent).length)).toBeLessThanOrEqual(25_000);
    return { ...structuredContent, text: content[0].text };
  }
  const log = Array.from({ length: 900 }, (_, at) => `The "buoy" at mark ${at} is ${at + 20} metres out.`).join('\n\n');
  const attachments = [{ name: 'log.md', base64: Buffer.from(log).toString('base64') }];
  const request = { query: 'How far out is the buoy?', attachments };
  expect((await call('quick-research', { ...request, save: false })).nextStep).toMatch(/digest.*find-evidence/);

  const { runId, text } = await call('find-evidence', request);
  expect(text).toContain('Open with the answer');
  expect(text).toMatch(/^sourceId 1 <attachment:log.md>\n> .*\n(?:> .*\n)*\[S1\] The "buoy"/);
  expect(await call('read-source', { runId, source: 1 })).toMatchObject({
    page: 1,
    text: expect.stringContaining('"page": 2'),
  });
  const wrong = Array.from({ length: 300 }, (_, at) => `It weighs ${7001 + at} tonnes [S1].`).join('\n\n');
  const refused = await call('submit-report', { runId, markdown: wrong });
  expect(refused).toMatchObject({ status: 'needs-report', counts: { faults: 300 } });
  expect(refused.text).toMatch(/did not fit here.*Fault: “It weighs 7001 tonnes.”.*submit the whole report again/s);
  const done = await call('submit-report', { runId, markdown: 'A buoy lies off the mark [S1].' });
  expect(done).toMatchObject({ status: 'completed', faults: [], files: [expect.stringMatching(/\.md$/)] });
});

test.each(['wind', 'fund', 'summit'])('%s is still a question', (word) => {
  expect(() => refuseMistypedCommand(word, ['find', 'submit'])).not.toThrow();
});
