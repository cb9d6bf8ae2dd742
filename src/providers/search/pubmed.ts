// PubMed's records, and PubMed Central's open full texts, through NCBI's E-utilities. Its sites forbid crawling.
import type { AnyNode, Element } from 'domhandler';
import { z } from 'zod';
import { ResearchError } from '../../domain/errors.ts';
import type { Page } from '../../domain/pages.ts';
import { paperOf } from '../../domain/papers.ts';
import type { CallContext } from '../../domain/providers.ts';
import { badKey, Refusal } from '../net/failures.ts';
import { urlOf, userAgent } from '../net/http.ts';
import type { JsonRequest, Lane, Network } from '../net/network.ts';
import type { Provider } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { elementsAt, loadMarkup, textOf } from './markup.ts';
import { dayRange, freeSearch, keywordsOf, type RawHit, reachesSite, searchProvider } from './searches.ts';

const RECORDS_URL = 'https://pubmed.ncbi.nlm.nih.gov';
const FULL_TEXTS_URL = 'https://pmc.ncbi.nlm.nih.gov';
const FULL_TEXT_ID = /^https?:\/\/(?:pmc\.ncbi\.nlm\.nih\.gov|www\.ncbi\.nlm\.nih\.gov\/pmc)\/articles\/(?:PMC)?(\d+)/i;

const idsSchema = z.object({
  esearchresult: z.union([z.object({ ERROR: z.string() }), z.object({ idlist: z.array(z.string().regex(/^\d+$/)) })]),
});

const textAt = (parent: AnyNode, path: string): string => textOf(elementsAt(parent, path)[0]).trim();

/** The day that it went online, or else its issue's date, which may be a year alone or "2019 Nov-Dec". */
function dateOf(article: Element): string | undefined {
  const [date] = [...elementsAt(article, 'ArticleDate'), ...elementsAt(article, 'Journal/JournalIssue/PubDate')];
  if (!date) return undefined;
  const year = /\d{4}/.exec(textAt(date, 'Year') || textAt(date, 'MedlineDate'))?.[0];
  return year && `${year}/${textAt(date, 'Month') || 1}/${textAt(date, 'Day') || 1}`;
}

function hitOf(record: Element): RawHit[] {
  const [article] = elementsAt(record, 'MedlineCitation/Article');
  if (!article) return [];
  const ids = elementsAt(record, 'PubmedData/ArticleIdList/ArticleId');
  const idOf = (type: string): string => textOf(ids.find(({ attribs }) => attribs.IdType === type)).trim();
  const title = textAt(article, 'ArticleTitle').replace(/\.$/, '');
  const nameOf = (author: Element): string =>
    textAt(author, 'CollectiveName') ||
    [textAt(author, 'LastName'), textAt(author, 'ForeName')].filter(Boolean).join(', ');
  const labelled = (part: Element): string => [part.attribs.Label, textOf(part)].filter(Boolean).join(': ');
  const types = elementsAt(article, 'PublicationTypeList/PublicationType').map(textOf);
  return [
    {
      url: idOf('pmc')
        ? `${FULL_TEXTS_URL}/articles/${idOf('pmc')}/`
        : `${RECORDS_URL}/${textAt(record, 'MedlineCitation/PMID')}/`,
      title,
      snippet: elementsAt(article, 'Abstract/AbstractText').map(labelled).join(' '),
      date: dateOf(article),
      paper: paperOf({
        title,
        authors: elementsAt(article, 'AuthorList/Author').map(nameOf),
        doi: idOf('doi'),
        venue: textAt(article, 'Journal/Title'),
        retracted: types.includes('Retracted Publication'),
        abstractOnly: !idOf('pmc'),
      }),
    },
  ];
}

export function pubmed(settings: ProviderSettings, network: Network): Provider<'search' | 'fullText'> {
  const { apiKey, baseUrl = 'https://eutils.ncbi.nlm.nih.gov/entrez/eutils' } = settings.pubmed ?? {};
  const lane: Lane = {
    name: 'PubMed',
    lane: 'eutils',
    baseUrl,
    urlSetting: 'PUBMED_BASE_URL',
    apiKey,
    keySetting: 'PUBMED_API_KEY',
    // Three requests a second, or ten with a key.
    concurrency: 3,
    intervalMs: apiKey ? 110 : 350,
    explain: ({ body, message }) => (/API key invalid/i.test(body) ? badKey(lane, message) : undefined),
  };
  const request = (tool: string, query: object): JsonRequest => ({
    url: urlOf(baseUrl, `/${tool}.fcgi`, { ...query, api_key: apiKey }),
    headers: { 'user-agent': userAgent(settings.contact) },
  });

  function findIds(query: object, context: CallContext): Promise<string[]> {
    const { url, headers } = request('esearch', { db: 'pubmed', retmode: 'json', sort: 'relevance', ...query });
    return network.call(lane, context, async (fetch) => {
      const { esearchresult: result } = idsSchema.parse(await (await fetch(url, { headers })).json());
      // Its back end's failures come inside HTTP 200.
      if ('ERROR' in result) throw new Refusal(502, result.ERROR);
      return result.idlist;
    });
  }

  async function fetchXml(db: string, ids: string[], root: string, context: CallContext): Promise<Element> {
    const { parseDocument } = await loadMarkup();
    const { url, headers } = request('efetch', { db, id: ids.join(','), retmode: 'xml' });
    return network.call(lane, context, async (fetch) => {
      const [set] = elementsAt(parseDocument(await (await fetch(url, { headers })).text(), { xmlMode: true }), root);
      if (!set) throw new Error(`no ${root}`);
      return set;
    });
  }

  const search = searchProvider('pubmed', async ({ text, limit, mode, filters }, context) => {
    const words = keywordsOf(text);
    if (
      words.length === 0 ||
      mode === 'sec' ||
      ![RECORDS_URL, FULL_TEXTS_URL].some((site) => reachesSite(filters, site))
    )
      return [];
    const range = dayRange(filters);
    const dates = range && {
      datetype: 'pdat',
      mindate: range.from.replaceAll('-', '/'),
      maxdate: range.to.replaceAll('-', '/'),
    };
    const find = (term: string): Promise<string[]> => findIds({ term, retmax: limit, ...dates }, context);
    let ids = await find(words.join(' '));
    // Academic mode asks PubMed about every subject. There, no match for all the words means another field.
    if (ids.length === 0 && words.length > 2 && mode !== 'academic') ids = await find(words.join(' OR '));
    const set = ids.length > 0 ? await fetchXml('pubmed', ids, 'PubmedArticleSet', context) : undefined;
    context.spend(freeSearch('pubmed'));
    const rankOf = (record: Element): number => ids.indexOf(textAt(record, 'MedlineCitation/PMID'));
    return (set ? elementsAt(set, 'PubmedArticle') : []).sort((a, b) => rankOf(a) - rankOf(b)).flatMap(hitOf);
  });

  async function fullText(url: string, context: CallContext): Promise<Page | undefined> {
    const id = FULL_TEXT_ID.exec(url)?.[1];
    if (!id) return undefined;
    const [article] = elementsAt(await fetchXml('pmc', [id], 'pmc-articleset', context), 'article');
    // Outside the open-access subset, only the front matter is sent.
    if (!article || elementsAt(article, 'body').length === 0) {
      throw new ResearchError(
        'failed',
        'page-blocked',
        `Could not read ${url}: its publisher does not allow programs to.`,
      );
    }
    context.spend({ kind: 'page', provider: 'pubmed', item: 'pages', quantity: 1, usd: 0 });
    return (await import('./jats.ts')).readArticle(url, article);
  }

  return { search, fullText };
}
