// Full-text search of filings in the SEC's EDGAR.
import { z } from 'zod';
import { ResearchError } from '../../domain/errors.ts';
import { Setback } from '../net/failures.ts';
import { urlOf, userAgent } from '../net/http.ts';
import type { Lane, Network } from '../net/network.ts';
import { type Provider, required } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { dayRange, freeSearch, keywordsOf, reachesSite, searchProvider } from './searches.ts';

/** The forms that are written in prose, without the ownership and holdings tables that outnumber them. */
const FORMS = '10-K,10-Q,8-K,20-F,40-F,6-K,S-1,F-1,S-4,DEF 14A';
const FIRST_INDEXED_DAY = '2001-01-01';

const filingSchema = z.object({
  _id: z.string().includes(':'),
  _source: z.object({
    ciks: z.array(z.string()).min(1),
    display_names: z.array(z.string()).default([]),
    form: z.string().nullish(),
    file_description: z.string().nullish(),
    file_date: z.string().nullish(),
  }),
});
const replySchema = z.object({ hits: z.object({ hits: z.array(filingSchema) }) });

export function sec(settings: ProviderSettings, network: Network): Provider<'search'> {
  const contact = required(settings.contact, 'SEC EDGAR', 'DEEP_RESEARCH_CONTACT', 'your name and e-mail address');
  const archiveUrl = settings.sec?.baseUrl ?? 'https://www.sec.gov';
  const lane: Lane = {
    name: 'SEC EDGAR',
    lane: 'search',
    baseUrl: settings.sec?.baseUrl ?? 'https://efts.sec.gov',
    urlSetting: 'SEC_BASE_URL',
    // Its limit of ten requests a second also covers reading the filings.
    concurrency: 4,
    intervalMs: 200,
    explain({ status, body }) {
      if (status !== 403) return undefined;
      if (!/undeclared automated tool/i.test(body))
        return new Setback('rate-limit', 'SEC EDGAR is throttling this address.');
      const fix = 'Put your name and e-mail address in DEEP_RESEARCH_CONTACT.';
      return new ResearchError('fatal', 'bad-setting', `SEC EDGAR did not accept the contact details. ${fix}`);
    },
  };
  const headers = { 'user-agent': userAgent(contact) };

  const search = searchProvider('sec', async ({ text, filters }, context) => {
    const words = keywordsOf(text);
    if (words.length === 0 || !reachesSite(filters, archiveUrl)) return [];
    const range = dayRange(filters);
    const startdt = range && (range.from > FIRST_INDEXED_DAY ? range.from : FIRST_INDEXED_DAY);
    const query = { q: words.join(' '), forms: FORMS, dateRange: range && 'custom', startdt, enddt: range?.to };
    const url = urlOf(lane.baseUrl, '/LATEST/search-index', query);
    const { hits } = await network.json(lane, context, { url, headers }, replySchema);
    context.spend(freeSearch('sec'));
    return hits.hits.map(({ _id, _source: filing }) => {
      const [accession = '', file] = _id.split(':');
      const company = filing.display_names[0]?.replace(/\s*\(CIK \d+\)/, '');
      return {
        url: urlOf(
          archiveUrl,
          `/Archives/edgar/data/${Number(filing.ciks[0])}/${accession.replaceAll('-', '')}/${file}`,
        ),
        title: [company, filing.form, filing.file_date].filter(Boolean).join(', '),
        snippet: filing.file_description,
        date: filing.file_date,
      };
    });
  });
  return { search };
}
