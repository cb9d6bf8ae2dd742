import { afterEach, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import type { Backend } from '../../src/domain/provider-names.ts';
import { summariseUsage } from '../../src/domain/usage.ts';
import { defaultBackend, type ProviderSettings } from '../../src/providers/settings.ts';
import { ROUTER_PRICES } from '../support/doubles/chat.ts';
import { inTurn, modelRequest, PIXEL, recordingContext, searchQuery, useDoubles } from './harness.ts';

const { doubles, providers } = await useDoubles();
const [FLASH, LITE] = ['gemini-3.8-flash', 'gemini-3.5-flash-lite'];
const modelOf = (backend: Backend, settings: ProviderSettings = {}) => providers(settings).model({ backend })!;
const askedModels = () => doubles.calls.filter(({ service }) => service === 'model').map(({ model }) => model);
const schema = z.toJSONSchema(z.object({ title: z.string().describe('a short name') }));
const refusal = (message: string, status = 400) => ({ status, body: { error: { message } } });
afterEach(() => vi.useRealTimers());

describe('settings', () => {
  test.each<[ProviderSettings, Backend]>([
    [{}, 'none'],
    [{ openai: { apiKey: 'exported for another tool' } }, 'none'],
    [{ openai: { baseUrl: 'http://localhost:11434/v1' } }, 'openai'],
    [{ openrouter: { apiKey: 'k' }, gemini: { apiKey: 'k' } }, 'gemini'],
    [{ anthropic: { apiKey: 'exported for another tool' } }, 'none'],
    [{ anthropic: { apiKey: 'k', isOurs: true } }, 'anthropic'],
    [{ backend: 'none', gemini: { apiKey: 'k' } }, 'none'],
  ])('%j chooses %s', (settings, backend) => {
    expect(defaultBackend(settings)).toBe(backend);
  });

  test.each<[Backend, ProviderSettings, string]>([
    ['gemini', { gemini: {} }, 'GEMINI_API_KEY'],
    ['vertex', { vertex: {} }, 'VERTEX_PROJECT_ID'],
    ['openrouter', { openrouter: {} }, 'OPENROUTER_API_KEY'],
    ['anthropic', { anthropic: {} }, 'ANTHROPIC_API_KEY'],
    ['openai', { openai: {} }, 'OPENAI_BASE_URL'],
    ['openai', { openai: { baseUrl: doubles.url } }, 'OPENAI_MODEL'],
  ])('%s with %j names %s', (backend, settings, setting) => {
    expect(() => modelOf(backend, settings)).toThrow(
      expect.objectContaining({ kind: 'usage', message: expect.stringContaining(setting) }),
    );
  });

  test('embeddings can be off, and a local server has none until one is named', () => {
    expect(providers({ embeddingModel: 'off' }).embedder()).toBeNull();
    expect(providers().embedder('openai')).toBeNull();
    expect(providers().embedder()?.name).toBe('gemini:gemini-embedding-001:768');
  });

  test('Vertex credentials that cannot be read name their setting', async () => {
    const model = modelOf('vertex', {
      vertex: { ...doubles.settings.vertex, credentialsFile: `${doubles.settings.vertex.credentialsFile}.missing` },
    });
    const message = expect.stringContaining('GOOGLE_APPLICATION_CREDENTIALS');
    await expect(model.generate(modelRequest(), recordingContext())).rejects.toMatchObject({ kind: 'fatal', message });
  });
});

describe("Gemini's daily quota", () => {
  test('the other model stands in, with one warning and no blind retry', async () => {
    doubles.configure({ dailyQuota: { [FLASH]: 1 } });
    const [model, context] = [modelOf('gemini'), recordingContext()];
    for (let at = 0; at < 4; at++) await model.generate(modelRequest(), context);
    expect(askedModels()).toEqual([FLASH, FLASH, LITE, LITE, LITE]);
    expect(context.warnings).toMatchObject([{ code: 'model-switched' }]);
    expect(context.spends.map(({ item }) => item)).toEqual([FLASH, LITE, LITE, LITE]);
  });

  test('with both spent the run pauses, and goes on once the quota is back', async () => {
    doubles.configure({ dailyQuota: { [FLASH]: 0, [LITE]: 0 } });
    const model = modelOf('gemini');
    await expect(model.generate(modelRequest(), recordingContext())).rejects.toMatchObject({ kind: 'quota' });
    expect(askedModels()).toEqual([FLASH, LITE]);
    doubles.configure({ dailyQuota: { [LITE]: 0 } });
    expect((await model.generate(modelRequest(), recordingContext())).complete).toBe(true);
  });
});

describe('an overloaded model', () => {
  test('is stood in for after three tries, and left alone for a while', async () => {
    doubles.script(({ model, service }) => (model === FLASH && service === 'model' ? 'overloaded' : undefined));
    const [model, context] = [modelOf('gemini'), recordingContext()];
    for (let at = 0; at < 2; at++) await model.generate(modelRequest(), context);
    expect(askedModels()).toEqual([FLASH, FLASH, FLASH, LITE, LITE]);
    expect(context.warnings).toMatchObject([
      { code: 'model-switched', message: expect.stringContaining('overloaded') },
    ]);
  });

  test("is waited for when the other's quota is spent", async () => {
    doubles.configure({ dailyQuota: { [LITE]: 0 } });
    let refusals = 8;
    doubles.script(({ model }) => (model === FLASH && refusals-- > 0 ? 'overloaded' : undefined));
    const context = recordingContext();
    await modelOf('gemini').generate(modelRequest(), context);
    expect(context.spends).toMatchObject([{ item: FLASH }]);
    expect(context.warnings).toEqual([]);
  });

  test('loses only the call when both stay overloaded', async () => {
    doubles.script(() => 'overloaded');
    await expect(modelOf('gemini').generate(modelRequest(), recordingContext())).rejects.toMatchObject({
      kind: 'transient',
    });
  });
});

describe('refusals that no wait lifts', () => {
  test.each<[Backend, number, string, string]>([
    ['gemini', 429, 'Your prepayment credits are depleted. Please go to AI Studio.', 'no-credit'],
    ['openrouter', 403, 'Key limit exceeded (total limit).', 'no-credit'],
    ['anthropic', 400, 'You have reached your specified API usage limits.', 'no-credit'],
    [
      'openai',
      429,
      'Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 50000.',
      'context-exceeded',
    ],
  ])('%s, %i: %s', async (backend, status, message, code) => {
    doubles.script(() => refusal(message, status));
    const call = modelOf(backend).generate(modelRequest(), recordingContext());
    await expect(call).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
    expect(askedModels()).toHaveLength(1);
  });

  test('Google Search on a plan without it', async () => {
    doubles.script(
      inTurn(refusal('You exceeded your current quota, please check your plan and billing details.', 429)),
    );
    const request = { ...modelRequest(), ...searchQuery(), images: [], remember: async () => '' };
    const call = providers().hosted('gemini').answer(request, recordingContext());
    await expect(call).rejects.toMatchObject({
      kind: 'fatal',
      message: expect.stringMatching(/billing.*Google Search/),
    });
  });
});

describe('Anthropic', () => {
  test('marks the system text for its cache, and prices reading and writing it', async () => {
    const usage = {
      input_tokens: 1e6,
      cache_read_input_tokens: 1e6,
      cache_creation_input_tokens: 1e6,
      output_tokens: 0,
    };
    doubles.script(inTurn({ body: { model: 'claude-sonnet-5-5', content: [], stop_reason: 'end_turn', usage } }));
    const context = recordingContext();
    await modelOf('anthropic').generate(modelRequest(), context);
    expect(doubles.calls[0]?.body.system).toMatchObject([{ cache_control: { type: 'ephemeral' } }]);
    expect(context.spends).toMatchObject([{ inputTokens: 3e6, cachedTokens: 1e6, usd: expect.closeTo(2 + 0.1 + 2.5) }]);
  });

  test('a model that takes no effort is asked without one from then on', async () => {
    const model = providers().model({ backend: 'anthropic', model: 'claude-haiku-4-5' })!;
    for (let at = 0; at < 2; at++) await model.generate(modelRequest({ schema }), recordingContext());
    expect(doubles.calls.map(({ status }) => status)).toEqual([400, 200, 200]);
    expect(doubles.calls[2]?.body.output_config.format).toBeDefined();
  });

  test('a schema that is too complex for it goes into the prompt', async () => {
    doubles.script(({ body }) =>
      body.output_config?.format ? refusal('Schema is too complex for compilation.') : undefined,
    );
    const { text } = await modelOf('anthropic').generate(modelRequest({ schema }), recordingContext());
    expect(JSON.parse(text)).toHaveProperty('title');
  });
});

describe("Gemini's other ways", () => {
  test('a retired fast model fails the first call, before any search is paid for', async () => {
    doubles.configure({ retiredModels: [LITE] });
    const call = modelOf('gemini').generate(modelRequest(), recordingContext());
    await expect(call).rejects.toMatchObject({ kind: 'fatal', message: expect.stringContaining('GEMINI_FAST_MODEL') });
  });

  test('a gateway that cannot count tokens still works', async () => {
    doubles.script(({ service }) => (service === 'other' ? refusal('Not Found', 404) : undefined));
    expect((await modelOf('gemini').generate(modelRequest(), recordingContext())).complete).toBe(true);
  });

  test('a reply that could be continued is not, at no hidden cost', async () => {
    doubles.script(inTurn({ text: 'So far', finishReason: 'CONTINUATION' }));
    expect((await modelOf('gemini').generate(modelRequest(), recordingContext())).complete).toBe(false);
    expect(askedModels()).toHaveLength(1);
  });

  test('gemini-embedding-2 gives one vector for each text', async () => {
    const embedder = providers({ embeddingModel: 'gemini-embedding-2' }).embedder()!;
    expect(await embedder.embed(['one', 'two'], 'document', recordingContext())).toHaveLength(2);
  });
});

describe('prices', () => {
  test('follow the date', () => {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date('2026-12-01') });
    expect(modelOf('gemini').price('main', 100_000, 100_000)).toBeCloseTo(0.45);
    vi.setSystemTime('2027-01-02');
    expect(modelOf('gemini').price('main', 100_000, 100_000)).toBeCloseTo(0.9);
  });

  test('are those of the model that served, with thinking as output and the cache at its own rate', async () => {
    const usageMetadata = {
      promptTokenCount: 100_000,
      cachedContentTokenCount: 50_000,
      candidatesTokenCount: 1000,
      thoughtsTokenCount: 9000,
    };
    const candidates = [{ content: { parts: [{ text: 'Yes.' }] }, finishReason: 'STOP' }];
    doubles.script(inTurn({ body: { candidates, usageMetadata, modelVersion: LITE } }));
    const context = recordingContext();
    await modelOf('gemini').generate(modelRequest(), context);
    expect(context.spends).toMatchObject([
      { item: LITE, quantity: 110_000, usd: expect.closeTo(0.015 + 0.0015 + 0.025, 6) },
    ]);
  });

  test('are unknown, not zero, for an unlisted model, unless the user gives one', async () => {
    const context = recordingContext();
    await modelOf('openai').generate(modelRequest(), context);
    expect(summariseUsage(context.spends).costUsd).toBeNull();
    expect(modelOf('openai', { prices: { 'local-model': { input: 2, output: 8 } } }).price('fast', 1e6, 5e5)).toBe(6);
  });

  test("of OpenRouter's default models are their vendor's, so that a budget can be set", () => {
    for (const role of ['main', 'fast'] as const) {
      expect(modelOf('openrouter').price(role, 1000, 1000)).toBe(modelOf('gemini').price(role, 1000, 1000));
    }
    expect(providers().model({ backend: 'openrouter', model: 'nobody/nothing' })?.price('main', 1, 1)).toBeNull();
  });

  test("OpenRouter's own figure is trusted over the table", async () => {
    const context = recordingContext();
    await modelOf('openrouter').generate(modelRequest(), context);
    const { totalTokens, costUsd } = summariseUsage(context.spends);
    expect(costUsd).toBeCloseTo(totalTokens * ROUTER_PRICES.token, 8);
  });
});

