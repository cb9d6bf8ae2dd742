import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOG_LEVEL_META_KEY } from '@modelcontextprotocol/server';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { QUESTION, RELATED_QUESTION, SMALL_WEB } from '../support/doubles/index.ts';
import { connect, ERAS } from '../support/mcp.ts';
import { startServices } from '../support/services.ts';

const { doubles, home, user } = await startServices();
const me = user();
const servers = {} as Record<(typeof ERAS)[number], Awaited<ReturnType<typeof connect>>>;
const SMALL = { depth: 1, breadth: 2 };

beforeAll(async () => {
  [servers.legacy, servers.modern] = await Promise.all([connect('legacy', me), connect('modern', me)]);
});

describe.each(ERAS)('a %s client', (era) => {
  const query = era === 'legacy' ? QUESTION : RELATED_QUESTION;

  test('is given flat schemas, with one type a field', async () => {
    const { client } = servers[era];
    if (era === 'modern') expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');
    const { tools } = await client.listTools();
    expect(tools).toHaveLength(14);
    expect(JSON.stringify(tools)).not.toMatch(/"(\$schema|\$ref|anyOf|oneOf|allOf|outputSchema)"|"type":\[/);
    for (const { inputSchema, annotations } of tools) {
      expect(inputSchema.additionalProperties).toBe(false);
      expect(annotations.readOnlyHint).toBeTypeOf('boolean');
      for (const field of Object.values(inputSchema.properties)) {
        expect(field).toMatchObject({ type: expect.any(String), description: expect.any(String) });
      }
    }
  });

  test('gets a whole report from the text alone and from structuredContent alone, with progress and logs', async () => {
    const { call, client, logs } = servers[era];
    const progress: { progress: number; message: string }[] = [];
    if (era === 'legacy') await client.setLoggingLevel('info');
    const { text, data } = await call(
      'deep-research',
      { query, depth: '1', breadth: 2, existingLearnings: '["It is in the sea."]' },
      {
        onprogress: (step: any) => progress.push(step),
        _meta: era === 'modern' ? { [LOG_LEVEL_META_KEY]: 'info' } : undefined,
      },
    );
    expect(data).toMatchObject({ status: 'completed', page: 1, pageCount: 1, nextStep: null });
    expect(data.request).toMatchObject({ depth: 1, existingLearnings: ['It is in the sea.'] });
    expect(data.report).toMatch(/\[\^\d+\]:/);
    expect(data.files[0]).toContain(join(home, 'reports'));
    expect(readFileSync(data.files[0], 'utf8').trim()).toBe(data.report.trim());
    for (const part of [data.report.trim(), data.runId, data.files[0], data.relatedQuestions[0]])
      expect(text).toContain(part);
    expect(progress.length).toBeGreaterThan(1);
    expect(progress.map((step) => step.progress)).toEqual(progress.map((_, index) => index + 1));
    await vi.waitFor(() => expect(logs.some((log) => log.data.runId === data.runId)).toBe(true), 30_000);
  });

  test('offers a prompt that leads to its tools', async () => {
    const { client } = servers[era];
    expect((await client.listPrompts()).prompts).toMatchObject([{ name: 'research' }, { name: 'guided-research' }]);
    const { messages } = await client.getPrompt({ name: 'research', arguments: { question: QUESTION } });
    expect(messages[0].content.text).toMatch(/deep-research tool.*get-research.*Skerry Sound/s);
  });

  test('reads reports and stored pages as resources', async () => {
    const { call, client } = servers[era];
    const { data } = await call('deep-research', { query: QUESTION, ...SMALL });
    const read = async (uri: string) => (await client.readResource({ uri })).contents[0].text;
    const uri = `deep-research://reports/${data.runId}`;
    expect((await client.listResources()).resources).toContainEqual(expect.objectContaining({ uri, name: QUESTION }));
    expect(await read(uri)).toBe(data.report);
    const [{ quote, sourceId }] = data.learnings;
    expect(await read(`deep-research://pages/${data.sources.find(({ id }: any) => id === sourceId).pageId}`)).toContain(
      quote,
    );
    await expect(read('deep-research://pages/999999')).rejects.toThrow(/page/i);
    await expect(read('deep-research://pages/abc')).rejects.toThrow(/not found/i);
  });
});

test('every published limit is enforced, and an unknown argument is refused by name', async () => {
  const { call, client } = servers.legacy;
  for (const { name, inputSchema } of (await client.listTools()).tools) {
    const refusal = async (input: object) => {
      const { isError, text, data } = await call(name, input);
      expect({ isError, error: data.error }).toEqual({ isError: true, error: { code: 'bad-usage', message: text } });
      return text;
    };
    const unknown = await refusal({ deph: 3 });
    expect(unknown).toContain('Unknown option "deph"');
    for (const field of inputSchema.required ?? []) expect(unknown).toContain(`${field} is required`);
    for (const [field, { maximum, maxLength, enum: choices }] of Object.entries<any>(inputSchema.properties)) {
      const beyond = maxLength ? 'x'.repeat(maxLength + 1) : choices ? 'other' : maximum + 1;
      if (beyond) expect(await refusal({ [field]: beyond })).toContain(`${field} must`);
    }
  }
  expect(doubles.calls).toEqual([]);
});

test('clarifying questions come back as needs-answers, and the answers continue that run', async () => {
  const request = { query: 'What does the Petrel turbine weigh?', ...SMALL, clarify: true };
  const asked = await servers.modern.call('deep-research', request);
  expect(asked.data.status).toBe('needs-answers');
  expect(asked.text).toContain(`Question 1: ${asked.data.questions[0]}`);
  const answered = await servers.modern.call('deep-research', { ...request, answers: ['The foundation'] });
  expect(answered.data).toMatchObject({ status: 'completed', runId: asked.data.runId });
});

test('a finished run can be listed, paged, searched, synthesized, refreshed and exported', async () => {
  const { call } = servers.modern;
  const { data: run, text } = await call('deep-research', { query: QUESTION, ...SMALL, responseFormat: 'json' });
  const { runId } = run;
  expect(JSON.parse(text)).toEqual(run);
  expect((await call('get-research')).text).toContain(`${runId} completed`);
  const learnings = await call('get-research', { runId, part: 'learnings' });
  expect(learnings.data.learnings).toHaveLength(run.counts.learnings);
  expect(learnings.text).toContain(run.learnings[0].quote);
  expect((await call('get-research', { runId, page: 2 })).text).toBe('page must be at most 1, not 2.');

  const found = await call('search-knowledge', { query: 'Skerry Sound turbines', limit: 2 });
  expect(found.data.matches).toHaveLength(2);
  expect(found.text).toContain(found.data.matches[1].url);

  doubles.reset();
  expect((await call('synthesize', { query: 'What did the array cost?', runIds: [runId] })).data.report).toContain(
    '[^',
  );
  expect(doubles.served('search')).toEqual([]);
  const refreshed = await call('refresh-research', { runId });
  expect(refreshed.data).toMatchObject({ status: 'completed', changes: { removed: [] } });
  expect(refreshed.data.runId).not.toBe(runId);

  const exported = await call('export-report', { runId, outputPath: '~/out/Report.HTML' });
  expect(exported.data.files).toEqual([join(me.cwd, 'out/Report.HTML')]);
  expect(readFileSync(exported.data.files[0], 'utf8')).toContain('Skerry');
  expect((await call('export-report', { runId, markdown: '# Hi', outputPath: 'a.md' })).text).toMatch(/not both/);
  expect((await call('export-report', { markdown: '# Hi', outputPath: 'a.txt' })).text).toMatch(
    /outputPath must end in/,
  );
});

test('quick-research answers from an attachment, and a failed save is only a warning', async () => {
  writeFileSync(join(me.cwd, 'file'), '');
  const base64 = Buffer.from('The harbour at Vesk has berths for 61 boats.').toString('base64');
  const { data, text, isError } = await servers.legacy.call('quick-research', {
    query: 'How many berths does the harbour at Vesk have?',
    attachments: [{ name: 'harbour.txt', base64 }],
    outputDir: 'file/reports',
  });
  expect({ isError, status: data.status, files: data.files }).toEqual({
    isError: false,
    status: 'completed',
    files: [],
  });
  expect(text).toMatch(/61 boats[\s\S]*Warning: Could not save/);
});

test('verify-report puts the worst first, opens no file, and pays once for a repeat', async () => {
  const { call } = servers.legacy;
  await call('deep-research', { query: QUESTION, ...SMALL });
  mkdirSync(join(me.cwd, 'notes'));
  writeFileSync(join(me.cwd, 'notes/a.txt'), 'The code word is Marmalade.');
  const link = `[source](${SMALL_WEB[0]!.url})`;
  const markdown = `The Skerry Sound tidal array has 24 turbines with a combined capacity of 48 megawatts. ${link}

The code word is a preserve. [notes](notes/a.txt)

Lent by the Northern Isles Fund over 18 years were 120 million euros. ${link}`;
  const { data, text } = await call('verify-report', { markdown });
  expect(data.claims.map(({ verdict }: any) => verdict)).toEqual(['unreachable', 'supported', 'supported']);
  expect(text).not.toContain('Marmalade');
  doubles.reset();
  expect((await call('verify-report', { markdown })).data).toEqual(data);
  expect(doubles.calls).toEqual([]);
});

test('a plan waits through polls until it is replaced, and its report is followed up', async () => {
  const { call } = servers.modern;
  const waiting = await call('deep-research', { query: 'Who runs the tidal array?', ...SMALL, reviewPlan: true });
  expect(waiting.text).toMatch(/Sub-question 1: .*at most: 2 searches.*"resume":true/s);
  const { runId, estimate } = waiting.data;
  expect((await call('get-research', { runId })).data).toMatchObject({ status: 'needs-approval', estimate });
  expect(doubles.served('search')).toEqual([]);

  const { data } = await call('get-research', { runId, plan: [RELATED_QUESTION] });
  expect(data).toMatchObject({ status: 'completed', plan: { questions: [{ text: RELATED_QUESTION }] } });
  const next = await call('quick-research', { query: 'Make it a table', followUp: runId });
  expect(next.data).toMatchObject({ status: 'completed', parentRunId: runId, usage: { searches: 0 } });
});
