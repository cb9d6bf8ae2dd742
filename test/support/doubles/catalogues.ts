// arXiv, OpenAlex and PubMed, each under a path of its name. Each lists every page of the web as a paper.
import { z } from 'zod';
import { API_KEY, escaped, plainRefusal, type Reply, type Route } from './protocol.ts';
import { snippetOf, type Web, type WebPage, wordsOf } from './web.ts';

const shared: Pick<Route, 'service' | 'isAuthorised' | 'refuse'> = {
  service: 'search',
  isAuthorised: (_headers, { api_key: key = API_KEY }) => key === API_KEY,
  refuse: plainRefusal,
};
const whole = z.string().regex(/^[1-9]\d*$/);
const key = z.string().optional();
const words = z.string().regex(/^[\p{L}\p{N}\p{M} .-]+$/u);

const numberOf = (page: WebPage, web: Web): number => 10_000 + web.pages.indexOf(page);
const paperOf = (page: WebPage, web: Web): NonNullable<WebPage['paper']> =>
  page.paper ?? { doi: `10.5555/${numberOf(page, web)}`, authors: ['Ingrid Aune'] };
const dayOf = (page: WebPage): string => page.publishedAt ?? '2026-01-05';
const xml = (body: string): Reply => ({
  headers: { 'content-type': 'text/xml' },
  body: `<?xml version="1.0"?>${body}`,
});

/** Words must all match, unless they are joined by OR. */
function matching(web: Web, text: string, limit: string): WebPage[] {
  const needed = text.includes(' OR ') ? [] : wordsOf(text);
  return web
    .search({ text, limit: Number(limit) })
    .filter((page) => needed.every((word) => wordsOf(page.markdown).includes(word)));
}

const arxivSchema = z.strictObject({
  search_query: z.string().regex(/^\(all:"[^"]+"( OR all:"[^"]+")*\)( AND submittedDate:\[\d{12} TO \d{12}\])?$/),
  max_results: whole,
  sortBy: z.literal('relevance'),
});

const arxivEntry = (page: WebPage, web: Web): string => `<entry>
  <id>http://arxiv.org/abs/2601.${numberOf(page, web)}v1</id><title>${escaped(page.title)}</title>
  <summary>\n  ${escaped(snippetOf(page))}</summary><published>${dayOf(page)}T09:00:00Z</published>
  ${paperOf(page, web)
    .authors.map((name) => `<author><name>${escaped(name)}</name></author>`)
    .join('')}
  ${page.paper?.isOpen ? `<link title="pdf" href="${page.url}" rel="related" type="application/pdf"/>` : ''}
  ${page.paper?.retracted ? '<arxiv:comment xmlns:arxiv="http://arxiv.org/schemas/atom">This paper has been withdrawn</arxiv:comment>' : ''}
  </entry>`;

const WORK_FIELDS =
  /^((id|doi|display_name|publication_date|is_retracted|authorships|primary_location|best_oa_location|abstract_inverted_index)(,|$))+$/;
const workQuery = { select: z.string().regex(WORK_FIELDS), api_key: key };
const worksSchema = z.strictObject({
  ...workQuery,
  search: words,
  per_page: whole.refine((count) => Number(count) <= 100),
  filter: z
    .string()
    .regex(/^from_publication_date:\d{4}-\d\d-\d\d,to_publication_date:\d{4}-\d\d-\d\d$/)
    .optional(),
});

function workOf(page: WebPage, web: Web): object {
  const { doi, authors, venue, retracted = false, isOpen } = paperOf(page, web);
  const places = new Map<string, number[]>();
  for (const [at, word] of snippetOf(page).split(/\s+/).entries()) places.set(word, [...(places.get(word) ?? []), at]);
  return {
    id: `https://openalex.org/W${numberOf(page, web)}`,
    doi: `https://doi.org/${doi}`,
    display_name: page.title,
    publication_date: dayOf(page),
    is_retracted: retracted,
    authorships: authors.map((name) => ({ author: { display_name: name } })),
    primary_location: {
      landing_page_url: `https://doi.org/${doi}`,
      pdf_url: null,
      source: venue ? { display_name: venue } : null,
    },
    best_oa_location: isOpen ? { landing_page_url: page.url, pdf_url: null, source: null } : null,
    abstract_inverted_index: Object.fromEntries(places),
  };
}

const openalex: typeof shared & Pick<Route, 'provider'> = {
  ...shared,
  provider: 'openalex',
  refuse(trouble, details) {
    if (trouble !== 'daily-quota') return plainRefusal(trouble, details);
    return {
      status: 429,
      body: { error: 'Rate limit exceeded', message: 'Insufficient budget. Resets at midnight UTC' },
    };
  },
};

const ncbiDay = z
  .string()
  .regex(/^\d{4}\/\d\d\/\d\d$/)
  .optional();
const esearchSchema = z
  .strictObject({
    db: z.literal('pubmed'),
    term: words,
    retmode: z.literal('json'),
    retmax: whole,
    sort: z.literal('relevance'),
    datetype: z.literal('pdat').optional(),
    mindate: ncbiDay,
    maxdate: ncbiDay,
    api_key: key,
  })
  .refine(({ mindate, maxdate }) => !mindate === !maxdate);
