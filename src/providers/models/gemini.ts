import type { Network } from '../net/network.ts';
import { type Provider, required } from '../provider.ts';
import { dayRange } from '../search/searches.ts';
import type { ProviderSettings } from '../settings.ts';
import { type GooglePlatform, google } from './google.ts';

export function gemini(settings: ProviderSettings, network: Network): Provider<'model' | 'embedder' | 'hosted'> {
  const { apiKey, baseUrl = 'https://generativelanguage.googleapis.com' } = settings.gemini ?? {};
  required(apiKey, 'Gemini', 'GEMINI_API_KEY', 'a key from https://aistudio.google.com/apikey');
  const platform: GooglePlatform = {
    id: 'gemini',
    service: { name: 'Gemini', baseUrl, urlSetting: 'GOOGLE_GEMINI_BASE_URL', apiKey, keySetting: 'GEMINI_API_KEY' },
    clientOptions: async () => ({ vertexai: false, apiKey }),
    embeddingBatch: 100,
    enforces: ['dates'],
    googleSearch(filters) {
      const range = dayRange(filters);
      return range
        ? { timeRangeFilter: { startTime: `${range.from}T00:00:00Z`, endTime: `${range.to}T23:59:59Z` } }
        : {};
    },
  };
  return google(platform, settings, network);
}
