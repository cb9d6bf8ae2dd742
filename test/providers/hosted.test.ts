import { describe, expect, test, vi } from 'vitest';
import { ResearchError } from '../../src/domain/errors.ts';
import type { Execution } from '../../src/domain/execution.ts';
import type { Image } from '../../src/domain/pages.ts';
import { HOSTED_PROVIDERS, type HostedProvider } from '../../src/domain/provider-names.ts';
import { type RequestOptions, requestSchema } from '../../src/domain/request.ts';
import { summariseUsage } from '../../src/domain/usage.ts';
import { executeHosted } from '../../src/hosted/execute.ts';
import { SEARCH_SUGGESTIONS } from '../support/doubles/gemini.ts';
import { QUESTION, SMALL_WEB } from '../support/doubles/index.ts';
import { AGENT_COST } from '../support/doubles/perplexity.ts';
import { inTurn, PIXEL, recordingContext, turnedAway, useDoubles } from './harness.ts';

const { doubles, providers } = await useDoubles();

interface Attempt {
  documents?: string[];
  images?: Image[];
  signal?: AbortSignal;
  /** The journal's stored steps, which outlive an attempt. */
  steps?: Map<string, unknown>;
}

/** The knowledge base here can only be read: storing anything in it would throw. */
async function hosted(provider: HostedProvider, options: Partial<RequestOptions> = {}, attempt: Attempt = {}) {
  const { documents = [], images = [], signal, steps = new Map() } = attempt;
  const context = recordingContext(signal);
  const all = providers();
  const request = requestSchema.parse({ query: QUESTION, ...options });
  const execution = {
    run: { task: { kind: 'hosted', provider }, request, documentIds: documents.map((_, id) => id) },
    journal: {
      setPhase: async () => {},
      step: async (key: string, compute: () => Promise<unknown>) =>
        steps.get(key) ?? steps.set(key, await compute()).get(key),
    },
    knowledge: {
      getPages: async (ids: number[]) =>
        ids.map((id) => ({ url: `file:///${id}.md`, title: 'Notes', text: documents[id] })),
    },
    directReader: all.hitReader(['firecrawl'], turnedAway),
    popularityOf: () => 'unknown',
    context,
    spent: () => context.spends,
  } as unknown as Execution;
  const outcome = await executeHosted(execution, all.hosted(provider, options.model), images);
  return { ...outcome, codes: context.warnings.map(({ code }) => code), usage: summariseUsage(context.spends) };
}

const lastAsked = () => doubles.served('model').at(-1)!;

describe.each(HOSTED_PROVIDERS)('%s', (provider) => {
  test('gives its answer, labelled as unchecked, with citations and an itemised cost', async () => {
    const { status, report, sources, learnings, finishReason, usage, codes } = await hosted(provider);
    expect({ status, learnings, codes }).toEqual({ status: 'completed', learnings: [], codes: [] });
    expect(report).toMatch(/^> This answer is by .* and is unchecked/m);
    expect(report).toContain(lastAsked().output);
    expect(sources).toHaveLength(3);
    for (const source of sources) expect([source.pageId, report.includes(`](${source.url})`)]).toEqual([null, true]);
    expect(finishReason).toMatch(/^(stop|completed)$/i);
    expect(usage.inputTokens).toBe(lastAsked().inputTokens);
    expect(usage.costBreakdown.map(({ item, usd }) => [item, usd! > 0])).toEqual([
      [lastAsked().model, true],
      ['searches', true],
    ]);
  });

  test('is given the persona, and the text and images of from', async () => {
    const options = { systemPrompt: 'Write for a banker.', from: [SMALL_WEB[1]!.url, 'https://energy.example/gone'] };
    const { codes } = await hosted(provider, options, { documents: ['The loan is due in May.'], images: [PIXEL] });
    expect(lastAsked().system).toContain('Write for a banker.');
    expect(lastAsked().input).toMatch(/The loan is due in May\..*rose by 12 percent/s);
    expect(JSON.stringify(lastAsked().body)).toContain(PIXEL.base64);
    expect(codes).toEqual(['page-gone']);
  });

  test('keeps to maxTokens, and an answer that is cut short is partial', async () => {
    doubles.script(inTurn({ text: 'The tide is strong. '.repeat(500) }));
    const { status, usage, report } = await hosted(provider, { maxTokens: 800 });
    expect(status).toBe('partial');
    expect(usage.totalTokens).toBeLessThanOrEqual(800);
    expect(report).toContain('stopped before the end');
  });

  test('an empty answer is a failure', async () => {
    doubles.script(inTurn({ text: '' }));
    await expect(hosted(provider)).rejects.toMatchObject({ code: 'bad-model-reply' });
  });
});

