import { usageError } from '../domain/errors.ts';
import type { Page } from '../domain/pages.ts';
import type { Paper } from '../domain/papers.ts';
import type {
  CallContext,
  Embedder,
  HostedAnswerer,
  LanguageModel,
  PageReader,
  SearchProvider,
} from '../domain/providers.ts';
import type { Service } from './net/failures.ts';
import type { Endpoint } from './settings.ts';

/**
 * All that a provider can offer. Each provider's file exports one function from the settings and the network to
 * the part that it does offer. That function throws a `usage` error for a missing setting, and makes no request.
 */
export interface Capabilities {
  /** `name` overrides the configured model. */
  model(name?: string): LanguageModel;
  embedder(name?: string): Embedder | null;
  hosted(model?: string): HostedAnswerer;
  search: SearchProvider;
  scraper: Scraper;
  /** The text of one of its own sites' addresses, through its API. Undefined for any other address. */
  fullText(url: string, context: CallContext): Promise<Page | undefined>;
  /** What its catalogue says of a DOI, if it has it. */
  record(doi: string, context: CallContext): Promise<Paper | undefined>;
}

/** A service that reads pages for a fee, and charges for each page of a PDF. */
export interface Scraper extends PageReader {
  /** Pays for one page at most: undefined when the address turns out to be a longer PDF. */
  readUnlessPdf(...call: Parameters<PageReader['read']>): Promise<Page | undefined>;
}

export type Provider<Offered extends keyof Capabilities> = Pick<Capabilities, Offered> & {
  /** Loads its SDK ahead of the first call. */
  load?(): Promise<unknown>;
};

export function required<Value>(value: Value | undefined, provider: string, setting: string, hint: string): Value {
  if (value) return value;
  throw usageError(
    `${provider} needs ${setting}: ${hint}. Set it in the environment or .env.local.`,
    'missing-setting',
  );
}

/** A service that needs a key, under the usual settings NAME_API_KEY and NAME_BASE_URL. */
export function keyedService(
  name: string,
  endpoint: Endpoint | undefined,
  usualUrl: string,
  keysUrl: string,
): Service & { apiKey: string } {
  const keySetting = `${name.toUpperCase()}_API_KEY`;
  return {
    name,
    baseUrl: endpoint?.baseUrl ?? usualUrl,
    urlSetting: `${name.toUpperCase()}_BASE_URL`,
    apiKey: required(endpoint?.apiKey, name, keySetting, `a key from ${keysUrl}`),
    keySetting,
  };
}
