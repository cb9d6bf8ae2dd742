// Reads a search's hits, each in the cheapest way that gives its whole text.
import { ResearchError } from '../../domain/errors.ts';
import type { Page } from '../../domain/pages.ts';
import { doiOfUrl, mergePapers, NO_PAPER, type Paper } from '../../domain/papers.ts';
import type { CallContext, PageReader, SearchHit } from '../../domain/providers.ts';
import type { Spend } from '../../domain/usage.ts';
import { unlessHeld } from '../net/pacer.ts';
import type { Capabilities, Scraper } from '../provider.ts';
import { assertReadable } from './error-pages.ts';

type Options = Parameters<PageReader['read']>[1];

/** With another way to the text, a longer wait is not worth it. */
const PATIENCE_MS = 5000;
/** An open paper's address is sometimes a landing page: its abstract, and about this much besides. */
const LANDING_PAGE_LENGTH = 3000;
const LOOKS_LIKE_PDF = /\.pdf($|[?#])|\/pdf\//i;
const ABSTRACT_PAGE = /^https?:\/\/((\w+\.)?arxiv\.org\/abs|pubmed\.ncbi\.nlm\.nih\.gov)\//i;
const MARKDOWN_SIGN = /[\\*_`[\]]|<(?=[a-z/])|^[#>+-]/gi;
const CAME_WITH_HIT: Spend = { kind: 'page', provider: 'search', item: 'pages', quantity: 1, usd: 0 };

/** A free way to a page, which another way follows if it gives none. It counts as a page only if it does. */
async function attempt(
  context: CallContext,
  read: (context: CallContext) => Promise<Page | undefined>,
): Promise<{ page?: Page; failure?: ResearchError }> {
  const spends: Spend[] = [];
  try {
    const page = await unlessHeld(PATIENCE_MS, { ...context, spend: (entry) => spends.push(entry) }, read);
    if (page) for (const spend of spends) context.spend(spend);
    return { page };
  } catch (error) {
    // Even a service that is gone for good rules out only this way of reading the hit.
    if (context.signal.aborted || !(error instanceof ResearchError)) throw error;
    context.log.debug({ reason: error.message }, 'Reading a page in another way');
    return { failure: error };
  }
}

/** `providers` are those of the run's searches. Only they are asked for anything. */
export function createHitReader(own: PageReader, providers: Partial<Capabilities>[]): PageReader {
  const offered = <Name extends keyof Capabilities>(name: Name): Partial<Capabilities>[Name] =>
    providers.find((provider) => provider[name])?.[name];
  const [scraper, fullText, record] = [offered('scraper'), offered('fullText'), offered('record')];

  const readOwn = (url: string, options: Options, context: CallContext): ReturnType<typeof attempt> =>
    attempt(context, (trial) => own.read(url, options, trial));

  /** Our own reader takes PDFs, and pages while the scraper is held. What it cannot read is waited and paid for. */
  async function scrape(by: Scraper, url: string, options: Options, context: CallContext): Promise<Page> {
    const scraped =
      !LOOKS_LIKE_PDF.test(url) &&
      (await unlessHeld(PATIENCE_MS, context, (held) => by.readUnlessPdf(url, options, held)));
    if (scraped) return scraped;
    const { page, failure } = await readOwn(url, options, context);
    if (failure?.code === 'page-gone') throw failure;
    return page ?? by.read(url, options, context);
  }

  /** The open full text if it can be had now, and otherwise the abstract. */
  async function readPaper(hit: SearchHit, paper: Paper, options: Options, context: CallContext): Promise<Page> {
    const { url, title, snippet: abstract, publishedAt } = hit;
    const readOpen = async (trial: CallContext): Promise<Page> =>
      (await fullText?.(url, trial)) ?? own.read(url, options, trial);
    const { page, failure } = paper.abstractOnly ? {} : await attempt(context, readOpen);
    if (!page && !abstract) {
      const message = failure?.message ?? `Could not read ${url}: its site asks for a wait, and it has no abstract.`;
      throw new ResearchError('failed', 'page-unreadable', message);
    }
    if (!page) {
      context.spend(CAME_WITH_HIT);
      const text = abstract.replace(MARKDOWN_SIGN, '\\$&');
      return {
        url,
        title,
        text,
        format: 'markdown',
        publishedAt,
        partial: false,
        paper: { ...paper, abstractOnly: true },
      };
    }
    const abstractOnly = page.format !== 'pdf' && page.text.length < abstract.length + LANDING_PAGE_LENGTH;
    // A PDF's own title and date are often those of the file.
    return {
      ...page,
      title,
      publishedAt: publishedAt ?? page.publishedAt,
      paper: mergePapers({ ...paper, abstractOnly }, page.paper),
    };
  }

  /** Passages that a search picked for one query would be stored for every later one, so they are the last resort. */
  async function readGiven(given: Page, options: Options, context: CallContext): Promise<Page> {
    const { page } = given.partial || options.fresh ? await readOwn(given.url, options, context) : {};
    if (page) return page;
    assertReadable(given);
    context.spend(CAME_WITH_HIT);
    return given;
  }

  async function readPage(url: string, options: Options, context: CallContext): Promise<Page> {
    const given = options.hit?.page;
    const { page } = await attempt(context, async (trial) =>
      given ? readGiven({ ...given, url }, options, trial) : fullText?.(url, trial),
    );
    return page ?? (scraper ? scrape(scraper, url, options, context) : own.read(url, options, context));
  }

  /** A publisher's page seldom says in its metadata that a paper was retracted. A catalogue does. */
  async function withRecord(page: Page, context: CallContext): Promise<Page> {
    const doi = page.paper?.doi ?? doiOfUrl(page.url);
    if (!doi && !page.paper) return page;
    const shown = { ...(page.paper ?? NO_PAPER), doi, abstractOnly: ABSTRACT_PAGE.test(page.url) };
    const listed =
      doi &&
      (await record?.(doi, context).catch((error: ResearchError) => {
        context.signal.throwIfAborted();
        context.warn({
          code: 'search-failed',
          message: `Could not check whether ${page.url} was retracted. ${error.message}`,
        });
      }));
    return { ...page, paper: mergePapers(shown, listed || undefined) };
  }

  return {
    async read(url, options, context) {
      const { hit } = options;
      if (hit?.paper) return readPaper({ ...hit, url }, hit.paper, options, context);
      return withRecord(await readPage(url, options, context), context);
    },
  };
}
