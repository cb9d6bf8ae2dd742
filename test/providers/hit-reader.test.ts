// Our real page reader reaches the doubles' sites here, with the doubles as its proxy.
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { NO_PAPER, workKeys } from '../../src/domain/papers.ts';
import type { WebSearchName } from '../../src/domain/provider-names.ts';
import type { SearchHit } from '../../src/domain/providers.ts';
import { summariseUsage } from '../../src/domain/usage.ts';
import { createPageReader } from '../../src/providers/readers/page-reader.ts';
import { plainText } from '../../src/text/text.ts';
import type { WebPage } from '../support/doubles/index.ts';
import { EXA_USD } from '../support/doubles/keyed-searches.ts';
import { inTurn, recordingContext, searchQuery, useDoubles } from './harness.ts';

const { doubles, providers } = await useDoubles();
const METHODS = 'Each kelp plot was counted twice by divers who did not know its treatment. '.repeat(60);
const kelp: WebPage = {
  url: 'http://journal.example/kelp',
  title: 'Kelp regrowth under floating solar panels',
  publishedAt: '2025-04-03',
  markdown: `# Kelp regrowth under floating solar panels\n\nKelp grew back in 31 of 40 plots.\n\n${METHODS}\n\nThe last plot was lost.`,
};
const record = { doi: '10.5555/kelp', authors: ['Ingrid Aune', 'Jan Vesk'], venue: 'Marine Energy' };
const visits = () => doubles.served('site').map(({ input }) => input);

let context: ReturnType<typeof recordingContext>;
beforeEach(() => {
  for (const { url } of doubles.web.pages) doubles.web.delete(url);
  doubles.web.set(kelp);
  context = recordingContext();
});

function using(...names: WebSearchName[]) {
  const all = providers();
  const own = createPageReader({ allowedHosts: ['*'], proxy: { httpProxy: doubles.url }, firstBackoffMs: 1 });
  const reader = all.hitReader(names, own);
  const search = (changes = {}) => all.search(names)!.search(searchQuery({}, { text: 'kelp', ...changes }), context);
  const readHit = (hit: SearchHit, fresh = false) => reader.read(hit.url, { fresh, hit }, context);
  return {
    search,
    readHit,
    read: (url = kelp.url) => reader.read(url, { fresh: false }, context),
    readFirst: async (fresh = false) => readHit((await search())[0]!, fresh),
  };
}

describe('text that came with a hit', () => {
  test.each([
    ['tavily', null],
    ['exa', EXA_USD],
  ] as const)("%s's is the page, and nothing is fetched, even beside Firecrawl", async (name, costUsd) => {
    expect(await using('firecrawl', name).readFirst()).toMatchObject({
      url: kelp.url,
      text: kelp.markdown,
      partial: false,
    });
    expect(doubles.calls.map(({ service }) => service)).toEqual(['search', 'search']);
    expect(summariseUsage(context.spends)).toMatchObject({ pagesFetched: 1, costUsd });
  });

  test('is not trusted to be fresh', async () => {
    await using('exa').readFirst(true);
    expect(visits()).toEqual([kelp.url]);
  });

  test('that is a bot check is fetched instead', async () => {
    doubles.script(inTurn({ body: { results: [{ url: kelp.url, text: 'Verify you are human.' }] } }));
    expect((await using('exa').readFirst()).text).toContain('The last plot');
  });

  test("Brave's passages stand in only for a page that cannot be read whole", async () => {
    expect(await using('brave').readFirst()).toMatchObject({
      text: expect.stringContaining('The last plot'),
      partial: false,
    });
    doubles.web.set({ ...kelp, status: 403 });
    expect(await using('brave').readFirst()).toMatchObject({
      text: expect.stringContaining('31 of 40'),
      partial: true,
    });
    expect(summariseUsage(context.spends).pagesFetched).toBe(2);
  });
});

