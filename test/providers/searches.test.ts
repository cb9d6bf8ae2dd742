import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import type { WebSearchName } from '../../src/domain/provider-names.ts';
import type { SearchQuery } from '../../src/domain/providers.ts';
import { summariseUsage } from '../../src/domain/usage.ts';
import { ROUTER_PRICES } from '../support/doubles/chat.ts';
import { inTurn, recordingContext, searchQuery, useDoubles } from './harness.ts';

const { doubles, providers } = await useDoubles();
const search = (names: WebSearchName[], query = searchQuery(), context = recordingContext()) =>
  providers().search(names)!.search(query, context);

describe('each provider is given the filters that it takes', () => {
  beforeEach(
    () => void vi.useFakeTimers({ toFake: ['Date'], now: new Date('2026-06-15T12:00:00Z'), shouldAdvanceTime: true }),
  );
  afterEach(() => vi.useRealTimers());
  const allowed = searchQuery({ allow: ['a.example', 'https://b.example/page'] });
  const denied = searchQuery({ deny: ['a.example', 'https://b.example/page'] });
  const recent = searchQuery({ recency: 'week' });
  const dated = searchQuery({ after: '2026-01-31', before: '2026-03-01' });
  const both = searchQuery({ recency: 'week', after: '2026-01-31' });
  const inMode = (mode: SearchQuery['mode']) => searchQuery({}, { mode });

  test.each<[WebSearchName, object, SearchQuery]>([
    ['firecrawl', { includeDomains: ['a.example', 'b.example'] }, allowed],
    ['firecrawl', { excludeDomains: ['a.example'] }, denied],
    ['firecrawl', { tbs: 'qdr:w' }, recent],
    ['firecrawl', { tbs: 'cdr:1,cd_min:01/31/2026,cd_max:03/01/2026' }, dated],
    ['firecrawl', { tbs: 'cdr:1,cd_min:06/08/2026,cd_max:06/15/2026' }, both],
    ['firecrawl', { includeDomains: expect.arrayContaining(['arxiv.org', 'nih.gov']) }, inMode('academic')],
    [
      'firecrawl',
      { includeDomains: expect.not.arrayContaining(['nih.gov']) },
      searchQuery({ deny: ['nih.gov'] }, { mode: 'academic' }),
    ],
    ['perplexity', { search_domain_filter: expect.arrayContaining(['arxiv.org']) }, inMode('academic')],
    ['firecrawl', { includeDomains: ['sec.gov'] }, inMode('sec')],
    ['searxng', { q: 'tidal turbines site:a.example OR site:b.example' }, allowed],
    ['searxng', { q: 'tidal turbines -site:a.example' }, denied],
    ['searxng', { time_range: 'week' }, recent],
    ['searxng', { q: 'tidal turbines', categories: 'science' }, inMode('academic')],
    ['perplexity', { search_domain_filter: ['-a.example'] }, denied],
    ['perplexity', { search_recency_filter: 'week' }, recent],
    ['perplexity', { search_after_date_filter: '06/08/2026' }, both],
    ['perplexity', { search_domain_filter: ['sec.gov'] }, inMode('sec')],
    [
      'openrouter',
      { tools: [{ parameters: { engine: 'exa', allowed_domains: ['a.example', 'b.example'] } }] },
      allowed,
    ],
    [
      'arxiv',
      { search_query: '(all:"tidal" OR all:"turbines") AND submittedDate:[202601310000 TO 202603012359]' },
      dated,
    ],
    ['brave', { goggles: '$discard\n$site=a.example\n$site=b.example' }, allowed],
    ['brave', { goggles: '$discard,site=a.example' }, denied],
    ['brave', { freshness: '2026-01-31to2026-03-01' }, dated],
    ['tavily', { include_domains: ['a.example', 'b.example'] }, allowed],
    ['tavily', { exclude_domains: ['a.example'] }, denied],
    ['tavily', { start_date: '2026-01-31', end_date: '2026-03-01' }, dated],
    ['tavily', { start_date: '2026-01-31' }, searchQuery({ after: '2026-01-31', before: '2026-01-31' })],
    ['exa', { includeDomains: ['a.example', 'b.example'] }, allowed],
    ['exa', { excludeDomains: ['a.example'] }, denied],
    ['exa', { startPublishedDate: '2026-06-08T00:00:00.000Z' }, recent],
    ['openalex', { filter: 'from_publication_date:2026-01-31,to_publication_date:2026-03-01' }, dated],
    ['pubmed', { datetype: 'pdat', mindate: '2026/01/31', maxdate: '2026/03/01' }, dated],
    ['wikipedia', { srsearch: 'who advice tides' }, searchQuery({}, { text: 'the WHO advice AND tides' })],
    ['sec', { dateRange: 'custom', startdt: '2026-06-08', enddt: '2026-06-15' }, recent],
  ])('%s gets %j', async (name, body, query) => {
    await search([name], query);
    expect(doubles.calls[0]).toMatchObject({ status: 200, body });
  });

  test('a single site that the filters rule out is not asked', async () => {
    expect(await search(['wikipedia', 'arxiv', 'sec', 'pubmed'], allowed)).toEqual([]);
    expect(doubles.calls).toEqual([]);
  });
});

