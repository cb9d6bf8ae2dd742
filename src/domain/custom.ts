// What a program implements to research with a model or a search of its own.
import { z } from 'zod';
import type { Image } from './pages.ts';
import type { ModelRequest } from './providers.ts';

export interface CustomModelRequest extends Pick<ModelRequest, 'role' | 'system' | 'prompt' | 'effort'> {
  /** When set, the reply's text must be JSON of this JSON Schema. A reply that is not is asked for again. */
  schema?: Record<string, unknown>;
  images?: Image[];
  /** Budgets hold only if the model keeps to this. */
  maxOutputTokens: number;
  /** Fires when the reply is no longer wanted. */
  signal: AbortSignal;
}

export interface CustomModelReply {
  text: string;
  /** Without it, tokens are estimated from the texts. */
  usage?: { inputTokens: number; outputTokens: number };
  /** False when the reply was cut off. */
  complete?: boolean;
}

export interface CustomModel {
  /** Stored runs are reused by this name, so change it when the model changes. */
  name: string;
  /** Prompt and reply together fit in this. 32,000 by default. */
  contextTokens?: number;
  /** US dollars per million tokens. `maxCost` needs it. */
  price?: { input: number; output: number };
  /** Most calls at once. 8 by default. */
  concurrency?: number;
  generate(request: CustomModelRequest): Promise<CustomModelReply | string>;
}

export interface CustomSearchQuery {
  query: string;
  limit: number;
  /** Hosts to keep to, or to leave out. Like the dates, these are hints: the hits are filtered afterwards. */
  hosts: { allow: string[]; deny: string[] };
  /** YYYY-MM-DD, inclusive. */
  dates?: { from: string; to: string };
  signal: AbortSignal;
}

export interface CustomHit {
  /** An http(s) address. It is what a report cites. */
  url: string;
  title?: string | null;
  snippet?: string | null;
  publishedAt?: string | null;
  /** The whole page, as Markdown or plain text. Without it, the address is fetched. */
  text?: string | null;
}

export interface CustomSearch {
  /** Stored searches and runs are reused by this name, so change it when the search changes. */
  name: string;
  /** US dollars for one search. Free by default. */
  price?: number;
  /** Most calls at once. 8 by default. */
  concurrency?: number;
  search(query: CustomSearchQuery): Promise<CustomHit[]>;
}

export interface CustomProviders {
  model?: CustomModel;
  search?: CustomSearch;
}

const name = z.string().regex(/^[\w./:@-]{1,100}$/, 'use at most 100 letters, digits and . / : @ _ -');
const concurrency = z.number().int().min(1).optional();
const usd = z.number().min(0);
export const callback: z.ZodType = z.custom((value) => typeof value === 'function', 'it must be a function');

/** Checked as it is. Options are otherwise copied first, which would drop the methods of a class. */
const instance = (shape: z.ZodRawShape): z.ZodType => z.unknown().pipe(z.object(shape));

export const customSchema: z.ZodObject = z.strictObject({
  model: instance({
    name,
    contextTokens: z.number().int().min(1024).optional(),
    price: z.object({ input: usd, output: usd }).optional(),
    concurrency,
    generate: callback,
  }).optional(),
  search: instance({ name, price: usd.optional(), concurrency, search: callback }).optional(),
});