describe('with Firecrawl', () => {
  const credits = () => context.spends.filter(({ item }) => item === 'credits').map(({ quantity }) => quantity);

  test.each([
    ['http://journal.example/kelp.pdf', []],
    ['http://journal.example/download/7', [1]],
  ])('our own reader takes the PDF at %s', async (url, spent) => {
    doubles.web.set({ ...kelp, url, pdfPages: 200 });
    await using('firecrawl').read(url);
    expect(visits()).toEqual([url]);
    expect(credits()).toEqual(spent);
    expect(summariseUsage(context.spends).pagesFetched).toBe(1);
  });

  test('a PDF that is gone is not paid for', async () => {
    await expect(using('firecrawl').read('http://journal.example/gone.pdf')).rejects.toMatchObject({
      code: 'page-gone',
    });
    expect(doubles.served('scrape')).toEqual([]);
  });

  test('our own reader takes the pages beyond its rate limit, so nothing waits', async () => {
    doubles.configure({ limits: { scrape: { perWindow: 2 } } });
    const urls = [1, 2, 3, 4, 5].map((number) => `http://site${number}.example/kelp`);
    for (const url of urls) doubles.web.set({ ...kelp, url });
    const { read } = using('firecrawl');
    await Promise.all(urls.map(read));
    expect([credits().length, visits().length]).toEqual([2, 3]);
    expect(context.waits).toEqual([]);
  });

  test('a page that turns our reader away waits for Firecrawl, and says so', async () => {
    const controller = new AbortController();
    context = recordingContext(controller.signal);
    doubles.configure({ retryAfterSeconds: 40 });
    doubles.script(({ service }) => (service === 'scrape' ? 'rate-limit' : 'bad-key'));
    const reading = using('firecrawl').read();
    await vi.waitFor(() => expect(context.waits).toMatchObject([{ on: 'Firecrawl' }]), 30_000);
    controller.abort(new Error('stopped'));
    await expect(reading).rejects.toThrow('stopped');
  });
});