describe('choosing providers', () => {
  test.each([
    [{ search: ['firecrawl'], mode: 'academic', domains: [] }, ['firecrawl', 'arxiv', 'openalex', 'pubmed']],
    [{ search: ['firecrawl'], mode: 'sec', domains: [] }, ['firecrawl', 'sec']],
    [{ search: ['searxng'], mode: 'web', domains: ['sec'] }, ['searxng', 'sec']],
    [{ search: ['knowledge'], mode: 'academic', domains: ['sec'] }, ['knowledge']],
    [{ search: [], mode: 'academic', domains: [] }, []],
  ])('%j searches %j', (request: any, names) => {
    expect(providers().searchesFor(request)).toEqual(names);
  });

  test.each([
    ['searxng', 'SEARXNG_URL'],
    ['perplexity', 'PERPLEXITY_API_KEY'],
    ['brave', 'BRAVE_API_KEY'],
    ['tavily', 'TAVILY_API_KEY'],
    ['exa', 'EXA_API_KEY'],
    ['sec', 'DEEP_RESEARCH_CONTACT'],
  ] as const)('%s needs %s', (name, setting) => {
    expect(() => providers({ [name]: {}, contact: undefined }).search([name])).toThrow(setting);
  });
});

describe('fusion', () => {
  test('a page that several providers found comes first, once, with any date that one of them knew', async () => {
    doubles.script(({ provider }) => {
      const urls =
        provider === 'firecrawl'
          ? ['https://a.example/', 'https://www.both.example/x']
          : ['https://b.example/', 'http://both.example/x/'];
      const results = urls.map((url) => ({ url, date: '2026-01-02' }));
      return { body: { success: true, results, data: { web: results } } };
    });
    expect(await search(['firecrawl', 'perplexity'])).toMatchObject([
      { url: 'https://www.both.example/x', publishedAt: '2026-01-02T00:00:00.000Z' },
      { url: 'https://a.example/' },
      { url: 'https://b.example/' },
    ]);
  });

  test('one that fails is a warning, and a bad key is not sent again', async () => {
    doubles.script(({ provider }) => (provider === 'perplexity' ? 'bad-key' : undefined));
    const fused = providers().search(['perplexity', 'searxng'])!;
    for (const context of [recordingContext(), recordingContext()]) {
      expect(await fused.search(searchQuery(), context)).toHaveLength(5);
      expect(context.warnings).toEqual([
        { code: 'search-failed', message: expect.stringContaining('PERPLEXITY_API_KEY') },
      ]);
    }
    expect(doubles.calls.filter(({ provider }) => provider === 'perplexity')).toHaveLength(1);
  });

  test('when all fail, the search fails', async () => {
    doubles.script(({ provider }) => (provider === 'perplexity' ? 'bad-key' : 'bad-request'));
    await expect(search(['perplexity', 'searxng'])).rejects.toMatchObject({ kind: 'failed' });
    doubles.script(() => 'no-credit');
    await expect(search(['perplexity', 'firecrawl'])).rejects.toMatchObject({ kind: 'fatal' });
  });
});

