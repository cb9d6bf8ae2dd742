// What every provider promises, whichever service it calls.
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { BACKENDS, HOSTED_PROVIDERS, WEB_SEARCHES } from '../../src/domain/provider-names.ts';
import type { CallContext } from '../../src/domain/providers.ts';
import { summariseUsage } from '../../src/domain/usage.ts';
import type { Providers } from '../../src/providers/registry.ts';
import { SMALL_WEB } from '../support/doubles/index.ts';
import { inTurn, modelRequest, PIXEL, recordingContext, searchQuery, turnedAway, useDoubles } from './harness.ts';

const { doubles, providers } = await useDoubles();
/** A request that was given up on may arrive late, and must not meet the next test's script. */
const silent = await useDoubles();
const MODELS = BACKENDS.filter((name) => name !== 'none');
const EMBEDDERS = MODELS.filter((name) => name !== 'anthropic');
const paid = () => doubles.calls.filter(({ service }) => service !== 'other');

const hostedRequest = {
  ...modelRequest({ prompt: 'tidal turbines' }),
  ...searchQuery(),
  images: [],
  remember: (_key: string, start: () => Promise<string>) => start(),
};

type Use = (all: Providers, context: CallContext) => Promise<unknown>;
const uses: [string, Use][] = [
  ...MODELS.map((backend): [string, Use] => [
    `${backend} model`,
    (all, context) => all.model({ backend })!.generate(modelRequest(), context),
  ]),
  ...EMBEDDERS.map((backend): [string, Use] => [
    `${backend} embedder`,
    (all, context) => all.embedder(backend)!.embed(['tide'], 'document', context),
  ]),
  ...WEB_SEARCHES.map((name): [string, Use] => [
    `${name} search`,
    (all, context) => all.search([name])!.search(searchQuery(), context),
  ]),
  ...HOSTED_PROVIDERS.map((name): [string, Use] => [
    `${name} hosted`,
    (all, context) => all.hosted(name).answer(hostedRequest, context),
  ]),
  [
    'firecrawl reader',
    (all, context) => all.hitReader(['firecrawl'], turnedAway).read(SMALL_WEB[0]!.url, { fresh: false }, context),
  ],
];

describe.each(uses)('%s', (name, use) => {
  const all = () => providers({ embeddingModel: 'gemini-embedding-001' });
  // arXiv allows one request in three seconds, so it gets one setback where the others get each kind.
  const setbacks = name.startsWith('arxiv')
    ? (['server-error'] as const)
    : (['server-error', 'rate-limit', 'drop'] as const);

  test('gets past setbacks, and reports only the call that was served', async () => {
    const [clean, troubled] = [recordingContext(), recordingContext()];
    const expected = await use(all(), clean);
    const calls = paid().length;
    doubles.reset();
    doubles.script(inTurn(...setbacks));
    expect(await use(all(), troubled)).toEqual(expected);
    expect(paid()).toHaveLength(setbacks.length + calls);
    expect(clean.spends).not.toEqual([]);
    expect(troubled.spends).toEqual(clean.spends);
  });

  test.each([{ results: 7, data: 7 }, '<html>Sign in to the guest network</html>'])(
    'a reply of an unknown shape is an error: %j',
    async (body) => {
      doubles.script(inTurn({ body }));
      await expect(use(all(), recordingContext())).rejects.toMatchObject({
        kind: 'failed',
        code: 'provider-bad-reply',
      });
    },
  );

  test("an abort throws the signal's reason and closes the connection", async () => {
    const controller = new AbortController();
    const reason = new Error('stopped');
    doubles.script(({ service }) => (service === 'other' ? undefined : (controller.abort(reason) ?? 'hang')));
    await expect(use(all(), recordingContext(controller.signal))).rejects.toBe(reason);
    await vi.waitFor(() => expect(paid()[0]?.end).toBeDefined(), 30_000);
  });

  test('a call that is never answered ends at its deadline', async () => {
    silent.doubles.script(({ service }) => (service === 'other' ? undefined : 'hang'));
    const impatient = silent.providers({ embeddingModel: 'gemini-embedding-001' }, { deadlineMs: 60, tries: 1 });
    const call = use(impatient, recordingContext());
    await expect(call).rejects.toMatchObject({ kind: 'transient', code: 'provider-timeout' });
  });

  test('a wait is announced, with who is waited for and until when', async () => {
    const controller = new AbortController();
    const context = recordingContext(controller.signal);
    doubles.script(inTurn({ status: 429, headers: { 'retry-after': '4' }, body: { error: 'Slow down' } }));
    const call = use(all(), context);
    await vi.waitFor(() => expect(context.waits).not.toEqual([]), 30_000);
    controller.abort(new Error('stopped'));
    await expect(call).rejects.toThrow('stopped');
    const [{ on, until, reason }] = context.waits as [any];
    expect(on).toMatch(new RegExp(name.startsWith('openai') ? 'model server' : name.split(' ')[0]!, 'i'));
    expect(Date.parse(until) - paid()[0]!.start).toBeGreaterThanOrEqual(4000);
    expect(reason).toContain('rate limit');
  });

  test('a refused key fails at once and names its setting', async () => {
    doubles.script(inTurn('bad-key'));
    const provider = name.split(' ')[0]!;
    const setting =
      { vertex: 'GOOGLE_APPLICATION_CREDENTIALS', sec: 'DEEP_RESEARCH_CONTACT' }[provider] ??
      `${provider.toUpperCase()}_`;
    await expect(use(all(), recordingContext())).rejects.toMatchObject({
      kind: 'fatal',
      message: expect.stringContaining(setting),
    });
    expect(paid()).toHaveLength(1);
  });
});

