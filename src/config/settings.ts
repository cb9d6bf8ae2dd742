import { unescape as percentDecoded } from 'node:querystring';
import type { CustomProviders } from '../domain/custom.ts';
import { packagePath } from '../domain/package-info.ts';
import { customName, type ProviderName } from '../domain/provider-names.ts';
import type { ResolvedRequest } from '../domain/request.ts';
import type { Endpoint, ModelNames, ProviderSettings } from '../providers/settings.ts';
import { readVariables, type SettingsSources } from './environment.ts';
import { USUAL_PROVIDERS, type Variables } from './variables.ts';

export interface HttpSettings {
  host: string;
  port: number;
  authMode: Variables['MCP_AUTH_MODE'];
  secretKey?: string;
  issuerUrl?: string;
  audience?: string;
  allowedOrigins: string[];
  /** The address that users reach, when a proxy stands in front. */
  publicUrl?: string;
  maxBodyBytes: number;
  /** Requests that do work, a minute, for each user. 0 is no limit. */
  rateLimit: number;
}

export interface Settings {
  /** The per-user data folder, as an absolute path. It may not exist yet. */
  home: string;
  /** The settings files that were read, the strongest first. */
  files: string[];
  database: { url?: string; idleSeconds: number };
  queue: string;
  providers: ProviderSettings;
  search: ResolvedRequest['search'];
  /** Private hosts that our own reader may open. */
  allowedHosts: string[];
  qualityThreshold: number;
  /** A URL, an absolute path, or `off`. */
  tranco: string;
  transport: Variables['MCP_TRANSPORT_TYPE'];
  http: HttpSettings;
  ceilings: Partial<Pick<ResolvedRequest, 'maxCost' | 'maxTokens' | 'maxSeconds' | 'maxPages'>>;
  /** Empty allows any. */
  allowedModels: string[];
  logLevel: Variables['LOG_LEVEL'];
  /** Keys and passwords, which must not be logged, shown or stored. */
  secrets: string[];
}

function providerSettings(set: Variables, isOurs: (name: string) => boolean): ProviderSettings {
  function usual(provider: ProviderName): Endpoint & ModelNames {
    const name = provider.toUpperCase() as Uppercase<ProviderName>;
    return {
      apiKey: set[`${name}_API_KEY`],
      baseUrl: set[`${name}_BASE_URL`],
      model: set[`${name}_MODEL`],
      fastModel: set[`${name}_FAST_MODEL`],
    };
  }
  return {
    ...Object.fromEntries(USUAL_PROVIDERS.map((name) => [name, usual(name)])),
    backend: set.BACKEND,
    embeddingModel: set.EMBEDDING_MODEL,
    prices: set.DEEP_RESEARCH_PRICES,
    contact: set.DEEP_RESEARCH_CONTACT,
    proxy: { httpProxy: set.HTTP_PROXY, httpsProxy: set.HTTPS_PROXY, noProxy: set.NO_PROXY },
    gemini: {
      apiKey: set.GEMINI_API_KEY,
      baseUrl: set.GOOGLE_GEMINI_BASE_URL,
      model: set.GEMINI_MODEL,
      fastModel: set.GEMINI_FAST_MODEL,
    },
    vertex: {
      project: set.VERTEX_PROJECT_ID,
      location: set.VERTEX_LOCATION,
      credentialsFile: set.GOOGLE_APPLICATION_CREDENTIALS,
      baseUrl: set.GOOGLE_VERTEX_BASE_URL,
      model: set.VERTEX_MODEL,
      fastModel: set.VERTEX_FAST_MODEL,
    },
    openai: { ...usual('openai'), contextTokens: set.OPENAI_CONTEXT_TOKENS },
    anthropic: { ...usual('anthropic'), isOurs: isOurs('ANTHROPIC_API_KEY') },
    firecrawl: {
      apiKey: set.FIRECRAWL_KEY ?? set.FIRECRAWL_API_KEY,
      baseUrl: set.FIRECRAWL_BASE_URL ?? set.FIRECRAWL_API_URL,
      concurrency: set.FIRECRAWL_CONCURRENCY,
    },
    searxng: { baseUrl: set.SEARXNG_URL },
    wikipedia: { baseUrl: set.WIKIPEDIA_BASE_URL },
    arxiv: { baseUrl: set.ARXIV_BASE_URL },
    sec: { baseUrl: set.SEC_BASE_URL },
  };
}

/** The password as a URL spells it, and as it is sent. */
function passwordsIn(url: string): string[] {
  const spelled = [/^\w+:\/\/[^:/]*:(.+)@/.exec(url)?.[1], /[?&]password=([^&]+)/.exec(url)?.[1]];
  return spelled.flatMap((password) => (password ? [password, percentDecoded(password)] : []));
}

/** Reads and checks the settings. A bad value is a usage error that names the setting, where it is set, and the fix. */
export function loadSettings(sources: Partial<SettingsSources> = {}): Settings {
  const { variables, home, files, isOurs } = readVariables({
    environment: process.env,
    packageRoot: packagePath(),
    ...sources,
  });
  return {
    home,
    files,
    database: { url: variables.DATABASE_URL, idleSeconds: variables.DEEP_RESEARCH_DB_IDLE_SECONDS },
    queue: variables.DEEP_RESEARCH_QUEUE,
    providers: providerSettings(variables, isOurs),
    search: variables.DEEP_RESEARCH_SEARCH,
    allowedHosts: variables.DEEP_RESEARCH_ALLOWED_HOSTS,
    qualityThreshold: variables.QUALITY_THRESHOLD,
    tranco: variables.TRANCO_URL,
    transport: variables.MCP_TRANSPORT_TYPE,
    http: {
      host: variables.MCP_HTTP_HOST,
      port: variables.MCP_HTTP_PORT,
      authMode: variables.MCP_AUTH_MODE,
      secretKey: variables.MCP_AUTH_SECRET_KEY,
      issuerUrl: variables.OAUTH_ISSUER_URL,
      audience: variables.OAUTH_AUDIENCE,
      allowedOrigins: variables.MCP_ALLOWED_ORIGINS,
      publicUrl: variables.MCP_PUBLIC_URL,
      maxBodyBytes: Math.round(variables.MCP_MAX_BODY_MB * 2 ** 20),
      rateLimit: variables.MCP_RATE_LIMIT,
    },
    ceilings: {
      maxCost: variables.DEEP_RESEARCH_MAX_COST,
      maxTokens: variables.DEEP_RESEARCH_MAX_TOKENS,
      maxSeconds: variables.DEEP_RESEARCH_MAX_SECONDS,
      maxPages: variables.DEEP_RESEARCH_MAX_PAGES,
    },
    allowedModels: variables.DEEP_RESEARCH_ALLOWED_MODELS,
    logLevel: variables.LOG_LEVEL,
    secrets: Object.entries(variables).flatMap(([name, value]) => {
      if (typeof value !== 'string') return [];
      return name.endsWith('_KEY') ? value : /_(URL|PROXY)$/.test(name) ? passwordsIn(value) : [];
    }),
  };
}

/** A program's own model and search become the defaults. */
export const withCustom = (settings: Settings, custom: CustomProviders): Settings => ({
  ...settings,
  providers: { ...settings.providers, custom, ...(custom.model && { backend: customName(custom.model.name) }) },
  search: custom.search ? [customName(custom.search.name)] : settings.search,
});
