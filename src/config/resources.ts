// The parts that are made from the settings and shared by a whole process. Each is loaded and opened on first use.
import type { Database } from '../database/connect.ts';
import { hashOf } from '../domain/hash.ts';
import { isAllowedHost } from '../domain/hosts.ts';
import { type Lazy, lazy } from '../domain/lazy.ts';
import type { Logger, SharedWaits } from '../domain/providers.ts';
import type { Scrub } from '../domain/storable.ts';
import type { Popularity } from '../providers/popularity/tranco.ts';
import { createProviders } from '../providers/registry.ts';
import { defaultBackend } from '../providers/settings.ts';
import type { Policy, RunsOptions } from '../runs/parts.ts';
import { queueName } from '../runs/standing.ts';
import type { Settings } from './settings.ts';

export interface Resources extends Pick<RunsOptions, 'policy' | 'providers' | 'knowledgeFor' | 'reader' | 'webhooks'> {
  database: Lazy<Database>;
  popularity: Lazy<Popularity>;
}

function policyOf(settings: Settings): Policy {
  const { providers, search, ceilings, allowedModels, allowedHosts, qualityThreshold } = settings;
  // Servers share a session queue only when they would execute a run in the same way, with the same keys.
  const { custom: _custom, ...keys } = providers;
  const session = queueName('session', hashOf([keys, allowedHosts, qualityThreshold, ceilings]).slice(0, 16));
  const queues = { shared: settings.queue, session };
  // `*` says nothing of which hosts are private.
  const intranet = allowedHosts.filter((entry) => entry !== '*');
  const isIntranet = (url: string): boolean => URL.canParse(url) && isAllowedHost(intranet, new URL(url));
  return { backend: defaultBackend(providers), search, ceilings, allowedModels, isIntranet, qualityThreshold, queues };
}

export function createResources(settings: Settings, log: Logger, scrub: Scrub): Resources {
  const { home, allowedHosts } = settings;
  const { contact, proxy } = settings.providers;

  const database = lazy(async () => {
    const { openDatabase } = await import('../database/connect.ts');
    return openDatabase({ ...settings.database, home, log });
  });
  const storedWaits = lazy(async () => {
    const { createSharedWaits } = await import('../database/heartbeats.ts');
    return createSharedWaits(await database());
  });
  // A command that has no other use for the database keeps its waits to itself.
  const waits: SharedWaits = {
    remaining: async (key) => ((await database.ifMade()) ? (await storedWaits()).remaining(key) : 0),
    extend: async (key, waitMs) => ((await database.ifMade()) ? (await storedWaits()).extend(key, waitMs) : undefined),
  };
  const providers = createProviders(settings.providers, { waits, log });
  const pageReader = lazy(async () => {
    const { createPageReader } = await import('../providers/readers/page-reader.ts');
    return createPageReader({ allowedHosts, contact, proxy, waits });
  });

  return {
    policy: policyOf(settings),
    providers,
    database,
    reader: { read: async (...page) => (await pageReader()).read(...page) },
    webhooks: lazy(async () => {
      const { createWebhooks } = await import('../providers/net/webhook.ts');
      return createWebhooks({ allowedHosts, contact, proxy });
    }),
    async knowledgeFor(backend) {
      const embedder = providers.embedder(backend);
      const [opened, { createKnowledgeBase }] = await Promise.all([
        database(),
        import('../knowledge/knowledge-base.ts'),
      ]);
      const store = createKnowledgeBase(opened, embedder);
      // A document may hold one of our own keys. What is not stored is not sent to a model either.
      return { ...store, savePages: (pages, owner) => store.savePages(scrub(pages), owner) };
    },
    popularity: lazy(async () => {
      const { createPopularity } = await import('../providers/popularity/tranco.ts');
      const popularity = createPopularity({ source: settings.tranco, home, proxy, log });
      await popularity.ready;
      return popularity;
    }),
  };
}