test("Google's text and suggestions come back as they were, and anyone else's images are not fetched", async () => {
  const text = ' **Bold** ![chart](https://img.example/a.png) [1]\n\n\n';
  doubles.script(() => ({ text }));
  const grounded = await hosted('gemini');
  expect(grounded.report).toContain(text);
  expect(grounded.searchSuggestions).toBe(SEARCH_SUGGESTIONS);
  expect((await hosted('openrouter')).report).toContain('**Bold** [chart]');
});

test.each<[HostedProvider, object, string[]]>([
  ['gemini', { googleSearch: { timeRangeFilter: { startTime: '2025-01-01T00:00:00Z' } } }, ['filter-ignored']],
  ['vertex', { googleSearch: { excludeDomains: ['news.example'] } }, ['filter-ignored']],
  ['openrouter', { parameters: { excluded_domains: ['news.example'] } }, ['filter-ignored']],
  ['perplexity', { filters: { search_domain_filter: ['-news.example'], search_after_date_filter: '01/01/2025' } }, []],
])('%s takes the filters %j, and any other is a warning', async (provider, tool, warnings) => {
  const { codes } = await hosted(provider, { domains: ['-news.example'], after: '2025-01-01' });
  expect(lastAsked().body.tools).toMatchObject([tool]);
  expect(codes).toEqual(warnings);
});

test.each([
  ['anthropic/claude-sonnet-4.5', 'auto'],
  ['google/gemini-3.8-flash', 'exa'],
  ['perplexity/sonar', undefined],
])('OpenRouter searches for %s with the engine %s', async (model, engine) => {
  await hosted('openrouter', { model });
  expect(lastAsked().body.tools?.[0].parameters.engine).toBe(engine);
});

test('a budget with no room for an answer spends nothing', async () => {
  expect(await hosted('gemini', { maxCost: 0.0001 })).toMatchObject({
    status: 'partial',
    error: { code: 'budget-reached', budget: 'maxCost' },
  });
  expect(doubles.calls).toEqual([]);
});

test('documents past what one prompt holds are cut, with a warning', async () => {
  const { codes } = await hosted('gemini', {}, { documents: ['tide '.repeat(100_000), 'Never reached.'] });
  expect(codes).toEqual(['prompt-cut']);
  expect(lastAsked().inputTokens).toBeLessThan(101_000);
});

describe("Perplexity's deep research", () => {
  const cancels = () => doubles.calls.filter(({ path }) => path.endsWith('/cancel'));

  async function interrupt(reason: Error, steps: Map<string, unknown>) {
    const controller = new AbortController();
    doubles.script(({ path }) => (/responses\/[\w-]+$/.test(path) ? (controller.abort(reason) ?? 'hang') : undefined));
    await expect(hosted('perplexity', { effort: 'high' }, { steps, signal: controller.signal })).rejects.toBe(reason);
    doubles.script();
  }

  test.each([
    ['low', 'fast', false],
    ['medium', 'medium', false],
    ['high', 'high', true],
  ] as const)('effort %s is the preset %s', async (effort, preset, background) => {
    expect((await hosted('perplexity', { effort })).usage.costUsd).toBe(AGENT_COST.total_cost);
    expect(lastAsked().body).toMatchObject({ preset, background });
  });

  test('a job outlives its worker, and the next one collects it without paying again', async () => {
    const steps = new Map();
    await interrupt(new Error('The worker is stopping'), steps);
    expect((await hosted('perplexity', { effort: 'high' }, { steps })).status).toBe('completed');
    expect([doubles.served('model').length, cancels().length]).toEqual([1, 0]);
  });

  test('cancelling the run cancels the job, and resuming starts another', async () => {
    const steps = new Map();
    await interrupt(new ResearchError('fatal', 'cancelled', 'The run was cancelled.'), steps);
    expect(cancels()).toHaveLength(1);
    expect((await hosted('perplexity', { effort: 'high' }, { steps })).status).toBe('completed');
    expect(doubles.served('model')).toHaveLength(2);
  });

  test('maxSeconds cancels the job', async () => {
    doubles.script(({ path, input }) =>
      /responses\/[\w-]+$/.test(path) ? { body: { id: input, status: 'in_progress' } } : undefined,
    );
    const outcome = await hosted('perplexity', { effort: 'high', maxSeconds: 0.8 });
    expect(outcome).toMatchObject({ status: 'partial', error: { code: 'budget-reached', budget: 'maxSeconds' } });
    await vi.waitFor(() => expect(cancels()).toHaveLength(1), 30_000);
  });

  test('a job that fails says why', async () => {
    const failed = { id: 'job', status: 'failed', error: { message: 'Ran out of steps' } };
    doubles.script(({ service }) => (service === 'other' ? { body: failed } : undefined));
    await expect(hosted('perplexity', { effort: 'high' })).rejects.toThrow('Ran out of steps');
    expect(doubles.served('model')).toHaveLength(1);
  });
});
