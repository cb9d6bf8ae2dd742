// OpenAI itself, and any server that speaks its protocol: Ollama, llama.cpp, vLLM, LM Studio, hosted gateways.

import { lazySync } from '../../domain/lazy.ts';
import { estimateTokens } from '../../text/text.ts';
import type { Network } from '../net/network.ts';
import { type Provider, required } from '../provider.ts';
import type { ProviderSettings } from '../settings.ts';
import { chatClient, loadChatSdk } from './chat.ts';
import { languageModel, modelDeadlineMs, rolesOf } from './models.ts';
import { modelSpend, priceList } from './prices.ts';

const OPENAI_URL = 'https://api.openai.com/v1';
const OLLAMA_PORT = '11434';
/** Ollama cuts a longer prompt without a word, so its default is the smallest that it starts with. */
const CONTEXT_TOKENS = { ollama: 4096, ownServer: 8192, hosted: 128_000 };
/** Up to this size, thinking would use up the room for the reply. */
const SMALL_CONTEXT_TOKENS = 8192;
/** A server on one machine answers a few calls at a time, and slowly. */
const OWN_SERVER = { concurrency: 4, slowness: 10 };

export function openai(settings: ProviderSettings, network: Network): Provider<'model' | 'embedder'> {
  const { apiKey, baseUrl = OPENAI_URL, model, fastModel, contextTokens } = settings.openai ?? {};
  const isOpenAi = baseUrl.startsWith(OPENAI_URL);
  if (isOpenAi)
    required(
      apiKey,
      'The openai back end',
      'OPENAI_BASE_URL or OPENAI_API_KEY',
      "your server's address, such as http://localhost:11434/v1, or an OpenAI key",
    );
  const isOwnServer = baseUrl.startsWith('http:');
  const prices = priceList(settings, { providerApiUrl: baseUrl });
  const isOllama = new URL(baseUrl).port === OLLAMA_PORT;
  const assumed = CONTEXT_TOKENS[isOllama ? 'ollama' : isOwnServer ? 'ownServer' : 'hosted'];
  const contextOf = (name: string): number => contextTokens ?? prices.contextTokens(name) ?? assumed;
  const client = chatClient(
    {
      provider: 'openai',
      service: {
        name: isOpenAi ? 'OpenAI' : 'The model server',
        baseUrl,
        urlSetting: 'OPENAI_BASE_URL',
        apiKey,
        keySetting: 'OPENAI_API_KEY',
      },
      concurrency: isOwnServer ? OWN_SERVER.concurrency : 32,
      prices,
      deadlineMs: (tokens) => modelDeadlineMs(tokens) * (isOwnServer ? OWN_SERVER.slowness : 1),
      dialect: (name) =>
        isOpenAi
          ? { limitField: 'max_completion_tokens' }
          : { showsSchemaToModel: false, ...(contextOf(name) <= SMALL_CONTEXT_TOKENS && { effortField: 'off' }) },
    },
    network,
  );

  return {
    load: loadChatSdk,

    model(override) {
      const main = required(
        model ?? override,
        'The openai back end',
        'OPENAI_MODEL',
        'the name of a model on the server',
      );
      const roles = rolesOf('OPENAI', { model: main, fastModel: fastModel ?? main }, override);
      const size = lazySync(() => Math.min(contextOf(roles.main.name), contextOf(roles.fast.name)));
      return languageModel({
        roles,
        prices,
        contextTokens: size,
        async generate(named, request, context) {
          const sent = estimateTokens(request.system + request.prompt + JSON.stringify(request.schema ?? ''));
          // vLLM refuses a request whose longest reply would not fit, however short the real one is.
          const maxOutputTokens = Math.min(request.maxOutputTokens, Math.max(256, size() - Math.ceil(sent * 1.1)));
          const {
            reply,
            model: served,
            tokens,
            reportedUsd,
          } = await client.chat(named, { ...request, maxOutputTokens }, context);
          context.spend(modelSpend('openai', served, tokens, reportedUsd ?? prices.usd(named.name, tokens)));
          if (sent > 2000 && tokens.input < sent * 0.6) {
            const fix = `Set OPENAI_CONTEXT_TOKENS to the server's real context size${isOllama ? ', which is OLLAMA_CONTEXT_LENGTH where Ollama runs' : ''}.`;
            context.warn({
              code: 'prompt-cut',
              message: `${named.name} seems to have read only part of a prompt. ${fix}`,
            });
          }
          return reply;
        },
      });
    },

    /** Only OpenAI has an embedding model that can be assumed. */
    embedder: (name = isOpenAi ? 'text-embedding-3-small' : undefined) => (name ? client.embedder(name) : null),
  };
}
