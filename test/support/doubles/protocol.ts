// What the server and each service's double share.
import type { IncomingHttpHeaders } from 'node:http';
import { replyTo, type Schema, tokensIn } from './model.ts';
import type { Web } from './web.ts';

export const API_KEY = 'fc-key-of-the-doubles';

/** `other` is free housekeeping: counting tokens, signing in, polling or cancelling a job. `site` is a page's own host. */
export type Service = 'search' | 'scrape' | 'model' | 'embed' | 'site' | 'other';

export interface Call {
  provider: string;
  service: Service;
  path: string;
  headers: IncomingHttpHeaders;
  /** The JSON body, or a GET's query parameters. */
  body: any;
  /** The search's query, the scraped URL, the prompt, or the embedded texts. */
  input: string;
  model?: string;
  system?: string;
  schema?: Schema;
  /** A model's text. */
  output?: string;
  inputTokens: number;
  /** Without the reasoning tokens. */
  outputTokens: number;
  reasoningTokens: number;
  /** Unset while the call is being held. */
  status?: number;
  /** `Date.now()` on arrival, and when the reply was sent or the client left. */
  start: number;
  end?: number;
}

/** What a test can make a model say. Whatever it leaves out is as usual. */
export interface Speech {
  text?: string;
  json?: unknown;
  /** In the provider's own spelling, such as `RECITATION` or `length`. */
  finishReason?: string;
  blockReason?: string;
  thinking?: string;
  /** How many of the prompt's tokens the provider had in its cache. */
  cachedTokens?: number;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** A string is sent as it is, and anything else as JSON. */
  body: unknown;
}

export type Trouble =
  | 'rate-limit'
  | 'crowded'
  | 'daily-quota'
  | 'bad-key'
  | 'no-credit'
  | 'not-found'
  | 'overloaded'
  | 'server-error'
  | 'bad-request';

export interface Route {
  provider: string;
  service: Service;
  /** Matched against `METHOD /path`. */
  pattern: RegExp;
  isAuthorised(headers: IncomingHttpHeaders, body: any): boolean;
  /** Throws for a request that the real service refuses. */
  read(call: Call): Partial<Call>;
  serve(call: Call, web: Web, speech: Speech): Reply;
  /** The trouble in this service's own words. */
  refuse(trouble: Trouble, details: { call: Call; waitSeconds: number; reason: string }): Reply;
}

export const STATUS: Record<Trouble, number> = {
  'rate-limit': 429,
  crowded: 429,
  'daily-quota': 429,
  'bad-key': 401,
  'no-credit': 402,
  'not-found': 404,
  overloaded: 503,
  'server-error': 503,
  'bad-request': 400,
};

export const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

export const hasBearerKey = (headers: IncomingHttpHeaders): boolean => headers.authorization === `Bearer ${API_KEY}`;

/** The usual shape of an error, with the wait in a header. */
export const plainRefusal: Route['refuse'] = (trouble, { waitSeconds, reason }) => ({
  status: STATUS[trouble],
  headers: trouble === 'rate-limit' ? { 'retry-after': String(waitSeconds) } : undefined,
  body: { error: { code: STATUS[trouble], message: reason } },
});

/** One turn of the model, which fills in the call's tokens. Reasoning and text share the limit, as they really do. */
export function speak(call: Call, speech: Speech, limit = Number.POSITIVE_INFINITY): { text: string; isCut: boolean } {
  const scripted = speech.json === undefined ? speech.text : JSON.stringify(speech.json);
  const whole = speech.blockReason ? '' : (scripted ?? replyTo(call.input, call.schema));
  call.inputTokens = tokensIn(`${call.system ?? ''}${call.input}${call.schema ? JSON.stringify(call.schema) : ''}`);
  call.reasoningTokens = Math.min(limit, tokensIn(speech.thinking ?? ''));
  call.output = whole.slice(0, (limit - call.reasoningTokens) * 4);
  call.outputTokens = tokensIn(call.output);
  return { text: call.output, isCut: call.output !== whole };
}

/** What a provider that searches by itself finds, and says about it. */
export function searchAndSpeak(
  call: Call,
  web: Web,
  speech: Speech,
  hosts: { allow?: string[]; deny?: string[]; limit?: number },
  limit?: number,
) {
  const pages = web.search({ text: call.input, limit: 3, ...hosts });
  const text =
    pages.map(({ markdown }) => markdown.match(/^[^#\n].*?\.(?= |$)/m)?.[0]).join(' ') || 'Nothing was found.';
  return { pages, ...speak(call, { text, ...speech }, limit) };
}
