import type { Network } from '../net/network.ts';
import { type Provider, required } from '../provider.ts';
import { hostFilters } from '../search/searches.ts';
import type { ProviderSettings } from '../settings.ts';
import { type GooglePlatform, google } from './google.ts';

export function vertex(settings: ProviderSettings, network: Network): Provider<'model' | 'embedder' | 'hosted'> {
  const { project, location = 'global', credentialsFile, baseUrl } = settings.vertex ?? {};
  required(project, 'Vertex AI', 'VERTEX_PROJECT_ID', 'a Google Cloud project with the Vertex AI API turned on');
  const platform: GooglePlatform = {
    id: 'vertex',
    service: {
      name: 'Vertex AI',
      baseUrl: `${baseUrl ?? 'https://aiplatform.googleapis.com'}/projects/${project}/locations/${location}`,
      urlSetting: 'VERTEX_LOCATION and GOOGLE_VERTEX_BASE_URL',
      keySetting: 'GOOGLE_APPLICATION_CREDENTIALS and VERTEX_PROJECT_ID',
    },
    clientOptions: async () => ({
      vertexai: true,
      project,
      location,
      googleAuthOptions: {
        keyFilename: credentialsFile,
        projectId: project,
        // Signing in with a key file or gcloud's credentials goes through the proxy too.
        clientOptions: { transporterOptions: { fetchImplementation: await network.loadFetch() } },
      },
    }),
    embeddingBatch: 1,
    enforces: ['denied hosts'],
    googleSearch(filters) {
      const { deny } = hostFilters(filters);
      return deny.length > 0 ? { excludeDomains: deny } : {};
    },
  };
  return google(platform, settings, network);
}
