// What the model providers have in common.
import type { Code } from '../../domain/codes.ts';
import { ResearchError } from '../../domain/errors.ts';
import type {
  CallContext,
  Embedder,
  LanguageModel,
  ModelReply,
  ModelRequest,
  ModelRole,
} from '../../domain/providers.ts';
import { sum } from '../../domain/usage.ts';
import { estimateTokens } from '../../text/text.ts';
import type { NamedModel } from '../net/failures.ts';
import type { ModelNames } from '../settings.ts';
import type { PriceList } from './prices.ts';

export type Roles = Record<ModelRole, NamedModel>;

/** A model named for one call takes both roles, unless it is the configured main model anyway. */
export function rolesOf(prefix: string, { model, fastModel }: Required<ModelNames>, override?: string): Roles {
  if (override && override !== model) {
    const chosen = { name: override, setting: 'the model option' };
    return { main: chosen, fast: chosen };
  }
  const main = { name: model, setting: `${prefix}_MODEL` };
  return { main, fast: fastModel === model ? main : { name: fastModel, setting: `${prefix}_FAST_MODEL` } };
}

/** A minute, and then 50 tokens a second. */
export const modelDeadlineMs = (maxOutputTokens = 16_000): number => 60_000 + maxOutputTokens * 20;

/** How long a model goes last, by the code of its failure, and what users are told of it. */
const ABSENCES: Partial<Record<Code, { restMs: number; because: string }>> = {
  'quota-spent': { restMs: 600_000, because: 'has no quota left' },
  'provider-error': { restMs: 60_000, because: 'is overloaded or failing' },
};

export interface ModelBackend {
  roles: Roles;
  prices: PriceList;
  contextTokens(): number;
  generate(model: NamedModel, request: ModelRequest, context: CallContext): Promise<ModelReply>;
}

/** Quotas and overloads are per model, so when one role's model is out the other's stands in. */
export function languageModel({ roles, prices, contextTokens, generate }: ModelBackend): LanguageModel {
  const absences = new Map<string, { until: number; because: string }>();
  const isOut = ({ name }: NamedModel): boolean => (absences.get(name)?.until ?? 0) > Date.now();
  const warned = new WeakSet<CallContext>();

  /** A model that is out goes last but is still asked, since it may be back. */
  function candidates(role: ModelRole): [NamedModel] | [NamedModel, NamedModel] {
    const [own, other] = [roles[role], roles[role === 'main' ? 'fast' : 'main']];
    if (own === other) return [own];
    return isOut(own) && !isOut(other) ? [other, own] : [own, other];
  }

  async function generateWith(model: NamedModel, request: ModelRequest, context: CallContext): Promise<ModelReply> {
    const own = roles[request.role].name;
    const because = model.name !== own && absences.get(own)?.because;
    const reply = await generate(model, request, context);
    absences.delete(model.name);
    if (because && !warned.has(context)) {
      warned.add(context);
      context.warn({ code: 'model-switched', message: `${own} ${because}, so ${model.name} stood in.` });
    }
    return reply;
  }

  /** Throws the error on, unless another model could get past it. */
  function noteAbsence({ name }: NamedModel, error: unknown): ResearchError {
    const absence = error instanceof ResearchError && ABSENCES[error.code];
    if (!absence) throw error;
    absences.set(name, { until: Date.now() + absence.restMs, because: absence.because });
    return error;
  }

  return {
    names: { main: roles.main.name, fast: roles.fast.name },
    get contextTokens() {
      return contextTokens();
    },
    price: (role, input, output) => prices.usd(candidates(role)[0].name, { input, output }),
    async generate(request, context) {
      const [first, second] = candidates(request.role);
      if (!second) return generateWith(first, request, context);
      return generateWith({ ...first, hasStandIn: true }, request, context).catch((firstError) => {
        const mayReturn = noteAbsence(first, firstError).kind !== 'quota';
        return generateWith(second, request, context).catch((secondError) => {
          // With no stand-in after all, an overload is worth waiting out.
          if (noteAbsence(second, secondError).kind === 'quota' && mayReturn)
            return generateWith(first, request, context);
          throw secondError;
        });
      });
    },
  };
}