const efetchSchema = z.strictObject({
  db: z.enum(['pubmed', 'pmc']),
  id: z.string().regex(/^\d+(,\d+)*$/),
  retmode: z.literal('xml'),
  api_key: key,
});

function pubmedRecord(page: WebPage, web: Web): string {
  const { doi, authors, venue = 'Marine Energy', retracted, isOpen } = paperOf(page, web);
  const [year, month, day] = dayOf(page).split('-');
  const names = authors.map((name) =>
    name.replace(/(.*) (.*)/, '<Author><LastName>$2</LastName><ForeName>$1</ForeName></Author>'),
  );
  return `<PubmedArticle><MedlineCitation><PMID Version="1">${numberOf(page, web)}</PMID><Article>
    <Journal><JournalIssue><PubDate><Year>${year}</Year><Month>${month}</Month><Day>${day}</Day></PubDate></JournalIssue>
    <Title>${escaped(venue)}</Title></Journal><ArticleTitle>${escaped(page.title)}.</ArticleTitle>
    <Abstract><AbstractText>${escaped(snippetOf(page))}</AbstractText></Abstract><AuthorList>${names.join('')}</AuthorList>
    <PublicationTypeList><PublicationType>${retracted ? 'Retracted Publication' : 'Journal Article'}</PublicationType>
    </PublicationTypeList></Article></MedlineCitation><PubmedData><ArticleIdList><ArticleId IdType="doi">${doi}</ArticleId>
    ${isOpen ? `<ArticleId IdType="pmc">PMC${numberOf(page, web)}</ArticleId>` : ''}</ArticleIdList></PubmedData></PubmedArticle>`;
}

const pmcArticle = ({ title, markdown }: WebPage): string =>
  `<article><front><article-meta><title-group><article-title>${escaped(title)}</article-title></title-group></article-meta>
  </front><body>${markdown
    .split('\n\n')
    .slice(1)
    .map((block) => `<p>${escaped(block)}</p>`)
    .join('')}</body></article>`;

const pubmed: typeof openalex = {
  ...shared,
  provider: 'pubmed',
  refuse(trouble, { reason }) {
    if (trouble === 'bad-key') return { status: 400, body: { error: 'API key invalid' } };
    if (trouble === 'server-error') return { body: { esearchresult: { ERROR: 'Search Backend failed' } } };
    return { status: trouble === 'rate-limit' ? 429 : 400, body: { error: reason } };
  },
};

export const catalogueRoutes: Route[] = [
  {
    ...shared,
    provider: 'arxiv',
    pattern: /^GET \/arxiv\/api\/query$/,
    read: ({ body }) => ({ input: arxivSchema.parse(body).search_query }),
    serve({ input, body }, web) {
      const entries = web.search({ text: input, limit: Number(body.max_results) }).map((page) => arxivEntry(page, web));
      return xml(`<feed xmlns="http://www.w3.org/2005/Atom"><title>Query</title>${entries.join('')}</feed>`);
    },
  },
  {
    ...openalex,
    pattern: /^GET \/openalex\/works$/,
    read: ({ body }) => ({ input: worksSchema.parse(body).search }),
    serve: ({ input, body }, web) => ({
      body: { meta: {}, results: matching(web, input, body.per_page).map((page) => workOf(page, web)) },
    }),
  },
  {
    ...openalex,
    service: 'other',
    pattern: /^GET \/openalex\/works\/doi:10\./,
    read({ body, path }) {
      z.strictObject(workQuery).parse(body);
      return { input: decodeURIComponent(path.split('doi:')[1]!) };
    },
    serve({ input }, web) {
      const page = web.pages.find(({ paper }) => paper?.doi === input);
      return page ? { body: workOf(page, web) } : { status: 404, body: '<h1>Not Found</h1>' };
    },
  },
  {
    ...pubmed,
    pattern: /^GET \/pubmed\/esearch\.fcgi$/,
    read: ({ body }) => ({ input: esearchSchema.parse(body).term }),
    serve: ({ input, body }, web) => ({
      body: { esearchresult: { idlist: matching(web, input, body.retmax).map((page) => String(numberOf(page, web))) } },
    }),
  },
  {
    ...pubmed,
    service: 'other',
    pattern: /^GET \/pubmed\/efetch\.fcgi$/,
    read: ({ body }) => ({ input: efetchSchema.parse(body).id }),
    serve({ input, body }, web) {
      // In the catalogue's order, which is not that of the request.
      const pages = web.pages.filter((page) => input.split(',').includes(String(numberOf(page, web))));
      if (body.db === 'pmc') return xml(`<pmc-articleset>${pages.map(pmcArticle).join('')}</pmc-articleset>`);
      return xml(`<PubmedArticleSet>${pages.map((page) => pubmedRecord(page, web)).join('')}</PubmedArticleSet>`);
    },
  },
];
