import { messageOf } from '../domain/errors.ts';
import { lazySync } from '../domain/lazy.ts';
import {
  type Backend,
  type HostedProvider,
  isCustom,
  type ProviderName,
  type WebSearchName,
} from '../domain/provider-names.ts';
import type { Embedder, HostedAnswerer, LanguageModel, PageReader, SearchProvider } from '../domain/providers.ts';
import type { RequestOptions } from '../domain/request.ts';
import { customProviders } from './custom.ts';
import { anthropic } from './models/anthropic.ts';
import { gemini } from './models/gemini.ts';
import { openai } from './models/openai.ts';
import { openrouter } from './models/openrouter.ts';
import { loadPriceTable } from './models/prices.ts';
import { vertex } from './models/vertex.ts';
import { createNetwork, type Network, type NetworkOptions } from './net/network.ts';
import { createHitReader } from './readers/hit-reader.ts';
import { arxiv } from './search/arxiv.ts';
import { brave } from './search/brave.ts';
import { exa } from './search/exa.ts';
import { firecrawl } from './search/firecrawl.ts';
import { fuseSearches } from './search/fusion.ts';
import { openalex } from './search/openalex.ts';
import { perplexity } from './search/perplexity.ts';
import { pubmed } from './search/pubmed.ts';
import { searxng } from './search/searxng.ts';
import { sec } from './search/sec.ts';
import { tavily } from './search/tavily.ts';
import { wikipedia } from './search/wikipedia.ts';
import { defaultBackend, type ProviderSettings } from './settings.ts';

const PROVIDERS = {
  anthropic,
  arxiv,
  brave,
  exa,
  firecrawl,
  gemini,
  openai,
  openalex,
  openrouter,
  perplexity,
  pubmed,
  searxng,
  sec,
  tavily,
  vertex,
  wikipedia,
} satisfies Record<ProviderName, (settings: ProviderSettings, network: Network) => object>;

/** The catalogues that need no key. */
const ACADEMIC_SEARCHES = ['arxiv', 'openalex', 'pubmed'] as const;

type SearchName = WebSearchName | 'knowledge';

/** Each method throws a `usage` error that names a missing setting, at once and with no request. */
export interface Providers {
  /** Null for the back end `none`. */
  model(choice: { backend: Backend; model?: string }): LanguageModel | null;
  /** Null when embeddings are off, or the back end has none. */
  embedder(backend?: Backend): Embedder | null;
  /** Null for an empty list. Several are fused into one. */
  search(names: WebSearchName[]): SearchProvider | null;
  /** A list of web providers gains the catalogues of papers, or EDGAR, when the request asks for that kind of source. */
  searchesFor(request: Pick<RequestOptions, 'mode' | 'domains'> & { search: SearchName[] }): SearchName[];
  /** Reads the hits of these searches, each in the cheapest way. `own` is our own reader. */
  hitReader(names: SearchName[], own: PageReader): PageReader;
  hosted(provider: HostedProvider, model?: string): HostedAnswerer;
  /** Starts loading what a run will need, so that it overlaps other waiting. It never throws. */
  preload(request: { backend: Backend; search: SearchName[] }): void;
}

/** Make one for the process: it holds the limiters. */
export function createProviders(settings: ProviderSettings, options: NetworkOptions): Providers {
  const network = createNetwork(settings.proxy, options);
  const providers = Object.fromEntries(
    Object.entries(PROVIDERS).map(([name, make]) => [name, lazySync((): object => make(settings, network))]),
  ) as { [Name in ProviderName]: () => ReturnType<(typeof PROVIDERS)[Name]> };
  const custom = customProviders(settings, network);

  /** In the order of use, so that the plan can be under way while the search's SDK loads. */
  async function load(backend: Backend, search: SearchName[]): Promise<void> {
    const names = [backend, ...search].filter((name) => name !== 'none' && name !== 'knowledge');
    if (names.length > 0) await network.loadFetch();
    for (const name of names) if (!isCustom(name)) await providers[name]().load?.();
    if (backend !== 'none') loadPriceTable();
  }

  return {
    model({ backend, model }) {
      if (backend === 'none') return null;
      return isCustom(backend) ? custom.model(backend, model) : providers[backend]().model(model);
    },

    embedder: (backend = defaultBackend(settings)) =>
      backend === 'none' || isCustom(backend) || settings.embeddingModel === 'off'
        ? null
        : providers[backend]().embedder(settings.embeddingModel),

    search(names) {
      const searches = [...new Set(names)].map((name) =>
        isCustom(name) ? custom.search(name) : providers[name]().search,
      );
      return searches.length > 1 ? fuseSearches(searches) : (searches[0] ?? null);
    },

    searchesFor({ search, mode, domains }) {
      if (search.every((name) => name === 'knowledge')) return search;
      // Without the contact details that EDGAR requires, the other providers still search the SEC's site.
      const wantsFilings = domains.includes('sec') || (mode === 'sec' && settings.contact);
      return [
        ...new Set([
          ...search,
          ...(mode === 'academic' ? ACADEMIC_SEARCHES : []),
          ...(wantsFilings ? ['sec' as const] : []),
        ]),
      ];
    },

    hitReader: (names, own) =>
      createHitReader(
        own,
        names.flatMap((name) => (name === 'knowledge' || isCustom(name) ? [] : providers[name]())),
      ),

    hosted: (provider, model) => providers[provider]().hosted(model),

    preload({ backend, search }) {
      // Whoever needs what failed here meets the same error, and reports it.
      load(backend, search).catch((error) => options.log.debug({ reason: messageOf(error) }, 'Could not preload'));
    },
  };
}