describe('papers', () => {
  test.each([
    ['openalex', record],
    ['pubmed', { ...record, authors: ['Aune, Ingrid', 'Vesk, Jan'] }],
    ['arxiv', { ...record, doi: '10.48550/arxiv.2601.10000', venue: 'arXiv' }],
  ] as const)('%s gives the record, and the full text where it is open', async (name, expected) => {
    doubles.web.set({ ...kelp, paper: { ...record, retracted: true } });
    expect(await using(name).readFirst()).toMatchObject({
      title: kelp.title,
      text: expect.stringMatching(/^Kelp grew back in 31 of 40 plots\. Each/),
      publishedAt: expect.stringMatching(/^2025-04-03/),
      paper: { ...expected, retracted: true, abstractOnly: true },
    });
    expect(doubles.calls.filter(({ service }) => service === 'site')).toEqual([]);

    doubles.web.set({ ...kelp, paper: { ...record, isOpen: true } });
    expect(await using(name).readFirst()).toMatchObject({
      text: expect.stringContaining('The last plot was lost.'),
      paper: { ...expected, retracted: false, abstractOnly: false },
    });
    expect(visits()).toEqual(name === 'pubmed' ? [] : [kelp.url]);
  });

  test.each([
    ['is refused', { status: 403 }],
    ['is a landing page', { markdown: 'Kelp grew back in 31 of 40 plots.' }],
  ])('an open text that %s counts as the abstract', async (_, changes) => {
    doubles.web.set({ ...kelp, ...changes, paper: { ...record, isOpen: true } });
    expect(await using('openalex').readFirst()).toMatchObject({
      text: expect.stringContaining('31 of 40'),
      paper: { abstractOnly: true },
    });
    expect(summariseUsage(context.spends).pagesFetched).toBe(1);
  });

  test('PubMed out of reach costs a full text, not the run', async () => {
    doubles.script(({ provider }) => (provider === 'pubmed' ? 'drop' : undefined));
    const paper = { ...NO_PAPER, ...record };
    const hit = { url: 'https://pmc.ncbi.nlm.nih.gov/articles/PMC7/', title: 'Kelp', publishedAt: null, paper };
    const { text } = await using('pubmed').readHit({ ...hit, snippet: 'A*B and C*D grew [sic].' });
    expect(plainText(text)).toBe('A*B and C*D grew [sic].');
    await expect(using('pubmed').readHit({ ...hit, snippet: '' })).rejects.toMatchObject({ kind: 'failed' });
  });

  test('a crawl delay is neither broken nor waited for: the abstracts stand in', async () => {
    doubles.web.set({
      url: 'http://journal.example/robots.txt',
      title: '',
      markdown: 'User-agent: *\nCrawl-delay: 15',
    });
    for (const end of ['', '2', '3'])
      doubles.web.set({ ...kelp, url: kelp.url + end, paper: { ...record, isOpen: true } });
    const { search, readHit } = using('arxiv');
    const pages = await Promise.all((await search()).map((hit) => readHit(hit)));
    expect(pages.map(({ paper }) => paper?.abstractOnly).sort()).toEqual([false, true, true]);
    expect(visits()).toHaveLength(2);
  });

  test('one that every search finds, each at another address, is one hit', async () => {
    doubles.web.set({ ...kelp, url: 'http://journal.example/doi/10.5555/KELP', paper: { ...record, retracted: true } });
    doubles.web.delete(kelp.url);
    const hits = await using('searxng', 'arxiv', 'openalex', 'pubmed').search({ mode: 'academic' });
    expect(hits).toMatchObject([{ paper: { doi: record.doi, venue: record.venue, retracted: true } }]);
  });

  test.each([
    [true, 'https://arxiv.org/abs/2601.00001v2', 'https://export.arxiv.org/pdf/2601.00001.pdf'],
    [true, 'https://doi.org/10.48550/arXiv.2601.00001', 'https://arxiv.org/html/2601.00001v1'],
    [true, 'https://doi.org/10.5555/A%2Fb', 'https://press.example/doi/full/10.5555/a/b?from=list'],
    [false, 'https://arxiv.org/abs/2601.00001', 'https://arxiv.org/abs/2601.00002'],
    [false, 'https://a.example/editorial', 'https://b.example/editorial'],
  ])('the same work: %s, for %s and %s', (same, ...urls) => {
    const [one, other] = urls.map((url) =>
      workKeys({ url, title: 'Editorial', paper: { ...NO_PAPER, authors: ['Aune'] } }),
    );
    expect(one!.some((key) => other!.includes(key))).toBe(same);
  });

  test.each(['firecrawl', 'searxng'] as const)(
    "a publisher's page from %s has its tags' record, and OpenAlex's retraction",
    async (name) => {
      doubles.web.set({ ...kelp, paper: { ...record, retracted: true } });
      expect((await using(name).read()).paper).toMatchObject({
        doi: record.doi,
        authors: record.authors,
        retracted: false,
      });
      expect((await using(name, 'openalex').read()).paper).toMatchObject({ ...record, retracted: true });
    },
  );

  test('a retraction that could not be looked up is a warning, and an unlisted DOI is none', async () => {
    doubles.web.set({ ...kelp, paper: record });
    for (const trouble of ['not-found', 'server-error'] as const) {
      doubles.script(({ provider }) => (provider === 'openalex' ? trouble : undefined));
      await using('openalex').read();
    }
    expect(context.warnings).toMatchObject([{ message: expect.stringContaining('retracted') }]);
  });

  test("exponents, signs and labels survive the catalogues' markup", async () => {
    const article = `<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>10000</PMID><Article><Journal><JournalIssue><PubDate>
      <MedlineDate>2019 Nov-Dec</MedlineDate></PubDate></JournalIssue></Journal><ArticleTitle>Growth of <i>Laminaria</i>.</ArticleTitle>
      <Abstract><AbstractText Label="RESULTS">10<sup>6</sup> cells (p &lt; 0.05).</AbstractText></Abstract>
      <AuthorList><Author><CollectiveName>Kelp Group</CollectiveName></Author></AuthorList></Article></MedlineCitation></PubmedArticle></PubmedArticleSet>`;
    const work = {
      id: 'https://openalex.org/W1',
      display_name: 'Growth of <i>Laminaria</i>',
      abstract_inverted_index: { 'p<a': [1], '10<sup>6</sup>': [0], 'b>c': [2] },
    };
    doubles.script(({ path }) =>
      path.includes('efetch') ? { body: article } : path.endsWith('works') ? { body: { results: [work] } } : undefined,
    );
    const title = 'Growth of Laminaria';
    expect(await using('pubmed').search()).toMatchObject([
      {
        title,
        snippet: 'RESULTS: 10^6 cells (p < 0.05).',
        publishedAt: '2019-01-01T00:00:00.000Z',
        paper: { authors: ['Kelp Group'] },
      },
    ]);
    expect(await using('openalex').search()).toMatchObject([{ title, snippet: '10^6 p<a b>c' }]);
  });

  test("PubMed Central's article keeps its headings and tables, and its references' numbers apart", async () => {
    const body = `<pmc-articleset><article><front><article-meta><article-id pub-id-type="doi">10.5555/kelp</article-id>
      <title-group><article-title>Kelp</article-title></title-group></article-meta></front><body><sec><title>Results</title>
      <p>Cover rose to 41<xref ref-type="bibr" rid="r7">7</xref> in the plots that were shaded for a year.</p>
      <table-wrap><label>Table 1</label><caption><p>Cover in percent</p></caption><table><thead><tr><th>Plot</th><th>Cover</th></tr></thead>
      <tbody><tr><td>A</td><td>41</td></tr><tr><td>B</td><td>12</td></tr></tbody></table></table-wrap></sec></body>
      <back><ref-list><ref>Vesk 2001</ref></ref-list></back></article></pmc-articleset>`;
    doubles.script(() => ({ body }));
    const { text, paper } = await using('pubmed').read('https://pmc.ncbi.nlm.nih.gov/articles/PMC7/');
    expect(text).toMatch(
      /## Results\n\nCover rose to 41 \\?\[7\\?\] in[\s\S]*Cover in percent[\s\S]*\| ?A ?\| ?41 ?\|/,
    );
    expect(text).not.toContain('Vesk');
    expect(paper?.doi).toBe('10.5555/kelp');
  });
});
