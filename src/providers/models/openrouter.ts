import { lazySync } from '../../domain/lazy.ts';
import type { CallContext, HostedRequest, ModelRequest, SearchQuery } from '../../domain/providers.ts';
import type { NamedModel } from '../net/failures.ts';
import type { Network } from '../net/network.ts';
import { keyedService, type Provider } from '../provider.ts';
import { hitsOf, hostFilters, searchProvider } from '../search/searches.ts';
import type { ProviderSettings } from '../settings.ts';
import { type ChatReply, chatClient, loadChatSdk } from './chat.ts';
import { languageModel, modelDeadlineMs, type Roles, rolesOf } from './models.ts';
import { modelSpend, priceList, searchSpends } from './prices.ts';

const UNKNOWN_CONTEXT_TOKENS = 32_000;
/** Any other family gets Exa. For Google's, `auto` could mean Search grounding, whose results may not be stored. */
const HAS_OWN_SEARCH = /^(anthropic|openai|x-ai)\//;
/** These search on every call, and take no tools. */
const ALWAYS_SEARCHES = /^perplexity\//;

const SEARCH_INSTRUCTION =
  "Search the web once, for exactly the user's words. Then cite every result, best first, one to a line. Add nothing.";

function searchTool({ filters, mode }: Pick<SearchQuery, 'filters' | 'mode'>, parameters: { engine: string }): object {
  const { allow, deny } = hostFilters(filters, mode);
  const domains = allow.length > 0 ? { allowed_domains: allow } : deny.length > 0 && { excluded_domains: deny };
  // Models' own searches differ in which of the two lists they obey.
  const filtered = domains && { ...domains, engine: 'exa' };
  return { tools: [{ type: 'openrouter:web_search', parameters: { ...parameters, ...filtered } }] };
}

export function openrouter(
  settings: ProviderSettings,
  network: Network,
): Provider<'model' | 'embedder' | 'search' | 'hosted'> {
  const service = keyedService(
    'OpenRouter',
    settings.openrouter,
    'https://openrouter.ai/api/v1',
    'https://openrouter.ai/keys',
  );
  const { model, fastModel = model } = settings.openrouter ?? {};
  const names = { model: model ?? 'google/gemini-3.8-flash', fastModel: fastModel ?? 'google/gemini-3.5-flash-lite' };
  const rolesFor = (override?: string): Roles => rolesOf('OPENROUTER', names, override);
  const prices = priceList(settings, { providerId: 'openrouter' });
  const client = chatClient(
    {
      provider: 'openrouter',
      service,
      concurrency: 32,
      prices,
      deadlineMs: modelDeadlineMs,
      dialect: () => ({ effortField: 'reasoning', isRouter: true }),
    },
    network,
  );

  async function chat(
    named: NamedModel,
    request: ModelRequest | HostedRequest,
    context: CallContext,
    tool?: object,
  ): Promise<ChatReply> {
    const answer = await client.chat(named, request, context, tool);
    const { tokens, reportedUsd, citations } = answer;
    const searches = answer.searches ?? Math.min(citations.length, 1);
    const listed = prices.usd(named.name, tokens);
    // The reported cost is one figure. What it holds beyond the tokens' list price is the search fee.
    const fee = reportedUsd === undefined ? null : searches && Math.max(0, reportedUsd - (listed ?? reportedUsd));
    const usd = reportedUsd === undefined ? listed : reportedUsd - (fee ?? 0);
    context.spend(modelSpend('openrouter', answer.model, tokens, usd));
    for (const spend of searchSpends('openrouter', searches, fee || null)) context.spend(spend);
    return answer;
  }

  return {
    load: loadChatSdk,

    model(override) {
      const roles = rolesFor(override);
      const sizes = (): number[] =>
        Object.values(roles).map(({ name }) => prices.contextTokens(name) ?? UNKNOWN_CONTEXT_TOKENS);
      return languageModel({
        roles,
        prices,
        contextTokens: lazySync(() => Math.min(...sizes())),
        generate: async (named, request, context) => (await chat(named, request, context)).reply,
      });
    },

    embedder: (name = 'openai/text-embedding-3-small') => client.embedder(name),

    search: searchProvider('openrouter', async (query, context) => {
      const { fast } = rolesFor();
      const request = {
        role: 'fast',
        system: SEARCH_INSTRUCTION,
        prompt: query.text,
        effort: 'low',
        maxOutputTokens: 2000,
      } as const;
      const parameters = { engine: 'exa', max_results: Math.min(query.limit, 25), max_uses: 1 };
      const tool = ALWAYS_SEARCHES.test(fast.name) ? undefined : searchTool(query, parameters);
      return (await chat(fast, request, context, tool)).citations;
    }),

    hosted(override) {
      const { main } = rolesFor(override);
      const engine = HAS_OWN_SEARCH.test(main.name) ? 'auto' : 'exa';
      return {
        name: 'OpenRouter',
        price: (input, output) => prices.usd(main.name, { input, output }),
        async answer(request, context) {
          const tool = ALWAYS_SEARCHES.test(main.name) ? undefined : searchTool(request, { engine });
          const { reply, model: served, citations } = await chat(main, request, context, tool);
          const enforced = tool ? (['allowed hosts', 'denied hosts'] as const) : [];
          return { ...reply, model: served, citations: hitsOf(citations), enforced };
        },
      };
    },
  };
}