describe('OpenAI-compatible servers', () => {
  test.each<[string, (body: any) => unknown, string]>([
    [
      'JSON schemas',
      (body) => body.response_format?.json_schema,
      'response_format type must be one of "text" or "json_object"',
    ],
    ['any response format', (body) => body.response_format, "'response_format' is not supported"],
    ['an effort', (body) => body.reasoning_effort, '"local-model" does not support thinking'],
    ['a system message', (body) => body.messages[0].role === 'system', 'System role not supported'],
    [
      'max_tokens',
      (body) => body.max_tokens,
      "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    ],
  ])('one that rejects %s still works, and is not asked that way again', async (_, offends, message) => {
    doubles.script(({ body }) => (offends(body) ? refusal(message) : undefined));
    const model = modelOf('openai');
    const ask = () => model.generate(modelRequest({ schema }), recordingContext());
    for (const { text } of await Promise.all([ask(), ask(), ask()])) expect(JSON.parse(text)).toHaveProperty('title');
    doubles.calls.length = 0;
    await ask();
    expect(doubles.calls).toHaveLength(1);
    expect(JSON.stringify(doubles.calls[0]?.body.messages)).toContain('a short name');
  });

  test('a refusal of something else is not retried', async () => {
    doubles.script(() => refusal('Something else is wrong'));
    await expect(modelOf('openai').generate(modelRequest({ schema }), recordingContext())).rejects.toThrow(
      'Something else',
    );
    expect(doubles.calls).toHaveLength(1);
  });

  test('reasoning in <think> is not part of the answer', async () => {
    doubles.script(
      inTurn(
        { text: '<think>\nIs it {24}?\n</think>\n\nYes.' },
        { text: '<think>Going on and on', finishReason: 'length' },
      ),
    );
    const ask = () => modelOf('openai').generate(modelRequest({ showThinking: true }), recordingContext());
    expect(await ask()).toMatchObject({ text: 'Yes.', thinking: 'Is it {24}?' });
    expect(await ask()).toMatchObject({ text: '', complete: false });
  });

  test.each([
    ['a lone closing tag', 'Is it {24}?\n</think>\n\n{"n": 24}'],
    ['<thought>', '<thought>Is it {24}?</thought>{"n": 24}'],
    [
      'parts',
      [
        { type: 'thinking', thinking: [{ type: 'text', text: 'Is it {24}?' }] },
        { type: 'text', text: '{"n":' },
        { type: 'text', text: ' 24}' },
      ],
    ],
  ])('nor is reasoning in %s', async (_, content) => {
    doubles.script(inTurn({ body: { choices: [{ message: { content }, finish_reason: 'stop' }] } }));
    const reply = await modelOf('openai').generate(modelRequest({ showThinking: true }), recordingContext());
    expect(reply).toMatchObject({ text: '{"n": 24}', thinking: 'Is it {24}?' });
  });

  test.each([
    '{"claim": "It ends with </think>."}',
    'It ends with `</think>`.',
    'It writes <think> and then </think>.',
  ])('an answer about such tags stays whole: %s', async (text) => {
    doubles.script(inTurn({ text }));
    expect((await modelOf('openai').generate(modelRequest(), recordingContext())).text).toBe(text);
  });

  test('thinking is off in a small context, and on in a large one', async () => {
    for (const contextTokens of [4096, 16_384]) {
      await modelOf('openai', { openai: { ...doubles.settings.openai, contextTokens } }).generate(
        modelRequest(),
        recordingContext(),
      );
    }
    expect(doubles.calls.map(({ body }) => body.reasoning_effort)).toEqual(['none', 'medium']);
  });

  test('a deployment of an unknown name, over https, has a large context', () => {
    const openai = { baseUrl: 'https://team.openai.azure.example/openai/v1', model: 'research-prod' };
    expect(modelOf('openai', { openai }).contextTokens).toBe(128_000);
  });

  test('the context is small unless it is set, and the reply is kept within it', async () => {
    const { openai } = doubles.settings;
    expect(modelOf('openai').contextTokens).toBe(8192);
    expect(modelOf('openai', { openai: { ...openai, baseUrl: 'http://localhost:11434/v1' } }).contextTokens).toBe(4096);
    const model = modelOf('openai', { openai: { ...openai, contextTokens: 2048 } });
    await model.generate(modelRequest({ prompt: 'tide '.repeat(800), maxOutputTokens: 8000 }), recordingContext());
    const [{ inputTokens, body }] = doubles.calls as [any];
    expect(inputTokens + body.max_tokens).toBeLessThanOrEqual(2048);
  });

  test('a prompt that the server cut without a word is a warning', async () => {
    doubles.script(
      inTurn({
        body: { choices: [{ message: { content: 'Yes.' }, finish_reason: 'stop' }], usage: { prompt_tokens: 2048 } },
      }),
    );
    const context = recordingContext();
    await modelOf('openai').generate(modelRequest({ prompt: 'tide '.repeat(5000) }), context);
    expect(context.warnings).toMatchObject([{ message: expect.stringContaining('OPENAI_CONTEXT_TOKENS') }]);
  });

  test('an account with no credit is not taken for a rate limit', async () => {
    doubles.script(() => ({
      status: 429,
      body: { error: { message: 'You exceeded your quota', code: 'insufficient_quota' } },
    }));
    await expect(modelOf('openai').generate(modelRequest(), recordingContext())).rejects.toMatchObject({
      code: 'no-credit',
    });
  });
});

describe('OpenRouter', () => {
  const generate = (request = {}) => modelOf('openrouter').generate(modelRequest(request), recordingContext());

  test.each([
    { error: { code: 502, message: 'Provider returned error' } },
    { choices: [{ finish_reason: 'error', message: { content: null } }] },
  ])('a failure inside HTTP 200 is tried again: %j', async (body) => {
    doubles.script(inTurn({ body }));
    expect((await generate()).complete).toBe(true);
  });

  test('a model whose hosts take no schema is asked without one', async () => {
    const none = refusal('No endpoints found that can handle the requested parameters.', 404);
    doubles.script(({ body }) => (body.provider?.require_parameters ? none : undefined));
    expect(JSON.parse((await generate({ schema })).text)).toHaveProperty('title');
    expect(doubles.calls[0]?.status).toBe(404);
  });

  test('a model that cannot see loses the image, not the run', async () => {
    doubles.script(() => refusal('No endpoints found that support image input', 404));
    await expect(generate({ images: [PIXEL] })).rejects.toMatchObject({
      kind: 'failed',
      message: expect.stringContaining('cannot see'),
    });
  });
});