describe.each(MODELS)('%s as a model', (backend) => {
  const roomy = { openai: { ...doubles.settings.openai, contextTokens: 32_000 } };
  const generate = (request = {}, context = recordingContext()) =>
    providers(roomy).model({ backend })!.generate(modelRequest(request), context);

  test('counts exactly the tokens that were served, with reasoning apart', async () => {
    doubles.script(inTurn({ text: 'Twenty-four.', thinking: 'Let me count the turbines.' }));
    const context = recordingContext();
    const reply = await generate({ showThinking: true }, context);
    expect(reply).toMatchObject({ text: 'Twenty-four.', thinking: 'Let me count the turbines.', complete: true });
    const [{ inputTokens }] = doubles.served('model') as [any];
    expect(summariseUsage(context.spends)).toMatchObject({
      modelCalls: 1,
      inputTokens,
      outputTokens: 3,
      reasoningTokens: 7,
    });
  });

  test('counts cached input within the input, at its own price', async () => {
    doubles.script(inTurn({ text: 'Twenty-four.', cachedTokens: 6 }));
    const context = recordingContext();
    const model = providers({ prices: { mine: { input: 1e6, output: 0, cached: 1e5 } } }).model({
      backend,
      model: 'mine',
    })!;
    await model.generate(modelRequest(), context);
    const [{ inputTokens }] = doubles.served('model') as [any];
    const usage = summariseUsage(context.spends);
    expect(usage).toMatchObject({ inputTokens, cachedTokens: 6 });
    // OpenRouter says itself what a call cost.
    if (backend !== 'openrouter') expect(usage.costUsd).toBeCloseTo(inputTokens - 6 + 0.6);
  });

  test('keeps its reasoning to itself unless asked', async () => {
    doubles.script(inTurn({ text: 'Twenty-four.', thinking: 'Counting.' }));
    expect((await generate()).thinking).toBeNull();
  });

  test('sends the effort, the images, and a schema cut to what every provider takes', async () => {
    const schema = z.object({ pattern: z.string().min(2).regex(/a/), kind: z.literal('x'), ids: z.array(z.int()) });
    const reply = await generate({ schema: z.toJSONSchema(schema), images: [PIXEL], effort: 'high' });
    expect(JSON.parse(reply.text)).toMatchObject({ kind: 'x', ids: [1] });
    const [call] = doubles.served('model');
    expect(call?.schema?.properties).toMatchObject({
      pattern: { type: 'string' },
      kind: { enum: ['x'] },
      ids: { type: 'array', items: { type: 'integer' } },
    });
    expect(JSON.stringify(call?.schema)).not.toMatch(/minLength|const|"pattern":"/);
    expect(JSON.stringify(call?.body)).toMatch(/(effort|thinkingLevel)":"high"/i);
    expect(JSON.stringify(call?.body)).toContain(PIXEL.base64);
  });

  test.each([
    ['reasoning used up the limit', { thinking: 'hm '.repeat(2000) }],
    ['it was cut short', { text: 'tide '.repeat(2000) }],
    ['the prompt was blocked', { blockReason: 'SAFETY' }],
    ['it recited', { text: '', finishReason: 'RECITATION' }],
    ['it said nothing', { text: '' }],
  ])('a reply is not complete, but is paid for, when %s', async (_, speech) => {
    doubles.script(inTurn(speech));
    const context = recordingContext();
    expect((await generate({}, context)).complete).toBe(false);
    expect(context.spends).toHaveLength(1);
  });

  test('a prompt that is too long is named as such', async () => {
    const message = ['gemini', 'vertex'].includes(backend)
      ? 'The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).'
      : 'request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it';
    doubles.script(inTurn({ status: 400, body: { error: { code: 400, message } } }));
    await expect(generate()).rejects.toMatchObject({ kind: 'failed', code: 'context-exceeded' });
  });

  test('money that has run out fails at once and names billing', async () => {
    doubles.script(inTurn('no-credit'));
    const message = expect.stringContaining('billing');
    await expect(generate()).rejects.toMatchObject({ kind: 'fatal', code: 'no-credit', message });
    expect(paid()).toHaveLength(1);
  });

  test('a retired model fails at once and names its setting', async () => {
    doubles.script(inTurn('not-found'));
    const message = expect.stringContaining(`${backend.toUpperCase()}_MODEL`);
    await expect(generate()).rejects.toMatchObject({ kind: 'fatal', code: 'model-not-found', message });
  });

  test('a model named for one call takes both roles', async () => {
    await providers()
      .model({ backend, model: 'chosen' })!
      .generate(modelRequest({ role: 'fast' }), recordingContext());
    expect(doubles.served('model').map(({ model }) => model)).toEqual(['chosen']);
  });
});

describe.each(EMBEDDERS)('%s as an embedder', (backend) => {
  test('embeds any number of texts, in order', async () => {
    const embedder = providers({ embeddingModel: 'gemini-embedding-001' }).embedder(backend)!;
    const texts = Array.from({ length: backend === 'vertex' ? 5 : 130 }, (_, at) => `text word${at}`);
    const context = recordingContext();
    const vectors = await embedder.embed(texts, 'document', context);
    expect(vectors).toHaveLength(texts.length);
    expect(context.spends).toHaveLength(doubles.served('embed').length);
    expect(await embedder.embed(texts.slice(-1), 'query', context)).toEqual(vectors.slice(-1));
    expect(embedder.name).toContain(`${backend}:gemini-embedding-001`);
  });
});

describe.each(WEB_SEARCHES)('%s as a search', (name) => {
  const search = (query = searchQuery(), context = recordingContext()) =>
    providers().search([name])!.search(query, context);

  test('gives clean hits up to the limit, and counts one search', async () => {
    const context = recordingContext();
    const hits = await search(searchQuery({}, { limit: 3 }), context);
    expect(hits).toHaveLength(3);
    for (const hit of hits) {
      expect(hit).toMatchObject({
        url: expect.stringMatching(/^https?:\/\/\S+$/),
        title: expect.stringMatching(/^\S.*\S$/),
        snippet: expect.stringMatching(/^[^<\n]+$/),
        publishedAt: expect.toBeOneOf([null, expect.stringMatching(/^20\d\d-\d\d-\d\dT[\d:.]+Z$/)]),
      });
    }
    expect(summariseUsage(context.spends).searches).toBe(1);
  });

  test('finding nothing is an empty list', async () => {
    expect(await search(searchQuery({}, { text: 'xylophone' }))).toEqual([]);
  });

  test('never gives a denied host or a date outside the window, whatever the service does', async () => {
    const hits = await search(
      searchQuery({ deny: ['news.example', 'https://wiki.example/Petrel_turbine'], after: '2025-01-01' }),
    );
    expect(hits).not.toEqual([]);
    expect(
      hits.filter(
        ({ url, publishedAt }) => /news\.example|wiki\.example\/Petrel/.test(url) || (publishedAt ?? '3') < '2025',
      ),
    ).toEqual([]);
  });

  test('a query full of syntax is still a query', async () => {
    const text = `!tidal "turbines" (AND) cost:high & a=b #1 -x 潮汐 ${'long '.repeat(200)}`;
    expect(await search(searchQuery({}, { text }))).not.toEqual([]);
  });
});