const THINKING = /^\s*<(think|thinking|thought|reasoning)>(?<thinking>[\s\S]*?)(?:<\/\1>\s*|$)/;
/** Some chat templates open the tag themselves, so that the reply only closes it. */
const CLOSED_THINKING = /^(?<thinking>[\s\S]*?)(?<!`)<\/(?:think|thinking|thought)>\s*/;
/** In JSON, in a fence or after an opening tag, a closing tag is something that the answer quotes. */
const QUOTES_TAG = /^\s*(\{|```)|<(think|thinking|thought)>/;

/** Reasoning models often open with `<think>…</think>`. A reply that ends inside it has no answer. */
export function splitThinking(content: string): { text: string; thinking: string } {
  const closed = CLOSED_THINKING.exec(content);
  const block = THINKING.exec(content) ?? (closed && !QUOTES_TAG.test(closed[0]) ? closed : null);
  return { text: content.slice(block?.[0].length ?? 0), thinking: block?.groups?.thinking?.trim() ?? '' };
}

export const dataUrl = ({ mediaType, base64 }: { mediaType: string; base64: string }): string =>
  `data:${mediaType};base64,${base64}`;

type Schema = Record<string, unknown>;
const PLAIN_KEYWORDS = '$id $ref $anchor type format title description enum minItems maxItems required'.split(' ');

/** The part of a JSON Schema that every provider accepts. The caller's own validation enforces the rest. */
export function portableSchema(schema: Schema): Schema {
  const inner = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(inner);
    return typeof value === 'object' && value !== null ? portableSchema(value as Schema) : value;
  };
  const entries = Object.entries(schema).flatMap(([keyword, value]): [string, unknown][] => {
    if (PLAIN_KEYWORDS.includes(keyword)) return [[keyword, value]];
    if (keyword === 'const') return [['enum', [value]]];
    // zod bounds every integer by the largest safe one, which only makes a decoder's grammar larger.
    if (keyword === 'minimum' || keyword === 'maximum') return Math.abs(Number(value)) < 1e15 ? [[keyword, value]] : [];
    if (keyword === 'properties' || keyword === '$defs') {
      return [[keyword, Object.fromEntries(Object.entries(value as Schema).map(([name, of]) => [name, inner(of)]))]];
    }
    const holdsSchemas = ['items', 'prefixItems', 'anyOf', 'oneOf', 'additionalProperties'].includes(keyword);
    return holdsSchemas ? [[keyword, inner(value)]] : [];
  });
  return Object.fromEntries(entries);
}

export interface EmbeddingBackend {
  provider: string;
  model: string;
  /** Set when the size is ours to choose. */
  dimensions?: number;
  batchSize: number;
  prices: PriceList;
  embed(...call: Parameters<Embedder['embed']>): Promise<{ vectors: number[][]; tokens?: number; usd?: number }>;
}

/** Embeddings only sharpen recall, so a question is not kept waiting for its own. */
export const embeddingPolicy = (purpose: 'query' | 'document'): { tries: number; patienceMs: number } =>
  purpose === 'query' ? { tries: 3, patienceMs: 5000 } : { tries: 8, patienceMs: 120_000 };

export function embedder({ provider, model, dimensions, batchSize, prices, embed }: EmbeddingBackend): Embedder {
  const embedBatch: Embedder['embed'] = async (texts, purpose, context) => {
    const { vectors, tokens = sum(texts.map(estimateTokens)), ...reply } = await embed(texts, purpose, context);
    const usd = reply.usd ?? prices.usd(model, { input: tokens, output: 0 });
    context.spend({ kind: 'embedding', provider, item: model, quantity: tokens, usd });
    if (vectors.length === texts.length) return vectors;
    const message = `${model} gave ${vectors.length} vectors for ${texts.length} texts. Check EMBEDDING_MODEL.`;
    throw new ResearchError('failed', 'provider-bad-reply', message);
  };
  return {
    name: `${provider}:${model}:${dimensions ?? 'native'}`,
    async embed(texts, purpose, context) {
      async function start(): Promise<number[][]> {
        const batches = Array.from({ length: Math.ceil(texts.length / batchSize) }, (_, index) =>
          embedBatch(texts.slice(index * batchSize, (index + 1) * batchSize), purpose, context),
        );
        return (await Promise.all(batches)).flat();
      }
      const usd = prices.usd(model, { input: sum(texts.map(estimateTokens)), output: 0 });
      return context.afford ? context.afford({ model, usd }, start) : start();
    },
  };
}
