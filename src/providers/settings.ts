import type { CustomProviders } from '../domain/custom.ts';
import type { Backend, ProviderName } from '../domain/provider-names.ts';

/** HTTP_PROXY, HTTPS_PROXY and NO_PROXY. */
export interface ProxySettings {
  httpProxy?: string;
  httpsProxy?: string;
  noProxy?: string;
}

export interface Endpoint {
  apiKey?: string;
  baseUrl?: string;
}

/** `model` plans and writes; `fastModel` extracts and judges. */
export interface ModelNames {
  model?: string;
  fastModel?: string;
}

/** What the user set, and no more: each provider's file holds its own defaults. */
export interface ProviderSettings extends Partial<Record<ProviderName, Endpoint & ModelNames>> {
  backend?: Backend;
  custom?: CustomProviders;
  /** A model's name, or `off`. */
  embeddingModel?: string;
  /** US dollars per million tokens, by model. These override the bundled price table. */
  prices?: Record<string, { input: number; output: number; cached?: number }>;
  /** An e-mail address or URL for the User-Agent. */
  contact?: string;
  proxy?: ProxySettings;
  vertex?: ModelNames & { project?: string; location?: string; credentialsFile?: string; baseUrl?: string };
  openai?: Endpoint & ModelNames & { contextTokens?: number };
  firecrawl?: Endpoint & { concurrency?: number };
  /** `isOurs`: the key was set for this product, and not only in the environment. */
  anthropic?: Endpoint & ModelNames & { isOurs?: boolean };
}

/** BACKEND, or else the first back end that has credentials. */
export function defaultBackend({ backend, gemini, vertex, openrouter, openai, anthropic }: ProviderSettings): Backend {
  if (backend) return backend;
  if (gemini?.apiKey) return 'gemini';
  if (vertex?.project) return 'vertex';
  if (openrouter?.apiKey) return 'openrouter';
  // These two keys are often exported for other tools, so alone they must not start spending, or send documents out.
  if (openai?.baseUrl || (openai?.apiKey && openai.model)) return 'openai';
  if (anthropic?.apiKey && (anthropic.isOurs || anthropic.model || anthropic.baseUrl)) return 'anthropic';
  return 'none';
}