describe("each service's own ways", () => {
  test('SearXNG with JSON turned off says how to turn it on', async () => {
    doubles.script(() => ({ status: 403, body: '<h1>Forbidden</h1>' }));
    await expect(search(['searxng'])).rejects.toThrow('search.formats');
  });

  test('SearXNG with failed engines is not an empty result', async () => {
    doubles.script(() => ({ body: { results: [], unresponsive_engines: [['google', 'CAPTCHA']] } }));
    await expect(search(['searxng'])).rejects.toThrow('google: CAPTCHA');
  });

  test("a login in SearXNG's address becomes a header", async () => {
    const baseUrl = doubles.settings.searxng.baseUrl.replace('//', '//me:p%40ss@');
    await providers({ searxng: { baseUrl: `${baseUrl}/search` } })
      .search(['searxng'])!
      .search(searchQuery(), recordingContext());
    expect(doubles.calls[0]?.headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  test('Wikipedia is told who asks, and its error inside HTTP 200 is retried', async () => {
    doubles.script(inTurn({ body: { error: { code: 'cirrussearch-too-busy-error', info: 'Search is too busy' } } }));
    const [hit] = await search(['wikipedia'], searchQuery({}, { text: 'What is the Petrel rotor?' }));
    expect(hit?.url).toBe(`${doubles.settings.wikipedia.baseUrl}/wiki/Petrel_turbine`);
    expect(doubles.calls[1]?.headers['user-agent']).toMatch(
      /^deep-research-kb\/[\d.]+ \(Tests tests@doubles\.example\)$/,
    );
  });

  test("arXiv's error feed is an error", async () => {
    const entry =
      '<entry><id>http://arxiv.org/api/errors#bad</id><title>Error</title><summary>malformed id</summary></entry>';
    doubles.script(() => ({ body: `<feed>${entry}</feed>` }));
    await expect(search(['arxiv'])).rejects.toThrow('malformed id');
  });

  test.each(['brave', 'tavily', 'exa'] as const)(
    '%s with no credit left fails at once, naming its key',
    async (name) => {
      doubles.script(() => 'no-credit');
      const message = expect.stringContaining(`${name.toUpperCase()}_API_KEY`);
      await expect(search([name])).rejects.toMatchObject({ kind: 'fatal', code: 'no-credit', message });
      expect(doubles.calls).toHaveLength(1);
    },
  );

  test("OpenAlex's spent allowance says what a free key would add", async () => {
    doubles.script(() => 'daily-quota');
    const message = expect.stringContaining('set OPENALEX_API_KEY');
    await expect(search(['openalex'])).rejects.toMatchObject({ kind: 'quota', message });
  });

  test('in academic mode, PubMed does not settle for some of the words', async () => {
    const text = 'tidal turbines xylophone';
    expect(await search(['pubmed'], searchQuery({}, { text, mode: 'academic' }))).toEqual([]);
    expect(await search(['pubmed'], searchQuery({}, { text }))).not.toEqual([]);
  });

  test('an EDGAR hit leads to the filing itself', async () => {
    expect((await search(['sec']))[0]).toMatchObject({
      url: `${doubles.settings.sec.baseUrl}/Archives/edgar/data/12345/000001234526000000/report.htm`,
      title: expect.stringContaining('Halvard Marine (HLVD), 10-K'),
    });
  });

  test("OpenRouter's tokens and search fee add up to what it charged", async () => {
    const context = recordingContext();
    await search(['openrouter'], searchQuery(), context);
    const { totalTokens, costUsd, costBreakdown } = summariseUsage(context.spends);
    expect(costUsd).toBeCloseTo(totalTokens * ROUTER_PRICES.token + ROUTER_PRICES.search, 7);
    expect(costBreakdown.map(({ item }) => item)).toEqual(['google/gemini-3.5-flash-lite', 'searches']);
  });

  test('a result that is not a web address is left out', async () => {
    doubles.script(() => ({
      body: { results: [{ url: 'javascript:alert(1)' }, { url: 'magnet:?xt=1' }, { url: 'https://a.example/' }] },
    }));
    expect(await search(['searxng'])).toMatchObject([{ url: 'https://a.example/' }]);
  });
});
